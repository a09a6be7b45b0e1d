"""Topics by latent Dirichlet allocation."""

from functools import partial

from benchmarks.harness import THREADS, Clock, Contender, Task
from benchmarks.inputs import raw_corpus, read_lines

TOPICS, EPOCHS = 20, 2


def topics(clock: Clock, program: str) -> None:
    """Both end with every document's mix. gensim is given the counts, and firth the text."""
    from gensim import matutils, models

    import firth

    documents = [line for line in read_lines(raw_corpus())[:15_000] if len(line) > 200]
    counter = firth.Tfidf(idf="none", norm=None, stop_words="english-long", min_df=2)
    bags = list(matutils.Sparse2Corpus(counter.fit_transform(documents), documents_columns=False))
    firth.LDA(2, 1).fit(documents[:50])  # Compile.
    settings = {"passes": EPOCHS, "workers": THREADS, "chunksize": 1000, "eval_every": None}
    with clock:
        if program == "firth":
            firth.LDA(TOPICS, EPOCHS, threads=THREADS).fit(documents)
        else:
            list(models.LdaMulticore(bags, TOPICS, **settings)[bags])


CONTENDERS = [Contender(name, partial(topics, program=name)) for name in ("firth", "gensim")]
TASKS = [Task("topics", "Topics", {"LDA": CONTENDERS}, raw_corpus)]
