from firth.io.rows import read_rows


def test_a_quoted_field_may_span_lines(tmp_path):
    (tmp_path / "rows").write_text('# "\na,"b\n#c, ""d"""\n\n"e,f\ng,h\n')
    rows = [(row.number, row.fields) for row in read_rows(tmp_path / "rows")]
    assert rows == [(2, ["a", 'b #c, "d"']), (5, ['"e', "f"]), (6, ["g", "h"])]


def test_quotes_between_spaces_are_text(tmp_path):
    (tmp_path / "rows").write_text('" the\nsaid "\n')
    assert [row.fields for row in read_rows(tmp_path / "rows")] == [['"', "the"], ["said", '"']]


def test_a_tab_in_every_line_beats_the_commas_of_text(tmp_path):
    (tmp_path / "rows").write_text("pos\tlong, long, text\nneg\tshort, sad, text\n")
    assert [row.fields[0] for row in read_rows(tmp_path / "rows")] == ["pos", "neg"]
