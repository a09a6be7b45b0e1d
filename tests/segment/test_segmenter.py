import math
import pickle
import subprocess
import sys
from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

import firth
import resources
from firth import Segmenter
from firth.io import storage
from firth.segment import crf
from firth.segment.files import read_segmented
from firth.segment.network_training import log_product
from firth.segment.scores import score_segmentation
from firth.segment.segmenter import METHODS
from firth.segment.tags import TAG_SETS

CHINESE = ["机器翻译", "是", "人类", "的", "梦想", "之一", "。"]
JAPANESE = ["晴れて", "、", "汗ばむ", "暑さ", "と", "なる", "。"]
TEXTS = st.lists(st.text("机器翻译是人类のタ。aZ1２.ั\u0301👍\u200d𠀀\0 \n\x1c\u3000") | st.text())


@pytest.fixture(scope="module", params=METHODS)
def segmenter(request):
    return Segmenter(request.param).fit([CHINESE, JAPANESE, []] * 5)


def treebank(name):
    return read_segmented(resources.shared_data(f"segmentation/{name}.gz"))


def splits(text):
    for cuts in product([False, True], repeat=len(text) - 1):
        edges = [0, *(at for at, cut in enumerate(cuts, 1) if cut), len(text)]
        yield [text[start:end] for start, end in pairwise(edges)]


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("IB", "B I I I B B I B B I B I B"),
        ("IBE", "B I I E B B E B B E B E B"),
        ("B1B2IE", "B1 B2 I E B1 B1 B2 B1 B1 B2 B1 B2 B1"),
        ("BIES", "B I I E S B E S B E B E S"),
    ],
)
def test_tag_sets(tags, expected):
    numbers = TAG_SETS[tags].tags(np.array(list(map(len, CHINESE))))
    assert [TAG_SETS[tags].names[number] for number in numbers] == expected.split()
    for method in ("crf", "local", "hmm"):
        assert Segmenter(method, tags=tags).fit([CHINESE] * 5).segment("".join(CHINESE)) == CHINESE


def test_no_word_that_is_learned_from_raw_thai_has_a_vowel_without_its_consonant():
    texts = ["เขาไปตลาด", "เราไปหาเขา", "มาหาเรา", "ใครมาตลาด", "เขามา", "ไปไหนมา"] * 5
    learned = firth.learn_segmenter(firth.Corpus.from_texts(texts)).words_
    assert "ไป" in learned
    assert not [word for word in learned if word[0] == "า" or word[-1] in "เไใ"]


def test_the_reference_splits(segmenter):
    assert segmenter.segment(["".join(CHINESE), "", "".join(JAPANESE)]) == [CHINESE, [], JAPANESE]
    assert segmenter.segment(" 人类的", offsets=True) == [("人类", 1, 3), ("的", 3, 4)]


@given(texts=TEXTS)
def test_text_is_never_lost(segmenter, texts):
    for text, words in zip(texts, segmenter.segment(texts), strict=True):
        assert "".join(words) == "".join(text.split())
        assert all(word and word in text for word in words)


@given(texts=TEXTS)
def test_a_text_alone_is_split_as_in_a_block(segmenter, texts):
    custom = segmenter.with_words(["是人", "a 1"])
    in_a_block = custom.segment(texts, offsets=True)
    assert [custom.segment(text, offsets=True) for text in texts] == in_a_block


def test_a_text_may_be_longer_than_the_memory_for_short_ones(segmenter):
    assert segmenter.segment(("".join(CHINESE) + " ") * 2000) == CHINESE * 2000


def test_latin_words_numbers_and_user_words_stay_whole(segmenter):
    whole = ["iPhone15", "3.14", "1,000", "café", "https://a.cn/b?c=1", "👨‍👩‍👧"]
    assert set(whole) <= set(segmenter.segment(" ".join(whole)))
    custom = segmenter.with_words(["A/B测试", "New York", "翻译是"])
    assert custom.segment("A/B测试New York") == ["A/B测试", "New York"]
    assert "翻译是" in custom.segment("机器翻译是人类")
    assert custom.segment("New Yorker") == ["New", "Yorker"]


def test_saving_pickling_and_cloning(segmenter, tmp_path):
    segmenter.with_words(["梦想之"]).save(tmp_path / "model")
    loaded, text = Segmenter.load(tmp_path / "model"), "人类的梦想之一晴れてとなる机器"
    expected = segmenter.with_words(["梦想之"]).segment(text)
    assert loaded.segment(text) == pickle.loads(pickle.dumps(loaded)).segment(text) == expected
    assert clone(loaded).get_params() == loaded.get_params()


def test_empty_sentences_do_not_make_text_unsegmented():
    assert Segmenter("hmm").fit([["人类", "的"], [], []]).segment("人类的") == ["人类", "的"]


