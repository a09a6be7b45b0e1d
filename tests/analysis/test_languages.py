"""What default settings make of text in many languages, and as people write it."""

import gzip
import json
import pickle
import random
import unicodedata

import pyarrow as pa
import pytest

import firth
import resources
from benchmarks.tasks.index import xquad
from benchmarks.tasks.languages import right_first, verses, with_gaps
from benchmarks.tasks.segmentation import treebank
from benchmarks.treebanks import span_f1
from firth.analysis.encoder import term_lister, word_lister
from firth.core.scanner import BacktrackingScanner, scanner_for
from firth.core.unicode import compile_pattern
from firth.rules import analyzer_for
from firth.text import word_patterns
from firth.text.languages import detect_language
from firth.text.splitters import PatternSplitter

CHINESE = ["我的手机坏了，明天去商店买新的。", "他在图书馆用电脑学习。", "这个手机比电脑便宜。"]


def terms(text, purpose="vectors", **settings):
    rule = analyzer_for(firth.Corpus.from_texts([text]), purpose, **settings)
    return term_lister(rule).of(text)


def found(texts, query, **settings):
    return [hit.id for hit in firth.BM25(**settings).fit(texts).find(query)]


@pytest.mark.parametrize(
    "word",
    """u.s. 3.14 1,250.50 c++ c# don't covid-19 https://a.org/wiki/fox_(animal) jo.b@x.co.uk
    https://example.org/भारत example.com דו"ח ג'ירפה м'ясо col·lecció 🍕 👍🏽 🇫🇷 #nlp #भारत #東京
    #北京暴雨# read_config नमस्ते می\u200cروم""".split(),  # noqa: SIM905
)
def test_a_word_stays_whole(word):
    assert terms(f"(so {word}, ok)") == ["so", word, "ok"]


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "Obama’s well-known 'plan'. It’s DONE.Next", "obama well known plan it's done next"),
        ("fr", "L’homme qu'il voit aujourd'hui", "homme il voit aujourd'hui"),
        ("Turkish", "IŞIK İzmir'de", "ışık izmir"),
        (None, "İyi IŞIK", "iyi işik"),
        ("he", "דו״ח", 'דו"ח'),
        ("zh", "#北京暴雨#今天下雨", "#北京暴雨# 今天 下雨"),
        ("th", "ฉันรักภาษาไทย", "ฉัน รัก ภาษา ไทย"),
    ],
)
def test_a_language_has_its_own_forms(language, text, expected):
    assert terms(text, language=language) == expected.split()


@pytest.mark.parametrize("name", ["WORDS", "WORDS_AND_SYMBOLS", "SEARCH_WORDS"])
def test_the_default_patterns_run_as_tables_and_agree_with_the_regex_library(name):
    pattern, seeded = getattr(word_patterns, name), random.Random(0)
    pieces = [*"aSl1中เกาב'\".,-+#@/()·_ \u0301\u200d👍🏽", "www.", "http://", "com", "/wiki/"]
    texts = ["".join(seeded.choices(pieces, k=seeded.randrange(12))) for _ in range(5000)]
    assert not isinstance(scanner_for(pattern), BacktrackingScanner)
    expected = list(map(compile_pattern(pattern).findall, texts))
    assert word_lister(firth.word_rule(PatternSplitter(pattern))).of(texts) == expected


@pytest.mark.parametrize("language", ["ar", "en", "es", "ru", "th", "tr", "zh"])
def test_the_language_is_found_and_search_is_good_in_it(language):
    resources.shared_data("retrieval/xquad")
    paragraphs, questions, judgements = xquad(language)
    index = firth.BM25().fit(paragraphs)
    assert index.analyzer_.language == language
    assert right_first(index.search(questions, 1)[0].tolist(), judgements) > 0.89


ENGLISH = "The children play with the dog in the garden, and it barks at all of them."
GERMAN = "Die Kinder spielen mit dem Hund, und er bellt, weil sie nicht auf ihn warten."


