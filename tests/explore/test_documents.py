"""Indexes in the explorer: the answers, and the page in Chromium."""

import numpy as np
import pytest
from playwright.sync_api import expect

import firth
from explorer_page import click_label, csv_rows, labels, listed
from firth.explore import filters
from texts import HOSTILE_WORDS


def ids(answer):
    return [int(hit["id"]) for hit in answer.json["hits"]]


def expect_hits(page, hits):
    expect(page.locator(".hits h2")).to_have_text([hit.fields["title"] for hit in hits])


def test_hits_are_those_of_the_index(documents, fetch, index):
    found = fetch(documents, "/api/search", query="t3w4", k=5).json["hits"]
    assert [(int(hit["id"]), hit["score"], hit["snippet"]) for hit in found] == [
        (hit.id, hit.score, hit.snippet) for hit in index.find("t3w4", 5)
    ]
    first = index.ids_[9]
    like = fetch(documents, "/api/similar", {"id": first, "where": ["topic=t2", "topic=t4"]})
    assert ids(like) == [hit.id for hit in index.similar(first, where={"topic": ["t2", "t4"]})]
    assert fetch(documents, "/api/document", id=first).json["text"] == index.text(first)


def test_filters_alone_list_documents(documents, fetch, records):
    found = fetch(documents, "/api/search", query="", where=["topic=t1", "date=2020-02..2020-03"])
    passing = (r for r in records if r["topic"] == "t1" and r["date"][5:7] in ("02", "03"))
    assert ids(found) == [record["id"] for record in passing]
    assert ids(fetch(documents, "/api/search", query="t1w1", where="date=2021..")) == []


@pytest.mark.parametrize(
    ("text", "values", "passing"),
    [
        ("9..100", [8, 9, 10.5, 100, 1000, None], ["9", "10.5", "100"]),
        ("..0", [-2, 0, 1], ["-2", "0"]),
        ("2019..2020", ["2018-12-31", "2020-12-31", "2021-01-01"], ["2020-12-31"]),
        ("a..c", ["a..c", "b"], ["a..c"]),
        ("b..", [["a", "b"], ["c"]], ["b", "c"]),
    ],
)
def test_ranges(text, values, passing):
    assert filters.conditions([f"f={text}"], lambda _: filters.value_counts(values)) == {
        "f": passing
    }


def test_clusters_are_named_and_every_hit_has_a_place(documents, fetch, records):
    topics = {str(record["id"]): record["topic"] for record in records}
    mapped = fetch(documents, "/api/document_map").json["ids"]
    groups = fetch(documents, "/api/document_groups").json
    assert len(set(mapped)) == 72
    for number, name in enumerate(groups["names"]):
        inside = {topics[mapped[at]] for at in np.flatnonzero(np.equal(groups["members"], number))}
        assert {word[:2] for word in name.split(", ")} <= inside
    places = fetch(documents, "/api/document_places", {"ids": list(topics)}).json["places"]
    for each, place in zip(topics, places, strict=True):
        assert mapped[place] == each or each not in mapped
        assert topics[mapped[place]] == topics[each]


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("search?query=a&where=topic", "field=value"),
        ("search?query=a&where=absent=1", "keeps no field 'absent'"),
        ("search?query=a&index=other", "one of news"),
        ("similar?id=absent", "absent"),
        ("neighbours?word=a", "started with no model"),
    ],
)
def test_bad_questions(documents, fetch, path, message):
    response = fetch(documents, f"/api/{path}")
    assert response.status == 400
    assert message in response.json["error"]


def test_files_open_by_their_kind(index, classifier, vectors, tmp_path, fetch, firth_command):
    words = firth.BM25().fit(["red fox"])
    saved = {"indexes": [index, words], "classifiers": [classifier], "models": [vectors]}
    files = {f"{kind}{n}": item for kind, items in saved.items() for n, item in enumerate(items)}
    for name, item in files.items():
        item.save(tmp_path / f"{name}.firth")
    paths = [tmp_path / f"{name}.firth" for name in files]
    with firth.Explorer(paths).start(0) as served:
        overview = fetch(served, "/api/overview").json
    assert [each["name"] for kind in saved for each in overview[kind]] == [p.name for p in paths]
    refused = firth_command("explore", *paths, "--html", tmp_path / "page.html")
    assert "--html shows only word vectors" in refused.err


