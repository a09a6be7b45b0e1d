"""Readers of records against Python's own parsers, in chunks so small that every cut is tried."""

import csv
import gzip
import io
import json
import threading
from contextlib import contextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth import Corpus, InputError
from firth.core.workers import chain_upstream, map_shards, map_upstream
from firth.corpus.fields import MISSING, lookup

sizes = st.integers(8, 200)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("chunks")


@contextmanager
def small(size, **constants):
    with pytest.MonkeyPatch.context() as patch:
        for module in ("batches", "chunks", "json_values", "objects"):
            patch.setattr(f"firth.corpus.{module}.BLOCK_BYTES", size)
        patch.setattr("firth.corpus.csv_rows.TAIL_BYTES", size // 2)
        patch.setattr("firth.corpus.json_lines._PARSED_BYTES", size // 4)
        patch.setattr("firth.corpus.delimited._SAMPLE_BYTES", 8)
        for name, value in constants.items():
            for module in ("batches", "chunks", "json_values"):
                patch.setattr(f"firth.corpus.{module}.{name}", value)
        yield


def by_python(text):
    """The line and cells of each row that has any, or None if the table is malformed."""
    reader, rows, line = csv.reader(io.StringIO(text, newline=""), strict=True), [], 1
    try:
        for row in reader:
            if any(map(str.strip, row)):
                if len(row) < 2 or any(map(str.strip, row[2:])):
                    return None
                rows.append((line, row[:2]))
            line = reader.line_num + 1
    except csv.Error:
        return None
    return rows


cells = st.one_of(
    st.text('aé"', min_size=1, max_size=4).map("b{}".format),
    st.text('a,"\n', max_size=6).map(lambda text: '"b{}"'.format(text.replace('"', '""'))),
)
rows = st.tuples(cells, cells, st.sampled_from(["\n", "\r\n", ",\n", "\n\n", "\n,\n"]))


@given(st.lists(rows, max_size=20), st.sampled_from(["", "", '"', "a\n", '"a"b,c\n']), sizes)
def test_csv_equals_pythons(folder, listed, fault, size):
    lines = ["{},{}{}".format(*row) for row in listed]
    lines.insert(len(lines) // 2, fault)
    (folder / "a.csv").write_bytes((text := "n,text\n" + "".join(lines)).encode())
    with small(size):
        if (expected := by_python(text)) is None:
            with pytest.raises(InputError, match="malformed"):
                list(Corpus(folder / "a.csv"))
        else:
            documents = Corpus(folder / "a.csv").documents()
            assert [(d.line, [d.fields["n"], d.text]) for d in documents] == expected[1:]


values = st.sampled_from([None, 1, 2**70, 0.5, True, "é", "", [], ["x"], {"b": 1}, [{"b": "c"}]])
texts = st.none() | st.text('a"\n\\é', max_size=5)
records = st.fixed_dictionaries({"text": texts}, optional=dict.fromkeys(["a", "A", "é"], values))


@given(st.lists(records, max_size=12), sizes, st.sampled_from([None, 1]), st.booleans())
def test_json_equals_pythons(folder, listed, size, indent, is_array):
    dumped = [json.dumps(item, indent=indent) for item in ([listed] if is_array else listed)]
    (folder / "a.json").write_text("\n".join(dumped))
    with small(size):
        corpus = Corpus(folder / "a.json")
        assert list(corpus) == [record["text"] or "" for record in listed]
        batches = list(corpus.batches(all_fields=True))
    assert [record for batch in batches for record in batch.fields] == listed
    for name in ("a", "a.b", "é", "z"):
        found = [value for batch in batches for value in batch.column(name).tolist()]
        expected = [lookup(record, name) for record in listed]
        assert [v or (v is not MISSING) for v in found] == [v or True for v in expected]


@given(
    st.lists(
        st.fixed_dictionaries(
            {"text": st.sampled_from(["a", "é" * 30, None])},
            optional={
                "id": st.sampled_from([0, 7, None, "", "x"]),
                "_id": st.sampled_from([1, None]),
                "meta": st.sampled_from([{"a": 1, "b": "y"}, {"b": "z"}, None]),
            },
        ),
        min_size=1,
    ),
    sizes,
)
def test_fields_that_are_parsed_with_the_text_equal_pythons(folder, listed, size):
    path, names = folder / "wanted.jsonl", ["meta.a", "meta.b", "text"]
    path.write_text("".join(json.dumps(record) + "\n" for record in listed))
    with small(size):
        batches, ids = zip(*Corpus(path).identified_batches(fields=names), strict=True)
        for name in names:
            found = [value for batch in batches for value in batch.column(name).tolist()]
            assert found == [lookup(record, name) for record in listed]
    given_ids = ([r.get("id"), r.get("_id"), row] for row, r in enumerate(listed))
    expected = [next(each for each in some if each not in (None, "")) for some in given_ids]
    assert [each for some in ids for each in some] == expected


@pytest.mark.parametrize("threads", [1, 3])
def test_threads_keep_the_order_and_the_lines(tmp_path, threads):
    for file in range(5):
        lines = [json.dumps({"text": f"{file} {n}", "odd": n % 2}) + "\n" for n in range(1, 60)]
        (tmp_path / f"{file}.jsonl.gz").write_bytes(gzip.compress("".join(lines).encode()))

    def read():
        batches = Corpus(tmp_path, where={"odd": 1}, unique=True).batches()
        pairs = map_shards(lambda b: zip(b.texts.decode(), b.lines, strict=True), batches, threads)
        return [pair for some in pairs for pair in some]

    with small(100):
        assert read() == [(f"{file} {n}", n) for file in range(5) for n in range(1, 60, 2)]
        (tmp_path / "3.jsonl.gz").write_text("".join(lines[:40]) + "{\n" + "".join(lines))
        with pytest.raises(InputError, match=r"3\.jsonl\.gz, line 41: this is not valid JSON"):
            read()


def test_a_source_works_on_its_readers_threads_and_outlives_them():
    def names(count):
        return (threading.current_thread().name for _ in range(count))

    source = map_upstream(lambda first: (first, *names(1)), chain_upstream(map(names, [2] * 9), 2))
    taken = list(map_shards(tuple, (next(source) for _ in range(6)), 2))
    assert all(name.startswith("firth") for name in taken[-1])
    assert len(list(source)) == 12


@pytest.mark.parametrize(
    ("name", "start", "line"),
    [
        *(("a.txt", "a\n", 2), ("a.jsonl", '{"text": "a"}\n{"text": "', 2)),
        *(("a.json", '[\n{"text": "', 2), ("a.csv", 'text\na\n"\n', 3)),
    ],
)
def test_a_record_over_the_limit_is_refused(tmp_path, name, start, line):
    (tmp_path / name).write_text(start + "a " * 5000)
    with small(64, MAX_RECORD_BYTES=1000):
        with pytest.raises(InputError, match=f"{name}, line {line}: .*over the limit"):
            list(Corpus(tmp_path / name))
        if name == "a.txt":
            blocks = Corpus(tmp_path / name).blocks(cut=True)
            assert sum(block.texts.offsets[-1] for block in blocks) == 10_002
