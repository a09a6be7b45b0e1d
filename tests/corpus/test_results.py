import csv
import gzip
import json

import numpy as np
import openpyxl
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth import Corpus, InputError
from firth.core.json_strings import quoted
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.corpus.results import Results, ResultWriter, write_results


def sizes(batch):
    return Results({"size": np.diff(batch.texts.offsets)})


def read(path):
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    with (gzip.open if path.suffix == ".gz" else open)(
        path, "rt", encoding="utf-8", newline=""
    ) as f:
        if ".jsonl" in path.suffixes:
            return list(map(json.loads, f))
        return list(csv.DictReader(f, delimiter="\t" if path.suffix == ".tsv" else ","))


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.jsonl", "a.parquet", "a.csv.gz"])
def test_plain_text_gets_ids_and_a_header(tmp_path, name):
    (tmp_path / "in.txt").write_bytes('a, "b"\r\né\tc\n'.encode())
    assert write_results(tmp_path / name, Corpus(tmp_path / "in.txt"), sizes) == 2
    found = [[*map(str, row.items())] for row in read(tmp_path / name)]
    number = str if "sv" in name else int
    expected = [(0, 'a, "b"', 8), (1, "é\tc", 5)]
    assert found == [
        [*map(str, [("id", number(i)), ("text", text), ("size", number(size))])]
        for i, text, size in expected
    ]


@pytest.fixture
def unlike_files(tmp_path):
    (tmp_path / "1.jsonl").write_text('{"id": 1, "text": "a", "size": "L", "n": 1}\n')
    (tmp_path / "2.jsonl").write_text('{"id": "x", "text": "=b", "tags": ["p"], "n": 0.5}\n')
    return Corpus(tmp_path / "1.jsonl", tmp_path / "2.jsonl")


def test_no_field_is_lost_or_overwritten(tmp_path, unlike_files):
    for name in ("a.csv", "a.parquet", "a.jsonl"):
        write_results(tmp_path / name, unlike_files, sizes)
    assert (tmp_path / "a.csv").read_text() == (
        'id,text,size,n,tags,new_size\n1,a,L,1,,1\nx,\'=b,,0.5,"[""p""]",2\n'
    )
    assert pq.read_table(tmp_path / "a.parquet").to_pydict() == {
        "id": ["1", "x"],
        "text": ["a", "=b"],
        "size": ["L", None],
        "n": [1, 0.5],
        "tags": [None, ["p"]],
        "new_size": [1, 2],
    }
    assert read(tmp_path / "a.jsonl") == [
        {"id": 1, "text": "a", "size": "L", "n": 1, "new_size": 1},
        {"id": "x", "text": "=b", "tags": ["p"], "n": 0.5, "size": 2},
    ]


def test_some_documents_as_they_were(tmp_path, unlike_files):
    writer = ResultWriter(tmp_path / "a.csv", unlike_files, for_spreadsheets=False)
    pairs = [(b, Results({}, b.positions == 1)) for b in unlike_files.batches(all_fields=True)]
    assert writer.write(pairs) == 1
    assert read(tmp_path / "a.csv") == [{"id": "x", "text": "=b", "tags": '["p"]', "n": "0.5"}]


def test_lists_of_results_and_the_lines_of_articles(tmp_path):
    (tmp_path / "wiki").write_text('<doc id="7" url="u" title="T">\na\n</doc>\n')
    found = Results({"p": Ragged.from_rows([[0.1, np.nan]], np.float32), "l": [["x"]]})
    write_results(tmp_path / "a.jsonl", Corpus(tmp_path / "wiki"), lambda _: found)
    assert read(tmp_path / "a.jsonl") == [
        {"id": 0, "article_id": "7", "url": "u", "title": "T", "text": "a"}
        | {"p": [0.1, None], "l": ["x"]}
    ]


@given(st.lists(st.text()))
def test_strings_are_quoted_as_json_does(texts):
    expected = [json.dumps(text, ensure_ascii=False) for text in texts]
    assert quoted(Strings.encode(texts)).decode() == expected


def test_a_workbook_keeps_texts_as_they_are(tmp_path):
    texts = ["=1+1", "#N/A", "0007", "Grüße\nund\x01mehr", "a_x0041_"]
    corpus = Corpus.from_texts([{"id": 10**17 + n, "text": text} for n, text in enumerate(texts)])
    write_results(path := tmp_path / "a.xlsx", corpus, sizes)
    assert [(int(d.id), d.text) for d in Corpus(path).documents()] == [*enumerate(texts, 10**17)]
    assert [cell.data_type for cell in openpyxl.load_workbook(path).active[2]] == ["s", "s", "n"]
    with pytest.raises(InputError, match="32,767 characters in a cell"):
        write_results(path, Corpus.from_texts(["a" * 40_000]), sizes)
    with pytest.raises(InputError, match=r"name a workbook \.xlsx"):
        write_results(tmp_path / "a.xls", corpus, sizes)


def test_a_negative_amount_is_no_formula(tmp_path):
    write_results(tmp_path / "a.csv", Corpus.from_texts(["-1.445,91", "-1+1"]), sizes)
    assert list(Corpus(tmp_path / "a.csv")) == ["-1.445,91", "'-1+1"]
