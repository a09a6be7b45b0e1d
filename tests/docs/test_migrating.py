import ast
import inspect
import re

import fasttext
import gensim
import numpy as np
import pytest

import firth
from page_samples import write_samples
from pages import parse, run_page

PAGE = "docs/migrating.md"


def table_rows():
    """The cells of each row of the page's tables, other than headers."""
    rows = []
    tokens = parse(PAGE)
    for place, token in enumerate(tokens):
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "td_open":
            rows[-1].append(tokens[place + 1].content)
    return [row for row in rows if row]


def is_of_settings(row):
    return re.match(r"`\w+`", row[0])


def result(cell, names):
    """Run the code of a cell, and give its value if it is an expression."""
    code = cell.strip("`")
    is_expression = isinstance(ast.parse(code).body[0], ast.Expr)
    return (eval if is_expression else exec)(code, names)


def leaves(value):
    if isinstance(value, list | tuple | np.ndarray):
        return [len(value), *(leaf for item in value for leaf in leaves(item))]
    return [value]


def test_both_sides_of_each_row_run_and_agree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_samples(PAGE)
    names = run_page(PAGE)
    for row in table_rows():
        if not is_of_settings(row):
            theirs, ours = result(row[0], names), result(row[1], names)
            if row[2].startswith("Equal"):
                assert theirs is not None
                assert leaves(ours) == pytest.approx(leaves(theirs), abs=1e-5), row[1]


def test_each_library_has_the_settings():
    settings = [
        inspect.signature(gensim.models.FastText).parameters,
        fasttext.FastText.unsupervised_default,
        inspect.signature(firth.FastText).parameters,
    ]
    rows = list(filter(is_of_settings, table_rows()))
    for column, known in zip(zip(*rows, strict=True), settings, strict=True):
        assert set(re.findall(r"`(\w+)`", " ".join(column))) <= set(known)
