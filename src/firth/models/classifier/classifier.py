"""The classifier as users see it."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self, TypeVar

import numpy as np

from firth.arrays import Array, Floats
from firth.core.estimator import Estimator
from firth.core.executor import ClusterLike
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.corpus import mapping
from firth.corpus.corpus import CorpusLike
from firth.io.files import Location
from firth.io.streams import display_name, open_input
from firth.models.classifier.examples import Examples, LabelsLike, corpus_of
from firth.models.classifier.model import Model, read_model
from firth.models.classifier.predictor import Predictor, Ranking, joined
from firth.models.classifier.report import Report, compare
from firth.models.classifier.shrinking import shrunk
from firth.models.classifier.training import train
from firth.models.settings.classifier import ClassifierSettings
from firth.text.short import are_few

Result = TypeVar("Result")


@dataclass(eq=False, repr=False, kw_only=True)
class Classifier(ClassifierSettings, Estimator):
    """Labels a text by the weighted mean of the vectors of its words and n-grams.

    >>> classifier = Classifier().fit(["a fine film", "a dull film"], ["good", "bad"])
    >>> classifier.predict(["Fine!"]).tolist()
    ['good']

    A setting that is left at None follows from the data; `info_` has what was chosen.
    """

    def fit(
        self, texts: CorpusLike, labels: LabelsLike = None, *, separator: str | None = None
    ) -> Self:
        """Learn from a label, or a list of labels, for each text.

        `labels` may also name a field of the corpus, in which `separator` stands between several.
        Without it, they are the `__label__` words of plain text, or the field `label` of records.
        """
        return self._adopt(train(self, Examples(texts, labels, separator)))

    @classmethod
    def load(
        cls, location: Location, *, threads: int | None = None, cluster: ClusterLike = None
    ) -> Self:
        """Read firth's format, or fastText's `.bin` or `.ftz`."""
        with open_input(location) as stream:
            model = read_model(stream, display_name(location))
        return cls(threads=threads, cluster=cluster)._adopt(model)

    def save(self, location: Location) -> None:
        self.predictor_.model.save(location)

    def shrink(
        self,
        *,
        max_words: int | None = None,
        max_ngrams: int | None = None,
        precision: str | None = None,
    ) -> Self:
        """A copy with only the most useful words and n-grams, or to save in float16 or int8."""
        model = shrunk(self.predictor_.model, max_words, max_ngrams, precision)
        return type(self)(**self.get_params())._adopt(model)

    def predict(self, texts: CorpusLike) -> Array | list[list[Any]]:
        """A label for each text, or a list of labels if `fit` was given lists."""
        predictor = self.predictor_
        is_single = predictor.model.answer == "one"
        if are_few(texts):
            rows = [predictor.best_of(text, None, None)[0] for text in texts]
            if is_single:
                return self.classes_.take([row[0] for row in rows])
            return [[predictor.labels[place] for place in row] for row in rows]
        ids, _ = joined(self._map(predictor.ranker(None, None), texts, self.cluster))
        labels = Ragged(self.classes_[ids.values], ids.offsets)
        return labels.values if is_single else labels.tolist()

    def predict_proba(self, texts: CorpusLike) -> Floats:
        """A row for each text, with a column for each of `classes_`."""
        if are_few(texts):
            return self.predictor_.probabilities_of(texts)
        return np.concatenate(self._map(self.predictor_.probabilities, texts, self.cluster))

    def predict_top(
        self, texts: CorpusLike, k: int | None = 1, threshold: float = 0
    ) -> list[list[tuple[Any, float]]]:
        """Each text's k likeliest labels, or with None all, that have at least this probability."""
        if are_few(texts):
            label, best_of = self.predictor_.labels.__getitem__, self.predictor_.best_of
            rows = [best_of(text, k, threshold) for text in texts]
            return [list(zip(map(label, places), shares, strict=True)) for places, shares in rows]
        ids, probabilities = self.rank(texts, k, threshold)
        pairs = zip(self.classes_[ids.values].tolist(), probabilities.values.tolist(), strict=True)
        return [list(islice(pairs, count)) for count in ids.lengths.tolist()]

    def rank(self, texts: CorpusLike, k: int | None = 1, threshold: float = 0) -> Ranking:
        """`predict_top` as arrays: places in `classes_`, and probabilities."""
        return joined(self._map(self.predictor_.ranker(k, threshold), texts, self.cluster))

    def evaluate(
        self,
        texts: CorpusLike,
        labels: LabelsLike = None,
        *,
        k: int | None = None,
        threshold: float | None = None,
        separator: str | None = None,
    ) -> Report:
        """Score what `predict` gives or, with `k` or `threshold`, what `predict_top` gives."""
        examples = Examples(texts, labels, separator)
        # Reading the examples collects their labels, so it has to happen in this process.
        ids, _ = joined(self._map(self.predictor_.ranker(k, threshold), examples, None))
        return compare(ids, self.classes_, examples.labels())

    def score(self, texts: CorpusLike, labels: LabelsLike = None) -> float:
        """The share of texts that `predict` gets wholly right."""
        return self.evaluate(texts, labels).accuracy

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        tags.target_tags.required = True
        return tags

    def _adopt(self, model: Model) -> Self:
        self.predictor_ = Predictor(model)
        self.classes_, self.info_ = self.predictor_.classes, model.info
        return self

    def _map(
        self, function: Callable[[Strings], Result], texts: CorpusLike, cluster: ClusterLike
    ) -> list[Result]:
        """The function's result for each block of texts, or for one empty block."""
        results = mapping.map_blocks(
            function, mapping.text_blocks, corpus_of(texts), self.threads, cluster
        )
        return list(results) or [function(Strings.encode([]))]
