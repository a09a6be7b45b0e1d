"""Smaller versions of a tokenizer, to compare how the fit grows with the vocabulary."""

from collections.abc import Sequence

from firth.errors import check_integer
from firth.subword.tokenizer import Tokenizer
from firth.subword.training.draft import Draft

_CURVE_START = 1000


def smaller_tokenizers(
    tokenizer: Tokenizer, sizes: Sequence[int] | None = None
) -> dict[int, Tokenizer]:
    """The tokenizer cut down to each size; by default to a half, a quarter, and so on.

    BPE and WordPiece lose their last pieces, which gives what training for that size would have.
    Unigram loses its least probable pieces, which does a little worse than training would.
    """
    description = tokenizer.to_dict()
    alphabet, learned = _alphabet_and_learned(Draft(description))
    least = len(Draft(description).reserved) + len(alphabet)
    most = least + len(learned)
    if sizes is None:
        halves = (most >> step for step in range(1, most.bit_length()))
        sizes = [
            most,
            *(size for size in halves if size >= max(least, min(_CURVE_START, most // 8))),
        ]
    smaller = {}
    for size in sizes:
        check_integer("a size on the curve", size, least, most)
        draft = Draft(description)
        draft.keep(alphabet + learned[: size - least])
        smaller[size] = Tokenizer.from_dict(draft.description())
    return dict(sorted(smaller.items()))


def _alphabet_and_learned(draft: Draft) -> tuple[list[str], list[str]]:
    """The pieces that every size has, and the others in the order in which they are kept."""
    pieces = [p for p in sorted(draft.ids, key=draft.ids.__getitem__) if p not in draft.reserved]
    learned = [piece for piece in pieces if draft.length(piece) > 1]
    if draft.kind == "unigram":
        learned.sort(key=dict(draft.scores).__getitem__, reverse=True)
    elif draft.kind == "bpe":
        merged = dict.fromkeys(draft.joined(*merge) for merge in draft.merges)
        learned = [p for p in merged | dict.fromkeys(learned) if p not in draft.reserved]
    is_learned = set(learned)
    return [piece for piece in pieces if piece not in is_learned], learned
