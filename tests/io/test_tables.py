import csv
from itertools import pairwise

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from firth import Corpus, Graph, InputError
from firth.evaluate.retrieval import read_judgements, score_run
from firth.evaluate.suite import load_benchmarks
from firth.explore.labels import read_labels
from firth.io.lines import text_lines
from firth.io.numerals import count
from firth.io.tables import read_table
from firth.io.word_lists import read_word_counts, read_words
from firth.models.graphs.items import read_items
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


def tokenizer_counts(path, header=None):
    return read_counts(Corpus(path, format="text"), header)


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


@pytest.mark.parametrize("read", [read_word_counts, tokenizer_counts])
@pytest.mark.parametrize(
    "text", ["云\n\na 5\nb 3", "Wort Anzahl\na 5\nb 3", "the,about 1200\na,5\nb,3", "x;?\na;5\nb;3"]
)
def test_a_doubtful_first_line_of_counts_needs_the_setting(saved, text, read):
    with pytest.raises(InputError, match=r"line 1: .* may be a header or .*--no-header"):
        read(saved(text))
    assert read(saved(text), header=True) == {"a": 5, "b": 3}


def test_a_first_word_may_lack_its_count(saved):
    expected = {"云": 3, "a": 5, "b": 3}
    assert read_word_counts(saved("云\na 5\nb 3"), header=False) == expected
    for text in ("云 NaN\na 5\nb 3", "云,NaN\na,5\nb,3", "Wort,Anzahl\n云,NaN\na,5\nb,3"):
        assert read_word_counts(saved(text)) == expected


@pytest.mark.parametrize(
    "text",
    ["云\t#DIV/0!\na\t5\nb\t3", "a 5\nb #WERT!", "a,5\nb,about 1200\nc,3", "a\t5\nb\t>3\nc\t1"],
)
def test_a_bad_count_is_no_header_and_no_word(saved, text):
    with pytest.raises(InputError, match="is not a count"):
        read_word_counts(saved(text))


@pytest.mark.parametrize(
    "text",
    [
        "Anzahl,Begriff\n1200,the\n7,mp3\n3,2020\n2,a\n1,b",
        "Liste;\n;\nBegriff;Anzahl\nthe;1\xa0200\nmp3;7\n2020;3\na;2\nb;1",
        "   1200 the\n      7 mp3\n      3 2020\n      2 a\n      1 b",
    ],
)
def test_counts_in_either_order_under_any_names(saved, text):
    assert read_word_counts(saved(text)) == {"the": 1200, "mp3": 7, "2020": 3, "a": 2, "b": 1}


def test_a_list_of_words_with_numbers_names_its_column(saved):
    with pytest.raises(InputError, match="name the words' column word"):
        read_words(saved("Wort;Anzahl\nder;12\ndie;7"))


@pytest.mark.parametrize(
    "text", ["1,2\n2.0,1200", "1.0 2.0\n2.0 1200.0", "1.00e+00 2e+00\n2 1.2e+03", "１;2\n2;1,200"]
)
def test_a_numbered_node_has_one_name(saved, text):
    assert edges(saved(text)) == {("1", "2"), ("2", "1200")}


def test_nodes_that_only_look_alike_stay_apart(saved):
    for names in (["1.0", "1.1", "2.0"], ["007", "7", "1e5", "NA", "bob", "Bob"]):
        assert Graph.from_edges(pairwise(names)).nodes == names
    assert Graph.from_edges([("zoë", "a"), ("a", "zoe\u0308")]).nodes == ["zoë", "a"]
    for text in ("1 1.5\n1.0 2", "1;2\n1.000;2"):
        with pytest.raises(InputError, match="may be one or two"):
            edges(saved(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("about 1200,5\n1,2\n2,3", "may be a header"),
        ("about 1200,b\n1,a\n2,a", "may be a header"),
        ("#DIV/0!,5\n1,2\n2,3", "'#DIV/0!' in place of a node"),
        ("1,2\n2,NaN", "'NaN' in place of a node"),
        ("a,b,2\nb,c,\nc,a,3", "line 2: .* has the weight ''"),
        ("Von;Nach;Gewicht\n5;6;2\n6;7;1", "'Gewicht' may hold weights"),
        ("Gewicht;Von;Nach\n0.5;a;b\n2;b;c", "'Gewicht' may hold weights or nodes"),
        ("target,weight\n5,2\n6,1", "which two columns hold nodes"),
    ],
)
def test_doubtful_edges_are_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        edges(saved(text))


def test_hashtags_are_nodes_and_no_comments(saved):
    assert edges(saved("# tags\n#cat,#dog\n#dog,ann")) == {("#cat", "#dog"), ("#dog", "ann")}
    assert edges(saved("#from to\n1 2\n#2 3")) == {("1", "2")}


def test_edges_of_a_table_in_memory():
    columns = {"weight": [2.0, 3.0], "target": [2.0, 3.0], "source": [1, 2]}
    for table in (pd.DataFrame(columns), pa.table(columns)):
        graph = Graph.from_edges(table, directed=True)
        assert (graph.nodes, graph.weights.tolist()) == (["1", "2", "3"], [2, 3])
    with pytest.raises(InputError, match="an edge needs two nodes"):
        Graph.from_edges(pd.DataFrame({"a": ["x", None], "b": ["y", "z"]}))


def test_rows_of_items(saved):
    assert list(read_items(saved("# Export\n1,2.0,\n2,1.0,3.0"), None)) == [[*"12"], [*"213"]]
    path = saved("My baskets,\n\nfirst,second\nmilk,jam\njam,tea")
    with pytest.raises(InputError, match="may be a header"):
        list(read_items(path, None))
    assert list(read_items(path, True)) == [["milk", "jam"], ["jam", "tea"]]


@pytest.mark.parametrize("top", ["q\td\t#DIV/0!", "q\td\tabout 1", "1\t2\t", "q 0 d x"])
def test_a_broken_first_judgement_is_no_header(saved, top):
    body = "\nq 0 e 1\nq 0 f 0" if " 0 " in top else "\nq\te\t1\nq\tf\t0"
    with pytest.raises(InputError, match="line 1: expected a query"):
        read_judgements(saved(top + body))


def test_judged_ids_are_found_in_any_spelling(saved):
    judgements = read_judgements(saved("1.0\t1,200\t1\n1.0\t7\t1"))
    assert score_run({1: {1200: 2.0, "7.0": 1.0}}, judgements)["recall"] == 1
    with pytest.raises(InputError, match=r"is the id 1\.200 thousands"):
        read_judgements(saved("1;1.200;1\n1;7;1"))


def test_accents_in_either_form_name_one_field_and_one_value(saved):
    path = saved("text,Gro\u0308ße\na,gru\u0308n\nb,grün\nc,rot")
    assert list(Corpus(path, where={"größe": "grün"})) == ["a", "b"]
    assert len(Corpus(path).groups("größe")) == 2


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
        with pytest.raises(InputError, match=r"line 1: .* may be a header .*--no-header"):
            read_dictionary(path := saved(header + body))
        assert read_dictionary(path, header=True) == pairs
        assert read_dictionary(path, header=False) == [tuple(header.split(",")), *pairs]


def test_the_spellings_of_a_label_are_one(saved):
    path = saved('word,label\ncat,pet\ndog,PET.\nfew,1\nmany,"1,000"\nelm,tree')
    assert list(read_labels(path).values()) == ["pet", "pet", "1", "1,000", "tree"]
    assert load_benchmarks(path)[path.name].categories == ["pet", "pet", "1", "1,000", "tree"]
