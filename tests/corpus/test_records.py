import csv
import gzip
import io
import json
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth import Corpus, InputError
from firth.corpus.fields import year_of


@pytest.fixture
def read(tmp_path):
    def texts(name, content, **settings):
        (tmp_path / name).write_bytes(content.encode())
        return list(Corpus(tmp_path / name, **settings))

    return texts


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,text\n1,one\n2,two\n"),
        ("a.CSV", "\ufeffID;Text\r\n1;one\r\n;\r\n\r\n2;two"),
        ("a.csv", "sep=;\nid;text\n1;one\n2;two\n"),
        ("a.csv", "My export,\nMade, today\n\nid,text\n1,one\n2,two,\n"),
        ("a.csv", "Text\n\nid;text\n1;one\n2;two\n"),
        ("a.csv", 'id, text\r1, "one"\r2, two\r'),
        ("a.csv", "id,text\n1,one\nid,text\n2,two\n"),
        ("a.csv", ",text\n0,one\n,text\n0,two\n"),
        ("a.csv", '"","text"\n"1","one"\n"","text"\n"1","two"\n'),
        ("a.csv", "n,n,text\n0,0,one\nn,n,text\n0,0,two\n"),
        ("a.csv", "id, text\n1, one\nid, text\n2, two\n"),
        ("a.csv", "text\none\ntwo\n"),
        ("a.csv", "id,text\r\r\n1,one\r\r\n2,two\r\r\n"),
        ("a.csv", "id,text,,\n1,one\n2,two,,,,\n"),
        ("a.csv", '"id","text"\n1,"one"\n"",""\n\ufeff"id","text"\n2,"two"\n'),
        ("a.json", '{\n "text": "one"\n}\n{\n "text": "two"\n}\n'),
        ("a.jsonl", '{"text": "one", "n": NaN}\n {"n": [], "text": "two"}\n'),
        ("a.tsv", "id\t text \n1\tone\n2\ttwo\n"),
        ("a.jsonl", '\ufeff{"Text": "one"}\r\n\r\n{"text": "two"}'),
        ("a.json", '[\n {"text": "one"},\n {"text": "two"}\n]\n'),
        ("wiki_00", '{"id": "1", "text": "one"}\n{"id": "2", "text": "two"}\n'),
    ],
)
def test_files_as_people_save_them(read, name, content):
    assert read(name, content) == ["one", "two"]


@given(st.lists(st.text('ab,;\t"\r\n é')), st.sampled_from(",;\t|"))
def test_tables_round_trip(tmp_path_factory, cells, separator):
    table = io.StringIO()
    csv.writer(table, delimiter=separator).writerows([("n", "body"), *enumerate(cells)])
    path = tmp_path_factory.getbasetemp() / "table"
    path.write_bytes(table.getvalue().encode())
    assert list(Corpus(path, field="body")) == cells


def test_huge_cells(read):
    assert read("a.csv", f'id,text\n1,"{"a" * 500_000}"\n') == ["a" * 500_000]


def test_tsv_without_quoting(read):
    assert read("a.tsv", 'text\tn\n"Hi" she said\t1\n"Oh"\t2\n') == ['"Hi" she said', '"Oh"']
    assert read("a.tsv", 'text\tn\n"Hi\t1\nho\t2\n') == ['"Hi', "ho"]
    assert read("a.tsv", 'text\tn\n"Hi\nho"\t2\n') == ["Hi\nho"]
    with pytest.raises(InputError, match="quotes may be text or may join lines"):
        read("a.tsv", 'text\tn\n"Hi\t1\nho"\t2\n')
    assert read("a.tsv", 'text\tn\n"Oh"\t2\n', format="unquoted-tsv") == ['"Oh"']


def test_named_columns_and_joined_fields(read):
    settings = {"columns": ["label", "title", "body"], "field": ["title", "body"]}
    assert read("a.csv", '3,Hi,"a, b"\n', **settings) == ["Hi\na, b"]


