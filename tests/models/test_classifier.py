import gzip
import json
import pickle
from collections import Counter

import numpy as np
import pytest
import regex
from sklearn.base import clone, is_classifier
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from firth import Classifier, Corpus, FirthError, FirthWarning, InputError, SentenceVectors, Vectors
from firth.core.estimator import NotFittedError
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.io import storage
from firth.models.classifier.features import Features, Weighting
from firth.models.classifier.hashing import Hashing, word_hashes
from firth.models.classifier.labels import given_labels
from firth.models.classifier.settings import encoder_length
from firth.models.classifier.task import OUTPUT_LENGTH, ClassifierTask, Descent
from firth.models.sgd.driver import Shard
from firth.vectors.ngrams import ngram_buckets
from resources import shared_data
from texts import as_ids, labelled_noise

LOSSES = ["softmax", "one-vs-all", "hierarchical"]
TEXTS = ["a fine film", "a dull film", "fine acting!", "dull, dull plot"]
LABELS = ["good", "bad", "good", "bad"]


def slow_probabilities(model, text):
    words = [word for word in model.rule.normalize(regex_words(model, text)) if word]
    ids = {word: i for i, word in enumerate(model.words.decode())}
    hashing, places = model.hashing, {bucket: i for i, bucket in enumerate(model.used.tolist())}
    uses, hashes = dict(Counter(words)) | {"</s>": 1}, word_hashes(Strings.encode(words))
    counted = [word for word, count in uses.items() for _ in range(min(count.bit_length(), 8))]
    phrases = set(hashing.of_words(Ragged(hashes, np.array([0, len(words)]))).values.tolist())
    spelt = ngram_buckets(counted, hashing.min_n, hashing.max_n, hashing.buckets).values.tolist()
    kinds = [
        (counted, ids, model.word_rows, model.word_weights),
        (phrases, places, model.bucket_rows, model.bucket_weights),
        (spelt, places, model.bucket_rows, model.bucket_weights),
    ]
    vector = squares = 0
    for (features, known, rows, weights), unseen in zip(kinds, model.unseen, strict=True):
        found = [known[feature] for feature in features if feature in known]
        vector += rows[:][found].sum(0)
        squares += (weights[found] ** 2).sum() + (len(features) - len(found)) * unseen**2
    odds = np.exp(model.outputs @ vector / np.sqrt(squares) + model.biases)
    return (odds / odds.sum())[np.argsort(model.labels)]


def untrained(texts, labels, hashing, loss, dim):
    corpus = as_ids(Corpus.from_texts(texts))
    features = Features.of(corpus, hashing, corpus.vocabulary.counts > 0, 1, threads=2)
    sets, dense = Ragged.from_rows(np.c_[labels], np.int32), np.zeros((len(texts), 0), np.float32)
    settings = {"loss": loss, "dim": dim, "descent": Descent(1, 0), "seed": 0, "threads": 1}
    task = ClassifierTask(features, sets, dense, **settings)
    task.restart(weights := features.weights(Weighting(1, 1, 0.9, 0.5)))
    return task, features, weights


def regex_words(model, text):
    return regex.findall(f"(?V1){model.rule.splitter.pattern}", text)


@pytest.mark.parametrize("words", [None, "whitespace", "stem"])
@pytest.mark.parametrize("dim", [3, 40])
def test_probabilities_equal_a_slow_twin(words, dim):
    texts, labels = labelled_noise(200, classes=20)
    texts[0] += " Universities universe </s> Ünïcode"
    classifier = Classifier(words=words, dim=dim, word_ngrams=3, min_n=2, max_n=4, min_count=2)
    model = classifier.fit(texts, labels).predictor_.model
    asked = [*texts[:5], "", "T1X2 unseen N7 univers 🙂 t3x1", "</s> n1", "ÜNÏCODE n1"]
    asked += ["a\0T1x1", " ".join(texts), "t1x" * 200, "n1 t1x1 new " * 600]
    expected = [slow_probabilities(model, text) for text in asked]
    for given in (asked, iter(asked)):  # The long texts are sums of thousands of float32 rows.
        np.testing.assert_allclose(classifier.predict_proba(given), expected, 3e-4, 1e-5)