@pytest.mark.parametrize(
    "damage", [{"pairs": np.array([[0, 99, 1]])}, {"words.values": np.full(39, 0xF0, np.uint8)}]
)
def test_a_damaged_file_is_refused(tmp_path, damage):
    model = Segmenter("bigram").fit([CHINESE]).model_
    arrays = model.arrays() | damage
    storage.save(tmp_path / "model", "segmenter", 1, arrays, model.settings)
    with pytest.raises(firth.InputError, match="damaged"):
        Segmenter.load(tmp_path / "model")


@pytest.mark.parametrize(("setting", "turn"), [("word_reward", 0.9163), ("length_power", 0.4833)])
def test_length_rewards(setting, turn):
    words = {"ab": 0.1, "a": 0.2, "b": 0.2}
    for change, expected in [(-0.001, ["ab"]), (0.001, ["a", "b"])]:
        segmenter = Segmenter.from_words(words, whole_latin=False, **{setting: turn + change})
        assert segmenter.segment("ab") == expected


@pytest.mark.parametrize("method", ["unigram", "bigram"])
@pytest.mark.parametrize("power", [0, 0.5])
def test_alternatives_against_every_split(method, power):
    random = np.random.default_rng(0)
    vocabulary = ["甲", "乙", "丙", "甲乙", "乙丙", "丙甲", "甲乙丙"]
    sentences = [list(random.choice(vocabulary, 3)) for _ in range(15)]
    counts = Counter(word for words in sentences for word in words)
    pairs = Counter(pair for words in sentences for pair in pairwise(["", *words, ""]))

    def probability(before, word):
        alone = (counts[word] + 1) / (45 + len(counts)) if word else 15 / 60
        if method == "unigram":
            return alone if word else 1
        seen = [count for (first, _), count in pairs.items() if first == before]
        mixed = (max(pairs[before, word] - 0.75, 0) + 0.75 * len(seen) * alone) / sum(seen)
        return mixed if word else mixed / alone  # The end counts only by how it is favoured.

    def score(words):
        total = sum(math.log(probability(*pair)) for pair in pairwise(["", *words, ""]))
        return (total + 0.3 * len(words)) / len(words) ** power

    segmenter = Segmenter(method, smoothing=1, word_reward=0.3, length_power=power).fit(sentences)
    text = "甲乙丙甲乙丙"
    expected = sorted(score(words) for words in splits(text) if set(words) <= set(counts))[::-1]
    found = segmenter.alternatives(text, 5)
    assert [total for _, total in found] == pytest.approx(expected[:5])
    assert [score(words) for words, _ in found] == pytest.approx(expected[:5])
    assert score(segmenter.segment(text)) == pytest.approx(expected[0])


def test_unknown_text_and_numbers_of_one_length():
    words = ["1998年", "の"]
    assert Segmenter.from_words(words).segment("２０２４年のテスト") == ["２０２４年", *"のテスト"]
    assert Segmenter.from_words(words, join_unknown=True).segment("のテスト東京。。") == [
        *("の", "テスト", "東京", "。", "。")
    ]


def test_an_alphabet_too_large_for_two_bytes():
    words = [chr(0x4E00 + n) + chr(0x20000 + n) for n in range(6000)]
    assert Segmenter.from_words(words).segment("".join(words)) == words


def test_the_crf_steps_against_the_gradient_of_its_likelihood():
    """One unit has one feature, which is its own stand-in, so only its value is random."""
    tags = np.array([0, 2, 1], np.uint8)
    rows = np.array([[1], [2], [3]], np.int32)
    examples = crf.Examples(rows, rows, tags, np.array([0, 3]), np.ones(1, np.float32))
    transitions = np.ones((2, 5, 5))
    transitions[0] = before = np.random.default_rng(0).normal(size=(5, 5))
    weights = np.tile(np.float32([0] * 4 + [1] * 4), (4, 1))
    scratch = crf._Scratch(*np.empty((2, 3, 4)), np.empty((2, 4)), *np.empty((2, 5, 5)))
    crf._train(crf._Model(weights, transitions, 3, 0.1, 0.1), examples, np.array([0]), 0, scratch)

    ways = list(product(range(3), repeat=3))
    odds = np.exp([sum(before[pair] for pair in pairwise([4, *way, 4])) for way in ways])
    gradient, slopes = np.zeros((5, 5)), np.zeros((3, 4))
    for way, share in [*zip(ways, odds / odds.sum(), strict=True), (tuple(tags), -1)]:
        np.add.at(gradient, ([4, *way], [*way, 4]), share)
        slopes[range(3), way] += share
    assert scratch.gradient == pytest.approx(gradient, abs=1e-6)
    for found, slope in zip(weights[1:, :4], slopes, strict=True):
        steps = [-0.1 * v * slope / np.sqrt(1 + (v * slope) ** 2) for v in (1, crf._SCALE)]
        assert any(np.allclose(found, step, atol=1e-6) for step in steps)


