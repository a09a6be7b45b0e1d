import gc
import json
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import firth
import reference_sentences
import resources
from benchmarks.treebanks import paragraphs, read_treebank, span_f1
from firth.analysis.encoder import term_lister
from firth.core.scanner import BacktrackingScanner, scanner_for
from firth.core.unicode import compile_pattern

PIECES = [
    *"a Z I é 1 23 000 中 タ ב ’ ' \" . , : ; - / @ # & _ ! ? ( ) $ 👍 🏽 🇫 ™".split(),  # noqa: SIM905
    *"is isn't CAN’T cannot n't 's Mr etc U.S www. http:// com e- non".split(),  # noqa: SIM905
    *" \n\r\t\u00a0\u200d\u0301\u00ad\ufeff",
]
TEXTS = st.lists(st.lists(st.sampled_from(PIECES), max_size=15).map("".join), max_size=5)


@pytest.fixture(scope="module")
def treebank():
    return read_treebank(resources.shared_data("segmentation/en_ewt-ud-test.conllu.gz"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            'She said, "Deep learning is not the solution to all world\'s problems".',
            'She said , " Deep learning is not the solution to all world \'s problems " .',
        ),
        ("Is this Tom's laptop?", "Is this Tom 's laptop ?"),
        ("Birds aren't real.", "Birds are n't real ."),
        ("I CAN’T, you cannot; we'll", "I CA N’T , you can not ; we 'll"),
        ("Dr. O'Brien left the U.S. at 9:30.", "Dr. O'Brien left the U.S. at 9:30 ."),
        ("$1,250.50 (3rd) on 2024-01-02", "$ 1,250.50 ( 3rd ) on 2024-01-02"),
        (
            "See https://a.org/x?y=1, or jo.b@x.co.uk.",
            "See https://a.org/x?y=1 , or jo.b@x.co.uk .",
        ),
        ("a gray-brown e-mail...", "a gray - brown e-mail ..."),
        ("hi👍🏽👨‍👩‍👧🇫🇷🇩🇪 :-) #nlp", "hi 👍🏽 👨‍👩‍👧 🇫🇷 🇩🇪 :-) #nlp"),
        ("[a] नमस्ते दुनिया", "[ a ] नमस्ते दुनिया"),
        (" \n", ""),
    ],
)
def test_english(text, expected):
    assert firth.words(text) == expected.split()


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("de", "Er ist im Haus bzw. z.B. hier.", "Er ist im Haus bzw. z.B. hier ."),
        ("French", "L’homme dont c'est l'est.", "L’ homme dont c' est l' est ."),
        ("de", "E-Mail kostet 1.234,5 €, geht's?", "E-Mail kostet 1.234,5 € , geht's ?"),
        ("tr", "İzmir'de %3,5", "İzmir'de % 3,5"),
        ("uk", "м'ясо, т.ч. зо'н", "м'ясо , т.ч. зо'н"),
        ("ca", "l'home col·lecciona", "l' home col·lecciona"),
        ("he", 'צה"ל "כן"', 'צה"ל " כן "'),
        ("zh", "我用iPhone手机，don't。", "我 用 iPhone 手机 ， do n't 。"),
    ],
)
def test_words_of_a_language(language, text, expected):
    assert firth.words(text, language=language) == expected.split()
    spans = firth.words(iter([text, ""]), language=language, offsets=True)
    assert [[text[start:end] for _, start, end in row] for row in spans] == [expected.split(), []]


def test_offsets_count_characters():
    assert firth.words("👍 isn’t", offsets=True) == [("👍", 0, 1), ("is", 2, 4), ("n’t", 4, 7)]


def test_phrases_and_patterns_stay_whole():
    text = "New York's A/B测试, New Yorker, C++ don't AB-12"
    found = firth.words(text, keep=["A/B测试", "New York", "C++", "don't"], patterns=[r"(AB)-\d+"])
    assert "|".join(found) == "New York|'s|A/B测试|,|New|Yorker|,|C++|don't|AB-12"


@pytest.mark.parametrize("copies", [1, 1000])
def test_each_pattern_counts_its_own_groups(copies):
    found = firth.words(["a+a b-b b-c"] * copies, patterns=[r"(a)\+\1", r"(\w)-\1"])
    assert found[-1] == ["a+a", "b-b", "b", "-", "c"]


def test_bad_input_is_named():
    with pytest.raises(firth.InputError, match=r"'\(' is invalid"):
        firth.words("a", patterns=["("])
    with pytest.raises(firth.InputError, match="lone surrogate"):
        firth.words("a\ud800b")
    with pytest.raises(TypeError, match="NoneType"):
        firth.words(["a", None])


