import pickle
from datetime import date

import bm25s
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from examples import FRUIT
from firth import BM25, Corpus, InputError, Segmenter
from firth.io import storage
from firth.search.formula import VARIANTS

RECORDS = [
    {"id": "a", "text": "red fox fox", "lang": "en", "day": date(2020, 1, 1), "tags": ["x", "y"]},
    {
        "id": "b",
        "text": "a red owl and a fox",
        "lang": "de",
        "day": date(2021, 1, 1),
        "tags": ["y"],
    },
    {"id": 7, "text": "blue owl", "lang": "en"},
]


def token_lists(count, longest, seed):
    generator = np.random.default_rng(seed)
    sizes = generator.integers(1, longest, size=count)
    return [[f"w{rank % 300}" for rank in generator.zipf(1.2, size)] for size in sizes]


def found(index, query, **options):
    return [hit.id for hit in index.find(query, **options)]


@pytest.mark.parametrize("variant", sorted(VARIANTS.keys() - {"okapi"}))
def test_scores_equal_bm25s(variant):
    documents, queries = token_lists(3000, 30, 0), token_lists(150, 12, 1)
    peer = bm25s.BM25(method=variant, k1=1.2, b=0.6, delta=0.7)
    peer.index(documents, show_progress=False)
    index = BM25(variant=variant, k1=1.2, b=0.6, delta=0.7, threads=2).fit(documents)
    for query, indices, scores in zip(queries, *index.search(queries, 5), strict=True):
        expected = peer.get_scores(query)
        assert len(indices) == 5
        np.testing.assert_allclose(scores, expected[indices], rtol=1e-5)
        np.testing.assert_allclose(scores, np.sort(expected)[::-1][:5], rtol=1e-5)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("k1", [0, 1.5])
def test_pruning_changes_no_result_and_ties_go_to_the_earlier(variant, k1):
    documents, queries = token_lists(4000, 6, 2), token_lists(60, 9, 3)
    index = BM25(variant=variant, k1=k1).fit(documents)
    all_indices, all_scores = index.search(queries, 10**9)
    for k in (1, 3, 50):
        indices, scores = index.search(queries, k)
        assert indices.tolist() == [row[:k] for row in all_indices.tolist()]
        assert scores.tolist() == [row[:k] for row in all_scores.tolist()]
    assert BM25(variant=variant).fit(["a"] * 9).search(["a"], 3)[0].tolist() == [[0, 1, 2]]


def test_worked_examples():
    index = BM25(variant="atire", words="default").fit(FRUIT)
    indices, scores = index.search(["banana"])
    assert indices.tolist() == [[3, 2, 4]]
    assert scores[0] == pytest.approx([0.5687, 0.5081, 0.4381], abs=1e-4)
    assert BM25().fit(["red fox", "blue owl"]).find("fox")[0][:2] == (
        0,
        pytest.approx(0.2773, 1e-3),
    )


def test_okapi_gives_a_common_term_a_share_of_the_mean_idf():
    index = BM25(variant="okapi").fit([["a", "b"], ["a", "c"], ["a", "d"], ["e", "f"]])
    rare = np.log(3.5 / 1.5)
    assert index.search([["b"], ["a"]], 1)[1].values == pytest.approx([rare, rare * 4 / 6 / 4])
    negative = BM25(variant="okapi").fit([["a"], ["a", "a"], ["a", "b"]])
    assert negative.search([["a", "b"]], 2)[0].tolist() == [[2, 0]]


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("documents", [[], [""], ["", "fox", "the"], ["fox"], ["the"]])
def test_odd_inputs_give_a_row_a_query_and_no_nan(variant, documents):
    index = BM25(variant=variant, b=1).fit(documents)
    indices, scores = index.search(["fox", "", "zebra", "the"], 99)
    assert indices.lengths.tolist() == ["fox" in documents, 0, 0, "the" in documents]
    assert np.isfinite(scores.values).all()
    assert len(index.search([])[0]) == 0


def test_stop_words_count_only_where_there_is_nothing_else():
    index = BM25().fit(["To be, or not to be", "the fox", "fox", "willing"])
    assert found(index, "to be or not to be") == [0]
    assert found(index, "to the Foxes") == [1, 2]
    assert len({hit.score for hit in index.find("fox")}) == 1
    assert found(index, "will") == []


def test_respects_a_corpus_rule_and_token_lists():
    assert found(BM25().fit(Corpus.from_texts(["Cats", "cats"], words="cased")), "Cats") == [0]
    assert found(BM25(words="stem:spanish").fit(["gatas", "perro"]), "gato") == [0]
    assert BM25().fit([["the", "cats"], ["cat"]]).search([["the", "cat"]])[0].tolist() == [[1, 0]]


