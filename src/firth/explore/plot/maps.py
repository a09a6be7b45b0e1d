"""Words as points in a plane."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from firth.arrays import Array
from firth.errors import InputError, check_choice, check_integer, check_many
from firth.explore import layout
from firth.explore.labels import PointLabelsLike, as_labels, grouped, labels_by_id
from firth.explore.plot.canvas import COLOURS, FAINT, MUTED, axes, finished, legend
from firth.explore.plot.placement import ALL_LABELLED_UP_TO, WordLabels
from firth.explore.plot.text import shown
from firth.explore.tsne import tsne_here
from firth.vectors import Vectors
from firth.vectors.dictionaries import DictionaryLike, as_pairs
from firth.vectors.measures import unit

DEFAULT_WORDS = 2000
_CLUSTERS = 8
_ARROW: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 11, "shrinkA": 5, "shrinkB": 4}

Words = Iterable[str] | int | None
Pole = str | Sequence[str]


def word_map(
    vectors: Vectors,
    words: Words = None,
    *,
    method: str = "pca",
    labels: PointLabelsLike | None = None,
    neighbours: int = 0,
    seed: int = 0,
    progress: bool = False,
    ax: Axes | None = None,
) -> Figure:
    """These words, or this many of the most frequent, by `pca` or `tsne`.

    Colour shows the `labels`, whose words are the default; or else the word whose `neighbours`
    were added; or else, among many words, clusters.
    """
    check_choice("method", method, ("pca", "tsne"))
    check_integer("neighbours", neighbours, 0, 1000)
    check_integer("seed", seed, 0, 2**32 - 1)
    by_id = {} if labels is None else labels_by_id(vectors, as_labels(labels), "the model")
    tags = {vectors.words[i]: by_id[i] for i in sorted(by_id)}
    chosen = _chosen(vectors, tags if words is None and labels is not None else words)
    if neighbours:
        if len(chosen) > ALL_LABELLED_UP_TO:
            raise InputError(f"neighbours are added to at most {ALL_LABELLED_UP_TO} words")
        owners = {word: word for word in chosen}
        for word, near in zip(chosen, vectors.most_similar_batch(chosen, neighbours), strict=True):
            owners |= {other: word for other, _ in near if other not in owners}
        chosen, tags = list(owners), tags or owners
    rows = unit(vectors.directions(chosen))
    titles = ["t-SNE 1", "t-SNE 2"]
    if method == "tsne":
        points = tsne_here(rows, progress, seed)
    else:
        points, shares = layout.pca(rows, 2)
        titles = [f"Component {n} ({share:.0%} of variance)" for n, share in enumerate(shares, 1)]

    groups = None
    if tags:
        groups = grouped(list(map(tags.get, chosen)), len(COLOURS))
    elif len(chosen) > ALL_LABELLED_UP_TO:
        groups = layout.clusters(rows, chosen, _CLUSTERS)
    ax = axes(ax, 6.8 if groups is None else 8.6, 5.6)
    if groups is None:
        _scatter(ax, points, chosen, COLOURS[0])
    else:
        _scatter(ax, points, chosen, np.array([*COLOURS, FAINT])[groups.members].tolist())
        _key(ax, groups.names)
    ax.set_aspect("equal", "datalim")
    if method == "tsne":  # Its coordinates mean nothing.
        ax.set(xticks=[], yticks=[])
    return finished(ax, *titles)


def word_pairs(vectors: Vectors, pairs: DictionaryLike, *, ax: Axes | None = None) -> Figure:
    """An arrow from the first word of each pair to the second, as from countries to capitals.

    The arrows are parallel as far as the pairs' offsets agree within the plane that is shown.
    """
    words = [word for pair in as_pairs(pairs) for word in pair]
    if not 0 < len(words) <= ALL_LABELLED_UP_TO:
        raise InputError(f"give from 1 to {ALL_LABELLED_UP_TO // 2} pairs, not {len(words) // 2:,}")
    vectors.check_finite()
    rows = unit(vectors.directions(words))
    points = (rows - rows.mean(0)) @ layout.offset_plane(rows[::2], rows[1::2]).T
    ax = axes(ax, 6.4, 5.2)
    for start, end in points.reshape(-1, 2, 2):
        ax.add_patch(FancyArrowPatch(start, end, color=MUTED, alpha=0.6, lw=0.9, **_ARROW))
    firsts = [words.index(word) for word in dict.fromkeys(words)]
    colours = [COLOURS[index % 2] for index in firsts]
    sides = [1 if index % 2 else -1 for index in firsts]
    _scatter(ax, points[firsts], [words[index] for index in firsts], colours, sides)
    ax.margins(0.25, 0.07)
    return finished(ax, "Along the mean offset", "Main direction across it")


def word_axes(
    vectors: Vectors,
    x: tuple[Pole, Pole],
    y: tuple[Pole, Pole],
    words: Words = None,
    *,
    ax: Axes | None = None,
) -> Figure:
    """Words by their cosines to two axes, such as ("he", "she") and ("poor", "rich")."""
    if any(isinstance(ends, str) or len(ends) != 2 for ends in (x, y)):
        raise InputError("an axis has two ends, as in ('he', 'she')")
    poles = [(_listed(low), _listed(high)) for low, high in (x, y)]
    chosen = [vectors.words[i] for i in vectors.ids(_chosen(vectors, words))]
    points = np.column_stack([layout.on_axis(vectors, ends, chosen) for ends in poles])
    outermost = np.argsort(-np.hypot(*points.T), kind="stable")
    ax = axes(ax, 6.8, 5.6)
    for line in (ax.axhline, ax.axvline):
        line(0, color=FAINT, lw=0.8, zorder=0.8)
    _scatter(ax, points[outermost], [chosen[i] for i in outermost], COLOURS[0])
    names = [[shown(", ".join(end)) for end in ends] for ends in poles]
    return finished(ax, *(f"{low}  ←  cosine  →  {high}" for low, high in names))


def _chosen(vectors: Vectors, words: Words) -> list[str]:
    """Each once, and as the model spells it."""
    vectors.check_finite()
    check_many("words", words)
    if not isinstance(words, Iterable):
        count = DEFAULT_WORDS if words is None else words
        check_integer("the number of words", count, 1, layout.MAX_POINTS)
        words = vectors.words[:count]
    spelled = (word if (at := vectors.find(word)) is None else vectors.words[at] for word in words)
    chosen = list(dict.fromkeys(spelled))
    check_integer("the number of words", len(chosen), 1, layout.MAX_POINTS)
    return chosen


def _listed(pole: Pole) -> Sequence[str]:
    return [pole] if isinstance(pole, str) else pole


def _scatter(
    ax: Axes,
    points: Array,
    words: Sequence[str],
    colours: str | list[str],
    sides: Sequence[int] = (),
) -> None:
    is_cloud = len(words) > ALL_LABELLED_UP_TO
    ax.scatter(
        points[:, 0],
        points[:, 1],
        s=float(np.clip(16_000 / len(words), 1, 12)) if is_cloud else 24,
        c=colours,
        alpha=0.45 if is_cloud else 1,
        linewidths=0,
        zorder=2,
        rasterized=len(words) > 5000,  # Or a PDF would be slow to open.
    )
    ax.margins(0.04 if is_cloud else 0.1)
    WordLabels(ax, points, words, sides)


def _key(ax: Axes, names: list[str]) -> None:
    dots = [Line2D([], [], ls="", marker="o", color=colour) for colour in COLOURS[: len(names)]]
    legend(ax, dots, names, loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0.1)
