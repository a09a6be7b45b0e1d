"""Tiny models under every kind of word rule, and what to ask of each. See `released_files`.

A file is named `rule-KIND-RULE.firth`. Its questions are raw, mixed texts, which the model has to
split as it did when it was saved.
"""

import unicodedata

import firth

TEXTS = [
    "The red fox isn't at the Old Mill; the red fox can't run to New York City.",
    "Red foxes ran past the old mills, and the mice didn't. The red fox runs.",
    "Dr. Müller's café in New York City sells crème brûlée for $3.50 (order AB-12).",
    "The colour of the café: grey-brown. We're gonna paint it, bye-bye! ΟΔΟΣ Straße",
    "狐狸偷面包。猫头鹰看狐狸 in New York City, at the old mill with an iPhone 15.",
    "The miller’s ﬁne flour, a naïve co\u00adoperative's Кошка, नमस्ते ภาษา 👍🏽 jo@x.org",
    "Los gatos negros comieron manzanas at the old mill in NYC, so-so.",
]
LABELS = ["wood", "wood", "town", "town", "wood", "town", "wood"]
QUERIES = [
    "THE RED FOXES can't run to the Old Mill's café in New York City!",
    unicodedata.normalize("NFD", "Müller’s CAFÉ isn't naïve: Crème Brûlée, ΟΔΟΣ, STRASSE, İz"),
    "猫头鹰偷面包吗iPhone 15 ภาษา नमस्ते КОШКА 👍🏽 ﬁne co\u00adoperative",
    "We're gonna\u00a0pay $3.50 for AB-12, so-so no-go; Colour? NYC mice ran. jo@x.org Gatos",
    "old, mill red of fox red fox red_fox New Yorker new york york city",
    "the red fox",
    "?!",
    "",
]
TOKEN_LISTS = [["New York", "Foxes", "can't", "Red", "café", "old", "狐狸", "Mill", "."], []]
WITH_PHRASES = [["Red", "Foxes", "old", "Mill", "new", "york", "city"], *TOKEN_LISTS]
WORDS = ["FOX", "Foxes", "Mice", "Café", "cafe\u0301", "New York", "Old Mills", "Colour", "狐狸"]


def terms_of(tfidf, documents):
    """The weight of each term, by document."""
    rows = tfidf.transform(documents).toarray()
    return [[(tfidf.terms_[i], row[i]) for i in row.nonzero()[0]] for row in rows]


def split(rule, documents):
    """The words of each document, in alphabetical order and with their repeats."""
    tfidf = firth.Tfidf(words=rule, stop_words=None, bigrams=False, idf="none", norm=None)
    rows = terms_of(tfidf.fit(documents), documents)
    return ["|".join(term for term, count in row for _ in range(int(count))) for row in rows]


def ask_vectors(path):
    vectors = firth.Vectors.load(path)
    sentences = firth.SentenceVectors(vectors, "mean").fit(QUERIES)
    return {
        "words": "|".join(vectors.words),
        "found": [vectors.find(word) for word in WORDS],
        "split": vectors.rule and split(vectors.rule, QUERIES),
        "split token lists": vectors.rule
        and split(vectors.rule, firth.Corpus.from_texts(WITH_PHRASES, words=vectors.rule)),
        "sentences": sentences.transform(QUERIES),
        "sentences alone": [sentences.transform([text])[0] for text in QUERIES],
        "token lists": sentences.transform(TOKEN_LISTS),
    }


def ask_classifier(path):
    model = firth.Classifier.load(path)
    return {
        "texts": model.predict_proba(QUERIES)[:, 0],
        "texts alone": [model.predict_proba([text])[0, 0] for text in QUERIES],
        "token lists": model.predict_proba(TOKEN_LISTS)[:, 0],
    }


def ask_tfidf(path):
    model = firth.Tfidf.load(path)
    return {"texts": terms_of(model, QUERIES), "token lists": terms_of(model, TOKEN_LISTS)}


