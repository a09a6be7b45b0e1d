"""The XML and key files of all-words disambiguation (Raganato et al. 2017), and their scores."""

from collections.abc import Collection, Mapping
from typing import NamedTuple
from xml.etree import ElementTree

from firth.errors import InputError
from firth.io.files import Location
from firth.io.lines import text_lines
from firth.io.streams import display_name, open_input

_TAGS = {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}


class CorpusToken(NamedTuple):
    lemma: str
    tag: str | None
    """WordNet's letter for the part of speech, if it has one."""
    id: str | None
    """The id of a token that is to be disambiguated."""


class SenseScores(NamedTuple):
    """Precision is over the instances that were answered, and recall over all `instances`."""

    precision: float
    recall: float
    f1: float
    instances: int


def read_documents(location: Location) -> list[list[CorpusToken]]:
    name = display_name(location)
    try:
        with open_input(location) as stream:
            root = ElementTree.parse(stream).getroot()
    except (ElementTree.ParseError, LookupError) as error:
        raise InputError(f"{name} is not valid XML: {error}") from None
    documents = [
        [_token(word) for word in text.iter() if word.tag in ("wf", "instance")]
        for text in root.iter("text")
    ]
    if not any(token.id for document in documents for token in document):
        raise InputError(f"{name} has no <instance> with an id inside a <text>")
    return documents


def _token(word: ElementTree.Element) -> CorpusToken:
    lemma = "_".join((word.get("lemma") or word.text or "").lower().split())
    tag = _TAGS.get(word.get("pos", "").strip().upper())
    return CorpusToken(lemma, tag, word.get("id", "").strip() if word.tag == "instance" else None)


def read_keys(location: Location) -> dict[str, set[str]]:
    """Lines of an instance's id and then its sense keys."""
    keys: dict[str, set[str]] = {}
    for number, line in text_lines(location):
        if not line or line.startswith("#"):
            continue
        instance, *senses = line.split()
        if not senses or not all("%" in sense for sense in senses):
            origin = f"{display_name(location)}, line {number}"
            raise InputError(f"{origin}: expected an id and sense keys, with spaces between them")
        keys.setdefault(instance, set()).update(map(str.lower, senses))
    if not keys:
        raise InputError(f"{display_name(location)} has no keys")
    return keys


def score_senses(
    answers: Mapping[str, str | Collection[str]], gold: Mapping[str, Collection[str]]
) -> dict[str, SenseScores]:
    """Scores under `all`, and for each set if the ids begin with several sets' names.

    As in the standard scorer, an answer of several senses earns the share of them that is right.
    """
    if not any(instance in gold for instance in answers):
        raise InputError("none of the answers' ids is among those of the key")
    groups: dict[str, list[str]] = {}
    for instance in gold:
        if instance.count(".") == 3:
            groups.setdefault(instance.partition(".")[0], []).append(instance)
    scores = {}
    for name, instances in ((groups if len(groups) > 1 else {}) | {"all": list(gold)}).items():
        given = {
            i: {a} if isinstance(a, str) else set(a) for i in instances if (a := answers.get(i))
        }
        right = sum(len(senses.intersection(gold[i])) / len(senses) for i, senses in given.items())
        precision, recall = right / max(len(given), 1), right / len(instances)
        f1 = 2 * right / (len(given) + len(instances))
        scores[name] = SenseScores(precision, recall, f1, len(instances))
    return scores
