import os
import re
import sysconfig
from urllib.parse import urlsplit

import pytest

import firth
from page_samples import ratings, write_samples
from pages import PAGES, ROOT, parse, run_page, run_python


@pytest.mark.parametrize("page", PAGES)
def test_code_blocks_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.setenv("FIRTH_BENCHMARKS", str(tmp_path / "fetched"))
    ratings(tmp_path / "fetched" / "ratings.txt")
    monkeypatch.setattr(firth.Explorer, "wait", lambda self: None)
    write_samples(page)
    run_page(page)


@pytest.mark.parametrize(
    "code",
    [
        "2 / 3  # 0.66",
        "2 / 3  # 0.66, or so",
        "['a']\n# ['b']",
        "range(2)  # range(0, 3): three numbers",
    ],
)
def test_a_wrong_result_is_noticed(code):
    with pytest.raises(AssertionError, match="gives"):
        run_python(code, {}, "page")


def anchors(page):
    """As GitHub makes them from the headings."""
    tokens = parse(page)
    headings = [tokens[n + 1].content for n, t in enumerate(tokens) if t.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def local_links(page):
    for token in parse(page):
        for part in token.children or ():
            address = urlsplit(part.attrs.get("href") or part.attrs.get("src") or "")
            if (address.path or address.fragment) and not address.scheme:
                file = (ROOT / page).parent / address.path if address.path else ROOT / page
                yield file.resolve(), address.fragment


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    for file, anchor in local_links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file)


def test_the_readme_links_to_every_page():
    linked = {file for file, _ in local_links("README.md")}
    assert [page for page in PAGES[1:] if (ROOT / page).resolve() not in linked] == []
