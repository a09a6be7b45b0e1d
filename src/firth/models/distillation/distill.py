"""Static sentence vectors whose sums imitate a sentence transformer."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from firth.arrays import Array, Floats
from firth.core.progress import progress_bar
from firth.core.ragged import Ragged
from firth.core.thread_limits import limited_threads
from firth.core.workers import thread_count
from firth.corpus.corpus import CorpusLike, as_corpus
from firth.errors import InputError, check_integer, check_number
from firth.io.files import Location
from firth.io.locks import locked_folder
from firth.io.spool import Spool
from firth.models.distillation.examples import lessons, random_lessons, sample_documents
from firth.models.distillation.objectives import imitate, match
from firth.models.distillation.student import Student
from firth.models.distillation.teaching import Teaching
from firth.models.distillation.vocabulary import student_tokenizer
from firth.models.settings.distillation import DistillationSettings
from firth.subword.tokenizer import Tokenizer
from firth.vectors.measures import lengths, unit
from firth.vectors.model2vec import Model2Vec
from firth.vectors.sentence_transformer import SentenceTransformer, is_static_model

_SMOOTHING = 1e-3
"""SIF's a, for the weights that tokens start with."""
_ZIPF_SMOOTHING = 1e-4
_AXIS_SAMPLE = 50_000
_WHITENING = 0.6
_LEAST_VARIANCE = 1e-3


def distill(
    teacher: Location | Model2Vec,
    corpus: CorpusLike | None = None,
    *,
    pairs: Iterable[tuple[str, str]] | None = None,
    dim: int = DistillationSettings.dim,
    minutes: float = DistillationSettings.minutes,
    max_words: int = DistillationSettings.max_words,
    checkpoint: Location | None = None,
    device: str = DistillationSettings.device,
    seed: int = DistillationSettings.seed,
    threads: int | None = None,
    progress: bool = False,
) -> Model2Vec:
    """Learn static vectors from a sentence transformer, named as on the hub or by its folder.

    The corpus gives the texts to imitate it on, and the words that get rows of their own. Without
    one, the teacher reads random strings of its own tokens. `pairs` of a query and its answer tune
    the result; with a `Model2Vec` as the teacher, that is all that happens.
    """
    check_integer("dim", dim, 1)
    check_number("minutes", minutes, 0, 1e6)
    check_integer("max_words", max_words, 0)
    check_integer("seed", seed, 0)
    settings = DistillationSettings(
        dim=dim, minutes=minutes, max_words=max_words, device=device, seed=seed,
        threads=thread_count(threads), progress=progress,
    )  # fmt: skip
    listed, random = None if pairs is None else _checked_pairs(pairs), np.random.default_rng(seed)
    if isinstance(teacher, Model2Vec) or is_static_model(teacher):
        if listed is None or corpus is not None:
            raise InputError(
                "a static model teaches nothing: give it pairs and no corpus, to tune it"
            )
        model = teacher if isinstance(teacher, Model2Vec) else Model2Vec.load(teacher)
    else:
        with _folder(checkpoint) as folder:
            model = _distilled(teacher, corpus, settings, folder, random)
    model = model if listed is None else _tuned(model, listed, settings, random)
    return replace(model, threads=threads)


