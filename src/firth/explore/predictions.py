"""The explorer's answers about classifiers. Labels are text, whatever they were in training."""

from typing import TYPE_CHECKING

from firth.explore.query import MAX_TEXT_LENGTH, Answer, ApiQuery
from firth.vectors.vectors import as_records

if TYPE_CHECKING:
    from firth.models.classifier.classifier import Classifier


def summary(name: str, classifier: "Classifier") -> Answer:
    return {"name": name, "labels": list(map(str, classifier.classes_.tolist()))}


def classify(classifier: "Classifier", query: ApiQuery) -> Answer:
    text = query.text("text", MAX_TEXT_LENGTH)
    (ranked,) = classifier.predict_top([text], query.k())
    why = classifier.explain(text, query.identifier("label") if query.all("label") else None)
    labels = [{"label": str(label), "probability": probability} for label, probability in ranked]
    return why.to_dict() | {"label": str(why.label), "labels": labels}


def features(classifier: "Classifier", query: ApiQuery) -> Answer:
    return {"words": as_records(classifier.top_features(query.identifier("label"), query.k()))}
