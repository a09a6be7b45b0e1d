"""Arguments that several commands take, each with its names and help."""

from typing import Annotated, Literal

from cyclopts import Parameter

AnalogyMethod = Literal["3cosadd", "3cosmul", "direction"]
Cluster = Annotated[
    str | None,
    Parameter(metavar="ADDRESS", help="Work on the Dask scheduler at this address, or `local`."),
]
Count = Annotated[int, Parameter(name=["-k", "--k"], help="How many words to list.")]
Limit = Annotated[int | None, Parameter(help="Load only this many words, from the file's start.")]
Seed = Annotated[int, Parameter(help="Seeds every random choice.")]
Several = Annotated[list[str] | None, Parameter(consume_multiple=True)]
Source = Annotated[
    str, Parameter(help="Files, patterns, folders or URLs, or - for standard input.")
]
Threads = Annotated[int | None, Parameter(help="By default, every core.")]
VectorsFile = Annotated[str, Parameter(help="A file of vectors, in any format.")]
VectorsOutput = Annotated[
    str,
    Parameter(
        name=["-o", "--output"],
        help="The vectors to write. The suffix can choose another format, as for `firth convert`.",
    ),
]
Header = Annotated[
    bool | None,
    Parameter(
        negative="--no-header",
        help="Whether a list's first row names the columns. Needed only where that does not show.",
    ),
]
