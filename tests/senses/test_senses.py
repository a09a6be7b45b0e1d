import json
import random
import zipfile

import numpy as np
import pytest
import scipy.sparse

import firth
import resources
from firth.core.ragged import Ragged
from firth.senses import disambiguation, locations
from firth.senses.all_words import read_keys, score_senses
from firth.senses.database import FILE_NAMES, read_file
from firth.senses.glosses import definitions, feature_vectors, gloss_bags
from firth.senses.network import SynsetGraph
from firth.senses.pagerank import RESTART, personalized_pagerank
from firth.senses.retrofitting import read_lexicon

XML = """<corpus><text id="d"><sentence>
<wf lemma="deposit" pos="VERB">deposits</wf><wf lemma="money" pos="NOUN">money</wf>
<instance id="d.t0" lemma="bank" pos="NOUN">bank</instance>
<instance id="d.t1" lemma="zzz" pos="NOUN">zzz</instance></sentence></text></corpus>"""


@pytest.fixture(scope="module")
def wordnet():
    return resources.wordnet()


def test_senses(wordnet):
    assert [len(wordnet.words(pos)) for pos in "nvar"] == [117_798, 11_529, 21_479, 4_481]
    *nouns, adjective = wordnet.senses("Basses", "noun") + wordnet.senses("bass", "adj")
    assert [sense.number for sense in nouns if "fish" in sense.gloss] == [4, 5, 8]
    assert (len(nouns), adjective.synonyms) == (8, ("bass", "deep"))
    assert wordnet.senses(adjective.key) == wordnet.senses(adjective.synset) == [adjective]
    assert len(wordnet.senses("guitar")) == 1
    assert wordnet.senses("qwzx") == []
    with pytest.raises(firth.InputError, match="no sense"):
        wordnet.senses("bass.n.09")


def test_relations(wordnet):
    fools = wordnet.senses("fool", "noun")
    assert fools[0].synonyms == ("fool", "sap", "saphead", "muggins", "tomfool")
    assert wordnet.synonyms(fools[2]) == ["jester", "motley fool"]
    assert wordnet.senses("mark", "noun")[8].synset == fools[1].synset
    assert [" > ".join(s.word for s in chain) for chain in wordnet.hypernym_chains("chump")] == [
        "chump > victim > person > organism > living thing > whole > object > physical entity"
        " > entity",
        "chump > victim > person > causal agent > physical entity > entity",
    ]
    assert "chump" in [sense.word for sense in wordnet.hyponyms(*wordnet.hypernyms("chump"))]
    assert "bad" in wordnet.antonyms("good", "adjective")
    assert wordnet.similarity("dog.n.01", "cat.n.01") == 0.2
    assert wordnet.similarity("car", "automobile", "wup") == 1
    assert wordnet.similarity("guitar", "quickly") is None


def test_queries_agree_with_nltk(wordnet, monkeypatch):
    import nltk

    monkeypatch.setattr(nltk.data, "path", [])
    reader = wordnet.reader
    words = [*random.Random(0).sample(wordnet.words(), 200), "earth", "wolves", "better", "ran"]
    for word in words:
        senses = wordnet.senses(word)
        synsets = reader.synsets(word.replace(" ", "_"))
        assert {sense.synset for sense in senses} == {synset.name() for synset in synsets}
        for sense in senses:
            lemma = reader.lemma_from_key(sense.key)
            synset = lemma.synset()
            assert (sense.synset, sense.gloss) == (synset.name(), synset.definition())
            assert list(sense.examples) == synset.examples()
            assert wordnet.antonyms(sense) == [a.name().replace("_", " ") for a in lemma.antonyms()]
            below = sorted(synset.hyponyms() + synset.instance_hyponyms())
            assert [other.synset for other in wordnet.hyponyms(sense)] == [s.name() for s in below]
    for pos in "nv":
        names = [sense.synset for word in words for sense in wordnet.senses(word, pos)][:100]
        for one, other in zip(names, names[1:] + names[:1], strict=True):
            first, second = reader.synset(one), reader.synset(other)
            assert wordnet.similarity(one, other) == first.path_similarity(second)
            assert wordnet.similarity(one, other, "wup") == first.wup_similarity(second)


def test_a_damaged_copy_is_named(tmp_path):
    for name, text in {"data.noun": "", "noun.exc": "", "index.noun": "cat n 1 0 1 0 7\n"}.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(firth.InputError, match="noun has no synset at byte 7"):
        firth.WordNet(tmp_path).senses("cat", "noun")
    with pytest.raises(firth.InputError, match=r"verb\.exc"):
        firth.WordNet(tmp_path).senses("cat", "verb")


