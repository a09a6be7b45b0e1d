"""`firth plot`."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import App, Group, Parameter

from firth.cli.corpus_options import CorpusOptions
from firth.cli.options import Output, Seed, Several, Source, VectorsFile
from firth.errors import InputError, check_number
from firth.explore.names import named
from firth.io.kinds import check_output
from firth.vectors import Vectors

if TYPE_CHECKING:
    from matplotlib.figure import Figure

app = App(name="plot")


@Parameter(name="*", group=Group("Figure"))
@dataclass(frozen=True, kw_only=True)
class FigureOptions:
    """Where and how to write a figure.

    Parameters
    ----------
    output
        The file to write: .png, .svg or .pdf.
    title
        A line above the figure.
    size
        Width and height in inches.
    dpi
        Pixels to the inch.
    """

    output: Output
    title: str | None = None
    size: tuple[float, float] | None = None
    dpi: int = 200

    def draw(self, inputs: Iterable[str | None], make: Callable[[Any], "Figure"]) -> None:
        """`make` gets the module of plots, and is called once the output is known to be usable."""
        from firth.explore import plot
        from firth.explore.plot.canvas import check_size, format_of
        from firth.explore.plot.text import literal

        format_of(self.output)
        check_output(self.output, filter(None, inputs))
        for inches in self.size or ():
            check_number("size, in inches,", inches, 1, 50)
        check_size(self.size or (), self.dpi)
        figure = make(plot)
        if self.size:
            figure.set_size_inches(self.size)
        if self.title:
            figure.suptitle(self.title, **literal([self.title]))
        plot.save(figure, self.output, dpi=self.dpi)
        print(f"Saved {self.output}.", file=sys.stderr)


@app.command(name="map", sort_key=0)
def word_map(
    model: VectorsFile,
    /,
    *words: str,
    top: int | None = None,
    method: Literal["pca", "tsne"] = "pca",
    labels: str | None = None,
    neighbours: int = 0,
    seed: Seed = 0,
    out: FigureOptions,
) -> None:
    """A map of words.

    Parameters
    ----------
    words
        By default those with a label, or else the 2,000 most frequent.
    top
        Map this many of the most frequent words.
    method
        How the vectors are projected onto the plane.
    labels
        A table of words and their labels, which give the colours.
    neighbours
        Add this many neighbours of each word.
    """
    chosen = _words_or_top(words, top)
    settings = {"method": method, "labels": labels, "neighbours": neighbours, "seed": seed}
    out.draw(
        [model, labels],
        lambda plot: plot.word_map(Vectors.load(model), chosen, progress=True, **settings),
    )


@app.command(sort_key=1)
def pairs(model: VectorsFile, /, *words: str, file: str | None = None, out: FigureOptions) -> None:
    """Pairs of words joined by arrows.

    Parameters
    ----------
    words
        Two for each pair: france paris italy rome.
    file
        A file with a pair on each line.
    """
    if bool(words) == bool(file) or len(words) % 2:
        raise InputError("give two words for each pair, as in: france paris italy rome; or --file")
    given = file or list(zip(words[::2], words[1::2], strict=True))
    out.draw([model, file], lambda plot: plot.word_pairs(Vectors.load(model), given))


@app.command(sort_key=2)
def axes(
    model: VectorsFile,
    /,
    *words: str,
    x: Annotated[tuple[str, str], Parameter(name=["-x", "--x"])],
    y: Annotated[tuple[str, str], Parameter(name=["-y", "--y"])],
    top: int | None = None,
    out: FigureOptions,
) -> None:
    """Words on axes that run between other words.

    Parameters
    ----------
    words
        By default, the 2,000 most frequent.
    x
        The left and right ends: he she. An end may be several words, with commas between them.
    y
        The bottom and top ends.
    top
        Place this many of the most frequent words.
    """
    chosen = _words_or_top(words, top)
    ends = [[end.split(",") for end in axis] for axis in (x, y)]
    out.draw([model], lambda plot: plot.word_axes(Vectors.load(model), *ends, chosen))


@app.command(sort_key=3)
def similarity(
    model: VectorsFile, /, *words: str, against: Several = None, out: FigureOptions
) -> None:
    """A heat map of the cosines of words.

    Parameters
    ----------
    words
        Words for the rows.
    against
        Words for the columns, if not the same.
    """
    out.draw([model], lambda plot: plot.similarity(Vectors.load(model), words, against))


@app.command(sort_key=4)
def cooccurrence(
    *sources: Source,
    rows: Annotated[list[str], Parameter(consume_multiple=True)],
    against: Several = None,
    window: int = 5,
    measure: Literal["pmi", "ppmi", "npmi", "correlation", "llr"] | None = None,
    out: FigureOptions,
    corpus: CorpusOptions = CorpusOptions(),
) -> None:
    """A heat map of how often words occur near each other in a corpus.

    Parameters
    ----------
    rows
        The words.
    against
        Words for the columns, if not the same.
    window
        How many words on each side count as near.
    measure
        Show this in place of counts.
    """
    from firth.counts.cooccurrence import cooccurrence as count

    def make(plot: Any) -> Any:
        matrix = count(corpus.open(list(sources)), window, progress=True)
        return plot.cooccurrence(matrix, rows, against, measure=measure)

    out.draw(sources, make)


@app.command(sort_key=5)
def zipf(*sources: str, out: FigureOptions, corpus: CorpusOptions = CorpusOptions()) -> None:
    """Word counts against their ranks.

    Parameters
    ----------
    sources
        Corpora or .firth models, with a curve for each.
    """

    def read(source: str) -> Any:
        is_model = source.lower().endswith(".firth")
        return Vectors.load(source) if is_model else _statistics(source, corpus)

    out.draw(sources, lambda plot: plot.zipf(_each(sources, "corpus or model", read)))


@app.command(sort_key=6)
def growth(*sources: str, out: FigureOptions, corpus: CorpusOptions = CorpusOptions()) -> None:
    """How a vocabulary grows with the text.

    Parameters
    ----------
    sources
        Corpora, with a curve for each.
    """
    out.draw(
        sources,
        lambda plot: plot.growth(_each(sources, "corpus", lambda name: _statistics(name, corpus))),
    )


@app.command(sort_key=7)
def loss(*models: VectorsFile, out: FigureOptions) -> None:
    """The loss of each epoch of training."""
    out.draw(models, lambda plot: plot.losses(_each(models, "model", Vectors.load)))


@app.command(sort_key=8)
def evaluation(
    *models: VectorsFile, on: Several = None, sections: bool = False, out: FigureOptions
) -> None:
    """Models' scores on benchmarks, with 95% intervals.

    Parameters
    ----------
    on
        Benchmark files or folders, as for `firth evaluate`.
    sections
        Add a row for each section of a benchmark.
    """
    from firth.evaluate import compare_vectors

    def make(plot: Any) -> Any:
        comparison = compare_vectors(_each(models, "model", Vectors.load), on, progress=True)
        return plot.evaluation(comparison, sections=sections)

    out.draw([*models, *(on or ())], make)


def _words_or_top(words: Sequence[str], top: int | None) -> Sequence[str] | int | None:
    if words and top is not None:
        raise InputError("give either words or --top")
    return words or top


def _each(locations: Sequence[str], kind: str, read: Callable[[str], Any]) -> dict[str, Any]:
    if not locations:
        raise InputError(f"name at least one {kind}")
    return named(locations, kind, read)


def _statistics(source: str, options: CorpusOptions) -> Any:
    from firth.counts.statistics import text_statistics

    return text_statistics(options.open([source]), progress=True)
