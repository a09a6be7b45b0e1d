"""Telling what a file holds from its first bytes, so that no command replaces it by mistake."""

import re
import struct
from collections.abc import Iterable
from pathlib import Path

from firth.errors import InputError
from firth.io.files import Location, check_writable
from firth.io.streams import open_input

SAFETENSORS_PREFIX_BYTES = 8
FASTTEXT_MAGIC = struct.pack("<i", 793712314)
# Before it had a magic number, a file started with its dim, five counts, its loss and its model.
OLD_FASTTEXT = re.compile(rb"(?s)..\0\0(?:...\0){5}[\x01-\x03]\0\0\0[\x01-\x03]\0\0\0")
TIKTOKEN = re.compile(rb"\s*[A-Za-z0-9+/]{2}==[ \t]+\d+\s")
SENTENCEPIECE = re.compile(rb"\n[\x03-\x7f]\n[\x01-\x7f].{1,127}?[\x15\x18]", re.DOTALL)

_STORED = re.compile(rb'{"__metadata__":{"firth":"{\\"kind\\": \\"([\w -]+)')
_ROW = rb"[^ \n]++(?=[^\n]*\d\.\d)(?>(?: -?\d[-+.\de]*+){2,}) ?\r?\n"
_OTHER_FORMATS = [
    ("tokenizer", TIKTOKEN),
    ("tokenizer", SENTENCEPIECE),
    ("tokenizer", re.compile(rb'(?s)\s*{.*?"(?:added_tokens|pre_tokenizer|merges)"\s*:')),
    ("classifier", re.compile(rb"(?s)%b.{32}\x03\0\0\0" % re.escape(FASTTEXT_MAGIC))),
    ("vectors", re.compile(re.escape(FASTTEXT_MAGIC))),
    ("vectors", OLD_FASTTEXT),
    ("vectors", re.compile(rb"(?s)\d+ \d+\n[^ ]+ .{0,4096}?[\0-\x08\x0e-\x1a]")),
    ("vectors", re.compile(rb"(?:\d+ \d+ ?\r?\n|%b)%b" % (_ROW, _ROW))),
    ("safetensors", re.compile(rb'(?s).{4}\0{4}{"')),
]


def stored_kind(head: bytes) -> str | None:
    """The kind of a firth file that starts with these bytes."""
    found = _STORED.match(head, SAFETENSORS_PREFIX_BYTES)
    return found[1].decode() if found else None


def stored_kind_of(path: Path) -> str | None:
    """As `stored_kind`, for a regular file. A pipe is not opened, as it can be read only once."""
    if not path.is_file():
        return None
    with open_input(path) as stream:
        return stored_kind(stream.peek())


def file_kind(head: bytes) -> str | None:
    """The kind of model, index or tokenizer that starts with these bytes, in any known format."""
    others = (kind for kind, signature in _OTHER_FORMATS if signature.match(head))
    return stored_kind(head) or next(others, None)


def check_output(
    output: Location, inputs: Iterable[Location] = (), *, kind: str | None = None
) -> None:
    """Fail now, before a command's long work, if it cannot or should not write `output`.

    It should not if that is one of its inputs, or a model, index or tokenizer of another `kind`
    than the command writes: "vectors" or "tokenizer" in any format, or a `KIND` for `storage.save`.
    """
    if output == "-":  # Standard output.
        return
    path = Path(output).expanduser()
    check_writable(path, inputs)
    if not path.is_file():
        return
    try:
        with open_input(path.absolute()) as stream:
            found = file_kind(stream.peek())
    except InputError:  # What cannot be read is no model to lose.
        return
    if found not in (None, kind):
        raise InputError(
            f"cannot write {path}: it is a {found} file, and the output is of another kind; "
            "choose another name, or delete it first"
        )
