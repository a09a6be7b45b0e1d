"""Cutting a tokenizer down to the pieces that a corpus needs."""

from collections import defaultdict
from functools import partial

import numpy as np

from firth.arrays import Offsets
from firth.core.strings import Strings
from firth.corpus.corpus import Corpus
from firth.corpus.mapping import map_blocks, text_blocks
from firth.errors import InputError, check_integer
from firth.subword.compiled import CompiledTokenizer
from firth.subword.description import Description
from firth.subword.models.bpe import BPE
from firth.subword.training.draft import Draft


def prune(
    compiled: CompiledTokenizer, corpus: Corpus, vocab_size: int | None, threads: int | None
) -> Description:
    draft = Draft(compiled.completed())
    draft.pin_added_tokens()
    characters = {piece for piece in draft.ids if draft.length(piece) == 1}
    required = draft.reserved.keys() | (characters if draft.spelling.in_bytes else set())
    if vocab_size is not None:
        check_integer("vocab_size", vocab_size, len(required), len(draft.ids))
    counts = np.zeros(compiled.size, np.int64)
    for block in map_blocks(partial(_count_ids, compiled), text_blocks, corpus, threads, None):
        counts += block
    if not counts.any():
        raise InputError("the corpus is empty: there is no text to prune to")
    uses = {piece: float(counts[number]) for piece, number in draft.ids.items()}
    if isinstance(compiled.model, BPE):
        _credit_halves(draft, compiled.model, uses)

    # Every character of the corpus comes first, so that no text of it becomes unknown.
    seen = set("".join(piece for piece, count in uses.items() if count))
    required |= {piece for piece in characters if seen.issuperset(draft.bare(piece))}
    if vocab_size is None:
        vocab_size = len(required | characters | {piece for piece, n in uses.items() if n})
    elif vocab_size < len(required):
        raise InputError(
            f"vocab_size must be {len(required):,} or more, for the special tokens and the alphabet"
        )
    # A half has all the uses of its whole and is shorter, so no piece outlasts its halves.
    ranked = sorted(
        uses, key=lambda p: (p not in required, -uses[p], draft.length(p), draft.ids[p])
    )
    draft.keep(sorted(ranked[:vocab_size], key=draft.ids.__getitem__))
    return draft.description()


def _count_ids(compiled: CompiledTokenizer, texts: Strings) -> Offsets:
    rows = compiled.encode(texts, threads=1)
    return np.bincount(rows.values, minlength=compiled.size)


def _credit_halves(draft: Draft, model: BPE, uses: dict[str, float]) -> None:
    """Add the uses of each piece to those of the two that it is merged from."""
    halves: dict[str, list[str]] = defaultdict(list)
    for merge in draft.merges:
        halves[draft.joined(*merge)] += merge
    # A converted vocabulary lists every split of a piece, but encoding takes only one.
    ambiguous = [piece for piece, listed in halves.items() if len(listed) > 2]
    if ambiguous and not (draft.prefix or draft.suffix):
        names = model.pieces() | model.unlisted
        taken = model.merge_all(Strings.encode(ambiguous), False, floor=2).tolist()
        halves |= {
            piece: [names[n] for n in ids]
            for piece, ids in zip(ambiguous, taken, strict=True)
            if len(ids) == 2
        }
    for piece in sorted(halves, key=draft.length, reverse=True):
        for half in halves[piece]:
            if half in uses:
                uses[half] += uses[piece]
