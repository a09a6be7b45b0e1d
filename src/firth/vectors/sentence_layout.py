"""What a sentence-transformers folder says about its model: length limit, prompt and pooling."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from firth.errors import InputError, check_choice
from firth.io.files import Location
from firth.io.streams import reading_errors
from firth.subword.formats.sources import Sibling, beside, find, model_files

_NESTED = "0_StaticEmbedding"
# In the order in which older folders, which have a flag for each, join them.
POOLINGS = {
    "cls": "cls_token",
    "max": "max_tokens",
    "mean": "mean_tokens",
    "mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "weightedmean": "weightedmean_tokens",
    "lasttoken": "lasttoken",
}


class Module(NamedTuple):
    """A step after the pooling."""

    kind: str
    path: str
    config: dict[str, Any]


class SentenceLayout(NamedTuple):
    max_length: int | None
    lowercase: bool
    prompt: str
    pools_prompt: bool
    poolings: list[str]
    modules: list[Module]


def read_layout(name: object, sibling: Sibling) -> SentenceLayout:
    """A transformer with none of these files has the mean of its tokens, as in that library."""
    pooling: dict[str, Any] = {}
    modules = []
    for entry in read_json(sibling, "modules.json"):
        kind, path = str(entry.get("type")).rpartition(".")[2], str(entry.get("path"))
        if kind not in ("Transformer", "Pooling", "Dense", "Normalize") or ".." in path:
            raise InputError(
                f"{name} has a module {kind}, which firth cannot run: "
                "load it with sentence-transformers, and pass that object"
            )
        if kind == "Pooling":
            pooling = read_json(sibling, f"{path}/config.json")
        elif kind != "Transformer":
            config = read_json(sibling, f"{path}/config.json") if kind == "Dense" else {}
            modules.append(Module(kind, path, config))
    flagged = [mode for mode, flag in POOLINGS.items() if pooling.get(f"pooling_mode_{flag}")]
    modes = pooling.get("pooling_mode") or flagged or "mean"
    modes = [modes] if isinstance(modes, str) else list(modes)
    for mode in modes:
        check_choice(f"the pooling of {name}", mode, POOLINGS)
    own = read_json(sibling, "sentence_bert_config.json")
    shared = read_json(sibling, "config_sentence_transformers.json")
    return SentenceLayout(
        own.get("max_seq_length")
        or read_json(sibling, "tokenizer_config.json").get("model_max_length"),
        bool(own.get("do_lower_case")),
        (shared.get("prompts") or {}).get(shared.get("default_prompt_name")) or "",
        bool(pooling.get("include_prompt", True)),
        modes,
        modules,
    )


def files_of(source: Location, revision: str | None) -> Sibling:
    return model_files(source, revision) or beside(source)


def find_static(source: Location, revision: str | None = None) -> tuple[Location, Sibling]:
    """As `find`, for a model whose table and tokenizer may be in a module's own folder."""
    outer = files_of(source, revision)
    if file := outer(f"{_NESTED}/tokenizer.json"):
        return file, lambda name: outer(f"{_NESTED}/{name}") or outer(name)
    return find(source, revision)


def read_json(sibling: Sibling, name: str) -> Any:
    """A model's file, or an empty dictionary if it has none of that name."""
    file: Location | None = sibling(name)
    if file is None:
        return {}
    with reading_errors(file):
        return json.loads(Path(file).read_bytes())
