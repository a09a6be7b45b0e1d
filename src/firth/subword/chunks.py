"""Cutting a text into chunks that each fit a number of tokens."""

from collections.abc import Callable

import numpy as np

from firth.errors import InputError
from firth.subword.pipeline.trace import TracedTokens


def cut_chunks(
    text: str, traced: TracedTokens, count: Callable[[str], int], limit: int, overlap: int
) -> list[str]:
    """Cut a text into chunks of up to `limit` tokens.

    A chunk can have more tokens alone than it had in its text, so each is counted again.
    """
    budget, size = limit - count(""), len(traced.ids)
    if budget <= overlap:
        raise InputError(
            f"max_tokens must be over {limit - budget + overlap}, to leave room beside the "
            "template's tokens and the overlap"
        )
    # A cut before a token goes at the end of the last, so a space stays with its next word.
    cuts = np.r_[0, np.minimum(traced.ends[:-1], traced.starts[1:]), len(text)]
    cuts = np.maximum.accumulate(cuts)
    starts_word = np.r_[True, np.diff(traced.words) != 0, True]
    chunks, first, start, covered = [], 0, 0, 0
    while covered < len(text):
        stop = min(first + budget, max(size, 1))
        while True:
            near = max(first + overlap + 1, stop - budget // 4)
            if len(words := np.flatnonzero(starts_word[near : stop + 1])):
                stop = near + int(words[-1])
            end = int(cuts[stop])
            if end <= covered:
                end = covered + 1
            if (excess := count(text[start:end]) - limit) <= 0:
                break
            if end > covered + 1 and stop > first:
                stop = max(stop - excess, first)
            elif start < covered:
                start = covered
            else:
                raise InputError(f"the character at {covered:,} alone has more than {limit} tokens")
        chunks.append(text[start:end])
        covered, reached = end, int(np.searchsorted(cuts, end))
        first = max(reached - overlap, min(first + 1, reached))
        start = min(int(cuts[first]), end) if overlap else end
    return chunks
