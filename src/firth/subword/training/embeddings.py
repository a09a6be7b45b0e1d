"""Embeddings for a changed vocabulary, from those of a model that was trained on the old one."""

import numpy as np
from numpy.typing import ArrayLike

from firth.arrays import Array
from firth.core.strings import Strings
from firth.errors import InputError
from firth.subword.compiled import CompiledTokenizer
from firth.subword.training.draft import Draft
from firth.subword.training.vocabulary import encode_words


def initial_embeddings(new: CompiledTokenizer, old: CompiledTokenizer, rows: ArrayLike) -> Array:
    table = np.asarray(rows)
    if table.dtype.kind != "f" or not table.ndim or len(table) < old.size:
        raise InputError(
            f"the embeddings must be floats with a row for each of the old tokenizer's "
            f"{old.size:,} ids, not {table.dtype} of the shape {table.shape}"
        )
    source, target = Draft(old.completed()), Draft(new.completed())
    if len({(d.kind, d.spelling, d.prefix, d.suffix) for d in (source, target)}) > 1:
        raise InputError(
            "the tokenizers spell their pieces differently: extend or prune the old one, "
            "or train the new one like it"
        )
    result = np.empty((new.size, *table.shape[1:]), table.dtype)
    result[:] = table[: old.size].mean(axis=0, dtype=np.float64)
    shared = [piece for piece in new.vocabulary if piece in old.vocabulary]
    result[[new.vocabulary[p] for p in shared]] = table[[old.vocabulary[p] for p in shared]]

    learned = [p for p in target.ids if p not in old.vocabulary and p not in target.reserved]
    words = Strings.encode([piece.removesuffix(target.suffix) for piece in learned])
    for piece, ids in zip(learned, encode_words(source, words, False).tolist(), strict=True):
        if known := [number for number in ids if number >= 0]:
            result[target.ids[piece]] = table[known].mean(axis=0, dtype=np.float64)
    return result