def test_a_word_counts_again_whenever_its_uses_double():
    texts = ["a b a a", "b " * 600 + "c " * 4]
    _, features, _ = untrained(texts, [0, 1], Hashing(1, 1, 0, 1), "softmax", 2)
    words = features.words.decode()
    counted = [Counter(words[word] for word in row) for row in features.documents]
    assert counted == [{"a": 2, "b": 1}, {"b": 8, "c": 3}]
    rarity = features.rarities[features.rows[words.index("a")]]
    assert rarity == pytest.approx(np.log1p(2 / 1))


def test_copies_of_a_text_do_not_vouch_for_each_other():
    texts, labels = labelled_noise(300, classes=2)
    labels = np.random.default_rng(0).permutation(labels).tolist()
    classifier = Classifier().fit(texts * 3, labels * 3)
    assert classifier.predict_proba(labelled_noise(300, classes=2, seed=1)[0]).max(1).mean() < 0.6


def test_pairs_may_skip_a_word():
    def buckets(text):
        hashes = word_hashes(Strings.encode(text.split()))
        hashing = Hashing(2, 1, 0, 1 << 20, marks_start=True, skips=True)
        return set(hashing.of_words(Ragged(hashes, np.array([0, 3]))).values.tolist())

    assert len(buckets("a b c")) == 7
    assert len(buckets("a b c") & buckets("a x c")) == 3


def test_character_buckets_are_those_of_subword_vectors():
    words = ["a", "</s>", "</s>s", "naïve", "日本語🙂", "<>"]
    for sizes in [(1, 1), (1, 3), (3, 6)]:
        found = Hashing(1, *sizes, 1000).of_characters(Strings.encode(words))
        assert found.tolist() == ngram_buckets(words, *sizes, 1000).tolist()


@pytest.mark.parametrize("loss", ["softmax", "one-vs-all"])
def test_a_step_moves_the_vector_by_its_gradient(loss):
    texts = ["ab b ab abb c", "ab d", "e"]
    task, features, weights = untrained(texts, [1, 0, 2], Hashing(2, 2, 3, 9999), loss, 20)
    task.teach(np.array([1.0, 0, 0]))
    task.inputs.randomize(1, 0)
    spelt = features.spellings.take(features.documents[0]).values
    rows = np.r_[spelt, features.phrases[0], features.end_row]

    def vector():
        return np.r_[task.inputs.matrix[rows].sum(0) / np.linalg.norm(weights[rows]), task.bias]

    before, outputs, truth = vector(), task.outputs.matrix.copy(), np.array([0, 1, 0])
    odds = np.exp(outputs @ before)
    chances = odds / (odds.sum() if loss == "softmax" else 1 + odds)
    right = chances[1] if loss == "softmax" else np.where(truth, chances, 1 - chances).prod()
    found, _ = task.train(Shard(0, 1, 0, 0, 0.9, 0.9, np.zeros(1, bool)), 0)
    step = (truth - chances) * 0.9 / (OUTPUT_LENGTH**2 + before @ before)
    assert found == pytest.approx(-np.log(right), abs=1e-3)
    np.testing.assert_allclose(vector()[:-1], (before + step @ outputs)[:-1], atol=1e-4)
    np.testing.assert_allclose(task.outputs.matrix, outputs + np.outer(step, before), atol=1e-4)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("classes", [2, 40])
def test_every_loss_learns_and_its_answers_agree(loss, classes):
    classifier = Classifier(loss=loss).fit(*labelled_noise(1500, classes))
    texts, labels = labelled_noise(200, classes, seed=1)
    assert classifier.score(texts, labels) > 0.97
    chances = classifier.predict_proba(texts)
    assert (classifier.predict(texts) == classifier.classes_[chances.argmax(1)]).all()
    assert chances.min() >= 0
    assert chances.max() <= 1
    assert loss == "one-vs-all" or np.allclose(chances.sum(1), 1, atol=1e-5)
    for k, threshold in [(2, 0), (None, 0.01), (100, 0)]:
        tops = classifier.predict_top(texts, k, threshold)
        assert classifier.predict_top(texts[:5], k, threshold) == tops[:5]
        for row, top in zip(chances, tops, strict=True):
            best = np.sort(row[row >= threshold])[::-1][:k]
            np.testing.assert_allclose([chance for _, chance in top], best, atol=1e-5)
            np.testing.assert_allclose(row[[label for label, _ in top]], best, atol=1e-5)


