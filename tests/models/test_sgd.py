"""The kernels against slow twins in NumPy."""

import numba
import numpy as np
import pytest
from scipy.special import expit, log_expit

from firth import Ragged
from firth.core.sampling import alias_table
from firth.models.sgd.cbow import CbowWindow
from firth.models.sgd.driver import Shard
from firth.models.sgd.logistic import OutputBlock, error_and_loss, logistic_step
from firth.models.sgd.negatives import SPREAD, NegativeSampling
from firth.models.sgd.sequences import MAX_RUN, TokenBatch, TokenRuns, fill_batch
from firth.models.sgd.skipgram import SkipGramWindow
from firth.models.sgd.sliding import slide
from firth.models.sgd.table import HogwildTable, use
from firth.native.simd import LANES, load, store, total


def whole_shard(runs, rate=0.1, seed=1):
    return Shard(0, len(runs.bounds) - 1, seed, seed, rate, rate, np.zeros(1, bool))


def step_twin(inputs, outputs, words, signs, rate):
    """Move `outputs` in place. Return the change of `inputs`, and the loss."""
    margins = inputs @ outputs[words].T * signs
    gradients = rate * expit(-margins) * signs
    change = gradients @ outputs[words]
    np.add.at(outputs, words, gradients.T @ inputs)
    return change, -(log_expit(margins) * signs**2).sum()


def slide_twin(batch, length, radius, inputs, outputs, loss, rate, cbow):
    gathered, changes, summed = {}, {}, 0
    for centre in range(-radius, length + radius):
        if centre + radius < length:
            gathered[centre + radius] = inputs[batch.words[centre + radius]].copy()
            changes[centre + radius] = 0
        if 0 <= centre < length:
            target = batch.words[centre]
            context = [t for t in range(batch.lows[centre], batch.highs[centre]) if t != centre]
            drawn = loss.pool[centre * loss.blocks + np.arange(1, loss.negatives + 1) * SPREAD]
            words, signs = np.r_[target, drawn], np.r_[1, -1 * (drawn != target)]
            if cbow:
                rows = np.mean([gathered[t] for t in context], axis=0, keepdims=True)
            else:
                rows = np.array([gathered[t] + changes[t] for t in context])
            for first in range(0, len(words), 6):
                part = slice(first, first + 6)
                change, part_loss = step_twin(rows, outputs, words[part], signs[part], rate)
                rows, summed = rows + change, summed + part_loss
                for i, token in enumerate(context):
                    changes[token] = changes[token] + change[0 if cbow else i]
        if centre >= radius:
            inputs[batch.words[centre - radius]] += changes[centre - radius]
    return summed


@pytest.mark.parametrize("kind", [SkipGramWindow, CbowWindow])
@pytest.mark.parametrize(
    ("dim", "radius", "negatives", "threads"), [(1, 1, 1, 1), (20, 3, 5, 2), (100, 40, 13, 1)]
)
def test_the_kernel_equals_its_twin(kind, dim, radius, negatives, threads):
    generator = np.random.default_rng(dim)
    documents = Ragged.from_rows(
        [generator.integers(12, size=n) for n in (90, 0, 1, 2, 7)], np.int32
    )
    counts = np.bincount(documents.values)
    runs = TokenRuns.of(documents, counts, 0, radius)
    tables = [HogwildTable(12, dim, threads, 0.1) for _ in range(2)]
    for seed, table in enumerate(tables):
        table.randomize(0.3, seed)
        table.synchronize()
    twins = [table.matrix.astype(float) for table in tables]
    inputs, outputs = (table.views[-1] for table in tables)
    loss = NegativeSampling.allocate(
        outputs, outputs.stride, alias_table(counts**0.75), negatives, 2 * radius
    )
    batch, window = TokenBatch.allocate(), kind.allocate(radius, inputs.stride)

    for seed in (1, 2):  # Twice, because scratch memory is used again.
        summed, predictions = slide(
            whole_shard(runs, 0.02, seed), runs, batch, inputs, window, loss
        )
        expected = slide_twin(batch, 99, radius, *twins, loss, 0.02, kind is CbowWindow)
        assert summed == pytest.approx(expected, rel=1e-4)
        pairs = (batch.highs - batch.lows - 1)[:99].sum()
        assert predictions == (99 if kind is CbowWindow else pairs)
    for table, twin in zip(tables, twins, strict=True):
        table.synchronize()
        assert table.matrix == pytest.approx(twin, abs=2e-4)


