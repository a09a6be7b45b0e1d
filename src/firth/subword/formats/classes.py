"""transformers' tokenizer classes, each of which builds its own pipeline around a vocabulary."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from firth.errors import InputError
from firth.subword.alphabet import SPACE
from firth.subword.description import Description, JsonObject
from firth.subword.formats import components
from firth.subword.formats.components import (
    byte_level,
    metaspace,
    sequence,
    strip_spaces,
    template,
    unmark_spaces,
)
from firth.subword.patterns import PATTERNS
from firth.text.languages import language_code

TokenIds = Mapping[str, int]
ScoredPieces = list[list[Any]]


def role_token(config: JsonObject, role: str) -> str:
    """The token that has a role such as `bos`, or nothing."""
    name = f"{role}_token"
    if isinstance(config.fields.get(name), dict):
        return config.child(name).get("content", str)
    return config.get(name, str, "")


def edge_template(config: JsonObject, ids: TokenIds) -> Description | None:
    """The template that `add_bos_token` and `add_eos_token` ask for."""
    before, after = (
        [token]
        if (token := role_token(config, r)) and config.get(f"add_{r}_token", bool, False)
        else []
        for r in ("bos", "eos")
    )
    first, second = ([*before, side, *after] for side in ("$A", "$B"))
    return _template(first, first, second, ids) if before or after else None


@dataclass(frozen=True)
class TokenizerClass:
    """What a class makes of a model's files. With no fields set, it follows tokenizer.json."""

    model: str = ""
    """The type of its model."""
    files: Collection[str] = ()
    """The files that it reads in place of a tokenizer.json."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """The settings that hold unless tokenizer_config.json has others."""
    stages: Callable[[JsonObject, Description | None], Description] | None = None
    """Its stages and its model's options, given the settings and the file's Precompiled step."""
    supersedes: Collection[str] = ()
    """The types of a file's steps whose work those stages do."""
    template: Callable[[JsonObject, TokenIds], Description | None] | None = None
    arrange: Callable[[JsonObject, ScoredPieces], ScoredPieces] = lambda _, pieces: pieces
    """Its vocabulary, given that of a SentencePiece model."""


def _template(single: list[str], first: list[str], second: list[str], ids: TokenIds) -> Description:
    """A pair is `first` and then `second`, whose type is 1."""
    pair = [(name, side) for side, names in enumerate((first, second)) for name in names]
    return template([(name, 0) for name in single], pair, ids)


def _roles(**tokens: Any) -> dict[str, Any]:
    return {f"{role}_token": token for role, token in tokens.items()}


