"""Each kind of benchmark against an independent implementation, and at chance."""

import csv
import gzip
import json
from itertools import combinations, permutations, product

import numpy as np
import pytest
from scipy import linalg, stats
from sklearn.cluster import AgglomerativeClustering
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics.cluster import contingency_matrix
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

from firth import FirthError, FirthWarning, Vectors, WordNet, evaluate_vectors
from firth.evaluate import load_benchmarks
from firth.evaluate.benchmark import ScoringSettings, Trial
from firth.evaluate.kinds.cognitive import PENALTIES
from resources import google_news, missing, shared_data

pytestmark = pytest.mark.filterwarnings("error::firth.FirthWarning")


@pytest.fixture(scope="module")
def news():
    vectors = Vectors.load(google_news())
    words = [word for word in vectors if word.islower() and word.isascii()]
    return Vectors(words, vectors[words])


@pytest.fixture(scope="module")
def noise(news):
    return Vectors(news.words, np.random.default_rng(0).normal(size=(len(news), 20)))


def score_of(vectors, path, **settings):
    (score,) = evaluate_vectors(vectors, path, **settings).values()
    return score


def benchmark_of(path):
    (benchmark,) = load_benchmarks(path).values()
    return benchmark


def random_vectors(words, dim=8):
    return Vectors(words, np.random.default_rng(0).normal(size=(len(words), dim)))


@pytest.mark.parametrize(
    ("name", "kind", "items"),
    [
        ("similarity/EN-MTurk-287.txt", "similarity", 287),
        ("analogy/semeval2012.csv", "analogy", 10_014),
        ("categorization/ap.csv", "categorization", 402),
        ("categorization/bless.csv", "categorization", 200),
        ("categorization/battig.csv", "categorization", 5231),
        ("outliers/8-8-8.csv", "outliers", 64),
        ("outliers/wikisem500.csv", "outliers", 2812),
        ("qvec/ptb.pos_tags", "features", 10_865),
        ("cognitive/spp/spp_assoc-related.csv", "priming", 1661),
        ("cognitive/spp/spp_assoc-unrelated.csv", "priming", 1661),
        ("cognitive/eeg/n400_scaled.txt.gz", "measurements", 140),
        ("cognitive/eye-tracking/provo_scaled.txt.gz", "measurements", 1192),
        ("cognitive/fmri/scaled_500_mitchell_targets_1.txt.gz", "measurements", 60),
        ("classification/sst/stsa.binary.dev.gz", "classification", 872),
    ],
)
def test_published_files_are_read_whole_and_random_vectors_score_at_chance(
    noise, name, kind, items
):
    score = score_of(noise, shared_data(name))
    assert (score.kind, score.items) == (kind, items)
    for figure, chance in score.chance.items():
        low, high = score.intervals[figure]
        assert low <= score[figure] <= high
        assert abs(score[figure] - chance) <= high - low + 0.002
    assert score.chance


@pytest.mark.parametrize("name", ["crosslingual/muse-en-es.dict.gz", "graphs/lastfm/edges.csv"])
def test_other_files_are_no_benchmarks(name):
    with pytest.raises(ValueError, match="not a benchmark"):
        load_benchmarks(shared_data(name))


def test_purity_equals_scikit_learns(news):
    path = shared_data("categorization/ap.csv")
    rows = [row for row in csv.DictReader(path.open()) if row["word"].lower() in news]
    gold = [row["category"] for row in rows]
    points = normalize(news[[row["word"].lower() for row in rows]].astype(float))
    clusters = AgglomerativeClustering(len(set(gold))).fit_predict(points)
    score = score_of(news, path)
    assert score["purity"] == pytest.approx(
        contingency_matrix(gold, clusters).max(0).sum() / len(gold)
    )
    assert score.versus_shuffled["purity"].significant


def test_outliers_equal_the_papers_definition(write):
    words = [f"w{i}" for i in range(60)]
    vectors, random = random_vectors(words, 3), np.random.default_rng(1)
    groups = [random.permutation(words)[:8].tolist() for _ in range(30)]
    rows = "".join(f'"{[*group[:5], "unknown"]}","{group[5:]}"\n' for group in groups)
    positions = []
    for group in groups:
        for outlier in group[5:]:
            members = [*group[:5], outlier]
            compactness = [
                np.mean([vectors.similarity(*pair) for pair in combinations(set(members) - {w}, 2)])
                for w in members
            ]
            positions.append(np.argsort(compactness).tolist().index(5) / 5)
    score = score_of(vectors, write("words,outliers\n" + rows))
    assert score["position"] == pytest.approx(np.mean(positions))
    assert score["accuracy"] == pytest.approx(np.mean(np.equal(positions, 1)))


