"""The loaders of text tables and of rows of ids, and the step that makes strings."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.native.id_rows import bind_id_rows, readable, run_on_csr, run_on_rows
from firth.native.runner import Program
from firth.native.string_list import bind_string_list
from firth.native.text_table import (
    FIRST,
    NEXT,
    TEXT_COST,
    TextTable,
    bind_table,
    run_on_table,
    try_on_text,
)
from firth.native.texts import bind_texts, run_on_utf8


def loaded_texts(program):
    data, offsets, tags, cursor = program.output
    count = cursor[NEXT] - cursor[FIRST]
    return Strings(data, offsets[: count + 1]).decode(), set(tags[:count].tolist())


def loaded_ids(program):
    ids, offsets = program.output
    offsets = offsets[: program.scratch.text_count + 1]
    return Ragged(np.maximum(ids[: offsets[-1]], -1), offsets).tolist()


@given(st.lists(st.text(), min_size=1), st.sampled_from([1, 500]), st.integers(0, 7))
def test_a_table_of_strings_or_of_bytes_is_loaded_with_its_tags(texts, repeats, tag):
    texts, program = [text * repeats for text in texts], Program(bind_table)
    utf8 = Strings.encode(texts)
    for table in TextTable.of_strings(texts, tag), TextTable.of_utf8(utf8.data, utf8.offsets, tag):
        assert run_on_table(program, table.rows) == 0
        assert loaded_texts(program) == (texts, {tag})
        assert [table[index] for index in range(len(table))] == texts
    assert try_on_text(program, texts[0], 7 - tag) == 0
    assert loaded_texts(program) == (texts[:1], {7 - tag})


def test_a_block_ends_at_the_limit_and_may_hold_slices():
    program, table = Program(bind_table), TextTable.of_strings(["ab", "中文 😀 text", "c"], 1)
    table, firsts = table.sliced({1: (table[1], np.array([[0, 2], [3, 9]]))})
    assert firsts.tolist() == [0, 1, 3, 4]
    for limit, count in (0, 1), (4 + 2 * TEXT_COST, 2), (100, 4):
        run_on_table(program, table.rows, limit)
        assert loaded_texts(program)[0] == ["ab", "中文", "😀 text", "c"][:count]


@given(
    st.lists(st.lists(st.integers(-(2**40), 2**40) | st.integers(0, 99)), max_size=80),
    st.sampled_from([1, 300]),
)
def test_rows_of_ids_are_loaded_from_lists_and_arrays(rows, repeats):
    rows, program = [row * repeats for row in rows], Program(bind_id_rows)
    expected = [[number if 0 <= number < 2**31 else -1 for number in row] for row in rows]
    wide, narrow = Ragged.from_rows(rows, np.int64), Ragged.from_rows(expected, np.int32)
    for given_rows in rows, map(readable, wide), map(readable, narrow):
        run_on_rows(program, tuple(given_rows))
        assert loaded_ids(program) == expected
    for ragged in wide, narrow:
        run_on_csr(program, ragged.values, ragged.offsets)
        assert loaded_ids(program) == expected


def test_a_text_that_is_skipped_or_invalid_becomes_none():
    def strings(errors):
        skipped = np.array([False, True, False])
        program = Program(lambda s: bind_string_list(s, bind_texts(s), skipped, errors))
        texts = Strings.from_bytes(["é".encode(), b"b", b"\xff"])
        missing = run_on_utf8(program, texts.data, texts.offsets)
        return missing, program.output()

    assert strings("strict") == (2, ["é", None, None])
    assert strings("replace") == (1, ["é", None, "\ufffd"])
