"""Writing a corpus as words or sentences."""

import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from firth.cli.corpus_options import CorpusOptions
from firth.core.blocks import TextBlock
from firth.core.escapes import printable
from firth.core.workers import map_shards, thread_count
from firth.io.kinds import check_output
from firth.io.streams import open_output

if TYPE_CHECKING:
    from firth.corpus.corpus import Corpus
    from firth.text.lists import Lister


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class RawOptions(CorpusOptions):
    words: Annotated[str, Parameter(parse=False)] = "default"


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class WordOutputOptions:
    """Where and how to write each document's words.

    Parameters
    ----------
    output
        The file to write, if not standard output.
    json
        Write a JSON list for each document.
    offsets
        Write JSON, with the start and end of each item, in characters.
    """

    output: Annotated[str, Parameter(name=["-o", "--output"])] = "-"
    json: bool = False
    offsets: bool = False

    @property
    def is_json(self) -> bool:
        return self.json or self.offsets

    def write(self, corpus: "Corpus", texts: Iterable[str]) -> None:
        if self.output != "-":
            check_output(self.output, corpus.locations)
        with open_output(self.output) as stream:
            stream.writelines(text.encode() for text in texts)

    def lines(self, rows: list[list[Any]], separator: str) -> str:
        """A line for each row. Only a terminal gets escapes, so that files lose nothing."""
        is_terminal = self.output == "-" and sys.stdout.isatty()
        if self.is_json:
            lines = [json.dumps(row, ensure_ascii=False) for row in rows]
            if is_terminal:
                lines = [s if s.isprintable() else json.dumps(json.loads(s)) for s in lines]
        else:
            lines = [separator.join(map(printable, row) if is_terminal else row) for row in rows]
        return "\n".join([*lines, ""])


def write_words(
    corpus: "Corpus",
    lister: "Lister",
    destination: WordOutputOptions,
    separator: str,
    threads: int | None,
) -> None:
    """Write a line for each document."""

    def lines(block: TextBlock) -> str:
        rows = lister.of(block.texts, destination.offsets)
        text = destination.lines(rows, separator)
        return text[:-1] + separator * bool(rows[-1]) if block.unfinished else text

    blocks = corpus.blocks(cut=not destination.is_json)
    destination.write(corpus, map_shards(lines, blocks, thread_count(threads)))
