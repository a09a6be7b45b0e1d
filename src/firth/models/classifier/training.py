"""From labelled texts to a model, with the settings that the user left open chosen for the data."""

import unicodedata
import warnings

import numpy as np

from firth.analysis.encoded import encode_blocks
from firth.core.progress import progress_bar
from firth.core.ragged import Ragged
from firth.core.workers import thread_count
from firth.errors import FirthWarning, InputError
from firth.models.classifier.examples import Examples
from firth.models.classifier.features import Features
from firth.models.classifier.hashing import Hashing
from firth.models.classifier.labels import Labels
from firth.models.classifier.model import Answer, Model
from firth.models.classifier.pretrained import Pretrained
from firth.models.classifier.settings import check_settings, choose
from firth.models.classifier.task import ClassifierTask
from firth.models.settings.classifier import ClassifierSettings, Loss
from firth.models.sgd.driver import DivergenceError, run_epochs
from firth.rules import analyzer_for
from firth.vectors import Vectors

_TOKENS_A_THREAD = 500_000


def train(settings: ClassifierSettings, examples: Examples) -> Model:
    check_settings(settings)
    threads = thread_count(settings.threads)
    vectors = settings.vectors
    if vectors is not None and not isinstance(vectors, Vectors):
        vectors = Vectors.load(vectors)
    rule = analyzer_for(
        examples.corpus, "classifier", words=settings.words, language=settings.language
    )
    with progress_bar("Reading", examples.corpus.size_hint, settings.progress) as advance:
        corpus = encode_blocks(examples.blocks(), rule, threads, advance).restricted()
    labels = _by_count(examples.labels())
    if not corpus.vocabulary:
        raise InputError("the texts have no words")
    chosen = choose(settings, corpus, labels)
    _check_labels(labels, chosen.loss)
    usable = np.flatnonzero(labels.known if chosen.loss == "one-vs-all" else labels.sets.lengths)
    # On little text, threads would only fight over the same rows.
    threads = 1 if settings.reproducible else min(threads, corpus.tokens // _TOKENS_A_THREAD + 1)

    hashing = Hashing(chosen.word_ngrams, chosen.min_n, chosen.max_n, chosen.buckets)
    has_row = corpus.vocabulary.counts >= chosen.min_count
    if vectors is not None:
        has_row |= [word in vectors for word in corpus.vocabulary.words]
    features = Features.of(corpus, hashing, has_row, chosen.min_count, threads)
    task = ClassifierTask(
        corpus.documents,
        features,
        labels.sets,
        usable,
        loss=chosen.loss,
        dim=chosen.dim,
        reserved=0 if vectors is None else vectors.dim,
        seed=settings.seed,
        threads=threads,
    )
    start = None if vectors is None else Pretrained(vectors, corpus, features)
    if start is not None:
        start.fill(task, settings.freeze)
    losses = list(
        run_epochs(
            task,
            epochs=chosen.epochs,
            learning_rate=chosen.learning_rate,
            seed=settings.seed,
            threads=threads,
            progress=settings.progress,
        )
    )
    if not np.isfinite(task.inputs.values.sum() + task.outputs.values.sum()):
        raise DivergenceError(chosen.learning_rate)

    word_rows, bucket_rows = np.split(task.rows(features.rows), [len(features.words)])
    word_weights, bucket_weights = np.split(features.weights[features.rows], [len(features.words)])
    answer: Answer = "some" if labels.sets.lengths[labels.known].all() else "any"
    model = Model(
        rule=corpus.rule,
        hashing=hashing,
        words=features.words,
        used=features.used,
        word_rows=word_rows,
        bucket_rows=bucket_rows,
        word_weights=word_weights,
        bucket_weights=bucket_weights,
        loss=chosen.loss,
        labels=labels.names,
        counts=np.bincount(labels.sets.values),
        outputs=task.outputs.matrix.copy(),
        answer=answer if labels.listed else "one",
        info={
            "settings": chosen._asdict() | {"seed": settings.seed},
            "corpus": {"documents": len(usable), "tokens": corpus.tokens},
            "losses": losses,
        },
    )
    return model if start is None else start.with_other_words(model)


def _by_count(labels: Labels) -> Labels:
    order = np.argsort(-np.bincount(labels.sets.values), kind="stable")
    sets = Ragged(np.argsort(order).astype(np.int32)[labels.sets.values], labels.sets.offsets)
    return labels._replace(names=[labels.names[i] for i in order], sets=sets)


def _check_labels(labels: Labels, loss: Loss) -> None:
    names, texts = labels.names, np.count_nonzero(labels.known)
    if len(names) == 1 and (loss != "one-vs-all" or len(labels.sets.values) == texts):
        raise InputError(f"every text has the label {names[0]!r}; a classifier needs two labels")
    forms: dict[str, object] = {}
    for name in names:
        twin = forms.setdefault(unicodedata.normalize("NFKC", str(name)).casefold(), name)
        if twin is not name:
            message = f"the labels {twin!r} and {name!r} look alike, but count as different ones"
            warnings.warn(message, FirthWarning, stacklevel=4)
            break
    if not labels.listed and len(names) > max(1000, 0.9 * texts):
        raise InputError(
            f"nearly every text has a label of its own, such as {names[-1]!r:.40}; "
            "are these the right labels?"
        )
