"""`firth demo`."""

import shlex
import sys
import sysconfig
import time
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import Annotated

from firth.analysis.analyzer import Analyzer
from firth.cli.options import OUTPUT
from firth.cli.output import TextTable, print_text, render
from firth.cli.train import summary
from firth.corpus.corpus import Corpus
from firth.io.kinds import check_output
from firth.models.training import train
from firth.text.splitters import PatternSplitter

_PACKAGES = ["numpy", "scipy", "sklearn", "numba", "rich"]
_WORDS = ["red", "monday", "socket", "eigenvalues", "regression"]
_ANALOGIES = [("encode", "encoder", "decode"), ("row", "rows", "column"), ("min", "minimum", "max")]
# Letters only, so that `read_file` is two words.
_RULE = Analyzer(PatternSplitter(r"\p{L}{2,}")).then("lowercase")


def demo(*, output: Annotated[Path | None, OUTPUT] = None) -> None:
    """Train on text that is already on this machine, and try the result.

    Parameters
    ----------
    output
        Where to save the model. By default demo.firth, or a numbered name if that is taken.
    """
    output = output or _unused_name()
    check_output(output, kind="vectors")
    print("Reading the sources and docs of Python and its scientific libraries.", file=sys.stderr)
    started = time.perf_counter()
    corpus = Corpus(
        *_installed_text(), document="file", errors="replace", format="text", words=_RULE
    )
    vectors = train(corpus, "skipgram", subsample=1e-4, epochs=10, progress=True)
    vectors.save(output)
    print(summary(vectors, time.perf_counter() - started), file=sys.stderr)

    def names(found: list[tuple[str, float]]) -> str:
        return ", ".join(word for word, _ in found)

    near = [(word, names(vectors.most_similar(word, 5))) for word in _WORDS if word in vectors]
    answers = [
        (f"{a} : {b} :: {c} : ?", names(vectors.analogy(a, b, c, 3)))
        for a, b, c in _ANALOGIES
        if all(word in vectors for word in (a, b, c))
    ]
    model = shlex.quote(str(output))
    print_text(
        f"\n{render(TextTable(['word', 'neighbours'], near))}\n"
        f"\n{render(TextTable(['analogy', 'answers'], answers))}\n"
        f"\nSaved {output}. Try next:\n"
        f"  firth similar {model} matrix thread\n"
        f"  firth analogy {model} read reader write\n"
        f"  firth explore {model}\n"
        "  firth train YOUR_TEXT.txt -o yours.firth"
    )


def _unused_name() -> Path:
    names = (Path(f"demo-{number}.firth" if number > 1 else "demo.firth") for number in count(1))
    return next(name for name in names if not name.exists())


def _installed_text() -> Iterator[Path]:
    roots = [Path(sysconfig.get_path("stdlib"))]
    roots += [
        Path(spec.origin).parent for spec in map(find_spec, _PACKAGES) if spec and spec.origin
    ]
    skipped = {"site-packages", "dist-packages", "test", "tests", "encodings"}
    for root in roots:
        for path in sorted(root.rglob("*.py")):
            if skipped.isdisjoint(path.relative_to(root).parts):
                yield path
