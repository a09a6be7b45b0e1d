"""The versions of tokenizer.json: the fields that each has, and "2.0" in the terms of "1.0"."""

import reprlib
from collections.abc import Collection, Mapping
from typing import Any

from firth.errors import InputError
from firth.subword.description import STAGES, Description, JsonObject
from firth.subword.formats.components import byte_level, metaspace, replace, sequence, template
from firth.subword.patterns import PATTERNS, to_oniguruma

_ROOT = {"version", "truncation", "padding", "added_tokens", "model", *STAGES}
_ADDED = {"id", "content", "single_word", "lstrip", "rstrip", "normalized", "special", "verbatim"}
_MODEL = {
    *("type", "vocab", "merges", "dropout", "unk_token", "unk_id", "fuse_unk", "byte_fallback"),
    *("continuing_subword_prefix", "end_of_word_suffix", "max_input_chars_per_word"),
    "ignore_merges",
    # firth's own
    *("dialect", "hidden", "favoured", "merge_ranks", "detached_suffix", "unlisted"),
}
_STEPS = {
    "Append": {"append"},
    "BPEDecoder": {"suffix"},
    "BertNormalizer": {"clean_text", "handle_chinese_chars", "strip_accents", "lowercase"},
    "BertProcessing": {"cls", "sep"},
    "ByteLevel": {"add_prefix_space", "trim_offsets", "use_regex"},
    "CTC": {"pad_token", "word_delimiter_token", "cleanup"},
    "CharDelimiterSplit": {"delimiter"},
    "Digits": {"individual_digits"},
    "FixedLength": {"length"},
    "Metaspace": {"replacement", "str_rep", "add_prefix_space", "prepend_scheme", "split"},
    "Precompiled": {"precompiled_charsmap", "longest_match", "protected"},
    "Prepend": {"prepend"},
    "Punctuation": {"behavior"},
    "Replace": {"pattern", "content", "from_first"},
    "RobertaProcessing": {"cls", "sep", "trim_offsets", "add_prefix_space"},
    "Split": {"pattern", "behavior", "invert"},
    "Strip": {"strip_left", "strip_right", "content", "start", "stop"},
    "TemplateProcessing": {"single", "pair", "special_tokens"},
    "WordPiece": {"prefix", "cleanup"},
}


def read(description: Description) -> Description:
    """A description of either version as one of "1.0". An unknown field may change the ids."""
    if not isinstance(description, Mapping):
        raise InputError(
            f"a tokenizer's description is an object, not a {type(description).__name__}"
        )
    root = JsonObject(description)
    if root.choice("version", {"1.0": False, "2.0": True}, "1.0"):
        root = JsonObject(description := _from_version_2(root))
    _check_fields(root.child("model"), _MODEL)
    _check_fields(root, _ROOT)
    for token in root.children("added_tokens", []):
        _check_fields(token, _ADDED)
    for stage in STAGES:
        for step in root.components(stage):
            _check_fields(step, {"type", *_STEPS.get(step.get("type", str), ())})
    return description


def _check_fields(node: JsonObject, known: Collection[str]) -> None:
    for name, value in node.fields.items():
        if name not in known and value is not None:
            raise node.error(name, "is a field that firth does not know; it may change the ids")


def _from_version_2(root: JsonObject) -> Description:
    model = root.child("model")
    steps = {
        stage: [_with_plain_pattern(step) for step in root.components(stage)] for stage in STAGES
    }
    splits, prefix_space = steps["pre_tokenizer"], False
    for step in root.components("piece_normalizer", "normalizer"):
        if step.choice("type", {"Metaspace": False, "PrefixSpace": True}):
            _check_fields(step, {"type"})
            prefix_space = True
        else:
            _add_metaspace(step, steps)
    if model.get("byte_level", bool, False):
        is_gpt2 = bool(splits) and splits[-1] == _GPT2_SPLIT and not (prefix_space and splits[1:])
        if prefix_space and len(splits) > is_gpt2:
            raise root.error("piece_normalizer", "is supported only before GPT-2's split, or none")
        splits[len(splits) - is_gpt2 :] = [byte_level(is_gpt2, prefix_space)]
    elif prefix_space:
        raise root.error("piece_normalizer", "is supported only for a byte-level model")

    pieces = _pieces_by_id(root)
    steps["post_processor"] = [
        _template(step, pieces)
        if step.fields["type"] == "TemplateProcessing"
        else dict(step.fields)
        for step in root.components("post_processor")
    ]
    return {
        **_without(root, "piece_normalizer", "role_to_token"),
        "version": "1.0",
        "added_tokens": [_without(token, "control") for token in root.children("added_tokens", [])],
        "model": _without(model, "byte_level"),
        **{stage: sequence(stage, listed) for stage, listed in steps.items()},
    }