def test_json_values(read):
    assert read("a.jsonl", '{"a": {"b": 7}}\n{"a": null}', field="a.b") == ["7", ""]
    assert read("a.jsonl", r'{"text": "a\ud83d"}', errors="replace") == ["a\ufffd"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,body\n1,a\n", "no field 'text'.*'id', 'body'"),
        ("a.csv", "kind,body\nimage,a\ntext,b\ntext,c\n", "no field 'text'.*'kind', 'body'"),
        ("a.csv", "id,text\n1,a\n2,b, c\n", "line 3: .*3 cells but there are 2 columns"),
        ("a.csv", 'id,text\n1,"a\n2,b\n', "line 2: the row is malformed"),
        ("a.csv", "text,text\na,b\n", "more than one column"),
        ("a.jsonl", '{"text": "a"}\n\n{"text": "b\n', "line 3: this is not valid JSON"),
        ("a.jsonl", '{"text": "a"}\n{"body": "b"}\n', "line 2: there is no field 'text'.*'body'"),
        ("a.jsonl", '{"id": 1}\n', "line 1: there is no field 'text'"),
        ("a.jsonl", '{"text": [1]}\n', "line 1: field 'text' holds a list"),
        ("a.jsonl", '{"text": [{"a": "b"}]}\n', "line 1: field 'text' holds a list.*'text.a'"),
        ("a.json", '{"data": [{"text": "b"}]}', "line 1: there is no field 'text'.*'data.text'"),
        ("a.json", '[{"text": "a"},\n{"text": "b"}', "line 2: this is not valid JSON"),
        ("a.jsonl", '{"text": "a"} {"text": "b"}\n', "line 1: this is not valid JSON"),
        ("a.csv", "id,text,n\n1,a\nb,2\n", "line 2: .*2 cells but there are 3 columns"),
        ("a.csv", 'id,text\n1,"a\nb"\n2,"c"d\n', "line 4: .*goes on after its closing quote"),
        ("a.csv", "id,text\n1,a\n2,b\r3,c\n", "line 3: the row is malformed"),
        ("a.jsonl", "7\n", "line 1: a document must be a JSON object"),
        ("a.jsonl", '["a", "b"]\n["c"]\n', "line 2: .* texts or tokens"),
        ("a.jsonl", r'{"text": "a\ud83d"}', "line 1: character 1 is a lone surrogate"),
        ("a.parquet", "PAR1\x15 cut off", "cannot read .*a.parquet"),
    ],
)
def test_errors_name_the_place(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.txt", "_SUCCESS"])
def test_empty_files_have_no_documents(read, name):
    assert read(name, "", field="body") == []


def test_parquet(tmp_path):
    rows = [{"id": 5, "Body": "a", "on": date(2020, 1, 2)}, {"id": 6, "Body": None, "on": None}]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "a")
    (tmp_path / "b").write_bytes(gzip.compress((tmp_path / "a").read_bytes()))
    corpus = Corpus(tmp_path, field="body")
    assert list(corpus) == ["a", ""] * 2
    assert [document.fields for document in corpus.documents()] == rows * 2
    assert list(Corpus(tmp_path / "a", field="body", where={"on.year": 2020})) == ["a"]
    with pytest.raises(InputError, match=r"row 1: there is no field 'text'.*'Body'"):
        list(Corpus(tmp_path))


def test_ids(tmp_path):
    rows = [{"_id": "x", "text": "a", "key": 1}, {"text": "b"}]
    (path := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert [document.id for document in Corpus(path).documents()] == ["x", 1]
    with pytest.raises(InputError, match="line 2: there is no 'key'"):
        list(Corpus(path, id_field="key").documents())


@pytest.mark.parametrize(
    "value",
    [
        *(2021, 2021.0, "2021-03-04T05:06:07+0100", "4/3/2021", "04.03.2021", "4-Mar-2021"),
        *("Thu Mar 04 05:06:07 +0100 2021", "March 4, 2021", 20210304, "03-2021", "03.2021"),
        *(1614834367, 1614834367000, date(2021, 3, 4)),
    ],
)
def test_years(value):
    assert year_of(value) == 2021


@pytest.mark.parametrize("value", ["4/3/21", "soon", 44259])
def test_a_date_without_a_year_is_not_guessed(value):
    with pytest.raises(InputError, match="not a date"):
        year_of(value)


def test_plain_files_may_lie_beside_records(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"Dear all, a comment follows.\n")
    with pytest.raises(InputError, match="no field 'comment'"):
        list(Corpus(tmp_path, field="comment"))
    (tmp_path / "b.csv").write_text("id,comment\n1,one\n")
    (tmp_path / "c.txt").write_text("id\tComment\n1\ttwo\n")
    (tmp_path / "Desktop.ini").write_text("[.ShellClassInfo]", "utf-16")
    (tmp_path / "~$b.csv").write_bytes(bytes(100))
    for source in (tmp_path, tmp_path / "*"):
        texts = list(Corpus(source, field="comment"))
        assert texts == ["Dear all, a comment follows.\n", "one", "two"]


def test_a_utf8_mark_is_not_read_as_another_encoding(read):
    with pytest.raises(InputError, match="marked as UTF-8, so it cannot be read as cp1252"):
        read("a.txt", "\ufeffit’s", encoding="windows-1252")
