"""What a trained classifier consists of, whoever trained it, and its files."""

from dataclasses import dataclass
from io import BufferedReader
from typing import Any, Literal, cast, get_args

import numpy as np

from firth.analysis.analyzer import Analyzer
from firth.arrays import Floats, Ids, Offsets
from firth.core.strings import Strings, padded
from firth.errors import InputError, check_choice
from firth.io import storage
from firth.io.files import Location
from firth.models.classifier.hashing import Hashing
from firth.models.classifier.labels import PREFIX
from firth.models.settings.classifier import Loss
from firth.rules import stored_rule
from firth.vectors.formats import fasttext_file
from firth.vectors.precision import Matrix, matrix_arrays, stored_matrix

Answer = Literal["one", "some", "any"]

KIND, VERSION = "classifier", 2

_PLAIN_ARRAYS = ("used", "word_weights", "bucket_weights", "counts", "outputs")
# Its other two losses both predict each label on its own.
_FASTTEXT_LOSSES = {fasttext_file.HIERARCHICAL: "hierarchical", fasttext_file.SOFTMAX: "softmax"}


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    """A text's vector is the sum of its words' and n-grams' rows, over the sum of their weights.

    Every text ends with the word `</s>`, whose row serves as a bias.
    """

    rule: Analyzer
    hashing: Hashing
    words: Strings
    used: Ids
    """The buckets that have a row, in rising order. Any other n-gram is ignored."""
    word_rows: Matrix
    bucket_rows: Matrix
    word_weights: Floats
    bucket_weights: Floats
    loss: Loss
    labels: list[Any]
    """By falling count."""
    counts: Offsets
    outputs: Floats
    """A row for each label, or under the hierarchical loss for each inner node of their tree."""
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
        metadata = {name: getattr(self, name) for name in ("loss", "labels", "answer", "info")}
        metadata |= {"rule": self.rule.settings(), "hashing": self.hashing._asdict()}
        storage.save(location, KIND, VERSION, arrays, metadata)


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
        if not labels or len(set(labels)) < len(labels):
            raise InputError("its labels are not distinct")
    except (InputError, TypeError) as error:
        raise stored.damaged(str(error)) from None
    words = stored.strings("words")
    used = stored.indices("used", np.int32, [None], hashing.buckets)
    outputs = stored.array("outputs", np.float32, [len(labels) - (loss == "hierarchical"), None])
    if not outputs.size:
        raise stored.damaged("it has no outputs")
    return Model(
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
        labels=[
            label.decode(errors="surrogateescape").removeprefix(PREFIX) for label in file.labels
        ],
        counts=file.counts[len(file.words) :],
        outputs=np.array(outputs, order="C"),
        answer="one",
        info={"source": "fastText"},
    )
