"""Segmenting by tagging. An HMM, a local classifier and a CRF differ only in how they learn.

The neural tagger is a CRF with a network's scores added to its own.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numba import float32, uint64

from firth.arrays import Array, Bytes, Floats
from firth.core.viterbi import best_tags, make_viterbi
from firth.io.storage import Stored
from firth.native.intrinsics import prefetch
from firth.native.jit import kernel
from firth.native.pinning import Pinned, unpin
from firth.native.runner import Scratch
from firth.segment.crf import Examples, train_crf
from firth.segment.features import TEMPLATES, FeatureIndex
from firth.segment.network import Network
from firth.segment.tags import TagSet
from firth.segment.units import FIRST, FREE, Units

_CONTEXT = [name for name in TEMPLATES if name != "symbol"]
_UNSEEN_EMISSION = 0.1
_UNSEEN_TRANSITION = 1e-6  # Not 0, so that users' words can force any sequence of tags.
_AHEAD = 16


@dataclass(frozen=True, eq=False)
class Tagger:
    tag_set: TagSet
    features: FeatureIndex
    weights: Floats
    transitions: Floats
    network: Network | None = None

    @classmethod
    def hmm(cls, tag_set: TagSet, units: Units, tags: Bytes) -> Self:
        """Weights are log P(symbol | tag), and transitions log P(tag | the tag before)."""
        features, edge = FeatureIndex.seen_in(units, ["symbol"]), len(tag_set.names)
        emissions = np.full((features.size, edge), _UNSEEN_EMISSION)
        np.add.at(emissions, (features.rows(units)[:, 0], tags), 1)
        sequence = np.insert(tags, np.unique(units.offsets), edge)
        pairs = np.full((edge + 1, edge + 1), _UNSEEN_TRANSITION)
        np.add.at(pairs, (sequence[:-1], sequence[1:]), 1)
        transitions = np.log(pairs / pairs.sum(axis=1, keepdims=True)).astype(np.float32)
        return cls(tag_set, features, _rounded(np.log(emissions / emissions.sum(0))), transitions)

    @classmethod
    def discriminative(cls, tag_set: TagSet, units: Units, tags: Bytes, **settings: Any) -> Self:
        features = FeatureIndex.seen_in(units, _CONTEXT)
        paces = np.array([p for name in _CONTEXT for p in TEMPLATES[name].paces], "f4")
        rows = features.rows(units)
        is_single = (np.bincount(rows.ravel()) == 1).take(rows)
        examples = Examples(rows, is_single * features.unseen_rows, tags, units.offsets, paces)
        weights, transitions = train_crf(examples, features.size, len(tag_set.names), **settings)
        return cls(tag_set, features, _rounded(weights), transitions)

    def with_network(self, network: Network, transitions: Floats) -> Self:
        """The two learn apart, since the features would leave the network nothing to explain."""
        return replace(self, network=network, transitions=self.transitions + transitions)

    def bind(self, units: Units, scratch: Scratch) -> Bytes:
        """Add the steps that say whether each unit begins a word."""
        rows, size = self.features.rows(units, scratch.add), len(units.symbols)
        model = self.weights.ravel(), self.tag_set.begins_word, make_viterbi(self.transitions, size)
        begins = np.empty(size, np.uint8)
        added = np.empty((size if self.network else 0, len(self.tag_set.names)), np.float32)
        if network := self.network:
            scratch.add_python(lambda: network.fill_scores(units.head(scratch.text_count), added))
        scratch.add(_tag, *model, units, rows.ravel(), rows.shape[1], added.ravel(), begins)
        return begins

    def arrays(self) -> dict[str, Array]:
        keys = {f"keys.{name}": known for name, known in self.features.keys.items()}
        more = keys | self.network.arrays() if self.network else keys
        return {"weights": self.weights.astype(np.float16), "transitions": self.transitions, **more}

    @classmethod
    def restore(cls, stored: Stored, tag_set: TagSet, is_neural: bool) -> Self:
        names = [name for name in TEMPLATES if f"keys.{name}" in stored.arrays]
        features = FeatureIndex({n: stored.array(f"keys.{n}", np.int64, [None]) for n in names})
        tags = len(tag_set.names)
        weights = stored.array("weights", np.float16, [features.size, tags]).astype(np.float32)
        transitions = stored.array("transitions", np.float32, [tags + 1, tags + 1])
        if not (names and np.isfinite(weights).all() and np.isfinite(transitions).all()):
            raise stored.damaged("its weights are missing or not finite")
        network = Network.restore(stored, tags) if is_neural else None
        return cls(tag_set, features, weights, transitions, network)


def _rounded(weights: Array) -> Floats:
    """To the precision in which they are stored, so that a loaded model gives the same words."""
    return weights.astype(np.float16).astype(np.float32, "C")


@kernel
def _tag(arguments: Pinned) -> int:
    weights, begins_word, viterbi, units, rows, width, added, begins = unpin(arguments)
    tags, last_unit = viterbi.tags, units.offsets[-1] - 1
    third, fourth = uint64(min(2, tags - 1)), uint64(tags - 1)
    for text in range(len(units.offsets) - 1):
        start, end = units.offsets[text], units.offsets[text + 1]
        for unit in range(start, end):
            ahead = min(unit + _AHEAD, last_unit)
            a = b = c = d = float32(0)
            for feature in range(width):
                prefetch(weights, rows[uint64(ahead * width + feature)] * tags)
                row = uint64(rows[uint64(unit * width + feature)] * tags)
                a, b = a + weights[row], b + weights[row + uint64(1)]
                c, d = c + weights[row + third], d + weights[row + fourth]
            sums, role = (a, b, c, d), units.roles[uint64(unit)]
            for tag in range(tags):
                is_allowed = role == FREE or begins_word[tag] == (role == FIRST)
                score = sums[tag] + added[uint64(unit * tags + tag)] if len(added) else sums[tag]
                score = score if is_allowed else -np.inf
                viterbi.scores[uint64((unit - start) * tags + tag)] = score
        best_tags(viterbi, begins[start:end])
        for unit in range(uint64(start), uint64(end)):
            begins[unit] = begins_word[begins[unit]]
    return 0
