"""Default settings on text in many languages: search, words of raw text, and tokenizers."""

import json
import lzma
import re
from collections.abc import Callable
from functools import partial

from benchmarks.harness import THREADS, Clock, Contender, Figures, Task
from benchmarks.inputs import DATA, peoples_daily, raw_corpus, read_lines
from benchmarks.tasks.documents import cranfield
from benchmarks.tasks.segmentation import SETS, daily, rjieba_dictionary
from benchmarks.treebanks import span_f1

XQUAD = DATA / "retrieval" / "xquad"
# Python's \w leaves out the vowel signs of Arabic, Hindi and Thai.
WORDS = re.compile(r"[\w\u064b-\u0652\u0900-\u0963\u0e31-\u0e4e]+").findall


def xquad(language: str) -> tuple[list[str], list[str], list[int]]:
    """Paragraphs, questions, and the position of each question's paragraph."""
    articles = json.loads(lzma.decompress((XQUAD / f"xquad.{language}.json.xz").read_bytes()))
    paragraphs = [paragraph for article in articles["data"] for paragraph in article["paragraphs"]]
    asked = [(qa["question"], at) for at, each in enumerate(paragraphs) for qa in each["qas"]]
    return [each["context"] for each in paragraphs], *map(list, zip(*asked, strict=True))


def four_grams(text: str) -> list[str]:
    words = [f" {word} " for word in WORDS(text.lower())]
    return [word[at : at + 4] for word in words for at in range(max(len(word) - 3, 1))]


def search_xquad(clock: Clock, language: str) -> Figures:
    import bm25s
    import numpy as np
    import Stemmer

    import firth
    from firth.text.languages import NAMES

    paragraphs, questions, answers = xquad(language)

    def right_first(found) -> float:
        return float(
            np.mean([list(row[:1]) == [at] for row, at in zip(found, answers, strict=True)])
        )

    def by_bm25s(terms: Callable[[str], list[str]]) -> float:
        peer = bm25s.BM25()
        peer.index(list(map(terms, paragraphs)), show_progress=False)
        return right_first(peer.retrieve(list(map(terms, questions)), k=1, show_progress=False)[0])

    def by_firth(**settings) -> float:
        return right_first(firth.BM25(**settings).fit(paragraphs).search(questions, 1)[0].tolist())

    figures = {"Default": by_firth(), "As English": by_firth(words="simple+stem", language="en")}
    with clock:
        by_firth()
    if (name := NAMES[language].lower()) in Stemmer.algorithms():
        stems = Stemmer.Stemmer(name).stemWords
        figures["Stems"] = by_bm25s(lambda text: stems(WORDS(text.lower())))
    return figures | {"4-grams": by_bm25s(four_grams)}


def scifact() -> tuple[list[str], list[str], dict[str, dict[str, int]]]:
    """As `cranfield`."""
    folder = DATA / "retrieval" / "scifact"
    with lzma.open(folder / "corpus.jsonl.xz") as file:
        papers = list(map(json.loads, file))
    claims = list(map(json.loads, read_lines(folder / "queries.jsonl")))
    papers_at, claims_at = (
        {row["_id"]: str(at) for at, row in enumerate(rows)} for rows in (papers, claims)
    )
    judgements: dict[str, dict[str, int]] = {}
    for claim, paper, grade in map(str.split, read_lines(folder / "qrels.tsv")[1:]):
        judgements.setdefault(claims_at[claim], {})[papers_at[paper]] = int(grade)
    texts = [f"{paper['title']} {paper['text']}" for paper in papers]
    return texts, [claim["text"] for claim in claims], judgements


def search_english(clock: Clock, collection, words: str | None) -> Figures:
    import firth
    from firth.evaluate.retrieval import score_run

    texts, queries, judgements = collection()
    firth.BM25(words=words).fit(texts[:50]).search(queries[:5])  # Compile.
    with clock:
        found = firth.BM25(words=words, threads=THREADS).fit(texts).search(queries)
    rows = zip(*(part.tolist() for part in found), strict=True)
    run = {query: dict(zip(*row, strict=True)) for query, row in enumerate(rows)}
    return {"nDCG@10": score_run(run, judgements)["ndcg@10"]}


def default_words(training: list[str]):
    """What splits texts as a model would that was given this raw text and no settings."""
    import firth
    from firth.analysis.encoder import word_lister
    from firth.rules import analyzer_for

    lister = word_lister(analyzer_for(firth.Corpus.from_texts(training)))
    return lambda texts: lister.of(texts, threads=THREADS)


