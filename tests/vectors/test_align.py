import json
import sys
from functools import partial
from itertools import permutations

import numpy as np
import pytest
from scipy import linalg, stats
from sklearn.preprocessing import normalize

from firth import FirthWarning, InputError, Vectors, align
from firth.vectors.dictionaries import read_dictionary
from resources import shared_data
from texts import subword_vectors

SIZE, DIM = 1003, 12
PAIRS = [(f"en{i}", f"es{i}") for i in range(SIZE)]


def languages(noise):
    random = np.random.default_rng(0)
    matrix = random.normal(0.3, 1, (SIZE, DIM))
    turned = (matrix + random.normal(0, noise, matrix.shape)) @ stats.ortho_group.rvs(
        DIM, random_state=1
    )
    english, spanish = zip(*PAIRS, strict=True)
    return Vectors(english, matrix), Vectors(spanish, turned)


def test_shared_words_undo_a_rotation():
    source, target = languages(0)
    target = Vectors(source.words[:500], target.matrix[:500])
    assert align(source, target, refine=0).mapped.matrix == pytest.approx(
        languages(0)[1].matrix, abs=1e-4
    )


def test_unseen_words_are_mapped_and_translated():
    whole = subword_vectors([english for english, _ in PAIRS], DIM)
    target = Vectors(whole.words, whole.matrix @ stats.ortho_group.rvs(DIM, random_state=1))
    alignment = align(whole.shrink(max_words=500), target, refine=0)
    assert alignment.mapped["en777"] == pytest.approx(target["en777"], abs=1e-4)
    assert alignment.translate("en777", 1)[0][0] == "en777"


@pytest.mark.parametrize("floor_words", [30, SIZE + 1])
def test_the_map_is_scipys_and_csls_follows_its_definition(floor_words, monkeypatch):
    monkeypatch.setattr(sys.modules["firth.vectors.align"], "_FLOOR_WORDS", floor_words)
    source, target = languages(0.5)
    alignment = align(source, target, PAIRS, refine=0)
    x, y = (normalize(normalize(v.matrix) - normalize(v.matrix).mean(0)) for v in (source, target))
    rotation = linalg.orthogonal_procrustes(x, y)[0]
    assert alignment.rotation.matrix == pytest.approx(rotation, abs=1e-5)
    cosines = x @ rotation @ y.T
    csls = (
        2 * cosines
        - np.sort(cosines, 1)[:, -10:].mean(1)[:, None]
        - np.sort(cosines, 0)[-10:].mean(0)
    )
    for method, scores in {"csls": csls, "cosine": cosines}.items():
        found = [alignment.translate(word, 3, method=method) for word in source.words]
        best = np.array([[score for _, score in row] for row in found])
        assert best == pytest.approx(np.sort(scores, 1)[:, :-4:-1], abs=1e-4)
        right = np.mean(scores.argmax(1) == np.arange(SIZE))
        assert getattr(alignment.precision(PAIRS), method) == pytest.approx(right, abs=0.002)
    assert len(alignment.translate("en0", 5000)) == SIZE


def test_self_learning_grows_a_small_dictionary():
    source, target = languages(0.45)
    plain, refined = (
        align(source, target, PAIRS[:20], refine=n).precision(PAIRS[20:]) for n in (0, 10)
    )
    assert refined.csls > plain.csls + 0.05


def test_dimensions_may_differ():
    source, target = languages(0)
    wider = Vectors(target.words, np.pad(target.matrix, [(0, 0), (0, 5)]))
    assert align(source, wider, PAIRS[:50]).translate("en99", 1)[0][0] == "es99"


def test_a_dictionary_the_wrong_way_round_is_named():
    with pytest.raises(InputError, match="is the source word first"):
        align(*languages(0), [pair[::-1] for pair in PAIRS])


def test_it_is_named_even_if_each_model_knows_the_other_language():
    source, target = languages(0)
    rows = np.vstack([source.matrix, target.matrix])
    source, target = (
        Vectors([*a.words, *b.words], rows) for a, b in permutations([source, target])
    )
    alignment, swapped = align(source, target, PAIRS, refine=0), [pair[::-1] for pair in PAIRS]
    for call in (partial(align, source, target), alignment.precision):
        with pytest.raises(InputError, match="the other way round"):
            call(swapped)


def test_published_dictionaries_are_read(tmp_path):
    muse = read_dictionary(shared_data("crosslingual/muse-en-es.dict.gz"))
    assert (len(muse), muse[0]) == (112_461, ("the", "el"))
    wiktionary = read_dictionary(shared_data("crosslingual/en-es-enwiktionary.txt.gz"))
    assert {("aback", "hacia atrás"), ("abacist", "abacista")} < set(wiktionary)
    (tmp_path / "own.csv").write_text("New York,Nueva York\ncat\ndog,perro,a note\n")
    with pytest.warns(FirthWarning, match="line 2"):
        assert read_dictionary(tmp_path / "own.csv") == [
            ("New York", "Nueva York"),
            ("dog", "perro"),
        ]


def test_the_command_holds_test_words_out(firth_command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, vectors in zip(["en.firth", "es.firth"], languages(0.1), strict=True):
        vectors.save(name)
    for name, pairs in {"all.txt": PAIRS, "test.txt": [*PAIRS[:100], ("x", "y")]}.items():
        (tmp_path / name).write_text("".join(f"{a} {b}\n" for a, b in pairs))
    options = "--dictionary all.txt --test test.txt --translate en5 -o out.firth"
    result = json.loads(
        firth_command("align", "en.firth", "es.firth", *options.split(), "--json").out
    )
    assert result["pairs"] == SIZE - 100
    assert result["precision"] == {"words": 101, "covered": 100, "csls": 1, "cosine": 1}
    assert result["translations"]["en5"][0]["word"] == "es5"
    assert Vectors.load("es.firth").most_similar(Vectors.load("out.firth")["en7"])[0][0] == "es7"
    assert "es5" in firth_command("align", "en.firth", "es.firth", *options.split()).out
    result = firth_command("align", "en.firth", "es.firth", *options.split(), "--translate", "zz")
    assert (result.status, "es5" in result.out, "'zz' is not" in result.err) == (2, True, True)
