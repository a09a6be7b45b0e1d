"""model2vec's static sentence encoders (Tulkens and van Dongen 2024)."""

import json
import statistics
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
from numba import float32

from firth.arrays import Array, Floats, Ids, Offsets, aligned_zeros
from firth.core.embedding_bag import as_table, normalize_row, sum_rows
from firth.core.estimator import Estimator
from firth.corpus.corpus import CorpusLike, as_corpus
from firth.corpus.texts import listed_texts
from firth.errors import InputError, check_integer
from firth.io.files import Location
from firth.io.locks import locked_folder
from firth.io.storage import Part, Stored
from firth.io.streams import open_output, reading_errors
from firth.native.jit import kernel
from firth.subword.formats.sources import Sibling
from firth.subword.tokenizer import Tokenizer
from firth.vectors import Vectors
from firth.vectors.sentence_layout import find_static, read_json


@dataclass(eq=False, repr=False)
class Model2Vec(Estimator):
    """Runs model2vec's sentence encoders.

    A text's vector is the mean of the rows of its tokens, without the unknown token.

    Parameters
    ----------
    tokenizer
        Cuts texts into the tokens that have the rows.
    table
        A row for each of the tokenizer's ids.
    normalize
        Scale each result to length 1.
    max_length
        Tokens past this many are left out, as are characters past this many median pieces.
    threads
        By default, every core.
    """

    tokenizer: Tokenizer
    table: Floats
    normalize: bool = False
    max_length: int | None = 512
    threads: int | None = None

    @classmethod
    def load(cls, source: Location, *, revision: str | None = None) -> Self:
        """Read a model from its folder, or by its name on the Hugging Face hub."""
        file, sibling = find_static(source, revision)
        config = read_json(sibling, "config_sentence_transformers.json")
        config |= read_json(sibling, "config.json")
        modules = [str(module.get("type")) for module in read_json(sibling, "modules.json")]
        normalize = config.get("normalize", any(kind.endswith(".Normalize") for kind in modules))
        tokenizer = Tokenizer.load(file)
        table = _table(source, sibling)
        return cls(tokenizer, table, bool(normalize), config.get("max_length", 512))

    def fit(self, X: CorpusLike | None = None, y: None = None) -> Self:
        """There is nothing to learn."""
        return self

    def fit_transform(self, X: CorpusLike, y: None = None) -> Floats:
        """The same as `transform`."""
        return self.transform(X)

    def transform(self, X: CorpusLike) -> Floats:
        """A float32 row for each text, and zeros for one with no known token."""
        if isinstance(texts := listed_texts(X), list | tuple):
            return self._means(texts)
        blocks = (block.texts.decode() for block in as_corpus(X).blocks())
        return np.concatenate([self._means(block) for block in chain([[]], blocks)])

    def save(self, folder: Location) -> None:
        """Write a folder that model2vec and sentence-transformers load too."""
        from safetensors.numpy import save

        table, folder = self._pooling().table, Path(folder).expanduser()
        modules = ["StaticEmbedding", "Normalize"][: 1 + bool(self.normalize)]
        described = {
            "config.json": {"model_type": "model2vec", **self._settings()},
            "modules.json": [
                {
                    "idx": index,
                    "name": str(index),
                    "path": f"{index}_{name}" if index else ".",
                    "type": f"sentence_transformers.models.{name}",
                }
                for index, name in enumerate(modules)
            ],
        }
        contents = {name: json.dumps(value).encode() for name, value in described.items()}
        contents["model.safetensors"] = save({"embeddings": table})
        check_model_folder(folder)
        with locked_folder(folder):
            for name, content in contents.items():
                with open_output(folder / name) as output:
                    output.write(content)
            self.tokenizer.save(folder / "tokenizer.json")

    def stored(self) -> Part:
        """The whole model, for another's file."""
        metadata = self._settings() | {"tokenizer": self.tokenizer.to_dict()}
        return Part({"table": self._pooling().table}, metadata)

    @classmethod
    def restore(cls, stored: Stored) -> Self:
        tokenizer = Tokenizer.from_dict(stored.field("tokenizer", dict))
        table = stored.array("table", np.float32, [None, None])
        return cls(
            tokenizer, table, stored.field("normalize", bool), stored.metadata.get("max_length")
        )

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

    def _settings(self) -> dict[str, Any]:
        return {"normalize": bool(self.normalize), "max_length": self.max_length}

    def _means(self, texts: Sequence[str]) -> Floats:
        pooling, normalize = self._pooling(), bool(self.normalize)
        if max(map(len, texts), default=0) > pooling.most_characters:
            texts = [text[: pooling.most_characters] for text in texts]
        table, unknown, most = pooling.flat_table, pooling.unknown, self.max_length or sys.maxsize
        means = np.empty((len(texts), pooling.table.shape[1]), np.float32)

        def pool(first: int, stop: int, output: Any, count: int) -> None:
            _pool(table, output.ids, output.offsets, unknown, most, normalize, means[first:stop])

        self.tokenizer.visit_ids(texts, pool, self.threads)
        return means

    def _pooling(self) -> "_Pooling":
        found: _Pooling | None = vars(self).get("_checked")
        if not (
            found
            and found.tokenizer is self.tokenizer
            and found.given_table is self.table
            and found.max_length == self.max_length
        ):
            found = self._checked = _Pooling(self.tokenizer, self.table, self.max_length)
        return found


@kernel
def _pool(
    table: Floats,
    ids: Ids,
    offsets: Offsets,
    unknown: int,
    most: int,
    normalize: bool,
    means: Floats,
) -> None:
    """Average the rows of each text's first `most` ids, without `unknown`. This overwrites ids."""
    for text in range(len(means)):
        start = end = offsets[text]
        for at in range(start, start + min(offsets[text + 1] - start, most)):
            ids[end] = ids[at]
            end += ids[at] != unknown
        scale = float32(1 / max(end - start, 1))
        sum_rows(table, means.shape[1], ids, table[:0], start, end, scale, means[text])
        if normalize:
            normalize_row(means[text])


def check_model_folder(folder: Location) -> None:
    """Refuse a folder whose files would be replaced, unless it holds an earlier static model."""
    path = Path(folder).expanduser()
    if path.is_file():
        raise InputError(f"cannot write {path}: it is a file; name a folder")
    names = "config.json", "modules.json", "tokenizer.json", "model.safetensors"
    taken = [name for name in names if (path / name).exists()]
    config = read_json(lambda name: path / name, names[0]) if names[0] in taken else {}
    if taken and config.get("model_type") != "model2vec":
        raise InputError(f"cannot write {path}: its {taken[0]} is of another kind of model")


class _Pooling:
    """What follows from the settings of a `Model2Vec`, once they are checked."""

    def __init__(self, tokenizer: Tokenizer, table: Floats, max_length: int | None) -> None:
        if max_length is not None:
            check_integer("max_length", max_length, 1)
        if np.ndim(table) != 2 or len(table) < tokenizer.vocab_size or not table.shape[1]:
            raise InputError(f"the table needs a row for each of {tokenizer.vocab_size:,} ids")
        self.tokenizer, self.given_table, self.max_length = tokenizer, table, max_length
        self.table, unknown = as_table(table), tokenizer.unknown_id
        self.flat_table = self.table.reshape(-1)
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
