"""Models' scores on benchmarks."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from firth.errors import InputError
from firth.evaluate.comparison import Comparison
from firth.evaluate.scores import Score
from firth.explore.plot.canvas import COLOURS, GRID, INK, MUTED, axes, finished, legend
from firth.explore.plot.text import literal, shown

_MARKERS = "osD^vP"


def evaluation(
    scores: Comparison | Mapping[str, Score], *, sections: bool = False, ax: Axes | None = None
) -> Figure:
    """The main figures and 95% intervals, from `compare_vectors` or `evaluate_vectors`."""
    comparison = scores if isinstance(scores, Comparison) else Comparison({"": dict(scores)})
    results, models = comparison.by_benchmark(sections), comparison.models
    if not results:
        raise InputError("there are no scores to plot")
    ax = axes(ax, 7, 1.1 + len(results) * (0.2 + 0.11 * len(models)))
    shifts = (np.arange(len(models)) - (len(models) - 1) / 2) * 0.7 / len(models)
    looks: list[dict[str, Any]] = [
        {"color": colour, "marker": marker, "ms": 4.5}
        for _, colour, marker in zip(models, cycle(COLOURS), cycle(_MARKERS))
    ]
    names, any_chance = [], False
    for row, (name, of_models) in enumerate(results.items()):
        measure = next(iter(of_models[0].figures))
        names.append(f"{shown(name)} ({measure})")
        for score, shift, look in zip(of_models, shifts, looks, strict=True):
            if (value := score[measure]) is not None:
                ax.plot(score.intervals[measure], [row + shift] * 2, color=look["color"], lw=1.4)
                ax.plot(value, row + shift, **look)
        if all(score[measure] is None for score in of_models):
            ax.text(0.02, row, "no score", transform=ax.get_yaxis_transform(), color=MUTED, size=8)
        if chances := [score.chance[measure] for score in of_models if measure in score.chance]:
            ax.vlines(max(chances), row - 0.3, row + 0.3, color=MUTED, lw=1)
            any_chance = True
    ax.set_yticks(range(len(names)), names, color=INK, **literal(names))
    ax.set_yticks(np.arange(len(names) - 1) + 0.5, minor=True)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params("y", which="both", length=0)
    ax.grid(axis="y", which="minor", color=GRID)
    ax.grid(axis="x", color=GRID)
    key = [(Line2D([], [], **look), name) for look, name in zip(looks, models, strict=True) if name]
    if any_chance:
        key.append((Line2D([], [], color=MUTED, marker="|", ms=9, ls=""), "chance"))
    if key:
        legend(ax, *zip(*key, strict=True), loc="lower left", bbox_to_anchor=(0, 1), ncols=3)
    return finished(ax, "Score, with its 95% interval")
