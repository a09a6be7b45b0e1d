"""The settings of a transformers tokenizer: a model's own, the user's, or the conventional ones."""

import copy
from collections.abc import Mapping
from typing import Any

from firth.errors import InputError
from firth.subword.compiled import CompiledTokenizer
from firth.subword.description import steps
from firth.subword.formats.classes import GENERIC
from firth.subword.formats.pretrained import ModelSettings, assemble

KEPT_SETTINGS = {
    *("chat_template", "chat_control_tokens", "response_template", "sanitize_control_tokens"),
    *("model_max_length", "max_len", "model_input_names", "padding_side", "truncation_side"),
    *("clean_up_tokenization_spaces", "split_special_tokens", "add_prefix_space"),
    "processor_class",
}
"""Those that transformers' base class takes as they are."""

USUAL_TOKENS = {
    "bos": ("<s>", "<bos>", "<|begin_of_text|>"),
    "eos": ("</s>", "<eos>", "<|end_of_text|>", "<|endoftext|>"),
    "unk": ("[UNK]", "<unk>"),
    "sep": ("[SEP]",),
    "pad": ("[PAD]", "<pad>", "<|pad|>", "<|padding|>"),
    "cls": ("[CLS]",),
    "mask": ("[MASK]", "<mask>"),
}
"""For a tokenizer that has no settings: the special tokens that have each role, by convention."""


def configured(
    compiled: CompiledTokenizer, config: Mapping[str, Any], given: Mapping[str, Any]
) -> tuple[CompiledTokenizer, dict[str, Any]]:
    """A tokenizer and its settings, with those that the user has given."""
    for name, value in given.items():
        is_token = name.endswith("_token") and isinstance(value, str | None)
        if not (is_token or name in KEPT_SETTINGS or name == "extra_special_tokens"):
            raise InputError(
                f"{name} is not a special token such as pad_token, extra_special_tokens, "
                f"or one of {', '.join(sorted(KEPT_SETTINGS))}"
            )
    config = {**(config or _usual_config(compiled)), **given}
    description = dict(compiled.description)
    if "add_prefix_space" in given:
        description |= _with_prefix_space(description, bool(given["add_prefix_space"]))
    if any(name.endswith(("_token", "_tokens", "_space")) for name in given):
        description, _ = assemble(description, ModelSettings(config, [], GENERIC), True)
        compiled = CompiledTokenizer(description)
    return compiled, config


def _usual_config(compiled: CompiledTokenizer) -> dict[str, Any]:
    config: dict[str, Any] = {
        f"{role}_token": token
        for role, tokens in USUAL_TOKENS.items()
        for token in reversed(tokens)
        if token in compiled.special
    }
    config["extra_special_tokens"] = [t for t in compiled.special if t not in config.values()]
    if any(isinstance(content, int) and type_id for content, type_id in compiled.template.pair):
        config["model_input_names"] = ["input_ids", "token_type_ids", "attention_mask"]
    return config


def _with_prefix_space(description: Mapping[str, Any], wanted: bool) -> dict[str, Any]:
    stages = {n: copy.deepcopy(description.get(n)) for n in ("pre_tokenizer", "post_processor")}
    splits = [step for step in steps(stages, "pre_tokenizer") if step["type"] == "ByteLevel"]
    if not splits:
        raise InputError("add_prefix_space can be set only for a byte-level tokenizer")
    for step in [*splits, *steps(stages, "post_processor")]:
        if step in splits or step["type"] == "RobertaProcessing":
            step["add_prefix_space"] = wanted
    return stages
