"""A corpus as flat files of token ids, for training a language model."""

import json
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np

from firth.arrays import Array, offsets_from
from firth.core.blocks import BLOCK_BYTES
from firth.core.executor import ClusterLike, connect
from firth.core.progress import progress_bar
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.corpus.corpus import CorpusLike, as_corpus
from firth.corpus.partitions import partition
from firth.corpus.resuming import Digest, Extent, Resumption
from firth.corpus.shard_formats import FORMATS
from firth.errors import InputError, check_choice, check_integer
from firth.io.files import Location, naming_full_disk, replacing
from firth.io.locks import locked_folder

MANIFEST = "manifest.json"
VERSION = 1
CHECKPOINT_SECONDS = 2.0


class Encoder(Protocol):
    """What shards need of a `Tokenizer`."""

    @property
    def vocabulary(self) -> Mapping[str, int]: ...

    @property
    def special_tokens(self) -> Mapping[str, int]: ...

    @property
    def vocab_size(self) -> int: ...

    @property
    def sha256(self) -> str: ...

    def encode_batch(
        self, texts: Strings, *, template: bool, allow_special: bool, threads: int
    ) -> Ragged: ...


def encode_block(tokenizer: Encoder, texts: Strings, threads: int, **settings: Any) -> Ragged:
    """For blocks that are encoded side by side: only a huge one takes all the threads."""
    is_huge = texts.offsets[-1] > 4 * BLOCK_BYTES
    return tokenizer.encode_batch(texts, threads=threads if is_huge else 1, **settings)


def write_shards(
    corpus: CorpusLike,
    tokenizer: Encoder,
    folder: Location,
    *,
    format: Literal["firth", "megatron", "llm.c"] = "firth",
    end_token: str | None = None,
    shard_tokens: int | None = None,
    template: bool = True,
    allow_special: bool = False,
    threads: int | None = None,
    cluster: ClusterLike = None,
    progress: bool = False,
) -> dict[str, Any]:
    """Encode every document into `folder`, and return the manifest.

    A file has up to `shard_tokens` ids: by default 100 million, and for Megatron all of them.
    If the folder holds an unfinished run of the same corpus and settings, this finishes it. With
    a `cluster`, its workers read and encode, and this process writes the files.
    """
    check_choice("format", format, FORMATS)
    layout = FORMATS[format]
    if shard_tokens is not None:
        check_integer("shard_tokens", shard_tokens, 1, layout.max_tokens)
    if end_token is not None and end_token not in tokenizer.vocabulary:
        known = ", ".join(list(tokenizer.special_tokens)[:8]) or "none (name one in training)"
        raise InputError(
            f"the end token {end_token!r} is not in the vocabulary; special tokens: {known}"
        )
    corpus = as_corpus(corpus)
    end_id = None if end_token is None else tokenizer.vocabulary[end_token]
    settings = {
        "version": VERSION,
        "format": format,
        "dtype": layout.dtype(tokenizer.vocab_size),
        "vocab_size": tokenizer.vocab_size,
        "tokenizer_sha256": tokenizer.sha256,
        "template": bool(template),
        "allow_special": bool(allow_special),
        "end_id": end_id,
        "shard_tokens": layout.default_tokens if shard_tokens is None else int(shard_tokens),
    }
    with connect(cluster, threads) as executor, ExitStack() as stack:
        partitions = partition(corpus.source, executor)
        stack.enter_context(naming_full_disk(folder))
        writer = _ShardWriter(stack.enter_context(locked_folder(folder, wait=False)), settings)
        encode = partial(_encode, tokenizer, settings, executor.threads)
        blocks = Resumption(writer.done, str(folder)).map_rest(encode, corpus, partitions, executor)
        with progress_bar("Encoding", corpus.size_hint, progress) as advance:
            for ids, ends, digest in blocks:
                writer.append(ids, ends, digest)
                advance(digest.size)
        return writer.finish()


