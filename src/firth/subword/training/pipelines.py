"""The pipelines that a new tokenizer can have, as descriptions with an empty vocabulary."""

import re
from collections.abc import Sequence
from typing import Any

from firth.errors import InputError, check_choice
from firth.subword.alphabet import END_OF_WORD, SPACE
from firth.subword.description import Description, steps
from firth.subword.formats import components
from firth.subword.formats.components import (
    added_token,
    byte_level,
    replace,
    sequence,
    strip_spaces,
    unmark_spaces,
)
from firth.subword.patterns import PATTERNS

STYLES = {
    "bpe": ("bytes", "characters", "sentencepiece"),
    "superbpe": ("bytes",),
    "wordpiece": ("bert",),
    "unigram": ("sentencepiece",),
}
"""The first of each model is its default."""

# The accents of the Latin, Greek and Cyrillic scripts, and the points of Hebrew and Arabic.
# `StripAccents` would take every mark, and in other scripts a mark is a vowel or a voicing sign.
_ACCENTS = (
    r"[\x{300}-\x{337}\x{339}-\x{36f}\x{1ab0}-\x{1ace}\x{1dc0}-\x{1dff}\x{fe20}-\x{fe2f}"
    r"\x{483}-\x{487}\x{591}-\x{5bd}\x{5bf}\x{5c1}\x{5c2}\x{5c4}\x{5c5}\x{5c7}"
    r"\x{610}-\x{61a}\x{64b}-\x{65f}\x{670}]+"
)
# What BERT's `clean_text` removes, but for the joiners, which Sinhala and Persian spell with.
_CONTROLS = r"[[\p{Cc}\p{Cf}\p{Co}\x{fffd}]&&[^\t\n\r\x{200c}\x{200d}]]+"


NORMALIZERS: dict[str, list[Description]] = {
    **{form.lower(): [{"type": form}] for form in ("NFC", "NFD", "NFKC", "NFKD")},
    "lowercase": [{"type": "Lowercase"}],
    "strip-accents": [{"type": "NFD"}, replace(_ACCENTS, "", "Regex"), {"type": "NFC"}],
}

# Letters apart from other signs, as in SentencePiece, and whitespace in runs.
_MARKED_WORDS = (
    r"▁?[\p{L}\p{M}][\p{L}\p{M}\x{200c}\x{200d}]*|▁?[^▁\s\p{L}\p{M}]+[\r\n]*"
    r"|[▁\s]+(?![^▁\s])|[▁\s]+"
)
# Words and signs with single spaces between. Numbers, indentation and line ends still end them.
_SUPERWORDS = r" ?\p{N}+|[^\S\r\n]?[^\s\p{N}]+(?: [^\s\p{N}]+)*[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
# WordPiece makes a longer word unknown. In Thai or Khmer, a clause is often over BERT's 100.
_LONGEST_WORD = 1000
_SPLITS_WORDS = {"BertPreTokenizer", "CharDelimiterSplit", "Whitespace", "WhitespaceSplit"}


