"""Mistral's tekken.json: tiktoken's ranks, numbered after a block of special tokens."""

import binascii

from firth.subword.description import Description, JsonObject
from firth.subword.formats import tiktoken

# Files up to version 7 may leave their special tokens to mistral-common.
_UNLISTED_VERSIONS = {f"v{number}" for number in range(1, 8)}
_UNLISTED_TOKENS = [
    *("<unk>", "<s>", "</s>", "[INST]", "[/INST]", "[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]"),
    *("[TOOL_RESULTS]", "[/TOOL_RESULTS]", "[TOOL_CALLS]", "[IMG]", "<pad>", "[IMG_BREAK]"),
    *("[IMG_END]", "[PREFIX]", "[MIDDLE]", "[SUFFIX]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]"),
    "[TOOL_CONTENT]",
]


def is_tekken(content: Description) -> bool:
    return isinstance(content.get("config"), dict) and isinstance(content.get("vocab"), list)


def read(content: Description) -> Description:
    root = JsonObject(content)
    config = root.child("config")
    reserved = config.integer("default_num_special_tokens")
    size = config.integer("default_vocab_size", low=reserved, high=reserved + len(content["vocab"]))
    if content.get("special_tokens") is None and config.get("version", str) in _UNLISTED_VERSIONS:
        names = dict(enumerate(_UNLISTED_TOKENS))
    else:
        listed = root.children("special_tokens")
        names = {e.integer("rank", high=reserved - 1): e.get("token_str", str) for e in listed}
    tokens = []
    for rank, entry in enumerate(content["vocab"][: size - reserved]):
        try:
            tokens.append(binascii.a2b_base64(entry["token_bytes"], strict_mode=True))
            is_in_order = entry["rank"] == rank
        except (KeyError, TypeError, ValueError):
            is_in_order = False
        if not is_in_order:
            raise root.error(f"vocab[{rank}]", f"must have the rank {rank} and base64 token_bytes")
    special = {names.get(number, f"<SPECIAL_{number}>"): number for number in range(reserved)}
    ids = list(range(reserved, size))
    return tiktoken.describe(tokens, ids, config.get("pattern", str), special)