def _encode(
    tokenizer: Encoder, settings: dict[str, Any], threads: int, texts: Strings
) -> tuple[Array, Array, Digest]:
    options = {name: settings[name] for name in ("template", "allow_special")}
    rows = encode_block(tokenizer, texts, threads, **options)
    ids, ends = rows.values.astype(_dtype(settings)), rows.offsets[1:]
    if (end_id := settings["end_id"]) is not None:
        ids, ends = np.insert(ids, ends, end_id), ends + np.arange(1, len(ends) + 1)
    return ids, ends, Digest.of(texts)


def read_shards(folder: Location, tokenizer: Encoder | None = None) -> Iterator[Ragged]:
    """The documents of a finished run, some at a time, without their end tokens.

    Given a `tokenizer`, this refuses the shards of any other.
    """
    folder = Path(folder).expanduser()
    manifest, done, counts = _read_manifest(folder)
    if not manifest.get("complete"):
        raise InputError(f"the run in {folder} is unfinished; give the same command again")
    if tokenizer is not None and manifest.get("tokenizer_sha256") != tokenizer.sha256:
        raise InputError(f"{folder} was encoded with another tokenizer; name the one that wrote it")
    _check_sizes(folder, _sizes(manifest, done, counts))
    layout, dtype = FORMATS[manifest["format"]], _dtype(manifest)
    starts = offsets_from(np.array(counts, np.int64))
    offsets = np.memmap(folder / layout.offsets_file, "<i8", "r")
    for first in range(0, done.documents, 4096):
        bounds = np.array(offsets[first : first + 4097], np.int64)
        if bounds[0] < 0 or bounds[-1] > done.tokens or (np.diff(bounds) < 0).any():
            raise InputError(f"{folder / layout.offsets_file} is damaged after document {first:,}")
        parts = [np.empty(0, dtype)]
        for shard in range(
            starts.searchsorted(bounds[0], "right") - 1, starts.searchsorted(bounds[-1])
        ):
            start, stop = (bounds[[0, -1]] - starts[shard]).clip(0, counts[shard])
            at = layout.header_bytes + start * dtype.itemsize
            parts.append(np.fromfile(folder / _name(shard), dtype, stop - start, offset=at))
        ids, bounds = np.concatenate(parts), bounds - bounds[0]
        if manifest["end_id"] is not None:
            ids, bounds = np.delete(ids, bounds[1:] - 1), bounds - np.arange(len(bounds))
        yield Ragged(ids, bounds)