_GPT2_SPLIT = {
    "type": "Split",
    "pattern": {"Regex": PATTERNS["gpt2"]},
    "behavior": "Isolated",
    "invert": False,
}


def _without(node: JsonObject, *names: str) -> Description:
    return {name: value for name, value in node.fields.items() if name not in names}


def _with_plain_pattern(step: JsonObject) -> Description:
    """A step with its regular expression as a string in Oniguruma's syntax."""
    fields = dict(step.fields)
    if step.get("type", str) == "Split":
        fields = {"behavior": "Isolated", "invert": False, **fields}
    if isinstance(step.get("pattern", dict, {}).get("Regex"), dict):
        regex = step.child("pattern").child("Regex")
        _check_fields(regex, {"pattern", "syntax"})
        syntaxes: dict[str, Any] = {"fancy_regex": to_oniguruma, "oniguruma": str}
        translate = regex.choice("syntax", syntaxes, "fancy_regex")
        fields["pattern"] = {"Regex": translate(regex.get("pattern", str))}
    return fields


def _add_metaspace(node: JsonObject, steps: Mapping[str, list[Description]]) -> None:
    _check_fields(node, {"type", "replacement", "prepend", "whitespace_match"})
    mark = node.character("replacement")
    scheme = node.choice("prepend", {name: name for name in ("always", "first", "never")})
    splits = steps["pre_tokenizer"]
    at_mark = {"pattern": {"String": mark}, "behavior": "MergedWithNext"}
    cuts = bool(splits) and splits[0] == _GPT2_SPLIT | at_mark
    splits[:cuts] = [metaspace(scheme, cuts, mark)]
    if node.choice("whitespace_match", {"only_space": False, "any_unicode": True}, "only_space"):
        if cuts and scheme == "always":
            splits.insert(0, {"type": "WhitespaceSplit"})
        else:
            steps["normalizer"].append(replace(r"\A\s+|\s+\z", "", "Regex"))
            steps["normalizer"].append(replace(rf"\s+(?:\x{{{ord(mark):x}}})?", mark, "Regex"))


def vocabulary_of(model: JsonObject) -> tuple[dict[str, int], int]:
    """The ids of an unchecked model's pieces, and the id of the first token that is added."""
    if not isinstance(listed := model.fields.get("vocab"), list):
        return model.get("vocab", dict), len(model.fields["vocab"])
    entries = enumerate(listed)
    return {str(e[0]): n for n, e in entries if isinstance(e, list) and e}, len(listed)


def _pieces_by_id(root: JsonObject) -> dict[int, str]:
    vocabulary, _ = vocabulary_of(root.child("model"))
    pieces = {number: piece for piece, number in vocabulary.items() if type(number) is int}
    added = root.children("added_tokens", [])
    return pieces | {token.integer("id"): token.get("content", str) for token in added}


def _template(node: JsonObject, pieces: Mapping[int, str]) -> Description:
    _check_fields(node, {"type", "single", "pair"})
    forms: list[list[tuple[str, int]]] = []
    ids: dict[str, int] = {}
    for name in ("single", "pair"):
        forms.append([])
        for item in node.children(name):
            _check_fields(item, {"seq", "ids", "type_id"})
            names = [f"${item.get('seq', str)}"] if "seq" in item.fields else []
            for number in [] if names else item.get("ids", list):
                if type(number) is not int or number not in pieces:
                    raise item.error("ids", f"has {reprlib.repr(number)}, which is not an id")
                names.append(pieces[number])
                ids[pieces[number]] = number
            forms[-1] += [(name, item.integer("type_id", 0)) for name in names]
    return template(forms[0], forms[1], ids)
