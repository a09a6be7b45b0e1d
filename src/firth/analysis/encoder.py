"""Running an analyzer on texts, over a vocabulary that grows or one that is frozen."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any, Generic, NamedTuple, TypeVar, cast

import numpy as np
from numba import uint64

from firth.analysis.analyzer import Analyzer
from firth.analysis.forms import Normalize
from firth.analysis.steps import bind_ids, bind_terms, bind_words
from firth.analysis.type_forms import RememberedForms
from firth.analysis.vocabulary import Vocabulary
from firth.arrays import Ids, Offsets
from firth.core.blocks import WordBlock
from firth.core.executor import ClusterLike
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.core.text_runner import TEXT_COST, TextRunner
from firth.core.word_types import Tokens, Types
from firth.core.workers import map_shards
from firth.corpus.corpus import Corpus, CorpusLike, as_corpus
from firth.corpus.mapping import map_blocks
from firth.corpus.texts import listed_texts
from firth.native.intrinsics import prefetch
from firth.native.jit import kernel
from firth.native.lists import bind_shared_lists
from firth.native.runner import Scratch, untouched
from firth.native.texts import TextBuffer
from firth.text.lists import Lister
from firth.text.splitters import TokenListSplitter

Output = TypeVar("Output")
Result = TypeVar("Result")

_UNSEEN, _LISTED = -1, -2
_AHEAD = 64


def reading(analyzer: Analyzer, corpus: Corpus) -> Analyzer:
    """The analyzer for a corpus's batches. Token lists are already split."""
    return _of_token_lists(analyzer) if corpus.tokenized else analyzer


def _of_token_lists(analyzer: Analyzer) -> Analyzer:
    return replace(analyzer, splitter=TokenListSplitter())


class CorpusRunner(Generic[Output]):
    """The steps that `bind` adds for an analyzer, run on whatever may stand for a corpus.

    With `splits_token_lists`, a token list is read as a text with spaces between its tokens.
    """

    def __init__(
        self,
        analyzer: Analyzer,
        bind: Callable[[Analyzer, Scratch, TextBuffer], Output],
        text_cost: int = TEXT_COST,
        splits_token_lists: bool = False,
    ) -> None:
        self._arguments = analyzer, bind, text_cost, splits_token_lists
        self._on_texts = TextRunner(partial(bind, analyzer), text_cost)
        self._on_token_lists = TextRunner(partial(bind, _of_token_lists(analyzer)), text_cost)
        self._splits_token_lists = splits_token_lists

    def map(
        self,
        source: CorpusLike | Strings,
        read: Callable[[Output, int], Result],
        threads: int | None,
        cluster: ClusterLike = None,
    ) -> list[Result]:
        """As `TextRunner.map`."""
        if cluster is None and (texts := listed_texts(source)) is not None:
            return self._on_texts.map(texts, read, threads)
        corpus = as_corpus(cast(CorpusLike, source))
        run = partial(self._run, corpus.tokenized and not self._splits_token_lists, read)
        results = list(map_blocks(run, self._blocks, corpus, threads, cluster))
        return results or [self._on_texts.run(read, ())]

    def __reduce__(self) -> tuple[Any, ...]:
        return CorpusRunner, self._arguments

    def _blocks(self, corpus: Corpus) -> Iterator[Strings]:
        for batch in corpus.batches():
            texts = corpus.texts_of(batch) if self._splits_token_lists else batch.texts
            yield from self._on_texts.blocks(texts)

    def _run(self, is_split: bool, read: Callable[[Output, int], Result], texts: Strings) -> Result:
        return (self._on_token_lists if is_split else self._on_texts).run(read, texts)


class Encoder:
    """Texts to ids in a frozen vocabulary, in which any other term is UNKNOWN."""

    def __init__(self, analyzer: Analyzer, vocabulary: Vocabulary) -> None:
        self.analyzer, self.vocabulary = analyzer, vocabulary
        self._runner = CorpusRunner(analyzer, partial(_bind_frozen, vocabulary))

    def map(
        self,
        source: CorpusLike,
        use: Callable[[Ragged], Result],
        threads: int | None,
        cluster: ClusterLike = None,
    ) -> list[Result]:
        """`use(ids)` for each block of documents. It may change the ids, and must not keep them."""
        return self._runner.map(source, partial(_read_ids, use), threads, cluster)

    def encode(self, source: CorpusLike, threads: int | None) -> Ragged:
        return Ragged.concatenate(self.map(source, Ragged.copy, threads))


