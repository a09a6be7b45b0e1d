"""Nothing is served without the secret in the address."""

import re
import stat
import threading
import webbrowser
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest

import firth
from firth.explore.browser import opened_in_browser
from firth.explore.secret import lasting_secret


def at(served, path):
    return SimpleNamespace(url=f"http://{urlsplit(served.url).netloc}{path}")


def secret_of(explorer, **settings):
    with explorer.start(0, **settings):
        return urlsplit(explorer.url).path


@pytest.mark.parametrize("host", ["127.0.0.1", "0.0.0.0"])
def test_only_the_whole_address_is_answered(vectors, fetch, host):
    with firth.Explorer(vectors).start(0, host=host, prefix="/p") as served:
        assert fetch(served, "/api/overview").status == 200
        right = urlsplit(served.url).path
        for wrong in ["/", "/p/", "//", f"{right[:-2]}/", f"{right[:-1]}0/", "/%ff/"]:
            for path in ["", "/", "/main.js", "/api/overview"]:
                response = fetch(at(served, wrong), path or "/p")
                assert response.status == 403
                assert right[3:-1] not in response.text + str(response.headers)
        page = fetch(at(served, "/"), "/", headers={"Accept": "text/html"})
        assert page.text.startswith("firth: this explorer is private")


def test_a_public_explorer_has_no_secret(vectors, fetch):
    with firth.Explorer(vectors).start(0, public=True) as served:
        assert fetch(at(served, "/"), "/api/overview").status == 200


def test_the_secret_lasts_and_is_each_users_own(vectors, monkeypatch, tmp_path):
    first, second = firth.Explorer({"a": vectors}), firth.Explorer({"b": vectors})
    own, shared = secret_of(first), secret_of(first, host="0.0.0.0")
    assert own == secret_of(second) != shared
    assert secret_of(first, host="0.0.0.0") == shared != secret_of(second, host="0.0.0.0")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    assert secret_of(first) != own


def test_a_key_that_others_could_read_is_replaced(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    key, before = tmp_path / "firth" / "explorer.key", lasting_secret("")
    key.chmod(0o644)
    assert before != lasting_secret("") == lasting_secret("")
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    monkeypatch.setenv("XDG_STATE_HOME", str(key))  # Nothing can be kept under a file.
    assert lasting_secret("") != lasting_secret("")


def test_a_saved_notebook_opens_no_later_explorer(vectors, fetch):
    explorer = firth.Explorer(vectors)
    with explorer.start(0):
        frame = urlsplit(re.search('src="(.*?)"', explorer._repr_html_())[1]).path
        assert fetch(at(explorer, frame), "/api/overview").status == 200
    with explorer.start(0):
        assert fetch(at(explorer, frame), "/api/overview").status == 403


def test_the_browsers_command_line_has_no_secret(monkeypatch, tmp_path):
    opened, is_open = [], threading.Event()
    fake = SimpleNamespace(open=lambda address: (opened.append(address), is_open.set()))
    monkeypatch.setattr(webbrowser, "get", lambda: fake)
    monkeypatch.setenv("HOME", str(tmp_path))
    with opened_in_browser("http://127.0.0.1:1/0123abcd/"):
        is_open.wait()
        page = Path(url2pathname(urlsplit(opened[0]).path))
        assert "0123abcd" not in opened[0]
        assert "url=http://127.0.0.1:1/0123abcd/" in page.read_text()
        assert stat.S_IMODE(page.stat().st_mode) == 0o600
    assert not page.exists()
