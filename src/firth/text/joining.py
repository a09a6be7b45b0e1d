"""Joining words back into text."""

from collections.abc import Iterable

from firth.core.arguments import as_strings
from firth.core.unicode import compile_pattern
from firth.text.english import CONTRACTIONS
from firth.text.patterns import UNSPACED

_WIDE = rf"[{UNSPACED}\u3000-\u303f\uff01-\uff65]"
_FOLLOWS = compile_pattern(
    r"[.,;:!?%…\p{Pe}\p{Pf}/\-]|[.!?]+|''|(?i:n['’]t|['’](?:s|m|d|re|ve|ll))"
).fullmatch
_PRECEDES = compile_pattern(r"[\p{Ps}\p{Pi}\p{Sc}#¿¡/\-]").fullmatch
_IS_WIDE = compile_pattern(_WIDE).match
_FUSED = frozenset(CONTRACTIONS)


def join_words(words: Iterable[str]) -> str:
    """Put spaces where English would, and none beside Chinese or Japanese.

    >>> join_words(["She", "said", ",", '"', "It", "is", "n't", ".", '"'])
    'She said, "It isn\\'t."'

    This is a guess. The offsets from `words` give the exact text.
    """
    if isinstance(words, str):
        raise TypeError("join_words takes a list of words, not one string")
    parts: list[str] = []
    open_quotes: set[str] = set()
    previous, attached = "", True
    for word in filter(None, as_strings(words)):
        follows, precedes = bool(_FOLLOWS(word)), bool(_PRECEDES(word))
        if word in ("'", '"'):
            is_possessive = word == "'" and previous.endswith("s") and word not in open_quotes
            follows = is_possessive or word in open_quotes
            precedes = not follows
            if not is_possessive:
                open_quotes ^= {word}
        if not (attached or follows or _IS_WIDE(word) or f"{previous}|{word}".lower() in _FUSED):
            parts.append(" ")
        parts.append(word)
        previous, attached = word, precedes or bool(_IS_WIDE(word[-1]))
    return "".join(parts)
