"""The steps of tokenizer training, from a corpus to a tokenizer's description."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
import regex

from firth.core.estimator import Estimator
from firth.core.executor import Executor, connect
from firth.core.progress import progress_bar
from firth.core.workers import thread_count
from firth.corpus.corpus import as_corpus
from firth.errors import FirthWarning, InputError, check_choice, check_integer, check_number
from firth.subword.alphabet import ALPHABET
from firth.subword.description import MAX_ID, Description
from firth.subword.patterns import PATTERNS
from firth.subword.splitter import PreTokenizer
from firth.subword.tokenization import Merge
from firth.subword.training.counts import (
    WordCounts,
    count_corpus,
    count_given,
    count_groups,
    merge_counts,
)
from firth.subword.training.draft import Draft
from firth.subword.training.pipelines import STYLES, across_spaces, new_pipeline, splitting_words
from firth.subword.training.settings import Criterion, TokenizerSettings
from firth.subword.training.unigram import Pruner
from firth.subword.training.vocabulary import (
    VocabularyGoal,
    learn_merges,
    learn_unigram,
    spell_words,
)

MAX_PIECES = MAX_ID + 1
MAX_PIECE_LENGTH = 1 << 10
SUPERWORD_BYTES = 250_000_000
"""The text from which SuperBPE's second stage learns. It holds all of it in memory."""

_DEFAULT_TRANSITION = 0.9
_MOST_SPACES = 4  # Longer pieces are mostly the boilerplate of one corpus.
_DEFAULT_SIZE = 32_000
_DEFAULT_LENGTHS = {"bpe": 128, "wordpiece": 100, "unigram": 16}
_SIZE_FOR_FALLBACK = 512
_COVERAGE_WITH_FALLBACK = 0.9999
_MOST_CUT = 0.1  # The share of the words that may start with a mark, without a warning.
_EMPTY = "{} is empty: there is no text to learn from"
_PIPELINE_SETTINGS = (
    *("style", "normalize", "pattern", "special_tokens", "unknown_token", "template"),
    "byte_fallback",
)


