"""NLTK's reader on the copy of WordNet that firth uses, for programs that want its classes."""

import io
import warnings
from functools import cache
from pathlib import Path
from typing import Any

from firth.errors import InputError, import_extra

_LEXICOGRAPHER_FILES = 100  # Their numbers have two digits.


def open_nltk_reader(path: Path) -> Any:
    # NLTK refuses to read outside the folders on its path, and adding one is its way to allow more.
    folders = import_extra("nltk", "senses").data.path
    if not any(path.is_relative_to(Path(folder).resolve()) for folder in folders):
        folders.append(str(path))
    return _reader(path)


@cache
def _reader(path: Path) -> Any:
    from nltk.corpus.reader.wordnet import WordNetCorpusReader

    class EnglishReader(WordNetCorpusReader):  # type: ignore[misc]
        def open(self, file: str) -> Any:
            if file == "lexnames":  # Debian leaves this file out.
                return io.StringIO("".join(f"{n} {n} 0\n" for n in range(_LEXICOGRAPHER_FILES)))
            return super().open(file)

        def map_wn(self, version: str = "wordnet") -> None:
            """No map to NLTK's own copy, which only other languages need."""

    try:
        with warnings.catch_warnings(action="ignore"):  # That there are no other languages.
            return EnglishReader(str(path) if path.is_dir() else f"{path}/{path.stem}/", None)
    except Exception as error:  # NLTK has no common class for what a damaged file causes.
        reason = " ".join(str(error).split()) or type(error).__name__
        raise InputError(f"NLTK cannot read WordNet in {path}: {reason}") from None