def test_leacock_and_chodorow(wordnet):
    for names, expected in {
        ("dog.n.01", "cat.n.01"): 2.0281,
        ("hit.v.01", "slap.v.01"): 1.3122,
    }.items():
        assert wordnet.similarity(*names, "lch") == pytest.approx(expected, abs=1e-4)


def test_a_download_happens_only_when_asked(wordnet, tmp_path, monkeypatch):
    import nltk

    def download(name, **_):
        (tmp_path / "corpora").mkdir()
        with zipfile.ZipFile(tmp_path / "corpora" / f"{name}.zip", "w") as archive:
            for file in ("{}.exc", "index.{}", "data.{}"):
                for pos in FILE_NAMES.values():
                    archive.writestr(
                        f"{name}/{file.format(pos)}", read_file(wordnet.path, file.format(pos))
                    )

    monkeypatch.delenv("WNSEARCHDIR", raising=False)
    monkeypatch.setattr(locations, "_SYSTEM_FOLDERS", ())
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    monkeypatch.setattr(nltk, "download", download)
    with pytest.raises(firth.InputError, match="--download"):
        firth.WordNet()
    with pytest.raises(firth.InputError, match="not a WordNet folder"):
        firth.WordNet(tmp_path)
    assert firth.WordNet(download=True).senses("guitar") == wordnet.senses("guitar")


def test_pagerank_against_the_linear_system():
    links = scipy.sparse.random_array((60, 60), density=0.08, rng=0, dtype=np.float32)
    links = (links + links.T + scipy.sparse.eye_array(60, dtype=np.float32)).tocsr()
    degrees = links.sum(axis=1)
    graph = SynsetGraph(
        links.indptr.astype(np.int64), links.indices.astype(np.int32), links.data, degrees
    )
    starts = Ragged.from_rows([[n, (n + 7) % 60] for n in range(40)], np.int32)
    shares = np.tile(np.float32([0.25, 0.75]), 40)
    found = personalized_pagerank(graph, starts, shares, np.arange(60, dtype=np.int32), 2, 1e-6)
    restarts = scipy.sparse.csr_array((shares, starts.values, starts.offsets), (40, 60)).toarray()
    steps = links.toarray() / degrees[:, None]
    exact = RESTART * restarts @ np.linalg.inv(np.eye(60) - (1 - RESTART) * steps)
    assert (abs(found - exact) <= 1e-6 * degrees + 1e-6).all()


def test_raw_text(wordnet):
    chooser = firth.Disambiguator(wordnet=wordnet)
    *_, table = chooser.disambiguate("They sat round the dinner table")
    assert table[:3] == ("table", 26, 31)
    assert "furniture" in table.sense.gloss
    first, verb, *_ = chooser.disambiguate("This table represents export sales")
    assert (first.sense.synset, verb.sense.pos) == ("table.n.01", "verb")
    assert chooser.disambiguate("") == chooser.disambiguate("It is in the") == []
    chooser = firth.Disambiguator("first", phrases=True)
    assert [reading.word for reading in chooser.disambiguate("two hot dogs")] == ["two", "hot dogs"]


def test_each_method_finds_the_bank(wordnet, monkeypatch):
    vectors = firth.Vectors(["money", "financial", "water", "land"], np.eye(2).repeat(2, axis=0))
    monkeypatch.setattr(disambiguation, "_PART", 2)
    for method in disambiguation.METHODS:
        chooser = firth.Disambiguator(method, vectors=vectors if method == "vectors" else None)
        bank = chooser.disambiguate("She deposited her money at the bank")[2].sense
        assert bank.number == (1 if method == "first" else 2)


def test_the_standard_sets(wordnet, tmp_path):
    data, key = map(resources.shared_data, ["wsd/ALL.data.xml.gz", "wsd/ALL.gold.key.txt"])
    baseline = firth.Disambiguator("first").evaluate(data, key)["all"]
    assert (round(baseline.f1, 3), baseline.instances) == (0.652, 7253)
    assert firth.Disambiguator().evaluate(data, key)["all"].f1 > 0.673


def test_the_scorer(tmp_path):
    gold = {"a": {"x%1", "y%1"}, "b": {"x%1"}, "c": {"x%1"}}
    assert score_senses({"a": "y%1", "b": ["x%1", "z%1"]}, gold) == {"all": (0.75, 0.5, 0.6, 3)}
    (tmp_path / "key").write_text("a x%1\nb\n")
    with pytest.raises(firth.InputError, match="line 2"):
        read_keys(tmp_path / "key")


