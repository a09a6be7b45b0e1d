"""`firth topics`."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from firth.cli.corpus_options import CorpusOptions, StopWordsOption, listed_stop_words
from firth.cli.figures import PlotFile, check_plot, save_plot
from firth.cli.options import OUTPUT, Count, Source
from firth.cli.output import JsonFlag, TextTable, excerpt, show
from firth.cli.saving import check_apart
from firth.cli.setting_options import SettingOptions, options_from
from firth.errors import InputError, check_integer
from firth.io.kinds import check_output
from firth.models.settings.topics import LDASettings

if TYPE_CHECKING:
    from firth.corpus.corpus import Corpus
    from firth.models.topics import LDA, TopicClusters


@options_from(LDASettings, omit="alpha eta words language stop_words ngrams")
class TopicOptions(SettingOptions):
    topics: Annotated[int | None, Parameter(name=["-n", "--topics"])]
    min_df: int | None
    seed: int | None


def topics(
    *corpus: Source,
    k: Count = 10,
    vectors: str | None = None,
    typical: int = 0,
    coherence: Literal["npmi", "umass", "c_v"] = "npmi",
    output: Annotated[str | None, OUTPUT] = None,
    mixes: str | None = None,
    plot: PlotFile = None,
    stop_words: StopWordsOption = str(LDASettings.stop_words),
    settings: TopicOptions = TopicOptions(),
    reading: CorpusOptions = CorpusOptions(),
    json: JsonFlag = False,
) -> None:
    """Find the topics of documents, by their words or by their meaning.

    Parameters
    ----------
    k
        How many words to list for each topic.
    vectors
        Cluster the documents with this sentence model or these word vectors, in place of LDA.
    typical
        Also list this many of each topic's most typical documents.
    coherence
        How to measure whether a topic's words go together.
    output
        Write vectors that hold each word's probability under each topic.
    mixes
        Write each document's id and its mix of topics, or its cluster, as a line of JSON. A file
        named .csv, .xlsx or .parquet gets each record whole, with its topic and its mix.
    """
    from firth.models.topics import LDA, TopicClusters

    check_integer("k", k, 2)
    check_integer("typical", typical, 0)
    if vectors and (output or settings.given().get("epochs")):
        raise InputError("--output and --epochs are for LDA, which --vectors replaces")
    documents = reading.open(list(corpus), settings.seed)
    inputs = [*documents.locations, stop_words, *filter(None, [vectors])]
    for path in filter(None, (output, mixes)):
        check_output(path, inputs, kind="vectors" if path == output else None)
    check_plot(plot, inputs)
    check_apart(output=output, mixes=mixes, plot=plot)

    given = {"stop_words": listed_stop_words(stop_words), "progress": True, **settings.given()}
    model = TopicClusters(vectors=vectors, **given) if vectors else LDA(**given)
    model.fit(documents.repeatable() if mixes or typical else documents)
    if output and isinstance(model, LDA):
        model.vectors_.save(output)
    if mixes:
        from firth.cli.mixes import write_mixes

        write_mixes(mixes, model, documents)
    save_plot(plot, lambda plots: plots.topics(model, k=k))

    names, scores = ["topic", "share", "coherence", "words"], model.coherence(k, coherence)
    columns = model.shares_.tolist(), scores.tolist(), map(dict, model.top_words(k))
    rows = [(number, *row) for number, row in enumerate(zip(*columns, strict=True))]
    records = [dict(zip(names, row, strict=True)) for row in rows]
    tables = [TextTable(names, [(*row[:3], " ".join(row[3])) for row in rows])]
    if typical:
        listed = []
        for number, found in enumerate(_typical(model, documents, typical)):
            records[number]["typical"] = found
            listed += [(number, str(d["id"]), excerpt(d["text"])) for d in found]
        tables.append(TextTable(["topic", "id", "typical text"], listed))
    show(records, *tables, as_json=json)


def _typical(
    model: "LDA | TopicClusters", documents: "Corpus", count: int
) -> list[list[dict[str, Any]]]:
    positions = model.typical_documents(count)
    wanted = {position for row in positions for position in row}
    found = {
        position: {"id": d.id if isinstance(d.id, int) else str(d.id), "text": d.text.strip()}
        for position, d in enumerate(documents.documents())
        if position in wanted
    }
    return [[found[position] for position in row] for row in positions]
