"""Finding benchmarks, and recognizing their kind."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from firth.errors import FirthWarning, InputError
from firth.evaluate.benchmark import Benchmark
from firth.evaluate.download import fetched_folder, has_fetched
from firth.evaluate.kinds.analogies import Analogies
from firth.evaluate.kinds.categories import Categories
from firth.evaluate.kinds.choices import Choices
from firth.evaluate.kinds.cognitive import Measurements, Priming
from firth.evaluate.kinds.downstream import with_training_sets
from firth.evaluate.kinds.outliers import Outliers
from firth.evaluate.kinds.queries import JudgedQueries
from firth.evaluate.kinds.qvec import QvecFeatures
from firth.evaluate.kinds.relations import Relation
from firth.evaluate.kinds.sentences import SentencePairs
from firth.evaluate.kinds.similarity import WordPairs
from firth.evaluate.kinds.tagging import TaggedWords
from firth.evaluate.kinds.texts import LabelledTexts
from firth.evaluate.kinds.word_classes import language_of, word_classes
from firth.evaluate.kinds.wordnet import wordnet_benchmarks
from firth.evaluate.sheets import NotABenchmarkError, read_sheet
from firth.io.files import Location
from firth.io.locations import find_files
from firth.io.streams import display_name, is_url
from firth.text.languages import NAMES
from firth.vectors import Vectors

# The first kind that recognizes a file has it, so the most particular come first.
KINDS: list[type[Benchmark]] = [
    QvecFeatures,
    TaggedWords,
    Outliers,
    Priming,
    SentencePairs,
    LabelledTexts,
    Choices,
    Analogies,
    WordPairs,
    Measurements,
    Categories,
    Relation,
]


def load_benchmarks(on: Location | Iterable[Location] | None = None) -> dict[str, Benchmark]:
    """Benchmarks by file name, or by path where names repeat.

    A folder is searched at any depth, and its other files are skipped with a warning. By
    default, the folder is that of `fetch_benchmarks`. `wordnet` names the installed WordNet.
    """
    on = fetched_folder() if on is None else on
    found: dict[str, Benchmark] = {}
    for location in [on] if isinstance(on, str | os.PathLike) else on:
        if location == "wordnet" and not Path(location).exists():
            found |= wordnet_benchmarks(None)
        elif not is_url(location) and (folder := Path(location).expanduser()).is_dir():
            is_wordnet = any((folder / name).is_file() for name in ("data.noun", "dict/data.noun"))
            found |= wordnet_benchmarks(folder) if is_wordnet else _load_folder(folder)
        else:
            path = location if is_url(location) else Path(location)
            found[display_name(path)] = _load_file(path)
    if not found:
        raise InputError("name at least one benchmark file or folder")
    found = with_training_sets(found)
    uses = Counter(Path(path).name for path in found)
    return {
        Path(path).name if uses[Path(path).name] == 1 else path: benchmark
        for path, benchmark in found.items()
    }


def default_benchmarks(models: Iterable[object]) -> dict[str, Benchmark]:
    """The word classes of the first model's language, and whatever has been downloaded."""
    first = next((model for model in models if isinstance(model, Vectors)), None)
    if first is None:  # Text encoders have no words to classify.
        return load_benchmarks()
    language = language_of(first)
    fetched = load_benchmarks() if has_fetched() else {}
    return {f"{NAMES[language]} word classes": word_classes(language), **fetched}


def _load_folder(folder: Path) -> dict[str, Benchmark]:
    found: dict[str, Benchmark] = {}
    files, reasons = find_files(folder), []
    for parent in dict.fromkeys(Path(file.name).parent for file in files):
        if judged := JudgedQueries.in_folder(parent):
            found[str(parent.resolve())] = judged
            files = [file for file in files if not Path(file.name).is_relative_to(parent)]
    for file in files:
        try:
            found[file.name] = _load_file(Path(file.name))
        except NotABenchmarkError as error:
            reasons.append(str(error))
    if not found:
        raise InputError("; ".join([f"there is no benchmark in {folder}", *reasons[:1]]))
    for reason in reasons:
        warnings.warn(f"skipped: {reason}", FirthWarning, stacklevel=2)
    return found


def _load_file(location: Location) -> Benchmark:
    sheet = read_sheet(location)
    for kind in KINDS if sheet.rows else ():
        if (benchmark := kind.recognize(sheet)) is not None:
            return benchmark
    raise NotABenchmarkError(
        f"{sheet.name} is not a benchmark in any layout that `firth evaluate --help` lists"
    )
