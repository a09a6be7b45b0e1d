"""The teacher's work, which takes nearly all of the time, and so is kept as it is done."""

import hashlib
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from firth.arrays import Array, Floats
from firth.core.progress import Advance
from firth.core.ragged import Ragged
from firth.errors import InputError
from firth.io import storage
from firth.vectors.measures import unit
from firth.vectors.sentence_transformer import SentenceTransformer

KIND, VERSION = "teacher's answers", 1
SUFFIX = ".answers"

_A_FILE = 4096


class Teaching:
    """Asks a teacher, and files each answer in a folder, where a later run finds it.

    `seconds` is the time that the answers took, in whichever run.
    """

    def __init__(self, teacher: SentenceTransformer, folder: Path, advance: Advance) -> None:
        self._teacher, self._folder, self._advance = teacher, folder, advance
        self.seconds = 0.0
        # One answer tells teachers apart, whatever their folders are called.
        self._identity = np.sign(teacher.transform(["Which teacher is this?"]).round(2)).tobytes()

    def of_pieces(self) -> Array:
        """A row for each piece of the teacher's tokenizer, alone."""
        size = self._teacher.tokenizer.vocab_size
        return self.of_ids(Ragged(np.arange(size), np.arange(size + 1)))

    def of_ids(self, ids: Ragged) -> Array:
        def ask(rows: list[list[int]]) -> Floats:
            return self._teacher.transform_ids(Ragged.from_rows(rows, np.int32))

        return self._in_files(ids.tolist(), ask)

    def of_texts(self, texts: list[str]) -> Array:
        return self._in_files(texts, self._teacher.transform)

    def _in_files(self, items: Sequence[Any], ask: Callable[[Any], Floats]) -> Array:
        starts = range(0, len(items) or 1, _A_FILE)
        return np.concatenate([self._answers(items[at : at + _A_FILE], ask) for at in starts])

    def _answers(self, items: Sequence[Any], ask: Callable[[Any], Floats]) -> Array:
        """Unit rows in float16."""
        name = hashlib.sha256(self._identity + ascii(items).encode()).hexdigest()[:32]
        file = self._folder / f"{name}{SUFFIX}"
        try:
            stored = storage.load(file, KIND, VERSION)
            rows = stored.array("rows", np.float16, [len(items), None]).copy()
            seconds = stored.field("seconds", float)
        except InputError:
            started = time.perf_counter()
            rows = unit(ask(items)).astype(np.float16)
            seconds = time.perf_counter() - started
            storage.save(file, KIND, VERSION, {"rows": rows}, {"seconds": seconds})
        self.seconds += seconds
        self._advance(seconds)
        return rows
