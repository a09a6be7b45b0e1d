"""`firth text dedupe`."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from firth.cli.corpus_options import CorpusOptions
from firth.cli.options import Cluster, Output, Source, Threads
from firth.cli.saving import check_apart
from firth.errors import InputError
from firth.io.kinds import check_output
from firth.search.settings import SHINGLE_WORDS

if TYPE_CHECKING:
    from firth.corpus.corpus import Corpus


def dedupe(
    *corpus: Source,
    output: Output = "-",
    threshold: float | None = None,
    ngrams: int = SHINGLE_WORDS,
    vectors: Annotated[str | None, Parameter(metavar="MODEL")] = None,
    against: Annotated[tuple[str, ...] | None, Parameter(metavar="TEST")] = None,
    against_field: tuple[str, ...] | None = None,
    groups: Annotated[str | None, Parameter(metavar="FILE")] = None,
    threads: Threads = None,
    cluster: Cluster = None,
    reading: CorpusOptions = CorpusOptions(),
) -> None:
    """Keep the first of each group of near-duplicates.

    Parameters
    ----------
    output
        The file to write, if not standard output. Unless it is named .csv, .xlsx, .jsonl or
        .parquet, lines and paragraphs stay plain text, and other documents become JSON Lines.
    threshold
        The least share of n-grams in common, by default 0.8. With --vectors, the least cosine, by
        default 0.9.
    ngrams
        The words in an n-gram.
    vectors
        Find paraphrases, by word vectors or by a sentence model's folder or hub name.
    against
        Also drop the documents that contain a document of this test set, or are part of one. Repeat
        it for more files.
    against_field
        The test set's field with the text, if not the corpus's.
    groups
        List the dropped documents and the first of each group in this file, as records.
    """
    from firth.cli.kept_documents import write_groups, write_kept
    from firth.search.duplicates.finding import OVERLAPS, near_duplicates

    if against_field and not against:
        raise InputError("--against-field needs --against")
    documents = reading.open(list(corpus))
    tests = _test_set(list(against), against_field, reading) if against else None
    inputs = [*documents.locations, *(tests.locations if tests else ()), *filter(None, [vectors])]
    check_apart(output=output, groups=groups)
    for name in filter(None, [output, groups]):
        check_output(name, inputs)
    firsts = near_duplicates(
        documents.repeatable(),
        threshold,
        ngrams=ngrams,
        encoder=vectors,
        against=tests,
        threads=threads,
        cluster=cluster,
        progress=True,
    )
    kept = write_kept(output, documents, firsts, reading.document, threads)
    if groups is not None:
        write_groups(groups, documents, firsts, threads)
    overlapping = f" Overlapping the test set: {(firsts == OVERLAPS).sum():,}." * bool(against)
    print(f"Kept {kept:,} of {len(firsts):,} documents.{overlapping}", file=sys.stderr)


def _test_set(sources: list[str], field: tuple[str, ...] | None, like: CorpusOptions) -> "Corpus":
    """All of it, read as the corpus is or, if it is of another kind, as by default."""
    tests = replace(like, field=field or like.field, where=None, sample=None).open(sources)
    try:
        next(tests.repeatable().batches(), None)
    except InputError:
        return CorpusOptions(field=field, encoding=like.encoding, errors=like.errors).open(sources)
    return tests
