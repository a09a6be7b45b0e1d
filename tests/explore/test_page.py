"""Every view, in Chromium. Any console message, dialog or request to another host fails a test."""

import csv
import re
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from gensim.test.utils import datapath
from matplotlib.image import imread
from playwright.sync_api import expect

import firth
from explorer_page import click_label, csv_rows, downloaded, labels, listed, words_of
from firth.core.escapes import spreadsheet_cell
from firth.vectors.bias import project
from texts import HOSTILE_WORDS

VIEWS = ["map", "analogy", "axes", "compare", "tokenizers", "about"]

WIDEN_TEXT = """
const { getContext } = HTMLCanvasElement.prototype;
HTMLCanvasElement.prototype.getContext = function (...settings) {
  return Object.assign(getContext.apply(this, settings), { letterSpacing: "SPACINGpx" });
};
"""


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


def test_colours(visit, explorer, vectors):
    page = visit(explorer.url, projection="pca")
    expect(page.locator(".legend .word")).to_have_text(["two", HOSTILE_WORDS[0]])
    assert list(labels(page))[:3] == sorted(["t2w2", "t2w3", "t3w3"], key=vectors.id)
    page.locator(".legend button").first.click()
    assert set(labels(page)) == set(listed(page).all_inner_texts()) == {"t2w2", "t2w3"}
    listed(page).get_by_text("t2w3").click()
    expect(page.locator("aside h1")).to_have_text("t2w3")
    page.get_by_label("Colour").select_option("cluster")
    expect(page.locator(".legend > li")).to_have_count(8)
    page.get_by_label("Colour").select_option("frequency")
    expect(page.locator(".legend li").first).to_contain_text("uses")


def test_labelled_words_keep_their_names_beside_a_chosen_one(visit, explorer):
    page = visit(explorer.url, projection="pca", word="t6w1", at="0_0_1_0_0")
    page.locator(".legend, .words").nth(1).wait_for()
    assert {"t2w2", "t2w3", "t3w3"} <= set(labels(page, "t6w1"))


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
    page.get_by_role("button", name="Text", exact=True).click()
    page.locator(".tinted").first.locator(".piece").nth(
        len(tokenizers["bpe"].encode("the"))
    ).click()
    expect(page.get_by_label("Word to explain")).to_have_value(" slowest")
    merges, splits = (page.locator(".steps").nth(n).locator(".pieces") for n in range(2))
    expect(merges).to_have_count(len(tokenizers["bpe"].merges_of(" slowest")))
    ways = tokenizers["unigram"].alternatives("slowest", 8)
    expect(splits).to_have_text(["".join(way.pieces) for way in ways])


def test_about(visit, explorer):
    page = visit(explorer.url, view="about")
    expect(page.locator(".facts")).to_contain_text("Tokens read30,000")
    expect(page.get_by_role("img", name="Loss by epoch").locator("circle")).to_have_count(5)
    expect(page.get_by_role("img", name="Count by rank")).to_be_visible()
    page.get_by_label("Model").select_option("new")
    expect(page.locator(".settings")).to_contain_text("seed1")


def test_a_chart_is_saved_before_it_is_first_drawn(visit, explorer):
    page = visit(explorer.url, view="analogy")
    page.evaluate("ResizeObserver.prototype.observe = () => {}")
    page.locator("a[href*='view=about']").click()
    assert "Epoch" in downloaded(page, "Save Loss of old as a figure").read_text("utf-8")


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
    page.get_by_role("link", name="About").click()
    page.get_by_label("Switch between light and dark").click()
    page.go_back()
    page.wait_for_function("() => cornerRed > 200")
    page.reload()
    page.wait_for_function("() => window.cornerRed > 200")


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
    command = ["explore", tmp_path / "m.firth", "--html", file, "--map-words", 150]
    assert firth_command(*command).status == 0
    assert tmp_path.name not in file.read_text(encoding="utf-8")
    page = visit(file.as_uri(), word=HOSTILE_WORDS[2])
    expect(page.get_by_role("status")).to_have_text("t-SNE of 150 words")
    expect(listed(page)).to_have_text(words_of(vectors.most_similar(HOSTILE_WORDS[2], 15)))
    mapped, rare = vectors.words[:150], vectors.words[-1]
    page.get_by_label("Search words").fill(vectors.most_similar(rare, within=mapped)[0][0])
    page.keyboard.press("Enter")
    grey = page.locator(".dimmed .word").first
    expected = words_of(vectors.most_similar(grey.inner_text(), 15, within=mapped))
    grey.click()
    expect(listed(page)).to_have_text(expected)
    page.get_by_label("Search words").fill("<img")
    page.get_by_role("option", name=HOSTILE_WORDS[0]).click()
    labels(page, HOSTILE_WORDS[0])
    page.get_by_role("link", name="About").click()
    expect(page.locator("h1")).to_have_text("m.firth")


