"""Filling a draft's vocabulary from counted words: first the alphabet, then longer pieces."""

from collections import Counter
from itertools import repeat
from typing import NamedTuple

import numpy as np

from firth.core.progress import Advance
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.errors import InputError
from firth.subword.alphabet import ALPHABET, SPACE
from firth.subword.compiled import CompiledTokenizer
from firth.subword.formats.components import byte_level
from firth.subword.models.spelling import CONTINUES, ENDS_WORD, FORMS
from firth.subword.tokenization import Merge
from firth.subword.training.counts import WordCounts
from firth.subword.training.draft import Draft
from firth.subword.training.merges import best_merges
from firth.subword.training.substrings import frequent_substrings
from firth.subword.training.symbol_row import BARRIER, SymbolRow, lay_out
from firth.subword.training.unigram import CandidatePieces, Pruner
from firth.subword.training.units import count_units, covering, spell

SEEDS_PER_PIECE = 4

_COMMON_UNITS = 256
# Scores in these steps are read exactly by any JSON parser, and add up without rounding.
_SCORE_STEP = 2.0**-12
# Merges that spell a piece which exists already add nothing, so a few more may be needed.
_SPARE_MERGES = 1024


class VocabularyGoal(NamedTuple):
    size: int
    """Of the whole vocabulary."""
    extends: bool
    coverage: float
    longest: int
    min_count: int
    most_spaces: int | None = None
    """In a byte-level piece."""


