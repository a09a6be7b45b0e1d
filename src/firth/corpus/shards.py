"""A corpus as flat files of token ids, for training a language model."""

import hashlib
import json
import os
import time
import zlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from firth.core.arrays import Array
from firth.core.errors import InputError, check_integer
from firth.core.files import Location, replacing
from firth.core.progress import progress_bar
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.core.workers import map_shards, thread_count
from firth.corpus.corpus import CorpusLike, as_corpus
from firth.subword.tokenizer import Tokenizer
from firth.text.blocks import BLOCK_BYTES

MANIFEST, OFFSETS = "manifest.json", "offsets.bin"
VERSION = 1
SHARD_TOKENS = 100_000_000
CHECKPOINT_SECONDS = 2.0


@dataclass(frozen=True)
class _Progress:
    """The checksums of the texts and of their lengths let a later run recognise its input."""

    documents: int = 0
    tokens: int = 0
    text_crc32: int = 0
    lengths_crc32: int = 0

    def after(self, texts: Strings) -> "_Progress":
        content = texts.data[texts.offsets[0] : texts.offsets[-1]]
        lengths = np.diff(texts.offsets).astype("<i8")
        checksums = (
            zlib.crc32(content.data, self.text_crc32),
            zlib.crc32(lengths.data, self.lengths_crc32),
        )
        return _Progress(self.documents + len(texts), self.tokens, *checksums)


def encode_block(tokenizer: Tokenizer, texts: Strings, threads: int, **settings: Any) -> Ragged:
    """For blocks that are encoded side by side: only a huge one takes all the threads."""
    is_huge = texts.offsets[-1] > 4 * BLOCK_BYTES
    return tokenizer.encode_batch(texts, threads=threads if is_huge else 1, **settings)


def write_shards(
    corpus: CorpusLike,
    tokenizer: Tokenizer,
    folder: Location,
    *,
    end_token: str | None = None,
    shard_tokens: int = SHARD_TOKENS,
    template: bool = True,
    allow_special: bool = False,
    threads: int | None = None,
    progress: bool = False,
) -> dict[str, Any]:
    """Encode every document into `folder`, and return the manifest.

    If the folder holds an unfinished run of the same corpus and settings, this finishes it.
    """
    check_integer("shard_tokens", shard_tokens, 1)
    if end_token is not None and end_token not in tokenizer.vocabulary:
        known = ", ".join(list(tokenizer.special_tokens)[:8]) or "none"
        raise InputError(
            f"the end token {end_token!r} is not in the vocabulary; special tokens: {known}"
        )
    corpus, workers = as_corpus(corpus), thread_count(threads)
    end_id = None if end_token is None else tokenizer.vocabulary[end_token]
    settings = {
        "version": VERSION,
        "dtype": "uint16" if tokenizer.vocab_size <= 1 << 16 else "uint32",
        "vocab_size": tokenizer.vocab_size,
        "tokenizer_sha256": hashlib.sha256(json.dumps(tokenizer.to_dict()).encode()).hexdigest(),
        "template": bool(template),
        "allow_special": bool(allow_special),
        "end_id": end_id,
        "shard_tokens": int(shard_tokens),
    }
    writer = _Writer(Path(folder).expanduser(), settings)

    def encode(block: tuple[Strings, _Progress]) -> tuple[Array, Array, _Progress]:
        rows = encode_block(
            tokenizer, block[0], workers, template=template, allow_special=allow_special
        )
        ids, ends = rows.values.astype(_dtype(settings)), rows.offsets[1:]
        if end_id is not None:
            ids, ends = np.insert(ids, ends, end_id), ends + np.arange(1, len(ends) + 1)
        return ids, ends, block[1]

    with progress_bar("Encoding", corpus.size_hint, progress) as advance:

        def unread() -> Iterator[tuple[Strings, _Progress]]:
            read, done = _Progress(), replace(writer.done, tokens=0)
            for block in corpus.blocks():
                data, offsets = block.texts.data, block.texts.offsets
                advance(int(offsets[-1]))
                skipped = min(max(done.documents - read.documents, 0), len(block.texts))
                read = read.after(Strings(data, offsets[: skipped + 1]))
                if read.documents == done.documents and read != done:
                    break
                if len(texts := Strings(data, offsets[skipped:])):
                    read = read.after(texts)
                    yield texts, read
            if read.documents <= done.documents and read != done:
                raise InputError(f"{folder} holds the ids of another corpus; choose another folder")

        for ids, ends, read in map_shards(encode, unread(), workers):
            writer.append(ids, ends, read)
    return writer.finish()