def test_a_click_on_a_name_picks_that_word(visit, explorer):
    page = visit(explorer.url, projection="pca", colour="cluster")
    for label in list(labels(page).values())[:6]:
        click_label(page, label)
        expect(page.locator("aside h1")).to_have_text(label["text"])
        page.locator("canvas").press("Escape")
        expect(page.locator("aside h1")).to_have_text("160 words")


def test_neither_a_click_nor_the_focus_is_lost_after_typing(visit, explorer):
    page = visit(explorer.url, projection="pca")
    page.get_by_label("Search words").fill("t3w4")
    page.locator(".legend button").first.click(delay=100)
    expect(page.locator(".legend button").first).to_have_attribute("aria-pressed", "true")
    page.get_by_label("Search words").fill("t3w5")
    page.keyboard.press("Tab")
    expect(page.locator("aside h1")).to_have_text("t3w5")
    expect(page.get_by_role("button", name="t-SNE")).to_be_focused()
    page.get_by_label("Search words").fill("t3w6")
    page.get_by_role("link", name="Compare").click(delay=100)
    expect(page.locator("h1")).to_have_text("t3w6")
    page.get_by_label("Search words").fill("t3w7")
    page.locator(".moved button").first.click(delay=100)
    expect(page.locator("h1")).to_have_text("t1w7")


def test_axes_have_zero_in_the_middle_and_list_every_word_with_its_sign(visit, explorer, vectors):
    words = [f"t1w{n}" for n in range(2, 14)]
    text = "{};{}，{}、{}".format(*words[:3], ", ".join(words[3:]))
    page = visit(explorer.url, view="axes", left="t1w1", right="t2w1", words=text)
    shown, width = labels(page, "0"), page.locator("canvas").bounding_box()["width"]
    assert shown["0"]["x"] == pytest.approx(width / 2, abs=1)
    assert shown["−0.4"]["x"] < width / 2 < shown["0.4"]["x"]
    cosines = dict(project(vectors, ["t2w1"], ["t1w1"], words))
    expect(listed(page)).to_have_text(sorted(words, key=cosines.get))
    expect(page.locator(".words .figure").first).to_have_text(f"−{-min(cosines.values()):.3f}")


def test_lists_hold_phrases(visit):
    words = ["he", "she", "new_york", "los angeles", "old", "town"]
    with firth.Explorer(firth.Vectors(words, np.eye(6))).start(0) as served:
        text = "new york, los angeles, old town"
        page = visit(served.url, view="axes", left="he", right="she", words=text)
        expect(listed(page)).to_have_text(words[2:])
        expect(page.get_by_role("alert")).to_contain_text("no phrase 'old town'")


@pytest.mark.parametrize("view", ["analogy", "axes"])
def test_every_camera_is_in_the_url(visit, explorer, view):
    words = {"a": "t1w1", "b": "t2w1", "c": "t1w2", "left": "t1w1", "right": "t2w1"}
    page = visit(explorer.url, view=view, **words)
    before = labels(page)
    page.locator("canvas").press("ArrowLeft")
    page.wait_for_url(re.compile("At="))
    moved = labels(page)
    page.reload()
    word = next(word for word in moved if word in before)
    assert labels(page)[word]["x"] == pytest.approx(moved[word]["x"], abs=1) != before[word]["x"]


def test_every_view_says_that_a_word_is_unseen(visit):
    path = datapath("lee_fasttext_new.bin")
    with firth.Explorer({"a": path, "b": path}, map_words=50).start(0) as served:
        words = {"a": "man", "b": "polcie", "c": "the", "left": "he", "right": "she"}
        for view in ["map", "analogy", "axes", "compare"]:
            typed = {"word": "polcie", "words": "man polcie", "projection": "pca"}
            page = visit(served.url, view=view, **words, **typed)
            notice = page.get_by_role("alert").first
            expect(notice).to_contain_text("lacks polcie" if view == "axes" else "is a guess")
            notice.get_by_role("button", name="police", exact=True).click()
            expect(page.get_by_role("alert")).to_have_count(0)


