"""A model's tokenizer as AutoTokenizer puts it together, from a vocabulary and its settings."""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from firth.errors import InputError
from firth.subword.description import Description, JsonObject, steps
from firth.subword.formats.classes import (
    GENERIC,
    TokenizerClass,
    edge_template,
    find_class,
    sentinels,
)
from firth.subword.formats.components import ROLES, added_token
from firth.subword.formats.schema import vocabulary_of
from firth.subword.models import model_type

CONFIG = "tokenizer_config.json"
JSON_FILES = [CONFIG, "config.json", "special_tokens_map.json", "added_tokens.json"]
CHAT_TEMPLATE = "chat_template.jinja"
TOKEN_FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")

_LISTS = ("extra_special_tokens", "additional_special_tokens")
_EDGES = ("add_bos_token", "add_eos_token")


class ModelSettings(NamedTuple):
    """What a model's files say beside its vocabulary."""

    config: Mapping[str, Any]
    """The fields of tokenizer_config.json, with those of the older files that it replaces."""
    added: list[Description]
    """The added tokens that give way to those of tokenizer.json."""
    tokenizer_class: TokenizerClass | None

    @classmethod
    def of(cls, files: Mapping[str, Description], chat_template: str | None) -> "ModelSettings":
        """From the content of those `JSON_FILES` that exist."""
        config, model, roles, listed = (JsonObject(files.get(n, {}), n) for n in JSON_FILES)
        fields, added = dict(config.fields), []
        if "added_tokens_decoder" not in fields:
            fields |= roles.fields
            added = [
                added_token(listed.integer(content), content, special=False, normalized=True)
                for content in listed.fields
            ]
        if chat_template is not None:
            fields["chat_template"] = chat_template
        name = config.get("tokenizer_class", str, "") or model.get("tokenizer_class", str, "")
        kind = model.get("model_type", str, "")
        return cls(fields, added, find_class(name, kind) if name or kind else None)


class Pretrained(NamedTuple):
    description: Description
    config: Mapping[str, Any]
    """Settings that change no id, such as the tokens' roles and the chat template, among others."""


def assemble(shipped: Description, settings: ModelSettings, is_complete: bool) -> Pretrained:
    """A description `is_complete` if it is a tokenizer.json, and not only a vocabulary."""
    root, chosen = JsonObject(shipped), settings.tokenizer_class or GENERIC
    kind = model_type(root.child("model"))
    if chosen.model not in ("", kind):
        if not is_complete:
            raise InputError(f"this is a {kind} model, but the model's class needs {chosen.model}")
        chosen = GENERIC
    config = JsonObject({**chosen.defaults, **settings.config}, CONFIG)
    description = dict(shipped)
    if chosen.stages:
        given = _text_steps(shipped)
        charsmap = next((dict(step) for step in given if step.get("type") == "Precompiled"), None)
        stages = chosen.stages(config, charsmap)
        if _does_all(chosen, _text_steps(stages), given):
            description |= stages | {"model": shipped["model"] | stages["model"] | {"type": kind}}
        elif chosen.template is None:
            config = JsonObject(settings.config, CONFIG)  # The class is not this file's.
    vocabulary, size = vocabulary_of(root.child("model"))
    added = _added_tokens(root, settings.added, config, vocabulary, size)
    ids = _TokenIds({content: token["id"] for content, token in added.items()}, vocabulary)
    description["added_tokens"] = sorted(added.values(), key=lambda token: token["id"])
    if chosen.template:
        description["post_processor"] = chosen.template(config, ids)
    elif not is_complete:
        description["post_processor"] = edge_template(config, ids)
    done = ("added_tokens_decoder", *_EDGES)
    return Pretrained(description, {k: v for k, v in config.fields.items() if k not in done})


class _TokenIds(ChainMap[str, int]):
    def __missing__(self, token: str) -> int:
        raise InputError(f"the template needs the token {token!r}, which the vocabulary lacks")


def _text_steps(description: Description) -> list[Description]:
    return steps(description, "normalizer") + steps(description, "pre_tokenizer")


def _does_all(chosen: TokenizerClass, own: list[Description], given: list[Description]) -> bool:
    """Whether a class's stages do the work of all a file's steps.

    A model was trained with the steps that it ships, so none may be dropped.
    """
    return all(step.get("type") in chosen.supersedes or step in own for step in given)


def _added_tokens(
    root: JsonObject,
    listed: list[Description],
    config: JsonObject,
    vocabulary: Mapping[str, int],
    size: int,
) -> dict[str, Description]:
    """By content. The first to name a token gives its flags, but for `added_tokens_decoder`."""
    special = {entry.get("content", str): entry for entry in reversed([*_special_tokens(config)])}
    tokens = {
        token["content"]: token | {"normalized": token["content"] not in special}
        for token in listed
    }
    for entry in root.children("added_tokens", []):
        tokens[entry.get("content", str)] = {**entry.fields, "id": entry.integer("id")}
    for number in config.get("added_tokens_decoder", dict, {}):
        entry = config.child("added_tokens_decoder").child(number)
        if not (number.isdecimal() and len(number) < 10):
            raise entry.error("", "is not named by an id")
        tokens[entry.get("content", str)] = _token(entry, int(number), False)
    size += sum(content not in vocabulary for content in tokens)
    for entry in _special_tokens(config):
        if (content := entry.get("content", str)) not in tokens:
            tokens[content] = _token(entry, vocabulary.get(content, size), True)
            size += content not in vocabulary
        tokens[content]["special"] = True
    return tokens


def _token(entry: JsonObject, number: int, special: bool) -> Description:
    special = entry.get("special", bool, special)
    defaults = {"special": special, "normalized": not special}
    flags = {name: entry.get(name, bool, defaults.get(name, False)) for name in TOKEN_FLAGS}
    return added_token(number, entry.get("content", str), **flags)


def _special_tokens(config: JsonObject) -> Iterator[JsonObject]:
    """The tokens that the settings call special, in the order in which new ones get their ids."""
    named = {f"{role}_token": config.fields.get(f"{role}_token") for role in ROLES}
    named |= {name: value for name, value in config.fields.items() if name.endswith("_token")}
    name = next((name for name in _LISTS if config.fields.get(name)), _LISTS[0])
    if isinstance(config.fields.get(name), dict):
        named |= config.fields[name]
    else:
        named |= {f"{name}[{n}]": token for n, token in enumerate(config.get(name, list, []))}
    named |= {token: token for token in sentinels(config)}
    for name, token in named.items():
        if token and isinstance(token, str | dict):
            yield JsonObject(
                token if isinstance(token, dict) else {"content": token}, config.at(name)
            )
