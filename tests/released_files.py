"""Tiny files of every kind that firth stores, and what to ask of each.

At a release, `python tests/released_files.py [NAME]` writes them and its answers to a new folder of
`released/`, named for the version by default. It leaves out files that an earlier folder has, byte
for byte. Later versions must give the same answers, so such a folder never changes.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

import firth
import released_rules
from firth.corpus.shards import read_shards, write_shards

FOLDER = Path(__file__).with_name("released")
TEXTS = [
    "The red fox runs past the old mill, and the grey owl watches.",
    "A grey owl sleeps in the old mill while the red fox hunts.",
    "Foxes run and owls fly; the miller's café is shut.",
    "The baker sells warm bread, and the miller sells fine flour.",
    "Warm bread needs fine flour, says the baker at the café.",
    "The fox steals warm bread from the baker. 狐狸偷面包",
]
LABELS = ["wood", "wood", "wood", "town", "town", "town"]
NEW_TEXTS = ["The Red Foxes hunt near the café.", "warm flour 面包", ""]
SEGMENTED = ["狐狸 偷 面包", "猫头鹰 看 狐狸", "面包 很 香", "狐狸 看 面包 师傅"] * 3
RUN = {"dim": 4, "min_count": 2, "epochs": 2, "reproducible": True}
SMALL = {
    "skipgram": RUN | {"subsample": 0},
    "fasttext": RUN | {"subsample": 0, "ngrams": (3, 4), "buckets": 50},
    "glove": RUN,
}


def ask_vectors(vectors):
    unseen = vectors["Foxlike"] if vectors.ngrams else None
    forms = vectors.rule and firth.Tfidf(words=vectors.rule).fit(NEW_TEXTS).terms_
    data = [vectors.words, vectors.matrix, vectors.counts, vectors.precision, vectors.info]
    return [*data, unseen, forms, vectors.find("FOX"), vectors.most_similar(vectors.matrix[1], 2)]


def ask_checkpoint(path):
    """A finished run resumes to its vectors, and another trains only the epoch that it lacks."""
    method, epochs = path.stem.split("-")[1], []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        copy = shutil.copy(path, folder)
        settings = {"checkpoint": copy, "callback": lambda epoch: epochs.append(epoch.number)}
        vectors = firth.train(TEXTS, method, **SMALL[method], **settings)
    if epochs:
        return [epochs, vectors.info["losses"][:1]]
    return [vectors.words, vectors.matrix, vectors.info["losses"]]


def ask_classifier(path):
    model = firth.Classifier.load(path)
    answers = [list(model.predict(NEW_TEXTS)), model.predict_proba(NEW_TEXTS + TEXTS)]
    return [list(model.classes_), model.info_, *answers]


def ask_index(path):
    index = firth.BM25.load(path)
    found = [index.find("foxes and bread"), index.find("面包 fox", where={"place": "town"})]
    return [list(index.ids_), index.text("d2"), *found, index.add(["owl"], ids=["x"]).find("owl")]


def ask_tfidf(path):
    model = firth.Tfidf.load(path)
    return [model.terms_, model.idf_, model.documents_, model.transform(NEW_TEXTS).toarray()]


def ask_matrix(path):
    counts = firth.WordMatrix.load(path)
    return [counts.words, counts.contexts, counts.matrix.toarray(), counts["Red", "Fox"]]


def ask_lsa(path):
    model = firth.LSA.load(path)
    vectors = model.vectors_
    return [vectors.words, vectors.matrix, model.singular_values_, model.transform(NEW_TEXTS)]


def ask_lda(path):
    model = firth.LDA.load(path)
    return [model.vectors_.words, model.top_words(3), model.shares_, model.transform(NEW_TEXTS)]


def ask_reduction(path):
    model = firth.Reduction.load(path)
    return [model.get_params(), model.shares_, model.transform(np.eye(4))]


def ask_segmenter(path):
    model = firth.Segmenter.load(path)
    return [model.method, model.words_, model.segment(["猫头鹰偷面包", "狐狸很香吗iPhone 15", ""])]


def ask_tokenizer(path):
    tokenizer = firth.Tokenizer.load(path)
    ids = tokenizer.encode_batch(NEW_TEXTS).tolist()
    return [list(tokenizer.pieces), ids, list(map(tokenizer.decode, ids))]


QUESTIONS = {
    "vectors": lambda path: ask_vectors(firth.Vectors.load(path)),
    "checkpoint": ask_checkpoint,
    "classifier": ask_classifier,
    "index": ask_index,
    "tfidf": ask_tfidf,
    "matrix": ask_matrix,
    "lsa": ask_lsa,
    "lda": ask_lda,
    "rule": released_rules.ask,
    "reduction": ask_reduction,
    "segmenter": ask_segmenter,
    "tokenizer": ask_tokenizer,
    "shards": lambda path: [ids for block in read_shards(path) for ids in block.tolist()],
}


def answers(path):
    """As JSON would give them back. A file's name starts with its kind."""
    found = QUESTIONS[path.stem.partition("-")[0]](path)
    return json.loads(json.dumps(found, default=lambda array: array.tolist()))


