import json
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import firth
from firth.analysis.derivations import Process, propose
from firth.analysis.morphemes import Morphology
from firth.vectors.measures import unit

GENERATOR = np.random.default_rng(0)


def roots(letters, count, length=5):
    return ["".join(row) for row in GENERATOR.choice(list(letters), (count, length))]


VERBS, NOUNS = roots("bcfhjklmpqrtvw", 60), roots("бвгджзклмнпрст", 60)


@pytest.fixture(scope="module")
def vectors():
    """Forms have their root's vector and some noise. Look-alikes have vectors of their own."""
    meanings = {root: GENERATOR.normal(size=32) for root in [*VERBS, *NOUNS]}
    rows = {f"{root}{end}": meanings[root] for end in ("", "s", "ed", "ing") for root in VERBS}
    rows |= {f"{root}и": meanings[root] for root in NOUNS[40:]}
    rows |= {f"{root}{end}": meanings[root] for end in ("а", "и", "у", "ой") for root in NOUNS}
    rows |= {f"un{root}{end}": meanings[root] for end in ("", "ed") for root in VERBS[:30]}
    rows |= {a + b: meanings[a] + meanings[b] for a, b in zip(VERBS[:20], VERBS[40:], strict=True)}
    rows |= {f"{root}o": GENERATOR.normal(size=32) for root in VERBS}
    del rows[f"{VERBS[59]}ing"]
    noise = GENERATOR.normal(0, 0.4, (len(rows), 32))
    return firth.Vectors(rows, np.array(list(rows.values())) + noise, rule="default")


def test_suffixes_prefixes_and_compounds_are_found(vectors):
    verb, other, noun = VERBS[1], VERBS[41], NOUNS[1]
    for parts in (
        [verb],
        [verb, "ing"],
        ["un", verb, "ed"],
        [verb, other],
        [noun, "и"],
        [noun, "а"],
    ):
        assert vectors.morphemes("".join(parts)) == parts


def test_an_ending_that_changes_the_meaning_is_no_suffix(vectors):
    assert all(vectors.morphemes(f"{root}o") == [f"{root}o"] for root in VERBS)


def test_unseen_words_are_split_by_the_same_rules(vectors):
    assert vectors.morphemes(f"{VERBS[59].upper()}ING") == [VERBS[59], "ing"]
    assert vectors.morphemes(f"un{VERBS[50]}s") == ["un", VERBS[50], "s"]


def test_a_word_with_no_relative_is_split_by_its_spelling(vectors):
    assert vectors.morphemes("pqkfming") == ["pqkfm", "ing"]
    assert vectors.morphemes("бвгджой") == ["бвгдж", "ой"]


def test_a_suffix_is_believed_only_after_the_letters_that_it_follows():
    """As -d after e, although the frequent `card` is as close to `car` as a form is to its root."""
    generator = np.random.default_rng(0)
    rows = dict.fromkeys(["car", "card"], generator.normal(size=32))
    for root in VERBS:
        rows[f"{root}e"] = rows[f"{root}ed"] = generator.normal(size=32)
        rows[f"{root}r"], rows[f"{root}rd"] = generator.normal(size=(2, 32))
    noise = generator.normal(0, 0.4, (len(rows), 32))
    morphology = Morphology(list(rows), unit(np.array(list(rows.values())) + noise))
    assert morphology.inflection(f"{VERBS[0]}ed").lemma == f"{VERBS[0]}e"
    assert morphology.split("card") == ["card"]
    assert sum(len(morphology.split(f"{root}rd")) > 1 for root in VERBS) < 6


def test_words_past_the_limit_are_inflected_by_the_same_rules(vectors):
    morphology = Morphology(vectors.words, unit(vectors.matrix))
    assert morphology.inflection(f"{VERBS[59]}ing") == (VERBS[59], VERBS[59], "ing")


def test_forms_share_a_stem_but_prefixed_words_do_not(vectors):
    morphology = Morphology(vectors.words, unit(vectors.matrix))
    verb, noun = VERBS[2], NOUNS[2]
    assert morphology.inflection(f"{verb}ed") == (verb, verb, "ed")
    assert morphology.inflection(f"un{verb}ed") == (f"un{verb}", f"un{verb}", "ed")
    assert {morphology.inflection(noun + end)[0] for end in ("а", "и", "ой")} == {f"{noun}а"}


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.text("ab猫\u0301", max_size=7), unique=True, max_size=150),
    st.text("ab", max_size=99),
)
def test_morphemes_join_to_the_word_in_any_vocabulary(words, unseen):
    rows = np.random.default_rng(0).integers(2, size=(len(words), 3)).astype(np.float32)
    morphology = Morphology(words, unit(rows))
    for word in [*words, unseen]:
        assert "".join(morphology.split(word)) == word
        assert word.endswith(morphology.inflection(word).ending)


def test_proposals_are_those_of_a_search_of_all_pairs(vectors):
    rules, found = propose(vectors.vocabulary.ids)
    words = vectors.words
    proposed = {
        (words[parent], words[word], rules[rule])
        for word, parent, _, rule, _ in zip(*found, strict=True)
        if rules[rule].process == Process.SUFFIX
    }
    expected = {
        (parent, word, rule)
        for rule in {rule for _, _, rule in proposed}
        for parent in words
        if parent.endswith(rule.removed)
        if (word := parent.removesuffix(rule.removed) + rule.added) in vectors
        if (len(parent), vectors.id(parent)) < (len(word), vectors.id(word))
    }
    assert len(proposed) > 500
    assert proposed == expected


def test_the_command_splits_given_words_or_all(vectors, tmp_path, firth_command):
    vectors.morphemes("x")
    pickle.loads(pickle.dumps(vectors)).save(tmp_path / "model.firth")
    run = firth_command("text", "morphemes", tmp_path / "model.firth", f"{VERBS[0]}ed", "--json")
    assert json.loads(run.out) == {f"{VERBS[0]}ed": [VERBS[0], "ed"]}
    assert f"{NOUNS[0]} ой" in firth_command("text", "morphemes", tmp_path / "model.firth").out
