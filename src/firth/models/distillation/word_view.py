"""A teacher's view of a vocabulary, for the recipe to join to the corpus's own."""

import numpy as np

from firth.arrays import Array
from firth.core.filtering import row_counts
from firth.core.progress import progress_bar
from firth.errors import InputError
from firth.io.files import Location
from firth.models.joining import View
from firth.models.settings.vectors import Word2VecSettings
from firth.subword.tokenizer import Tokenizer
from firth.vectors.measures import unit
from firth.vectors.sentence_transformer import SentenceTransformer, is_static_model

_BLOCK = 4096
_CUT_SHARE = 0.2
"""Of the weight, for a word that is cut into pieces: the teacher knows little but its spelling."""


def load_teacher(source: Location, model: Word2VecSettings) -> SentenceTransformer:
    """Load it now, so that a wrong name is found before the training."""
    if is_static_model(source):
        raise InputError(f"{source} is no transformer, and so cannot be a teacher")
    threads = 1 if model.reproducible else model.threads
    teacher = SentenceTransformer(source, model.device, threads, quick=not model.reproducible)
    teacher.transform([])
    return teacher


def teacher_view(
    teacher: SentenceTransformer, words: list[str], weight: float, progress: bool
) -> View:
    """The teacher's answer to each word alone, less what all answers share."""
    texts, blocks = [word.replace("_", " ") for word in words], []
    with progress_bar("The teacher reads", len(texts), progress) as advance:
        for start in range(0, len(texts), _BLOCK):
            blocks.append(unit(teacher.transform(texts[start : start + _BLOCK])))
            advance(len(blocks[-1]))
    rows = np.concatenate(blocks)
    rows -= rows.mean(0)
    return View(rows, weight * _familiarity(teacher.tokenizer, texts))


def _familiarity(tokenizer: Tokenizer, texts: list[str]) -> Array:
    """1 for a word that is one piece, and 0 for one with a character that the teacher lacks."""
    ids = tokenizer.encode_batch([f" {text}" for text in texts], False)
    # In scripts without spaces, SentencePiece's space is a piece of its own.
    pieces = row_counts(ids.values != tokenizer.vocabulary.get("▁"), ids.offsets)
    unknown = row_counts(ids.values == tokenizer.unknown_id, ids.offsets)
    is_whole = pieces <= [len(text.split()) for text in texts]
    return np.select([(unknown > 0) | (pieces == 0), is_whole], [0, 1], _CUT_SHARE)