@pytest.mark.parametrize("loss", LOSSES)
def test_threads_learn_as_well(loss, monkeypatch):
    monkeypatch.setattr("firth.models.classifier.training._TOKENS_A_THREAD", 100)
    classifier = Classifier(loss=loss, threads=4).fit(*labelled_noise(4000))
    assert classifier.score(*labelled_noise(200, seed=1)) > 0.97
    twins = [
        Classifier(loss=loss, threads=n, reproducible=True).fit(*labelled_noise(4000))
        for n in (1, 4)
    ]
    assert twins[0].info_ == twins[1].info_


def test_defaults_are_good_on_sentiment():
    def part(name):
        with gzip.open(
            shared_data(f"classification/sst/stsa.binary.{name}.gz"), "rt", encoding="utf-8"
        ) as file:
            return zip(*((line[2:], line[0]) for line in file), strict=True)

    assert Classifier().fit(*part("train")).score(*part("test")) > 0.8


@pytest.mark.parametrize("labels", [["b", "a"], [10, 9], [True, False], ["__label__x", 2.5]])
def test_labels_come_back_as_given(labels, tmp_path):
    Classifier().fit(TEXTS, labels * 2).save(tmp_path / "model")
    classifier = Classifier.load(tmp_path / "model")
    found = classifier.predict(TEXTS[:2]).tolist()
    assert (found, list(map(type, found))) == (labels, list(map(type, labels)))
    assert classifier.classes_.tolist() == labels[::-1]


def test_lists_of_labels_give_lists():
    classifier = Classifier().fit(*labelled_noise(3000, most=3))
    texts, sets = labelled_noise(200, most=3, seed=1)
    assert (
        np.mean([sorted(a) == b for a, b in zip(classifier.predict(texts), sets, strict=True)])
        > 0.9
    )
    assert len(classifier.predict(["n1 n2"])[0]) == 1
    spam = Classifier().fit(TEXTS, [["good"], [], {"good"}, ()])
    assert spam.predict(["fine", "dull"]) == [["good"], []]


def test_every_kind_of_input_gives_one_model(tmp_path):
    pairs = list(zip(TEXTS, LABELS, strict=True))
    files = {
        "a.txt": "\ufeff" + "".join(f"__label__{b} {a}\r\n" for a, b in pairs),
        "b.txt": "".join(f"{a}\t__label__{b} __label__{b}\n" for a, b in pairs),
        "c.csv": "Label;Text\n" + "".join(f' {b} ;"{a}"\n' for a, b in pairs),
        "d.jsonl": "".join(json.dumps({"text": a, "label": b}) + "\n" for a, b in pairs),
    }
    expected = Classifier().fit(TEXTS, LABELS).predict_proba(TEXTS)
    for name, content in files.items():
        (tmp_path / name).write_bytes(content.encode())
        classifier = Classifier().fit(tmp_path / name)
        np.testing.assert_array_equal(classifier.predict_proba(tmp_path / name), expected)
    for texts in (np.array(TEXTS), iter(TEXTS), [text + "\n" for text in TEXTS]):
        classifier = Classifier().fit(texts, np.array(LABELS))
        np.testing.assert_array_equal(classifier.predict_proba(TEXTS), expected)
    tokens = [text.split() for text in TEXTS]
    assert Classifier().fit(tokens, LABELS).predict(tokens).tolist() == LABELS


def test_a_field_may_hold_several_labels():
    records = [
        {"text": text, "tags": tags}
        for text, tags in zip(TEXTS, ["a| b", "c", "a|b", "c"], strict=True)
    ]
    classifier = Classifier().fit(records, "tags", separator="|")
    assert [sorted(labels) for labels in classifier.predict(["fine", "dull"])] == [
        ["a", "b"],
        ["c"],
    ]


