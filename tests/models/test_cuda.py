"""The GPU's kernel, in Numba's simulator. With NUMBA_ENABLE_CUDASIM=0 the same tests use a GPU."""

import os
import pkgutil
import re
import subprocess
import sys
import warnings
from importlib.util import find_spec

import numba
import numpy as np
import pytest
from scipy.special import expit, log_expit

import firth
import resources
from firth.core.sampling import draw, random_bits
from firth.errors import FirthError
from firth.models.cuda.crowding import block_count, rate_limits
from firth.models.cuda.device import import_cuda
from firth.models.cuda.layout import MAX_REGISTERS, MAX_SHARED_BYTES
from firth.models.sgd.driver import Shard
from firth.models.sgd.sequences import TokenBatch, TokenRuns, fill_batch

# The simulator runs the kernel's hashes on NumPy's integers, which warn as they wrap.
pytestmark = pytest.mark.filterwarnings("ignore:overflow encountered:RuntimeWarning")

TINY = {"device": "cuda", "dim": 8, "window": 2, "min_count": 1, "subsample": 0}


@pytest.fixture(scope="module")
def cuda():
    if sys.platform == "darwin":
        pytest.skip("numba-cuda is not made for macOS")
    if not find_spec("numba_cuda"):
        resources.missing("numba-cuda is not installed")
    return import_cuda()


def two_topics(documents):
    generator = np.random.default_rng(0)
    return [generator.choice(list(["abcd", "wxyz"][n % 2]), 6).tolist() for n in range(documents)]


@numba.njit
def read_run(batch, runs, shard):
    return fill_batch(batch, runs, shard, shard.first)[1]


@numba.njit
def negative(noise, shard_seed, stream, position):
    return draw(noise, random_bits(random_bits(shard_seed, stream), position))


def twin(model, runs, shard, noise, inputs, outputs, limits):
    """One block's work on the tokens and windows that the CPU takes. Returns what a task does."""
    batch, summed, predictions = TokenBatch.allocate(), 0, 0
    for position in range(shard.first, shard.last):
        rate = np.interp(position, [shard.first, shard.last], [shard.first_rate, shard.last_rate])
        input_shares, output_shares = np.minimum(1, np.array(limits) / rate)
        length = read_run(batch, runs, shard._replace(first=position, last=position + 1))
        rows, originals = np.zeros((2, length, model.dim))
        for centre in range(-runs.radius, length + runs.radius):
            if (token := centre + runs.radius) < length:
                rows[token] = originals[token] = inputs[batch.words[token]]
            if 0 <= centre < length:
                context = [t for t in range(batch.lows[centre], batch.highs[centre]) if t != centre]
                drawn = [
                    negative(noise, shard.seed, len(runs.ids) + position, at + 1)
                    for at in range(centre * model.negatives, (centre + 1) * model.negatives)
                ]
                words = np.r_[batch.words[centre], drawn]
                signs = np.r_[1, -1 * (words[1:] != words[0])]
                seen = rows[context]
                if model.method == "cbow":
                    seen = seen.mean(0, keepdims=True)
                for first in range(0, len(words), 6):
                    word, sign = words[first : first + 6], signs[first : first + 6]
                    margins = seen @ outputs[word].T * sign
                    gradients = rate * expit(-margins) * sign
                    change = gradients @ outputs[word]
                    np.add.at(outputs, word, (gradients * output_shares[word]).T @ seen)
                    seen = seen + change
                    rows[context] += change
                    summed -= (log_expit(margins) * sign**2).sum()
                predictions += len(seen)
            if (token := centre - runs.radius) >= 0:
                word = batch.words[token]
                inputs[word] += (rows[token] - originals[token]) * input_shares[word]
    return summed, predictions


@pytest.mark.parametrize("kind", [firth.SkipGram, firth.CBOW])
@pytest.mark.parametrize(
    ("dim", "window", "negatives", "subsample"), [(1, 1, 1, 0), (20, 7, 13, 0), (130, 3, 5, 0.01)]
)
def test_the_kernel_equals_its_twin(cuda, monkeypatch, kind, dim, window, negatives, subsample):
    generator = np.random.default_rng(dim)
    documents = [generator.choice(list("abcdefghij"), n).tolist() for n in (17, 0, 1, 2, 5)]
    settings = {"dim": dim, "window": window, "negatives": negatives, "subsample": subsample}
    model = kind(**TINY | settings)
    corpus = model.encode(documents)
    limits = generator.uniform(0, 0.3, (2, len(corpus.vocabulary))).astype(np.float32)
    monkeypatch.setattr("firth.models.cuda.task.rate_limits", lambda *_: limits)
    task, _ = model._prepare(corpus)
    tables = [task.tables[name][:, :dim] for name in ("inputs", "outputs")]
    for table in tables:
        table[:] = generator.uniform(-0.5, 0.5, table.shape)
    twins = [table.astype(float) for table in tables]

    for first, last in [(0, 1), (1, task.items)]:
        shard = Shard(first, last, 2**62 + 1, 2**62 + last, 0.2, 0.1, np.zeros(1, bool))
        expected = twin(model, task._runs, shard, task._losses[0].noise, *twins, limits)
        assert task.train(shard, 0) == pytest.approx(expected, rel=1e-4)
    task.synchronize()
    for table, expected in zip(tables, twins, strict=True):
        assert table == pytest.approx(expected, abs=1e-4)


