"""The explorer's page in Chromium: fixtures, and ways to read what it shows."""

import base64
import csv
import shutil
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import matplotlib
import pytest
from playwright.sync_api import expect, sync_playwright

from resources import missing

PATIENCE_MS = 60_000
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]

# Notes the labels and the background of the latest frame.
RECORD_LABELS = """
const { fillText, putImageData } = CanvasRenderingContext2D.prototype;
Object.assign(CanvasRenderingContext2D.prototype, {
  putImageData(image, x, y) {
    Object.assign(window, { drawn: [], drawnAt: performance.now(), cornerRed: image.data[0] });
    putImageData.call(this, image, x, y);
  },
  fillText(text, x, y, widest) {
    drawn.push({ text, x, y, width: Math.min(this.measureText(text).width, widest) });
    fillText.call(this, text, x, y, widest);
  },
});
"""
ADD_FONT = """
document.fonts.add(
  new FontFace("Inter", Uint8Array.from(atob("%s"), (c) => c.charCodeAt()), { weight: "%s" }),
);
"""


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or missing("chromium is not installed")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture(scope="module")
def fonts():
    """A script that puts matplotlib's DejaVu, a wide font, in the place of the page's first."""
    folder = Path(matplotlib.get_data_path(), "fonts", "ttf")
    return "".join(
        ADD_FONT % (base64.b64encode((folder / name).read_bytes()).decode(), weights)
        for name, weights in {"DejaVuSans.ttf": "1 500", "DejaVuSans-Bold.ttf": "501 1000"}.items()
    )


@pytest.fixture
def visit(browser, fonts):
    context, faults = browser.new_context(reduced_motion="reduce", locale="en-US"), []
    context.add_init_script(fonts)
    context.set_default_timeout(PATIENCE_MS)
    context.add_init_script(RECORD_LABELS)

    def open_page(url, **state):
        def check(request):
            if urlsplit(request.url).netloc not in ("", urlsplit(url).netloc):
                faults.append(request.url)

        page = context.new_page()
        page.on("request", check)
        for event in ["console", "pageerror", "dialog"]:
            page.on(event, lambda fault: faults.append(str(fault)))
        page.goto(f"{url}#{urlencode(state)}")
        return page

    yield open_page
    context.close()
    assert not faults


def labels(page, having=None):
    """Those on the canvas, once it is at rest."""
    page.wait_for_function(
        """(word) => window.drawn?.some(({ text }) => word === null || text === word)
            && performance.now() - drawnAt > 400""",
        arg=having,
    )
    return {label["text"]: label for label in page.evaluate("drawn")}


def click_label(page, label):
    place = {"x": label["x"] + label["width"] / 3, "y": label["y"]}
    page.locator("canvas").hover(position=place)
    page.evaluate("new Promise(requestAnimationFrame)")
    page.locator("canvas").click(position=place)


def listed(page):
    return page.locator("aside .words .word")


def words_of(neighbours):
    return [word for word, _ in neighbours]


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_label(button).first.click()
    return download.value.path()


def csv_rows(page, button):
    with downloaded(page, button).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))