class _ShardWriter:
    """The manifest never claims more than is on disk. Resuming drops what lies beyond it."""

    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self._folder, self._settings, self.done = folder, settings, Extent()
        self._layout = FORMATS[settings["format"]]
        self._counts: list[int] = []
        """The number of ids in each shard."""
        self._started, self._saved_at = False, time.monotonic()
        self._unsynced: set[Path] = set()
        if (folder / MANIFEST).exists():
            manifest, self.done, self._counts = _read_manifest(folder)
            for name, value in settings.items():
                if manifest.get(name) != value:
                    name = name.removesuffix("_sha256")
                    raise InputError(
                        f"{folder} holds a run with another {name}; choose another folder"
                    )
            _check_sizes(folder, _sizes(settings, self.done, self._counts))
        elif any(path.suffix in (".bin", ".idx", ".int64") for path in folder.iterdir()):
            raise InputError(f"cannot write shards to {folder}: name a new or empty folder")
        else:
            self._save(complete=False)

    def append(self, ids: Array, ends: Array, digest: Digest) -> None:
        self._start()
        size, counts = self._settings["shard_tokens"] or self._layout.max_tokens, self._counts
        at = self.done.tokens
        bounds = np.append(0, ends) + at
        self._write(self._layout.offsets_file, bounds[1:].astype("<i8"))
        while len(ids):
            start = at - counts[-1] if counts else at
            room = self._layout.end(start, start + size, bounds) - at
            if counts and room:
                self._write(_name(len(counts) - 1), ids[:room])
                counts[-1] += room
                ids, at = ids[room:], at + room
            else:
                self._write(_name(len(counts)), np.zeros(self._layout.header_bytes, np.uint8))
                counts.append(0)
        self.done = replace(self.done.after(digest), tokens=at)
        if time.monotonic() - self._saved_at >= CHECKPOINT_SECONDS:
            self._save(complete=False)

    def finish(self) -> dict[str, Any]:
        self._start()
        self._save(complete=False)  # No header or index may cover ids that a resumed run drops.
        start, dtype = 0, _dtype(self._settings)
        for shard, tokens in enumerate(self._counts):
            self._layout.finish(self._folder / _name(shard), dtype, start, tokens)
            start += tokens
        return self._save(complete=True)

    def _start(self) -> None:
        """Only now, when the input has been recognised, may the files change."""
        if self._started:
            return
        self._started = True
        self._save(complete=False)
        sizes = _sizes(self._settings, self.done, self._counts)
        offsets_file = self._layout.offsets_file
        for path in [*self._folder.glob("tokens-*.bin"), *self._folder.glob(offsets_file)]:
            if path.name in sizes:
                os.truncate(path, sizes[path.name])
            else:
                path.unlink()
        if not self.done.documents:
            self._write(offsets_file, np.zeros(1, "<i8"))

    def _write(self, name: str, values: Array) -> None:
        self._unsynced.add(self._folder / name)
        with (self._folder / name).open("ab") as file:
            file.write(values.data)

    def _save(self, complete: bool) -> dict[str, Any]:
        while self._unsynced:
            with self._unsynced.pop().open("rb+") as file:
                os.fsync(file.fileno())
        shards = [{"file": _name(n), "tokens": count} for n, count in enumerate(self._counts)]
        manifest = {**self._settings, "complete": complete, **asdict(self.done), "shards": shards}
        with replacing(self._folder / MANIFEST) as path:
            path.write_text(json.dumps(manifest, indent=1) + "\n", "utf-8")
        self._saved_at = time.monotonic()
        return manifest


def _name(shard: int) -> str:
    return f"tokens-{shard:05}.bin"


def _dtype(settings: dict[str, Any]) -> np.dtype[Any]:
    return np.dtype({"uint16": "<u2", "uint32": "<u4", "int32": "<i4"}[settings["dtype"]])


def _sizes(settings: dict[str, Any], done: Extent, counts: list[int]) -> dict[str, int]:
    """How many bytes each file should have."""
    layout, width = FORMATS[settings["format"]], _dtype(settings).itemsize
    shards = {_name(n): layout.header_bytes + width * count for n, count in enumerate(counts)}
    return {layout.offsets_file: 8 * (done.documents + 1), **shards} if done.documents else {}


def _check_sizes(folder: Path, sizes: dict[str, int]) -> None:
    for name, size in sizes.items():
        if not (folder / name).is_file() or (folder / name).stat().st_size < size:
            raise InputError(f"{folder / name} is missing or cut off; encode into a new folder")


def _read_manifest(folder: Path) -> tuple[dict[str, Any], Extent, list[int]]:
    try:
        manifest = {"format": "firth", **json.loads((folder / MANIFEST).read_bytes())}
        if manifest["version"] > VERSION:
            raise InputError("it comes from a newer version of firth")
        _dtype(manifest), FORMATS[manifest["format"]], manifest["end_id"]
        done = Extent(*(int(manifest[name]) for name in asdict(Extent())))
        counts = [int(shard["tokens"]) for shard in manifest["shards"]]
        if sum(counts) != done.tokens or min(counts, default=1) < 1:
            raise InputError("its shards do not add up to its tokens")
        return manifest, done, counts
    except (
        ValueError,
        TypeError,
        KeyError,
        OverflowError,
        RecursionError,
        FileNotFoundError,
    ) as error:
        reason = error if isinstance(error, InputError) else "it is missing, damaged or not firth's"
        raise InputError(f"cannot read {folder / MANIFEST}: {reason}") from None
