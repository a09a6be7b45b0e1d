"""Finding benchmarks, recognizing their kind and scoring a model on them."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from firth.core.errors import FirthWarning, InputError, check_choice, check_integer
from firth.core.files import Location
from firth.core.streams import display_name, is_url
from firth.evaluate.analogies import Analogies
from firth.evaluate.benchmark import Benchmark, Lexicon, Score, Settings
from firth.evaluate.sheets import NotABenchmarkError, read_sheet
from firth.evaluate.similarity import WordPairs
from firth.vectors import Vectors
from firth.vectors.measures import ANALOGY_METHODS

DEFAULT_RESTRICT = 300_000

# The first kind that recognizes a file has it.
KINDS: list[type[Benchmark]] = [Analogies, WordPairs]


def evaluate_vectors(
    vectors: Vectors,
    on: Location | Iterable[Location] | Mapping[str, Benchmark],
    *,
    restrict: int = DEFAULT_RESTRICT,
    analogy_method: str = "3cosadd",
) -> dict[str, Score]:
    """Score vectors on benchmark files and folders, or on what `load_benchmarks` returned.

    Only the first `restrict` words take part. Results are named by file.
    """
    if not isinstance(vectors, Vectors):
        raise TypeError(f"expected Vectors, not {type(vectors).__name__}; Vectors.load reads files")
    check_integer("restrict", restrict, 1)
    check_choice("analogy_method", analogy_method, ANALOGY_METHODS)
    benchmarks = on if isinstance(on, Mapping) else load_benchmarks(on)
    vectors.check_finite()
    lexicon, settings = Lexicon(vectors, restrict), Settings(analogy_method)
    return {name: benchmark.score(lexicon, settings) for name, benchmark in benchmarks.items()}


def load_benchmarks(on: Location | Iterable[Location]) -> dict[str, Benchmark]:
    """Benchmarks by file name, or by path where names repeat.

    A folder is searched at any depth, and its other files are skipped with a warning.
    """
    found: dict[str, Benchmark] = {}
    for location in [on] if isinstance(on, str | os.PathLike) else on:
        if not is_url(location) and Path(location).expanduser().is_dir():
            found |= _load_folder(Path(location).expanduser())
        else:
            path = location if is_url(location) else Path(location)
            found[display_name(path)] = _load_file(path)
    if not found:
        raise InputError("name at least one benchmark file or folder")
    uses = Counter(Path(path).name for path in found)
    return {
        Path(path).name if uses[Path(path).name] == 1 else path: benchmark
        for path, benchmark in found.items()
    }


def _load_folder(folder: Path) -> dict[str, Benchmark]:
    found, reasons = {}, []
    for path in _files(folder):
        try:
            found[str(path)] = _load_file(path)
        except NotABenchmarkError as error:
            reasons.append(str(error))
    if not found:
        raise InputError("; ".join([f"there is no benchmark in {folder}", *reasons[:1]]))
    for reason in reasons:
        warnings.warn(f"skipped: {reason}", FirthWarning, stacklevel=2)
    return found


def _files(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.is_file() and not is_hidden:
            yield path


def _load_file(location: Location) -> Benchmark:
    sheet = read_sheet(location)
    for kind in KINDS:
        if (benchmark := kind.recognize(sheet)) is not None:
            return benchmark
    raise NotABenchmarkError(
        f"{sheet.name} is not a benchmark, whose rows are two words and a rating, or four words"
    )
