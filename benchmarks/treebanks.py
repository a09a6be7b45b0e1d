"""Universal Dependencies' English treebank, and scores against it."""

import gzip
from collections.abc import Iterable
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple


class Sentence(NamedTuple):
    text: str
    words: list[str]
    lemmas: list[str]
    starts_paragraph: bool


def read_treebank(path: Path) -> list[Sentence]:
    sentences = []
    with gzip.open(path, "rt", encoding="utf-8") as file:
        for block in file.read().strip().split("\n\n"):
            lines = block.split("\n")
            text = next(line[9:] for line in lines if line.startswith("# text = "))
            rows = [row for line in lines if (row := line.split("\t"))[0].isdecimal()]
            is_first = any(line.startswith(("# newpar", "# newdoc")) for line in lines)
            sentences.append(Sentence(text, [r[1] for r in rows], [r[2] for r in rows], is_first))
    return sentences


def paragraphs(sentences: list[Sentence]) -> list[list[str]]:
    firsts = [number for number, sentence in enumerate(sentences) if sentence.starts_paragraph]
    return [[s.text for s in sentences[a:b]] for a, b in pairwise([*firsts, len(sentences)])]


def span_f1(found: Iterable[list[str]], reference: Iterable[list[str]]) -> float:
    """An item is right if both its ends are, counted in characters other than whitespace."""
    right = total = 0
    for pair in zip(found, reference, strict=True):
        ours, theirs = (
            set(pairwise(accumulate((len("".join(item.split())) for item in items), initial=0)))
            for items in pair
        )
        right, total = right + len(ours & theirs), total + len(ours) + len(theirs)
    return 2 * right / total
