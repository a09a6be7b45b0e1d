"""What all figures share: their look, and how they are saved."""

import io
import math
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from firth.errors import InputError, check_number
from firth.explore.plot.text import literal, shown
from firth.io.files import Location, check_writable, replacing

COLOURS = [
    *("#4269d0", "#e8792b", "#1fa186", "#d9486a", "#8f5fd6", "#d1a312"),
    *("#2ea8d8", "#6ba82f", "#d56bc2", "#9c6b4e", "#17697a", "#7d8597"),
]
INK, MUTED, FAINT, GRID = "#1b2130", "#616a7c", "#c3c8d3", "#e8eaef"

MAX_PIXELS = 100_000_000

# With no date in it, the same figure makes the same file.
_METADATA: dict[str, dict[str, Any]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}


class NotebookFigure(Figure):
    """A figure that a notebook shows though pyplot, which would never free it, does not know it."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=110)
        return image.getvalue()


def axes(ax: Axes | None, width: float, height: float, *, grid: bool = False) -> Axes:
    if ax is None:
        ax = NotebookFigure(
            (width, height), layout=ConstrainedLayoutEngine(h_pad=0.1, w_pad=0.1)
        ).add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(FAINT)
    ax.tick_params(which="both", color=FAINT, labelcolor=MUTED, labelsize=9)
    ax.set_axisbelow(True)
    if grid:
        ax.grid(color=GRID)
    return ax


def finished(ax: Axes, x_title: str = "", y_title: str = "") -> Figure:
    style = {"color": INK, "size": 10, **literal([x_title, y_title])}
    ax.set_xlabel(x_title, **style)
    ax.set_ylabel(y_title, **style)
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure


def legend(ax: Axes, handles: Iterable[Any], names: Iterable[str], **position: Any) -> None:
    names = list(map(shown, names))
    key = ax.legend(list(handles), names, frameon=False, fontsize=9, labelcolor=INK, **position)
    style = literal(names)
    for text in key.get_texts():
        text.set(**style)


def format_of(location: Location) -> str:
    """Fails if a figure cannot be saved there."""
    if (suffix := Path(location).suffix.lower()[1:]) not in _METADATA:
        raise InputError(f"cannot write {location}: the name must end in .png, .svg or .pdf")
    check_writable(location)
    return suffix


def check_size(inches: Sequence[float], dpi: float) -> None:
    """Drawing takes 4 bytes a pixel, also for the clouds of dots in a PDF or SVG file."""
    check_number("dpi", dpi, 10, 1200)
    if (pixels := math.prod(inches) * dpi**2) > MAX_PIXELS:
        raise InputError(
            f"the figure would have {pixels / 1e6:,.0f} million pixels, and the most is "
            f"{MAX_PIXELS / 1e6:,.0f} million: lower its dpi or its size"
        )


def save(figure: Figure, location: Location, *, dpi: float = 200) -> None:
    """Write a PNG, SVG or PDF file, whole or not at all, with fonts that publishers accept."""
    suffix = format_of(location)
    check_size(figure.get_size_inches().tolist(), dpi)
    with (
        replacing(location) as path,
        rc_context({"pdf.fonttype": 42, "svg.hashsalt": "firth"}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `literal` has said so, once.
        figure.savefig(path, format=suffix, dpi=dpi, metadata=_METADATA[suffix])
