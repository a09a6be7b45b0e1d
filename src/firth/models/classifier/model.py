"""What a trained classifier consists of, whoever trained it, and its files."""

from dataclasses import dataclass
from io import BufferedReader
from typing import Any, Literal, NamedTuple, cast, get_args

import numpy as np

from firth.analysis.analyzer import Analyzer
from firth.arrays import Floats, Ids, Offsets
from firth.core.strings import Strings, padded
from firth.errors import InputError, check_choice, check_number
from firth.io import storage
from firth.io.files import Location
from firth.models.classifier.examples import DEFAULT_LAYOUT, Layout
from firth.models.classifier.hashing import Hashing
from firth.models.classifier.labels import PREFIX
from firth.models.settings.classifier import Loss
from firth.rules import stored_rule
from firth.vectors.encoders import TextEncoder, restore_encoder, stored_encoder
from firth.vectors.formats import fasttext_file
from firth.vectors.measures import unit
from firth.vectors.precision import Matrix, matrix_arrays, stored_matrix

Answer = Literal["one", "some", "any"]

KIND, VERSION = "classifier", 3

_PLAIN_ARRAYS = ("used", "word_weights", "bucket_weights", "counts", "outputs", "biases")
# Its other two losses both predict each label on its own.
_FASTTEXT_LOSSES = {fasttext_file.HIERARCHICAL: "hierarchical", fasttext_file.SOFTMAX: "softmax"}


class Consulted(NamedTuple):
    """A sentence model whose direction for a text adds to the scores."""

    encoder: TextEncoder
    outputs: Floats
    """A row for each of the classifier's outputs."""

    def scores(self, texts: list[str]) -> Floats:
        rows = directions(self.encoder, texts)
        if rows.shape[1] != self.outputs.shape[1]:
            raise InputError("the sentence model's rows are not as wide as they were in training")
        return rows @ self.outputs.T


def directions(encoder: TextEncoder, texts: list[str]) -> Floats:
    return unit(encoder.transform(texts))


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    """A text's vector is the sum of its words' and n-grams' rows, over a total of their weights.

    If there are weights for the `unseen`, that is the Euclidean norm, and repeats count as in
    `Features`. If not, as in fastText, it is the sum. Every text ends with the word `</s>`.
    """

    rule: Analyzer
    hashing: Hashing
    words: Strings
    used: Ids
    """The buckets that have a row, in rising order. Any other n-gram is unseen."""
    word_rows: Matrix
    bucket_rows: Matrix
    word_weights: Floats
    bucket_weights: Floats
    unseen: tuple[float, ...] = ()
    """The weights of a word, a word n-gram and a character n-gram that have no row."""
    loss: Loss
    labels: list[Any]
    """By falling count."""
    counts: Offsets
    outputs: Floats
    """A row for each label, or under the hierarchical loss for each inner node of their tree."""
    biases: Floats
    encoder: Consulted | None = None
    label_words: tuple[str, ...] = ()
    """Words that are labels and no text, although they lack the usual prefix."""
    unspaced_words: tuple[str, ...] = ()
    """Words that the rule reads as characters and their pairs, for `top_features` to name."""
    layout: Layout = DEFAULT_LAYOUT
    answer: Answer
    """How many labels `predict` gives a text: one, one or more, or any number."""
    info: dict[str, Any]

    def save(self, location: Location) -> None:
        arrays = {
            **storage.string_arrays("words", self.words),
            **matrix_arrays("word_rows", self.word_rows),
            **matrix_arrays("bucket_rows", self.bucket_rows),
            **{name: getattr(self, name) for name in _PLAIN_ARRAYS},
            **self.rule.arrays(),
        }
        names = "loss", "labels", "answer", "info", "unseen", "label_words", "unspaced_words"
        metadata = {name: getattr(self, name) for name in names}
        metadata |= {"rule": self.rule.settings(), "hashing": self.hashing._asdict()}
        metadata["layout"] = self.layout._asdict()
        whole = storage.Part(arrays, metadata)
        if self.encoder is not None:
            if (part := stored_encoder(self.encoder.encoder)) is None:
                raise InputError(
                    "this classifier consults a sentence model that cannot be stored: "
                    "pickle it, or train with a Model2Vec"
                )
            whole = whole.holding("encoder", part)
            whole.arrays["encoder_outputs"] = self.encoder.outputs
        storage.save(location, KIND, VERSION, *whole)


def read_model(stream: BufferedReader, name: str) -> Model:
    if stream.peek().startswith(fasttext_file.MAGIC):
        return _from_fasttext(fasttext_file.read_file(stream, name), name)
    if not storage.is_stored(stream.peek()):
        raise InputError(f"{name} is not a classifier in firth's or fastText's format")
    return _from_stored(storage.load_opened(stream, name, KIND, VERSION))


