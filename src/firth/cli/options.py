"""Arguments that several commands take, each with its names and help."""

from typing import Annotated, Literal

from cyclopts import Parameter

K = Parameter(name=["-k", "--k"])
OUTPUT = Parameter(name=["-o", "--output"])

AnalogyMethod = Literal["3cosadd", "3cosmul", "direction"]
Cluster = Annotated[
    str | None,
    Parameter(metavar="ADDRESS", help="Work on the Dask scheduler at this address, or `local`."),
]
Count = Annotated[int, K]
Header = Annotated[
    bool | None,
    Parameter(
        negative="--no-header",
        help="Whether a list's first row names the columns. Needed only where that does not show.",
    ),
]
Limit = Annotated[int | None, Parameter(help="Load only this many words, from the file's start.")]
Output = Annotated[str, OUTPUT]
Seed = Annotated[int, Parameter(help="Seeds every random choice.")]
Several = Annotated[list[str] | None, Parameter(consume_multiple=True)]
Source = Annotated[
    str, Parameter(help="Files, patterns, folders or URLs, or - for standard input.")
]
SourceOrInput = Annotated[
    str, Parameter(help="Files, patterns, folders or URLs. By default, standard input.")
]
Threads = Annotated[int | None, Parameter(help="By default, every core.")]
VectorsFile = Annotated[str, Parameter(help="A file of vectors, in any format.")]
VectorsOutput = Annotated[
    Output,
    Parameter(
        help="The vectors to write. The suffix can choose another format, as for `firth convert`."
    ),
]
WordCount = Annotated[Count, Parameter(help="How many words to list.")]
