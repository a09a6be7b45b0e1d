"""Heat maps of words against words, and of labels against labels."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, PowerNorm
from matplotlib.figure import Figure

from firth.arrays import Array
from firth.errors import check_integer, check_many
from firth.explore.plot.canvas import INK, MUTED, axes, finished
from firth.explore.plot.text import literal, shown
from firth.vectors import Vectors
from firth.vectors.measures import unit

if TYPE_CHECKING:
    from firth.counts.word_matrix import WordMatrix
    from firth.models.classifier import Report

MAX_WORDS = 200
_NUMBERED_UP_TO = 16


def similarity(
    vectors: Vectors,
    words: Iterable[str],
    others: Iterable[str] | None = None,
    *,
    ax: Axes | None = None,
) -> Figure:
    """The cosine of each word with each of the `others`, by default the same words."""
    rows, columns = _sides(words, others)
    vectors.check_finite()
    cosines = unit(vectors.directions(rows)) @ unit(vectors.directions(columns)).T
    least, palette = (-1, "RdBu") if cosines.min() < 0 else (0, "Blues")
    return _heat_map(ax, cosines, rows, columns, "Cosine", Normalize(least, 1), palette)


def cooccurrence(
    matrix: "WordMatrix",
    words: Iterable[str],
    contexts: Iterable[str] | None = None,
    *,
    measure: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """The cells of a matrix of counts, or a `measure` of `WordMatrix.weighted` such as `ppmi`."""
    rows, columns = _sides(words, contexts)
    matrix = matrix if measure is None else matrix.weighted(measure)
    values = np.array([[matrix[word, context] for context in columns] for word in rows])
    most = float(np.abs(values).max()) or 1
    are_counts = bool((values % 1 == 0).all())
    title = measure.upper() if measure else "Count" if are_counts else "Weight"
    if values.min() < 0:
        return _heat_map(ax, values, rows, columns, title, Normalize(-most, most), "RdBu")
    # On a linear scale, a few large counts would leave all the others white.
    scale = PowerNorm(0.5 if are_counts else 1, 0, most)
    return _heat_map(ax, values, rows, columns, title, scale, "Blues")


def confusion(report: "Report", *, top: int = 30, ax: Axes | None = None) -> Figure:
    """A classifier's true labels against its predictions: all, or the `top` most confused."""
    check_integer("top", top, 1, MAX_WORDS)
    labels = list(report.by_label)
    if len(labels) > top:
        confused = [label for pair in report.mistakes for label in pair]
        labels = list(dict.fromkeys([*confused, *labels]))[:top]
    counts, names = report.confusion(labels), list(map(str, labels))
    scale = PowerNorm(0.5, 0, max(counts.max(), 1))
    return _heat_map(ax, counts, names, names, "Count", scale, "Blues", ("Predicted", "True label"))


def _sides(rows: Iterable[str], columns: Iterable[str] | None) -> tuple[list[str], list[str]]:
    check_many("words", rows)
    check_many("words", columns)
    rows = list(rows)
    columns = rows if columns is None else list(columns)
    for side in (rows, columns):
        check_integer("the number of words", len(side), 1, MAX_WORDS)
    return rows, columns


def _heat_map(
    ax: Axes | None,
    values: Array,
    rows: list[str],
    columns: list[str],
    title: str,
    scale: Normalize,
    palette: str,
    sides: tuple[str, ...] = (),
) -> Figure:
    is_numbered = max(values.shape) <= _NUMBERED_UP_TO
    inches = 0.46 if is_numbered else 0.16
    rows, columns = list(map(shown, rows)), list(map(shown, columns))
    width = inches * len(columns) + 0.075 * max(map(len, rows + columns[:1])) + 1.4
    height = inches * len(rows) + 0.055 * max(map(len, columns)) + 0.5
    ax = axes(ax, max(width, 3), max(height, 2))
    mesh = ax.pcolormesh(values, norm=scale, cmap=palette, edgecolors="white", lw=1.5 * inches)
    style = {"color": INK, **literal(rows + columns)}
    slanted: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(np.arange(len(columns)) + 0.5, columns, **style, **slanted)
    ax.set_yticks(np.arange(len(rows)) + 0.5, rows, **style)
    ax.set_ylim(len(rows), 0)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    number = "{:,.0f}" if title == "Count" or np.abs(values).max() >= 100 else "{:z.2f}"
    for (row, column), value in np.ndenumerate(values) if is_numbered else ():
        ink = "white" if np.mean(mesh.cmap(scale(value))[:3]) < 0.55 else INK
        centre = column + 0.5, row + 0.5
        ax.text(*centre, number.format(value), ha="center", va="center", size=8, color=ink)
    key = ax.figure.colorbar(mesh, ax=ax, aspect=max(8, 5 * height), pad=0.03)
    key.ax.spines[:].set_visible(False)
    key.ax.tick_params(length=0, labelsize=8, labelcolor=MUTED)
    key.set_label(title, color=INK, size=10)
    return finished(ax, *sides)
