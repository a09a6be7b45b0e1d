"""Queries on WordNet (Fellbaum 1998)."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from firth.errors import InputError, check_choice
from firth.io.files import Location
from firth.senses.reader import find_wordnet, hierarchy_depth, open_reader

PARTS_OF_SPEECH = {"noun": "n", "verb": "v", "adjective": "a", "adverb": "r"}
MEASURES = ("path", "wup", "lch")

_ALIASES = {"adj": "a", "adv": "r", "s": "a"} | {tag: tag for tag in "nvar"} | PARTS_OF_SPEECH
_NAMES = {tag: name for name, tag in PARTS_OF_SPEECH.items()} | {"s": "adjective"}


@dataclass(frozen=True, repr=False)
class Sense:
    """One meaning of one word."""

    word: str
    pos: str
    number: int
    """Its place among the word's senses of this part of speech, commonest first."""
    key: str
    """Such as `bass%1:07:01::`. Keys stay the same from one version of WordNet to the next."""
    synset: str
    """The name of the meaning, which its synonyms share, such as `bass.n.01`."""
    synonyms: tuple[str, ...]
    """All the words with this meaning, this one included."""
    gloss: str
    examples: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<{self.word}, {self.pos} {self.number}: {self.gloss}>"


class WordNet:
    """WordNet from a folder, or by default from `WNSEARCHDIR`, the system or NLTK's data.

    >>> WordNet().senses("guitar")
    [<guitar, noun 1: a stringed instrument usually having six strings; ...>]

    Where a query takes a term, that is a `Sense`, a sense key, a synset's name, or a word, which
    stands for all its senses. With `download`, NLTK fetches WordNet if there is no copy.
    """

    def __init__(self, location: Location | None = None, *, download: bool = False) -> None:
        self.path = find_wordnet(location, download)

    @cached_property
    def reader(self) -> Any:
        """NLTK's reader, for whatever this class does not offer."""
        return open_reader(self.path)

    def senses(self, term: str | Sense, pos: str | None = None) -> list[Sense]:
        """The senses of a word in any inflection, by part of speech and then commonest first."""
        return [self._sense(lemma) for lemma in self._lemmas(term, pos)]

    def base_forms(self, word: str, pos: str) -> list[str]:
        """The entries of which this word may be a form, spelt as in sense keys."""
        forms: list[str] = self.reader._morphy("_".join(word.lower().split()), _tag(pos))
        return forms

    def synonyms(self, term: str | Sense, pos: str | None = None) -> list[str]:
        senses = self.senses(term, pos)
        own = {sense.word for sense in senses}
        return list(dict.fromkeys(w for sense in senses for w in sense.synonyms if w not in own))

    def antonyms(self, term: str | Sense, pos: str | None = None) -> list[str]:
        opposites = (other for lemma in self._lemmas(term, pos) for other in lemma.antonyms())
        return list(dict.fromkeys(_spaced(lemma.name()) for lemma in opposites))

    def hypernyms(self, term: str | Sense, pos: str | None = None) -> list[Sense]:
        synsets = self._synsets(term, pos)
        return self._heads(
            h for s in synsets for h in sorted(s.hypernyms() + s.instance_hypernyms())
        )

    def hyponyms(self, term: str | Sense, pos: str | None = None) -> list[Sense]:
        synsets = self._synsets(term, pos)
        return self._heads(h for s in synsets for h in sorted(s.hyponyms() + s.instance_hyponyms()))

    def hypernym_chains(self, term: str | Sense, pos: str | None = None) -> list[list[Sense]]:
        """Every path from a sense up to a root, the longest first."""
        return [
            [self._sense(lemma), *self._heads(path[-2::-1])]
            for lemma in self._lemmas(term, pos)
            for path in sorted(lemma.synset().hypernym_paths(), key=lambda p: (-len(p), p))
        ]

    def similarity(
        self, first: str | Sense, second: str | Sense, measure: str = "path", pos: str | None = None
    ) -> float | None:
        """The greatest between two nouns or two verbs of the terms, or None if there are none.

        `path` is 1 / (1 + the steps between them), `wup` is Wu and Palmer's measure, and `lch`
        Leacock and Chodorow's.
        """
        check_choice("measure", measure, MEASURES)
        others = self._synsets(second, pos)
        scores = (
            self._similarity(one, other, measure)
            for one in self._synsets(first, pos)
            for other in others
            if (one == other and measure != "lch") or one.pos() == other.pos() in "nv"
        )
        return max((score for score in scores if score is not None), default=None)

    def words(self, pos: str | None = None) -> list[str]:
        return sorted(map(_spaced, self.reader.all_lemma_names(pos and _tag(pos))))

    def _similarity(self, one: Any, other: Any, measure: str) -> float | None:
        score: float | None = (one.wup_similarity if measure == "wup" else one.path_similarity)(
            other
        )
        if measure != "lch" or score is None:
            return score
        # Verbs have many roots, so one more is imagined above them.
        depth = hierarchy_depth(self.reader, _NAMES[one.pos()]) + (one.pos() == "v")
        return math.log(2 * depth * score)

    def _lemmas(self, term: str | Sense, pos: str | None) -> list[Any]:
        if isinstance(term, Sense):
            term = term.key
        if not isinstance(term, str):
            raise TypeError(f"expected a word or a sense, not {type(term).__name__}")
        parts = term.rsplit(".", 2)
        is_synset = len(parts) == 3 and parts[1] in _NAMES and parts[2].isdecimal()
        if is_synset or ("%" in term and term.count(":") == 4):
            return [self._named(term, is_synset)]
        return list(self._lemmas_of_word(term, [_tag(pos)] if pos else "nvar"))

    def _named(self, name: str, is_synset: bool) -> Any:
        if is_synset:
            word, tag, number = name.lower().rsplit(".", 2)
            found = self._entry(word, _tag(tag))
            if tag == "s":  # NLTK's names number these adjectives apart from the others.
                found = [lemma for lemma in found if lemma.synset().name() == name.lower()]
            else:
                found = found[int(number) - 1 : int(number)]
        else:
            lemmas = self.reader.lemmas(name.split("%")[0])
            found = [lemma for lemma in lemmas if lemma.key() == name.lower()]
        if not found:
            raise InputError(f"WordNet has no sense {name!r}")
        return found[0]

    def _lemmas_of_word(self, word: str, tags: Iterable[str]) -> Iterator[Any]:
        for tag in tags:
            for form in self.base_forms(word, tag):
                yield from self._entry(form, tag)

    def _entry(self, form: str, tag: str) -> list[Any]:
        """NLTK's lemmas for an entry, one for each sense. "Earth" and "earth" may share one."""
        lemmas = self.reader.lemmas(form, tag)
        by_synset = {lemma.synset(): lemma for lemma in reversed(lemmas)}
        return [by_synset[synset] for synset in dict.fromkeys(lemma.synset() for lemma in lemmas)]

    def _synsets(self, term: str | Sense, pos: str | None) -> list[Any]:
        return [lemma.synset() for lemma in self._lemmas(term, pos)]

    def _heads(self, synsets: Iterable[Any]) -> list[Sense]:
        return [self._sense(synset.lemmas()[0]) for synset in dict.fromkeys(synsets)]

    def _sense(self, lemma: Any) -> Sense:
        synset = lemma.synset()
        entry = self._entry(lemma.name().lower(), _tag(synset.pos()))
        return Sense(
            _spaced(lemma.name()),
            _NAMES[synset.pos()],
            [other.synset() for other in entry].index(synset) + 1,
            lemma.key(),
            synset.name(),
            tuple(map(_spaced, synset.lemma_names())),
            synset.definition(),
            tuple(synset.examples()),
        )


def _tag(pos: str) -> str:
    if (tag := _ALIASES.get(str(pos).lower())) is None:
        check_choice("pos", pos, PARTS_OF_SPEECH)
    return str(tag)


def _spaced(name: str) -> str:
    return name.replace("_", " ")