def test_pairs_of_characters_rank_a_word_over_its_scattered_characters():
    documents = ["京都的东边", "东京的都市", "北", "京"]
    assert found(BM25().fit(documents), "东京") == [1, 0, 3]
    assert found(BM25(bigrams=False).fit(documents), "东京")[0] == 0
    assert len({hit.score for hit in BM25().fit(documents[2:]).find("北京")}) == 1


def test_filters_apply_before_the_cut(tmp_path):
    BM25(fields=["lang", "day.year", "tags", "day"]).fit(RECORDS).save(tmp_path / "index")
    index = BM25.load(tmp_path / "index")
    assert found(index, "fox", k=1) == ["a"]
    assert found(index, "fox", k=1, where={"Lang": "de"}) == ["b"]
    assert found(index, "fox owl", where={"day.year": lambda year: year > 2020}) == ["b"]
    assert found(index, "fox owl", where={"tags": "y", "lang": ["en", "fr"]}) == ["a"]
    assert found(index, "fox", where={"day": date(2021, 1, 1)}) == ["b"]
    assert found(index, "fox", where={"lang": "fr"}) == []
    assert index.find("blue")[0].fields["tags"] is None
    with pytest.raises(InputError, match="keeps no field 'colour'"):
        index.find("fox", where={"colour": "red"})
    with pytest.raises(InputError, match="no document has a field 'colour'"):
        BM25(fields="colour").fit(RECORDS)


@given(st.lists(st.tuples(st.integers(0, 5), st.none() | st.text("abc ", max_size=8)), max_size=8))
def test_adding_and_removing_equal_a_fresh_index(changes):
    settings = {"fields": "size", "keep_texts": True}
    index, held = BM25(**settings).fit([]), {}
    for name, text in changes:
        record = held.pop(name, None)
        if text is not None:
            held[name] = {"id": name, "text": text, "size": len(text)}
            index.add([held[name]], replace=True)
        elif record:
            index.remove([name])
    fresh = BM25(**settings).fit(list(held.values()))
    assert index.ids_ == list(held)
    for query in ("a", "b", "ab c"):
        assert index.find(query) == fresh.find(query)


def test_ids_survive(tmp_path):
    path = tmp_path / "index.firth"
    BM25(keep_texts=True).fit(["red fox", "blue owl", "secret owl"]).remove([0, 2]).save(path)
    assert b"secret" not in path.read_bytes()
    index = BM25.load(path).add(["grey owl"]).add(["owl"], ids=["x"])
    index.save(path)
    index = pickle.loads(pickle.dumps(BM25.load(path)))
    assert index.ids_ == [1, 3, "x"]
    assert (found(index, "grey"), index.text("3")) == ([3], "grey owl")
    assert clone(index).fit(["owls"]).find("the owl")[0].snippet == "owls"


def test_a_refused_change_leaves_the_index_whole():
    index = BM25().fit(RECORDS)
    for change, message in [
        (lambda: index.add(["owl"], ids=["7"]), "already has the id '7'"),
        (lambda: index.add(["owl", "cat"], ids=[1, "1"]), "more than one document"),
        (lambda: index.add(["owl"], ids=[1, 2]), "2 ids for 1 documents"),
        (lambda: index.remove(["a", "z"]), "no document with the id 'z'"),
    ]:
        with pytest.raises(InputError, match=message):
            change()
    assert found(index, "owl") == [7, "b"]
    with pytest.raises(ValueError, match="call fit first"):
        BM25().search(["owl"])
    with pytest.raises(TypeError, match="not one string"):
        index.search("owl")


def test_the_formula_can_change_after_fit():
    index = BM25().fit(FRUIT).set_params(b=0.1, variant="bm25l")
    assert index.find("banana") == BM25(b=0.1, variant="bm25l").fit(FRUIT).find("banana")


def test_snippets_show_the_best_passage():
    text = "fox " + "filler " * 50 + "The red\nFoxes ran." + " more" * 50
    snippet = BM25(keep_texts=True).fit([text]).find("red fox")[0].snippet
    assert snippet == "…filler filler filler The red Foxes ran." + " more" * 17 + "…"


@pytest.mark.parametrize(
    "array", ["terms/postings", "terms/postings.sizes", "terms/frequencies", "catalog/run starts"]
)
def test_a_damaged_index_is_refused(tmp_path, array):
    BM25().fit(FRUIT).save(tmp_path / "good")
    stored = storage.load(tmp_path / "good", "bm25", 2)
    arrays = stored.arrays | {f"part1/{array}": stored.arrays[f"part1/{array}"] + 40}
    storage.save(tmp_path / "bad", "bm25", 2, arrays, stored.metadata)
    with pytest.raises(InputError, match="is damaged"):
        BM25.load(tmp_path / "bad").find("banana")


