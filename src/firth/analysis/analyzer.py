"""The analyzer: all that decides which terms a text has.

Every model that reads text holds one and stores it whole, so its queries are read as its corpus
was. Users know it as a word rule. This is only the record; `encoder.py` runs it on texts.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import compress, count, islice
from typing import Any, NamedTuple, Self

from firth.arrays import Array
from firth.errors import InputError, check_integer
from firth.text import word_patterns
from firth.text.normalization import Normalizer, Step, rewritten_by
from firth.text.splitters import PatternSplitter, Splitter
from firth.text.variants import are_plain, variants

MAX_WORD_NGRAM = 10
JOINER = "_"
"""Stands between the words of a phrase."""
STOP_BYTE = 0xFF
"""Starts the term of a stop word that is kept. UTF-8 never has this byte."""
STOP_MARK = bytes([STOP_BYTE]).decode(errors="surrogateescape")
TERM_END_BYTE = 0xFE
"""Parts the terms of one word. UTF-8 never has this byte either."""
TERM_END = bytes([TERM_END_BYTE]).decode(errors="surrogateescape")
BREAK = STOP_MARK
"""The term that `marks_breaks` adds, which no word can have."""
ARRAY_PREFIX = "rule."


class PhrasePass(NamedTuple):
    """Pairs of normal forms that become one word, and the steps that follow the joining."""

    pairs: tuple[tuple[str, str], ...]
    normalizer: Normalizer = Normalizer()
    spans_punctuation: bool = False


@dataclass(frozen=True, repr=False)
class Analyzer:
    """Split, join phrases, normalize, and drop stop words; then add variants and n-grams.

    >>> STEMMED = DEFAULT_WORDS.then("stem")
    >>> STEMMED.normalize(["Foxes", "Running"])
    ['fox', 'run']
    """

    splitter: Splitter
    normalizer: Normalizer = field(default_factory=Normalizer)
    phrases: tuple[PhrasePass, ...] = ()
    stop_words: frozenset[str] = frozenset()
    surface: Normalizer = field(default_factory=partial(Normalizer, "lowercase"))
    """Gives a word's surface form, which is how `stop_words` spells it."""
    keeps_stop_words: bool = False
    """Whether a stop word is marked with STOP_MARK instead of being dropped."""
    bigrams: bool = False
    """Whether touching words of scripts without spaces also count as a pair."""
    ngrams: tuple[int, int] = (1, 1)
    variants: tuple[str, ...] = ()
    """The kinds of further terms that a word has, for search. They all have the word's span."""
    marks_breaks: bool = False
    """Whether BREAK stands where punctuation parts two words. It is for learning phrases."""
    language: str | None = field(default=None, compare=False)
    """The code of the language for which the rest was chosen."""

    @property
    def word_rule(self) -> "Analyzer":
        """The part that says what the words are, without what turns them into terms."""
        return Analyzer(self.splitter, self.normalizer, self.phrases, language=self.language)

    @cached_property
    def before_last_pass(self) -> "Analyzer":
        """The word rule whose words the last pass of phrases joins."""
        return Analyzer(self.splitter, self.normalizer, self.phrases[:-1])

    def then(self, *steps: Step) -> Self:
        """This analyzer with further steps, after all that it has."""
        if not self.phrases:
            return replace(self, normalizer=Normalizer(*self.normalizer.steps, *steps))
        *earlier, last = self.phrases
        last = last._replace(normalizer=Normalizer(*last.normalizer.steps, *steps))
        return replace(self, phrases=(*earlier, last))

    def normalize(self, words: list[str]) -> list[str]:
        """The form under which each word that a user typed is counted, or "" if it is dropped."""
        return self._forms(self.splitter.spelled(words))

    def terms(self, words: list[str]) -> list[str]:
        """The main term of each of the splitter's words, or "".

        Stop words are found before stemming, so that `willing` is not taken for `will`.
        """
        if not self.stop_words:
            return self._forms(words)
        return self._terms(words, self.surface.words(words))

    def all_terms(self, words: list[str]) -> list[list[str]]:
        """Every term of each of the splitter's words, with the main one first."""
        joined = self.joined_terms(words)
        return [terms.split(TERM_END) if terms else [] for terms in joined]

    def joined_terms(self, words: list[str]) -> list[str]:
        """As `all_terms`, with TERM_END between the terms of a word."""
        if not self.variants:
            return self.terms(words)
        return rewritten_by(are_plain(self.variants, words), words, self.terms, self._with_variants)

    def settings(self) -> dict[str, Any]:
        """JSON from which, with `arrays`, `firth.rules` rebuilds this analyzer."""
        return {
            "splitter": self.splitter.settings(),
            "steps": list(self.normalizer.steps),
            "phrases": [
                {
                    "pairs": list(map(list, pairs)),
                    "steps": list(normalizer.steps),
                    "spans_punctuation": spans_punctuation,
                }
                for pairs, normalizer, spans_punctuation in self.phrases
            ],
            "stop_words": sorted(self.stop_words),
            "surface": list(self.surface.steps),
            "keeps_stop_words": self.keeps_stop_words,
            "bigrams": self.bigrams,
            "ngrams": list(self.ngrams),
            "variants": list(self.variants),
            "language": self.language,
        }

    def arrays(self) -> dict[str, Array]:
        return {ARRAY_PREFIX + name: array for name, array in self.splitter.arrays().items()}

    def __repr__(self) -> str:
        steps = "".join(f", {step}" for step in self.normalizer.steps if isinstance(step, str))
        phrases = sum(len(each.pairs) for each in self.phrases)
        return f"<Word rule: {self.splitter.settings()['kind']}{steps}, {phrases:,} phrases>"

    @cached_property
    def _after_surface(self) -> Normalizer | None:
        """The steps from a word's surface form to its normal form, if the way leads through it."""
        steps, shared = self.normalizer.steps, len(self.surface.steps)
        if self.phrases or steps[:shared] != self.surface.steps:
            return None
        return Normalizer(*steps[shared:])

    def _terms(self, words: list[str], surfaces: list[str]) -> list[str]:
        rest = self._after_surface
        terms = list(self._forms(words) if rest is None else rest.words(surfaces))
        for at in compress(count(), map(self.stop_words.__contains__, surfaces)):
            terms[at] = STOP_MARK + surfaces[at] if self.keeps_stop_words else ""
        return terms

    def _with_variants(self, words: list[str]) -> list[str]:
        surfaces = self.surface.words(words)
        found = [
            variants(self.variants, word, surface, term, self.stop_words)
            if term[:1] not in ("", STOP_MARK)
            else ([term], [])
            for word, surface, term in zip(
                words, surfaces, self._terms(words, surfaces), strict=True
            )
        ]
        more = iter(self.terms([part for _, parts in found for part in parts]))
        rows = (dict.fromkeys([*terms, *islice(more, len(parts))]) for terms, parts in found)
        return [TERM_END.join(filter(None, row)) for row in rows]

    def _forms(self, words: list[str]) -> list[str]:
        """A phrase is written with spaces, in a query as by the step that joins it."""
        if not self.phrases:
            return self.normalizer.words(words)
        split = [word.split(" ") for word in words]
        forms = iter(self.before_last_pass._forms([part for parts in split for part in parts]))
        joined = [JOINER.join([next(forms) for _ in parts]) for parts in split]
        return self.phrases[-1].normalizer.words(joined)


