"""The classifier as users see it."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, Self

from firth.arrays import Array, Floats
from firth.core.estimator import Estimator
from firth.core.executor import ClusterLike
from firth.core.ragged import Ragged
from firth.core.workers import map_shards, thread_count
from firth.corpus.corpus import CorpusLike, as_corpus
from firth.corpus.preferred import preferring
from firth.corpus.texts import listed_texts
from firth.io.files import Location
from firth.io.streams import display_name, open_input
from firth.models.classifier.examples import Examples, LabelsLike, WeightsLike
from firth.models.classifier.explanation import Explanation, explained, top_words
from firth.models.classifier.labels import Label
from firth.models.classifier.model import Model, read_model
from firth.models.classifier.predictor import Predictor, Ranking, joined, ranking
from firth.models.classifier.report import Report, compare
from firth.models.classifier.shrinking import shrunk
from firth.models.classifier.training import train
from firth.models.classifier.validation import CrossValidation, Suspect
from firth.models.settings.classifier import ClassifierSettings


@dataclass(eq=False, repr=False, kw_only=True)
class Classifier(ClassifierSettings, Estimator):
    """Labels a text by the weighted sum of the vectors of its words and n-grams.

    >>> classifier = Classifier().fit(["a fine film", "a dull film"], ["good", "bad"])
    >>> classifier.predict(["Fine!"]).tolist()
    ['good']

    A setting that is left at None follows from the data; `info_` has what was chosen.
    """

    def fit(
        self,
        texts: CorpusLike,
        labels: LabelsLike = None,
        *,
        sample_weight: WeightsLike = None,
        separator: str | None = None,
    ) -> Self:
        """Learn from a label, or a list of labels, for each text.

        `labels` may also name a field of the corpus. Without it, they are the `__label__` words of
        plain text, or the field `label` of records. `separator` stands between several in a string.
        `sample_weight` is a number for each text, or the name of a field with one.
        """
        return self._adopt(train(self, Examples(texts, labels, separator, sample_weight)))

    @classmethod
    def load(
        cls, location: Location, *, threads: int | None = None, cluster: ClusterLike = None
    ) -> Self:
        """Read firth's format, or fastText's `.bin` or `.ftz`."""
        with open_input(location) as stream:
            model = read_model(stream, display_name(location))
        return cls(threads=threads, cluster=cluster)._adopt(model)

    def save(self, location: Location) -> None:
        """Write one file in firth's format, with any sentence model that is consulted."""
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

    def predict(self, texts: CorpusLike) -> Array | list[list[Label]]:
        """A label for each text, or a list of labels if `fit` was given lists."""
        ids, _ = self._ranking(texts, None, None)
        labels = self.classes_.take(ids.values)
        is_single = self.predictor_.model.answer == "one"
        return labels if is_single else Ragged.trusted(labels, ids.offsets).tolist()

    def predict_proba(self, texts: CorpusLike) -> Floats:
        """A row for each text, with a column for each of `classes_`."""
        return self.predictor_.probabilities(self._readable(texts), self.threads, self.cluster)

    def predict_top(
        self, texts: CorpusLike, k: int | None = 1, threshold: float = 0
    ) -> list[list[tuple[Label, float]]]:
        """Each text's k likeliest labels, or with None all, that have at least this probability."""
        ids, probabilities = self._ranking(texts, k, threshold)
        labels = map(self.predictor_.labels.__getitem__, ids.values.tolist())
        pairs = list(zip(labels, probabilities.values.tolist(), strict=True))
        return [pairs[start:end] for start, end in pairwise(ids.offsets.tolist())]

    def rank(self, texts: CorpusLike, k: int | None = 1, threshold: float = 0) -> Ranking:
        """`predict_top` as arrays: indices into `classes_`, and probabilities."""
        return self._ranking(texts, k, threshold)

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
        model = self.predictor_.model
        examples = Examples(texts, labels, separator, None, model.layout, model.label_words)
        # Reading the examples collects their labels, so it has to happen in this process.
        blocks = (block.texts for block in examples.blocks())
        rank = partial(ranking, self.predictor_.ranker(k, threshold))
        ids, _ = joined(list(map_shards(rank, blocks, thread_count(self.threads))) or [rank([])])
        return compare(ids, self.predictor_.labels, examples.labels())

    def score(self, texts: CorpusLike, labels: LabelsLike = None) -> float:
        """The share of texts that `predict` gets wholly right."""
        return self.evaluate(texts, labels).accuracy

    def explain(self, text: str, label: Label | None = None) -> Explanation:
        """How much each word of a text speaks for a label, by default the likeliest."""
        return explained(self.predictor_, text, label, self.threads)

    def top_features(self, label: Label, k: int = 10) -> list[tuple[str, float]]:
        """The k words that speak most for a label, with their weights."""
        return top_words(self.predictor_, label, k)

    def cross_validate(
        self,
        texts: CorpusLike,
        labels: LabelsLike = None,
        *,
        folds: int = 5,
        sample_weight: WeightsLike = None,
        separator: str | None = None,
    ) -> Report:
        """Score these settings: each fold is labelled by a classifier trained on the others."""
        examples = Examples(texts, labels, separator, sample_weight)
        return CrossValidation(self, examples, folds).report()

    def mislabelled(
        self,
        texts: CorpusLike,
        labels: LabelsLike = None,
        *,
        folds: int = 5,
        sample_weight: WeightsLike = None,
        separator: str | None = None,
    ) -> list[Suspect]:
        """The texts whose labels cross-validation firmly disputes, the most doubtful first."""
        examples = Examples(texts, labels, separator, sample_weight)
        return CrossValidation(self, examples, folds).suspects()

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

    def _ranking(self, texts: CorpusLike, k: int | None, threshold: float | None) -> Ranking:
        ranker = self.predictor_.ranker(k, threshold)
        return ranking(ranker, self._readable(texts), self.threads, self.cluster)

    def _readable(self, texts: CorpusLike) -> CorpusLike:
        """Records are read by the fields of training."""
        fields = self.predictor_.model.layout.text
        return (
            preferring(as_corpus(texts), fields)
            if fields and listed_texts(texts) is None
            else texts
        )
