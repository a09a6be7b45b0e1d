"""Analogies in the layout of BATS (Gladkova et al. 2016): a file of pairs in one relation."""

from itertools import permutations
from typing import Self

from firth.evaluate.kinds.analogies import Analogies
from firth.evaluate.sheets import NotABenchmarkError, Sheet
from firth.io.tables import TableRow

MAX_PAIRS = 300


class Relation(Analogies):
    """Each pair is asked for with each other pair as the example."""

    @classmethod
    def recognize(cls, sheet: Sheet) -> Self | None:
        if len(sheet.rows) < 2 or not sheet.mostly(_pair):
            return None
        if len(sheet.rows) > MAX_PAIRS:
            raise NotABenchmarkError(
                f"{sheet.name} has {len(sheet.rows):,} pairs of words, "
                f"but analogies are made from at most {MAX_PAIRS}"
            )
        pairs = sheet.items(_pair, "a word and its answers")
        questions = [(a, b.split("/")[0], c, d) for (a, b), (c, d) in permutations(pairs, 2)]
        return cls(list(questions), [""] * len(questions))


def _pair(row: TableRow) -> tuple[str, str] | None:
    is_pair = len(row.fields) == 2 and all(row.fields) and not row.has_number()
    # Prose with a comma in it is no pair.
    is_short = max(field.count(" ") for field in row.fields) < 3 or "/" in row.text
    return (row.fields[0], row.fields[1]) if is_pair and is_short else None