def models():
    """Each file's name, and the model to save in it."""
    segmenters = {
        method: firth.Segmenter(method, epochs=3, user_words=["iPhone 15"]).fit(SEGMENTED)
        for method in ("crf", "hmm", "bigram")
    }
    segmenters["words"] = firth.Segmenter.from_words({"狐狸": 3, "面包": 2, "猫头鹰": 1})
    yield from ((f"segmenter-{name}.firth", model) for name, model in segmenters.items())

    tokenizers = {
        model: firth.Tokenizer.train(TEXTS, model, vocab_size=size)
        for model, size in {"bpe": 270, "wordpiece": 80, "unigram": 300}.items()
    }
    yield from ((f"tokenizer-{name}.json", model) for name, model in tokenizers.items())

    subwords = firth.train(TEXTS, "fasttext", **SMALL["fasttext"])
    yield "vectors-ngrams.firth", subwords
    yield "vectors-float16.firth.gz", subwords.shrink(precision="float16")
    yield "vectors-int8.firth", subwords.shrink(precision="int8", max_ngrams=20)
    yield "vectors-bare.firth", firth.Vectors(["a b", "", "caf\udcc3"], np.tri(3, 2))
    yield "vectors-fasttext.bin", subwords
    rules = {
        "stems": "english+lowercase+stem",
        "phrases": firth.Phrases(min_count=2).fit(TEXTS).rule_,
        "segmenter": segmenters["words"],
        "tokenizer": tokenizers["wordpiece"],
    }
    for name, rule in rules.items():
        corpus = firth.Corpus.from_texts(TEXTS, words=rule)
        yield f"vectors-{name}.firth", firth.train(corpus, "svd", dim=2, min_count=2)

    settings = {"buckets": 64, "min_n": 3, "max_n": 3, "reproducible": True}
    classifier = firth.Classifier(**settings).fit(TEXTS, LABELS)
    yield "classifier-softmax.firth", classifier
    yield "classifier-int8.firth", classifier.shrink(max_words=20, precision="int8")
    tags = [[1], [1, 2], [2], [3], [3, 1], []]
    yield "classifier-tags.firth", firth.Classifier(**settings).fit(TEXTS, tags)
    tree = firth.Classifier(loss="hierarchical", **settings).fit(TEXTS, list("abcabc"))
    yield "classifier-tree.firth", tree

    records = [{"id": f"d{n}", "text": text, "place": LABELS[n]} for n, text in enumerate(TEXTS)]
    yield "index.firth", firth.BM25(fields=["place"], keep_texts=True, k1=1.2).fit(records)
    tfidf = firth.Tfidf(words="stem", stop_words="english", ngrams=2, min_df=2, tf="sublinear")
    yield "tfidf.firth", tfidf.fit(TEXTS)
    yield "matrix.firth", firth.cooccurrence(TEXTS, 2, distance="harmonic", min_count=2)
    yield "lsa.firth", firth.LSA(dim=3, min_count=2).fit(TEXTS)
    yield "lda.firth", firth.LDA(topics=2, ngrams=2).fit(TEXTS)
    for method in ("pca", "select", "autoencoder"):
        yield f"reduction-{method}.firth", firth.Reduction(method).fit(subwords)

    pieces = firth.Tokenizer.train(released_rules.TEXTS, "wordpiece", vocab_size=200)
    yield from released_rules.models(segmenters["crf"], pieces)


def content(path):
    """The bytes of a file, or of each file in a folder."""
    if path.is_dir():
        return {part.name: content(part) for part in path.iterdir()}
    return path.read_bytes()


def remove_repeats(folder):
    for path in list(folder.iterdir()):
        earlier = set(FOLDER.glob(f"*/{path.name}")) - {path}
        if content(path) in map(content, earlier):
            (shutil.rmtree if path.is_dir() else Path.unlink)(path)


def write(folder):
    folder.mkdir(parents=True)
    for name, model in models():
        model.save(folder / name)
    for method, settings in SMALL.items():
        firth.train(TEXTS, method, checkpoint=folder / f"checkpoint-{method}.firth", **settings)
    halted = {"checkpoint": folder / "checkpoint-skipgram-halted.firth", "callback": lambda _: True}
    firth.train(TEXTS, "skipgram", **SMALL["skipgram"], **halted)
    tokenizer = firth.Tokenizer.load(folder / "tokenizer-bpe.json")
    write_shards(NEW_TEXTS, tokenizer, folder / "shards", shard_tokens=20)
    remove_repeats(folder)
    lines = [f'"{path.name}": {json.dumps(answers(path))}' for path in sorted(folder.iterdir())]
    folder.with_name(f"{folder.name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    write(FOLDER / (sys.argv[1] if sys.argv[1:] else firth.__version__))
