"""`firth senses`."""

import sys
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Group, Parameter

from firth.cli.options import VectorsFile, VectorsOutput
from firth.cli.output import Cell, Figure, JsonFlag, TextTable, show
from firth.errors import InputError
from firth.io.kinds import check_output
from firth.io.lines import text_lines
from firth.senses.wordnet import MEASURES, Sense, WordNet

if TYPE_CHECKING:
    from firth.senses.disambiguation import Disambiguator
    from firth.vectors import Vectors

app = App(name="senses")

PartOfSpeech = Annotated[str | None, Parameter(help="Only noun, verb, adjective or adverb.")]


@Parameter(name="*", group=Group("WordNet"))
@dataclass(frozen=True, kw_only=True)
class WordNetOptions:
    """Where to find WordNet.

    Parameters
    ----------
    wordnet
        WordNet's folder, if it is not the system's or NLTK's.
    download
        Let NLTK download WordNet if there is no copy.
    """

    wordnet: str | None = None
    download: bool = False

    def open(self) -> WordNet:
        return WordNet(self.wordnet, download=self.download)


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class SenseOptions:
    """How to choose the sense of a word.

    Parameters
    ----------
    method
        How senses are chosen.
    vectors
        English word vectors, for the method `vectors`.
    """

    method: Literal["pagerank", "first", "lesk", "vectors"] = "pagerank"
    vectors: str | None = None

    def open(self, source: WordNetOptions, phrases: bool = False) -> "Disambiguator":
        from firth.senses.disambiguation import Disambiguator

        vectors = _load(self.vectors) if self.vectors else None
        return Disambiguator(self.method, wordnet=source.open(), vectors=vectors, phrases=phrases)


@app.default
def look_up(
    word: str,
    /,
    *,
    pos: PartOfSpeech = None,
    hypernyms: bool = False,
    source: WordNetOptions = WordNetOptions(),
    json: JsonFlag = False,
) -> None:
    """List the senses of a word.

    Parameters
    ----------
    word
        A word, a synset such as bass.n.01, or a sense key. Write a command's name in capitals.
    hypernyms
        Show each sense's chains of more general senses.
    """
    wordnet = source.open()
    senses = _known(wordnet, word, pos)
    data = [asdict(sense) for sense in senses]
    rows = [[_label(s), s.synset, ", ".join(s.synonyms), s.gloss] for s in senses]
    table = TextTable(["sense", "synset", "synonyms", "gloss"], rows)
    if hypernyms:
        rows = []
        for sense, entry in zip(senses, data, strict=True):
            chains = wordnet.hypernym_chains(sense)
            entry["hypernyms"] = [[above.synset for above in chain[1:]] for chain in chains]
            rows += [[_label(sense), " > ".join(s.word for s in chain)] for chain in chains]
        table = TextTable(["sense", "hypernyms"], rows)
    show(data, table, as_json=json)


@app.command
def compare(
    first: str,
    second: str,
    /,
    *,
    pos: PartOfSpeech = None,
    source: WordNetOptions = WordNetOptions(),
    json: JsonFlag = False,
) -> None:
    """Give the path similarities of two words or senses.

    Parameters
    ----------
    first
        A word, or the name of a sense.
    second
        Another.
    """
    wordnet = source.open()
    for word in (first, second):
        _known(wordnet, word, pos)
    scores = {measure: wordnet.similarity(first, second, measure, pos) for measure in MEASURES}
    show(scores, TextTable(MEASURES, [list(scores.values())]), as_json=json)


