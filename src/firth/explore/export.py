"""The explorer as one HTML file, which holds answers in place of the vectors."""

import base64
import hashlib
import json
import re
from itertools import chain

from firth.core.progress import progress_bar
from firth.errors import InputError
from firth.explore import tsne
from firth.explore.api import ExplorerApi
from firth.explore.assets import page_files
from firth.explore.layout import columns
from firth.explore.model_maps import ModelMaps
from firth.explore.query import Answer, ApiQuery
from firth.io.files import check_writable
from firth.io.streams import open_output
from firth.vectors.vectors import Neighbours, Vectors

NEIGHBOURS = 15
_WORDS_A_BLOCK = 2000


def write_html(api: ExplorerApi, location: str, with_tsne: bool, progress: bool) -> None:
    if not api.models:
        raise InputError("the file shows only word vectors: name a model that has them")
    if location != "-":
        check_writable(location)
    saved = {
        "overview": api.overview(ApiQuery({}))
        | {"indexes": [], "classifiers": [], "tokenizers": []},
        "models": [_answers(api, model, with_tsne, progress) for model in api.models.values()],
    }
    with open_output(location) as stream:
        stream.write(_page(saved).encode())


def _answers(api: ExplorerApi, model: ModelMaps, with_tsne: bool, progress: bool) -> Answer:
    asked, size = {"model": model.name}, min(api.map_words, len(model.vectors))
    kinds = ["cluster", "label"] if model.labels else ["cluster"]
    answers: Answer = {
        "map": api.map(ApiQuery.of(asked)),
        "about": api.about(ApiQuery.of(asked)),
        "groups": {by: api.groups(ApiQuery.of(asked | {"by": by})) for by in kinds},
        **_neighbours(model, size, progress),
    }
    if with_tsne and size >= tsne.MIN_WORDS:
        points = tsne.tsne_here(model.rows(size), progress)
        answers["tsne"] = {"state": "done", "progress": 1, **columns(points)}
    return answers


def _neighbours(model: ModelMaps, size: int, progress: bool) -> Answer:
    """A mapped word's neighbours are among all words. Those off the map have theirs on it."""
    vectors, mapped = model.vectors, model.words(size)
    found = _nearest(vectors, mapped, None, progress)
    places = {word: place for place, word in enumerate(mapped)}
    for word, _ in chain.from_iterable(found):
        places.setdefault(word, len(places))
    words = list(places)
    found += _nearest(vectors, words[size:], mapped, progress)
    ids = vectors.exact_ids(words)
    return {
        "words": words,
        "ids": ids,
        "counts": None if model.counts is None else model.counts[ids].tolist(),
        "neighbours": [[places[word] for word, _ in near] for near in found],
        "cosines": [[round(1000 * cosine) for _, cosine in near] for near in found],
    }


def _nearest(
    vectors: Vectors, words: list[str], within: list[str] | None, progress: bool
) -> list[Neighbours]:
    found = []
    with progress_bar("Neighbours", len(words), progress and bool(words)) as advance:
        for start in range(0, len(words), _WORDS_A_BLOCK):
            block = words[start : start + _WORDS_A_BLOCK]
            found += vectors.most_similar_batch(block, NEIGHBOURS, within=within)
            advance(len(block))
    return found


def _page(saved: Answer) -> str:
    """Scripts and styles become data URLs, and an import map lets the modules find each other."""
    files = page_files()
    modules = {
        f"firth/{name}": _data_url("javascript", text.replace('from "./', 'from "firth/'))
        for name, text in files.items()
        if name.endswith(".js")
    }
    import_map = json.dumps({"imports": modules})
    digest = base64.b64encode(hashlib.sha256(import_map.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src data: 'sha256-{digest}'; style-src data:; img-src data:"
    )
    # With no "<" in it, no word can end the element.
    data = json.dumps(saved, separators=(",", ":"), default=str).replace("<", "\\u003c")
    page = re.sub(
        r'href="(\w+\.css)"',
        lambda m: f'href="{_data_url("css", files[m[1]])}"',
        files["index.html"],
    )
    scripts = (
        f'<script type="importmap">{import_map}</script>\n'
        f'<script type="module" src="{modules["firth/main.js"]}"></script>\n'
        f'<script type="application/json" id="saved">{data}</script>'
    )
    page = page.replace(
        "<title>", f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n<title>'
    )
    return page.replace('<script type="module" src="main.js"></script>', scripts)


def _data_url(kind: str, text: str) -> str:
    return f"data:text/{kind};charset=utf-8;base64,{base64.b64encode(text.encode()).decode()}"
