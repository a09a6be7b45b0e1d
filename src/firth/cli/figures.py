"""The option `--plot`, with which a command also draws its result."""

import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from firth.io.files import Location
from firth.io.kinds import check_output

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PlotFile = Annotated[str | None, Parameter(help="Also draw the result, as .png, .svg or .pdf.")]


def check_plot(location: str | None, inputs: Iterable[Location]) -> None:
    """Fail now, and not after the work, if the figure cannot be written."""
    if location is not None:
        from firth.explore.plot.canvas import format_of

        format_of(location)
        check_output(location, inputs)


def save_plot(location: str | None, make: Callable[[Any], "Figure"]) -> None:
    """`make` gets the module of plots."""
    if location is not None:
        from firth.explore import plot

        plot.save(make(plot), location)
        print(f"Saved {location}.", file=sys.stderr)