def _bert_stages(config: JsonObject, _: Description | None) -> Description:
    return {
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": config.get("tokenize_chinese_chars", bool, True),
            "strip_accents": config.fields.get("strip_accents"),
            "lowercase": config.get("do_lower_case", bool, True),
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
        "model": {
            "unk_token": role_token(config, "unk"),
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
    }


def _bert_template(config: JsonObject, ids: TokenIds) -> Description | None:
    edges = {role: role_token(config, role) for role in ("cls", "sep")}
    if not all(edges.values()):
        return None
    return {"type": "BertProcessing", **{role: [name, ids[name]] for role, name in edges.items()}}


def _roberta_template(config: JsonObject, ids: TokenIds) -> Description | None:
    edges = _bert_template(config, ids)
    return edges and edges | {
        "type": "RobertaProcessing",
        "trim_offsets": config.get("trim_offsets", bool, True),
        "add_prefix_space": config.get("add_prefix_space", bool, False),
    }


def _gpt2_stages(config: JsonObject, _: Description | None) -> Description:
    return {
        "normalizer": None,
        "pre_tokenizer": byte_level(add_prefix_space=config.get("add_prefix_space", bool, False)),
        "decoder": byte_level(),
        "model": {"unk_token": None},
    }


def _neox_stages(config: JsonObject, _: Description | None) -> Description:
    return _gpt2_stages(config, None) | {"normalizer": {"type": "NFC"}}


def _qwen_stages(config: JsonObject, _: Description | None) -> Description:
    to_bytes = byte_level(False, config.get("add_prefix_space", bool, False))
    splits = sequence("pre_tokenizer", [components.split(PATTERNS["qwen"]), to_bytes])
    return _neox_stages(config, None) | {"pre_tokenizer": splits}


def _whisper_template(config: JsonObject, ids: TokenIds) -> Description:
    language, task = config.get("language", str, "").lower(), config.get("task", str, "")
    if language and f"<|{language}|>" not in ids:
        language = language_code(language)
    timestamps = "" if config.get("predict_timestamps", bool, False) else "notimestamps"
    prompt = [f"<|{name}|>" for name in ("startoftranscript", language, task, timestamps) if name]
    end = role_token(config, "eos")
    return _template([*prompt, "$A", end], [*prompt, "$A"], ["$B", end], ids)


def _unigram_stages(charsmap: Description | None, scheme: str, unknown: int) -> Description:
    return {
        "normalizer": charsmap,
        "pre_tokenizer": sequence(
            "pre_tokenizer", [{"type": "WhitespaceSplit"}, metaspace(scheme)]
        ),
        "decoder": metaspace(scheme),
        "model": {"unk_id": unknown},
    }


def _xlm_roberta_stages(config: JsonObject, charsmap: Description | None) -> Description:
    scheme = "always" if config.get("add_prefix_space", bool, True) else "never"
    return _unigram_stages(charsmap, scheme, 3)


def _xlm_roberta_template(config: JsonObject, ids: TokenIds) -> Description:
    start, end = role_token(config, "bos"), role_token(config, "eos")
    return _template([start, "$A", end], [start, "$A", end, end, "$B", end], [], ids)


def _fairseq_order(config: JsonObject, pieces: ScoredPieces) -> ScoredPieces:
    *first, mask = ([role_token(config, r), 0.0] for r in ("bos", "pad", "eos", "unk", "mask"))
    return [*first, *pieces[3:], mask]


def _t5_template(config: JsonObject, ids: TokenIds) -> Description:
    end = role_token(config, "eos")
    return _template(["$A", end], ["$A", end, "$B", end], [], ids)


def sentinels(config: JsonObject) -> list[str]:
    """T5's tokens for masked spans."""
    return [f"<extra_id_{number}>" for number in range(config.integer("extra_ids", 0))]


def _with_sentinels(config: JsonObject, pieces: ScoredPieces) -> ScoredPieces:
    return pieces + [[name, 0.0] for name in reversed(sentinels(config))]


def _llama_stages(config: JsonObject, _: Description | None) -> Description:
    prepends = config.get("add_prefix_space", bool, True)
    scheme = "always" if config.get("legacy", bool, False) else "first"
    return {
        "normalizer": None,
        "pre_tokenizer": metaspace(scheme if prepends else "never", split=False),
        "decoder": sequence("decoder", unmark_spaces() + [strip_spaces(1)] * prepends),
        "model": {"unk_token": None, "fuse_unk": True, "byte_fallback": True},
    }


def _gemma_stages(config: JsonObject, _: Description | None) -> Description:
    return {
        "normalizer": components.replace(" ", SPACE),
        "pre_tokenizer": None,
        "decoder": sequence("decoder", unmark_spaces()),
        "model": {"unk_token": role_token(config, "unk"), "fuse_unk": True, "byte_fallback": True},
    }


_END = "<|endoftext|>"
_FAIRSEQ_ROLES = _roles(
    bos="<s>", eos="</s>", sep="</s>", cls="<s>", unk="<unk>", pad="<pad>", mask="<mask>"
)
_BERT_ROLES = _roles(unk="[UNK]", sep="[SEP]", pad="[PAD]", cls="[CLS]", mask="[MASK]")
_SENTENCEPIECE_STEPS = {"Precompiled", "Replace", "Strip", "WhitespaceSplit", "Metaspace"}

GENERIC = TokenizerClass(files=["tekken.json", "tokenizer.model"])
_DISTILBERT = TokenizerClass(
    "WordPiece",
    ["vocab.txt"],
    _BERT_ROLES,
    _bert_stages,
    {"BertNormalizer", "BertPreTokenizer"},
    _bert_template,
)
_BERT = replace(
    _DISTILBERT,
    defaults=_BERT_ROLES | {"model_input_names": ["input_ids", "token_type_ids", "attention_mask"]},
)
_MPNET = replace(
    _DISTILBERT,
    defaults=_FAIRSEQ_ROLES | _roles(unk="[UNK]", mask={"content": "<mask>", "lstrip": True}),
    template=_roberta_template,
)
_GPT2 = TokenizerClass(
    "BPE", ["vocab.json"], _roles(bos=_END, eos=_END, unk=_END), _gpt2_stages, {"ByteLevel"}
)
_ROBERTA = replace(_GPT2, defaults=_FAIRSEQ_ROLES, template=_roberta_template)
_NEOX = replace(_GPT2, defaults={**_GPT2.defaults, "pad_token": "<|padding|>"}, stages=_neox_stages)
_QWEN = replace(_GPT2, defaults=_roles(eos=_END, unk=_END, pad=_END), stages=_qwen_stages)
_XLM_ROBERTA = TokenizerClass(
    "Unigram",
    ["sentencepiece.bpe.model"],
    _FAIRSEQ_ROLES,
    _xlm_roberta_stages,
    _SENTENCEPIECE_STEPS,
    _xlm_roberta_template,
    _fairseq_order,
)
_T5 = TokenizerClass(
    "Unigram",
    ["spiece.model"],
    _roles(eos="</s>", unk="<unk>", pad="<pad>") | {"extra_ids": 100},
    lambda _, charsmap: _unigram_stages(charsmap, "always", 2),
    _SENTENCEPIECE_STEPS,
    _t5_template,
    _with_sentinels,
)
_LLAMA = TokenizerClass(
    "BPE",
    ["tokenizer.model"],
    _roles(bos="<s>", eos="</s>", unk="<unk>") | {"padding_side": "left"},
    _llama_stages,
    {"Prepend", "Replace", "Metaspace"},
)
_GEMMA = TokenizerClass(
    "BPE",
    [],
    _roles(bos="<bos>", eos="<eos>", unk="<unk>", pad="<pad>", mask="<mask>")
    | {"padding_side": "left"},
    _gemma_stages,
)

_CLASSES = {
    **dict.fromkeys(["PreTrained", "TokenizersBackend", "Bloom"], GENERIC),
    **dict.fromkeys(["Bert", "ConvBert", "Electra", "MobileBert", "SqueezeBert"], _BERT),
    **dict.fromkeys(["Roberta", "Bart", "LED", "Longformer"], _ROBERTA),
    "DistilBert": _DISTILBERT,
    "Gemma": _GEMMA,
    "GPT2": _GPT2,
    "GPTNeoX": _NEOX,
    "Llama": _LLAMA,
    "MPNet": _MPNET,
    "Qwen2": _QWEN,
    "T5": _T5,
    "Whisper": replace(_GPT2, template=_whisper_template),
    "XLMRoberta": _XLM_ROBERTA,
}

# By the `model_type` of config.json: the class of a model that names none.
_USUAL_CLASSES = {
    **dict.fromkeys(["bert", "convbert", "distilbert", "electra", "ernie", "squeezebert"], _BERT),
    **dict.fromkeys(["bart", "data2vec-text", "led", "longformer", "roberta"], _ROBERTA),
    **dict.fromkeys(["codegen", "gpt2", "gpt_neo", "gptj", "opt", "phi", "starcoder2"], _GPT2),
    **dict.fromkeys(["gpt_neox", "mamba", "mpt", "olmo", "rwkv"], _NEOX),
    **dict.fromkeys(["gemma", "gemma2", "gemma3", "gemma3_text"], _GEMMA),
    **dict.fromkeys(["qwen2_moe", "qwen3", "qwen3_moe"], _QWEN),
    **dict.fromkeys(["mt5", "switch_transformers", "t5"], _T5),
    **dict.fromkeys(["bloom", "falcon", "llama", "model2vec"], GENERIC),
    "mobilebert": _BERT,
    "mpnet": _MPNET,
    "whisper": _CLASSES["Whisper"],
    "xlm-roberta": _XLM_ROBERTA,
}
# For these, AutoTokenizer disregards the class that the model names.
_FIXED_CLASSES = {
    **dict.fromkeys(["glm", "glm4", "gpt_bigcode", "granite", "granitemoe", "jamba"], GENERIC),
    **dict.fromkeys(["llava", "llava_next", "ministral", "mistral", "mistral3"], GENERIC),
    **dict.fromkeys(["mixtral", "modernbert", "nemotron", "olmo2", "olmo3", "phi3"], GENERIC),
    **dict.fromkeys(["phimoe", "pixtral", "smolvlm", "stablelm", "umt5"], GENERIC),
    "qwen2": _QWEN,
}


def find_class(name: str, model_type: str = "") -> TokenizerClass:
    """The class that AutoTokenizer takes, given the one that a model names, if any."""
    found = _FIXED_CLASSES.get(model_type) or (
        _CLASSES.get(name.removesuffix("Fast").removesuffix("Tokenizer"))
        if name
        else _USUAL_CLASSES.get(model_type)
    )
    if found is None:
        subject = f"the tokenizer class {name}" if name else f"the tokenizer of {model_type} models"
        raise InputError(
            f"firth does not know {subject}, which may change the ids of the model's files; "
            "for those of tokenizer.json or a SentencePiece model alone, name that file"
        )
    return found
