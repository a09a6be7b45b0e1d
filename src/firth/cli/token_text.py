"""Reading ids, and printing pieces and decoded text."""

import sys
from collections.abc import Iterator
from itertools import cycle, islice

from firth.core.errors import InputError
from firth.core.escapes import printable
from firth.subword.tokenization import COLOURS, Tokenization


def parse_ids(line: str) -> list[int] | None:
    """Spaces, commas and a list's brackets may stand between ids."""
    words = line.replace(",", " ").strip().strip("[]").split()
    return list(map(int, words)) if all(map(str.isdecimal, words)) else None


def read_ids(source: str) -> Iterator[list[list[int]]]:
    from firth.core.streams import display_name
    from firth.corpus.corpus import Corpus

    lines = enumerate(Corpus(source, format="text"), 1)
    while batch := list(islice(lines, 4096)):
        rows = []
        for number, line in batch:
            if (ids := parse_ids(line)) is None:
                raise InputError(
                    f"{display_name(source)}, line {number}: expected ids, not {line[:40]!r}"
                )
            rows.append(ids)
        yield rows


def visible(piece: str) -> str:
    return printable(piece).replace(" ", "\\x20")


def _escaped(text: str) -> str:
    return "".join(c if c in " \t\n" or c.isprintable() else printable(c) for c in text)


def write_text(text: str) -> None:
    """Exact bytes for a file or a pipe. A terminal gets escapes in place of controls."""
    if sys.stdout.isatty():
        encoding = sys.stdout.encoding
        sys.stdout.write(_escaped(text).encode(encoding, "backslashreplace").decode(encoding))
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())


def print_coloured(tokens: Tokenization) -> None:
    from rich.console import Console
    from rich.text import Text as Styled

    line, colours = Styled(), cycle(COLOURS)
    for text, numbers in tokens.stretches():
        if numbers:
            shown = _escaped(text or tokens.pieces[numbers[0]]).replace("\n", "\\n")
            line.append(shown, f"#111111 on {next(colours)}")
        else:
            line.append(_escaped(text.replace("\n", " ")))
    console = Console(force_terminal=True, soft_wrap=True)
    console.print(line)
    console.print(Styled(" ".join(map(str, tokens.ids)), "dim"))
