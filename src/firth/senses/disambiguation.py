"""Giving each noun, verb, adjective and adverb of a text its sense."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.core.ragged import Ragged
from firth.core.workers import thread_count
from firth.errors import InputError, check_choice
from firth.io.files import Location
from firth.senses.all_words import SenseScores, read_documents, read_keys, score_senses
from firth.senses.evidence import ContextWord, Evidence, Overlap, VectorOverlap, WalkEvidence
from firth.senses.network import FUNCTION_WORDS, load_network
from firth.senses.wordnet import Sense, WordNet, entry_form
from firth.text.splitters import Span
from firth.text.words import words
from firth.vectors import Vectors

METHODS = ("pagerank", "first", "lesk", "vectors")

# A long text is read in parts of this many words, each with a margin of context.
_PART = 1000
_MARGIN = 200
_LONGEST_ENTRY = 5
"""In tokens, of which mother-in-law has five."""
_IS_HYPHENATED = re.compile(r"\w+(?:-\w+)+").fullmatch


class Reading(NamedTuple):
    """The sense of `text[start:end]`."""

    word: str
    start: int
    end: int
    sense: Sense


class Disambiguator:
    """Chooses senses by their frequency and the words around them. It needs no training.

    >>> Disambiguator().disambiguate("They sat round the dinner table")[-1].sense.synset
    'table.n.03'

    Parameters
    ----------
    method
        `pagerank` walks WordNet's graph from the context. `first` takes the commonest sense.
        `lesk` counts the context's words in each gloss, and `vectors` compares their vectors.
    vectors
        English word vectors, for the method `vectors`.
    phrases
        Whether an entry of several words, such as "hot dog", gets one sense as a whole.
    """

    def __init__(
        self,
        method: str = "pagerank",
        *,
        wordnet: WordNet | None = None,
        vectors: Vectors | None = None,
        phrases: bool = False,
        threads: int | None = None,
    ) -> None:
        check_choice("method", method, METHODS)
        if (method == "vectors") != (vectors is not None):
            raise InputError("the method 'vectors' needs word vectors, and no other uses them")
        self.wordnet, self.phrases = wordnet or WordNet(), phrases
        network = load_network(self.wordnet.path)
        self._inventory, self._names = network.inventory, network.names
        self._evidence: Evidence | None = None
        if vectors is not None:
            self._evidence = VectorOverlap(network, vectors)
        elif method != "first":
            self._evidence = (
                Overlap(network)
                if method == "lesk"
                else WalkEvidence(network, thread_count(threads))
            )

    def disambiguate(self, text: str) -> list[Reading]:
        """Read raw text. The senses of all parts of speech compete for each word."""
        if not isinstance(text, str):
            raise TypeError(f"expected a text, not a {type(text).__name__}")
        found = list(self._entries_in(text))
        chosen = self._choose([p for p, _, _ in found], [word for _, _, word in found])
        sense_of = lru_cache(None)(lambda key: self.wordnet.senses(key)[0])
        return [
            Reading(*span, sense_of(key)) for (_, span, _), key in zip(found, chosen, strict=True)
        ]

    def answers(self, xml: Location) -> dict[str, str]:
        """The sense key for each instance of an all-words file, whose lemmas and tags are used."""
        answers: dict[str, str] = {}
        for document in read_documents(xml):
            tokens = [
                (position, token.id, ContextWord(token.lemma, tuple(senses)))
                for position, token in enumerate(document)
                if (senses := self._inventory.entry(token.lemma, token.tag or ""))
            ]
            chosen = self._choose([p for p, _, _ in tokens], [word for _, _, word in tokens])
            answers |= {name: key for (_, name, _), key in zip(tokens, chosen, strict=True) if name}
        return answers

    def evaluate(self, xml: Location, key: Location) -> dict[str, SenseScores]:
        """Scores for each set in an all-words file, and for `all`."""
        gold = read_keys(key)
        return score_senses(self.answers(xml), gold)

    def _entries_in(self, text: str) -> Iterator[tuple[int, Span, ContextWord]]:
        """Each word or phrase that WordNet has, with its position among the tokens."""
        spans, taken = words(text, offsets=True), 0
        for position, (token, start, _) in enumerate(spans):
            if position < taken:
                continue
            is_content = not token.isdigit() and entry_form(token) not in FUNCTION_WORDS
            for stop in range(min(position + _LONGEST_ENTRY, len(spans)), position, -1):
                span = Span(text[start : spans[stop - 1].end], start, spans[stop - 1].end)
                may_be_entry = is_content and (self.phrases or stop == position + 1)
                if not (may_be_entry or (stop > position + 1 and _IS_HYPHENATED(span.text))):
                    continue
                if senses := self._readings(entry_form(span.text)):
                    if position and isinstance(self._evidence, WalkEvidence):
                        senses = self._as_head(text[spans[position - 1].start : span.end], senses)
                    yield position, span, ContextWord(entry_form(span.text), tuple(senses))
                    taken = stop
                    break

    def _as_head(self, compound: str, senses: list[int]) -> list[int]:
        """A dinner table is a kind of table, in the one sense that is among its hypernyms."""
        if not self._readings(entry_form(compound)):
            return senses
        chains = self.wordnet.hypernym_chains(compound, "noun")
        above = {sense.synset for chain in chains for sense in chain}
        return [s for s in senses if self._names[self._inventory.synsets[s]] in above] or senses

    def _readings(self, form: str) -> list[int]:
        return self._inventory.readings(form, self.wordnet.base_forms)

    def _choose(self, positions: Sequence[int], found: Sequence[ContextWord]) -> list[str]:
        keys = []
        for first in range(0, len(found), _PART):
            seen = slice(max(0, first - _MARGIN), first + _PART + _MARGIN)
            chosen = self._choose_in_part(np.array(positions[seen]), found[seen])
            keys += chosen[first - seen.start :][:_PART]
        return keys

    def _choose_in_part(self, positions: Array, found: Sequence[ContextWord]) -> list[str]:
        inventory, evidence = self._inventory, self._evidence
        numbers = {word: number for number, word in enumerate(dict.fromkeys(found))}
        rows = np.array([numbers[word] for word in found])
        senses = Ragged.from_rows([word.senses for word in numbers], np.int32)
        priors = np.log(inventory.uses[senses.values])
        if evidence:
            affinities = evidence.affinities(list(numbers), inventory.synsets[senses.values])
        forms = np.unique([word.form for word in found], return_inverse=True)[1]
        is_context = np.array([word.form not in FUNCTION_WORDS for word in found])
        keys = []
        for position, row, form in zip(positions, rows, forms, strict=True):
            columns = slice(*senses.offsets[row : row + 2])
            scores = priors[columns]
            if evidence and len(scores) > 1:
                # A word is no evidence for itself: it would only confirm its commonest sense.
                others = is_context & (forms != form)
                weights = evidence.weights(np.abs(positions[others] - position))
                scores = scores + weights @ affinities[rows[others], columns]
            keys.append(inventory.keys[senses.values[columns][scores.argmax()]])
        return keys
