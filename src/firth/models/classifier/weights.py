"""How much each training text counts."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from firth.arrays import Array
from firth.corpus.fields import listing
from firth.errors import InputError, check_choice, check_number
from firth.models.classifier.labels import Labels
from firth.models.classifier.spellings import respelled
from firth.models.settings.classifier import ClassWeight

_POWERS = {"none": 0.0, "sqrt": 0.5, "balanced": 1.0}
_MOST_WEIGHT = 1e12


def label_weights(setting: ClassWeight, labels: Labels) -> Array:
    """A weight for each label."""
    if not isinstance(setting, Mapping):
        name = ("none" if labels.listed else "sqrt") if setting is None else setting
        check_choice("class_weight", name, _POWERS)
        return np.asarray(np.bincount(labels.sets.values) ** -_POWERS[name])
    weights, ids = np.ones(len(labels.names)), {name: i for i, name in enumerate(labels.names)}
    for label, weight in zip(respelled(list(setting), labels.names), setting.values(), strict=True):
        if label not in ids:
            raise InputError(f"class_weight has {label!r}, but the labels are {listing(ids)}")
        check_number(f"the class_weight of {label!r}", weight, 1 / _MOST_WEIGHT, _MOST_WEIGHT)
        weights[ids[label]] = weight
    return weights


def text_weights(by_label: Array, labels: Labels, sample_weight: Array) -> Array:
    """A weight for each text: 1 on average where it is not 0."""
    weights, has_label = np.full(len(sample_weight), by_label.min()), labels.sets.lengths > 0
    starts = labels.sets.offsets[:-1][has_label]
    weights[has_label] = np.maximum.reduceat(by_label[labels.sets.values], starts)
    weights *= sample_weight
    if not weights.any():
        raise InputError("sample_weight is 0 for every text")
    return np.asarray(weights / weights[weights > 0].mean())


def checked_sample_weight(sample_weight: Any, texts: int) -> Array:
    try:
        weights = np.asarray(sample_weight, np.float64)
    except (TypeError, ValueError):
        raise InputError("sample_weight must be a number for each text") from None
    if weights.shape != (texts,):
        raise InputError(f"there are {texts:,} texts, but sample_weight has {weights.size:,}")
    if not 0 <= weights.min() <= weights.max() <= _MOST_WEIGHT:
        raise InputError(f"sample_weight must be from 0 to {_MOST_WEIGHT:g}, and never NaN")
    return weights
