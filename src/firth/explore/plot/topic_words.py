"""The topics of a topic model."""

from typing import TYPE_CHECKING

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from firth.errors import check_integer
from firth.explore.plot.canvas import COLOURS, INK, axes, finished
from firth.explore.plot.text import literal, shown

if TYPE_CHECKING:
    from firth.models.topics.base import TopicModel


def topics(model: "TopicModel", *, k: int = 10, top: int = 100, ax: Axes | None = None) -> Figure:
    """The shares of the `top` largest topics of `LDA` or `TopicClusters`, each with k words."""
    check_integer("top", top, 1, 500)
    names = [
        f"{'  '.join(shown(word) for word, _ in words)}   {number:>2}"
        for number, words in enumerate(model.top_words(k)[:top])
    ]
    ax = axes(ax, 3 + 0.065 * max(map(len, names)), 0.8 + 0.24 * len(names))
    ax.barh(range(len(names)), model.shares_[:top], 0.7, color=COLOURS[0])
    ax.set_yticks(range(len(names)), names, color=INK, **literal(names))
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params("y", length=0)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return finished(ax, "Share")
