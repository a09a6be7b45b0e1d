"""The layout of fastText's `.bin` and `.ftz` files, for word vectors and classifiers alike."""

import math
import re
import struct
from io import BufferedReader
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from firth.analysis.analyzer import Analyzer
from firth.arrays import Array, Floats, Ids, Offsets
from firth.errors import InputError
from firth.io.kinds import FASTTEXT_MAGIC, OLD_FASTTEXT
from firth.io.storage import whole_content
from firth.text.splitters import PatternSplitter
from firth.vectors.ngrams import MAX_N
from firth.vectors.table import MAX_DIM

MAGIC = FASTTEXT_MAGIC
VERSION = 12
SETTINGS = struct.Struct("<12id")
SIZES = struct.Struct("<3i2q")
ENTRY = struct.Struct("<qb")
SHAPE = struct.Struct("<2q")
HIERARCHICAL, NEGATIVES, SOFTMAX, ONE_VS_ALL = LOSSES = range(1, 5)
CBOW, SKIPGRAM, SUPERVISED = 1, 2, 3
FASTTEXT_WORDS = Analyzer(PatternSplitter(r"[^ \t\n\r\x0b\x0c\x00]+"))

_AFTER_WORD = re.compile(rb"\0(.{%d})" % ENTRY.size, re.DOTALL)
_OLD_SIZES = struct.Struct("<3iq")
_CENTROIDS = 256
_MOST_COLUMNS_A_CODE = 300  # fastText's default is 2. It bounds what a small file unpacks to.


class FastTextArgs(NamedTuple):
    """fastText's training settings, in the order of the file."""

    dim: int
    window: int = 5
    epochs: int = 5
    min_count: int = 5
    negatives: int = 5
    word_ngrams: int = 1
    loss: int = NEGATIVES
    model: int = SKIPGRAM
    buckets: int = 0
    min_n: int = 0
    max_n: int = 0
    rate_update: int = 100
    subsample: float = 1e-4

    @property
    def has_ngrams(self) -> bool:
        return self.buckets > 0 and self.max_n >= max(self.min_n, 1)


class FastTextFile(NamedTuple):
    settings: FastTextArgs
    words: list[bytes]
    labels: list[bytes]
    counts: Offsets
    """The counts of the words, and then of the labels."""
    used: Ids
    """The buckets that have a row, in rising order."""
    word_rows: Floats
    bucket_rows: Floats
    outputs: Floats


def is_model(head: bytes) -> bool:
    """Whether a file that starts with these bytes is fastText's, of any age."""
    return head.startswith(MAGIC) or bool(OLD_FASTTEXT.match(head))


def is_supervised(head: bytes) -> bool:
    """Whether a file that starts with these bytes is one of fastText's classifiers."""
    if not head.startswith(MAGIC) or len(head) < 8 + SETTINGS.size:
        return False
    return FastTextArgs(*SETTINGS.unpack_from(head, 8)).model == SUPERVISED


def read_file(stream: BufferedReader, name: str) -> FastTextFile:
    """Read a model. Its matrices are memory-mapped, unless quantized or compressed."""
    cursor = _Cursor(stream, name)
    settings = _read_settings(cursor)
    size, words, labels, _, kept = (
        (*cursor.unpack(_OLD_SIZES), -1) if cursor.is_old else cursor.unpack(SIZES)
    )
    cursor.require(min(words, labels) >= 0 and size == words + labels, "its word counts")
    keys, counts = cursor.entries(size)
    pruning = cursor.array("<i4", max(kept, 0), 2)
    is_quantized = not cursor.is_old and cursor.flag()
    inputs = _read_matrix(cursor, is_quantized, settings.dim)
    is_quantized &= not cursor.is_old and cursor.flag()
    outputs = _read_matrix(cursor, is_quantized, settings.dim)

    buckets = settings.buckets if kept < 0 else kept
    cursor.require(len(inputs) == words + buckets, "the rows of its input matrix")
    if kept < 0:
        used, bucket_rows = np.arange(buckets, dtype=np.int32), inputs[words:]
    else:
        used, rows = pruning[np.argsort(pruning[:, 0])].T
        is_rising = (np.diff(used, prepend=-1, append=settings.buckets) > 0).all()
        cursor.require(is_rising and ((rows >= 0) & (rows < kept)).all(), "its kept buckets")
        used, bucket_rows = used.copy(), inputs[words:][rows]
    return FastTextFile(
        settings, keys[:words], keys[words:], counts, used, inputs[:words], bucket_rows, outputs
    )