def test_unlabelled_lines_are_reported_and_blank_ones_are_not():
    lines = ["__label__a x", "", "y not__label__c", "__label__b z"]
    with pytest.warns(FirthWarning, match=r"left out: item 3$"):
        assert Classifier().fit(lines).classes_.tolist() == ["a", "b"]


def test_a_whole_block_of_records_may_lack_labels():
    records = [{"text": text, "label": label} for text, label in zip(TEXTS, LABELS, strict=True)]
    with pytest.warns(FirthWarning, match="left out: item 5 and 2 more"):
        classifier = Classifier().fit(records + [{"text": "so " + " " * 2_000_000}] * 3)
    assert classifier.predict(TEXTS).tolist() == LABELS


def test_the_first_block_may_lack_labels_too():
    records = [{"text": text, "label": label} for text, label in zip(TEXTS, LABELS, strict=True)]
    with pytest.warns(FirthWarning, match="left out: item 1 and 2 more"):
        classifier = Classifier().fit([{"text": "so " + " " * 2_000_000}] * 3 + records)
    assert classifier.predict(TEXTS).tolist() == LABELS


def test_each_file_gives_its_labels_in_its_own_way(tmp_path):
    (tmp_path / "a.txt").write_text("__label__a x\n")
    (tmp_path / "b.csv").write_text("text,label\ny,b\n")
    (tmp_path / "c.jsonl").write_text('{"text": "z __label__c"}')
    assert Classifier().fit(tmp_path).predict(["x", "y", "z"]).tolist() == ["a", "b", "c"]
    (tmp_path / "bb.csv").write_text("text,topic\ny,b\n")
    with pytest.raises(InputError, match=r"bb\.csv: there is no field 'label'.*'topic'"):
        Classifier().fit(tmp_path)


def test_labels_that_look_alike_are_reported():
    with pytest.warns(FirthWarning, match="'good' and 'Good' look alike"):
        Classifier().fit(TEXTS, ["good", "bad", "Good", "bad"])


def test_more_dimensions_than_labels_would_change_nothing():
    scores = []
    for dim in (3, 100):
        task, *_ = untrained(*labelled_noise(300, classes=3), Hashing(2, 1, 0, 999), "softmax", dim)
        task.teach(np.ones(300))
        task.train(Shard(0, 300, 0, 0, 1.0, 0.0, np.zeros(1, bool)), 0)
        scores.append(task.inputs.matrix @ task.outputs.matrix[:, :-1].T)
    np.testing.assert_allclose(*scores, atol=1e-2)


def test_every_text_gets_a_row():
    classifier = Classifier(threads=2).fit(TEXTS, LABELS)
    assert classifier.predict([]).shape == (0,)
    assert classifier.predict_proba([]).shape == (0, 2)
    assert classifier.predict_top(["", "fine"], threshold=0.9)[0] == []
    many = ["fine " * 50, "", "dull " * 50] * 8000
    assert classifier.predict(many).tolist() == classifier.predict(many[:3]).tolist() * 8000


def test_a_long_repetitive_text_does_no_harm():
    texts, labels = labelled_noise(1000)
    classifier = Classifier(max_n=4).fit([*texts, "n1 " * 50_000, "a" * 50_000], [*labels, 0, 1])
    assert classifier.score(*labelled_noise(200, seed=1)) > 0.97


def test_the_report_equals_scikit_learns():
    classifier = Classifier(epochs=1, learning_rate=0.05).fit(*labelled_noise(60))
    texts, labels = labelled_noise(300, classes=9, seed=1)
    report, given = classifier.evaluate(texts, list(map(str, labels))), classifier.predict(texts)
    expected = precision_recall_fscore_support(labels, given, zero_division=0)
    np.testing.assert_allclose(list(report.by_label.values()), np.transpose(expected))
    np.testing.assert_allclose(report.macro[:3], np.mean(expected, 1)[:3])
    assert report.accuracy == report.micro.f1 == pytest.approx(np.mean(given == labels))
    assert classifier.evaluate(texts, labels, k=8).micro.recall == np.mean(np.less(labels, 8))


