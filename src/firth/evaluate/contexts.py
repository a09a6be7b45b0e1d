"""How much the words around a word differ between groups of documents.

A word that gains a sense keeps half its old contexts, so its vector moves little more than training
moves it by chance. The mean of its contexts has no such noise, and is quick to find again for
shuffled groups (Rodriguez, Spirling and Stewart 2023).
"""

import numpy as np

from firth.analysis.generated import BLOCK_TOKENS
from firth.arrays import Array, Floats, Ids, Offsets
from firth.core.ragged import Ragged
from firth.native.jit import kernel
from firth.vectors.measures import unit

WINDOW = 5
_DIM = 32
_SUBSAMPLE = 1e-3


def context_features(rows: Array, counts: Array) -> Floats:
    """Each word's main components, whitened, and scaled down if the word is very frequent."""
    weights = np.minimum(1, np.sqrt(_SUBSAMPLE * counts.sum() / counts))
    shares = weights * counts / (weights @ counts)
    centred = unit(rows)
    centred -= shares @ centred
    variances, axes = np.linalg.eigh((centred.T * shares) @ centred)
    whitening = axes[:, -_DIM:] / np.sqrt(variances[-_DIM:].clip(1e-6))
    features: Floats = (centred @ whitening * weights[:, None]).astype(np.float32)
    return features


def context_spread(documents: Ragged, members: Array, tested: Array, features: Floats) -> Array:
    """For each tested word, the sum of squares between the groups' means of its uses' contexts.

    `members` has each document's group. By chance the sum is about the same for groups of any size.
    """
    slots = np.full(len(features), -1, np.int32)
    slots[tested] = np.arange(len(tested))
    sums = np.zeros((members.max() + 1, len(tested), features.shape[1]))
    uses, context = np.zeros(sums.shape[:2]), np.empty(features.shape[1], np.float32)
    step = max(1, BLOCK_TOKENS * len(documents) // len(documents.values))
    for start in range(0, len(documents), step):
        block, groups = documents[start : start + step], members[start : start + step]
        _add_contexts(block.values, block.offsets, groups, slots, features, context, sums, uses)
    gaps = sums / np.maximum(uses, 1)[:, :, None] - sums.sum(0) / uses.sum(0)[:, None]
    spread: Array = np.einsum("gw,gwd,gwd->w", uses, gaps, gaps)
    return spread


@kernel
def _add_contexts(
    ids: Ids,
    offsets: Offsets,
    groups: Offsets,
    slots: Ids,
    features: Floats,
    context: Floats,
    sums: Array,
    uses: Array,
) -> None:
    """A use's context is the direction of the summed features of the words in its window."""
    for document in range(len(groups)):
        group, first, end = groups[document], offsets[document], offsets[document + 1]
        for at in range(first, end):
            slot = slots[ids[at]]
            if slot < 0:
                continue
            for column in range(len(context)):
                context[column] = 0
            for near in range(max(first, at - WINDOW), min(end, at + WINDOW + 1)):
                word = ids[near]
                if word != ids[at]:
                    for column in range(len(context)):
                        context[column] += features[word, column]
            square = np.float32(1e-20)
            for value in context:
                square += value * value
            scale = np.float32(1) / np.sqrt(square)
            for column in range(len(context)):
                sums[group, slot, column] += context[column] * scale
            uses[group, slot] += 1