DEFAULT_WORDS = Analyzer(PatternSplitter(word_patterns.WORDS), Normalizer("lower", "canonical"))
CASED_WORDS = replace(DEFAULT_WORDS, normalizer=Normalizer("canonical"))
SIMPLE_WORDS = Analyzer(
    PatternSplitter(word_patterns.LETTERS_AND_DIGITS), Normalizer("lowercase", "compose")
)
SIMPLE_CASED_WORDS = replace(SIMPLE_WORDS, normalizer=Normalizer("compose"))
# Only ASCII whitespace separates, as in word2vec and fastText: a no-break space stays in its word.
WHITESPACE_WORDS = Analyzer(PatternSplitter(r"[^ \t\n\r\x0b\x0c]+"))
WORDS_AND_SYMBOLS = replace(
    DEFAULT_WORDS, splitter=PatternSplitter(word_patterns.WORDS_AND_SYMBOLS)
)
"""For classifiers, to which a question mark or an emoji says much about a text."""


def ngram_range(ngrams: Any) -> tuple[int, int]:
    """Validate an `ngrams` setting: the most words in a term, or the fewest and the most."""
    bounds = tuple(ngrams) if isinstance(ngrams, tuple | list) else (1, ngrams)
    for bound in bounds:
        check_integer("ngrams", bound, 1, MAX_WORD_NGRAM)
    if len(bounds) != 2 or bounds[0] > bounds[1]:
        raise InputError(f"ngrams must be a number or a rising pair such as (1, 2), not {ngrams!r}")
    return int(bounds[0]), int(bounds[1])