def _distilled(
    source: Location,
    corpus: CorpusLike | None,
    settings: DistillationSettings,
    folder: Path,
    random: np.random.Generator,
) -> Model2Vec:
    documents = [] if corpus is None else sample_documents(as_corpus(corpus), random)
    if corpus is not None and not any(map(str.strip, documents)):
        raise InputError("the corpus is empty: it has no text for the teacher to read")
    teacher = SentenceTransformer(source, settings.device, settings.threads, quick=True)
    tokenizer, words = student_tokenizer(
        teacher.tokenizer, documents, settings.max_words, teacher.lowercases
    )
    budget, texts = 60 * settings.minutes, [tokenizer.encode_batch([])]
    with (
        progress_bar("The teacher reads", budget, settings.progress) as advance,
        Spool(np.float16) as answers,
    ):
        teaching = Teaching(teacher, folder, advance)
        alone = np.r_[teaching.of_pieces(), teaching.of_texts(words)]
        budget = max(budget, teaching.seconds + budget / 2)  # A large vocabulary may take it all.
        taught = _taught(teaching, tokenizer, documents, settings.threads, random)
        while teaching.seconds < budget and (lesson := next(taught, None)):
            texts.append(lesson[0])
            answers.append(lesson[1].ravel())
        targets = answers.map().reshape(-1, alone.shape[1])

    with limited_threads(settings.threads):
        axes = _main_axes(targets if len(targets) > len(alone) // 10 else alone, settings.dim)
        shares = _shares(tokenizer, documents, settings)
        student = Student(_first_rows(alone, axes, shares))

        def projected(batch: Array) -> Array:
            return unit(targets[batch].astype(np.float32) @ axes)

        imitate(student, Ragged.concatenate(texts), projected, random, settings.progress)
    table = student.table
    if not documents:  # Random texts do not show how little the frequent tokens say.
        table *= (_ZIPF_SMOOTHING / (_ZIPF_SMOOTHING + shares))[:, None]
    return Model2Vec(tokenizer, _without_unknown(table, tokenizer), normalize=True)


def _taught(
    teaching: Teaching,
    tokenizer: Tokenizer,
    documents: list[str],
    threads: int | None,
    random: np.random.Generator,
) -> Iterator[tuple[Ragged, Array]]:
    """The student's ids and the teacher's answers, for one lesson after another."""
    if documents:
        for texts in lessons(documents, random):
            yield tokenizer.encode_batch(texts, False, threads=threads), teaching.of_texts(texts)
    else:
        for ids in random_lessons(tokenizer.vocab_size, random):
            yield ids, teaching.of_ids(ids)


def _main_axes(rows: Array, dim: int) -> Floats:
    """The axes of most variance, partly whitened, so that the first few do not decide a cosine."""
    sample = rows[:: len(rows) // _AXIS_SAMPLE + 1].astype(np.float32)
    variances, axes = np.linalg.eigh(sample.T @ sample)
    shares = np.maximum(variances / variances[-1], _LEAST_VARIANCE)
    whitened: Floats = (axes * shares ** (-_WHITENING / 2))[:, ::-1][:, :dim].astype(np.float32)
    return whitened


def _shares(tokenizer: Tokenizer, documents: list[str], settings: DistillationSettings) -> Array:
    """Each token's share of the text. Without one, Zipf's law, as frequent tokens come first."""
    size = tokenizer.vocab_size
    ids = tokenizer.encode_batch(documents, False, threads=settings.threads).values
    counts = np.bincount(ids, minlength=size) + 1 if documents else 1 / np.arange(2, size + 2)
    shares: Array = counts / counts.sum()
    return shares


def _first_rows(alone: Array, axes: Floats, shares: Array) -> Floats:
    """The teacher's view of each token alone, less what all share, under SIF's weights."""
    rows: Floats = alone.astype(np.float32) @ axes
    rows -= rows.mean(0)
    rows *= (_SMOOTHING / (_SMOOTHING + shares) / lengths(rows).mean())[:, None]
    return rows


def _without_unknown(table: Floats, tokenizer: Tokenizer) -> Floats:
    """model2vec leaves the unknown token out of a mean, and sentence-transformers does not."""
    if tokenizer.unknown_id is not None:
        table[tokenizer.unknown_id] = 0
    return table


def _tuned(
    model: Model2Vec,
    pairs: list[tuple[str, str]],
    settings: DistillationSettings,
    random: np.random.Generator,
) -> Model2Vec:
    numbers: dict[str, int] = {}
    right = np.array([numbers.setdefault(answer, len(numbers)) for _, answer in pairs])
    if len(numbers) < 2:
        raise InputError("tuning needs pairs with at least two different answers")
    queries, answers = (
        model.tokenizer.encode_batch(texts, False, threads=settings.threads)
        for texts in ([query for query, _ in pairs], list(numbers))
    )
    student = Student(model.table)
    with limited_threads(settings.threads):
        match(student, queries, answers, right, random, settings.progress)
    return replace(model, table=_without_unknown(student.table, model.tokenizer))


def _checked_pairs(pairs: Iterable[Any]) -> list[tuple[str, str]]:
    listed = []
    for number, pair in enumerate(pairs, 1):
        texts = (
            () if isinstance(pair, str | dict) or not isinstance(pair, Iterable) else tuple(pair)
        )
        if len(texts) != 2 or not all(isinstance(text, str) for text in texts):
            raise InputError(f"pair {number} must be a query and its answer, not {pair!r:.60}")
        listed.append((texts[0], texts[1]))
    return listed


@contextmanager
def _folder(checkpoint: Location | None) -> Iterator[Path]:
    if checkpoint is None:
        with tempfile.TemporaryDirectory(prefix="firth-") as name:
            yield Path(name)
    else:
        with locked_folder(os.fspath(checkpoint), wait=False) as folder:
            yield folder