def test_scikit_learn_takes_it():
    texts, labels = labelled_noise(300, classes=2)
    pipeline = make_pipeline(clone(Classifier(epochs=8)))
    assert is_classifier(pipeline)
    assert cross_val_score(pipeline, texts, labels, cv=2, scoring="roc_auc").min() > 0.95
    copy = pickle.loads(pickle.dumps(pipeline.fit(texts, labels)))
    np.testing.assert_array_equal(copy.predict_proba(texts), pipeline.predict_proba(texts))
    with pytest.raises(NotFittedError):
        Classifier().predict(["a"])


@pytest.mark.parametrize("freeze", [False, True])
def test_pretrained_vectors_carry_to_words_that_no_text_had(freeze):
    words = ["fine", "Splendid", "dull", "dreary", "film"]
    vectors = Vectors(words, [[3, 0, 0], [2, 0.1, 0], [0, 3, 0], [0.1, 2, 0], [0, 0, 1]])
    classifier = Classifier(vectors=vectors, freeze=freeze).fit(TEXTS, LABELS)
    assert classifier.predict(["splendid", "so dreary"]).tolist() == ["good", "bad"]
    model = classifier.predictor_.model
    row = model.word_rows[model.words.decode().index("fine")]
    assert row[1:].any() != freeze


def test_a_sentence_model_is_consulted_and_stored(tmp_path):
    words = ["fine", "splendid", "dull", "dreary"]
    model = SentenceVectors(Vectors(words, [[3, 0], [2, 0.1], [0, 3], [0.1, 2]]))
    classifier, asked = Classifier(vectors=model).fit(TEXTS, LABELS), ["splendid", "so dreary"]
    assert classifier.predict(asked).tolist() == ["good", "bad"]
    classifier.save(tmp_path / "model")
    loaded = Classifier.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_proba(asked), classifier.predict_proba(asked))
    assert [word.weight > 0 for word in loaded.explain("so dreary").words] == [False, True]


@pytest.mark.parametrize(("texts_a_label", "share"), [(10, 1), (160, 0.5), (5000, 0.25)])
def test_a_sentence_model_has_less_say_among_more_texts(texts_a_label, share):
    labels = given_labels(["a", "b"] * texts_a_label, None)
    assert encoder_length(labels) == pytest.approx(share * OUTPUT_LENGTH)


def test_a_rare_label_with_words_of_its_own_is_predicted():
    random = np.random.default_rng(0)

    def text(label):
        own = [random.choice(["refund", "broken", "fraud"])] * label
        return " ".join([f"w{n}" for n in random.integers(500, size=10)] + own)

    labels, unseen = [1] * 20 + [0] * 1980, [1] * 100 + [0] * 1000
    classifier = Classifier().fit(list(map(text, labels)), labels)
    assert classifier.evaluate(list(map(text, unseen)), unseen).by_label[1].f1 > 0.9


@pytest.mark.parametrize("way", ["class_weight", "sample_weight", "field"])
def test_weights_become_the_odds(way):
    records = [{"text": "same", "label": label, "w": 1 + 3 * label} for label in [0, 1] * 500]
    weights = {"field": "w", "sample_weight": [record["w"] for record in records]}.get(way)
    classifier = Classifier(class_weight={"1": 4} if way == "class_weight" else None)
    classifier.fit(records, sample_weight=weights)
    assert classifier.predict_proba(["same"])[0, 1] == pytest.approx(0.8, abs=0.06)


@pytest.mark.parametrize("weights", [[1, 2], [1, 1, 1, -1], [1, 1, 1, np.nan], [0] * 4, "w"])
def test_wrong_sample_weights_are_refused(weights):
    with pytest.raises(InputError, match="weigh"):
        Classifier().fit(TEXTS, LABELS, sample_weight=weights)