def ask_index(path):
    index = firth.BM25.load(path)
    return {
        "texts": list(index.search(QUERIES, 2)),
        "texts alone": [list(index.search([text], 2)) for text in QUERIES],
        "token lists": list(index.search(TOKEN_LISTS, 2)),
        "added": list(index.add(QUERIES[:3], ids=["x", "y", "z"]).search(QUERIES, 2)),
    }


def ask_lda(path):
    model = firth.LDA.load(path)
    return {"texts": model.transform(QUERIES), "token lists": model.transform(TOKEN_LISTS)}


def ask_lsa(path):
    model = firth.LSA.load(path)
    return {"texts": model.transform(QUERIES), "token lists": model.transform(TOKEN_LISTS)}


QUESTIONS = {
    "vectors": ask_vectors,
    "classifier": ask_classifier,
    "tfidf": ask_tfidf,
    "index": ask_index,
    "lda": ask_lda,
    "lsa": ask_lsa,
}


def ask(path):
    return QUESTIONS[path.stem.split("-")[1]](path)


def phrases(rule, passes=1):
    corpus = firth.Corpus.from_texts(TEXTS, words=rule)
    return firth.Phrases(passes=passes, min_count=3).fit(corpus).rule_


def rules(segmenter, tokenizer):
    named = ["default", "cased", "whitespace", "sklearn", "english", "unicode", "stem", "lemma"]
    return {name: name for name in named} | {
        "spanish": "stem:spanish",
        "steps": "english+nfkc+casefold+strip-accents+zero-digits+strip-punctuation+lemma",
        "spellings": firth.word_rule("cased", "lowercase", {"colour": "color", "nyc": "new york"}),
        "keep": firth.splitter(keep=["New York", "Old Mill"], patterns=[r"[A-Z]+-\d+"]),
        "backtracking": firth.splitter("unicode", patterns=[r"\b(\w+)-\1\b", r"(?<=\$)\d"]),
        "segmenter": segmenter,
        "tokenizer": tokenizer,
        "phrases": phrases("default", passes=2),
        "phrases_steps": firth.word_rule(phrases("cased"), "casefold", "strip-accents"),
        "stem_phrases": phrases("stem"),
    }


def models(segmenter, tokenizer):
    """Each file's name, and the model to save in it."""
    corpora = {
        name: firth.Corpus.from_texts(TEXTS, words=rule)
        for name, rule in rules(segmenter, tokenizer).items()
    }
    corpora["tokens"] = firth.Corpus.from_texts([*map(str.split, TEXTS[1:]), TOKEN_LISTS[0]])
    settings = {"dim": 2, "word_ngrams": 2, "min_n": 3, "max_n": 3, "buckets": 32, "epochs": 20}
    for name, corpus in corpora.items():
        yield f"rule-vectors-{name}.firth", firth.train(corpus, "svd", dim=2, min_count=1)
        classifier = firth.Classifier(**settings, reproducible=True)
        yield f"rule-classifier-{name}.firth", classifier.fit(corpus, LABELS)

    for name in ("unicode", "segmenter", "tokenizer", "stem_phrases", "tokens"):
        corpus, terms = corpora[name], {"stop_words": "english", "bigrams": True}
        yield f"rule-tfidf-{name}.firth", firth.Tfidf(ngrams=2, **terms).fit(corpus)
        yield f"rule-index-{name}.firth", firth.BM25(**terms).fit(corpus)
    yield "rule-tfidf-default.firth", firth.Tfidf().fit(TEXTS)
    yield "rule-index-default.firth", firth.BM25().fit(TEXTS)
    for name in ("default", "stem_phrases"):
        yield f"rule-lda-{name}.firth", firth.LDA(topics=2, min_df=1).fit(corpora[name])
        yield f"rule-lsa-{name}.firth", firth.LSA(dim=2, min_count=1).fit(corpora[name])
