"""`firth convert`."""

import sys
from dataclasses import asdict, dataclass
from io import BufferedReader
from pathlib import Path
from typing import Any, Literal

from cyclopts import Group, Parameter

from firth.cli.options import Limit
from firth.cli.output import JsonFlag, print_json
from firth.errors import InputError
from firth.io.archives import open_single
from firth.io.files import Location, check_writable
from firth.io.kinds import check_output, stored_kind
from firth.io.streams import display_name, is_url
from firth.vectors import Vectors, formats
from firth.vectors.formats.fasttext_file import is_supervised
from firth.vectors.formats.projector import metadata_path
from firth.vectors.shrinking import changes, check_limits

VectorFormat = Literal["firth", "word2vec", "word2vec-binary", "glove", "fasttext", "projector"]
Facts = dict[str, Any]


@Parameter(name="*", group=Group("Making it smaller"))
@dataclass(frozen=True, kw_only=True)
class ShrinkOptions:
    """How to make a model smaller.

    Parameters
    ----------
    max_words
        Keep this many words: the first of vectors, or the most telling of a classifier.
    max_ngrams
        Keep at most this many n-gram vectors, the most useful ones.
    precision
        How firth's format stores the numbers.
    """

    max_words: int | None = None
    max_ngrams: int | None = None
    precision: Literal["float32", "float16", "int8"] | None = None


def convert(
    source: str,
    output: str,
    /,
    *,
    format: VectorFormat | None = None,
    limit: Limit = None,
    shrinking: ShrinkOptions = ShrinkOptions(),
    texts: str | None = None,
    json: JsonFlag = False,
) -> None:
    """Write vectors in another format, or make vectors or a classifier smaller.

    Parameters
    ----------
    source
        A file of vectors, in any format, or a classifier.
    output
        The file to write. A last suffix of .gz, .bz2, .xz or .zst compresses it.
    format
        By default the suffix decides: .firth, .txt or .vec (word2vec), .bin (fasttext for vectors
        with n-grams, or else word2vec-binary), .glove, .tsv (projector).
    texts
        A file of texts on which to compare a classifier's answers before and after.
    """
    chosen = format or formats.implied_format(output)
    if chosen is None:
        raise InputError(
            f"the name {display_name(output)} implies no format; "
            f"add --format and one of {', '.join(formats.WRITERS)}"
        )
    check_limits(shrinking.max_words, shrinking.max_ngrams)
    if chosen != "firth" and shrinking.precision not in (None, "float32"):
        raise InputError(f"only firth's format stores {shrinking.precision}: name a .firth file")
    if json and output == "-":
        raise InputError("--json and the model cannot both go to standard output")
    outputs: list[Location] = [] if output == "-" else [output]
    if chosen == "projector":
        outputs.append(metadata_path(output))
    for path in outputs:
        check_writable(path, filter(None, [source, texts]))

    with open_single(source) as (stream, name):
        head = stream.peek()
        is_ours = stored_kind(head) == "classifier"
        if is_ours and chosen != "firth":
            raise InputError(f"{name} is a classifier, which only firth's format can hold")
        is_classifier = is_ours or (chosen == "firth" and is_supervised(head))
        for path in outputs:
            check_output(path, kind="classifier" if is_classifier else "vectors")
        if is_classifier:
            if limit is not None:
                raise InputError("--limit is for vectors; for a classifier use --max-words")
            facts = _convert_classifier(stream, name, output, shrinking, texts)
        elif texts is not None:
            raise InputError("--texts is for a classifier that is written in firth's format")
        else:
            vectors = Vectors(**formats.read_opened(stream, name, limit)._asdict())
            facts = _convert_vectors(vectors, output, format, shrinking)
    facts["bytes"] = [_size(source), _size(output)]
    if json:
        print_json(facts)
    elif outputs:
        print(f"Wrote {' and '.join(map(str, outputs))} ({facts['format']}).", file=sys.stderr)
        for line in _described(facts):
            print(line, file=sys.stderr)


def _convert_vectors(
    before: Vectors, output: str, format: str | None, shrinking: ShrinkOptions
) -> Facts:
    format = format or formats.implied_format(output, before)
    if format not in ("firth", "fasttext"):
        shrinking = ShrinkOptions(max_words=shrinking.max_words, max_ngrams=0)
    after = before.shrink(**asdict(shrinking))
    after.save(output, format)
    pair = before, after
    return {
        "format": format,
        "words": [len(vectors) for vectors in pair],
        "ngrams": [len(vectors.ngrams or ()) for vectors in pair],
        "cosines": [change._asdict() for change in changes(*pair)],
    }


def _convert_classifier(
    stream: BufferedReader, name: str, output: str, shrinking: ShrinkOptions, texts: str | None
) -> Facts:
    from firth.corpus.corpus import Corpus
    from firth.models.classifier.model import read_model
    from firth.models.classifier.shrinking import agreement, row_error, shrunk

    before = read_model(stream, name)
    after = shrunk(before, **asdict(shrinking))
    facts: Facts = {
        "format": "firth",
        "words": [len(before.words), len(after.words)],
        "ngrams": [len(before.used), len(after.used)],
        "error": row_error(before, after),
    }
    if texts is not None:
        facts["agreement"] = agreement(before, after, Corpus(texts))
    after.save(output)
    return facts


def _size(location: str) -> int | None:
    if location == "-" or is_url(location) or not (path := Path(location).expanduser()).is_file():
        return None
    return path.stat().st_size


def _described(facts: Facts) -> list[str]:
    lines = []
    before, after = facts["bytes"]
    if before and after:
        change = f"{abs(after / before - 1):.0%} {'more' if after > before else 'less'}"
        lines.append(f"Size: {before / 1e6:,.2f} MB to {after / 1e6:,.2f} MB, {change}.")
    for key, name in (("words", "Words"), ("ngrams", "N-grams")):
        if facts[key][0] != facts[key][1]:
            lines.append(f"{name}: {facts[key][0]:,} to {facts[key][1]:,}.")
    lines += [
        "Cosine with the old vector, for {what}: mean {mean:.5f}, lowest {lowest:.5f}.".format(
            **row
        )
        for row in facts.get("cosines", ())
        if row["lowest"] < 1 - 1e-12
    ]
    if facts.get("error"):
        lines.append(f"Error: {facts['error']:.2%} of the length of all rows together.")
    if "agreement" in facts:
        lines.append(f"The best label is the same for {facts['agreement']:.2%} of the texts.")
    return lines
