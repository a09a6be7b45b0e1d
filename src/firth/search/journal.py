"""A stored file that can be appended to, and whose last valid commit wins.

The file is a sequence of records, each in the format of `io/storage.py`. A record holds a commit:
some state, and a list of parts, each of which lies in it or in an earlier record. The first record
also has two slots. A writer appends a record, waits for the disk, and only then points the older
slot at it. So a kill at any moment leaves the old commit or the new, and readers need no lock.
"""

import os
import zlib
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from firth.arrays import CACHE_LINE, Array, Bytes
from firth.errors import InputError
from firth.io import storage
from firth.io.files import Location, check_writable, naming_full_disk
from firth.io.kinds import stored_kind
from firth.io.locks import locked
from firth.io.mapped import FileWatch, allow_appending
from firth.io.storage import Part, Stored
from firth.io.streams import display_name, is_url, open_input, open_output

SMALL_BYTES = 1 << 23
"""A file under this size is rewritten, which is about as quick and leaves nothing behind."""

_SLOTS = "commit slots"
_THIS_RECORD = -1
_WITNESS_BYTES = 1 << 16
Address = tuple[int, str]
"""The offset of a record, and the name of a part in it."""


class Slot(NamedTuple):
    """The first record is generation 0, and its slot is all zeros."""

    generation: int = 0
    start: int = 0
    end: int = 0

    def encoded(self) -> bytes:
        fields = np.array(self, "<u8").tobytes()
        return fields + zlib.crc32(fields).to_bytes(8, "little")


@dataclass(frozen=True)
class Journal:
    """A local file as this process last saw it. Only if it is still so is it appended to."""

    stamp: tuple[int, ...]
    slots_at: int
    slot: Slot
    addresses: dict[Stored, Address]

    def appended(
        self, location: Location, kind: str, version: int, state: Part, parts: Sequence[Stored]
    ) -> "Journal | None":
        """Commit by appending what the file lacks, or return None if it should be rewritten."""
        path = Path(location).expanduser()
        if not (_is_local_file(location) and path.exists() and _stamp(path.stat()) == self.stamp):
            return None
        check_writable(path)
        with naming_full_disk(location), locked(path), path.open("rb+") as file:
            status = os.fstat(file.fileno())
            end = self.slot.end or status.st_size
            used = sum(size_of(part) for part in parts if part in self.addresses)
            # Another name for the file, such as a backup's, must not change with it.
            if _stamp(status) != self.stamp or status.st_nlink > 1 or end > 2 * used:
                return None
            file.seek(self.slots_at)
            if end < SMALL_BYTES or _latest(np.frombuffer(file.read(64), "<u8")) != self.slot:
                return None
            record, addresses = _record(state, parts, self.addresses)
            file.seek(start := end + -end % CACHE_LINE)
            file.writelines(storage.serialized(location, kind, version, record))
            slot = Slot(self.slot.generation + 1, start, file.truncate())
            _sync(file)
            file.seek(self.slots_at + slot.generation % 2 * len(slot.encoded()))
            file.write(slot.encoded())
            _sync(file)
            stamp = _stamp(os.fstat(file.fileno()))
        located = [(start if at == _THIS_RECORD else at, name) for at, name in addresses]
        return Journal(stamp, self.slots_at, slot, dict(zip(parts, located, strict=True)))


class Commit(NamedTuple):
    kind: str
    state: Stored
    parts: list[Stored]
    journal: Journal | None
    file: FileWatch


def write(
    location: Location,
    kind: str,
    version: int,
    state: Part,
    parts: Sequence[Stored],
    after_block: Callable[[], None],
) -> Journal | None:
    """Write a file of one record, whole or not at all."""
    record, _ = _record(state, parts, {})
    record.arrays[_SLOTS] = np.zeros(8, np.uint64)
    if is_local := _is_local_file(location):
        check_writable(location)
    with locked(location) if is_local else nullcontext():
        with open_output(location) as output:
            for block in storage.serialized(location, kind, version, record):
                output.write(block)
                after_block()
        if not is_local or not _is_plain(location):
            return None
        _, _, written, journal, _ = read(location, [kind], version)
    if journal is None:
        return None
    addresses = dict(zip(parts, map(journal.addresses.__getitem__, written), strict=True))
    return Journal(journal.stamp, journal.slots_at, journal.slot, addresses)


