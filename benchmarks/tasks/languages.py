"""Default settings on text in many languages: search, words of raw text, and tokenizers."""

import lzma
import re
from collections.abc import Callable
from functools import partial

from benchmarks.harness import THREADS, Clock, Contender, Figures, Task
from benchmarks.inputs import DATA, peoples_daily, raw_corpus, read_lines
from benchmarks.tasks.documents import cranfield
from benchmarks.tasks.index import scifact, xquad
from benchmarks.tasks.segmentation import SETS, daily, rjieba_dictionary
from benchmarks.treebanks import span_f1

XQUAD = DATA / "retrieval" / "xquad"
# Python's \w leaves out the vowel signs of Arabic, Hindi and Thai.
WORDS = re.compile(r"[\w\u064b-\u0652\u0900-\u0963\u0e31-\u0e4e]+").findall


def right_first(found, judgements: dict[str, dict[str, int]]) -> float:
    """The share of questions whose first hit is their own paragraph."""
    firsts = [str(row[0]) if len(row) else "" for row in found]
    return sum(first in judgements[str(at)] for at, first in enumerate(firsts)) / len(firsts)


def four_grams(text: str) -> list[str]:
    words = [f" {word} " for word in WORDS(text.lower())]
    return [word[at : at + 4] for word in words for at in range(max(len(word) - 3, 1))]


def search_xquad(clock: Clock, language: str) -> Figures:
    import bm25s
    import Stemmer

    import firth
    from firth.text.languages import NAMES

    paragraphs, questions, judgements = xquad(language)

    def by_bm25s(terms: Callable[[str], list[str]]) -> float:
        peer, queries = bm25s.BM25(), list(map(terms, questions))
        peer.index(list(map(terms, paragraphs)), show_progress=False)
        return right_first(peer.retrieve(queries, k=1, show_progress=False)[0], judgements)

    def by_firth(**settings) -> float:
        found = firth.BM25(**settings).fit(paragraphs).search(questions, 1)[0]
        return right_first(found.tolist(), judgements)

    as_english = by_firth(words="simple+stem", language="en")
    by_firth()  # Compile.
    with clock:
        figures = {"Default": by_firth(), "As English": as_english}
    if (name := NAMES[language].lower()) in Stemmer.algorithms():
        stems = Stemmer.Stemmer(name).stemWords
        figures["Stems"] = by_bm25s(lambda text: stems(WORDS(text.lower())))
    return figures | {"4-grams": by_bm25s(four_grams)}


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
    return {"F1": span_f1(map(with_gaps, texts, rows), test)}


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


def tokens_by_pattern(
    clock: Clock, texts: Callable[[], list[str]], vocab_size: int = 8000
) -> Figures:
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


def english() -> list[str]:
    return read_lines(raw_corpus())[:20_000]


def one_each(run: Callable[..., Figures], cases: dict[str, dict]) -> dict[str, list[Contender]]:
    return {name: [Contender("firth", partial(run, **given))] for name, given in cases.items()}


LANGUAGES = sorted(file.name.split(".")[1] for file in XQUAD.glob("*.json.xz"))


def language_of(bible: str) -> str:
    return bible.partition("-")[0].replace("Ukranian", "Ukrainian")  # The file's name is misspelt.


BIBLES = sorted(file.name.split(".")[0] for file in (DATA / "multilingual").glob("*.xml.xz"))
SPLITTERS = {"firth": (), "firth, with learning": (), "rjieba": ("rjieba",)}

TASKS = [
    Task(
        "xquad",
        "Search in many languages",
        one_each(search_xquad, {code: {"language": code} for code in LANGUAGES}),
        timed=False,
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
        one_each(raw_words, {name: {"name": name} for name in ("UD Chinese", "UD Japanese")}),
        timed=False,
    ),
    Task(
        "raw-words-speed",
        "Splitting People's Daily with no settings",
        {
            "People's Daily": [
                Contender(name, partial(split_daily, program=name), needs, runs=3)
                for name, needs in SPLITTERS.items()
            ]
        },
        peoples_daily,
    ),
    Task(
        "tokenizer-languages",
        "The default pattern of BPE",
        one_each(
            tokens_by_pattern,
            {language_of(name): {"texts": partial(verses, name)} for name in BIBLES}
            | {"English": {"texts": english, "vocab_size": 32_000}},
        ),
        raw_corpus,
        timed=False,
    ),
]
