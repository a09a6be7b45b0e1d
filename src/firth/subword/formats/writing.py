"""Writing a tokenizer.json or a tiktoken file, and saying what either cannot express."""

import os
import warnings
from pathlib import Path
from typing import Literal

import msgspec

from firth.errors import FirthWarning, InputError, check_choice
from firth.io.files import Location
from firth.io.streams import open_output
from firth.subword.compiled import CompiledTokenizer
from firth.subword.description import JsonObject, steps
from firth.subword.formats import tiktoken
from firth.subword.models.unigram import Unigram

Format = Literal["json", "tiktoken"]


def write(compiled: CompiledTokenizer, path: Location, format: Format | None) -> None:
    if Path(path).expanduser().is_dir():
        path = Path(path, "tokenizer.json")
    suffixes = Path(os.fspath(path).lower()).suffixes[-2:]
    if format is None and {".model", ".txt"} & {*suffixes[-1:]}:
        raise InputError(
            f"firth writes .json and .tiktoken files, not {suffixes[-1]}; rename it or set format"
        )
    format = format or ("tiktoken" if ".tiktoken" in suffixes else "json")
    check_choice("format", format, ["json", "tiktoken"])
    if format == "tiktoken":
        data, left_out = tiktoken.write(compiled)
        note = f"a tiktoken file has no place for {' or '.join(left_out)}" if left_out else ""
    else:
        note = _differences(compiled)
        data = msgspec.json.encode(compiled.completed(), enc_hook=_as_builtin)
    with open_output(path) as stream:
        stream.write(data)
    if note:
        warnings.warn(note, FirthWarning, stacklevel=3)


def _as_builtin(value: object) -> object:
    """msgspec takes no subclass of a string or a number, such as NumPy's."""
    for kind in (str, float, int):
        if isinstance(value, kind):
            return kind(value)
    raise InputError(f"a tokenizer.json cannot hold a {type(value).__name__}")


def _differences(compiled: CompiledTokenizer) -> str:
    """Where tokenizers would encode otherwise with the saved tokenizer.json."""
    model = JsonObject(compiled.description).child("model")
    kinds = [step["type"] for step in steps(compiled.description, "normalizer")]
    if model.get("detached_suffix", bool, False):
        raise InputError(
            "tokenizer.json cannot express an end-of-word mark that is a symbol of its own"
        )
    if model.get("unlisted", list, []):
        raise InputError("tokenizer.json cannot express a merge of a character that is no piece")
    if isinstance(compiled.model, Unigram) and compiled.model.has_infinite_score:
        raise InputError("tokenizer.json cannot express an infinite score")
    if "Append" in kinds:
        raise InputError("tokenizer.json cannot express a space mark at the end of the text")
    if compiled.dialect != "sentencepiece":
        return ""
    cases = {
        "combining characters": "Precompiled" in kinds,
        "splits of equal score": isinstance(model.fields["vocab"], list),
        "user-defined symbols": any(not token.special for token in compiled.added)
        or model.fields.get("favoured"),
    }
    if not (differing := [case for case, applies in cases.items() if applies]):
        return ""
    return (
        f"tokenizer.json cannot express how SentencePiece treats {' and '.join(differing)}: "
        "firth reads the file back exactly, but other libraries may give other ids there"
    )
