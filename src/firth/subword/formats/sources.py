"""Finding a tokenizer's files: on disk, at a URL, or on the Hugging Face hub."""

import os
import re
from collections.abc import Callable, Sequence
from http import HTTPStatus
from pathlib import Path

from firth.errors import InputError
from firth.io.files import Location
from firth.io.streams import COMPRESSIONS, display_name, is_url

Sibling = Callable[[str], Location | None]
"""Finds a file by name beside the main one."""

# In order of preference.
FILE_NAMES = [
    "tokenizer.json",
    "tekken.json",
    "tokenizer.model",
    "spiece.model",
    "sentencepiece.bpe.model",
    "spm.model",
    "vocab.json",
    "vocab.txt",
]

GGUF = (
    "a GGUF model of llama.cpp, whose tokenizer firth does not read; "
    "load the model that it was converted from"
)

_HUB_NAME = re.compile(r"(?:\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_SUFFIXES = {
    ".bin",
    ".bpe",
    ".codes",
    ".firth",
    ".ftz",
    ".gguf",
    ".glove",
    ".index",
    ".json",
    ".model",
    ".npy",
    ".tiktoken",
    ".tsv",
    ".txt",
    ".vec",
    ".vocab",
    *COMPRESSIONS,
}


def find(source: Location, revision: str | None) -> tuple[Location, Sibling]:
    """The file that a source names or that holds its vocabulary, and those beside it."""
    if sibling := model_files(source, revision):
        return first_file(source, sibling, FILE_NAMES), sibling
    return source, beside(source)


def model_files(source: Location, revision: str | None) -> Sibling | None:
    """The files of a folder or of a model on the hub. None if the source is one file."""
    if is_url(source):
        return None
    path = Path(source).expanduser()
    if is_hub_name(source, path):
        return _on_hub(str(source), revision)
    return _in_folder(path) if path.is_dir() else None


def beside(file: Location) -> Sibling:
    if not is_url(file):
        return _in_folder(Path(file).expanduser().parent)
    folder = str(file).partition("?")[0].rpartition("/")[0]
    return lambda name: f"{folder}/{name}" if name in ("merges.txt", "vocab.json") else None


def first_file(source: Location, sibling: Sibling, names: Sequence[str]) -> Location:
    """The first of these files that a model has, or else the only one that may be a tokenizer."""
    for name in names:
        if found := sibling(name):
            return found
    path = Path(source).expanduser()
    if not path.is_dir():
        raise InputError(
            f"cannot load {source}: there is no such file or folder, and the hub has "
            f"no such model, or the model has none of {', '.join(names)}"
        )
    if (
        names is FILE_NAMES
        and len(others := [*path.glob("*.model"), *path.glob("*.tiktoken")]) == 1
    ):
        return others[0]
    if any(path.glob("*.gguf")):
        raise InputError(f"{display_name(source)} has only {GGUF}")
    raise InputError(
        f"{display_name(source)} has none of {', '.join(names)}; name the tokenizer's file"
    )


def is_hub_name(source: Location, path: Path) -> bool:
    """Whether a source names a model on the hub.

    A mistyped path must not be sent to a server, or answered with a stranger's model.
    """
    return (
        isinstance(source, str)
        and bool(_HUB_NAME.fullmatch(source))
        and path.suffix.lower() not in _SUFFIXES
        and not os.path.lexists(path.parts[0])
    )


def _in_folder(folder: Path) -> Sibling:
    return lambda name: folder / name if (folder / name).is_file() else None


def _on_hub(model: str, revision: str | None) -> Sibling:
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    def is_absent(name: str, cause: BaseException | None) -> bool:
        """Whether a file that could not be had does not exist."""
        if try_to_load_from_cache(model, name, revision=revision) is not None:
            return True  # The hub once said so.
        if isinstance(cause, errors.HfHubHTTPError):
            return cause.response.status_code == HTTPStatus.NOT_FOUND  # As mirrors answer.
        # Offline. Whatever cached a tokenizer's settings cached its other files too.
        return try_to_load_from_cache(model, "tokenizer_config.json", revision=revision) is not None

    def fetch(name: str) -> Location | None:
        try:
            return Path(hf_hub_download(model, name, revision=revision))
        except errors.LocalEntryNotFoundError as error:
            if is_absent(name, error.__cause__):
                return None
            problem = "the hub cannot be reached or refuses it, and it is not in the hub's cache"
        except errors.EntryNotFoundError:
            return None
        except errors.GatedRepoError:
            problem = "the hub wants you to accept its terms and log in"
        except errors.RevisionNotFoundError:
            problem = f"on the hub it has no revision {revision!r}"
        except (errors.HfHubHTTPError, errors.HFValidationError):
            problem = "the hub has no such model, or refuses it"
        raise InputError(f"cannot load {model}: there is no such file or folder, and {problem}")

    return fetch
