"""From labelled texts to a model, with the settings that the user left open chosen for the data."""

import os
from collections.abc import Iterator

import numpy as np

from firth.analysis.analyzer import Analyzer
from firth.analysis.defaults import unspaced_words
from firth.analysis.encoded import EncodedCorpus, encode_blocks
from firth.arrays import Floats
from firth.core.blocks import TextBlock
from firth.core.progress import progress_bar
from firth.core.workers import thread_count
from firth.corpus.corpus import Corpus
from firth.errors import InputError
from firth.io.spool import Spool
from firth.models.classifier.examples import Examples
from firth.models.classifier.features import Features, Weighting
from firth.models.classifier.fitting import Fitter
from firth.models.classifier.labels import Labels
from firth.models.classifier.model import Answer, Consulted, Model, directions
from firth.models.classifier.pretrained import Pretrained
from firth.models.classifier.settings import (
    check_settings,
    choose,
    descent,
    encoder_length,
    is_large,
    ngram_hashing,
    weightings,
)
from firth.models.classifier.task import ClassifierTask
from firth.models.classifier.weights import label_weights, text_weights
from firth.models.settings.classifier import ClassifierSettings, Loss
from firth.rules import analyzer_for
from firth.vectors import Vectors
from firth.vectors.encoders import EncoderLike, TextEncoder, as_encoder
from firth.vectors.sources import load_model

_TOKENS_A_THREAD = 500_000


def train(settings: ClassifierSettings, examples: Examples) -> Model:
    check_settings(settings)
    threads = thread_count(settings.threads)
    vectors, encoder = pretrained_models(settings.vectors, examples.corpus)
    rule = analyzer_for(
        examples.corpus, "classifier", words=settings.words, language=settings.language
    )
    unspaced = unspaced_words(rule, examples.corpus)
    corpus, dense = _read(examples, rule, encoder, threads, settings.progress)
    labels = examples.labels_to_learn()
    labels = labels.ordered(np.argsort(-np.bincount(labels.sets.values), kind="stable"))
    if not corpus.vocabulary:
        raise InputError("the texts have no words")
    chosen = choose(settings, corpus, labels)
    _check_labels(labels, chosen.loss)
    usable = labels.known if chosen.loss == "one-vs-all" else labels.sets.lengths > 0
    by_label = label_weights(settings.class_weight, labels)
    by_text = text_weights(by_label, labels, examples.weights() * usable)
    # On little text, threads would only fight over the same rows.
    threads = 1 if settings.reproducible else min(threads, corpus.tokens // _TOKENS_A_THREAD + 1)

    hashing = ngram_hashing(chosen, corpus)
    has_row = corpus.vocabulary.counts >= chosen.min_count
    if vectors is not None:
        has_row |= [word in vectors for word in corpus.vocabulary.words]
    features = Features.of(corpus, hashing, has_row, chosen.min_count, threads)
    centre, dense_scale = dense.mean(0), np.float32(encoder_length(labels))
    dense -= centre
    dense *= dense_scale
    task = ClassifierTask(
        features,
        labels.sets,
        dense,
        loss=chosen.loss,
        dim=chosen.dim,
        reserved=0 if vectors is None else vectors.dim,
        descent=descent(corpus, chosen.loss, len(labels.names)),
        seed=settings.seed,
        threads=threads,
    )
    start = None if vectors is None else Pretrained(vectors, corpus, features)

    def restart(weighting: Weighting) -> None:
        task.restart(weights := features.weights(weighting))
        if start is not None:
            start.fill(task, weights, settings.freeze)

    weighting, calibration, losses = Fitter(
        task=task,
        restart=restart,
        chosen=chosen,
        documents=features.documents,
        labels=labels.sets,
        label_weights=by_label,
        text_weights=by_text,
        seed=settings.seed,
        threads=threads,
        progress=settings.progress,
    ).fit(weightings(corpus), refits=not is_large(corpus))

    own_rows, width = features.rows[:-3], task.inputs.matrix.shape[1]
    word_rows, bucket_rows = np.split(task.rows(own_rows), [len(features.words)])
    word_weights, bucket_weights = np.split(
        features.weights(weighting)[own_rows], [len(features.words)]
    )
    outputs = task.outputs.matrix * np.float32(calibration.scale)
    encoder_outputs = outputs[:, width + 1 :] * dense_scale
    biases = outputs[:, width] * task.bias + calibration.shifts - encoder_outputs @ centre
    unseen = weighting.unseen(int(np.count_nonzero(corpus.documents.lengths)))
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
        unseen=unseen,
        loss=chosen.loss,
        labels=labels.names,
        counts=np.bincount(labels.sets.values),
        outputs=outputs[:, :width].copy(),
        biases=biases.astype(np.float32),
        encoder=None if encoder is None else Consulted(encoder, encoder_outputs),
        answer=answer if labels.listed else "one",
        unspaced_words=tuple(word for word, uses in unspaced.items() if uses >= chosen.min_count),
        layout=examples.layout,
        info={
            "settings": chosen._asdict() | {"seed": settings.seed},
            "corpus": {"documents": int(np.count_nonzero(by_text)), "tokens": corpus.tokens},
            "weighting": weighting._asdict(),
            "losses": losses,
        },
    )
    return model if start is None else start.with_other_words(model, unseen[0])


def pretrained_models(
    source: EncoderLike | None, corpus: Corpus
) -> tuple[Vectors | None, TextEncoder | None]:
    """What the setting `vectors` names: word vectors, a sentence model, or neither."""
    model = load_model(source) if isinstance(source, str | os.PathLike) else source
    if model is None or isinstance(model, Vectors):
        return model, None
    return None, as_encoder(model, corpus.repeatable)


def _read(
    examples: Examples, rule: Analyzer, encoder: TextEncoder | None, threads: int, progress: bool
) -> tuple[EncodedCorpus, Floats]:
    """The texts as ids, and the direction that the encoder gives each."""
    with (
        progress_bar("Reading", examples.corpus.size_hint, progress) as advance,
        Spool(np.float32) as rows,
    ):

        def blocks() -> Iterator[TextBlock]:
            for block in examples.blocks():
                if encoder is not None:
                    rows.append(directions(encoder, block.texts.decode()).ravel())
                yield block

        corpus = encode_blocks(blocks(), rule, threads, advance).restricted()
        texts = len(corpus.documents)
        return corpus, rows.map().reshape(texts, len(rows) // max(texts, 1))


def _check_labels(labels: Labels, loss: Loss) -> None:
    names, texts = labels.names, np.count_nonzero(labels.known)
    if len(names) == 1 and (loss != "one-vs-all" or len(labels.sets.values) == texts):
        raise InputError(f"every text has the label {names[0]!r}; a classifier needs two labels")
