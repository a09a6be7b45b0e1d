"""Zipf's law, the growth of a vocabulary, and losses."""

from collections.abc import Mapping
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from firth.arrays import Array
from firth.errors import InputError
from firth.explore.plot.canvas import COLOURS, axes, finished, legend
from firth.vectors import Vectors

if TYPE_CHECKING:
    from firth.counts.statistics import PowerLaw, TextStatistics

_SIZE = 5.6, 3.8
_POINTS = 1000

Curve = tuple[Array, Array, "PowerLaw | None"]


def zipf(
    sources: "Vectors | TextStatistics | Mapping[str, Vectors | TextStatistics]",
    *,
    ax: Axes | None = None,
) -> Figure:
    """Count against rank, of a model or a text's statistics, or of several by name."""
    from firth.counts.statistics import zipf_law

    curves = {}
    for name, source in _by_name(sources).items():
        counts = source.counts if isinstance(source, Vectors) else source.vocabulary.counts
        if counts is None or not (counts > 0).any():
            raise InputError(f"{name or 'the model'} holds no word counts: plot its corpus instead")
        counts = np.sort(counts[counts > 0])[::-1]
        ranks = np.unique(np.geomspace(1, len(counts), _POINTS).round().astype(np.int64))
        curves[name] = ranks, counts[ranks - 1], zipf_law(counts)
    return finished(_power_laws(ax, curves, "upper right"), "Rank", "Count")


def growth(
    sources: "TextStatistics | Mapping[str, TextStatistics]", *, ax: Axes | None = None
) -> Figure:
    """Distinct words against words read, with Heaps' law fitted."""
    curves = {name: (*text.growth(), text.heaps) for name, text in _by_name(sources).items()}
    return finished(_power_laws(ax, curves, "upper left"), "Words read", "Distinct words")


def losses(models: Vectors | Mapping[str, Vectors], *, ax: Axes | None = None) -> Figure:
    """The mean loss of each epoch, of a model that firth trained or of several by name."""
    named = _by_name(models)
    if lacking := [name for name, vectors in named.items() if not vectors.info.get("losses")]:
        raise InputError(
            f"{lacking[0] or 'the model'} holds no losses: "
            "only methods that train in epochs have them, and only .firth files keep them"
        )
    ax, lines = axes(ax, *_SIZE, grid=True), []
    for vectors, colour in zip(named.values(), cycle(COLOURS)):
        values = vectors.info["losses"]
        marker = "o" if len(values) <= 30 else ""
        lines += ax.plot(range(1, len(values) + 1), values, color=colour, marker=marker, ms=4)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if any(named):
        legend(ax, lines, named)
    return finished(ax, "Epoch", "Mean loss")


def _by_name(sources: Any) -> Mapping[str, Any]:
    if isinstance(sources, Mapping) and not sources:
        raise InputError("there is nothing to plot")
    return sources if isinstance(sources, Mapping) else {"": sources}


def _power_laws(ax: Axes | None, curves: Mapping[str, Curve], corner: str) -> Axes:
    ax, lines, names = axes(ax, *_SIZE, grid=True), [], []
    for (name, (x, y, law)), colour in zip(curves.items(), cycle(COLOURS)):
        lines += ax.loglog(x, y, color=colour, lw=1.8, marker="o" if len(x) < 20 else "", ms=4)
        names.append(name or "Observed")
        if law is not None:
            lines += ax.loglog(x, law(x), color=colour, lw=0.9, ls="--")
            names.append(f"Power law, exponent {law.exponent:z.2f}".replace("-", "−"))
    legend(ax, lines, names, loc=corner)
    return ax
