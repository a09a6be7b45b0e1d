"""`firth text`."""

from dataclasses import dataclass, replace
from pathlib import Path

from cyclopts import App, Parameter

from firth.cli.corpus_options import CorpusOptions, RawOptions
from firth.cli.dedupe import dedupe
from firth.cli.options import Limit, Source, Threads, VectorsFile
from firth.cli.output import Figure, JsonFlag, TextTable, show
from firth.cli.word_output import WordOutputOptions, write_words
from firth.errors import InputError
from firth.io.kinds import check_output
from firth.io.lines import text_lines

app = App(name="text")
app.command(dedupe)


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class _EnglishOptions(CorpusOptions):
    words: str = "english"


@app.command
def words(
    *corpus: Source,
    keep: Path | None = None,
    pattern: tuple[str, ...] = (),
    separator: str = " ",
    threads: Threads = None,
    destination: WordOutputOptions = WordOutputOptions(),
    reading: _EnglishOptions = _EnglishOptions(),
) -> None:
    """Write the words of each document on a line.

    Parameters
    ----------
    keep
        A file of words and phrases that stay whole, one a line.
    pattern
        A regular expression whose matches stay whole. Repeat it for more.
    separator
        What stands between words.
    """
    from firth.analysis.encoder import term_lister
    from firth.rules import analyzer_for
    from firth.text.words import splitter

    text = reading.open(list(corpus))
    rule = analyzer_for(text)
    if keep:
        check_output(destination.output, [keep])
    if keep or pattern:
        name = reading.words.partition("+")[0]
        if name not in ("english", "unicode"):
            raise InputError("--keep and --pattern need --words english or unicode")
        phrases = [line for _, line in text_lines(keep)] if keep else []
        protecting = splitter(name, keep=phrases, patterns=pattern, language=rule.language)
        rule = replace(rule, splitter=protecting)
    write_words(text, term_lister(rule), destination, separator, threads)


@app.command
def sentences(
    *corpus: Source,
    abbreviation: tuple[str, ...] = (),
    threads: Threads = None,
    destination: WordOutputOptions = WordOutputOptions(),
    reading: RawOptions = RawOptions(),
) -> None:
    """Write a sentence a line. For text whose sentences span lines, add --document paragraph.

    Parameters
    ----------
    abbreviation
        A word whose full stop never ends a sentence. Repeat it for more.
    """
    from firth.analysis.defaults import corpus_language
    from firth.text.sentences import sentence_lister

    text = reading.open(list(corpus))
    lister = sentence_lister(abbreviation, False, text.language or corpus_language(text))
    write_words(text, lister, destination, None, threads)


@app.command
def stats(
    *corpus: Source,
    threads: Threads = None,
    reading: CorpusOptions = CorpusOptions(),
    json: JsonFlag = False,
) -> None:
    """Count tokens and types, and fit Zipf's and Heaps' laws."""
    from firth.counts.statistics import text_statistics

    found = text_statistics(reading.open(list(corpus)), threads=threads, progress=True)
    data = found.to_dict()
    totals = TextTable(
        ["documents", "tokens", "types", "types/tokens", "seen once"],
        [[found.documents, found.tokens, found.types, _ratio(data), found.seen_once]],
    )
    fits = {"Zipf: count by rank": found.zipf, "Heaps: types by tokens": found.heaps}
    laws = TextTable(
        ["law", "scale", "exponent", "R²"], [[name, *fit] for name, fit in fits.items() if fit]
    )
    growth = TextTable(
        ["first tokens", "types", "types/tokens"],
        [[row["tokens"], row["types"], _ratio(row)] for row in data["growth"]],
    )
    coverage = TextTable(
        ["most frequent types", "share of tokens"],
        [[row["types"], Figure(f"{row['share']:.1%}")] for row in data["coverage"]],
    )
    show(data, totals, laws, growth, coverage, as_json=json)


@app.command
def phrases(
    *corpus: Source,
    passes: int = 1,
    min_count: int = 10,
    threshold: float = 0.6,
    threads: Threads = None,
    reading: CorpusOptions = CorpusOptions(),
    json: JsonFlag = False,
) -> None:
    """List the words that belong together, as `firth train --phrases` joins them.

    Parameters
    ----------
    passes
        Each pass can join the phrases of the last one again.
    min_count
        Pairs with fewer uses are left out.
    threshold
        The least normalized PMI, from -1 to 1.
    """
    from firth.counts.phrases import Phrases

    model = Phrases(passes=passes, min_count=min_count, threshold=threshold, threads=threads)
    found = model.fit(reading.open(list(corpus))).phrases_
    columns = ["first", "second", "uses", "score"]
    show([phrase._asdict() for phrase in found], TextTable(columns, found), as_json=json)


@app.command
def morphemes(
    model: VectorsFile, /, *words: str, limit: Limit = None, json: JsonFlag = False
) -> None:
    """Split words into the stems, prefixes and suffixes that a model's words show.

    Parameters
    ----------
    words
        Any words, unseen ones too. By default, all of the model's.
    """
    from firth.vectors import Vectors

    vectors = Vectors.load(model, limit=limit)
    found = {word: vectors.morphemes(word) for word in words or vectors.words}
    rows = [[word, " ".join(parts)] for word, parts in found.items()]
    show(found, TextTable(["word", "morphemes"], rows), as_json=json)


def _ratio(figures: dict[str, float]) -> Figure:
    return Figure(f"{figures['type_token_ratio']:.4f}")
