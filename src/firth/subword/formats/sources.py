"""Finding a tokenizer's files: on disk, at a URL, or on the Hugging Face hub."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from firth.errors import InputError
from firth.io.files import Location
from firth.io.streams import COMPRESSIONS, display_name, is_url

Sibling = Callable[[str], Location | None]
"""Finds a file by name beside the main one."""

# In order of preference.
FILE_NAMES = [
    "tokenizer.json",
    "tokenizer.model",
    "spiece.model",
    "sentencepiece.bpe.model",
    "spm.model",
    "vocab.json",
    "vocab.txt",
]

_HUB_NAME = re.compile(r"(?:\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_SUFFIXES = {".json", ".model", ".txt", ".tiktoken", ".codes", ".bpe", ".vocab", *COMPRESSIONS}


def find(source: Location, revision: str | None) -> tuple[Location, Sibling]:
    if is_url(source):
        return (
            source,
            lambda name: (
                str(source).partition("?")[0].rpartition("/")[0] + f"/{name}"
                if name in ("merges.txt", "vocab.json")
                else None
            ),
        )
    path = Path(source).expanduser()
    if is_hub_name(source, path):
        sibling = _on_hub(str(source), revision)
    elif path.is_dir():
        sibling = _in_folder(path)
    else:
        return source, _in_folder(path.parent)
    for name in FILE_NAMES:
        if found := sibling(name):
            return found, sibling
    if path.is_dir() and len(others := [*path.glob("*.model"), *path.glob("*.tiktoken")]) == 1:
        return others[0], sibling
    raise InputError(
        f"{display_name(source)} has none of {', '.join(FILE_NAMES)}; name the tokenizer's file"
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
    from huggingface_hub import errors, hf_hub_download

    def fetch(name: str) -> Location | None:
        try:
            return Path(hf_hub_download(model, name, revision=revision))
        except errors.LocalEntryNotFoundError:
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