def test_no_languages_function_words_name_a_cluster(fetch):
    texts = ["der Fuchs und die Eule sind in dem Wald", "le renard et la chouette dans un bois"] * 5
    index = firth.VectorSearch(keep_texts=True).fit(texts, vectors=np.tile(np.eye(2), (5, 1)))
    with firth.Explorer(index).start(0) as served:
        names = fetch(served, "/api/document_groups").json["names"]
    named = sorted(sorted(name.split(", ")) for name in names)
    assert named == [["bois", "chouette", "renard"], ["eule", "fuchs", "wald"]]


def test_a_later_change_of_the_index_is_not_shown(fetch):
    index = firth.BM25(keep_texts=True).fit(["red fox", "red owl"])
    with firth.Explorer(index).start(0) as served:
        index.remove([0])
        assert ids(fetch(served, "/api/search", query="red")) == [0, 1]


@pytest.mark.parametrize("rows", [[[1, 0]], [[1, 0], [1, 0]], [[0, 0], [1, 0], [0, 1]]])
def test_the_smallest_maps_with_no_texts_or_encoder(rows, fetch):
    index = firth.VectorSearch().fit(["a"] * len(rows), vectors=rows)
    with firth.Explorer(index).start(0) as served:
        for path in ["document_map", "document_groups", "document_places?ids=0", "similar?id=0"]:
            response = fetch(served, f"/api/{path}")
            assert response.status == 200
            assert "NaN" not in response.text
        assert "cannot read a query" in fetch(served, "/api/search", query="a").json["error"]


def test_search_filter_and_more_like_this(visit, documents, index):
    page = visit(documents.url)
    page.get_by_label("Search documents").fill("t3w4")
    expect_hits(page, index.find("t3w4"))
    assert set(page.locator("mark").all_inner_texts()) == {"t3w4"}
    page.get_by_label("date").fill("2020-02..")
    where = {"date": lambda date: date >= "2020-02"}
    expect_hits(page, index.find("t3w4", where=where))
    page.get_by_label("topic").select_option("t3")
    expect_hits(page, hits := index.find("t3w4", where=(where := where | {"topic": "t3"})))
    header, *rows = csv_rows(page, "Download hits for t3w4")
    assert header == ["id", "score", "title", "topic", "date", "snippet"]
    assert [int(row[0]) for row in rows] == [hit.id for hit in hits]
    page.locator(".hits button").first.click()
    expect(page.locator(".document")).to_have_text(index.text(hits[0].id))
    expect_hits(page, index.similar(hits[0].id, where=where))
    page.go_back()
    expect_hits(page, hits)


def test_the_map_of_documents_can_be_clicked(visit, documents, index):
    page = visit(documents.url, query="t3w4")
    expect(page.get_by_role("status")).to_have_text("t-SNE of 72 documents")
    ranks, label = next(pair for pair in labels(page).items() if pair[0][0].isdigit())
    click_label(page, label)
    hit = index.find("t3w4")[int(ranks.split(",")[0]) - 1]
    expect(page.locator("h1")).to_have_text(hit.fields["title"])
    page.locator(".legend > li > button").first.click()
    title = listed(page).first.inner_text()
    listed(page).first.click()
    expect(page.locator("h1")).to_have_text(title)


def test_a_click_on_a_clusters_name_opens_it(visit, documents):
    page = visit(documents.url)
    expect(page.get_by_role("status")).to_have_text("t-SNE of 72 documents")
    name, label = next(iter(labels(page).items()))
    click_label(page, label)
    expect(page.locator(".legend [aria-pressed=true] .word")).to_have_text(name)


def test_documents_stay_text_and_fit_a_phone(visit, documents):
    page = visit(documents.url, query="unique")
    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.locator(".hits h2").first).to_have_text(HOSTILE_WORDS[0])
    page.locator(".hits button").last.click()
    expect(page.locator("h1")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert not page.locator("img").count()


def test_an_index_of_words_alone(visit):
    index = firth.BM25(keep_texts=True).fit([f"foxes number {n}" for n in range(12)])
    with firth.Explorer(index).start(0) as served:
        page = visit(served.url)
        expect(page.locator(".hits li")).to_have_count(10)
        expect(page.locator("canvas")).to_be_hidden()
        page.get_by_label("Search documents").fill("fox")
        expect(page.locator("mark")).to_have_text(["foxes"] * 10)
        page.get_by_role("button", name="More documents").click()
        expect(page.locator(".hits li")).to_have_count(12)
        page.get_by_label("Search documents").fill("owl")
        expect(page.locator("aside")).to_contain_text("No document matches.")