def test_a_phrase_is_the_mean_of_its_words(write):
    vectors = Vectors(
        ["big", "cat", "lion", "tiger", "car"], [[1, 1], [1, -1], [1, 0], [2, 0], [0, 1]]
    )
    score = score_of(vectors, write("words\toutliers\nBig_Cat lion tiger\tcar big_dog\n"))
    assert (score["accuracy"], score.covered, score.items) == (1, 1, 2)


def test_qvec_equals_its_definition(news):
    path = shared_data("qvec/semcor_noun_verb.supersenses.en")
    entries = dict(line.split("\t") for line in path.read_text().splitlines())
    entries = {word: json.loads(text) for word, text in entries.items() if word in news}
    names = sorted({name for features in entries.values() for name in features})
    x = news[list(entries)].astype(float)
    y = np.array([[features.get(name, 0) for name in names] for features in entries.values()])
    score = score_of(news, path)
    assert score["qvec"] == pytest.approx(np.corrcoef(x.T, y.T)[:300, 300:].max(1).sum())
    angles = linalg.subspace_angles(*(normalize(m) - normalize(m).mean(0) for m in (x, y)))
    assert score["qvec_cca"] == pytest.approx(np.cos(angles).mean())
    assert score["qvec_cca"] > score.chance["qvec_cca"] + 0.1


@pytest.mark.parametrize(("words", "dim"), [(200, 8), (30, 50)])
def test_regression_equals_scikit_learns(write, words, dim):
    vectors = random_vectors([f"w{i}" for i in range(words)], dim)
    x, random = vectors.matrix.astype(float), np.random.default_rng(1)
    y = x[:, :3] * [1, 5, 0] + random.normal(size=(words, 3))
    rows = "".join(f"w{i} {' '.join(map(str, row))}\n" for i, row in enumerate(y.tolist()))
    y /= y.std(0)
    folds, errors = (
        Trial(None, None, (), ScoringSettings()).folds(np.arange(words), 10),
        np.zeros(2),
    )
    for held in folds == np.arange(10)[:, None]:
        penalties = PENALTIES * x[~held].var(0).mean() * (~held).sum()
        guesses = RidgeCV(penalties).fit(x[~held], y[~held]).predict(x[held]), y[~held].mean(0)
        errors += [np.square(guess - y[held]).sum() for guess in guesses]
    score = score_of(vectors, write("word a b c\n" + rows))
    assert score["r2"] == pytest.approx(1 - errors[0] / errors[1])
    assert score.chance["r2"] < 0.02


@pytest.mark.parametrize(("column", "sign"), [("RT", -1), ("priming effect", 1)])
def test_priming_follows_the_cosine(write, column, sign):
    vectors = random_vectors([f"w{i}" for i in range(200)])
    pairs = list(zip(vectors.words[:100], vectors.words[100:], strict=True))
    cosines = np.array([vectors.similarity(*pair) for pair in pairs])
    speedups = 100 * cosines + np.random.default_rng(1).normal(0, 20, 100)
    rows = [f"{b},{a.upper()},{sign * s}\n" for (a, b), s in zip(pairs, speedups, strict=True)]
    score = score_of(vectors, write(f"Target,Prime,{column}\n" + "".join(rows)))
    assert score["spearman"] == pytest.approx(stats.spearmanr(cosines, speedups)[0])
    assert score["r2"] == pytest.approx(stats.pearsonr(cosines, speedups)[0] ** 2, abs=0.02)
    assert score.versus_shuffled["r2"].significant


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{0} | {1} | {2} | {3} | {4}"),
        ("", "{0} {2} {1} {3} {4} {1}"),
        ("question,A,B,C,D,answer\n", "{0},{2},{3},{1},{4},c"),
        ("word\tanswer\tdistractor1\tdistractor2\tdistractor3\n", "{0}\t{1}\t{2}\t{3}\t{4}"),
    ],
)
def test_multiple_choice_picks_the_nearest(write, header, row):
    vectors = random_vectors([f"x{i}" for i in range(2000)])
    questions = np.reshape(vectors.words, (-1, 5)).tolist()
    right = [vectors.most_similar(q[0], 1, within=q[1:])[0][0] == q[1] for q in questions]
    score = score_of(vectors, write(header + "\n".join(row.format(*q) for q in questions)))
    assert score["accuracy"] == np.mean(right) == pytest.approx(score.chance["accuracy"], abs=0.06)


