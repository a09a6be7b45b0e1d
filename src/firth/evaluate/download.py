"""Downloading published benchmarks, when asked to, from pinned commits and with checksums."""

import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from firth.core.progress import progress_bar
from firth.errors import InputError
from firth.evaluate.sheets import MAX_BYTES
from firth.io.files import Location, replacing
from firth.io.streams import display_name, open_input

CATALOGUE = Path(__file__).with_name("catalogue.json")
GITHUB = "https://raw.githubusercontent.com"


def benchmark_folder() -> Path:
    from platformdirs import user_data_path

    chosen = os.environ.get("FIRTH_BENCHMARKS")
    return Path(chosen).expanduser() if chosen else user_data_path("firth", False) / "benchmarks"


def has_fetched() -> bool:
    return any(path.is_file() for path in benchmark_folder().rglob("[!.]*"))


def fetched_folder() -> Path:
    if not has_fetched():
        raise InputError(
            "there are no benchmarks yet: name your own or `wordnet` with --on, "
            "or download the published ones with `firth evaluate --fetch`"
        )
    return benchmark_folder()


def fetch_benchmarks(
    folder: Location | None = None, *, mirror: str = GITHUB, progress: bool = False
) -> Path:
    """Download those published benchmarks that the folder lacks, and return the folder.

    A `mirror` serves files as GitHub does, at `owner/repository/commit/path`.
    """
    folder = benchmark_folder() if folder is None else Path(folder).expanduser()
    files = list(_catalogue())
    with progress_bar("Downloading", len(files), progress) as advance:
        for name, address, checksum in files:
            target = folder / name
            if not target.exists():
                _download(f"{mirror.rstrip('/')}/{address}", checksum, target)
            advance(1)
    return folder


def _catalogue() -> Iterator[tuple[str, str, str]]:
    for source in json.loads(CATALOGUE.read_text(encoding="utf-8")):
        for name, (path, checksum) in source["files"].items():
            yield name, f"{source['repository']}/{source['commit']}/{path}", checksum


def _download(url: str, checksum: str, target: Path) -> None:
    with open_input(url) as stream:
        content = stream.read(MAX_BYTES)
    if hashlib.sha256(content).hexdigest() != checksum:
        raise InputError(f"{display_name(url)} does not have the expected checksum; it is not kept")
    target.parent.mkdir(parents=True, exist_ok=True)
    with replacing(target) as path:
        path.write_bytes(content)