@app.command
def disambiguate(
    text: str | None = None,
    /,
    *,
    file: str | None = None,
    phrases: bool = False,
    choosing: SenseOptions = SenseOptions(),
    source: WordNetOptions = WordNetOptions(),
    json: JsonFlag = False,
) -> None:
    """Give each noun, verb, adjective and adverb of a text its sense.

    Parameters
    ----------
    text
        The text itself, in quotes.
    file
        A file with the text, or - for standard input.
    phrases
        Give an entry of several words, such as "hot dog", one sense.
    """
    if (text is None) == (file is None):
        raise InputError("give either a text in quotes or --file")
    if file is not None:
        text = "\n".join(line for _, line in text_lines(file, strip=False))
    readings = choosing.open(source, phrases).disambiguate(text or "")
    data = [reading._asdict() | {"sense": asdict(reading.sense)} for reading in readings]
    rows = [[r.word, _label(r.sense), r.sense.synset, r.sense.gloss] for r in readings]
    show(data, TextTable(["word", "sense", "synset", "gloss"], rows), as_json=json)


@app.command
def evaluate(
    data: str,
    key: str,
    /,
    *,
    answers: bool = False,
    choosing: SenseOptions = SenseOptions(),
    source: WordNetOptions = WordNetOptions(),
    json: JsonFlag = False,
) -> None:
    """Score a method on an all-words set.

    Parameters
    ----------
    data
        The set's XML file.
    key
        Its file of right answers.
    answers
        Take DATA for another program's answers, in the format of the key, and score those.
    """
    from firth.senses.all_words import read_keys, score_senses

    gold = read_keys(key)
    scores = score_senses(read_keys(data) if answers else choosing.open(source).answers(data), gold)
    rows: list[list[Cell]] = [
        [name, *(Figure(f"{100 * share:.1f}") for share in score[:3]), score.instances]
        for name, score in scores.items()
    ]
    table = TextTable(["set", "precision", "recall", "F1", "instances"], rows)
    show({name: score._asdict() for name, score in scores.items()}, table, as_json=json)


@app.command
def embed(
    *,
    output: VectorsOutput,
    of: Literal["words", "senses"] = "words",
    vectors: str | None = None,
    dim: int = 300,
    source: WordNetOptions = WordNetOptions(),
) -> None:
    """Make vectors from WordNet's definitions.

    Parameters
    ----------
    of
        Whether each word or each synset gets a vector.
    vectors
        Word vectors to average. Without them, the definitions' TF-IDF is reduced by SVD.
    dim
        The length of a vector, for SVD.
    """
    from firth.senses.glosses import definitions, gloss_vectors

    check_output(output, [vectors] if vectors else [], kind="vectors")
    given = _load(vectors) if vectors else None
    _save(gloss_vectors(definitions(of, source.open()), given, dim=dim), output)


@app.command
def retrofit(
    model: VectorsFile,
    /,
    *,
    output: VectorsOutput,
    lexicon: str | None = None,
    strength: float = 1.0,
    iterations: int = 10,
    source: WordNetOptions = WordNetOptions(),
) -> None:
    """Move each word's vector toward those of its synonyms.

    Parameters
    ----------
    lexicon
        A file with a word and its neighbours on each line. By default, WordNet's synonyms.
    strength
        How much a word's neighbours count, beside its own vector.
    iterations
        How many times each word is moved.
    """
    from firth.senses.retrofitting import retrofit as fitted

    check_output(output, [model, lexicon] if lexicon else [model], kind="vectors")
    neighbours = lexicon or source.open()
    _save(fitted(_load(model), neighbours, strength=strength, iterations=iterations), output)


def _known(wordnet: WordNet, word: str, pos: str | None) -> list[Sense]:
    if not (senses := wordnet.senses(word, pos)):
        raise InputError(f"WordNet has no {pos or 'entry'} {word!r}")
    return senses


def _label(sense: Sense) -> str:
    return f"{sense.word}, {sense.pos} {sense.number}"


def _load(model: str) -> "Vectors":
    from firth.vectors import Vectors

    return Vectors.load(model)


def _save(vectors: "Vectors", output: str) -> None:
    vectors.save(output)
    print(f"Saved {len(vectors):,} vectors in {output}.", file=sys.stderr)
