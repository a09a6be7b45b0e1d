"""Sentence models from one teacher beside `model2vec.distill`, and word vectors with it."""

import shutil
from functools import partial
from pathlib import Path

from benchmarks.harness import THREADS, WORK, Clock, Contender, Figures, Task
from benchmarks.inputs import DATA, prepared_corpus, raw_corpus
from benchmarks.tasks.documents import cranfield
from benchmarks.tasks.recipe import (
    SAMPLES,
    contenders,
    english_quality,
    prepare_english,
    with_firth,
)

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
SCIFACT = DATA / "retrieval" / "scifact"
CORPORA = {"Wikipedia, 16.6M": prepared_corpus} | {
    case: corpus for case, corpus in SAMPLES.items() if "300,000" in case
}


def sentence_quality(encoder) -> Figures:
    import firth
    from firth.evaluate import load_benchmarks
    from firth.evaluate.kinds.queries import JudgedQueries

    abstracts, questions, judgements = cranfield()
    documents, queries = (
        {str(number): text for number, text in enumerate(texts)} for texts in (abstracts, questions)
    )
    files = {"STS-B dev": "stsb-en-dev.csv.gz", "STS-B test": "stsb-en-test.csv.gz"}
    files = {name: DATA / "sentences" / file for name, file in files.items()} | {"SciFact": SCIFACT}
    sets = {name: load_benchmarks(file).popitem()[1] for name, file in files.items()}
    sets["Cranfield"] = JudgedQueries(documents, queries, judgements)
    scores = firth.evaluate_vectors(encoder, sets, threads=THREADS)
    return {name: next(iter(score.figures.values())) for name, score in scores.items()}


def ours(clock: Clock, name: str, corpus) -> Figures:
    import firth

    shutil.rmtree(folder := WORK / f"distilled-{name}", ignore_errors=True)
    texts = corpus()
    with clock:
        model = firth.distill(TEACHER, texts, checkpoint=folder / "teacher", threads=THREADS)
    model.save(folder)
    return sentence_quality(model)


def wikipedia():
    import firth

    return firth.Corpus(raw_corpus())


def distilled() -> Path:
    """The model of the case Wikipedia, which other tasks use too."""
    if not (folder := WORK / "distilled-wikipedia").joinpath("model.safetensors").exists():
        ours(Clock(), "wikipedia", wikipedia)
    return folder


def abstracts():
    import firth

    return firth.Corpus(SCIFACT / "corpus.jsonl.xz")


def theirs(clock: Clock) -> Figures:
    from model2vec.distill import distill

    with clock:
        model = distill(TEACHER, pca_dims=256, device="cpu")
    return sentence_quality(model)


def download() -> None:
    from huggingface_hub import snapshot_download

    snapshot_download(TEACHER, allow_patterns=["*.json", "*.safetensors"])
    raw_corpus()


TASKS = [
    Task(
        "distillation",
        "Distillation",
        {
            "Wikipedia": [Contender("firth", partial(ours, name="wikipedia", corpus=wikipedia))],
            "SciFact": [Contender("firth", partial(ours, name="scifact", corpus=abstracts))],
            "no corpus": [
                Contender("firth", partial(ours, name="vocabulary", corpus=lambda: None)),
                Contender("model2vec", theirs),
            ],
        },
        download,
        ratio=None,
    ),
    Task(
        "teacher",
        "Word vectors with a teacher",
        {
            case: contenders(
                corpus, english_quality, ("firth", with_firth, {"teacher": TEACHER}, 1)
            )
            for case, corpus in CORPORA.items()
        },
        lambda: (download(), prepare_english(), [corpus() for corpus in CORPORA.values()]),
        ratio=None,
    ),
]
