import os
import re
import sysconfig
from pkgutil import resolve_name
from urllib.parse import urlsplit

import pytest

import firth
import resources
from firth.cli import build_app
from page_samples import ratings, write_samples
from pages import PAGES, ROOT, parse, run_page, run_python

OPTIONS_OF_OTHERS = {"--interface", "--memory-limit", "--data-path"}  # Dask and Megatron-LM.
USE_WORDNET = {"docs/evaluation.md", "docs/senses.md"}


@pytest.mark.parametrize("page", PAGES)
def test_code_blocks_run(page, tmp_path, monkeypatch):
    if page in USE_WORDNET:
        resources.wordnet()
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


def options(app):
    found = set()
    if app.default_command:
        found = {name for argument in app.assemble_argument_collection() for name in argument.names}
    return found.union(*({name} if name[0] == "-" else options(app[name]) for name in app))


def test_options_and_names_in_prose_exist():
    spans = [part.content for page in PAGES for part in parts(page) if part.type == "code_inline"]
    of_firth = " ".join(span for span in spans if span.startswith(("--", "firth ")))
    assert set(re.findall(r"--[\w-]+", of_firth)) <= options(build_app()) | OPTIONS_OF_OTHERS
    for name in set(re.findall(r"(?<![\w.-])firth\.([\w.]+)", " ".join(spans))):
        resolve_name(f"firth.{name}")


def parts(page):
    """The links, code spans and other parts of a page's prose."""
    return [part for token in parse(page) for part in token.children or ()]


def anchors(page):
    """As GitHub makes them from the headings."""
    tokens = parse(page)
    headings = [tokens[n + 1].content for n, t in enumerate(tokens) if t.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def local_links(page):
    for part in parts(page):
        address = urlsplit(part.attrs.get("href") or part.attrs.get("src") or "")
        if (address.path or address.fragment) and not address.scheme:
            file = (ROOT / page).parent / address.path if address.path else ROOT / page
            yield file.resolve(), address.fragment


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    for file, anchor in local_links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file)


def test_every_page_is_listed():
    linked = {
        file for page in ("README.md", "docs/performance.md") for file, _ in local_links(page)
    }
    assert [page for page in PAGES[1:] if (ROOT / page).resolve() not in linked] == []
