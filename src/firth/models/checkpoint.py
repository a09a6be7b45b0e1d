"""Saving a run's tables at its pauses, and resuming from them."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from firth.analysis.encoded import EncodedCorpus
from firth.arrays import Array
from firth.errors import InputError
from firth.io import storage
from firth.io.files import Location
from firth.models.sgd.driver import History

_KIND, _VERSION = "checkpoint", 1


class Checkpoint:
    """A file that fits only runs with these settings, this corpus and these starting tables."""

    def __init__(
        self,
        location: Location,
        settings: dict[str, Any],
        corpus: EncodedCorpus,
        tables: Mapping[str, Array],
    ) -> None:
        self._path = Path(location).expanduser()
        self._settings = json.loads(json.dumps(settings, default=lambda number: number.item()))
        self._tables = tables
        digest = hashlib.sha256(json.dumps(corpus.vocabulary.words).encode())
        if corpus.ids.executor.in_process:
            text = [corpus.documents.values, corpus.documents.offsets]
        else:  # The ids of a cluster are too many to fetch.
            text = [corpus.vocabulary.counts]
        for array in (*text, *tables.values()):
            for start in range(0, len(array), 1 << 14):
                digest.update(array[start : start + (1 << 14)].tobytes())
        self._origin = digest.hexdigest()

    def restore(self, items: int) -> History:
        """Fill the tables from the file, if there is one. An epoch has so many `items`."""
        if not self._path.exists():
            return History()
        stored = storage.load(self._path, _KIND, _VERSION)
        advice = "delete it or name another, to start afresh"
        for name, value in stored.field("settings", dict).items():
            if value != self._settings.get(name):
                raise InputError(f"{stored.name} is from a run with {name} {value!r}; {advice}")
        if stored.field("origin", str) != self._origin:
            raise InputError(
                f"{stored.name} is from a run on other text or other vectors; {advice}"
            )
        for name, table in self._tables.items():
            table[:] = stored.array(name, np.float32, table.shape)
        position, losses = stored.field("position", int), stored.field("losses", list)
        if not 0 <= position < items or len(losses) > self._settings["epochs"]:
            raise stored.damaged("its position is outside the run")
        if not all(isinstance(loss, float) for loss in losses):
            raise stored.damaged("its losses are not numbers")
        return History(
            losses, position, stored.field("loss", float), stored.field("predictions", int)
        )

    def save(self, history: History) -> None:
        metadata = {"settings": self._settings, "origin": self._origin, **asdict(history)}
        storage.save(self._path, _KIND, _VERSION, self._tables, metadata)
