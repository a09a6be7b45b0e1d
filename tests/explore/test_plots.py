from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import font_manager, get_data_path

import firth
from firth.explore import plot
from texts import HOSTILE_WORDS, topical_texts

FORMULA = HOSTILE_WORDS[1]
WORDS = ["t1w1", "t1w2", "t2w1", "t2w2"]


def boxes(figure):
    figure.draw_without_rendering()
    return {t.get_text(): t.get_window_extent() for t in figure.axes[0].texts if t.get_visible()}


def dots(figure):
    return figure.axes[0].collections[0]


def legend(figure):
    return [text.get_text() for text in figure.axes[0].get_legend().get_texts()]


@pytest.fixture
def folder(tmp_path, monkeypatch, vectors):
    monkeypatch.chdir(tmp_path)
    vectors.save(f"{FORMULA}.firth")
    (tmp_path / "text.txt").write_text("\n".join(topical_texts(200)))
    (tmp_path / "labels.csv").write_text(f"word,label\nt1w1,{FORMULA}\nt2w1,_b\nt2w2,_b\n")
    rows = [f"t1w{n} t{1 + n % 2}w19 {9 - 5 * (n % 2) + n / 10}" for n in range(12)]
    (tmp_path / f"{FORMULA}.txt").write_text("\n".join(rows))
    return tmp_path


@pytest.mark.parametrize("size", [(6.8, 5.6), (4, 3)])
def test_labels_of_a_cloud_never_overlap(vectors, size):
    figure = plot.word_map(vectors, method="tsne")
    figure.set_size_inches(size)
    shown = boxes(figure)
    assert len(shown) >= 5
    assert not any(a.overlaps(b) for a, b in combinations(shown.values(), 2))


def test_each_chosen_word_has_a_label(vectors):
    figure = plot.word_map(vectors, ["t1w1", "t2w1", "t3w1"], neighbours=4)
    shown = boxes(figure)
    assert set(shown) >= {word for word, _ in vectors.most_similar("t2w1", 4)}
    assert len(shown) == 15
    assert not any(a.overlaps(b) for a, b in combinations(shown.values(), 2))
    assert legend(figure) == ["t1w1", "t2w1", "t3w1"]


def test_a_label_file_chooses_words_and_colours(vectors, folder):
    figure = plot.word_map(vectors, labels="labels.csv")
    assert set(boxes(figure)) == {"t1w1", "t2w1", "t2w2"}
    assert legend(figure) == ["_b", FORMULA]
    assert len(np.unique(dots(figure).get_facecolors(), axis=0)) == 2


def test_equal_offsets_are_level_arrows():
    matrix = np.column_stack([np.repeat(np.eye(3), 2, 0), [-1, 1] * 3])
    figure = plot.word_pairs(firth.Vectors(list("aAbBcC"), matrix), {"a": "A", "b": "B", "c": "C"})
    starts, ends = dots(figure).get_offsets().data.reshape(3, 2, 2).swapaxes(0, 1)
    assert ends - starts == pytest.approx(np.array([[2**0.5, 0]] * 3), abs=1e-6)
    assert len(figure.axes[0].patches) == 3


def test_axes(vectors):
    figure = plot.word_axes(vectors, ("t1w1", "t2w1"), ("t3w1", ["t4w1", "t4w2"]), ["t2w5"])
    ((_, x),) = firth.project(vectors, ["t2w1"], ["t1w1"], ["t2w5"])
    assert dots(figure).get_offsets()[0, 0] == pytest.approx(x)
    assert x > 0.3


def test_heat_maps(vectors):
    cosines = dots(plot.similarity(vectors, WORDS, WORDS[:2])).get_array()
    assert cosines[2, 1] == pytest.approx(vectors.similarity("t2w1", "t1w2"), abs=1e-6)
    counts = firth.cooccurrence(["a b a c"], 1)
    assert dots(plot.cooccurrence(counts, ["a"], ["b", "c"])).get_array().tolist() == [[2, 1]]
    weights = dots(plot.cooccurrence(counts, ["a", "c"], measure="ppmi")).get_array()
    assert weights[0, 1] == counts.weighted("ppmi")["a", "c"] > 0


def test_curves(vectors):
    exact = firth.Vectors(list("abcd"), np.eye(4), counts=[30, 120, 40, 60])
    assert plot.zipf(exact).axes[0].lines[0].get_ydata().tolist() == [120, 60, 40, 30]
    assert legend(plot.zipf(exact)) == ["Observed", "Power law, exponent −1.00"]
    growth = plot.growth(firth.text_statistics(["a b a c"]))
    assert growth.axes[0].lines[0].get_ydata().tolist() == [1, 2, 2, 3]
    assert list(plot.losses(vectors).axes[0].lines[0].get_ydata()) == vectors.info["losses"]
    for draw, lack in [(plot.losses, "no losses"), (plot.zipf, "no word counts")]:
        with pytest.raises(firth.InputError, match=lack):
            draw(firth.Vectors(["a"], [[1]]))


