from benchmarks import tables


def test_the_summaries_follow_from_the_tables():
    page = tables.SUMMARY_PAGE.read_text("utf-8")
    for name, summary in tables.summaries().items():
        assert f"<!-- {name} -->\n{summary}\n<!-- /{name} -->" in page


def test_a_case_counts_with_its_fastest_peer(tmp_path, monkeypatch):
    page = tmp_path / "search.md"
    page.write_text("# Search\n\n## TF-IDF\n\n<!-- tfidf -->\n<!-- /tfidf -->\n")
    monkeypatch.setattr(tables, "PAGES", [page])
    rows = [
        ("small", "firth", ""),
        ("", "slow", "30.0×"),
        ("", "quick", "0.5×"),
        ("large", "firth", ""),
        ("", "slow", "4.0×"),
    ]
    columns = ["Case", "Program", tables.LEAD]
    tables.publish("tfidf", tables.markdown([dict(zip(columns, r, strict=True)) for r in rows]))
    leads, losses = (table.splitlines()[2:] for table in tables.summaries().values())
    assert [row.split(" | ")[1:] for row in leads] == [["quick, slow", "0.5 to 4× |"]]
    assert [row.split(" | ")[1:] for row in losses] == [["small", "quick", "0.5× |"]]
    assert "(performance/search.md#tf-idf)" in leads[0]
