"""`firth align`."""

import sys
from dataclasses import asdict
from typing import Annotated, Any, Literal

from firth.cli.options import OUTPUT, Header, Limit, Several, Threads, WordCount
from firth.cli.output import JsonFlag, TextTable, show
from firth.cli.query import answerable
from firth.errors import InputError, check_integer
from firth.io.kinds import check_output
from firth.vectors import Vectors
from firth.vectors.align import align as align_spaces
from firth.vectors.dictionaries import read_dictionary
from firth.vectors.vectors import as_records


def align(
    source: str,
    target: str,
    /,
    *,
    dictionary: str | None = None,
    output: Annotated[str | None, OUTPUT] = None,
    translate: Several = None,
    test: str | None = None,
    header: Header = None,
    refine: int = 5,
    method: Literal["csls", "cosine"] = "csls",
    k: WordCount = 5,
    limit: Limit = None,
    threads: Threads = None,
    json: JsonFlag = False,
) -> None:
    """Map one model's space onto another's, and translate words.

    Parameters
    ----------
    source
        The vectors to move, in any format.
    target
        The vectors whose space they move to.
    dictionary
        Lines of a source word and its translation. By default, the words that both models have.
    output
        Write the moved vectors here.
    translate
        Words of the source to translate.
    test
        A dictionary to measure precision on. Its source words are left out of the other one.
    refine
        The most rounds of self-learning.
    method
        How to rank translations.
    """
    if not (output or translate or test):
        raise InputError("say what to do with the map: --output, --translate or --test")
    check_integer("k", k, 1)
    if output:
        check_output(output, filter(None, [source, target, dictionary, test]), kind="vectors")
    pairs = read_dictionary(dictionary, header) if dictionary else None
    held_out = read_dictionary(test, header) if test else []
    sources, targets = (
        Vectors.load(model, limit=limit, threads=threads) for model in (source, target)
    )
    translate, error = answerable(sources, translate or ())
    if error and not (output or translate or test):
        raise error
    if pairs and held_out:
        tested = {sources.find(word) for word, _ in held_out} - {None}
        pairs = [pair for pair in pairs if sources.find(pair[0]) not in tested]
        if not any(word in sources for word, _ in pairs):
            raise InputError("every word of the dictionary is also in --test: divide it in two")
    alignment = align_spaces(sources, targets, pairs, refine=refine, threads=threads)
    print(f"Aligned from {alignment.pairs:,} pairs of words.", file=sys.stderr)
    if output:
        alignment.mapped.save(output, threads=threads)
    data: dict[str, Any] = {"pairs": alignment.pairs}
    tables = []
    if held_out:
        data["precision"] = precision = asdict(alignment.precision(held_out))
        columns = ["test words", "covered", "precision at 1, CSLS", "by cosine"]
        tables.append(TextTable(columns, [list(precision.values())]))
    if translate:
        answers = alignment.translate_batch(translate, k, method=method)
        found = dict(zip(translate, answers, strict=True))
        data["translations"] = {word: as_records(near) for word, near in found.items()}
        tables += [TextTable([f"for {word}", method], near) for word, near in found.items()]
    if tables or json:
        show(data, *tables, as_json=json)
    if error:
        raise error
