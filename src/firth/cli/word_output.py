"""Writing a corpus as words or sentences."""

import sys
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from cyclopts import Parameter

from firth.cli.options import Output
from firth.core.workers import map_shards, thread_count
from firth.io.kinds import check_output
from firth.io.streams import open_output

if TYPE_CHECKING:
    from firth.corpus.corpus import Corpus
    from firth.text.lists import Lister


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class WordOutputOptions:
    """Where and how to write each document's words.

    Parameters
    ----------
    output
        The file to write, if not standard output. One named .csv, .xlsx, .jsonl or .parquet also
        gets each document's id and fields.
    json
        Write a JSON list for each document.
    offsets
        Write JSON, with the start and end of each item, in characters.
    """

    output: Output = "-"
    json: bool = False
    offsets: bool = False

    @property
    def is_json(self) -> bool:
        return self.json or self.offsets


def write_words(
    corpus: "Corpus",
    lister: "Lister",
    destination: WordOutputOptions,
    separator: str | None,
    threads: int | None,
) -> None:
    """Write a line for each document. With no `separator`, items are sentences, each on a line."""
    from firth.cli.word_lines import WordLines
    from firth.corpus.results import FLAT_FORMATS, result_format, write_results

    output, format = destination.output, result_format(destination.output)
    check_output(output, corpus.locations)
    is_terminal = output == "-" and sys.stdout.isatty()
    lines = WordLines(lister, separator, destination.is_json, destination.offsets, is_terminal)
    if format and not (format == "jsonl" and destination.is_json):
        is_joined = format in FLAT_FORMATS and not destination.is_json
        write_results(output, corpus, partial(lines.results, corpus, is_joined), threads=threads)
        return
    blocks = corpus.blocks(cut=separator is not None and not destination.is_json)
    with open_output(output) as stream:
        stream.writelines(map_shards(lines.of, blocks, thread_count(threads)))
