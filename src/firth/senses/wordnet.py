"""Queries on WordNet (Fellbaum 1998)."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from firth.errors import InputError, check_choice
from firth.io.files import Location
from firth.senses import hierarchy
from firth.senses.database import Lemma, Synset, open_database
from firth.senses.locations import find_wordnet
from firth.senses.nltk_reader import open_nltk_reader
from firth.text.folding import canonical, fold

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
    """Its rank among the word's senses of this part of speech, commonest first."""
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
        self._database = open_database(self.path)

    @property
    def reader(self) -> Any:
        """NLTK's reader, for whatever this class does not offer."""
        return open_nltk_reader(self.path)

    def senses(self, term: str | Sense, pos: str | None = None) -> list[Sense]:
        """The senses of a word in any inflection, by part of speech and then commonest first."""
        return [self._sense(lemma) for lemma in self._lemmas(term, pos)]

    def base_forms(self, word: str, pos: str) -> list[str]:
        """The entries of which this word may be a form, spelt as in sense keys."""
        return self._database.base_forms(entry_form(word), _tag(pos))

    def synonyms(self, term: str | Sense, pos: str | None = None) -> list[str]:
        """The other words that share one of the term's senses."""
        senses = self.senses(term, pos)
        own = {sense.word for sense in senses}
        return list(dict.fromkeys(w for sense in senses for w in sense.synonyms if w not in own))

    def antonyms(self, term: str | Sense, pos: str | None = None) -> list[str]:
        """The words that WordNet gives as opposites of the term itself, not of its synonyms."""
        lemmas = self._lemmas(term, pos)
        opposites = (other for lemma in lemmas for other in self._database.antonyms(lemma))
        return list(dict.fromkeys(_spaced(lemma.word) for lemma in opposites))

    def hypernyms(self, term: str | Sense, pos: str | None = None) -> list[Sense]:
        """The senses one step more general, of which the term is a kind or an instance."""
        return self._related(term, pos, "@", "@i")

    def hyponyms(self, term: str | Sense, pos: str | None = None) -> list[Sense]:
        """The senses one step more specific: the term's kinds and instances."""
        return self._related(term, pos, "~", "~i")

    def hypernym_chains(self, term: str | Sense, pos: str | None = None) -> list[list[Sense]]:
        """Every path from a sense up to a root, the longest first."""
        return [
            [self._sense(lemma), *self._heads(path[1:])]
            for lemma in self._lemmas(term, pos)
            for path in sorted(
                hierarchy.paths_to_roots(self._database, lemma.synset),
                key=lambda path: (-len(path), [*map(self._database.name, reversed(path))]),
            )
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
            hierarchy.similarity(self._database, one, other, measure)
            for one in self._synsets(first, pos)
            for other in others
            if (one == other and measure != "lch") or one.type == other.type in "nv"
        )
        return max((score for score in scores if score is not None), default=None)

    def words(self, pos: str | None = None) -> list[str]:
        """Every entry, in lower case and alphabetical order."""
        words = {word for tag in _tags(pos) for word in self._database.index(tag)}
        return sorted(map(_spaced, words))

    def definitions(self) -> dict[str, list[str]]:
        """For each word, a text for each sense: its synonyms and its gloss, without examples."""
        texts: dict[str, list[str]] = {}
        for synset in self._database.all_synsets():
            words = list(map(_spaced, synset.words))
            text = f"{', '.join(words)}: {synset.gloss}"
            for word in words:
                texts.setdefault(word, []).append(text)
        return texts

    def _related(self, term: str | Sense, pos: str | None, *symbols: str) -> list[Sense]:
        return self._heads(
            other
            for synset in self._synsets(term, pos)
            for other in sorted(self._database.related(synset, *symbols), key=self._database.name)
        )

    def _lemmas(self, term: str | Sense, pos: str | None) -> list[Lemma]:
        if isinstance(term, Sense):
            term = term.key
        if not isinstance(term, str):
            raise TypeError(f"expected a word or a sense, not {type(term).__name__}")
        parts = term.rsplit(".", 2)
        is_synset = len(parts) == 3 and parts[1] in _NAMES and parts[2].isdecimal()
        if is_synset or ("%" in term and term.count(":") == 4):
            return [self._named(term, is_synset)]
        return [
            lemma
            for tag in _tags(pos)
            for form in self.base_forms(term, tag)
            for lemma in self._database.lemmas(form, tag)
        ]

    def _named(self, name: str, is_synset: bool) -> Lemma:
        database = self._database
        if is_synset:
            word, tag, number = name.lower().rsplit(".", 2)
            found = database.lemmas(word, _tag(tag))
            if tag == "s":  # NLTK's names number these adjectives apart from the others.
                found = [lemma for lemma in found if database.name(lemma.synset) == name.lower()]
            else:
                found = found[int(number) - 1 : int(number)]
        else:
            word = name.lower().split("%")[0]
            synsets = (lemma.synset for tag in "nvar" for lemma in database.lemmas(word, tag))
            lemmas = (Lemma(synset, i) for synset in synsets for i in range(len(synset.words)))
            found = [lemma for lemma in lemmas if database.key(lemma) == name.lower()]
        if not found:
            raise InputError(f"WordNet has no sense {name!r}")
        return found[0]

    def _synsets(self, term: str | Sense, pos: str | None) -> list[Synset]:
        return [lemma.synset for lemma in self._lemmas(term, pos)]

    def _heads(self, synsets: Iterable[Synset]) -> list[Sense]:
        return [self._sense(Lemma(synset, 0)) for synset in dict.fromkeys(synsets)]

    def _sense(self, lemma: Lemma) -> Sense:
        synset, (tag, offset) = lemma.synset, lemma.synset.address
        return Sense(
            _spaced(lemma.word),
            _NAMES[tag],
            self._database.offsets(lemma.word.lower(), tag).index(offset) + 1,
            self._database.key(lemma),
            self._database.name(synset),
            tuple(map(_spaced, synset.words)),
            synset.gloss,
            tuple(synset.examples),
        )


def entry_form(written: str) -> str:
    """A word or a phrase as WordNet's index spells it: in lower-case ASCII, with underscores."""
    return "_".join((written.lower() if written.isascii() else fold(canonical(written))).split())


def _tags(pos: str | None) -> str:
    return _tag(pos) if pos else "nvar"


def _tag(pos: str) -> str:
    if (tag := _ALIASES.get(str(pos).lower())) is None:
        check_choice("pos", pos, PARTS_OF_SPEECH)
    return str(tag)


def _spaced(name: str) -> str:
    return name.replace("_", " ")
