import csv

import openpyxl
import pytest

from firth import Corpus, FirthWarning, Graph, InputError
from firth.evaluate.retrieval import read_judgements
from firth.evaluate.suite import load_benchmarks
from firth.explore.labels import read_labels
from firth.io.lines import text_lines
from firth.io.numerals import count
from firth.io.tables import read_table
from firth.io.word_lists import read_word_counts, read_words
from firth.senses.retrofitting import read_lexicon
from firth.subword.training.count_files import read_counts
from firth.vectors.dictionaries import read_dictionary


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


def test_a_quoted_field_may_span_lines(tmp_path):
    (tmp_path / "rows").write_text('# "\na,"b\n#c, ""d"""\n\n"e,f\ng,h\n')
    rows = [(row.line, row.fields) for row in read_table(tmp_path / "rows")]
    assert rows == [(2, ["a", 'b #c, "d"']), (5, ['"e', "f"]), (6, ["g", "h"])]


def test_quotes_between_spaces_are_text(tmp_path):
    (tmp_path / "rows").write_text('" the\nsaid "\n')
    assert [row.fields for row in read_table(tmp_path / "rows")] == [['"', "the"], ["said", '"']]


def test_a_tab_in_every_line_beats_the_commas_of_text(tmp_path):
    (tmp_path / "rows").write_text("pos\tlong, long, text\nneg\tshort, sad, text\n")
    assert [row.fields[0] for row in read_table(tmp_path / "rows")] == ["pos", "neg"]


def edges(path, **settings):
    graph = Graph.load(path, directed=True, **settings)
    return {(a, graph.nodes[b]) for i, a in enumerate(graph.nodes) for b in graph.neighbours[i]}


def tokenizer_counts(path):
    return read_counts(Corpus(path, format="text"))


COUNTS = [["word", "count"], ["New York", 2000], ["cat", 3]], {"New York": 2000, "cat": 3}
KINDS = {
    "words": (read_words, [["word"], ["New York"], ["cat"]], ["New York", "cat"]),
    "word counts": (read_word_counts, *COUNTS),
    "tokenizer counts": (tokenizer_counts, *COUNTS),
    "edges": (edges, [["to", "from"], [5, 6], [6, 7]], {("6", "5"), ("7", "6")}),
    "dictionary": (read_dictionary, [["target", "source"], ["Hund", "dog"]], [("dog", "Hund")]),
    "labels": (read_labels, [["label", "word"], ["pet", "cat"]], {"cat": "pet"}),
    "judgements": (read_judgements, [["qid", "docid", "rel"], [1, "d", 2]], {"1": {"d": 2}}),
    "benchmark": (
        lambda path: load_benchmarks(path)[path.name].pairs,
        [["word1", "word2", "score"], ["cat", "dog", 7.5]],
        [("cat", "dog")],
    ),
    "corpus": (
        lambda path: list(Corpus(path)),
        [["id", "text"], [1, "a, b"], [2, "c"]],
        ["a, b", "c"],
    ),
}


