"""`firth topics`."""

import json as jsonlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from firth.cli.corpus_options import CorpusOptions
from firth.cli.index import StopWordsOption, listed_stop_words
from firth.cli.options import Source
from firth.cli.output import JsonFlag, TextTable, show
from firth.cli.setting_options import SettingOptions, options_from
from firth.errors import InputError, check_integer
from firth.io.kinds import check_output
from firth.io.streams import open_output
from firth.models.settings.topics import LDASettings

if TYPE_CHECKING:
    from firth.corpus.corpus import Corpus


@options_from(LDASettings, omit="alpha eta words language stop_words ngrams")
class TopicOptions(SettingOptions):
    topics: Annotated[int | None, Parameter(name=["-n", "--topics"])]
    min_df: int | None
    seed: int | None


def topics(
    *corpus: Source,
    k: Annotated[int, Parameter(name=["-k", "--k"])] = 10,
    output: Annotated[str | None, Parameter(name=["-o", "--output"])] = None,
    mixes: str | None = None,
    stop_words: StopWordsOption = str(LDASettings.stop_words),
    settings: TopicOptions = TopicOptions(),
    reading: CorpusOptions = CorpusOptions(),
    json: JsonFlag = False,
) -> None:
    """Find the topics of documents, by latent Dirichlet allocation.

    Parameters
    ----------
    k
        How many words to list for each topic.
    output
        Write vectors that hold each word's probability under each topic.
    mixes
        Write each document's id and mix of topics, as a line of JSON.
    """
    from firth.models.topics import LDA

    check_integer("k", k, 2)
    documents = reading.open(list(corpus), settings.seed)
    outputs = [path for path in (output, mixes) if path]
    for path in outputs:
        check_output(
            path, [*documents.locations, stop_words], kind="vectors" if path == output else None
        )
    if len({Path(path).expanduser().resolve() for path in outputs}) < len(outputs):
        raise InputError("the vectors and the mixes must go to different files")
    model = LDA(stop_words=listed_stop_words(stop_words), progress=True, **settings.given())
    model.fit(documents.repeatable() if mixes else documents)
    if output:
        model.vectors_.save(output)
    if mixes:
        with open_output(mixes) as file:
            for name, mix in zip(_ids(documents), model.documents_, strict=True):
                record = {"id": name, "topics": [round(share, 4) for share in mix.tolist()]}
                file.write(f"{jsonlib.dumps(record, default=str)}\n".encode())
    columns = model.shares_.tolist(), model.coherence(k).tolist(), map(dict, model.top_words(k))
    rows = [(number, *row) for number, row in enumerate(zip(*columns, strict=True))]
    names = ["topic", "share", "coherence", "words"]
    show(
        [dict(zip(names, row, strict=True)) for row in rows],
        TextTable(names, [(*row[:3], " ".join(row[3])) for row in rows]),
        as_json=json,
    )


def _ids(documents: "Corpus") -> Iterator[Any]:
    return (name for _, ids in documents.identified_batches() for name in ids)
