"""`firth shift`."""

import sys
from dataclasses import asdict
from typing import Any

from firth.cli.corpus_options import CorpusOptions
from firth.cli.options import Count, Several
from firth.cli.output import Cell, Figure, JsonFlag, TextTable, show
from firth.cli.train import Method, TrainingOptions
from firth.errors import InputError, check_integer
from firth.io.streams import display_name


def shift(
    *corpus: str,
    by: str | None = None,
    runs: int = 5,
    min_uses: int = 30,
    top: int = 20,
    word: Several = None,
    k: Count = 4,
    method: Method = "skipgram",
    settings: TrainingOptions = TrainingOptions(),
    reading: CorpusOptions = CorpusOptions(),
    json: JsonFlag = False,
) -> None:
    """Find the words that changed meaning between periods or groups.

    Parameters
    ----------
    corpus
        Files, patterns, folders or URLs. Without --by, each is one group.
    by
        The field that groups the documents; `date.year` is the year of the field `date`.
    runs
        How often to train each group on resampled documents, and as often with shuffled groups.
    min_uses
        Test the words that every group uses this often.
    top
        How many words to list.
    word
        List these words instead, changed or not.
    k
        How many neighbours to list in each group.
    """
    from firth.evaluate.shift import meaning_shift

    check_integer("top", top, 1)
    check_integer("k", k, 1)
    if by is None and len(set(corpus)) < 2:
        raise InputError("name the field that groups the documents with --by, or a file a group")
    result = meaning_shift(
        reading.open(list(corpus), settings.seed)
        if by
        else {display_name(source): reading.open([source], settings.seed) for source in corpus},
        by,
        runs=runs,
        min_uses=min_uses,
        method=method or "skipgram",
        progress=True,
        **settings.given(),
    )
    listed = [result[w] for w in word or () if w in result] if word else result.changed[:top]
    for missing in [w for w in word or () if w not in result]:
        print(f"{missing!r} was not tested: some group has too few uses of it.", file=sys.stderr)
    changed, tested = len(result.changed), len(result.words)
    print(f"{changed:,} of {tested:,} tested words changed beyond chance.", file=sys.stderr)
    records: list[dict[str, Any]] = []
    rows: list[list[Cell]] = []
    for found in listed:
        near = {g: [w for w, _ in n] for g, n in result.neighbours(found.word, k).items()}
        by_group = {str(g): {"uses": found.counts[g], "neighbours": near[g]} for g in near}
        figures = {name: value for name, value in asdict(found).items() if name != "counts"}
        records.append(figures | {"significant": found.significant, "groups": by_group})
        interval = Figure("[{:.3f}, {:.3f}]".format(*found.interval))
        leading: list[Cell] = [found.word, found.change, interval, found.control, found.q]
        for group, neighbours in near.items():
            rows.append([*leading, str(group), found.counts[group], ", ".join(neighbours)])
            leading = [Figure()] * len(leading)
    columns = [
        "word",
        "change",
        "95% interval",
        "control",
        "q",
        by or "group",
        "uses",
        "neighbours",
    ]
    if rows or json:
        data = {"tested": tested, "changed": changed, "words": records}
        show(data, TextTable(columns, rows), as_json=json)