def test_vectors_without_a_corpus():
    dictionary = {
        "sparrow": "a common, small, gray-brown bird",
        "cuckoo": "a grey bird with a two-note call that sounds similar to its name",
    }
    bags = gloss_bags(dictionary, binary=True)
    vectors = firth.Vectors(bags.words, bags.matrix.toarray())
    assert vectors.similarity("sparrow", "cuckoo") == pytest.approx(0.2835, abs=1e-4)
    assert gloss_bags(dictionary).matrix[1, bags.tokens.index("a")] == 2
    features = feature_vectors({"cat": ["noun", "animal"], "winner": ["noun"]})
    assert features.matrix.tolist() == [[1, 1], [1, 0]]

    dictionary |= {"van": "a motor vehicle", "car": "a small motor vehicle"}
    assert firth.gloss_vectors(dictionary, dim=2).most_similar("van", k=1)[0][0] == "car"
    means = firth.gloss_vectors(dictionary, firth.Vectors(["bird", "small"], [[2, 0], [0, 3]]))
    assert means.matrix.tolist() == [[0.5, 0.5], [1, 0], [0, 0], [0, 1]]


def test_wordnet_as_a_dictionary(wordnet):
    assert len(senses := definitions("senses", wordnet)) == 117_659
    assert senses["guitar.n.01"] == definitions("words", wordnet)["guitar"]


def test_retrofitting(wordnet):
    vectors = firth.Vectors(["car", "auto", "cat"], [[2, 0], [0, 1], [1, 1]])
    for lexicon in (wordnet, {"car": ["auto", "unknown"], "auto": ["car"]}):
        fitted = firth.retrofit(vectors, lexicon, iterations=30)
        # At rest, car = (its own + auto) / 2 and the reverse, so car is (2/3, 1/3).
        assert fitted.matrix * 5**0.5 == pytest.approx(np.array([[4, 2], [1, 2], [5**0.5] * 2]))
    with pytest.raises(firth.InputError, match="no word of the lexicon"):
        firth.retrofit(vectors, {"cat": ["feline"]})


def test_commands(wordnet, firth_command, tmp_path):
    assert firth_command("senses", "bass").out.count("bass, noun") == 8
    assert "victim > person" in firth_command("senses", "chump", "--hypernyms").out
    assert firth_command("senses", "qwzx").err == "firth: error: WordNet has no entry 'qwzx'\n"
    assert json.loads(firth_command("senses", "compare", "dog", "cat", "--json").out)["path"] == 0.2
    found = json.loads(firth_command("senses", "disambiguate", "the guitars", "--json").out)
    assert (found[0]["start"], found[0]["sense"]["synset"]) == (4, "guitar.n.01")

    (tmp_path / "xml").write_text(XML)
    (tmp_path / "key").write_text("d.t0 bank%1:14:00::\nd.t1 zzz%1:14:00::\n")
    scored = firth_command("senses", "evaluate", tmp_path / "xml", tmp_path / "key")
    assert scored.out.split()[-5:] == ["all", "100.0", "50.0", "66.7", "2"]

    model, output = tmp_path / "in.firth", tmp_path / "out.firth"
    firth.Vectors(["a", "b"], np.eye(2)).save(model)
    (tmp_path / "lexicon").write_text("a b\n")
    firth_command("senses", "retrofit", model, "-o", output, "--lexicon", tmp_path / "lexicon")
    assert firth.Vectors.load(output).similarity("a", "b") == pytest.approx(0.5**0.5)


def test_one_comma_does_not_make_a_lexicon_a_table(tmp_path):
    (tmp_path / "lexicon").write_text("car auto\nthousand 1,000 grand\ncat feline\n")
    expected = {"car": ["auto"], "thousand": ["1,000", "grand"], "cat": ["feline"]}
    assert read_lexicon(tmp_path / "lexicon") == expected


def test_words_are_found_with_their_accents_and_curly_apostrophes(wordnet):
    assert wordnet.senses("Cafés") == wordnet.senses("cafe") != []
    assert wordnet.senses("o’clock") == wordnet.senses("o'clock") != []


def test_an_entry_with_hyphens_is_one_word(wordnet):
    text = "Her so-called mother-in-law has a gray-brown café"
    readings = firth.Disambiguator("first", wordnet=wordnet).disambiguate(text)
    expected = ["so-called", "mother-in-law", "gray-brown", "café"]
    assert [reading.word for reading in readings] == expected
