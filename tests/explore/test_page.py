"""Every view, in Chromium. Any console message, dialog or request to another host fails a test."""

import base64
import re
import shutil
from itertools import combinations
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import matplotlib
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import firth
from resources import missing
from texts import HOSTILE_WORDS

VIEWS = ["map", "analogy", "axes", "compare", "tokenizers", "about"]
PATIENCE_MS = 60_000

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
WIDEN_TEXT = """
const { getContext } = HTMLCanvasElement.prototype;
HTMLCanvasElement.prototype.getContext = function (...settings) {
  return Object.assign(getContext.apply(this, settings), { letterSpacing: "SPACINGpx" });
};
"""


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or missing("chromium is not installed")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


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


def listed(page):
    return page.locator("aside .words .word")


def words_of(neighbours):
    return [word for word, _ in neighbours]


def test_the_map_turns_into_tsne_with_labels_apart(visit, explorer):
    page = visit(explorer.url)
    expect(page.get_by_role("status")).to_contain_text("t-SNE of 160 words")
    shown = labels(page).values()
    assert len(shown) >= 8
    for a, b in combinations(shown, 2):
        assert abs(a["x"] - b["x"]) >= (a["width"] + b["width"]) / 2 or abs(a["y"] - b["y"]) >= 14


def test_search_by_keyboard_and_back(visit, explorer, vectors):
    page = visit(explorer.url, projection="pca")
    labels(page)
    page.keyboard.type("/T3w15")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_text(["t3w15"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    near = words_of(vectors.most_similar("t3w15", 15))
    expect(listed(page)).to_have_text(near)
    page.locator("aside .words button").first.press("Enter")
    expect(page.locator("aside h1")).to_have_text(near[0])
    expect(page.locator("aside .words button").first).to_be_focused()
    page.go_back()
    expect(listed(page)).to_have_text(near)


def test_a_click_shows_neighbours_from_the_full_vectors(visit, explorer, vectors):
    page = visit(explorer.url, projection="pca", size=12)
    label = next(iter(labels(page).values()))
    page.locator("canvas").click(
        position={"x": label["x"] - label["width"] / 2 - 6, "y": label["y"]}
    )
    expect(page.locator("aside h1")).to_have_text(label["text"])
    expect(listed(page)).to_have_text(words_of(vectors.most_similar(label["text"], 15)))


@pytest.mark.parametrize("projection", ["pca", "pca3"])
def test_the_camera_moves_and_is_in_the_url(visit, explorer, projection):
    page = visit(explorer.url, projection=projection, colour="frequency")
    before = labels(page)
    page.mouse.move(300, 300)
    page.mouse.down()
    page.mouse.move(340, 320)
    page.mouse.up()
    page.mouse.wheel(0, -50)
    page.mouse.move(0, 0)
    page.locator("canvas").press("ArrowLeft")
    page.wait_for_url(re.compile("at="))
    moved = labels(page)
    assert moved != before
    page.reload()
    word = next(iter(moved))
    assert labels(page)[word]["x"] == pytest.approx(moved[word]["x"], abs=1)
    page.locator("canvas").press("0")
    page.wait_for_url(re.compile("at=0_0_1_"))
    assert labels(page) == before


def test_colours(visit, explorer):
    page = visit(explorer.url, projection="pca")
    expect(page.locator(".legend .word")).to_have_text(["two", HOSTILE_WORDS[0]])
    page.locator(".legend button").last.click()
    assert list(labels(page)) == ["t3w3"]
    page.get_by_label("Colour").select_option("cluster")
    expect(page.locator(".legend li")).to_have_count(8)
    page.get_by_label("Colour").select_option("frequency")
    expect(page.locator(".legend li").first).to_contain_text("uses")


def test_an_unknown_word_can_be_corrected(visit, explorer):
    page = visit(explorer.url, projection="pca", word="t3w14x")
    expect(page.get_by_role("alert")).to_contain_text("'t3w14x' is not in the vocabulary")
    page.get_by_role("alert").get_by_role("button").first.click()
    expect(page.locator("aside h1")).to_have_text("t3w14")


def test_analogies(visit, explorer, vectors):
    page = visit(explorer.url, view="analogy")
    for name, word in zip("ABC", ["t1w1", "t2w1", "t1w2"], strict=True):
        page.get_by_label(f"Word {name}").fill(word)
    page.keyboard.press("Enter")
    answers = words_of(vectors.analogy("t1w1", "t2w1", "t1w2"))
    expect(listed(page)).to_have_text(answers)
    shown = labels(page, answers[0])
    assert shown["t1w1"]["x"] < shown["t2w1"]["x"]
    page.get_by_label("Method").select_option("direction")
    expect(listed(page)).to_have_text(
        words_of(vectors.analogy("t1w1", "t2w1", "t1w2", method="direction"))
    )


def test_axes(visit, explorer):
    ends = {"left": "t1w1, t1w2", "right": "t2w1", "bottom": "t3w1", "top": "t4w1"}
    page = visit(explorer.url, view="axes", **ends)
    expect(page.locator("aside h1")).to_have_text("160 words")
    page.get_by_label("Words to place").fill("t1w5 t2w5 t3w5 t4w5 absent")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("The model lacks absent.")
    shown = labels(page, "t1w5")
    assert shown["t1w5"]["x"] < shown["t3w5"]["x"] < shown["t2w5"]["x"]
    assert shown["t4w5"]["y"] < shown["t1w5"]["y"] < shown["t3w5"]["y"]


def test_compare(visit, explorer, vectors, other):
    page = visit(explorer.url, view="compare")
    expect(page.locator(".moved button").first).to_have_text("t1w7")
    for side, model in enumerate([vectors, other]):
        near = page.locator(".words").nth(side).locator(".word")
        expect(near).to_have_text(words_of(model.most_similar("t1w7", 15)))
    expect(page.get_by_text("share 0 of its 15")).to_be_visible()


def test_tokenizers(visit, explorer, tokenizers):
    page = visit(explorer.url, view="tokenizers")
    page.get_by_label("Text", exact=True).fill(text := f"the slowest {HOSTILE_WORDS[0]}")
    for place, tokenizer in enumerate(tokenizers.values()):
        ids = page.locator(".tinted").nth(place).locator("small")
        expect(ids).to_have_text(list(map(str, tokenizer.encode(text))))
    page.get_by_role("button", name="Text").click()
    page.locator(".tinted").first.locator(".piece").nth(
        len(tokenizers["bpe"].encode("the"))
    ).click()
    expect(page.get_by_label("Word to explain")).to_have_value(" slowest")
    merges, splits = (page.locator(".steps").nth(n).locator(".pieces") for n in range(2))
    expect(merges).to_have_count(len(tokenizers["bpe"].merges_of(" slowest")))
    ways = tokenizers["unigram"].alternatives(" slowest", 8)
    expect(splits).to_have_text(["".join(way.pieces) for way in ways])


def test_about(visit, explorer):
    page = visit(explorer.url, view="about")
    expect(page.locator(".facts")).to_contain_text("Tokens read30,000")
    expect(page.get_by_role("img", name="Loss by epoch").locator("circle")).to_have_count(5)
    expect(page.get_by_role("img", name="Count by rank")).to_be_visible()
    page.get_by_label("Model").select_option("new")
    expect(page.locator(".settings")).to_contain_text("seed1")


def test_every_view_fits_a_narrow_window_and_keeps_words_as_text(visit, explorer):
    image, formula, _ = HOSTILE_WORDS
    state = {"word": image, "a": image, "b": formula, "c": "t1w1", "left": formula, "right": "t1w1"}
    page = visit(explorer.url, projection="pca", text=image, **state)
    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.locator("aside h1")).to_have_text(image)
    labels(page, image)
    for place in range(len(VIEWS)):
        page.get_by_role("link").nth(place).press("Enter")
        page.locator(".words, .steps, .chart").first.wait_for()
        assert f"view={VIEWS[place]}" in page.url
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert not page.locator("img").count()


@pytest.mark.parametrize("spacing", [0, 4, 30])
def test_the_chosen_word_is_labelled_however_wide_the_font(visit, explorer, spacing):
    """Spaced letters stand in for the fonts of other machines."""
    page = visit(explorer.url, projection="pca", word=HOSTILE_WORDS[0])
    page.add_init_script(WIDEN_TEXT.replace("SPACING", str(spacing)))
    page.set_viewport_size({"width": 360, "height": 700})
    page.reload()
    label = labels(page, HOSTILE_WORDS[0])[HOSTILE_WORDS[0]]
    assert label["width"] > min(250 + 20 * spacing, 350)
    assert label["width"] / 2 <= label["x"] <= 360 - label["width"] / 2


def test_the_canvas_follows_the_theme(visit, explorer):
    page = visit(explorer.url, projection="pca")
    labels(page)
    page.emulate_media(color_scheme="dark")
    page.wait_for_function("() => cornerRed < 50")
    page.get_by_label("Switch between light and dark").click()
    page.wait_for_function("() => cornerRed > 200")


def test_a_model_of_two_words(visit):
    with firth.Explorer(firth.Vectors(["cat", "dog"], np.eye(2))).start(0) as served:
        page = visit(served.url, word="cat", a="cat", b="dog", c="cat", left="cat", right="dog")
        assert set(labels(page, "dog")) == {"cat", "dog"}
        for tab, text in {
            "Analogies": "no other word to answer with",
            "Axes": "Towards dog",
            "Compare": "needs two models",
            "Tokenizers": "No tokenizer is loaded",
            "About": "holds no losses",
        }.items():
            page.get_by_role("link", name=tab).click()
            expect(page.locator("main")).to_contain_text(text)


def test_in_a_notebook_under_another_name_and_a_prefix(visit, vectors):
    """Chromium itself takes any name under `localhost` for this machine."""
    with firth.Explorer(vectors).start(
        0, allow_hosts=["hub.localhost"], prefix="/p/{port}"
    ) as served:
        url = served.url.replace("127.0.0.1", "hub.localhost")
        page = visit(f"{url}api/overview")
        page.set_content(
            re.sub(' style=".*"', "", served._repr_html_()).replace('/"', '/#view=about"')
        )
        expect(page.frame_locator("iframe").locator(".facts")).to_contain_text("skipgram")


def test_an_export_needs_no_server(visit, vectors, tmp_path, firth_command):
    vectors.save(tmp_path / "m.firth")
    file = tmp_path / "shared.html"
    assert firth_command("explore", tmp_path / "m.firth", "--html", file).status == 0
    assert tmp_path.name not in file.read_text(encoding="utf-8")
    page = visit(file.as_uri(), word=HOSTILE_WORDS[2])
    expect(page.get_by_role("status")).to_have_text("t-SNE of 160 words")
    expect(listed(page)).to_have_text(words_of(vectors.most_similar(HOSTILE_WORDS[2], 15)))
    page.get_by_label("Search words").fill("<img")
    page.get_by_role("option", name=HOSTILE_WORDS[0]).click()
    labels(page, HOSTILE_WORDS[0])
    page.get_by_role("link", name="About").click()
    expect(page.locator("h1")).to_have_text("m.firth")
