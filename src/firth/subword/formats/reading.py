"""Reading every format as a description in the schema of tokenizer.json."""

import codecs
import json
import re
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from firth.errors import InputError
from firth.io.files import Location
from firth.io.kinds import SENTENCEPIECE, TIKTOKEN
from firth.io.streams import display_name, open_input
from firth.subword.description import Description, JsonObject
from firth.subword.formats import lists, schema, sentencepiece, sources, tekken, tiktoken
from firth.subword.formats.classes import GENERIC, find_class, role_token
from firth.subword.formats.components import LoadOptions
from firth.subword.formats.pretrained import (
    CHAT_TEMPLATE,
    CONFIG,
    JSON_FILES,
    ModelSettings,
    Pretrained,
    assemble,
)
from firth.subword.formats.sources import Sibling

Built = TypeVar("Built")

MAX_BYTES = 1 << 29
_CHUNK = 1 << 22
_NO_OPTIONS = LoadOptions(None, None, None)

_JSON = re.compile(rb'\s*\{\s*(?:"|\}\s*\Z|\Z)')
_GGUF = re.compile(rb"GGUF[\0-\x09]\0\0")
_MERGES = re.compile(rb"\s*(?:#version|\S+ \S+ *(?:[\r\n]|\Z))")


def read(
    source: Location,
    build: Callable[[Description, Mapping[str, Any]], Built],
    options: LoadOptions = _NO_OPTIONS,
    revision: str | None = None,
) -> Built:
    """Build something from a tokenizer's description and settings.

    A folder or a hub name is read as AutoTokenizer reads it, and one file as its own library does.
    """
    file, settings = source, None
    if sibling := sources.model_files(source, revision):
        settings = _settings(source, sibling)
        chosen = settings and settings.tokenizer_class
        names = ["tokenizer.json", *chosen.files] if chosen else sources.FILE_NAMES
        file = sources.first_file(source, sibling, names)
    data = _content(file)
    with _naming(file):
        return build(*_describe(data, file, sibling or sources.beside(file), settings, options))


@contextmanager
def _naming(file: Location) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{display_name(file)}: {error}") from None


def _settings(source: Location, sibling: Sibling) -> ModelSettings | None:
    with ThreadPoolExecutor() as pool:  # On the hub, each is a request.
        template, *files = pool.map(sibling, [CHAT_TEMPLATE, *JSON_FILES])
    contents = {}
    for name, file in zip(JSON_FILES, files, strict=True):
        if file:
            data = _content(file)
            with _naming(file):
                contents[name] = _json(data)
    with _naming(source):
        settings = ModelSettings.of(contents, _text(_content(template)) if template else None)
    return settings if any(settings) else None


def _describe(
    data: bytes,
    file: Location,
    sibling: Sibling,
    settings: ModelSettings | None,
    options: LoadOptions,
) -> Pretrained:
    """The content tells the format."""
    if not data or data.isspace():
        raise InputError("the file is empty")
    if TIKTOKEN.match(data):
        _refuse_unused(options, "pattern", "special_tokens")
        if settings and settings.tokenizer_class:
            raise InputError("a tiktoken file lacks the pattern and template of the model's class")
        return Pretrained(tiktoken.read(data, options), {})
    if not any(kind.match(data) for kind in (SENTENCEPIECE, _JSON, _MERGES)):
        _refuse_unused(options, "lowercase")
        settings = _list_settings(file, sibling, settings)
        unknown = role_token(JsonObject(settings.config, CONFIG), "unk") or "[UNK]"
        if options.lowercase is not None:
            config = {**settings.config, "do_lower_case": options.lowercase}
            settings = settings._replace(config=config)
        return _from_list(lists.read_wordpiece(_text(data), unknown), settings)
    _refuse_unused(options)
    if SENTENCEPIECE.match(data):
        return _from_sentencepiece(data, settings)
    name = Path(file).name
    if _JSON.match(data):
        content = _json(data)
        if tekken.is_tekken(content):
            return _from_tekken(tekken.read(content), settings)
        if not content or not all(type(value) is int for value in content.values()):
            description = schema.read(content)
            return (
                assemble(description, settings, True) if settings else Pretrained(description, {})
            )
        partner = name.replace("vocab.json", "merges.txt").replace("encoder.json", "vocab.bpe")
        if not (merges := sibling(partner if partner != name else "merges.txt")):
            raise InputError("a vocab.json needs its merges.txt in the same folder")
        model = lists.read_byte_level(content, _text(_content(merges)))
        return _from_list(model, _list_settings(file, sibling, settings))
    partner = name.replace("merges.txt", "vocab.json").replace("vocab.bpe", "encoder.json")
    if partner != name and (vocabulary := sibling(partner)):
        model = lists.read_byte_level(_json(_content(vocabulary)), _text(data))
        return _from_list(model, _list_settings(file, sibling, settings))
    if "Ġ".encode() in data[:1000] and b"</w>" not in data:
        raise InputError("a merges.txt needs its vocab.json in the same folder")
    return Pretrained(lists.read_codes(_text(data)), {})