def test_the_command_learns_topics_with_several_blocks(cuda, firth_command, monkeypatch, tmp_path):
    monkeypatch.setattr("firth.models.cuda.task.block_count", lambda *_: 3)
    text, model = tmp_path / "text.txt", tmp_path / "model.firth"
    text.write_text("\n".join(map(" ".join, two_topics(16))))
    options = "--method skipgram --device cuda --dim 8 --window 2 --subsample 0 --epochs 2"
    result = firth_command("train", text, "-o", model, *options.split(), "--learning-rate", 0.1)
    assert result.status == 0, result.err
    vectors = firth.Vectors.load(model)
    assert {word for word, _ in vectors.most_similar("a", 3)} == set("bcd")
    assert "device" not in vectors.info["settings"]


@pytest.mark.parametrize("devices", [("cuda", "cpu"), ("cpu", "cuda:0")])
def test_a_run_resumes_on_the_other_device(cuda, tmp_path, devices):
    settings = TINY | {"epochs": 2, "learning_rate": 0.2, "checkpoint": tmp_path / "run"}
    first = firth.SkipGram(**settings | {"device": devices[0]}, callback=lambda epoch: True)
    second = firth.SkipGram(**settings | {"device": devices[1]})
    so_far, losses = (model.fit(two_topics(8)).losses_ for model in (first, second))
    assert losses[:1] == so_far
    assert losses[1] < 0.8 * losses[0]


def test_frozen_words_stay_and_others_move(cuda):
    start = firth.Vectors(["a", "b"], np.eye(2, 8, dtype=np.float32))
    model = firth.CBOW(**TINY, epochs=1, start=start, frozen=["a"])
    task, _ = model._prepare(corpus := model.encode(two_topics(4)))
    before = task.tables["inputs"].copy()
    task.train(Shard(0, task.items, 1, 1, 0.1, 0.1, np.zeros(1, bool)), 0)
    task.synchronize()
    unmoved = np.flatnonzero((task.tables["inputs"] == before).all(axis=1))
    assert [corpus.vocabulary.words[word] for word in unmoved] == ["a"]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_divergence_is_an_error(cuda):
    with pytest.raises(ArithmeticError, match="diverged"):
        firth.SkipGram(**TINY, learning_rate=1000).fit(two_topics(4))


def test_only_crowded_rows_are_slowed():
    counts = 3_000_000 // np.arange(1, 50_001)
    text = firth.Ragged(np.broadcast_to(np.int32(0), counts.sum()), np.array([0, counts.sum()]))
    runs = TokenRuns.of(text, counts, 1e-3, 5)
    assert block_count(132, runs) == 1056
    assert block_count(132, runs._replace(ids=runs.ids[:500_000])) == 50
    assert block_count(132, runs._replace(keep=runs.keep[:10])) == 1
    for limits in rate_limits(firth.SkipGram(), 1056, runs, counts):
        assert 0 < (limits < 0.025).mean() < 0.01
    assert min(map(min, rate_limits(firth.CBOW(), 1, runs, counts))) > 1e6


@pytest.mark.parametrize(
    ("method", "settings", "message"),
    [
        ("skipgram", {"device": "gpu"}, "device must be cpu, cuda"),
        ("skipgram", {"device": None}, "device must be cpu, cuda"),
        (None, {"morphemes": True}, "need the device cpu"),
        ("fasttext", {}, "n-grams"),
        ("doc2vec", {}, "not doc2vec"),
        ("cbow", {"loss": "hierarchical"}, "loss negative"),
        ("cbow", {"positional": True}, "without positional"),
        ("cbow", {"reproducible": True}, "reproducible needs the device cpu"),
        ("cbow", {"dim": 1000}, "lower window, or dim to 528"),
        ("cbow", {"window": 500}, "lower window$"),
        ("cbow", {"device": "cuda:99"}, "no GPU cuda:99"),
    ],
)
def test_what_a_gpu_cannot_do_is_refused_before_reading(cuda, method, settings, message):
    unread = (pytest.fail("the corpus was read") for _ in range(1))
    with pytest.raises(firth.InputError, match=message):
        firth.train(unread, method, **{"device": "cuda"} | settings)


