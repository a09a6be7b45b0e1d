"""firth's one-file format for anything that it stores: named arrays and JSON metadata.

A file is a safetensors file. Its header is handled here because the safetensors library copies
arrays where firth maps them, and writes only to local paths.
"""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from io import BufferedReader
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from firth.arrays import CACHE_LINE, Array, Bytes, Offsets
from firth.core.ragged import Ragged, are_offsets
from firth.core.strings import Strings
from firth.errors import InputError
from firth.io.files import Location
from firth.io.kinds import SAFETENSORS_PREFIX_BYTES as _PREFIX_BYTES
from firth.io.mapped import FileWatch, map_file
from firth.io.streams import display_name, open_input, open_output

Value = TypeVar("Value")

_MAX_HEADER_BYTES = 100_000_000  # The limit of safetensors itself.
_BLOCK_BYTES = 1 << 24
_DTYPES: dict[str, np.dtype[Any]] = {"BOOL": np.dtype(bool)} | {
    f"{letter}{8 * size}": np.dtype(f"<{letter.lower()}{size}")
    for letter, sizes in {"U": (1, 2, 4, 8), "I": (1, 2, 4, 8), "F": (2, 4, 8)}.items()
    for size in sizes
}
_DTYPE_NAMES = {dtype: name for name, dtype in _DTYPES.items()}


class Part(NamedTuple):
    """What a model stores, in a file of its own or as a part of another's."""

    arrays: dict[str, Array]
    metadata: dict[str, Any]

    def holding(self, name: str, part: "Part") -> "Part":
        """These contents, and another model's for `Stored.part` to find under this name."""
        arrays = {f"{name}/{key}": array for key, array in part.arrays.items()}
        return Part(self.arrays | arrays, self.metadata | {name: part.metadata})


@dataclass(frozen=True, eq=False)
class Stored:
    """An opened file. Its accessors validate what they return, and name the file if they cannot.

    Arrays are read-only, and memory-mapped unless the file is compressed or remote.
    """

    name: str
    version: int
    metadata: dict[str, Any]
    arrays: dict[str, Array]

    def damaged(self, reason: str) -> InputError:
        return InputError(f"{self.name} is damaged: {reason}")

    def part(self, name: str) -> "Stored":
        """What `Part.holding` stored under this name."""
        prefix = f"{name}/"
        keys = (key for key in self.arrays if key.startswith(prefix))
        arrays = {key.removeprefix(prefix): self.arrays[key] for key in keys}
        return Stored(self.name, self.version, self.field(name, dict), arrays)

    def in_memory(self) -> "Stored":
        """With copies of the arrays. A model that keeps them mapped needs a `FileWatch`."""
        copies = {name: array.copy() for name, array in self.arrays.items()}
        for array in copies.values():
            array.flags.writeable = False
        return Stored(self.name, self.version, self.metadata, copies)

    def field(self, name: str, kind: type[Value]) -> Value:
        value = self.metadata.get(name)
        if not isinstance(value, kind):
            raise self.damaged(f"its field {name!r} is not a {kind.__name__}")
        return value

    def array(self, name: str, dtype: DTypeLike, shape: Sequence[int | None]) -> Array:
        """The array with this name, type and shape, in which None is any length."""
        if name not in self.arrays:
            raise self.damaged(f"it has no array {name!r}")
        array = self.arrays[name]
        if array.dtype != dtype:
            raise self.damaged(f"its array {name!r} is {array.dtype}, not {np.dtype(dtype)}")
        if array.ndim != len(shape) or any(
            wanted not in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
        ):
            raise self.damaged(f"its array {name!r} has the wrong shape, {array.shape}")
        return array

    def indices(self, name: str, dtype: DTypeLike, shape: Sequence[int | None], end: int) -> Array:
        """An array whose values all lie in `range(end)`, so that a kernel may index with it."""
        array = self.array(name, dtype, shape)
        if array.size and not 0 <= array.min() <= array.max() < end:
            raise self.damaged(f"its array {name!r} has an index out of range")
        return array

    def offsets(self, name: str, total: int, rows: int | None = None) -> Offsets:
        """Offsets that cut `total` values into rows."""
        offsets = self.array(name, np.int64, [None if rows is None else rows + 1])
        if not are_offsets(offsets, total):
            raise self.damaged(f"its offsets {name!r} do not rise from 0 to {total}")
        return offsets

    def ragged(self, name: str, dtype: DTypeLike, rows: int | None = None) -> Ragged:
        """What `ragged_arrays` stored."""
        values = self.array(f"{name}.values", dtype, [None])
        return Ragged.trusted(values, self.offsets(f"{name}.offsets", len(values), rows))

    def strings(self, name: str, rows: int | None = None) -> Strings:
        """What `string_arrays` stored. It is not padded for kernels."""
        ragged = self.ragged(name, np.uint8, rows)
        return Strings(ragged.values, ragged.offsets)


def ragged_arrays(name: str, ragged: Ragged) -> dict[str, Array]:
    return {f"{name}.values": ragged.values, f"{name}.offsets": ragged.offsets}


def string_arrays(name: str, strings: Strings) -> dict[str, Array]:
    return ragged_arrays(name, Ragged(strings.data[: strings.offsets[-1]], strings.offsets))