@pytest.mark.parametrize("rule", ["english", "unicode"])
@given(texts=TEXTS)
def test_the_scanner_agrees_with_the_regex_library(rule, texts):
    splitter = firth.splitter(rule)
    assert not isinstance(scanner_for(splitter.pattern), BacktrackingScanner)
    spans = [slow_spans(splitter, text) for text in texts]
    assert firth.words(texts, rule, offsets=True) == spans
    assert firth.words(texts, rule) == [[span[0] for span in row] for row in spans]


def slow_spans(splitter, text):
    spans = []
    for match in compile_pattern(splitter.pattern).finditer(text):
        start, end = match.span()
        edges = sorted({start, start + splitter.cuts.get(match[0], 0), end})
        spans += [(text[first:last], first, last) for first, last in pairwise(edges)]
    return spans


def test_a_batch_of_many_blocks_equals_its_texts(treebank):
    texts = [sentence.text for sentence in treebank]
    assert firth.words(texts * 10, threads=2) == list(map(firth.words, texts)) * 10


@pytest.mark.parametrize("piece", ["a-", "a.", "1,", "'", "a@", " ", "www.!"])
def test_a_long_run_loses_nothing(piece):
    text = piece * 200_000
    assert "".join(firth.words(text)) == text.replace(" ", "")


def test_unicode_word_break_test_file():
    path = Path("/usr/share/unicode/auxiliary/WordBreakTest.txt")
    if not path.exists():
        resources.missing("install Debian's unicode-data")
    lines = [line.split("#")[0].strip() for line in path.read_text("utf-8").splitlines()]
    cases = [
        [
            "".join(chr(int(point, 16)) for point in part.split("×"))
            for part in line[1:-1].split("÷")
        ]
        for line in filter(None, lines)
    ]
    assert len(cases) > 1800
    assert firth.words(map("".join, cases), "unicode", spaces=True) == cases


@pytest.mark.parametrize(
    "text",
    ["She said, \"It isn't Tom's (or the boys') $5.\"", "I cannot go...", "机器翻译是梦想。"],
)
def test_joining(text):
    assert firth.join_words(firth.words(text)) == text


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Lee met J. R. Firth in the U.S. Army.", "It cost 3.5 dollars, e.g. in No. 5."],
        ["He moved to the U.S.", "Then he left!", '"Why?" she asked.', "nobody knew... or cared"],
        ["1. Mix it.", "2. Bake it."],
        ["他来了。", "「好！」", "真的？"],
        ["यह एक है।", "वह दो है।"],
        ["It rained.[1][note 2]", "It rained.¹²", "It was **wet.**", "_It was._", "Then it ended."],
        ["Il dit : « Viens ici. »", "«\xa0Viens\xa0!\xa0»", "« Viens ! » dit-il.", "Elle part."],
        ["Er sagte: „Komm.“", "Sie ging.", "»Wohin?«", "»Weg!« rief sie."],
        ["Wir fahren am 5. Mai z. B. nach Bonn bzw. Köln usw. und im 3. Zug.", "Bu 2. kez oldu."],
        ["She was 25.", "Peter was not.", "I am 30.", "Then came the 1990s."],
        ["А. С. Пушкин жил в г. Москва, т. е. там.", "— Да! — сказал он.", "— Нет."],
    ],
)
def test_sentences(expected):
    assert firth.sentences(" ".join(expected)) == expected


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        (
            "de",
            ["Die 2. Liga spielt ca. zwei Stunden.", "Es steht 2.", "Das war 1990.", "Otto kam."],
        ),
        ("Turkish", ["II. Dünya Savaşı 1945'te bitti.", "Bkz. Ankara."]),
        ("hr", ["Rođen je 1991. godine.", "Živi tu."]),
        ("fr", ["Il y est.", "Marie voit M. Dupont."]),
        ("el", ["Τι κάνεις;", "Καλά."]),
        ("hy", ["Լավ եմ:", "Իսկ դու։"]),
        ("hi", ["वह आया |", "मैं गया|", "ठीक है।"]),
        ("my", ["ကောင်းတယ်၊ ပူတယ်။", "သွားမယ်။"]),
        ("bo", ["བདེ་ལེགས།", "།ང་ཡིན།"]),
        (
            "lt",
            ["Gimė 1990 m. sausio 5 d. Vilniuje.", "Tai buv. miestas.", "viskas gerai.", "taip"],
        ),
        ("sr", ["Živi npr. u ul. Kralja Petra.", "Живи у ул. Краља Петра."]),
        ("zh", ["他来了。[1]", "**很好。**", "“是吗？”", "是。", "**好**吧。", "[图]在这。"]),
    ],
)
def test_sentences_of_a_language(language, expected):
    text = ("" if language == "zh" else " ").join(expected)
    assert firth.sentences(text, language=language) == expected