def test_evaluation(vectors, folder):
    scores = firth.evaluate_vectors(vectors, f"{FORMULA}.txt")
    interval, value = plot.evaluation(scores).axes[0].lines
    (score,) = scores.values()
    assert tuple(interval.get_xdata()) == tuple(score.intervals["spearman"])
    assert value.get_xdata()[0] == score["spearman"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["map", "MODEL", *HOSTILE_WORDS],
        ["map", "MODEL", "--labels", "labels.csv", "--size", 4, 3],
        ["pairs", "MODEL", FORMULA, *WORDS[1:]],
        ["axes", "MODEL", "-x", FORMULA, "t1w1,t1w2", "-y", "t2w1", "t3w1", "--top", 20],
        ["similarity", "MODEL", *HOSTILE_WORDS, "--against", FORMULA, *WORDS],
        ["cooccurrence", "text.txt", "--rows", *WORDS, "--measure", "pmi", "--title", FORMULA],
        ["zipf", "MODEL", "text.txt"],
        ["growth", "text.txt", "--title", FORMULA],
        ["loss", "MODEL"],
        ["evaluation", "MODEL", "--on", f"{FORMULA}.txt"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_commands_keep_words_as_text(arguments, folder, firth_command):
    """As mathematics, the formula would fail to parse."""
    arguments = [f"{FORMULA}.firth" if word == "MODEL" else word for word in arguments]
    result = firth_command("plot", *arguments, "-o", "figure.svg")
    assert (result.status, result.err) == (0, "Saved figure.svg.\n")
    text = (folder / "figure.svg").read_text(encoding="utf-8")
    assert FORMULA in text
    assert not any(
        node.tag.endswith(("img", "script")) for node in ElementTree.fromstring(text).iter()
    )


def test_formats(vectors, tmp_path):
    figure = plot.word_map(vectors, HOSTILE_WORDS)
    for name, start in {"a.png": b"\x89PNG", "a.PDF": b"%PDF"}.items():
        plot.save(figure, tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    assert b"/Type3" not in (tmp_path / "a.PDF").read_bytes()
    assert figure._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["map", "absent.firth", "-o", "a.jpg"], "must end in .png, .svg or .pdf"),
        (["map", "MODEL", "t1w1x", "-o", "a.png"], "did you mean 't1w1'"),
        (["map", "MODEL", *WORDS, "--method", "tsne", "-o", "a.png"], "at least 10 words"),
        (["pairs", "MODEL", "t1w1", "-o", "a.png"], "two words for each pair"),
        (["similarity", "MODEL", "-o", "a.png"], "from 1 to 200"),
        (["map", "absent", "--size", 50, 50, "--dpi", 1200, "-o", "a.png"], "3,600 million pixels"),
        (["similarity", "MODEL", *WORDS * 20, "--dpi", 1200, "-o", "a.png"], "million pixels"),
    ],
)
def test_mistakes(arguments, message, folder, firth_command):
    result = firth_command("plot", *(f"{FORMULA}.firth" if a == "MODEL" else a for a in arguments))
    assert result.status == 2
    assert message in result.err
    assert not list(folder.glob("*a.png"))


def test_a_character_that_no_font_has_is_reported_once(tmp_path, monkeypatch):
    installed = font_manager.fontManager.ttflist
    bundled = [font for font in installed if font.fname.startswith(get_data_path())]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", bundled)
    with pytest.warns(firth.FirthWarning, match="no font") as caught:
        figure = plot.word_map(firth.Vectors(["\U00013000\U00012000", "b"], np.eye(2)))
        plot.save(figure, tmp_path / "a.png")
    assert len(caught) == 1


def test_notebook_tables_keep_words_as_text(vectors, folder):
    image = HOSTILE_WORDS[0]
    results = [firth.Vectors([image], [[1]]), firth.text_statistics([[image]])]
    for html in (result._repr_html_() for result in results):
        assert image in "".join(ElementTree.fromstring(html).itertext())
        assert "mathjax_ignore" in html
    assert "160 words of dim 24, by skipgram" in vectors._repr_html_()
    assert "spearman" in firth.evaluate_vectors(vectors, f"{FORMULA}.txt")._repr_html_()
