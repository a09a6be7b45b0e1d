"""The main paths in Firefox, which is driven through its own protocol, Marionette."""

import json
import os
import shutil
import socket
import subprocess
import time
from urllib.parse import urlencode

import pytest

from explorer_page import PATIENCE_MS, RECORD_LABELS, words_of
from resources import missing

ENTER = "\ue007"


def until(condition):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value


class Firefox:
    def __init__(self, connection, downloads):
        self._stream, self.downloads = connection.makefile("rwb"), downloads
        self._receive()
        self.call("NewSession", timeouts={"implicit": PATIENCE_MS})

    def call(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%b" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result and result.get("value")

    def run(self, script, *arguments):
        return self.call("ExecuteScript", script=script, args=arguments)

    def open(self, url, **state):
        self.call("Navigate", url="about:blank")
        self.call("Navigate", url=f"{url}#{urlencode(state)}")

    def find(self, selector):
        return self.call("FindElement", using="css selector", value=selector)

    def click(self, selector):
        self.call("ElementClick", id=next(iter(self.find(selector).values())))

    def type(self, label, text):
        field = next(iter(self.find(f"[aria-label='{label}']").values()))
        self.run("document.querySelector(arguments[0]).value = ''", f"[aria-label='{label}']")
        self.call("ElementSendKeys", id=field, text=text)

    def expect(self, selector, texts):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        until(lambda: self.run(script, selector) == texts)

    def downloaded(self, pattern):
        return until(lambda: b"".join(path.read_bytes() for path in self.downloads.glob(pattern)))

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    path = shutil.which("firefox-esr") or missing("firefox-esr is not installed")
    profile, downloads = map(tmp_path_factory.mktemp, ["profile", "downloads"])
    preferences = {
        "marionette.port": 0,
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
        "network.dns.disabled": True,
        "ui.prefersReducedMotion": 1,
    }
    lines = (f"user_pref({json.dumps(pair)[1:-1]});\n" for pair in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    command = [path, "--headless", "--marionette", "--no-remote", "--profile", profile]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | {"HOME": str(profile)}, **quiet) as process:
        try:
            told = profile / "MarionetteActivePort"
            port = int(until(lambda: told.exists() and told.read_text()))
            with socket.create_connection(("127.0.0.1", port)) as connection:
                yield Firefox(connection, downloads)
        finally:
            process.terminate()


def test_the_map(firefox, explorer, vectors):
    firefox.open(explorer.url, projection="pca")
    firefox.run(RECORD_LABELS)
    firefox.type("Search words", "t3w4")
    firefox.click(".legend button")
    firefox.expect(".members .word", sorted(["t2w2", "t2w3"], key=vectors.id))
    at_rest = (
        "return performance.now() - window.drawnAt > 400 && drawn.find((l) => l.text == 't2w3')"
    )
    label, stage = until(lambda: firefox.run(at_rest)), firefox.find("canvas")
    corner = firefox.run("return arguments[0].getBoundingClientRect().toJSON()", stage)
    place = {axis: round(corner[axis] + label[axis]) for axis in "xy"}
    press = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
    steps = [{"type": "pointerMove", **place}, *press]
    firefox.call("PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])
    near = words_of(vectors.most_similar("t2w3", 15))
    firefox.expect("[aria-live] .word", near)
    firefox.click("[title='Copy neighbours of t2w3']")
    firefox.expect("[title='Copy neighbours of t2w3']", ["Copied"])
    firefox.click("[title='Download neighbours of t2w3 as CSV']")
    assert f"\r\n{near[0]},".encode() in firefox.downloaded("*.csv")
    firefox.click("[title='Save as a figure']")
    assert firefox.downloaded("*.png").startswith(b"\x89PNG")


def test_the_other_views(firefox, explorer, vectors, tokenizers):
    firefox.open(explorer.url, view="analogy", a="t1w1", b="t2w1", left="t1w1", right="t2w1")
    firefox.type("Word C", f"t1w2{ENTER}")
    firefox.expect(".word", words_of(vectors.analogy("t1w1", "t2w1", "t1w2")))
    firefox.click("a[href*='view=axes']")
    firefox.type("Words to place", f"t2w5; t1w5{ENTER}")
    firefox.expect(".word", ["t1w5", "t2w5"])
    firefox.click("a[href*='view=compare']")
    firefox.expect("h1", ["t1w7"])
    firefox.click("a[href*='view=tokenizers']")
    firefox.type("Text", "lower")
    firefox.expect(
        ".card:first-child .tinted bdi", pieces := tokenizers["bpe"].tokenize("lower").pieces
    )
    firefox.click(".tinted button")
    firefox.expect(".card:first-child .steps .pieces:nth-last-child(2) bdi", pieces)
    firefox.click("a[href*='view=about']")
    firefox.click("[title='Save Loss of old as a figure']")
    assert b"Epoch" in firefox.downloaded("*.svg")


def test_documents(firefox, documents, index):
    def titles(hits):
        return [hit.fields["title"] for hit in hits]

    firefox.open(documents.url)
    firefox.type("Search documents", "t3w4")
    firefox.expect(".hits h2", titles(index.find("t3w4")))
    firefox.click("option[value=t2]")
    firefox.expect(".hits h2", titles(hits := index.find("t3w4", where={"topic": "t2"})))
    firefox.click(".hits button")
    firefox.expect(".hits h2", titles(index.similar(hits[0].id, where={"topic": "t2"})))
    firefox.find(".legend")


def test_a_classifier(firefox, documents):
    firefox.open(documents.url, view="classifier")
    firefox.type("Text to classify", "t3w1 t3w2")
    firefox.expect("mark", ["t3w1", "t3w2"])
    firefox.expect(".marked .word", ["t3"])
