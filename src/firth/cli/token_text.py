"""Printing pieces and decoded text."""

import sys
from itertools import cycle

from firth.core.escapes import printable
from firth.subword.tokenization import COLOURS, Tokenization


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
