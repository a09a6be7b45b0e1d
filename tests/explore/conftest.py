"""Two models, the second of which has moved one word, an index, a classifier, and servers."""

import http.client
import json
from types import SimpleNamespace
from urllib.parse import urlencode, urlsplit

import pytest

import firth
from explorer_page import browser, fonts, visit  # noqa: F401
from texts import HOSTILE_WORDS, topical_texts


def trained(texts, seed):
    renamed = {f"t0w{number}": word for number, word in enumerate(HOSTILE_WORDS)}
    documents = [[renamed.get(word, word) for word in text.split()] for text in texts]
    return firth.SkipGram(dim=24, subsample=0, threads=1, seed=seed).fit(documents).vectors_


@pytest.fixture(scope="session")
def vectors():
    return trained(topical_texts(), 0)


@pytest.fixture(scope="session")
def other():
    """Here t1w7 belongs to topic 5."""
    texts = [text.replace("t1w7", "t1w8").replace("t5w7", "t1w7") for text in topical_texts()]
    return trained(texts, 1)


@pytest.fixture(scope="session")
def tokenizers():
    texts = ["the lower lowest newer newest wider widest slower tower power newt west"] * 20
    kinds = {"bpe": 280, "unigram": 35, "wordpiece": 50}
    return {kind: firth.Tokenizer.train(texts, kind, size) for kind, size in kinds.items()}


@pytest.fixture(scope="session")
def explorer(vectors, other, tokenizers):
    labels = {"t2w2": "two", "t2w3": "two", "t3w3": HOSTILE_WORDS[0]}
    with firth.Explorer({"old": vectors, "new": other}, tokenizers, labels=labels).start(
        0
    ) as served:
        yield served


@pytest.fixture(scope="session")
def records():
    """Ten documents of each topic. The ids are beyond JavaScript's whole numbers."""
    made = [
        {
            "id": 2**60 + n,
            "title": f"Story {n}",
            "text": f"𝒳 {text}",
            "topic": text[:2],
            "date": f"2020-{n % 4 + 1:02}-{n % 23 + 1:02}",
        }
        for n, text in enumerate(topical_texts(80))
    ]
    made[0] |= {"title": HOSTILE_WORDS[0], "text": f"{HOSTILE_WORDS[0]} t0w5 unique"}
    return made


@pytest.fixture(scope="session")
def index(records, vectors):
    corpus = firth.Corpus.from_texts(records, field=["title", "text"], id_field="id")
    fields = ["title", "topic", "date"]
    return firth.VectorSearch(vectors, bm25=True, fields=fields, keep_texts=True).fit(corpus)


@pytest.fixture(scope="session")
def classifier():
    texts = topical_texts(160)
    return firth.Classifier(threads=1).fit(texts, [text[:2] for text in texts])


@pytest.fixture(scope="session")
def documents(index, classifier):
    """A server whose map lacks some of the documents."""
    with firth.Explorer({"news": index, "topics": classifier}, map_words=72).start(0) as served:
        yield served


@pytest.fixture
def fetch():
    """Send a server a request for exactly this path under its address. A body makes it a POST."""

    def send(served, path, body=None, headers=None, **parameters):
        address = urlsplit(served.url)
        connection, path = http.client.HTTPConnection(address.netloc), address.path[:-1] + path
        content = json.dumps(body) if isinstance(body, dict) else body
        target = f"{path}?{urlencode(parameters, doseq=True)}" if parameters else path
        connection.request("GET" if body is None else "POST", target, content, headers or {})
        response = connection.getresponse()
        text = response.read().decode()
        connection.close()
        data = json.loads(text) if "json" in response.headers.get("content-type", "") else None
        return SimpleNamespace(
            status=response.status, headers=response.headers, json=data, text=text
        )

    return send