def mock_launches(monkeypatch, launch):
    class Kernel:
        def __getitem__(self, _):
            return launch

    monkeypatch.setattr("firth.models.cuda.task.slide", Kernel())


@pytest.mark.parametrize(
    ("kind", "message"), [("CUDAError", "the GPU failed"), ("CUDAOutOfMemoryError", "free memory")]
)
def test_a_failed_launch_is_one_line(cuda, monkeypatch, kind, message):
    def launch(*_):
        raise pkgutil.resolve_name(f"cuda.core:{kind}")("no launch")

    mock_launches(monkeypatch, launch)
    with pytest.raises(FirthError, match=message):
        firth.train(two_topics(20), "cbow", **TINY)


def test_a_wide_window_lowers_the_rate_as_on_the_cpu(cuda, monkeypatch):
    rates = {"cuda": [], "cpu": []}

    def recording(device):
        def launch(shard, *_):
            rates[device].append(shard.first_rate)
            return 1.0, 1

        return launch

    mock_launches(monkeypatch, recording("cuda"))
    monkeypatch.setattr("firth.models.word2vec.task.slide", recording("cpu"))
    for device in rates:
        settings = TINY | {"device": device, "window": 60, "epochs": 1, "learning_rate": 0.05}
        with warnings.catch_warnings(action="ignore"):
            firth.train([list("aaab") * 50] * 5, "skipgram", **settings)
    assert max(rates["cuda"]) == pytest.approx(max(rates["cpu"]))
    assert max(rates["cuda"]) < 0.005


def outside_the_simulator(*arguments, **environment):
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "0"} | environment
    return subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True
    )


def test_no_gpu_is_one_line(cuda, tmp_path):
    command = ["train", __file__, "-o", tmp_path / "m", "--method", "cbow", "--device", "cuda"]
    program = "from firth.cli import main; main()"
    result = outside_the_simulator("-c", program, *command, CUDA_VISIBLE_DEVICES="")
    assert result.returncode == 2
    assert re.fullmatch("firth: error: found no NVIDIA GPU.*\n", result.stderr)


COMPILE = """
import types, numba, numpy as np
from firth.models.cuda.device import import_cuda
import numba.np.arrayobj, scipy.linalg
vars(np).pop("row_stack", None)  # As in NumPy 2.5.
cuda = import_cuda()
assert not hasattr(np, "row_stack")
# Numba looks for a GPU and for the C++ compiler, though it needs neither for this.
cuda.cuda_paths._get_nvrtc_path = lambda: None
cuda.dispatcher.get_current_device = lambda: types.SimpleNamespace(compute_capability=(9, 0))
from firth.models.cuda.kernel import DeviceNetwork, TokenRuns, Shard, slide
from firth.models.cuda.memory import DeviceTable
floats, rows = np.zeros(1, "f4"), DeviceTable(*np.zeros((2, 1), "f4"))
arguments = (
    Shard(0, 0, 0, 0, 0.0, 0.0, False),
    TokenRuns(np.zeros(1, "i4"), np.zeros(1, "i8"), np.zeros(1, "u4"), 5),
    DeviceNetwork(rows, rows, np.zeros((1, 2), "u4"), 5, False, floats),
    np.zeros(3),
)
print(cuda.compile_ptx(slide.py_func, tuple(map(numba.typeof, arguments)), cc=(9, 0))[0])
"""


def test_the_kernel_compiles_for_an_h100_and_stays_in_registers(cuda, tmp_path):
    # With the architecture forced, Numba needs no library but the compiler.
    compiled = outside_the_simulator("-c", COMPILE, NUMBA_FORCE_CUDA_CC="9.0")
    assert compiled.returncode == 0, compiled.stderr
    assert "ld.global.cg" in compiled.stdout
    assert not re.search(r"\bcall\b|(ex2|lg2)\S*f64", compiled.stdout)

    from cuda.pathfinder import find_nvidia_binary_utility

    (tmp_path / "slide.ptx").write_text(compiled.stdout)
    options = ["--verbose", "--gpu-name=sm_90", f"--maxrregcount={MAX_REGISTERS}"]
    command = [find_nvidia_binary_utility("ptxas"), *options, "slide.ptx"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    if "Unsupported .version" in report:
        resources.missing("ptxas is older than the compiler of the cuda extra")
    assert " 0 bytes stack frame, 0 bytes spill stores" in report
    assert int(re.search(r"(\d+) bytes smem", report)[1]) + MAX_SHARED_BYTES <= 48 * 1024