def new_pipeline(
    model: str,
    style: str,
    *,
    normalize: Sequence[str],
    pattern: str | None,
    special_tokens: Sequence[str],
    unknown_token: str | None,
    template: str | None,
    byte_fallback: bool,
) -> Description:
    for name in normalize:
        check_choice("normalize", name.lower(), NORMALIZERS)
    normalizers = [step for name in normalize for step in NORMALIZERS[name.lower()]]
    splits = [_split(pattern)] if pattern is not None else []
    decoders: list[Description] = [{"type": "ByteFallback"}] if byte_fallback else []
    unknown = unknown_token or ("[UNK]" if style == "bert" else "<unk>")
    options: Description = {"unk_token": unknown, "byte_fallback": byte_fallback}

    if style == "bytes":
        splits = [*(splits or [_split("firth")]), byte_level(use_regex=False)]
        decoders, options = [byte_level()], {"unk_token": unknown_token}
    elif style == "characters":
        splits = [{"type": "WhitespaceSplit"}, *splits]
        decoders.append({"type": "BPEDecoder", "suffix": END_OF_WORD})
        options["end_of_word_suffix"] = END_OF_WORD
    elif style == "bert":
        flags = {"clean_text": False, "handle_chinese_chars": True, "strip_accents": False}
        bert = {"type": "BertNormalizer", **flags, "lowercase": False}
        normalizers = [replace(_CONTROLS, "", "Regex"), bert, *normalizers]
        splits = [{"type": "WhitespaceSplit" if splits else "BertPreTokenizer"}, *splits]
        decoders = [{"type": "WordPiece", "prefix": "##", "cleanup": True}]
        options = {"unk_token": unknown, "continuing_subword_prefix": "##"}
        options["max_input_chars_per_word"] = _LONGEST_WORD
    else:
        normalizers += [{"type": "Prepend", "prepend": SPACE}, replace(" ", SPACE)]
        splits = splits or [_split(_MARKED_WORDS)]
        decoders = [*unmark_spaces(byte_fallback), strip_spaces(1)]
        options["fuse_unk"] = True

    specials = list(dict.fromkeys(special_tokens))
    if options["unk_token"] and unknown not in specials:
        specials.insert(0, unknown)
    post_processor = _post_processor(template, specials) if template is not None else None
    if model == "unigram":
        vocabulary: Any = [[token, 0.0] for token in specials]
        options = {"unk_id": specials.index(unknown), "byte_fallback": byte_fallback}
    else:
        vocabulary = {token: id for id, token in enumerate(specials)}
    kind = {"wordpiece": "WordPiece", "unigram": "Unigram"}.get(model, "BPE")
    return {
        "version": "1.0",
        "added_tokens": [added_token(id, token) for id, token in enumerate(specials)],
        "normalizer": sequence("normalizer", normalizers),
        "pre_tokenizer": sequence("pre_tokenizer", splits),
        "post_processor": post_processor,
        "decoder": sequence("decoder", decoders),
        "model": {"type": kind, **options, "vocab": vocabulary},
    }


def across_spaces(pipeline: Description) -> Description:
    """A new byte-level pipeline, changed so that pieces may span words."""
    _, bytes_step = pipeline["pre_tokenizer"]["pretokenizers"]
    return pipeline | {
        "pre_tokenizer": sequence("pre_tokenizer", [_split(_SUPERWORDS), bytes_step])
    }


def splitting_words(pipeline: Description) -> Description:
    """The pipeline to count words with.

    Llama 2 and its kind give whole texts to the model. Their trainer still keeps pieces within
    words, without which memory would follow the corpus.
    """
    splits = steps(pipeline, "pre_tokenizer")
    marks = [*steps(pipeline, "normalizer"), *splits]
    marks_spaces = any(SPACE in (step.get("content"), step.get("replacement")) for step in marks)
    if not marks_spaces or any(map(_splits_words, splits)):
        return pipeline
    return pipeline | {"pre_tokenizer": sequence("pre_tokenizer", [*splits, _split(_MARKED_WORDS)])}


def _splits_words(step: Description) -> bool:
    if step["type"] == "Metaspace":
        return bool(step.get("split", True))
    return step["type"] in _SPLITS_WORDS or "Regex" in step.get("pattern", {})


def _post_processor(template: str, specials: list[str]) -> Description:
    """Describe a template.

    A second text repeats all of the template that follows the first, as in BERT.
    """
    parts = template.split()
    if parts.count("$A") != 1 or any(part.startswith("$") and part != "$A" for part in parts):
        raise InputError(f"template must hold $A once, as in '[CLS] $A [SEP]', not {template!r}")
    tokens = [part for part in dict.fromkeys(parts) if part != "$A"]
    specials += [token for token in tokens if token not in specials]

    single = [(part, 0) for part in parts]
    second = [("$B" if part == "$A" else part, 1) for part in parts[parts.index("$A") :]]
    return components.template(single, single + second, {t: specials.index(t) for t in tokens})


def _split(pattern: str) -> Description:
    """Describe a split by a pattern. Text between the matches is kept, as words of its own."""
    if pattern.lower() not in PATTERNS and re.fullmatch(r"[\w-]{3,}", pattern):
        raise InputError(
            f"the pattern {pattern!r} matches only itself: give a regular expression for words, "
            f"or one of {', '.join(PATTERNS)}"
        )
    return components.split(PATTERNS.get(pattern.lower(), pattern))