@pytest.mark.parametrize("form", ["list", "pandas", "arrow", "txt", "jsonl", "csv", "txt.gz"])
@pytest.mark.parametrize("alternates", [False, True])
def test_the_language_is_that_of_the_whole_corpus(form, alternates, tmp_path):
    texts = [ENGLISH, GERMAN] * 32_768 if alternates else [ENGLISH] * 40_000 + [GERMAN] * 30_000
    if form == "list":
        corpus = firth.Corpus.from_texts(texts)
    elif form in ("pandas", "arrow"):
        library = pytest.importorskip("pandas").DataFrame if form == "pandas" else pa.table
        corpus = firth.Corpus.from_texts(library({"text": texts}))
    else:
        line = {"jsonl": '{{"text": "{}"}}\n', "csv": '"{}"\n'}.get(form, "{}\n")
        content = ("text\n" * (form == "csv") + "".join(map(line.format, texts))).encode()
        path = tmp_path / f"sorted.{form}"
        path.write_bytes(gzip.compress(content, 1) if form == "txt.gz" else content)
        corpus = firth.Corpus(path)
    assert analyzer_for(corpus, "vectors").language == "mul"


def test_a_faulty_text_in_the_sample_is_named_by_its_own_number(tmp_path):
    with pytest.raises(firth.InputError, match="item 40001"):
        firth.Tfidf().fit([ENGLISH] * 40_000 + [3] * 40_000)
    (path := tmp_path / "a.jsonl").write_text(
        f'{{"text": "{ENGLISH}"}}\n' * 40_000 + "{\n" * 40_000
    )
    with pytest.raises(firth.InputError, match=r"40,?001"):
        firth.Tfidf().fit(path)


def test_topics_leave_out_the_function_words_of_a_smaller_language():
    def stop_words(texts):
        return analyzer_for(firth.Corpus.from_texts(texts), "topics", stop_words="auto").stop_words

    assert {"the", "und", "weil"} <= stop_words([ENGLISH] * 90 + [GERMAN] * 10)
    assert "und" not in stop_words([ENGLISH] * 199 + [GERMAN])


def test_a_language_with_no_list_is_not_named_by_its_shortest_words():
    hausa = """Na je kasuwa da safe, na sayi abinci da ruwa. Ya ce za su zo gobe a gida, amma ba su
        da mota. Mun ga yara suna wasa a waje, kuma sun ji dadi. Ita ma ta zo da wuri"""
    assert detect_language(hausa) == "und"


def test_the_language_is_found_in_decomposed_text():
    text = "Tôi và họ đã ở trong nhà của bạn để không bị lạnh, nhưng sẽ về khi có xe."
    assert detect_language(unicodedata.normalize("NFD", text)) == "vi"


@pytest.mark.parametrize(
    ("language", "spellings"),
    [
        ("en", "fine ﬁne ｆｉｎｅ"),
        ("ar", "كتاب كــتاب ﻛﺘﺎﺏ"),
        ("fa", "کتابی كتابي"),
        ("ro", "țara ţara Ţara"),
        ("uz", "o'zbek o‘zbek oʻzbek"),
    ],
)
def test_a_word_is_one_however_it_was_typed_or_typeset(language, spellings):
    rule = analyzer_for(firth.Corpus.from_texts([spellings], language=language))
    assert term_lister(rule).of(spellings) == spellings.split()[:1] * len(spellings.split())


def test_mixed_and_unlisted_languages_are_not_taken_for_another():
    resources.shared_data("retrieval/xquad"), resources.shared_data("multilingual")
    english, spanish, russian = (" ".join(xquad(code)[0][:20]) for code in ("en", "es", "ru"))
    assert {detect_language(english + other) for other in (spanish, russian)} == {"mul"}
    assert detect_language(" ".join(verses("Cherokee-NT")[:100])) == "und"
    assert detect_language("x = f(12) + y") == detect_language("") == "und"


@pytest.mark.parametrize(
    ("written", "query"),
    [
        *[("İzmir", "izmir"), ("café", "cafe"), ("Straße", "STRASSE"), ("ёлка", "елка")],
        *[("كَتَبَ", "كتب"), ("ｶﾞｽ", "ガス"), ("학교에", "학교"), ("Python을", "python")],
        *[("read_config", "config"), ("readConfig", "config"), ("图书馆", "图书")],
        *[("covid-19", "covid"), ("#nlp", "nlp"), ("U.S.", "us"), ("1,000", "1000")],
    ],
)
def test_search_finds_a_word_however_it_is_typed_and_the_exact_form_first(written, query):
    assert found(["other", written], query) == [1]
    if written.casefold() != query.casefold() and written not in ("İzmir",):
        assert found([query, written], written)[0] == 1
        assert found([written, query], query)[0] == 1