def _from_stored(stored: storage.Stored) -> Model:
    loss, answer = stored.field("loss", str), stored.field("answer", str)
    labels, settings = stored.field("labels", list), stored.field("hashing", dict)
    try:
        check_choice("loss", loss, get_args(Loss))
        check_choice("answer", answer, get_args(Answer))
        (hashing := Hashing(**settings)).check()
        unseen, label_words = (
            tuple(stored.field(name, list)) if stored.version >= 3 else ()
            for name in ("unseen", "label_words")
        )
        if len(unseen) not in (0, 3):
            raise InputError("it must have three weights for unseen features, or none")
        for weight in unseen:
            check_number("an unseen weight", weight, 0, 1e6)
        layout = Layout(**stored.field("layout", dict)) if stored.version >= 3 else DEFAULT_LAYOUT
        unspaced = (
            stored.field("unspaced_words", list) if "unspaced_words" in stored.metadata else []
        )
        names = *label_words, *unspaced, *layout.text, layout.labels or "", layout.separator or ""
        if not all(isinstance(name, str) for name in names):
            raise InputError("its listed words or the names of its fields are not text")
        if not labels or len(set(labels)) < len(labels):
            raise InputError("its labels are not distinct")
    except (InputError, TypeError) as error:
        raise stored.damaged(str(error)) from None
    words = stored.strings("words")
    used = stored.indices("used", np.int32, [None], hashing.buckets)
    outputs = stored.array("outputs", np.float32, [len(labels) - (loss == "hierarchical"), None])
    if not outputs.size:
        raise stored.damaged("it has no outputs")
    biases, encoder = np.zeros(len(outputs), np.float32), None
    if stored.version >= 3:
        biases = stored.array("biases", np.float32, [len(outputs)]).copy()
    if "encoder" in stored.metadata:
        weights = stored.array("encoder_outputs", np.float32, [len(outputs), None]).copy()
        encoder = Consulted(restore_encoder(stored.part("encoder").in_memory()), weights)
    return Model(
        unseen=unseen,
        biases=biases,
        encoder=encoder,
        label_words=label_words,
        unspaced_words=tuple(unspaced),
        layout=layout._replace(text=tuple(layout.text)),
        rule=stored_rule(stored),
        hashing=hashing,
        words=Strings(padded(words.data.data), words.offsets.copy()),
        used=used,
        word_rows=stored_matrix(stored, "word_rows", len(words), outputs.shape[1]),
        bucket_rows=stored_matrix(stored, "bucket_rows", len(used), outputs.shape[1]),
        word_weights=stored.array("word_weights", np.float32, [len(words)]),
        bucket_weights=stored.array("bucket_weights", np.float32, [len(used)]),
        loss=cast(Loss, loss),
        labels=labels,
        counts=stored.array("counts", np.int64, [len(labels)]),
        outputs=outputs,
        answer=cast(Answer, answer),
        info=stored.field("info", dict),
    )


def _from_fasttext(file: fasttext_file.FastTextFile, name: str) -> Model:
    settings, outputs = file.settings, file.outputs
    if settings.model != fasttext_file.SUPERVISED:
        raise InputError(f"{name} holds word vectors, not a classifier: use Vectors.load")
    if not file.labels or len(outputs) != len(file.labels):
        raise InputError(f"{name} is a damaged fastText file: its labels are invalid")
    loss = _FASTTEXT_LOSSES.get(settings.loss, "one-vs-all")
    if loss == "hierarchical":
        # fastText numbers the nodes from the bottom, and leaves its last row unused.
        loss, outputs = (loss, outputs[-2::-1]) if len(outputs) > 1 else ("softmax", outputs)
    hashing = Hashing(
        max(settings.word_ngrams, 1) if settings.buckets else 1,
        *((max(settings.min_n, 1), settings.max_n) if settings.has_ngrams else (1, 0)),
        max(settings.buckets, 1),
    )
    hashing.check()
    labels = [label.decode(errors="surrogateescape") for label in file.labels]
    return Model(
        rule=fasttext_file.FASTTEXT_WORDS,
        hashing=hashing,
        words=Strings.from_bytes(file.words),
        used=file.used,
        word_rows=file.word_rows,
        bucket_rows=file.bucket_rows,
        word_weights=np.ones(len(file.words), np.float32),
        bucket_weights=np.ones(len(file.used), np.float32),
        loss=cast(Loss, loss),
        labels=[label.removeprefix(PREFIX) for label in labels],
        label_words=tuple(label for label in labels if not label.startswith(PREFIX)),
        biases=np.zeros(len(outputs), np.float32),
        counts=file.counts[len(file.words) :],
        outputs=np.array(outputs, order="C"),
        answer="one",
        info={"source": "fastText"},
    )
