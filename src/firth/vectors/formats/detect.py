"""Telling word2vec's two formats and GloVe's apart, and from files that are none of them."""

import codecs
import os
import re
from collections.abc import Iterator
from functools import partial
from io import BufferedReader
from itertools import chain

from firth.errors import InputError
from firth.vectors.formats import binary, text
from firth.vectors.formats.contents import BLOCK_BYTES, Contents, Header
from firth.vectors.formats.text_rows import lacks_words, usual_dim
from firth.vectors.table import MAX_DIM

_HEADER = re.compile(rb"\s*+(\d{1,18})[ \t]+(\d{1,18})[ \t]*+(?:\r?\n|\r|\Z)")
_ENDS_IN_NUMBER = re.compile(rb"[\s,;][-+.,\deE]*\d\.?\s*\Z")
_HOLDS_NUMBER = re.compile(rb"\s[-+.]*\d")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_BYTES_A_NUMBER = 10

_OTHER_FILES = {
    rb"\x80[\x02-\x05][c\x95]": (
        "is a Python pickle, such as gensim's own format, which could run code if opened. If you "
        "trust it, load it and call Vectors.from_gensim, which keeps counts and n-grams, or "
        "export it with: m = gensim.utils.SaveLoad.load({name!r}); "
        "getattr(m, 'wv', m).save_word2vec_format('vectors.bin', binary=True)"
    ),
    rb"\x93NUMPY": "is a NumPy array, with no words; use Vectors(words, numpy.load({name!r}))",
    rb"\xff\xfe|\xfe\xff": "is UTF-16 text; save it as UTF-8",
    rb"version https://git-lfs": "is a Git LFS pointer; fetch the file with git lfs pull",
    rb"(?i)\s*<(?:!doctype )?html[^>\n]*>\s*<": "is a web page; download the file itself",
    rb"\s*\Z": "is empty",
}


def read(stream: BufferedReader, name: str, limit: int | None) -> Contents:
    size = os.fstat(stream.fileno()).st_size if stream.seekable() else None
    head = stream.read(BLOCK_BYTES).removeprefix(codecs.BOM_UTF8)
    for signature, explanation in _OTHER_FILES.items():
        if re.match(signature, head):
            raise InputError(f"{name} {explanation.format(name=name)}")
    found = _HEADER.match(head)
    header = Header(int(found[1]), int(found[2])) if found else None
    header_line = found[0] if found else b""
    body = head[len(header_line) :]
    blocks: Iterator[bytes] = chain([body], iter(partial(stream.read, BLOCK_BYTES), b""))
    sample = _first_lines(body)

    if header:
        _check_dim(name, header.dim)
        is_text = _is_text(sample)
        least = min(header.rows, limit or header.rows) * header.dim * (2 if is_text else 4)
        # A small text file is read all the same, as the line of a short row says more.
        if size is not None and size < least and (size > BLOCK_BYTES or not is_text):
            raise header.cut_off(name, f"only {size:,} bytes")
        if not is_text:
            return binary.read(blocks, name, header, limit)
    dim = header.dim if header else _headerless_dim(name, sample)
    if b"\n" not in head.rstrip():
        blocks = (block.replace(b"\r", b"\n") for block in blocks)
    expected = header.rows * dim * _BYTES_A_NUMBER if header else size or 0
    if limit is not None:
        expected = min(expected, limit * dim * _BYTES_A_NUMBER)
    first_line = len(header_line.splitlines()) + 1
    return text.read(
        blocks, name, dim, header, limit, first_line=first_line, expected_bytes=expected
    )


def _first_lines(body: bytes) -> list[bytes]:
    lines = body.lstrip(b"\r\n").split(b"\n" if b"\n" in body.rstrip() else b"\r", text.SAMPLE_ROWS)
    return [line for line in lines[: text.SAMPLE_ROWS] if line.strip()]


def _is_text(sample: list[bytes]) -> bool:
    """Whether rows are text, which may have odd bytes, or floats, which may be printable."""
    if 2 * sum(bool(_ENDS_IN_NUMBER.search(line[-64:])) for line in sample) > len(sample):
        return True
    joined = b"\n".join(sample)
    is_utf8 = joined.decode(errors="ignore").encode() == joined
    return is_utf8 and not _CONTROL.search(joined) and bool(_HOLDS_NUMBER.search(joined))


def _headerless_dim(name: str, sample: list[bytes]) -> int:
    dim = usual_dim(sample)
    if not dim:
        start = sample[0][:40].decode(errors="replace")
        raise InputError(
            f"{name} is not a file of word vectors, whose rows are a word and numbers with spaces "
            f"between them: it starts with {start!r}"
        )
    if lacks_words([line.split(None, 1)[0] for line in sample]):
        raise InputError(f"{name} has numbers but no words; each row must start with its word")
    _check_dim(name, dim)
    return dim


def _check_dim(name: str, dim: int) -> None:
    if not 1 <= dim <= MAX_DIM:
        raise InputError(f"{name} has dim {dim:,}, and vectors have 1 to {MAX_DIM:,} dimensions")