@pytest.mark.parametrize(
    "expected",
    [
        ["I went home.", "Then I slept!", "It was at a.org/x?Id=3, in System.Out"],
        ["मैं ठीक हूँ।", "तुम कैसे हो?", "अच्छा"],
        ['他说:"好!"', "走了吗?", "卡尔.马克思"],
    ],
)
def test_sentences_with_no_space_between_them(expected):
    assert firth.sentences("".join(expected)) == expected


def test_each_item_of_a_list_is_a_sentence():
    text = "Steps:\n- open the\n  app\n  * set it to\n-5"
    assert firth.sentences(text) == ["Steps:", "- open the\n  app", "* set it to\n-5"]


def test_sentence_settings():
    text = " A title\r\n\r\nOne\r\ntwo. Cit. Kant. "
    assert firth.sentences(text) == ["A title", "One\r\ntwo.", "Cit.", "Kant."]
    spans = firth.sentences(text, lines=True, abbreviations=["Cit."], offsets=True)
    assert [text[start:end] for _, start, end in spans] == ["A title", "One", "two.", "Cit. Kant."]
    assert firth.sentences(["", "今日。明日。"]) == [[], ["今日。", "明日。"]]
    assert firth.sentences("本です．３．５です．") == ["本です．", "３．５です．"]


@given(TEXTS)
def test_sentences_lose_nothing(texts):
    text = "".join(texts)
    assert "".join("".join(firth.sentences(text)).split()) == "".join(text.split())


@pytest.mark.parametrize(("lines", "language"), [(False, None), (True, None), (False, "de")])
def test_sentences_equal_a_slow_twin(lines, language):
    pieces = """a The I J Mr No 1 12 123 U.S e.g etc 中 と って 」 。 ． ? . . . .. … " ( ) :) :-D
        👍 ‼ É “ » * [ ] [1] ¹ — am Mai II usw Das Г α; ; | । ब"""
    spaced = [". ", ". ", "am 1. ", "1990. ", "The ", "\n- ", *"       \n\r\t\u2029"]
    pieces, seeded = [*pieces.split(), *spaced], random.Random(0)
    texts = ["".join(seeded.choices(pieces, k=seeded.randrange(12))) for _ in range(10_000)]
    for text in [*texts, "".join(texts[:2000]), "A\0b. C\ud800. D"]:
        expected = list(filter(None, reference_sentences.sentences(text, lines, language)))
        assert firth.sentences(text, lines=lines, language=language) == expected


@pytest.mark.parametrize("split", [firth.words, firth.sentences])
def test_only_strings_are_split(split):
    with pytest.raises(TypeError, match="expected strings, not a bytes"):
        split(["fine", b"hello world"])


def test_results_are_lists_that_the_garbage_collector_sees():
    rows = [
        *firth.words(["a b"] * 50_000),
        firth.sentences("A."),
        *firth.words(["a"], offsets=True),
    ]
    assert all(map(gc.is_tracked, rows))


def test_threads_do_not_share_their_memory():
    texts = [f"One is {n}th. Two is {-n}th." * (n % 7) for n in range(5000)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(firth.sentences, texts)) == firth.sentences(texts)


def test_accuracy_on_the_english_web_treebank(treebank):
    assert span_f1(firth.words([s.text for s in treebank]), [s.words for s in treebank]) > 0.98
    reference = paragraphs(treebank)
    assert span_f1(firth.sentences(map(" ".join, reference)), reference) > 0.85
    pairs = [p for s in treebank for p in zip(firth.lemmatize(s.words), s.lemmas, strict=True)]
    assert sum(found == wanted for found, wanted in pairs) / len(pairs) > 0.95


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("stem", "the café weren't run"),
        ("simple+stem", "the café weren t run"),
        ("english+lowercase+lemma", "the café be not run !"),
        ("english", "The Cafés were n't running !"),
        ("unicode+casefold+strip-accents+strip-punctuation", "the cafes werent running"),
    ],
)
def test_rules_by_name_survive_saving(name, expected):
    rule = firth.word_rule(json.loads(json.dumps(firth.word_rule(name).settings())))
    assert rule == firth.word_rule(name) == pickle.loads(pickle.dumps(rule))
    assert " ".join(term_lister(rule).of("The Cafés weren't running!")) == expected


def test_a_stored_rule_cannot_name_a_file():
    with pytest.raises(firth.InputError, match="description of a word rule is invalid"):
        firth.word_rule({"kind": "normalized", "rule": __file__, "steps": []})
    with pytest.raises(firth.InputError, match="english, unicode, stem, lemma, or the file"):
        firth.word_rule("stemm")
