"""The one way from text to terms and ids, as steps for the kernel runner.

    "The New York Times"    the splitter              The | New | York | Times
                            phrases                   The | New York | Times
                            types, and their forms    the | new_york | times
                            the vocabulary            0   | 731      | 94

A model that goes on from the ids in kernels of its own, as the classifier does, adds them to these.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numba import uint64

from firth.analysis.analyzer import Analyzer
from firth.analysis.forms import Normalize, bind_forms, bind_variants
from firth.analysis.joining import (
    PairTable,
    bind_breaks,
    bind_marked_breaks,
    bind_ngrams,
    bind_phrases,
)
from firth.analysis.type_forms import normal_forms
from firth.analysis.vocabulary import Vocabulary
from firth.arrays import Bytes, Ids
from firth.core.blocks import WordBlock
from firth.core.intern import find_id, prefetch_id
from firth.core.word_types import Tokens, Types, bind_types
from firth.native.jit import kernel
from firth.native.pinning import Pinned, unpin
from firth.native.runner import Scratch, untouched
from firth.native.texts import TextBuffer
from firth.text.word_steps import bind_character_pairs, bind_syllable_pairs

UNKNOWN = -1


class Terms(NamedTuple):
    """A block's terms. `tokens.types` has their forms, and `spellings` those types as written."""

    words: WordBlock
    tokens: Tokens
    spellings: Types


def bind_words(analyzer: Analyzer, scratch: Scratch, texts: TextBuffer) -> WordBlock:
    """The words as they are written, with phrases joined."""
    return _bind_joined(analyzer, scratch, texts)[0]


def bind_terms(
    analyzer: Analyzer, scratch: Scratch, texts: TextBuffer, normalize: Normalize | None = None
) -> Terms:
    """`normalize` may stand in for `normal_forms`, to remember them."""
    words, breaks = _bind_joined(analyzer, scratch, texts)
    if analyzer.bigrams:
        words = bind_character_pairs(scratch, words)
    if "syllable-pairs" in analyzer.variants:
        words = bind_syllable_pairs(scratch, words)
    terms = _bind_normalized(analyzer, scratch, words, normalize)
    if analyzer.variants:
        words, tokens = bind_variants(scratch, words, terms.tokens)
        terms = Terms(words, tokens, tokens.types)
    if analyzer.marks_breaks:
        breaks = bind_breaks(scratch, words) if breaks is None else breaks
        words = bind_marked_breaks(scratch, words, terms.tokens, breaks)
    elif analyzer.ngrams != (1, 1):
        words = bind_ngrams(scratch, terms.tokens, *analyzer.ngrams)
    else:
        return terms
    tokens = bind_types(scratch, words)
    return Terms(words, tokens, tokens.types)


def _bind_joined(
    analyzer: Analyzer, scratch: Scratch, texts: TextBuffer
) -> tuple[WordBlock, Bytes | None]:
    """The words with phrases joined, and if there are phrases, the words' breaks."""
    if not analyzer.phrases:
        return analyzer.splitter.bind(scratch, texts), None
    words, breaks = _bind_joined(analyzer.before_last_pass, scratch, texts)
    terms = _bind_normalized(analyzer.before_last_pass, scratch, words, None)
    breaks = bind_breaks(scratch, words) if breaks is None else breaks
    last, key = analyzer.phrases[-1], len(analyzer.phrases)
    if (PairTable, key) not in scratch.kept:
        members = [word for pair in last.pairs for word in pair]
        known = Vocabulary(list(dict.fromkeys(members)))
        pairs = np.array([known.ids[word] for word in members]).reshape(-1, 2)
        scratch.kept[PairTable, key] = known, PairTable.of(pairs)
    known, table = scratch.kept[PairTable, key]
    ids = bind_ids(scratch, terms, known)
    return bind_phrases(scratch, words, ids, table, breaks, last.spans_punctuation), breaks


def _bind_normalized(
    analyzer: Analyzer, scratch: Scratch, words: WordBlock, normalize: Normalize | None
) -> Terms:
    spelled = bind_types(scratch, words)
    normalize = normalize or partial(normal_forms, analyzer)
    return Terms(words, bind_forms(scratch, analyzer, normalize, words, spelled), spelled.types)


def bind_ids(
    scratch: Scratch, terms: Terms, vocabulary: Vocabulary, as_written: bool = False
) -> Ids:
    """Each term's id in a vocabulary that no longer grows, or UNKNOWN.

    With `as_written`, a word is first looked up as it is spelt, as `Vectors.find` does.
    """
    tokens, done = terms.tokens, np.zeros(1, np.int64)
    type_ids = untouched(len(tokens.types.starts), np.int32)
    ids = untouched(len(tokens.ids), np.int32)
    written = terms.spellings, as_written
    scratch.add(_look_up, vocabulary.table.store, tokens, *written, done, type_ids, ids)
    return ids


@kernel
def _look_up(arguments: Pinned) -> int:
    table, tokens, spellings, as_written, done, type_ids, ids = unpin(arguments)
    data, starts, ends, count = tokens.types
    for new in range(done[0], count[0]):
        prefetch_id(table, data, starts[new], ends[new])
    for new in range(done[0], count[0]):
        found = UNKNOWN
        if as_written:
            found = find_id(table, spellings.data, spellings.starts[new], spellings.ends[new])
        type_ids[new] = found if found >= 0 else find_id(table, data, starts[new], ends[new])
    done[0] = count[0]
    for token in range(uint64(tokens.offsets[-1])):
        ids[token] = type_ids[uint64(tokens.ids[token])]
    return 0
