"""Labels that keep clear of each other, at whatever size the figure is drawn."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection

from firth.arrays import Array
from firth.explore.plot.canvas import FAINT, INK
from firth.explore.plot.text import literal, shown

ALL_LABELLED_UP_TO = 150
_MOST_TRIED = 600
_SIDES = [(1, 0), (-1, 0), (0, 1), (0, -1), (0.7, 0.7), (0.7, -0.7), (-0.7, 0.7), (-0.7, -0.7)]
_GAPS = [4, 11, 19, 28, 38, 50]
"""From a dot to its label, in points."""


class WordLabels(Artist):
    """Draws nothing itself, but moves the labels just before they are drawn.

    Of few words, each gets a label, with a line to it if it must stand apart. Of many, those that
    come first get one if there is room beside them. `sides`, if any, has -1 for a label that
    belongs on the left and 1 for the right.
    """

    zorder = -1

    def __init__(self, ax: Axes, points: Array, words: Sequence[str], sides: Sequence[int]) -> None:
        super().__init__()
        self._ax, self._points = ax, points[:_MOST_TRIED]
        self._sides = sides or [0] * len(self._points)
        self._is_sparse = len(words) <= ALL_LABELLED_UP_TO
        names = list(map(shown, words[:_MOST_TRIED]))
        style = {"size": 9 if len(words) <= 60 else 7.5, "color": INK, **literal(names)}
        style |= {"ha": "center", "va": "center", "in_layout": False, "zorder": 4}
        self._texts = [
            ax.text(x, y, name, **style) for (x, y), name in zip(points, names, strict=False)
        ]
        self._leaders = LineCollection([], colors=FAINT, linewidths=0.6, zorder=0.9)
        ax.add_collection(self._leaders, autolim=False)
        self.set_in_layout(False)
        ax.add_artist(self)

    def draw(self, renderer: RendererBase) -> None:
        point = np.asarray(renderer.points_to_pixels(1.0)).item()
        to_data = self._ax.transData.inverted().transform
        candidates = list(product(_GAPS if self._is_sparse else _GAPS[:1], _SIDES))
        rightward = np.array([np.multiply(side, gap * point) for gap, side in candidates])
        dots, frame = self._ax.transData.transform(self._points), self._ax.bbox
        low, high = frame.get_points()
        # Boxes are centres and half sizes. A few dots are kept clear too, and a cloud is not.
        taken = [(*dot, 1.5 * point, 1.5 * point) for dot in dots] if self._is_sparse else []
        spacing, leaders = np.multiply((1.5, 0.5) if self._is_sparse else 4, point), []
        for text, dot, side in zip(self._texts, dots, self._sides, strict=True):
            steps = rightward * (side or 1, 1)
            text.set_visible(True)
            half = np.divide(text.get_window_extent(renderer).size, 2)
            centres = dot + steps + np.sign(steps) * half
            boxes = np.reshape(taken, (-1, 4))
            overlaps = half + spacing + boxes[:, 2:] - np.abs(centres[:, None] - boxes[:, :2])
            costs = overlaps.clip(0).prod(2).sum(1)
            costs[steps[:, 0] * side < 0] = np.inf
            costs[((centres - half < low) | (centres + half > high)).any(1)] = np.inf
            best = int(costs.argmin())
            text.set_visible(frame.contains(*dot) and (self._is_sparse or not costs[best]))
            if text.get_visible():
                text.set_position(tuple(to_data(centres[best])))
                taken.append((*centres[best], *half))
                if best >= len(_SIDES):
                    leaders.append(to_data([dot, dot + steps[best]]))
        self._leaders.set_segments(leaders)
