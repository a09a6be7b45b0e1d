"""Figures for papers and notebooks. Each function returns a matplotlib figure.

Give `ax` to draw into axes of your own.
"""

from firth.explore.plot.canvas import save
from firth.explore.plot.curves import growth, losses, zipf
from firth.explore.plot.heat import confusion, cooccurrence, similarity
from firth.explore.plot.maps import word_axes, word_map, word_pairs
from firth.explore.plot.scores import evaluation
from firth.explore.plot.topic_words import topics

__all__ = [
    "confusion",
    "cooccurrence",
    "evaluation",
    "growth",
    "losses",
    "save",
    "similarity",
    "topics",
    "word_axes",
    "word_map",
    "word_pairs",
    "zipf",
]