class _Cursor:
    def __init__(self, stream: BufferedReader, name: str) -> None:
        self.name = name
        self.is_old = not stream.peek().startswith(MAGIC)
        """Whether the file is from before versions, pruning and quantization."""
        self._content = whole_content(stream)
        self._at = 0 if self.is_old else len(MAGIC)

    def require(self, holds: object, what: str) -> None:
        if not holds:
            raise InputError(f"{self.name} is a damaged fastText file: {what} are invalid")

    def array(self, dtype: DTypeLike, *shape: int) -> Array:
        self.require(min(shape) >= 0, "its sizes")
        start = self._at
        self._at += np.dtype(dtype).itemsize * math.prod(shape)
        if self._at > len(self._content):
            raise self._cut_off()
        return self._content[start : self._at].view(dtype).reshape(shape)

    def unpack(self, layout: struct.Struct) -> tuple[Any, ...]:
        return layout.unpack(self.array(np.uint8, layout.size).data)

    def flag(self) -> bool:
        return bool(self.array(np.uint8, 1)[0])

    def entries(self, count: int) -> tuple[list[bytes], Offsets]:
        entries = re.compile(rb"(?:[^\0]*+\0.{%d}){%d}+" % (ENTRY.size, count), re.DOTALL)
        if not (found := entries.match(self._content.data, self._at)):
            raise self._cut_off()
        self._at, parts = found.end(), _AFTER_WORD.split(found[0])
        return parts[:-1:2], np.frombuffer(b"".join(parts[1::2]), "<i8,i1")["f0"].copy()

    def _cut_off(self) -> InputError:
        return InputError(
            f"{self.name} is cut off after {len(self._content):,} bytes; copy or download it again"
        )


def _read_settings(cursor: _Cursor) -> FastTextArgs:
    version = VERSION - 1 if cursor.is_old else int(cursor.array("<i4", 1)[0])
    if version not in (VERSION - 1, VERSION):
        raise InputError(
            f"{cursor.name} has version {version} of fastText's format, and firth reads 11 and 12"
        )
    settings = FastTextArgs(*cursor.unpack(SETTINGS))
    if version < VERSION and settings.model == SUPERVISED:
        settings = settings._replace(max_n=0)
    known = settings.loss in LOSSES and settings.model in (CBOW, SKIPGRAM, SUPERVISED)
    fits = 1 <= settings.dim <= MAX_DIM and settings.buckets >= 0
    cursor.require(
        known and fits and max(settings.max_n, settings.word_ngrams) <= MAX_N, "its settings"
    )
    return settings


def _read_matrix(cursor: _Cursor, is_quantized: bool, dim: int) -> Floats:
    has_norms = is_quantized and cursor.flag()
    rows, columns = cursor.unpack(SHAPE)
    cursor.require(rows >= 0 and (columns == dim or not rows), "the sizes of its matrices")
    if not is_quantized:
        return cursor.array("<f4", rows, dim)
    codes = cursor.array(np.uint8, int(cursor.array("<i4", 1)[0]))
    matrix = _decoded(cursor, codes, rows, dim)
    if has_norms:
        with np.errstate(over="ignore", invalid="ignore"):
            matrix *= _decoded(cursor, cursor.array(np.uint8, rows), rows, 1)
    return matrix


def _decoded(cursor: _Cursor, codes: Array, rows: int, dim: int) -> Floats:
    """Read a product quantizer: each run of a few columns is one of 256 centroids."""
    own_dim, subspaces, width, last_width = cursor.array("<i4", 4).tolist()
    covers = min(subspaces, width, last_width) > 0 and (subspaces - 1) * width + last_width == dim
    cursor.require(
        covers and own_dim == dim and len(codes) == rows * subspaces, "its quantized codes"
    )
    cursor.require(dim <= _MOST_COLUMNS_A_CODE * subspaces, "its quantized codes")
    centroids = cursor.array("<f4", dim * _CENTROIDS).copy()
    matrix = np.empty((rows, dim), np.float32)
    for subspace in range(subspaces):
        first, end = subspace * width, (subspace + 1) * width if subspace < subspaces - 1 else dim
        own = centroids[first * _CENTROIDS : end * _CENTROIDS].reshape(_CENTROIDS, -1)
        matrix[:, first:end] = own.take(codes[subspace::subspaces], 0)
    return matrix