@pytest.mark.parametrize("form", ["xlsx", "sep", "index", "title"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_table_as_users_save_it(kind, form, tmp_path, saved):
    read, rows, expected = KINDS[kind]
    if form == "xlsx":
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.create_sheet("Empty")
        workbook.save(path := tmp_path / "table.xlsx")
    else:
        if form == "index":
            rows = [[index - 1 if index else "", *row] for index, row in enumerate(rows)]
        separator = "^" if form == "sep" else ";"
        top = {"sep": "sep=^\r\n", "title": "My table;\n\n" if rows[0][1:] else ""}.get(form, "")
        path = saved(top + "".join(separator.join(map(str, row)) + "\n" for row in rows))
    assert read(path) == expected


def test_a_workbook_must_have_one_sheet_with_values(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["cat"])
    workbook.create_sheet("More").append(["dog"])
    workbook.save(path := tmp_path / "words.xlsx")
    with pytest.raises(InputError, match=r"several sheets \('Sheet', 'More'\)"):
        read_words(path)
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError, match="cannot read"):
        read_words(path)


@pytest.mark.parametrize(
    "text",
    [
        '["fox", "it\'s"]',
        '\ufeff[\n  "fox",\n  "it\\u0027s"\n]\n',
        "['fox', \"it's\"]",
        '{"stopwords": ["fox", "it\'s"]}',
        '[{"word": "fox", "n": 1}, {"word": "it\'s", "n": 2}]',
        '{"word": "fox"}\n{"word": "it\'s"}\n',
        "word,lexicon\nfox,SMART\nit's,SMART\n",
        ",0\n0,fox\n1,it's\n",
        ",Unnamed: 0,stop\n0,4,fox\n1,5,it's\n",
        "```text\nfox\nit's\n```\n",
    ],
)
def test_lists_of_words(saved, text):
    assert read_words(saved(text, "words")) == ["fox", "it's"]


@pytest.mark.parametrize("words", [["word", "cat"], ["[", "]", "cat"], ["{", '"', "}"]])
def test_a_plain_list_may_start_with_any_word(saved, words):
    assert read_words(saved("\n".join(words), "words.txt")) == words


@pytest.mark.parametrize(
    ("text", "message"),
    [('["a", "b"', "not valid JSON"), ('{"en": ["a"], "de": ["b"]}', "only the list")],
)
def test_json_that_is_no_list_is_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_words(saved(text))


@pytest.mark.parametrize(
    "text",
    [
        " the 2,000\na, 3\nb 1",
        '" the","2,000"\n"a,",3\nb,1',
        "Wort;Anzahl\n the;2.000\na,;3\nb;1",
        "freq\ttoken\n2 000\t the\n3\ta,\n1\tb",
        '" the"\t2000\n"a,"\t3\n"b"\t1',
        'word,count\n the,2000\n"a,",3\nb,1\nTotal,2004',
        " the\t2 000\na,\t3\nb\t1",
        '{" the": 2000, "a,": 3, "b": 1}',
    ],
)
def test_counts_have_one_grammar(saved, text):
    assert tokenizer_counts(saved(text)) == {" the": 2000, "a,": 3, "b": 1}
    assert read_word_counts(saved(text)) == {"the": 2000, "a,": 3, "b": 1}


def test_a_point_among_whole_counts_is_not_guessed(saved):
    with pytest.raises(InputError, match=r"line 1: is 12\.000 thousands"):
        read_word_counts(saved("the\t12.000\na\t15\n"))
    assert read_word_counts(saved("the\t12.345\na\t0.5\nb\t1\n"))["the"] == 12.345
    assert read_word_counts(saved("a\t15\n2.000\t2\n")) == {"a": 15, "2.000": 2}


def test_a_title_above_one_column(saved):
    assert read_words(saved("My list\n\nword\nfox\n", "words.csv")) == ["fox"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("id,a,b\n0,x,y\n1,y,z\n", "'id' may hold row numbers"), ("0,1\n5,6\n", "may be a header")],
)
def test_edges_that_may_be_pandas_numbers(saved, text, message):
    with pytest.raises(InputError, match=message):
        Graph.load(saved(text))
    assert edges(saved("id,to,weight\n0,1,2\n1,0,3\n")) == {("0", "1"), ("1", "0")}


def test_marks_in_counts():
    fields = ["1,5", "1.500", "1.500.000", "1,500.00", "1'500", "1e3", "1,50,0"]
    assert list(map(count, fields)) == [1.5, 1.5, 1_500_000, 1500, 1500, 1000, None]


def test_a_first_row_that_may_be_a_header_needs_the_setting(saved):
    path = saved("follower,followee\nann,bob\nbob,ann\n")
    with pytest.raises(InputError, match=r"line 1: .* may be a header or an edge.*--no-header"):
        Graph.load(path)
    assert edges(path, header=True) == {("ann", "bob"), ("bob", "ann")}
    assert ("follower", "followee") in edges(path, header=False)
    assert edges(saved("from,to\nto,fro\n"), header=False) == {("from", "to"), ("to", "fro")}
    assert edges(saved(",0,1\n0,5,6\n4,6,7\n")) == {("5", "6"), ("6", "7")}


def test_long_fields_leave_the_limit_of_csv_alone(saved):
    limit, text = csv.field_size_limit(1000), "a, " * 50_000 + "b"
    try:
        path = saved(f'id,text\n1,"{text}"\n')
        assert list(Corpus(path)) == [text]
        assert [*read_table(path)][1].fields == ["1", text]
        assert csv.field_size_limit() == 1000
    finally:
        csv.field_size_limit(limit)


