"""A damaged text file gives a one-line error or a result, and never another exception."""

import os
import random

import pytest

from firth import Corpus, Graph, InputError
from firth.io.tables import read_table
from firth.io.word_lists import read_word_counts, read_words
from firth.segment.files import read_segmented

ROUNDS = int(os.environ.get("FIRTH_FUZZ_ROUNDS", 150))
SCRAPS = [
    *(bytes([byte]) for byte in b'\n\r\t ,;|"\\{}[]:/.-#<>0e\0\xff'),
    *(
        text.encode()
        for text in ("\ufeff", "²", "٣", "中", "text", "word", "null", "1e999", "\\ud800")
    ),
    b"9" * 5000,
    b"[" * 2000,
]


def documents(path, **settings):
    return list(Corpus(path, **settings).documents())


def selected(path):
    return documents(path, where={"date.year": 2020}, id_field="id")


FILES = [
    ("a.txt", "One.\n\nTwo é\n", lambda path: documents(path, document="paragraph")),
    (
        "a.txt",
        '<doc id="1" url="u" title="A">\nA\n</doc>\n',
        lambda path: documents(path, document="article"),
    ),
    ("a.csv", 'id,date,text\n1,2020-01-02,"a, ""b"""\n2,1600000000,c\n', selected),
    ("a.tsv", 'id\ttext\n1\t"a\n2\tb\n', documents),
    ("a.jsonl", '{"id": 1, "date": 2020, "text": "a"}\n{"id": 2, "text": 1.5}\n', selected),
    ("a.json", '[{"text": "a"},\n {"text": "b"}]\n', documents),
    ("words.txt", "云计算 1200 n\nNew York 3\n", read_word_counts),
    ("words.csv", "id,word,count\n1,云,12\n2,梦想,3\n", read_word_counts),
    ("gold.txt", "[中央/n 电台/n]nt 好/a\n", read_segmented),
    ("gold.conllu", "1-2\t电台\t_\t_\n1\t电\t_\t_\n2\t台\t_\t_\n", read_segmented),
    ("rows.csv", 'a,"b\nc",1\nd,e,2\n', lambda path: list(read_table(path))),
    ("words.json", '["a", "b"]', read_words),
    ("counts.json", '{"a": 1, "b": 2}', read_word_counts),
    ("edges.csv", ",from,to,weight\n0,a,b,1\n1,b,c,2\n", Graph.load),
]


@pytest.mark.parametrize(("name", "text", "read"), FILES)
def test_every_reader(name, text, read, tmp_path):
    draw, path, refused = random.Random(0), tmp_path / name, 0
    for _ in range(ROUNDS):
        content = bytearray(text.encode())
        for _ in range(draw.randint(1, 4)):
            at = draw.randrange(len(content) + 1)
            content[at : at + draw.choice([0, 0, 1, 3, 20])] = draw.choice([b"", *SCRAPS])
        path.write_bytes(content)
        try:
            read(path)
        except InputError as error:
            refused += 1
            assert "\n" not in str(error)
    assert 0 < refused < ROUNDS