def test_unknown_words_lower_the_confidence():
    classifier = Classifier().fit(*labelled_noise(500))
    asked = ["t1x1", "t1x1 lawyer", "t1x1 lawyer judge jury court verdict appeal"]
    assert (np.diff(classifier.predict_proba(asked)[:, 1]) < 0).all()
    assert classifier.predict_proba(["I want a lawyer"]).max() < 0.3


def test_a_sampled_softmax_learns_many_labels():
    classifier = Classifier(max_n=0, dim=32).fit(*labelled_noise(7000, classes=600))
    assert classifier.score(*labelled_noise(200, classes=600, seed=1)) > 0.9


def test_shrinking_keeps_the_rows_that_matter(tmp_path):
    classifier = Classifier().fit(*labelled_noise(2000))
    classifier.shrink(max_words=40, max_ngrams=10, precision="int8").save(tmp_path / "small")
    small = Classifier.load(tmp_path / "small")
    assert (len(small.predictor_.model.words), len(small.predictor_.model.used)) == (40, 10)
    assert small.score(*labelled_noise(200, seed=1)) > 0.97
    assert small.info_ == classifier.info_


@pytest.mark.parametrize(
    ("settings", "texts", "labels", "message"),
    [
        ({}, TEXTS, LABELS[:3], "4 texts, but 3 labels"),
        ({}, [], [], "no texts"),
        ({}, TEXTS, None, "no text has a label"),
        ({}, TEXTS, "tag", "plain text has no field"),
        ({}, [{"text": "a", "tag": 1}], None, "no field 'label'.*'tag'"),
        ({}, TEXTS, ["a"] * 4, "every text has the label 'a'"),
        ({}, TEXTS, [float("nan"), None] * 2, "no text has a label"),
        ({}, TEXTS, np.eye(4, dtype=int), "matrix of 0 and 1"),
        ({}, TEXTS, [{}] * 4, "string or a number"),
        ({}, ["", " "], ["a", "b"], "no words"),
        ({}, ["a"] * 2000, range(2000), "label of its own"),
        ({"class_weight": {"ugly": 2}}, TEXTS, LABELS, "class_weight has 'ugly'"),
        ({"class_weight": "heavy"}, TEXTS, LABELS, "class_weight"),
        ({"dim": 0}, TEXTS, LABELS, "dim"),
        ({"loss": "hinge"}, TEXTS, LABELS, "loss"),
        ({"freeze": True}, TEXTS, LABELS, "needs vectors"),
        ({"vectors": Vectors(["x"], [[1]])}, TEXTS, LABELS, "none of the words"),
        ({"learning_rate": 1e5}, *labelled_noise(300), "learning rate 100000"),
    ],
)
def test_mistakes_are_named(settings, texts, labels, message):
    with pytest.raises(FirthError, match=message):
        Classifier(**settings).fit(texts, labels)


@pytest.mark.parametrize(
    ("arrays", "metadata"),
    [
        ({"used": np.array([1 << 20], np.int32)}, {}),
        ({"outputs": np.zeros((3, 2), np.float32)}, {}),
        ({"outputs": np.full((2, 2), np.nan, np.float32)}, {}),
        ({}, {"hashing": {"buckets": 0}}),
        ({}, {"loss": "hierarchical"}),
        ({}, {"labels": [[], []]}),
        ({}, {"unseen": [1.0]}),
        ({}, {"layout": {"text": [1]}}),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, arrays, metadata):
    Classifier().fit(TEXTS, LABELS).save(tmp_path / "good")
    stored = storage.load(tmp_path / "good", "classifier", 3)
    storage.save(
        tmp_path / "bad", "classifier", 3, stored.arrays | arrays, stored.metadata | metadata
    )
    with pytest.raises(InputError, match="damaged"):
        Classifier.load(tmp_path / "bad")


@pytest.mark.parametrize("space", ["\xa0", "\u3000"])
def test_a_no_break_or_wide_space_ends_a_label(space):
    texts = [f"__label__好§{space}很 好", f"__label__ガ{space}不 行"] * 5
    assert Classifier().fit(texts).predict(["很 好", "不 行"]).tolist() == ["好§", "ガ"]
