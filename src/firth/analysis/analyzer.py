"""The analyzer: all that decides which terms a text has.

Every model that reads text holds one and stores it whole, so its queries are read as its corpus
was. Users know it as a word rule. This is only the record; `encoder.py` runs it on texts.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress, count
from typing import Any, NamedTuple, Self

from firth.arrays import Array
from firth.errors import InputError, check_integer
from firth.text.normalization import Normalizer, Step
from firth.text.patterns import INVISIBLE, LETTER, LETTER_OR_MARK, UNSPACED
from firth.text.splitters import PatternSplitter, Splitter

MAX_WORD_NGRAM = 10
JOINER = "_"
"""Stands between the words of a phrase."""
STOP_BYTE = 0xFF
"""Starts the term of a stop word that is kept. UTF-8 never has this byte."""
STOP_MARK = bytes([STOP_BYTE]).decode(errors="surrogateescape")
ARRAY_PREFIX = "rule."


class PhrasePass(NamedTuple):
    """Pairs of normal forms that become one word, and the steps that follow the joining."""

    pairs: tuple[tuple[str, str], ...]
    normalizer: Normalizer = Normalizer()


@dataclass(frozen=True, repr=False)
class Analyzer:
    """Split, join phrases, normalize, and drop stop words; then add pairs and n-grams.

    >>> STEMMED = DEFAULT_WORDS.then("stem")
    >>> STEMMED.normalize(["Foxes", "Running"])
    ['fox', 'run']
    """

    splitter: Splitter
    normalizer: Normalizer = field(default_factory=Normalizer)
    phrases: tuple[PhrasePass, ...] = ()
    stop_words: frozenset[str] = frozenset()
    keeps_stop_words: bool = False
    """Whether a stop word is marked with STOP_MARK instead of being dropped."""
    bigrams: bool = False
    """Whether touching words of scripts without spaces also count as a pair."""
    ngrams: tuple[int, int] = (1, 1)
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
        *earlier, (pairs, normalizer) = self.phrases
        last = PhrasePass(pairs, Normalizer(*normalizer.steps, *steps))
        return replace(self, phrases=(*earlier, last))

    def normalize(self, words: list[str]) -> list[str]:
        """The form under which each word that a user typed is counted, or "" if it is dropped."""
        return self._forms(self.splitter.spelled(words))

    def terms(self, words: list[str]) -> list[str]:
        """The term of each of the splitter's words, or "".

        Stop words are found before stemming, so that `willing` is not taken for `will`.
        """
        terms = list(self._forms(words))
        if self.stop_words:
            is_stop = map(self.stop_words.__contains__, map(str.lower, words))
            for at in compress(count(), is_stop):
                terms[at] = STOP_MARK + words[at].lower() if self.keeps_stop_words else ""
        return terms

    def settings(self) -> dict[str, Any]:
        """JSON from which, with `arrays`, `firth.rules` rebuilds this analyzer."""
        return {
            "splitter": self.splitter.settings(),
            "steps": list(self.normalizer.steps),
            "phrases": [
                {"pairs": list(map(list, pairs)), "steps": list(normalizer.steps)}
                for pairs, normalizer in self.phrases
            ],
            "stop_words": sorted(self.stop_words),
            "keeps_stop_words": self.keeps_stop_words,
            "bigrams": self.bigrams,
            "ngrams": list(self.ngrams),
            "language": self.language,
        }

    def arrays(self) -> dict[str, Array]:
        return {ARRAY_PREFIX + name: array for name, array in self.splitter.arrays().items()}

    def __repr__(self) -> str:
        steps = "".join(f", {step}" for step in self.normalizer.steps if isinstance(step, str))
        phrases = sum(len(pairs) for pairs, _ in self.phrases)
        return f"<Word rule: {self.splitter.settings()['kind']}{steps}, {phrases:,} phrases>"

    def _forms(self, words: list[str]) -> list[str]:
        """A phrase is written with spaces, in a query as by the step that joins it."""
        if not self.phrases:
            return self.normalizer.words(words)
        split = [word.split(" ") for word in words]
        forms = iter(self.before_last_pass._forms([part for parts in split for part in parts]))
        joined = [JOINER.join([next(forms) for _ in parts]) for parts in split]
        return self.phrases[-1].normalizer.words(joined)


_LETTERS_AND_DIGITS = PatternSplitter(
    rf"{LETTER}(?:{INVISIBLE}?{LETTER_OR_MARK})*|[[\p{{L}}\p{{N}}]&&[{UNSPACED}]]\p{{M}}*"
)
CASED_WORDS = Analyzer(_LETTERS_AND_DIGITS, Normalizer("compose"))
DEFAULT_WORDS = Analyzer(_LETTERS_AND_DIGITS, Normalizer("lowercase", "compose"))
# Only ASCII whitespace separates, as in word2vec and fastText: a no-break space stays in its word.
WHITESPACE_WORDS = Analyzer(PatternSplitter(r"[^ \t\n\r\x0b\x0c]+"))
WORDS_AND_SYMBOLS = replace(
    DEFAULT_WORDS, splitter=PatternSplitter(_LETTERS_AND_DIGITS.pattern + r"|[[\p{P}\p{S}]--_]")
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
