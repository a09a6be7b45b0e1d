"""model2vec's static sentence encoders (Tulkens and van Dongen 2024)."""

import json
import statistics
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self

import numpy as np

from firth.arrays import Array, Floats, aligned_zeros
from firth.core.embedding_bag import as_table, weighted_sums
from firth.core.estimator import Estimator
from firth.core.filtering import kept
from firth.core.workers import thread_count
from firth.corpus.corpus import CorpusLike, as_corpus, listed_texts
from firth.errors import InputError, check_integer
from firth.io.files import Location
from firth.io.streams import reading_errors
from firth.subword.formats.sources import Sibling, find
from firth.subword.tokenizer import Tokenizer
from firth.vectors import Vectors

_TEXTS_A_BLOCK = 1 << 16


@dataclass(eq=False, repr=False)
class Model2Vec(Estimator):
    """Runs model2vec's sentence encoders.

    A text's vector is the mean of the rows of its tokens, without the unknown token.

    Parameters
    ----------
    table
        A row for each of the tokenizer's ids.
    max_length
        Tokens past this many are left out, as are characters past this many median pieces.
    """

    tokenizer: Tokenizer
    table: Floats
    normalize: bool = False
    max_length: int | None = 512
    threads: int | None = None

    @classmethod
    def load(cls, source: Location, *, revision: str | None = None) -> Self:
        """Read a model from its folder, or by its name on the Hugging Face hub."""
        nested = Path(source, "0_StaticEmbedding").expanduser()
        file, sibling = find(nested if nested.is_dir() else source, revision)
        tokenizer, config = Tokenizer.load(file), {}
        if found := sibling("config.json"):
            with reading_errors(found):
                config = dict(json.loads(Path(found).read_bytes()))
        table = _table(source, sibling)
        return cls(tokenizer, table, bool(config.get("normalize")), config.get("max_length", 512))

    def fit(self, X: object = None, y: object = None) -> Self:
        """There is nothing to learn."""
        return self

    def fit_transform(self, X: CorpusLike, y: object = None) -> Floats:
        return self.transform(X)

    def transform(self, X: CorpusLike) -> Floats:
        """A float32 row for each text, and zeros for one with no known token."""
        facts, texts = self._facts(), listed_texts(X)
        if isinstance(texts, list | tuple) and len(texts) <= _TEXTS_A_BLOCK:
            return self._means(texts, facts)
        remaining = iter(texts if isinstance(texts, list | tuple) else as_corpus(X))
        blocks = iter(lambda: list(islice(remaining, _TEXTS_A_BLOCK)), [])
        return np.concatenate([self._means(block, facts) for block in chain([[]], blocks)])

    def to_vectors(self) -> Vectors:
        """The table, with the tokenizer's pieces as its words."""
        ids = {piece: i for i, piece in enumerate(self.tokenizer.pieces) if piece}
        return Vectors(ids, self.table[list(ids.values())])

    def __sklearn_clone__(self) -> Self:
        return type(self)(**self.get_params())

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __getstate__(self) -> dict[str, Any]:
        return self.get_params()

    def _means(self, texts: Sequence[str], facts: "_Facts") -> Floats:
        if max(map(len, texts), default=0) > facts.most_characters:
            texts = [text[: facts.most_characters] for text in texts]
        ids = self.tokenizer.encode_batch(texts, False, True, threads=self.threads)
        wanted = ids.values != facts.unknown
        for row in np.flatnonzero(ids.lengths > (self.max_length or np.inf)):
            wanted[ids.offsets[row] + self.max_length : ids.offsets[row + 1]] = False
        ids = ids if wanted.all() else kept(ids, wanted)
        scales, threads = 1 / np.maximum(ids.lengths, 1), thread_count(self.threads)
        return weighted_sums(facts.rows, ids, None, scales, threads, self.normalize)

    def _facts(self) -> "_Facts":
        facts: _Facts | None = vars(self).get("_checked")
        if not (
            facts
            and facts.tokenizer is self.tokenizer
            and facts.table is self.table
            and facts.max_length == self.max_length
        ):
            facts = self._checked = _Facts(self.tokenizer, self.table, self.max_length)
        return facts


class _Facts:
    """What follows from some settings, once they are checked."""

    def __init__(self, tokenizer: Tokenizer, table: Floats, max_length: int | None) -> None:
        if max_length is not None:
            check_integer("max_length", max_length, 1)
        if np.ndim(table) != 2 or len(table) < tokenizer.vocab_size or not table.shape[1]:
            raise InputError(f"the table needs a row for each of {tokenizer.vocab_size:,} ids")
        self.tokenizer, self.table, self.max_length = tokenizer, table, max_length
        self.rows, model = as_table(table), tokenizer.to_dict()["model"]
        unknown = tokenizer.vocabulary.get(model.get("unk_token"), model.get("unk_id"))
        self.unknown: int = -1 if unknown is None else unknown
        piece_length = int(statistics.median(map(len, tokenizer.vocabulary)))
        self.most_characters = max_length * piece_length if max_length else sys.maxsize


def _table(source: Location, sibling: Sibling) -> Floats:
    """Each token's row, with vocabulary quantization undone and its weight applied."""
    from safetensors.numpy import load_file

    tensors: dict[str, Array] = {}
    if file := sibling("model.safetensors"):
        with reading_errors(file):
            tensors = load_file(file)
    table: Any = tensors.get("embeddings", tensors.get("embedding.weight"))
    if table is None:
        raise InputError(f"{source} is no model2vec model: it has no table named embeddings")
    try:
        table = table[tensors.get("mapping", slice(None))]
        rows = aligned_zeros(table.shape, np.float32)
        np.multiply(table, tensors.get("weights", np.ones(1))[:, None], out=rows)
    except (IndexError, ValueError):
        raise InputError(f"{source} is damaged: its tensors do not fit together") from None
    if not np.isfinite(rows).all():
        raise InputError(f"{source} is damaged: its table holds NaN or infinity")
    return rows