def _list_settings(file: Location, sibling: Sibling, known: ModelSettings | None) -> ModelSettings:
    """A list has no pipeline of its own, so it takes that of the model which it is part of."""
    if not known and sibling(CONFIG):
        known = _settings(Path(file).parent, sibling)
    return known or ModelSettings({}, [], None)


def _from_list(description: Description, settings: ModelSettings) -> Pretrained:
    if settings.tokenizer_class is GENERIC:
        raise InputError("the pipeline of this model is in its tokenizer.json; load that")
    if settings.tokenizer_class is None:
        implied = lists.implied_config(description["model"])
        chosen = find_class(implied.pop("tokenizer_class"))
        settings = ModelSettings({**implied, **settings.config}, settings.added, chosen)
    return assemble(description, settings, False)


def _from_sentencepiece(data: bytes, settings: ModelSettings | None) -> Pretrained:
    if not settings:
        return Pretrained(sentencepiece.read(data), {})
    if not (chosen := settings.tokenizer_class) or chosen is GENERIC:
        raise InputError(
            "the model names no tokenizer class that says how its pieces are numbered; "
            "for SentencePiece's own ids, name this file"
        )
    arrange = partial(chosen.arrange, JsonObject({**chosen.defaults, **settings.config}, CONFIG))
    return assemble(sentencepiece.read_vocabulary(data, arrange), settings, False)


def _from_tekken(description: Description, settings: ModelSettings | None) -> Pretrained:
    if not settings:
        return Pretrained(description, {})
    config = {"bos_token": "<s>", "eos_token": "</s>", "add_bos_token": True, **settings.config}
    return assemble(description, ModelSettings(config, settings.added, GENERIC), False)


def _refuse_unused(options: LoadOptions, *used: str) -> None:
    for name, value in options._asdict().items():
        if value is not None and name not in used:
            raise InputError(f"{name} has no meaning for a file of this format")


def _content(file: Location) -> bytes:
    with open_input(file) as stream:
        chunks = iter(partial(stream.read, _CHUNK), b"")
        if _GGUF.match(head := next(chunks, b"")):
            raise InputError(f"{display_name(file)} is {sources.GGUF}")
        data = b"".join([head, *islice(chunks, MAX_BYTES // _CHUNK - 1)])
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
        content = msgspec.json.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        content = _python_json(data)
    if not isinstance(content, dict):
        raise InputError("the JSON is not an object")
    return content


def _python_json(data: bytes) -> Any:
    """Slower, but it names the line of a fault, and takes the `Infinity` of some configurations."""
    try:
        return json.loads(_text(data))
    except json.JSONDecodeError as error:
        position = f"line {error.lineno}, column {error.colno}"
        raise InputError(
            f"the JSON is cut off or damaged at {position}: {error.msg.removesuffix(' at')}"
        ) from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None
