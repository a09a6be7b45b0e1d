"""The classifier beside scikit-learn's pipelines, on small, skewed and many-labelled data."""

from functools import partial

from benchmarks import labelled
from benchmarks.harness import THREADS, Clock, Contender, Figures, Task
from benchmarks.labelled import Example
from benchmarks.tasks.distillation import distilled

TUNED_ON = {
    "CLINC150": partial(labelled.clinc, "full"),
    "CLINC150, imbalanced": partial(labelled.clinc, "imbalanced"),
    "AG News": labelled.ag_news,
    "SST-2": partial(labelled.sst, "binary"),
    "TREC": labelled.trec,
    "Reuters": labelled.reuters,
}
OTHERS = {
    "SST-5": partial(labelled.sst, "fine"),
    "Movie reviews": labelled.movie_reviews,
    **{f"XQuAD, {code}": partial(labelled.xquad, code) for code in ("ru", "tr", "zh")},
}
DRAWS = {"CLINC150": 5, "AG News": 20, "SST-2": 20, "TREC": 20}
_BINS = 15


def split(rows: list[Example]) -> tuple[list[str], list[str]]:
    return [text for _, text in rows], [label for label, _ in rows]


def untrained(program: str, **settings):
    import firth

    if program != "firth":
        return labelled.pipeline(program)
    if "vectors" in settings:
        settings["vectors"] = firth.Model2Vec.load(settings["vectors"]())
    classifier = firth.Classifier(threads=THREADS, **settings)
    return classifier.fit(["a b", "c", "a", "c d"], list("xyxy"))  # Compile.


def whole(clock: Clock, program: str, source) -> Figures:
    """The AUC is for telling texts in scope from those out of it, by the best label's score."""
    import numpy as np
    from sklearn.metrics import roc_auc_score

    parts = source()
    model, (texts, labels) = untrained(program), split(parts["test"])
    with clock:
        model.fit(*split(parts["train"]))
    model.predict(texts[:2])  # Compile.
    with (predicting := Clock()):
        predicted = model.predict(texts)
    is_right = predicted == np.array(labels)
    figures = {"Predicting, ms": 1000 * predicting.seconds, "Accuracy": is_right.mean()}
    scores = model.predict_proba if program == "firth" else model.decision_function
    if program == "firth":
        best = scores(texts).max(1)
        gaps = np.bincount((best * _BINS).astype(int).clip(max=_BINS - 1), best - is_right)
        figures["ECE"] = np.abs(gaps).sum() / len(texts)
    if "oos_test" in parts:
        best = scores(texts + split(parts["oos_test"])[0]).max(1)
        figures["AUC"] = roc_auc_score(np.arange(len(best)) < len(texts), best)
    return figures


def ten_a_label(clock: Clock, program: str, name: str, **settings) -> Figures:
    parts, model, scores = TUNED_ON[name](), untrained(program, **settings), []
    test, seconds = split(parts["test"]), 0
    for seed in range(DRAWS[name]):
        train = split(labelled.few(parts["train"], 10, seed))
        with clock:
            model.fit(*train)
        scores.append(model.score(*test))
        seconds += clock.seconds
    clock.seconds = seconds / len(scores)
    return {"Accuracy": sum(scores) / len(scores)}


def one_rare_label(clock: Clock, program: str) -> Figures:
    """Each of the four labels in turn is cut to 2% of the training texts."""
    from sklearn.metrics import f1_score

    parts, model, figures, seconds = labelled.ag_news(), untrained(program), {}, 0
    texts, labels = split(parts["test"])
    for label, name in zip("1234", ("world", "sports", "business", "science"), strict=True):
        train = split(labelled.thinned(parts["train"], label, 0.02))
        with clock:
            model.fit(*train)
        predicted = model.predict(texts).tolist()
        figures[f"F1, {name}"] = f1_score(labels, predicted, labels=[label], average="macro")
        seconds += clock.seconds
    clock.seconds = seconds / len(figures)
    return figures


def many_labels(clock: Clock, labels: int) -> Figures:
    parts, model = labelled.made_up(labels), untrained("firth")
    with clock:
        model.fit(*split(parts["train"]))
    return {"Accuracy": model.score(*split(parts["test"]))}


def pair(run, peer: str = "LinearSVC", **arguments) -> list[Contender]:
    return [Contender(who, partial(run, program=who, **arguments)) for who in ("firth", peer)]


FEW = {name: pair(ten_a_label, name=name) for name in DRAWS}
FEW["CLINC150"].append(
    Contender(
        "firth, distilled model",
        partial(ten_a_label, program="firth", name="CLINC150", vectors=distilled),
    )
)
TASKS = [
    Task(name, title, {case: pair(whole, source=source) for case, source in sets.items()})
    for name, title, sets in [
        ("classifier-svm", "A classifier beside an SVM", TUNED_ON),
        ("classifier-svm-others", "A classifier on sets that it was not tuned on", OTHERS),
    ]
]
TASKS += [
    Task("classifier-few", "A classifier with 10 texts a label", FEW, distilled),
    Task(
        "classifier-rare",
        "A classifier with a rare label",
        {"AG News": pair(one_rare_label, "LogisticRegression")},
    ),
    Task(
        "classifier-labels",
        "A classifier with many labels",
        {
            f"{count:,} labels": [Contender("firth", partial(many_labels, labels=count))]
            for count in (10, 100, 1000, 10_000)
        },
        ratio=None,
    ),
]
