"""Readers of plain text, against obvious twins, with blocks so small that every seam is hit."""

import re
from contextlib import contextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth import Corpus, InputError
from firth.arrays import PADDING
from resources import shared_data

PIECES = ["a", "word", " ", "\n", "\n", "\r\n", "é", "語", "🙂", "\u2028", "<", "many words " * 4]
texts = st.lists(st.sampled_from(PIECES), max_size=60).map("".join)
sizes = st.integers(8, 80)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("plain") / "a.txt"


@contextmanager
def block_bytes(size):
    with pytest.MonkeyPatch.context() as patch:
        for module in ("batches", "chunks", "objects"):
            patch.setattr(f"firth.corpus.{module}.BLOCK_BYTES", size)
        yield


def split(text, document):
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    if document != "paragraph":
        return lines if document == "line" else [text]
    found = []
    for before, line in zip(["", *lines], lines, strict=False):
        blank, was_blank = (not part.strip(" \r\n") for part in (line, before))
        if not found or (was_blank and not blank and found[-1].strip(" \r\n")):
            found.append("")
        found[-1] += line
    return found


def check(corpus, expected, size):
    """Every view gives the expected documents, and cutting keeps blocks small."""
    with block_bytes(size):
        assert list(corpus) == [document.text for document in corpus.documents()] == expected
        blocks = list(corpus.blocks(cut=True))
    glued, unfinished = [], False
    for block in blocks:
        parts = block.texts.decode()
        assert block.texts.offsets[-1] <= 4 * size + 8
        assert len(block.texts.data) >= block.texts.offsets[-1] + PADDING
        if unfinished:
            glued[-1] += parts.pop(0)
            assert len(glued[-1].encode()) >= size
        glued += parts
        unfinished = block.unfinished
    assert (glued, unfinished) == (expected, False)


@given(texts, sizes, st.sampled_from(["line", "paragraph", "file"]), st.booleans())
def test_documents_equal_the_twin(path, text, size, document, marked):
    path.write_bytes(text.encode("utf-8-sig" if marked else "utf-8"))
    check(Corpus(path, path, document=document), split(text, document) * 2, size)


@given(texts, sizes, st.sampled_from(["utf-16", "utf-32-be", "gb18030"]))
def test_other_encodings(path, text, size, encoding):
    path.write_bytes(text.encode(encoding))
    with block_bytes(size):
        assert list(Corpus(path, encoding=encoding)) == split(text, "line")


@given(st.lists(texts, max_size=6), sizes)
def test_long_strings_are_cut_too(items, size):
    check(Corpus.from_texts(items), items, size)


@given(texts, sizes, st.sampled_from([0.5, 3]), st.sampled_from(["line", "paragraph"]))
def test_samples_do_not_depend_on_blocks(path, text, size, sample, document):
    path.write_bytes(text.encode())
    corpus = Corpus(path, sample=sample, document=document)
    everything = split(text, document)
    check(corpus, [everything[found.id] for found in corpus.documents()], size)


@given(
    texts,
    texts,
    st.sampled_from(
        [b"\xff", b"\xc3", b"\x80", b"\xed\xa0\x80", b"\xe8" + b"a" * 32 + b"\xaa\x9e"]
    ),
    st.integers(8, 400),
)
def test_bad_bytes_are_located_or_replaced(path, before, after, bad, size):
    data = before.encode() + bad + after.encode()
    path.write_bytes(data)
    with block_bytes(size):
        with pytest.raises(InputError, match=f"a.txt, line {before.count(chr(10)) + 1}: byte 0x"):
            list(Corpus(path))
        assert "".join(Corpus(path, errors="replace")) == data.decode(errors="replace")


@pytest.mark.parametrize("gap", range(1, 40))
def test_halves_of_a_character_do_not_pass_when_apart(path, gap):
    path.write_bytes(b"a" * 799 + b"\xc3" + b"a" * gap + b"\xa9" + b"a" * 800)
    for size in (800, 4000):
        with block_bytes(size), pytest.raises(InputError, match="0xC3"):
            list(Corpus(path).blocks())


def test_cuts_fall_between_words(path):
    path.write_text("alpha beta gamma " * 50)
    with block_bytes(32):
        parts = [text for block in Corpus(path).blocks(cut=True) for text in block.texts.decode()]
    assert len(parts) > 10
    assert all(part.endswith(" ") for part in parts)


def test_lone_cr_ends_lines_only_without_lf(path):
    path.write_bytes(b"a\rb\r\rc\r")
    assert list(Corpus(path)) == ["a\r", "b\r", "\r", "c\r"]
    path.write_bytes(b"a\rb\nc\n")
    assert list(Corpus(path)) == ["a\rb\n", "c\n"]


@given(st.lists(texts, min_size=1, max_size=4), st.integers(64, 200))
def test_wiki_tags_become_fields(path, bodies, size):
    bodies = [f"Title\n\n{body}\n" for body in bodies]
    tagged = [
        f'<doc id="{n}" url="u?a={n}" title="A &amp; "B"">\n{body}</doc>\n'
        for n, body in enumerate(bodies)
    ]
    path.write_bytes("".join(tagged).encode())
    for document in ("line", "paragraph"):
        expected = [text for body in bodies for text in split(body, document)]
        check(Corpus(path, document=document), expected, size)
    check(Corpus(path, document="article"), bodies, size)
    check(Corpus(path, document="file"), ["".join(bodies)], size)
    check(Corpus(path, where={"id": 0}), split(bodies[0], "line"), size)
    first = next(Corpus(path, document="article").documents())
    assert (first.id, first.fields) == ("0", {"id": "0", "url": "u?a=0", "title": 'A & "B"'})
    assert "".join(Corpus(path, format="text")) == "".join(tagged)


def test_a_stray_nul_is_text(path):
    path.write_bytes(b"a\0\nb\n")
    assert list(Corpus(path)) == ["a\0\n", "b\n"]


def test_real_wikipedia():
    documents = Corpus(shared_data("corpora/enwiki-AA.txt.xz")).documents()
    first, blank = next(documents), next(documents)
    assert (first.text, first.id, first.line) == ("Anarchism\n", 0, 2)
    assert (blank.text, blank.id, blank.fields["title"]) == ("\n", 1, "Anarchism")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary file"),
        (b"PK\x03\x04" + bytes(26) + b"[Content_Types].xml", "office document"),
        ("hello".encode("utf-16"), "set encoding to 'utf-16'"),
    ],
)
def test_binary_files_are_refused(path, data, message):
    path.write_bytes(data)
    with pytest.raises(InputError, match=f"a.txt .*{message}"):
        list(Corpus(path))
