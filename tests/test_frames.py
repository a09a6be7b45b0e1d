"""Tables and columns in memory."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import firth
from firth import Corpus, InputError

DATA = {"id": [7, 8, 9], "Body": ["red fox", None, "blue owl"], "kind": ["a", "b", "a"]}
TEXTS = ["red fox", "", "blue owl"]


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch])
def test_a_table_is_a_corpus(make):
    corpus = Corpus.from_texts(make(DATA), field="body", where={"kind": "a"})
    assert [(d.id, d.text, d.fields["kind"]) for d in corpus.documents()] == [
        (7, "red fox", "a"),
        (9, "blue owl", "a"),
    ]
    assert list(Corpus.from_texts(make({"only": DATA["Body"]}))) == TEXTS
    assert list(Corpus.from_texts(make(DATA)["Body"])) == TEXTS
    assert list(Corpus.from_texts(make({"text": []}))) == []
    with pytest.raises(InputError, match=r"no field 'text'.*'id', 'Body', 'kind'"):
        list(Corpus.from_texts(make(DATA)))


@pytest.mark.parametrize("dtype", [object, "str", "string", "category"])
def test_missing_values_are_empty_texts(dtype):
    column = pd.Series(DATA["Body"], dtype=dtype, index=[5, 3, 1])
    for source in (column, column.values, column.to_numpy(), column.to_frame().to_numpy()):
        assert list(Corpus.from_texts(source)) == TEXTS
    assert list(Corpus.from_texts(pd.Series([np.nan, np.nan]))) == ["", ""]


def test_odd_columns():
    frame = pd.DataFrame({"text": ["a", 7, np.nan], "odd": [object(), 1, "x"]})
    assert [document.text for document in Corpus.from_texts(frame).documents()] == ["a", "7", ""]
    for make in (pd.Series, pl.Series):
        tokens = Corpus.from_texts(make([["a b", "c"], None]))
        assert (tokens.tokenized, list(tokens)) == (True, ["a b c", ""])
    with pytest.raises(InputError, match=r"shape \(3, 2\)"):
        Corpus.from_texts(frame.to_numpy())
    with pytest.raises(TypeError, match="collect it"):
        Corpus.from_texts(pl.DataFrame(DATA).lazy())
    with pytest.raises(InputError, match="item 1: this is a table"):
        list(Corpus.from_texts([frame, frame]))


def test_a_dataset_is_read_through_its_arrow_format():
    class Dataset:
        def __init__(self, table):
            self.table, self.column_names = table, table.column_names

        def select_columns(self, names):
            return Dataset(self.table.select(names))

        def with_format(self, format):
            assert format == "arrow"
            return self

        def iter(self, batch_size):
            return (self.table.slice(start, 2) for start in (0, 2))

    corpus = Corpus.from_texts(Dataset(pa.table(DATA)), field="Body")
    assert [(d.line, d.text) for d in corpus.documents()] == list(enumerate(TEXTS, 1))


def test_every_call_reads_a_table_as_its_texts():
    tokenizer = firth.Tokenizer.plain("bytes")
    tfidf, index = firth.Tfidf().fit(TEXTS), firth.BM25().fit(TEXTS)
    calls = [
        lambda texts: list(firth.Tfidf().fit(texts).terms_),
        lambda texts: tfidf.transform(texts).toarray().tolist(),
        lambda texts: tokenizer.encode_batch(texts).tolist(),
        lambda texts: tokenizer.prepare(texts, pad_id=0).ids.tolist(),
        index.find_batch,
        firth.words,
        firth.sentences,
    ]
    frame = pd.DataFrame({"text": DATA["Body"]})
    for call in calls:
        for source in (
            frame,
            frame["text"],
            frame.to_numpy(),
            pa.table(frame),
            pl.DataFrame(frame),
        ):
            assert call(source) == call(TEXTS)


@pytest.mark.parametrize("call", [firth.stem, firth.lemmatize])
def test_a_table_is_no_list_of_words(call):
    with pytest.raises(TypeError, match="choose a column"):
        call(pd.DataFrame(DATA))


def test_a_column_of_a_dataset_may_lack_values():
    class Dataset:
        column_names, iter = ("body",), None

        def __len__(self):
            return 2

        def with_format(self, format):
            return {"arrow": pa.table({"body": ["a", None]})}[format]

    class Column(list):
        source, column_name = Dataset(), "body"

    assert list(firth.Corpus.from_texts(Column(["a", None]))) == ["a", ""]