@pytest.mark.parametrize("method", ["3cosadd", "3cosmul", "direction"])
def test_any_of_several_answers_is_right(write, method):
    vectors = random_vectors([f"w{i}" for i in range(40)], 3)
    pairs = [(f"w{i}", [f"w{10 + 3 * i + j}" for j in range(3)]) for i in range(10)]
    right = [
        vectors.analogy(a, b[0], c, 1, method=method)[0][0] in d
        for (a, b), (c, d) in permutations(pairs, 2)
    ]
    path = write("".join(f"{word}\t{'/'.join(answers)}/unknown\n" for word, answers in pairs))
    assert score_of(vectors, path, analogy_method=method)["accuracy"] == np.mean(right) > 0


def test_distance_can_stand_in_for_the_cosine(write):
    vectors, path = Vectors(["a", "b", "c"], [[1, 0], [9, 0], [1, 1]]), write("a b 1\na c 9")
    assert score_of(vectors, path)["spearman"] == pytest.approx(-1)
    assert score_of(vectors, path, metric="distance")["spearman"] == pytest.approx(1)


def test_classification_equals_scikit_learns_and_tuning_helps(news, tmp_path):
    vectors, parts = Vectors(news.words, news.matrix[:, :40], rule="whitespace"), {}
    for part in ("train", "test"):
        text = gzip.decompress(
            shared_data(f"classification/sst/stsa.binary.{part}.gz").read_bytes()
        )
        (tmp_path / f"sst.{part}").write_bytes(text)
        rows = [(line[0], line.split()[1:]) for line in text.decode().splitlines()]
        rows = [(label, [word for word in words if word in vectors]) for label, words in rows]
        parts[part] = list(
            zip(*((vectors[w].mean(0), label) for label, w in rows if w), strict=True)
        )
    theirs = make_pipeline(StandardScaler(), LogisticRegression()).fit(*parts["train"])
    scores = evaluate_vectors(vectors, tmp_path)
    assert list(scores) == ["sst.test"]
    assert scores["sst.test"]["frozen"] == pytest.approx(theirs.score(*parts["test"]), abs=0.004)
    assert scores["sst.test"]["tuned"] > scores["sst.test"]["frozen"] + 0.03


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "__label__{0} {1}"),
        ("", "{0}\t{1}"),
        ("", '"{1}",{0}'),
        ("Reviews\nid;Text;Label\n", '7;"{1}";{0}'),
        ("", '{{"text": "{1}", "label": "{0}"}}'),
    ],
)
def test_layouts_of_labelled_texts(write, header, row):
    examples = [(["good", "bad"][i % 2], f"film {i}, which we saw") for i in range(10)]
    found = benchmark_of(write(header + "\n".join(row.format(*pair) for pair in examples)))
    assert list(zip(found.labels, found.texts, strict=True)) == examples


def test_tagging_equals_scikit_learns(news, write):
    vectors = Vectors(news.words, news.matrix[:, :20])
    text = gzip.decompress(
        shared_data("segmentation/en_ewt-ud-dev.conllu.gz").read_bytes()
    ).decode()
    blocks, parts = text.split("\n\n"), {}
    for part, chosen in {"train": blocks[:300], "dev": blocks[300:450]}.items():
        path = write("\n\n".join(chosen), f"en-{part}.conllu")
        parts[part] = features, tags = [], []
        for block in chosen:
            rows = [
                line.split("\t") for line in block.splitlines() if line.split("\t")[0].isdigit()
            ]
            words = ["", *(row[1].lower() for row in rows), ""]
            for i, row in enumerate(rows):
                if words[i + 1] in vectors:
                    window = [
                        [np.nan] * 20 if vectors.find(w) is None else vectors[w]
                        for w in words[i : i + 3]
                    ]
                    features.append(window)
                    tags.append(row[3])
    scaler = StandardScaler().fit(np.array(parts["train"][0])[:, 1])
    train, dev = (
        (np.nan_to_num((np.array(x) - scaler.mean_) / scaler.scale_).reshape(len(y), -1), y)
        for x, y in parts.values()
    )
    score = score_of(vectors, path.parent)
    assert score.scored == len(dev[1])
    assert score["frozen"] == pytest.approx(
        LogisticRegression(max_iter=300).fit(*train).score(*dev), abs=0.01
    )
    assert score["tuned"] > score["frozen"] > score.chance["frozen"]