@pytest.mark.parametrize("query", ["C#", "C++", "3.11", "🍕"])
def test_symbols_can_be_searched_for(query):
    texts = ["C", "C#", "C++", "11.3", "3.11", "🍕"]
    assert found(texts, query) == [texts.index(query)]


@pytest.mark.parametrize(
    ("language", "text", "stop_words", "expected"),
    [
        ("en", "Don’t read the e-mail in CAFÉ", ["don't", "E-Mail", "cafe\u0301"], "read the in"),
        ("tr", "İçin ışık var", ["için", "IŞIK"], "var"),
        ("zh", "我们喜欢手机", ["我们"], "喜欢 手机"),
    ],
)
def test_each_stop_word_of_a_user_takes_effect(language, text, stop_words, expected):
    assert terms(text, "topics", language=language, stop_words=stop_words) == expected.split()


def test_a_model_of_raw_chinese_has_words_and_stores_its_dictionary(tmp_path):
    firth.train(CHINESE * 20, "cbow").save(tmp_path / "zh.firth")
    vectors = firth.Vectors.load(tmp_path / "zh.firth")
    assert {"手机", "电脑", "商店"} <= set(vectors.words)
    assert vectors.rule.language == "zh"
    for rule in (vectors.rule, pickle.loads(pickle.dumps(vectors.rule))):
        assert term_lister(rule).of("买iPhone手机龘") == ["买", "iphone", "手机", "龘"]


@pytest.mark.parametrize("name", ["zh_gsdsimp-ud-test.conllu.gz", "ja_gsd-ud-test.conllu.gz"])
def test_words_of_raw_text_are_near_a_treebanks(name):
    resources.shared_data(f"segmentation/{name}")
    reference = treebank(name)
    texts = list(map("".join, reference))
    rows = word_lister(analyzer_for(firth.Corpus.from_texts(texts))).of(texts)
    assert span_f1(map(with_gaps, texts, rows), reference) > 0.78


@pytest.mark.parametrize(
    ("middle", "words"), [("thanks. Regards", "default"), ("however,", "english")]
)
def test_a_phrase_neither_spans_nor_holds_punctuation(middle, words):
    texts = [f"a{n} b{n} {middle} c{n} New York d{n}" for n in range(30)]
    phrases = firth.Phrases().fit(firth.Corpus.from_texts(texts, words=words))
    joined = "new_york" if words == "default" else "New_York"
    assert [word for word in phrases.transform(texts)[0] if "_" in word] == [joined]
    assert phrases.transform([["New", "York", "x"]]) == [[joined, "x"]]
    assert joined not in phrases.transform(["New. York"])[0]


def test_the_command_says_the_language(firth_command, tmp_path, caplog):
    caplog.set_level("INFO", "firth.language")
    (tmp_path / "zh.txt").write_text("\n".join(CHINESE), "utf-8")
    result = firth_command("text", "words", tmp_path / "zh.txt", "--json")
    assert "Language: Chinese" in caplog.text
    assert "手机" in json.loads(result.out.splitlines()[0])


@pytest.mark.parametrize(
    ("texts", "query", "words"),
    [(CHINESE, "手机电脑", ["手机", "电脑"]), (["New York is big"], "New York", ["new", "york"])],
)
def test_a_query_of_several_words_is_combined_or_named(texts, query, words):
    vectors = firth.train(texts * 20, "fasttext", buckets=1000, subsample=0)
    assert vectors[query] == pytest.approx(vectors[words].mean(axis=0))
    assert pickle.loads(pickle.dumps(vectors))[f"{words[0]}!"] == pytest.approx(vectors[words[0]])
    with pytest.raises(firth.InputError, match="reads it as 2 words"):
        firth.train(texts * 20, "cbow", subsample=0).most_similar(query)


def test_an_unknown_language_is_named():
    with pytest.raises(firth.InputError, match="a code such as de"):
        firth.BM25(language="Klingon").fit(["a"])


def test_a_batch_of_empty_texts_does_not_stop_the_dictionary():
    assert "学校" in firth.text_statistics(["我们今天去学校。"] * 8192 + [""]).vocabulary.words