def learn_merges(
    draft: Draft, row: SymbolRow, goal: VocabularyGoal, by_likelihood: bool, advance: Advance
) -> list[Merge]:
    pieces: list[str | None] = [None] * draft.next_id
    for name, id in draft.ids.items():
        pieces[id] = name
    lengths = np.array([draft.length(piece or "") for piece in pieces], np.int32)
    if goal.most_spaces:
        # A space counts for so much of the length that one too many is too long.
        spaces = np.array([(piece or "").count(ALPHABET[ord(" ")]) for piece in pieces])
        lengths = np.maximum(lengths, spaces * (goal.longest // (goal.most_spaces + 1) + 1))
    wanted = goal.size - len(draft.ids)
    limit = wanted + _SPARE_MERGES + goal.extends * wanted // 8
    found = best_merges(row, lengths, limit, goal.min_count, goal.longest, by_likelihood, advance)
    merges: list[Merge] = []
    for first, second, uses in zip(*found.T.tolist(), strict=True):
        if len(draft.ids) == goal.size:
            break
        left, right = pieces[first], pieces[second]
        if left and right and _is_unambiguous(draft, left, piece := draft.joined(left, right)):
            draft.add(piece)
            merges.append(Merge(left, right, piece, uses))
            pieces.append(piece)
        else:
            pieces.append(None)
    if draft.kind == "bpe":
        old = set(draft.merges)  # Loaders would give a repeated merge its later rank.
        draft.merges += [pair for pair in dict.fromkeys(m[:2] for m in merges) if pair not in old]
    return merges


def _is_unambiguous(draft: Draft, left: str, piece: str) -> bool:
    """Whether a learned piece can mean only its own text.

    Text may happen to spell a special token, or the prefix that marks a word's later pieces.
    """
    prefix = draft.prefix
    return piece not in draft.reserved and piece.startswith(prefix) == left.startswith(prefix)


def spell_words(draft: Draft, counted: WordCounts, goal: VocabularyGoal) -> SymbolRow:
    """Add the alphabet to the draft, and lay the words out as its pieces."""
    units = count_units(counted, draft.spelling)
    alphabet = _alphabet(draft, units, goal)
    known = {*alphabet, *draft.ids} - draft.reserved.keys()
    names = {unit: _name(draft, unit) for unit in units if _character(draft, unit) in known}
    spare = [] if goal.extends else _unseen_forms(draft, {unit: units[unit] for unit in names})
    first_pieces = [*alphabet, *(_name(draft, unit) for unit in sorted({*names, *spare}))]
    _check_room(draft, set(first_pieces), goal)
    for piece in first_pieces:
        draft.add(piece)
    if goal.extends:
        return lay_out(encode_words(draft, counted.words, draft.spelling.in_bytes), counted.counts)
    symbols = {unit: draft.ids[names[unit]] if unit in names else BARRIER for unit in units}
    return lay_out(spell(counted.words, draft.spelling, symbols), counted.counts)


def encode_words(draft: Draft, words: Strings, raw: bool) -> Ragged:
    """The pieces that the model alone makes of each word, with a BARRIER for a reserved one.

    `raw` words are bytes that the pieces spell in the visible alphabet.
    """
    model = draft.description()["model"] | ({"dropout": None} if draft.kind == "bpe" else {})
    bare = {"model": model, "pre_tokenizer": byte_level(use_regex=False) if raw else None}
    rows = CompiledTokenizer(bare).encode(words)
    symbols = np.arange(draft.next_id, dtype=np.int32)
    symbols[[draft.ids[piece] for piece in draft.reserved if piece in draft.ids]] = BARRIER
    return Ragged(symbols[rows.values], rows.offsets)


def learn_unigram(
    draft: Draft, counted: WordCounts, goal: VocabularyGoal, pruner: Pruner, advance: Advance
) -> None:
    """Fill a draft with Unigram pieces.

    Pieces that the draft has already are kept, with their scores.
    """
    if draft.spelling.in_bytes:
        raise InputError("firth cannot train a Unigram model on a byte-level pipeline")
    units = count_units(counted, draft.spelling)
    alphabet = _alphabet(draft, units, goal)
    _check_room(draft, set(alphabet), goal)
    old = {piece.encode(): score for piece, score in draft.scores if piece not in draft.reserved}
    wanted = goal.size - len(draft.ids)
    known = [*alphabet, *(piece for piece in draft.ids if len(piece) == 1)]
    known = [character for character in known if character not in draft.reserved]
    most = SEEDS_PER_PIECE * wanted + len(old)
    uses = frequent_substrings(counted, known, most, goal.longest, goal.min_count)
    for piece in draft.reserved:
        uses.pop(piece.encode(), None)
    required = {character.encode(): units.get(ord(character) * FORMS, 0) for character in known}
    required |= dict.fromkeys(old.keys() - required.keys(), 0)
    uses = required | uses

    pieces = sorted(uses)
    seeds = CandidatePieces(
        Strings.from_bytes(pieces),
        np.fromiter(map(uses.get, pieces), np.float64),
        np.fromiter(map(required.__contains__, pieces), bool),
        np.fromiter(map(old.get, pieces, repeat(np.nan)), np.float64),
    )
    kept = pruner.prune(seeds, wanted + len(old), advance)
    scores = np.round(kept.scores / _SCORE_STEP) * _SCORE_STEP
    order = np.argsort(-scores, kind="stable")
    for piece, score in zip(kept.pieces.take(order).decode(), scores[order].tolist(), strict=True):
        draft.add(piece, score)


def _character(draft: Draft, unit: int) -> str:
    return ALPHABET[unit // FORMS] if draft.spelling.in_bytes else chr(unit // FORMS)


def _name(draft: Draft, unit: int) -> str:
    before, after = draft.prefix * (unit & CONTINUES), draft.suffix * bool(unit & ENDS_WORD)
    return before + _character(draft, unit) + after


def _unseen_forms(draft: Draft, units: dict[int, int]) -> list[int]:
    """The forms of the alphabet that the corpus lacks.

    A common character may turn up at a position in a word where the corpus never has it.
    """
    common = sorted(units, key=units.__getitem__, reverse=True)[:_COMMON_UNITS]
    marks = [form & draft.spelling.marks for form in range(FORMS)]
    return [unit - unit % FORMS + mark for unit in common for mark in marks]


def _alphabet(draft: Draft, units: dict[int, int], goal: VocabularyGoal) -> list[str]:
    counts: Counter[str] = Counter()
    for unit, count in units.items():
        counts[_character(draft, unit)] += count
    if draft.spelling.in_bytes:
        return sorted(counts if goal.extends else ALPHABET)
    # In bytes, the mark for a space would be decoded as itself.
    return sorted({*covering(counts, goal.coverage), *({SPACE} & counts.keys())})


def _check_room(draft: Draft, alphabet: set[str], goal: VocabularyGoal) -> None:
    if clash := alphabet & {token["content"] for token in draft.added if token.get("special")}:
        raise InputError(f"the special token {min(clash)!r} is also in the alphabet: lengthen it")
    new = len(alphabet - draft.ids.keys())
    if len(draft.ids) + new <= goal.size:
        return
    other_fix = "" if draft.spelling.in_bytes else ", or lower coverage"
    if goal.extends:
        raise InputError(
            f"the corpus's new characters alone need {new:,} pieces: add that many{other_fix}"
        )
    reserved = f" and {len(draft.ids):,} special or fallback" if draft.ids else ""
    raise InputError(
        f"vocab_size {goal.size:,} is smaller than the alphabet, which has {new:,}{reserved} "
        f"pieces: raise it to {len(draft.ids) + new:,} or more{other_fix}"
    )