def read_shards(folder: Location) -> Iterator[Ragged]:
    """The documents of a finished run, some at a time, without their end tokens."""
    folder = Path(folder).expanduser()
    manifest, done = _read_manifest(folder)
    if not manifest.get("complete"):
        raise InputError(f"the run in {folder} is unfinished; give the same command again")
    _check_sizes(folder, manifest, done)
    size, dtype = manifest["shard_tokens"], _dtype(manifest)
    offsets = np.memmap(folder / OFFSETS, "<i8", "r")
    for first in range(0, done.documents, 4096):
        bounds = np.array(offsets[first : first + 4097], np.int64)
        if bounds[0] < 0 or bounds[-1] > done.tokens or (np.diff(bounds) < 0).any():
            raise InputError(f"{folder / OFFSETS} is damaged after document {first:,}")
        parts = [np.empty(0, dtype)]
        for shard in range(bounds[0] // size, -(-bounds[-1] // size)):
            start, stop = (bounds[[0, -1]] - shard * size).clip(0, size)
            parts.append(
                np.fromfile(
                    folder / _name(shard), dtype, stop - start, offset=start * dtype.itemsize
                )
            )
        ids, bounds = np.concatenate(parts), bounds - bounds[0]
        if manifest["end_id"] is not None:
            ids, bounds = np.delete(ids, bounds[1:] - 1), bounds - np.arange(len(bounds))
        yield Ragged(ids, bounds)


class _Writer:
    """The manifest never claims more than is on disk. Resuming drops what lies beyond it."""

    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self._folder, self._settings, self.done = folder, settings, _Progress()
        self._started, self._saved_at = False, time.monotonic()
        self._unsynced: set[Path] = set()
        if (folder / MANIFEST).exists():
            manifest, self.done = _read_manifest(folder)
            for name, value in settings.items():
                if manifest.get(name) != value:
                    name = name.removesuffix("_sha256")
                    raise InputError(
                        f"{folder} holds a run with another {name}; choose another folder"
                    )
            _check_sizes(folder, settings, self.done)
        elif folder.exists() and (not folder.is_dir() or any(folder.glob("*.bin"))):
            raise InputError(f"cannot write shards to {folder}: name a new or empty folder")
        else:
            folder.mkdir(parents=True, exist_ok=True)
            self._save(complete=False)

    def append(self, ids: Array, ends: Array, read: _Progress) -> None:
        self._start()
        size, at = self._settings["shard_tokens"], self.done.tokens
        self._write(OFFSETS, (ends + at).astype("<i8"))
        while len(ids):
            part, ids = ids[: size - at % size], ids[size - at % size :]
            self._write(_name(at // size), part)
            at += len(part)
        self.done = replace(read, tokens=at)
        if time.monotonic() - self._saved_at >= CHECKPOINT_SECONDS:
            self._save(complete=False)

    def finish(self) -> dict[str, Any]:
        self._start()
        return self._save(complete=True)

    def _start(self) -> None:
        """Only now, when the input has been recognised, may the files change."""
        if self._started:
            return
        self._started = True
        self._save(complete=False)
        sizes = _sizes(self._settings, self.done) if self.done.documents else {}
        for path in [*self._folder.glob("tokens-*.bin"), *self._folder.glob(OFFSETS)]:
            if path.name in sizes:
                os.truncate(path, sizes[path.name])
            else:
                path.unlink()
        for leftover in self._folder.glob(f".*.{MANIFEST}"):
            leftover.unlink()
        if not self.done.documents:
            self._write(OFFSETS, np.zeros(1, "<i8"))

    def _write(self, name: str, values: Array) -> None:
        self._unsynced.add(self._folder / name)
        with (self._folder / name).open("ab") as file:
            file.write(values.data)

    def _save(self, complete: bool) -> dict[str, Any]:
        while self._unsynced:
            with self._unsynced.pop().open("rb+") as file:
                os.fsync(file.fileno())
        width = _dtype(self._settings).itemsize
        sizes = _sizes(self._settings, self.done)
        shards = [
            {"file": name, "tokens": size // width}
            for name, size in sizes.items()
            if name != OFFSETS
        ]
        manifest = {**self._settings, "complete": complete, **asdict(self.done), "shards": shards}
        with replacing(self._folder / MANIFEST) as path:
            path.write_text(json.dumps(manifest, indent=1) + "\n", "utf-8")
        self._saved_at = time.monotonic()
        return manifest


def _name(shard: int) -> str:
    return f"tokens-{shard:05}.bin"


def _dtype(settings: dict[str, Any]) -> np.dtype[Any]:
    return np.dtype({"uint16": "<u2", "uint32": "<u4"}[settings["dtype"]])


def _sizes(settings: dict[str, Any], done: _Progress) -> dict[str, int]:
    """How many bytes each file should have."""
    size, width = settings["shard_tokens"], _dtype(settings).itemsize
    starts = range(0, done.tokens, size)
    shards = {_name(start // size): width * min(size, done.tokens - start) for start in starts}
    return {OFFSETS: 8 * (done.documents + 1), **shards}


def _check_sizes(folder: Path, settings: dict[str, Any], done: _Progress) -> None:
    for name, size in _sizes(settings, done).items() if done.documents else ():
        if not (folder / name).is_file() or (folder / name).stat().st_size < size:
            raise InputError(f"{folder / name} is missing or cut off; encode into a new folder")


def _read_manifest(folder: Path) -> tuple[dict[str, Any], _Progress]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["version"] > VERSION:
            raise InputError("it comes from a newer version of firth")
        check_integer("shard_tokens", manifest["shard_tokens"], 1)
        _dtype(manifest), manifest["end_id"]
        return manifest, _Progress(*(int(manifest[name]) for name in asdict(_Progress())))
    except (ValueError, TypeError, KeyError, FileNotFoundError) as error:
        reason = error if isinstance(error, InputError) else "it is missing, damaged or not firth's"
        raise InputError(f"cannot read {folder / MANIFEST}: {reason}") from None