def encode_growing(
    analyzer: Analyzer, blocks: Iterable[Strings], vocabulary: Vocabulary, threads: int
) -> Iterator[Ragged]:
    """Yield each block as ids, and add its terms and their counts to the vocabulary.

    Threads take their blocks to types of their own. Only the new ones reach the vocabulary, here
    and in order, so ids follow first use on any number of threads.
    """
    bind = partial(_bind_growing, analyzer, RememberedForms(analyzer))
    for runs in map_shards(partial(_to_types, TextRunner(bind)), blocks, threads):
        for documents, (types, ids, listed) in runs:
            new = listed[: _list_unseen(documents.values, ids, listed)]
            ids[new] = vocabulary.add(*types.take(new)[:3])
            _to_ids(documents.values, ids, vocabulary.counts)
        yield Ragged.concatenate([rows for rows, _ in runs]) if runs[1:] else runs[0][0]


def word_lister(analyzer: Analyzer) -> Lister:
    """Lists of words as they are written."""
    return Lister.of_words(partial(bind_words, analyzer))


def term_lister(analyzer: Analyzer) -> Lister:
    """Lists of words as they are counted."""
    return Lister(partial(_bind_listed_terms, analyzer))


def bind_term_lists(
    analyzer: Analyzer, scratch: Scratch, texts: TextBuffer
) -> Callable[[], list[list[str]]]:
    """For a `CorpusRunner`: what takes the block's terms, as a list for each text."""
    return bind_shared_lists(scratch, bind_terms(analyzer, scratch, texts).tokens)


def _bind_listed_terms(
    analyzer: Analyzer, scratch: Scratch, texts: TextBuffer
) -> tuple[WordBlock, Tokens]:
    words, tokens, _ = bind_terms(analyzer, scratch, texts)
    return words, tokens


def _bind_frozen(
    vocabulary: Vocabulary, analyzer: Analyzer, scratch: Scratch, texts: TextBuffer
) -> tuple[Ids, Offsets]:
    terms = bind_terms(analyzer, scratch, texts)
    return bind_ids(scratch, terms, vocabulary), terms.tokens.offsets


def _read_ids(use: Callable[[Ragged], Result], output: tuple[Ids, Offsets], count: int) -> Result:
    ids, offsets = output
    return use(Ragged.trusted(ids[: offsets[count]], offsets[: count + 1]))


class _TypeIds(NamedTuple):
    """The vocabulary's id of each of a scratch's types. Only the merging thread uses these."""

    types: Types
    ids: Ids
    listed: Ids


def _bind_growing(
    analyzer: Analyzer, normalize: Normalize, scratch: Scratch, texts: TextBuffer
) -> tuple[Tokens, _TypeIds]:
    tokens = bind_terms(analyzer, scratch, texts, normalize).tokens
    ids, listed = (untouched(len(tokens.types.starts), np.int32) for _ in range(2))
    ids.fill(_UNSEEN)
    return tokens, _TypeIds(tokens.types, ids, listed)


def _to_types(
    runner: TextRunner[tuple[Tokens, _TypeIds]], texts: Strings
) -> list[tuple[Ragged, _TypeIds]]:
    """The texts in runs that each have the types of one scratch. Mostly there is one run."""
    runs = (list(run) for _, run in groupby(runner.map(texts, _copied), lambda part: id(part[1])))
    return [(Ragged.concatenate([rows for rows, _ in run]), run[0][1]) for run in runs]


def _copied(output: tuple[Tokens, _TypeIds], count: int) -> tuple[Ragged, _TypeIds]:
    tokens, type_ids = output
    return _read_ids(Ragged.copy, tokens[:2], count), type_ids


@kernel
def _list_unseen(types: Ids, ids: Ids, listed: Ids) -> int:
    count = 0
    for token, found in enumerate(types):
        prefetch(ids, types[uint64(min(token + _AHEAD, len(types) - 1))])
        if ids[uint64(found)] == _UNSEEN:
            ids[uint64(found)], listed[count] = _LISTED, found
            count += 1
    return count


@kernel
def _to_ids(types: Ids, ids: Ids, counts: Offsets) -> None:
    for token in range(uint64(len(types))):
        types[token] = ids[uint64(types[token])]
    for token, found in enumerate(types):
        prefetch(counts, types[uint64(min(token + _AHEAD, len(types) - 1))])
        counts[uint64(found)] += 1