def test_tags_that_owe_nothing_to_the_words_are_guessed_at_chance(write):
    vectors, random = random_vectors([f"w{i}" for i in range(50)]), np.random.default_rng(1)
    lines = [f"w{random.integers(50)} {random.choice(['N', 'V'])}\n" for _ in range(2000)]
    score = score_of(
        vectors, write("".join(line + "\n" * (i % 9 == 0) for i, line in enumerate(lines)))
    )
    assert score.kind == "tagging"
    assert [score["frozen"], score["tuned"]] == pytest.approx([0.5, 0.5], abs=0.04)


FILES = {
    "choice": "a,b,c,d,e\nb,c,d,e,f\nbroken\nc,d,e,f,g\n",
    "categorization": "word,category\na,x\nb\nc,y\nd,y\n",
    "outliers": "words,outliers\na b c,d\n\"['a', 'b\",d\nb c d,e\n",
    "features": 'a\t{"x": 1}\nb\t{"y": 1}\nc\t{"x": NaN}\n',
    "measurements": "word x y\na 1 2\nb 1 n/a\nc 2 3\nd 1 1\n",
    "priming": "prime,target,rt\na,b,500\nb,c,\nc,d,600\n",
    "classification": "text,label\na b,x\nb c,\nc d,y\n",
    "tagging": "1\ta\t_\tX\t_\t_\t_\t_\t_\t_\n2\tb\t_\tY\t_\t_\t_\t_\t_\t_\n3\tc\n",
    "analogy": "a\tb\nc\td\ne\n",
}


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("words", ["pq", "a", "abcd"])
def test_malformed_rows_are_reported_and_few_known_words_do_no_harm(write, kind, words):
    with pytest.warns(FirthWarning, match="line 3: skipped"):
        score = score_of(random_vectors(list(words)), write(FILES[kind]))
    assert score.kind == kind
    json.dumps(score.to_dict(), allow_nan=False)
    if words == "pq":
        assert (score.covered, set(score.figures.values())) == (0, {None})


def test_agreement_with_wordnet(news, noise, monkeypatch):
    try:
        wordnet = WordNet()
    except FirthError as error:
        missing(str(error))
    monkeypatch.setattr("nltk.data.path", [str(wordnet.path.parent)])
    reader = wordnet.reader
    monkeypatch.setattr("firth.evaluate.kinds.wordnet.PAIRS", 300)
    benchmarks = load_benchmarks("wordnet")
    pairs = [pair for pair in benchmarks["wordnet paths"].pairs if all(w in news for w in pair)]
    paths = [
        max(a.path_similarity(b) for a, b in product(*(reader.synsets(w, "n") for w in pair)))
        for pair in pairs
    ]
    expected = stats.spearmanr(paths, [news.similarity(*pair) for pair in pairs])[0]
    scores = evaluate_vectors(news, benchmarks)
    assert scores["wordnet paths"]["spearman"] == pytest.approx(expected)
    for name, random in evaluate_vectors(noise, benchmarks).items():
        assert abs(random["spearman"]) < 0.2 < scores[name]["spearman"]


def test_measurements_may_stand_before_their_word(write):
    (found,) = load_benchmarks(write("id,time,word\n1,200.5,cat\n2,300,dog\n")).values()
    assert (found.words, found.values.tolist()) == (["cat", "dog"], [[200.5], [300]])


@pytest.mark.parametrize("separator", "\t;")
def test_commas_in_cells_do_not_outvote_the_separator(write, separator):
    table = "words|outliers\ncat, dog, cow|car, bus\nred, green, blue|bus, owl\n"
    (found,) = load_benchmarks(write(table.replace("|", separator))).values()
    assert found.groups[0] == (["cat", "dog", "cow"], ["car", "bus"])