def test_compare_counts_shared_words_only_if_both_models_answer(visit, explorer):
    page = visit(explorer.url, view="compare", word="t5w7")
    expect(page.get_by_role("alert")).to_contain_text("'t5w7' is not in the vocabulary")
    expect(page.get_by_text("The models share")).to_have_count(0)
    page.evaluate("() => { window.fetch = () => Promise.reject(new TypeError()); }")
    page.locator(".moved button").first.click()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(page.get_by_text("The models share")).to_have_count(0)


def test_on_a_phone_a_moved_word_comes_into_sight(visit, explorer):
    page = visit(explorer.url, view="compare")
    page.set_viewport_size({"width": 360, "height": 700})
    word = page.locator(".moved button").last.inner_text()
    page.locator(".moved button").last.click()
    expect(page.locator("h1")).to_have_text(word)
    expect(page.locator("h1")).to_be_in_viewport()


@pytest.mark.parametrize("name", ["model", "other"])
def test_a_model_that_is_not_loaded_is_not_replaced(visit, explorer, name):
    page = visit(explorer.url, view="compare", **{name: "gone.firth"})
    expect(page.get_by_role("alert")).to_contain_text("gone.firth, which is not loaded")
    expect(page.locator(".moved")).to_be_hidden()
    page.get_by_role("link", name="new").click()
    expect(page.locator(".moved")).to_be_visible()


def test_a_view_with_nothing_to_show_is_not_replaced(visit, explorer):
    page = visit(explorer.url, view="documents")
    expect(page.get_by_role("alert")).to_contain_text("documents, for which nothing is loaded")
    page.get_by_role("link", name="About").click()
    expect(page.locator("h1")).to_have_text("old")


def test_unknown_text_and_line_ends_are_plain_to_see(visit, explorer, tokenizers):
    page = visit(explorer.url, view="tokenizers", show="text", text="the Ж")
    expect(page.locator(".unknown bdi").last).to_have_text("[UNK]")
    expect(page.get_by_role("alert").last).to_have_text("No piece covers Ж.")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate("(text) => navigator.clipboard.writeText(text)", text := "the\r\nlower\r\n")
    page.get_by_label("Text", exact=True).select_text()
    page.keyboard.press("ControlOrMeta+V")
    expect(page.get_by_text("Line ends count as CRLF")).to_be_visible()
    count = page.locator(".heading strong").first
    expect(count).to_have_text(f"{tokenizers['bpe'].count(text)} tokens")
    page.get_by_role("button", name="LF", exact=True).click()
    expect(count).to_have_text(f"{tokenizers['bpe'].count(text.replace(chr(13), ''))} tokens")


def test_pieces_by_keyboard(visit, explorer):
    page = visit(explorer.url, view="tokenizers", text="the lower tower")
    page.get_by_label("Download tokens of bpe").focus()
    for key in ["Tab", "End", "Enter"]:
        page.keyboard.press(key)
    expect(page.get_by_label("Word to explain")).to_have_value(" tower")


def test_lists_are_copied_and_downloaded_safely(visit):
    words = ["cat", "=1+1", " @x", "-1.5", "-a", 'say "a,b"', "＋é"]
    vectors = firth.Vectors(words, np.tri(len(words)))
    expected = [[spreadsheet_cell(word), cosine] for word, cosine in vectors.most_similar("cat")]
    with firth.Explorer(vectors).start(0) as served:
        page = visit(served.url, word="cat")
        header, *rows = csv_rows(page, "Download neighbours of cat as CSV")
        assert header == ["word", "cosine"]
        assert [[word, pytest.approx(float(c), abs=1e-6)] for word, c in rows] == expected
        page.context.grant_permissions(["clipboard-read"])
        page.get_by_label("Copy neighbours of cat").click()
        copied = page.evaluate("navigator.clipboard.readText()")
        assert list(csv.reader(copied.splitlines(), delimiter="\t")) == [header, *rows]
        assert len(csv_rows(page, "Download the points")) == 1 + len(words)


def test_figures_have_their_axes_and_legend(visit, explorer):
    page = visit(explorer.url, projection="pca")
    labels(page, "t2w2")
    image = imread(downloaded(page, "Save as a figure"), "png")
    assert image.shape[1] > 3 * page.locator("canvas").bounding_box()["width"]
    texts = "\n".join(labels(page))
    for text in ["Map of old", "Component 2 (", "\n0\n", "\ntwo", "t2w2"]:
        assert text in texts
    page.get_by_role("link", name="About").click()
    chart = ElementTree.parse(downloaded(page, "Save Loss of old")).getroot()
    assert {"Loss of old", "Epoch", "Loss"} <= set(chart.itertext())
