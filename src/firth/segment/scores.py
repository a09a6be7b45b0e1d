"""Scoring a segmentation against a reference."""

from collections.abc import Container, Iterable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from firth.errors import InputError


class SegmentationScores(NamedTuple):
    """A word is right if both its ends are."""

    precision: float
    recall: float
    f1: float
    unseen_recall: float | None
    """Among the reference's words that the model does not know, if there are any."""
    words: int
    unseen_words: int


def score_segmentation(
    found: Iterable[Sequence[str]],
    reference: Iterable[Sequence[str]],
    known: Container[str] | None = None,
) -> SegmentationScores:
    """Compare two splits of the same sentences. Whitespace does not count."""
    proposed = wanted = right = unseen = unseen_right = 0
    found, reference = list(found), list(reference)
    if len(found) != len(reference):
        raise InputError(f"there are {len(found):,} sentences and {len(reference):,} references")
    for number, pair in enumerate(zip(found, reference, strict=True), 1):
        ours, theirs = ([bare for w in words if (bare := "".join(w.split()))] for words in pair)
        if "".join(ours) != "".join(theirs):
            raise InputError(f"sentence {number:,} does not have the same text as its reference")
        spans = set(_spans(ours))
        proposed, wanted = proposed + len(ours), wanted + len(theirs)
        for word, span in zip(theirs, _spans(theirs), strict=True):
            is_unseen = known is not None and word not in known
            right += span in spans
            unseen += is_unseen
            unseen_right += is_unseen and span in spans
    if not wanted:
        raise InputError("the reference has no words")
    f1, unseen_recall = 2 * right / (proposed + wanted), unseen_right / unseen if unseen else None
    return SegmentationScores(right / proposed, right / wanted, f1, unseen_recall, wanted, unseen)


def _spans(words: list[str]) -> Iterable[tuple[int, int]]:
    return pairwise(accumulate(map(len, words), initial=0))