@dataclass(eq=False, repr=False)
class TokenizerTraining(TokenizerSettings, Estimator):
    """Checks the settings, counts the words, and has a draft filled with pieces."""

    def learn(self, corpus: Any, like: Description | None) -> tuple[Description, list[Merge]]:
        """The description of a new tokenizer, and the merges that were made."""
        threads = thread_count(self.threads)
        draft = self._new_draft() if like is None else self._copied_draft(like)
        goal = self._goal(draft)
        self._check_mix(corpus)
        merges: list[Merge] = []
        share = 1.0
        if self.model == "superbpe":
            corpus = self._repeatable(corpus)
            merges, size = self._learn_pieces(draft, corpus, self._word_goal(draft, goal), threads)
            draft.pipeline = across_spaces(draft.pipeline)
            goal = goal._replace(extends=True, most_spaces=_MOST_SPACES)
            share = SUPERWORD_BYTES / size
        elif self.transition is not None:
            raise InputError(f"transition is for superbpe, not for {draft.kind}")
        merges += self._learn_pieces(draft, corpus, goal, threads, share)[0]
        if missing := goal.size - len(draft.ids):
            message = (
                f"the vocabulary has {len(draft.ids):,} pieces, {missing:,} fewer than asked for: "
                "the corpus has no more"
            )
            warnings.warn(message, FirthWarning, stacklevel=4)
        return draft.description(), merges

    def _learn_pieces(
        self, draft: Draft, corpus: Any, goal: VocabularyGoal, threads: int, share: float = 1
    ) -> tuple[list[Merge], float]:
        """Fill the draft from a share of the corpus. Return the merges, and the bytes read."""
        with connect(self.cluster, threads) as executor:
            counted, size = self._mixed(self._count(draft, corpus, executor, share))
        _warn_of_cut_vowel_signs(counted, self.like is not None)

        by_likelihood = self.criterion == "likelihood"
        with progress_bar("Learning pieces", 1, self.progress) as advance:
            if draft.kind == "unigram":
                pruner = Pruner(counted, by_likelihood, self.samples, self.seed, threads)
                learn_unigram(draft, counted, goal, pruner, advance)
                return [], size
            row = spell_words(draft, counted, goal)
            del counted  # Merging is the peak of memory.
            return learn_merges(draft, row, goal, by_likelihood, advance), size

    def _repeatable(self, corpus: Any) -> Any:
        """The corpus, or each of those to be mixed, in a form that can be read twice."""

        def repeatable(source: Any) -> Any:
            if isinstance(source, Mapping):
                raise InputError("superbpe learns from running text, not from word counts")
            return as_corpus(source).repeatable()

        return list(map(repeatable, corpus)) if self._mixes else repeatable(corpus)

    @property
    def _mixes(self) -> bool:
        """Whether the corpus is a list of corpora."""
        return self.by is None and (self.weights is not None or self.balance is not None)

    def _word_goal(self, draft: Draft, goal: VocabularyGoal) -> VocabularyGoal:
        """The goal of SuperBPE's first stage, which is plain BPE."""
        if self.pattern is not None:
            raise InputError("superbpe has its own patterns, so leave pattern unset")
        transition = _DEFAULT_TRANSITION if self.transition is None else self.transition
        check_number("transition", transition, 0, 1)
        size = max(round(transition * goal.size), len(draft.ids) + len(ALPHABET))
        return goal._replace(size=min(size, goal.size))

    def _new_draft(self) -> Draft:
        if self.add is not None:
            raise InputError("add needs like, the tokenizer to extend")
        model = "bpe" if self.model is None else self.model
        check_choice("model", model, STYLES)
        style = STYLES[model][0] if self.style is None else self.style
        check_choice(f"the style of {model}", style, STYLES[model])
        if self.byte_fallback and style == "bert":
            raise InputError("a WordPiece file cannot express byte_fallback: use BPE or Unigram")
        fallback = self.byte_fallback
        if fallback is None:
            fallback = style == "sentencepiece" and self._size() >= _SIZE_FOR_FALLBACK
        for name in ("pattern", "template", "unknown_token"):
            if (value := getattr(self, name)) is not None and not (
                isinstance(value, str) and value
            ):
                raise InputError(f"{name} must be a string that is not empty, not {value!r}")
        draft = Draft(
            new_pipeline(
                model,
                style,
                normalize=_names("normalize", self.normalize),
                pattern=self.pattern,
                special_tokens=_names("special_tokens", self.special_tokens),
                unknown_token=self.unknown_token,
                template=self.template,
                byte_fallback=bool(fallback),
            )
        )
        draft.keep([])
        return draft

    def _copied_draft(self, like: Description) -> Draft:
        for name in _PIPELINE_SETTINGS:
            if getattr(self, name) is not None:
                raise InputError(f"{name} comes from the existing tokenizer, so leave it unset")
        draft = Draft(like)
        if self.model not in (None, draft.kind):
            raise InputError(f"the existing tokenizer's model is {draft.kind}, not {self.model}")
        if self.add is None:
            draft.keep([])
        else:
            draft.pin_added_tokens()
        return draft

    def _size(self) -> int:
        size = _DEFAULT_SIZE if self.vocab_size is None else self.vocab_size
        check_integer("vocab_size", size, 1, MAX_PIECES)
        return int(size)

    def _goal(self, draft: Draft) -> VocabularyGoal:
        size = self._size()
        if self.add is not None:
            check_integer("add", self.add, 1, MAX_PIECES)
            if self.vocab_size is not None:
                raise InputError("set vocab_size for a new vocabulary, or add to extend one")
            size = len(draft.ids) + self.add
        is_unigram = draft.kind == "unigram"
        check_choice("criterion", self.criterion, get_args(Criterion))
        check_integer("samples", self.samples, 0, 1000)
        check_integer("seed", self.seed, 0)
        if self.samples and not is_unigram:
            raise InputError(f"samples is for unigram, not for {draft.kind}")
        coverage = _COVERAGE_WITH_FALLBACK if draft.options.get("byte_fallback") else 1.0
        goal = VocabularyGoal(
            size,
            self.add is not None,
            coverage if self.coverage is None else self.coverage,
            _DEFAULT_LENGTHS[draft.kind] if self.max_length is None else self.max_length,
            1 + is_unigram if self.min_count is None else self.min_count,
        )
        check_number("coverage", goal.coverage, 0, 1)
        check_integer("max_length", goal.longest, 1, MAX_PIECE_LENGTH)
        check_integer("min_count", goal.min_count, 1)
        return goal._replace(longest=int(goal.longest), min_count=int(goal.min_count))

    def _check_mix(self, corpus: Any) -> None:
        if self.balance is not None:
            check_number("balance", self.balance, 0, 1)
        if self.by is not None:
            if self.balance is None or self.weights is not None or isinstance(corpus, Mapping):
                raise InputError("by needs balance and documents with fields, and takes no weights")
        elif self._mixes and not (isinstance(corpus, list | tuple) and corpus):
            raise InputError("weights and balance are for a list of corpora, or balance with by")
        elif self.weights is not None:
            if not isinstance(self.weights, Collection) or len(self.weights) != len(corpus):
                raise InputError(f"weights needs one number for each of the {len(corpus)} corpora")
            for weight in self.weights:
                check_number("a weight", weight, 1e-6, 1e6)

    def _count(
        self, draft: Draft, corpus: Any, executor: Executor, share: float
    ) -> list[WordCounts]:
        """The words of the corpus, or of each of the corpora or groups that are to be mixed."""
        split = PreTokenizer(splitting_words(draft.pipeline)).split
        is_known_pattern = self.pattern is None or self.pattern.lower() in PATTERNS

        def count(source: Any, name: str) -> WordCounts:
            if isinstance(source, Mapping):
                counted = count_given(split, source, draft.spelling.in_bytes and is_known_pattern)
            else:
                counted = count_corpus(split, source, executor, self.progress, share)
                if share < 1 and not len(counted.words):  # A tiny corpus in a mix with a huge one.
                    counted = count_corpus(split, source, executor, self.progress)
            if not len(counted.words):
                raise InputError(_EMPTY.format(name))
            return counted

        if self._mixes:
            return [count(source, f"corpus {number}") for number, source in enumerate(corpus, 1)]
        if self.by is None:
            return [count(corpus, "the corpus")]
        if groups := count_groups(split, corpus, self.by, executor, self.progress, share):
            return groups
        raise InputError(_EMPTY.format("the corpus"))

    def _mixed(self, parts: list[WordCounts]) -> tuple[WordCounts, float]:
        """The weighted counts, and the bytes of text that were counted."""
        sizes = [part.size for part in parts]
        if len(parts) == 1:
            return parts[0], sizes[0]
        factors = np.power(sizes, 0 if self.balance is None else self.balance - 1)
        if self.weights is not None:
            factors *= list(self.weights)
        factors /= factors.min()  # Counts are only ever scaled up, so rounding loses no word.
        return merge_counts(map(WordCounts.times, parts, factors)), sum(sizes)


def _warn_of_cut_vowel_signs(counted: WordCounts, is_copied: bool) -> None:
    """GPT-2's pattern, among others, starts a new word at each combining mark."""
    commonest = counted.counts.argpartition(-min(len(counted.counts), 200))[-200:]
    words = counted.words.take(commonest).decode("replace")
    is_cut = [bool(regex.match(r"\p{M}", word)) for word in words]
    if counted.counts[commonest][is_cut].sum() > _MOST_CUT * counted.counts.sum():
        fix = "train one from scratch" if is_copied else "leave pattern unset"
        message = (
            "the split pattern cuts this text's words at their vowel signs, so no piece can span "
            f"one: {fix}"
        )
        warnings.warn(message, FirthWarning, stacklevel=5)


def _names(setting: str, names: Sequence[str] | None) -> list[str]:
    listed = [] if names is None else [names] if isinstance(names, str) else names
    if not isinstance(listed, Sequence) or not all(isinstance(n, str) and n for n in listed):
        raise InputError(f"{setting} must be a list of strings that are not empty, not {names!r}")
    return list(listed)