@numba.njit
def errors_and_losses(margins, errors, losses):
    for at in range(0, len(margins), LANES):
        error, loss = error_and_loss(load(margins, at))
        store(errors, at, error)
        store(losses, at, loss)


def test_the_sigmoid_and_its_logarithm_are_true_everywhere():
    margins = np.linspace(-60, 60, 16_000, dtype=np.float32)
    errors, losses = np.empty_like(margins), np.empty_like(margins)
    errors_and_losses(margins, errors, losses)
    assert errors == pytest.approx(expit(-margins), abs=3e-5)
    assert losses == pytest.approx(-log_expit(margins), abs=3e-5)


def test_the_textbook_loss():
    inputs, outputs = np.zeros(16, np.float32), np.zeros((3, 16), np.float32)
    inputs[:3] = 1.2, -0.1, 0.3
    outputs[1:, :3] = (-0.4, -0.7, 0.5), (0.2, 0.1, 0.4)
    block = OutputBlock.allocate(1)
    block.rows[:2], block.signs[:2] = (32, 16), (1, -1)
    step = numba.njit(lambda x, rows, y, block: total(logistic_step(x, rows, 1, y, block, 16, 0.1)))
    assert step(inputs, np.zeros(1, np.int64), outputs.ravel(), block) == pytest.approx(
        1.1050, abs=1e-4
    )


@numba.njit
def fill(batch, runs, shard, position):
    return fill_batch(batch, runs, shard, position)


def batches(runs):
    batch, position = TokenBatch.allocate(), 0
    while position < len(runs.bounds) - 1:
        position, length = fill(batch, runs, whole_shard(runs), position)
        yield TokenBatch(*(array[:length].copy() for array in batch))


def test_windows_shrink_evenly_and_stay_in_their_document():
    documents = Ragged.from_rows([[n] * (n % 60) for n in range(600)], np.int32)
    reaches = []
    for words, lows, highs, _ in batches(TokenRuns.of(documents, np.ones(600), 0, 4)):
        assert (words[lows] == words).all()
        assert (words[highs - 1] == words).all()
        tokens = np.arange(4, len(words) - 4)
        inner = tokens[words[tokens - 4] == words[tokens + 4]]
        assert (inner - lows[inner] == highs[inner] - 1 - inner).all()
        reaches += (inner - lows[inner]).tolist()
    assert np.bincount(reaches) / len(reaches) == pytest.approx(
        [0, 0.25, 0.25, 0.25, 0.25], abs=0.02
    )


def test_every_token_of_a_long_line_is_visited_once_in_shuffled_runs():
    documents = Ragged.from_rows([range(25_000)], np.int32)
    visited = np.concatenate(
        [b.words for b in batches(TokenRuns.of(documents, np.ones(25_000), 0, 5))]
    )
    assert np.array_equal(np.sort(visited), np.arange(25_000))
    assert (np.diff(visited[::MAX_RUN]) < 0).sum() > 5


def test_a_word_a_hundred_times_the_threshold_keeps_eleven_percent():
    documents = Ragged.from_rows([[0] * 200_000], np.int32)
    kept = sum(len(b.words) for b in batches(TokenRuns.of(documents, np.array([200_000]), 0.01, 5)))
    assert kept / 200_000 == pytest.approx(0.11, abs=0.003)


@numba.njit
def add_one(view, row):
    view.values[use(view, row)] += 1


def test_private_rows_lose_no_update_and_hold_back_few():
    table = HogwildTable(1000, 1, 4, 0.025)
    for _ in range(500):
        for view in table.views:
            add_one(view, 0)
            add_one(view, 999)
    assert 2000 - 40 <= table.matrix[0, 0] < 2000
    table.synchronize()
    assert table.matrix[[0, 999], 0].tolist() == [2000, 2000]