def with_gaps(text: str, words: list[str]) -> list[str]:
    """The words, and each character that the rule left out as a word of its own."""
    found, end = [], 0
    for word in words:
        start = text.index(word, end)
        found += [*text[end:start], word]
        end = start + len(word)
    return [*found, *text[end:]]


def raw_words(clock: Clock, name: str) -> Figures:
    training, test = SETS[name]()
    texts = list(map("".join, test))
    default_words(texts)(texts)  # Compile.
    with clock:
        rows = default_words([*map("".join, training), *texts])(texts)
    found = list(map(with_gaps, texts, rows))
    words_only = (
        {
            (n, len("".join(row[:at])), word)
            for n, row in enumerate(side)
            for at, word in _words(row)
        }
        for side in (found, test)
    )
    ours, theirs = words_only
    f1 = 2 * len(ours & theirs) / (len(ours) + len(theirs))
    return {"F1": span_f1(found, test), "Without punctuation": f1}


def _words(row: list[str]) -> list[tuple[int, str]]:
    return [(at, word) for at, word in enumerate(row) if any(map(str.isalnum, word))]


def split_daily(clock: Clock, program: str) -> Figures:
    texts = [line.strip() for line in read_lines(peoples_daily())]
    split = rjieba_dictionary() if program == "rjieba" else default_words(texts)
    held_out = list(map("".join, daily(True)))
    f1 = span_f1(map(with_gaps, held_out, split(held_out)), daily(True))
    with clock:
        (default_words(texts) if program == "firth, with learning" else split)(texts)
    return {"F1": f1}


def verses(name: str) -> list[str]:
    text = lzma.decompress((DATA / "multilingual" / f"{name}.xml.xz").read_bytes()).decode()
    return [verse.strip() for verse in re.findall(r"<seg [^>]*>([^<]+)</seg>", text)]


def tokens_by_pattern(clock: Clock, texts: Callable[[], list[str]], vocab_size: int) -> Figures:
    import firth

    lines = texts()
    training = [line for number, line in enumerate(lines) if number % 10]

    def tokens(**settings) -> int:
        tokenizer = firth.Tokenizer.train(training, vocab_size=vocab_size, **settings)
        return len(tokenizer.encode_batch(lines[::10]).values)

    others = {name: tokens(pattern=name) for name in ("o200k", "gpt2")}
    with clock:
        count = tokens()
    return {"Tokens": count} | {f"To {name}": count / other for name, other in others.items()}


def _files(folder, pattern: str) -> list[str]:
    return sorted(file.name for file in folder.glob(pattern))


TASKS = [
    Task(
        "xquad",
        "Search in many languages",
        {
            language: [Contender("firth", partial(search_xquad, language=language))]
            for language in (name.split(".")[1] for name in _files(XQUAD, "*.json.xz"))
        },
        ratio=None,
    ),
    Task(
        "english-search",
        "Search in English",
        {
            name: [
                Contender(rule or "default", partial(search_english, collection=read, words=rule))
                for rule in (None, "simple+stem")
            ]
            for name, read in {"Cranfield": cranfield, "SciFact": scifact}.items()
        },
        ratio=None,
    ),
    Task(
        "raw-words",
        "Default words of raw text",
        {name: [Contender("firth", partial(raw_words, name=name))] for name in SETS},
        peoples_daily,
        ratio=None,
    ),
    Task(
        "raw-words-speed",
        "Splitting People's Daily with no settings",
        {
            "People's Daily": [
                Contender(name, partial(split_daily, program=name), needs, runs=3)
                for name, needs in {
                    "firth": (),
                    "firth, with learning": (),
                    "rjieba": ("rjieba",),
                }.items()
            ]
        },
        peoples_daily,
    ),
    Task(
        "tokenizer-languages",
        "The default pattern of BPE",
        {
            name.partition("-")[0]: [
                Contender("firth", partial(tokens_by_pattern, texts=texts, vocab_size=8000))
            ]
            for file in _files(DATA / "multilingual", "*.xml.xz")
            for name, texts in [(file, partial(verses, file.removesuffix(".xml.xz")))]
        }
        | {
            "English": [
                Contender(
                    "firth",
                    partial(
                        tokens_by_pattern,
                        texts=lambda: read_lines(raw_corpus())[:50_000],
                        vocab_size=32_000,
                    ),
                )
            ]
        },
        raw_corpus,
        ratio=None,
    ),
]