def save(
    location: Location,
    kind: str,
    version: int,
    arrays: Mapping[str, Array],
    metadata: Mapping[str, Any],
) -> None:
    """Write a file whole or not at all. Equal content gives equal bytes.

    Each kind counts its own versions. Raise it when an older reader would misread the file.
    """
    blocks = serialized(location, kind, version, Part(dict(arrays), dict(metadata)))
    header = next(blocks)
    with open_output(location) as output:
        output.write(header)
        output.writelines(blocks)


def serialized(
    location: Location, kind: str, version: int, part: Part
) -> Iterator[bytes | memoryview]:
    """The bytes that `save` writes: the header, and then the arrays in blocks."""
    arrays, metadata = part
    FileWatch(*arrays.values()).check()
    # Widest first keeps every array aligned, as safetensors allows no gaps.
    names = sorted(arrays, key=lambda name: (-arrays[name].itemsize, name))
    description = {"kind": kind, "version": version, "metadata": metadata}
    try:
        described = json.dumps(description, sort_keys=True, default=_plain_number)
    except (TypeError, ValueError) as error:
        raise InputError(f"cannot save {location}: its metadata is not JSON: {error}") from None
    header: dict[str, Any] = {"__metadata__": {"firth": described}}
    end = 0
    for name in names:
        array = arrays[name]
        header[name] = {
            "dtype": _DTYPE_NAMES[array.dtype],
            "shape": array.shape,
            "data_offsets": [end, end + array.nbytes],
        }
        end += array.nbytes
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-(_PREFIX_BYTES + len(text)) % CACHE_LINE)
    if len(text) > _MAX_HEADER_BYTES:
        raise InputError(f"cannot save {location}: its metadata is over 100 MB")
    yield len(text).to_bytes(_PREFIX_BYTES, "little") + text
    for name in names:
        array = np.atleast_1d(arrays[name])
        step = max(1, _BLOCK_BYTES // max(1, array[:1].nbytes))
        for start in range(0, len(array), step):
            yield np.ascontiguousarray(array[start : start + step]).ravel().view(np.uint8).data


def is_stored(head: bytes) -> bool:
    """Whether a file that starts with these bytes is a safetensors file."""
    size = int.from_bytes(head[:_PREFIX_BYTES], "little")
    return size <= _MAX_HEADER_BYTES and head[_PREFIX_BYTES : _PREFIX_BYTES + 1] == b"{"


def load(location: Location, kind: str, version: int) -> Stored:
    """Open a file of this kind, and of this version or an older one."""
    with open_input(location) as stream:
        return load_opened(stream, display_name(location), kind, version)


def load_opened(stream: BufferedReader, name: str, kind: str, version: int) -> Stored:
    """As `load`, for a caller that has opened the file and peeked to learn its format."""
    if not is_stored(stream.peek()):
        raise InputError(f"{name} is not a firth {kind} file")
    return parse(whole_content(stream), name, kind, version)


def parse(content: Bytes, name: str, kind: str, version: int) -> Stored:
    """The stored file with which these bytes start."""
    start = _PREFIX_BYTES + int.from_bytes(content[:_PREFIX_BYTES].tobytes(), "little")
    check_length(name, content, start)
    try:
        header = json.loads(content[_PREFIX_BYTES:start].tobytes())
        described = header.pop("__metadata__", {}).get("firth")
        if described is None:
            raise InputError(f"{name} is a safetensors file, but not a firth {kind} file")
        description = json.loads(described)
        _check_description(name, description, kind, version)
        arrays = {key: _view(name, content, start, entry) for key, entry in header.items()}
        return Stored(name, description["version"], dict(description["metadata"]), arrays)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{name} is damaged: its header is invalid") from None


def whole_content(stream: BufferedReader) -> Bytes:
    """The bytes of a stream that nothing has read from yet: mapped, or else in memory."""
    if stream.seekable():
        return map_file(stream)
    content = bytearray()
    while block := stream.read(_BLOCK_BYTES):
        content += block
    # Read-only like a mapped file, so that kernels compile once for both.
    return np.frombuffer(memoryview(content).toreadonly(), np.uint8)


def _check_description(name: str, found: dict[str, Any], kind: str, version: int) -> None:
    if found["kind"] != kind:
        raise InputError(f"{name} is a firth {found['kind']!r} file, not a {kind!r} file")
    if found["version"] > version:
        raise InputError(
            f"{name} has version {found['version']} of the {kind} format, and this firth "
            f"reads up to version {version}: upgrade firth"
        )


def _view(name: str, content: Bytes, start: int, entry: dict[str, Any]) -> Array:
    dtype, shape, (first, end) = _DTYPES[entry["dtype"]], entry["shape"], entry["data_offsets"]
    if min([first, *shape]) < 0 or end - first != math.prod(shape) * dtype.itemsize:
        raise ValueError(entry)
    check_length(name, content, start + end)
    # Not a plain view: SciPy copies any array that is a small part of its base.
    return np.frombuffer(content[start + first : start + end].data, dtype).reshape(shape)


def check_length(name: str, content: Bytes, needed: int) -> None:
    if len(content) < needed:
        raise InputError(
            f"{name} is cut off: it has {len(content):,} bytes and needs at least {needed:,}; "
            "copy or download it again"
        )


def _plain_number(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")