def test_scores():
    scores = score_segmentation([["a", "b", "cd"], []], [["ab", "cd"], []], known={"ab"})
    assert scores == (1 / 3, 1 / 2, 0.4, 1.0, 2, 1)
    with pytest.raises(firth.InputError, match="sentence 1 "):
        score_segmentation([["a"]], [["b"]])


def test_accuracy_on_treebanks():
    chinese = Segmenter().fit(treebank("zh_ud1-simplified-train.conll"))
    assert chinese.score(treebank("zh_gsdsimp-ud-test.conllu")) > 0.92
    japanese = Segmenter().fit(treebank("ja_gsd-ud-dev.conllu"))
    assert japanese.score(treebank("ja_gsd-ud-test.conllu")) > 0.92


def test_the_networks_loss_is_that_of_every_sequence_of_tags():
    links = torch.from_numpy(np.random.default_rng(0).normal(size=(5, 3, 3)))
    paths = [(0, *tags, 2) for tags in product(range(3), repeat=4)]
    scores = [sum(links[at, a, b] for at, (a, b) in enumerate(pairwise(path))) for path in paths]
    assert log_product(links)[0, 2].item() == pytest.approx(math.log(sum(map(math.exp, scores))))


def test_the_network_splits_unseen_characters_by_their_vectors():
    """Characters of one half begin words, and the training text has only some of each half."""
    random, characters = np.random.default_rng(0), [chr(0x6000 + n) for n in range(80)]
    matrix = random.normal(size=(80, 8)) + np.repeat([[2], [-2]], 40, axis=0)

    def sentences(count, known):
        firsts, rest = characters[:40][known], characters[40:][known]
        sizes = random.integers(0, 3, (count, 8))
        return [
            [random.choice(firsts) + "".join(random.choice(rest, n)) for n in row] for row in sizes
        ]

    training, test = sentences(300, slice(30)), sentences(30, slice(30, 40))
    neural = Segmenter("neural", vectors=firth.Vectors(characters, matrix), dim=16, threads=1)
    assert neural.fit(training).score(test) > 0.9 > 0.6 > Segmenter().fit(training).score(test)
    with pytest.raises(firth.InputError, match="no character of the training text"):
        neural.fit([CHINESE])


def test_mistakes_are_named():
    with pytest.raises(firth.InputError, match="only the method neural"):
        Segmenter(vectors=firth.Vectors(["是"], [[1.0]])).fit([CHINESE])
    with pytest.raises(firth.InputError, match="not split into words"):
        Segmenter().fit(["机器翻译是人类的梦想", "晴れて汗ばむ"])
    with pytest.raises(firth.InputError, match="no words"):
        Segmenter().fit([[], [" "]])
    with pytest.raises(firth.InputError, match="above 0"):
        Segmenter.from_words({"是": math.nan})
    with pytest.raises(firth.FirthError, match="call fit first"):
        Segmenter().segment("是")
    with pytest.raises(firth.InputError, match=", ".join(TAG_SETS)):
        Segmenter(tags="BMES").fit([CHINESE])


def test_a_saved_model_holds_its_segmenter_and_queries_need_no_numba(tmp_path):
    Segmenter().fit([CHINESE] * 5).save(tmp_path / "zh")
    corpus = firth.Corpus.from_texts(["".join(CHINESE) + " GPU"], words=str(tmp_path / "zh"))
    words = firth.text_statistics(corpus).vocabulary.words
    assert sorted(words) == sorted([*CHINESE[:-1], "gpu"])
    firth.Vectors(words, np.eye(len(words)), rule=corpus.words).save(tmp_path / "v.firth")
    (tmp_path / "zh").unlink()
    rule = firth.Vectors.load(tmp_path / "v.firth").rule
    assert firth.text_statistics(firth.Corpus.from_texts(["人类的"], words=rule)).tokens == 2
    script = (
        "import firth, sys; firth.Vectors.load(sys.argv[1]).most_similar('GPU');"
        "sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "v.firth"], check=True)


def test_words_from_raw_text():
    reference = treebank("zh_ud1-simplified-train.conll")
    segmenter = firth.learn_segmenter("".join(words) for words in reference)
    assert segmenter.score(reference[:500]) > 0.72
    assert segmenter.segment("コーヒー") == ["コーヒー"]
    with pytest.raises(firth.InputError, match="no Chinese"):
        firth.learn_segmenter(["Only English"])