def read(location: Location, kinds: Sequence[str], version: int) -> Commit:
    """The last commit of a file of one of these kinds. A file without slots is all state."""
    name = display_name(location)
    with open_input(location) as stream:
        found = stored_kind(stream.peek())
        kind = found if found and found in kinds else kinds[0]
        if not storage.is_stored(stream.peek()):
            raise InputError(f"{name} is not a firth {kind} file")
        status = os.fstat(stream.fileno()) if stream.seekable() else None
        content = storage.whole_content(stream)
        head = storage.parse(content, name, kind, version)
        if _SLOTS not in head.arrays:
            return Commit(kind, head, [], None, FileWatch(content))
        slots = head.array(_SLOTS, np.uint64, [8])
        slot, slots_at = _latest(slots.copy()), slots.ctypes.data - content.ctypes.data
        if status and len(content) < slot.end <= os.fstat(stream.fileno()).st_size:
            return read(location, kinds, version)  # A writer has committed since the mapping.
    storage.check_length(name, content, slot.end)
    last = slot.end or max(_end(content, array) for array in head.arrays.values())
    tail = slice(max(last - _WITNESS_BYTES, slots_at + slots.nbytes), last)
    allow_appending(content, slice(0, slots_at), tail)
    records = {0: head}

    def record(start: int) -> Stored:
        if start not in records:
            records[start] = _record_at(head, content, start, kind)
        return records[start]

    state = record(slot.start)
    try:
        listed = [(int(at), str(part)) for at, part in state.field("parts", list)]
    except (TypeError, ValueError, OverflowError):
        raise head.damaged("its list of parts is invalid") from None
    addresses = [(slot.start if at == _THIS_RECORD else at, part) for at, part in listed]
    parts = [record(at).part(part) for at, part in addresses]
    located = dict(zip(parts, addresses, strict=True))
    journal = Journal(_stamp(status), slots_at, slot, located) if status else None
    return Commit(kind, state.part("state"), parts, journal, FileWatch(content))


def size_of(part: Stored) -> int:
    return sum(array.nbytes for array in part.arrays.values())


def _record(
    state: Part, parts: Sequence[Stored], known: dict[Stored, Address]
) -> tuple[Part, list[Address]]:
    addresses = [known.get(part, (_THIS_RECORD, f"part{at}")) for at, part in enumerate(parts)]
    record = Part({}, {"parts": addresses}).holding("state", state)
    for part, (_, name) in zip(parts, addresses, strict=True):
        if part not in known:
            record = record.holding(name, Part(part.arrays, part.metadata))
    return record, addresses


def _record_at(head: Stored, content: Bytes, start: int, kind: str) -> Stored:
    if not 0 < start < len(content) or start % CACHE_LINE:
        raise head.damaged("a record is out of place")
    return storage.parse(content[start:], head.name, kind, head.version)


def _end(content: Bytes, array: Array) -> int:
    return int(array.ctypes.data - content.ctypes.data + array.nbytes) if array.size else 0


def _latest(slots: Array) -> Slot:
    """A slot that was being written as the power failed has a wrong checksum."""
    read = ((Slot(*row[:3].tolist()), row.tobytes()) for row in slots.reshape(2, -1))
    return max((slot for slot, found in read if slot.encoded() == found), default=Slot())


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


def _is_local_file(location: Location) -> bool:
    path = Path(location).expanduser()
    is_stream = os.fspath(location) == "-" or (path.exists() and not path.is_file())
    return not (is_url(location) or is_stream)


def _is_plain(location: Location) -> bool:
    with open_input(location) as stream:
        return stream.seekable()


def _sync(file: Any) -> None:
    file.flush()
    os.fsync(file.fileno())