def test_find_batch_takes_an_iterator():
    index = BM25(keep_texts=True).fit(["red fox", "blue owl"])
    assert index.find_batch(iter(["owl", "fox"])) == [index.find("owl"), index.find("fox")]
    with pytest.raises(TypeError, match="not one string"):
        index.find_batch("owl")


@pytest.mark.parametrize("words", [None, "default", "stem:spanish", "segmenter"])
def test_full_width_forms_match_their_ascii(words):
    words = Segmenter.from_words(["年"]) if words == "segmenter" else words
    index = BM25(words=words).fit(["１９９８年ＧＤＰ", "2001年 ﬁle"])
    assert index.search(["1998", "gdp", "２００１", "file"])[0].tolist() == [[0], [0], [1], [1]]
    assert (
        BM25(words=index.analyzer_.word_rule).fit(["a"]).analyzer_.word_rule
        == index.analyzer_.word_rule
    )


def test_a_snippet_shows_a_match_by_part_of_a_word():
    snippet = BM25(keep_texts=True).fit(["word " * 50 + "read_config"]).find("config")[0].snippet
    assert [snippet[start:end] for start, end in snippet.matches] == ["read_config"]


def marked(hit):
    return [hit.snippet[start:end] for start, end in hit.matches]


@pytest.mark.parametrize(
    ("language", "query", "form", "chance"),
    [
        ("mixed", "пытки", "пыткам", "попытался"),
        ("mixed", "işkence", "işkenceye", "offence"),
        ("mixed", "חינוך", "לחינוך", "בתוך"),
        ("de", "Ölkatastrophe", "Katastrophen", "Strophe"),
        ("cs", "válka", "válce", "vana"),
        ("es", "contrabandista", "contrabando", "conejo"),
    ],
)
def test_pieces_find_and_mark_a_form_but_no_chance_likeness(language, query, form, chance):
    documents = [chance, f"{chance} {'zzz ' * 50}{form} {chance}"]
    index = BM25(language=language, keep_texts=True).fit(documents)
    assert [(hit.id, marked(hit)) for hit in index.find(query)] == [(1, [form])]
    assert found(index.add([chance, form]), query) == [3, 1]


def test_chance_likenesses_do_not_crowd_out_a_match():
    documents = ["Strophe", f"Katastrophen {'zzz ' * 500}", *["Katalog Last"] * 20]
    index = BM25(language="de").fit(documents)
    assert [hit.id for hit in index.find("Ölkatastrophe", 1)] == [1]


def test_the_best_matches_by_pieces_do_not_depend_on_k():
    random = np.random.default_rng(0)
    words = ["".join(letters) for letters in random.choice(list("aklmo"), (600, 9))]
    documents = [" ".join(random.choice(words[:500], size)) for size in random.integers(1, 9, 4000)]
    index = BM25(language="fi").fit(documents)
    queries = words[450:] + [" ".join(words[at : at + 3]) for at in range(480, 560)]
    every = index.search(queries, len(documents))[0].tolist()
    for k in (1, 10):
        assert index.search(queries, k)[0].tolist() == [row[:k] for row in every]


def test_a_snippet_prefers_the_words_in_the_order_of_the_query():
    text = "a spill of oil " + "filler " * 50 + "the oil spill"
    assert BM25(keep_texts=True).fit([text]).find("oil spill")[0].snippet.endswith("the oil spill")


def test_a_snippet_without_spaces_is_as_long_and_marks_no_stray_character():
    text = "育" + "山水" * 100 + "教" + "山水" * 100 + "教育" + "山" * 9 + "教" + "水" * 100
    (hit,) = BM25(keep_texts=True).fit([text]).find("教育")
    assert (len(hit.snippet.strip("…")), marked(hit)) == (80, ["教育"])


def test_later_records_are_read_from_the_fields_that_they_have(tmp_path):
    index = BM25().fit(Corpus.from_texts([{"title": "a", "body": "fox"}], field=["title", "body"]))
    index.add([{"title": "b", "text": "owl"}])
    (tmp_path / "more.jsonl").write_text('{"title": "c", "body": "yak"}')
    index.add(Corpus(tmp_path / "more.jsonl"))
    assert [index.find(word)[0].id for word in ("fox", "owl", "yak")] == [0, 1, 2]