def test_lines_across_chunks(saved, monkeypatch):
    monkeypatch.setattr("firth.io.lines.HEAD_BYTES", 3)
    path = saved("\ufeffnaïve\r\n中文\r\rlast\r")
    assert list(text_lines(path)) == [(1, "naïve"), (2, "中文"), (3, ""), (4, "last")]
    path.write_bytes(b"one\ntwo\nna\xefve\n")
    with pytest.raises(InputError, match="line 3: byte 0xEF is not valid utf-8; save it as UTF-8"):
        list(text_lines(path))


def test_a_point_is_doubtful_among_decimal_commas(saved):
    with pytest.raises(InputError, match=r"line 2: is 1\.200 thousands"):
        Graph.load(saved("a;b;2,5\nb;c;1.200\n"))
    assert Graph.load(saved("a;b;2.5\nb;c;1.200\n")).weights.min() == 1.2


def test_a_file_named_json_must_be_json(saved):
    with pytest.raises(InputError, match="not valid JSON"):
        read_words(saved('// stop words\n["a", "b"]', "words.json"))


@pytest.mark.parametrize("separator", " \t,")
@pytest.mark.parametrize("top", ["My word counts\n\n", "# made in 2024\n", "// by me\n# today\n"])
def test_titles_and_comments_above_counts(saved, top, separator):
    path = saved(top + "#_12\n#tag_5\ncat_3\n".replace("_", separator))
    assert read_word_counts(path) == tokenizer_counts(path) == {"#": 12, "#tag": 5, "cat": 3}


@pytest.mark.parametrize(
    "text", ["云\n\na 5\nb 3", "云 NaN\na 5\nb 3", "云,NaN\na,5\nb,3", "云\t#DIV/0!\na\t5\nb\t3"]
)
def test_a_first_word_that_alone_has_no_count_is_named(saved, text):
    with pytest.warns(FirthWarning, match="line 1: .* is read as a word"):
        assert read_word_counts(saved(text)) == {"云": 3, "a": 5, "b": 3}
    with pytest.raises(InputError, match="line 1: expected a word and then a whole number"):
        tokenizer_counts(saved(text))


@pytest.mark.filterwarnings("error")
def test_words_with_and_without_counts_may_mix(saved):
    path = saved("New York\n\n云计算 5\n凱特琳 nz\n好用 3 a\n")
    assert read_word_counts(path) == {"New York": 3, "云计算": 5, "凱特琳": 3, "好用": 3}


@pytest.mark.parametrize("units", ["id,id,", "-,-,-", "(city),(city),", "town,town,km"])
def test_units_under_a_header_are_no_edge(saved, units):
    with pytest.raises(InputError, match=r"line 2: .* may be units or an edge"):
        Graph.load(saved(f"from,to,length\n{units}\na,b,2\nb,c,3\n"))


@pytest.mark.parametrize("row", ["x,y,NA", "x,y,", "id,name,4"])
def test_a_lone_edge_may_follow_a_header(saved, row):
    assert len(edges(saved(f"from,to,length\n{row}\na,b,2\n"))) == 2


def test_no_break_spaces_in_a_lexicon(saved):
    assert read_lexicon(saved("a\xa0b\xa0c\nd e\xa0f\n")) == {"a": ["b", "c"], "d": ["e", "f"]}
    assert read_lexicon(saved("New\xa0York\tNYC\n")) == {"New\xa0York": ["NYC"]}


@pytest.mark.filterwarnings("error")
def test_a_dictionary_under_other_names(saved):
    body, pairs = "\ncat,gato\ndog,perro\n", [("cat", "gato"), ("dog", "perro")]
    for header in ("English,Spanish", "english_word,spanish_word"):
        assert read_dictionary(saved(header + body)) == pairs
    assert read_dictionary(saved("el @ the\nun @ a\n")) == [("the", "el"), ("a", "un")]
    assert read_dictionary(saved("english,inglés" + body)) == [("english", "inglés"), *pairs]
    for header in ("en,es", "Wort,Übersetzung", "term,translation"):
        with pytest.warns(FirthWarning, match="line 1: .* if it is a header"):
            assert read_dictionary(saved(header + body))[1:] == pairs
