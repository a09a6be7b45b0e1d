"""Reading every format as a description in the schema of tokenizer.json, and writing two."""

import codecs
import json
import os
import re
import warnings
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Literal, TypeVar

from firth.errors import FirthWarning, InputError, check_choice
from firth.io.files import Location
from firth.io.kinds import SENTENCEPIECE, TIKTOKEN
from firth.io.streams import display_name, open_input, open_output
from firth.subword.compiled import CompiledTokenizer
from firth.subword.description import JsonObject
from firth.subword.formats import lists, sentencepiece, tiktoken
from firth.subword.formats.components import Description, LoadOptions, Unit, describe_plain
from firth.subword.formats.sources import Sibling, find

__all__ = ["Format", "LoadOptions", "Unit", "describe_plain", "read", "write"]

Format = Literal["json", "tiktoken"]
Built = TypeVar("Built")

MAX_BYTES = 1 << 29
_CHUNK = 1 << 22
_NO_OPTIONS = LoadOptions(None, None, None)

_JSON = re.compile(rb'\s*\{\s*(?:"|\}\s*\Z|\Z)')
_MERGES = re.compile(rb"\s*(?:#version|\S+ \S+ *(?:[\r\n]|\Z))")


def read(
    source: Location,
    build: Callable[[Description], Built],
    options: LoadOptions = _NO_OPTIONS,
    revision: str | None = None,
) -> Built:
    """Build something from a file's description. The content tells the format."""
    file, sibling = find(source, revision)
    data = _content(file)
    try:
        return build(_describe(data, Path(file).name, sibling, options))
    except InputError as error:
        raise InputError(f"{display_name(file)}: {error}") from None


def _describe(data: bytes, name: str, sibling: Sibling, options: LoadOptions) -> Description:
    if not data or data.isspace():
        raise InputError("the file is empty")
    if TIKTOKEN.match(data):
        _refuse_unused(options, "pattern", "special_tokens")
        return tiktoken.read(data, options)
    if not any(kind.match(data) for kind in (SENTENCEPIECE, _JSON, _MERGES)):
        _refuse_unused(options, "lowercase")
        return lists.read_wordpiece(_text(data), _config(sibling), options.lowercase)
    _refuse_unused(options)
    if SENTENCEPIECE.match(data):
        return sentencepiece.read(data)
    if _JSON.match(data):
        content = _json(data)
        if not content or not all(type(value) is int for value in content.values()):
            return content
        partner = name.replace("vocab.json", "merges.txt").replace("encoder.json", "vocab.bpe")
        if not (merges := sibling(partner if partner != name else "merges.txt")):
            raise InputError("a vocab.json needs its merges.txt in the same folder")
        return lists.read_byte_level(content, _text(_content(merges)), _config(sibling))
    partner = name.replace("merges.txt", "vocab.json").replace("vocab.bpe", "encoder.json")
    if partner != name and (vocabulary := sibling(partner)):
        return lists.read_byte_level(_json(_content(vocabulary)), _text(data), _config(sibling))
    if "Ġ".encode() in data[:1000] and b"</w>" not in data:
        raise InputError("a merges.txt needs its vocab.json in the same folder")
    return lists.read_codes(_text(data))


def _refuse_unused(options: LoadOptions, *used: str) -> None:
    for name, value in options._asdict().items():
        if value is not None and name not in used:
            raise InputError(f"{name} has no meaning for a file of this format")


def _content(file: Location) -> bytes:
    with open_input(file) as stream:
        data = b"".join(islice(iter(partial(stream.read, _CHUNK), b""), MAX_BYTES // _CHUNK))
    if len(data) == MAX_BYTES:
        raise InputError(
            f"{display_name(file)} is too large for a tokenizer: {MAX_BYTES >> 20} MB or more"
        )
    return data.removeprefix(codecs.BOM_UTF8)


def _text(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise InputError(
            f"byte {error.start:,} is not UTF-8: the file is cut off, or no tokenizer"
        ) from None


def _json(data: bytes) -> dict[str, Any]:
    try:
        content = json.loads(_text(data))
    except json.JSONDecodeError as error:
        position = f"line {error.lineno}, column {error.colno}"
        raise InputError(
            f"the JSON is cut off or damaged at {position}: {error.msg.removesuffix(' at')}"
        ) from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None
    if not isinstance(content, dict):
        raise InputError("the JSON is not an object")
    return content


def _config(sibling: Sibling) -> JsonObject:
    name = "tokenizer_config.json"
    return JsonObject(_json(_content(file)) if (file := sibling(name)) else {}, name)


def write(
    compiled: CompiledTokenizer, description: Description, path: Location, format: Format | None
) -> None:
    if Path(path).is_dir():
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
        data = json.dumps(description, ensure_ascii=False).encode()
    with open_output(path) as stream:
        stream.write(data)
    if note:
        warnings.warn(note, FirthWarning, stacklevel=3)


def _differences(compiled: CompiledTokenizer) -> str:
    """Where tokenizers would encode otherwise with the saved tokenizer.json."""
    root = JsonObject(compiled.description)
    model, kinds = (
        root.child("model"),
        [p.fields["type"] for p in root.components("normalizer", "normalizers")],
    )
    if model.get("detached_suffix", bool, False):
        raise InputError(
            "tokenizer.json cannot express an end-of-word mark that is a symbol of its own"
        )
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
