"""Training on a GPU and on many cores. A task is offered only where its hardware is."""

import os
import shutil
from functools import partial

from benchmarks.harness import Clock, Contender, Figures, Task
from benchmarks.inputs import prepared_corpus
from benchmarks.quality import vector_quality
from benchmarks.tasks.word2vec import with_firth

METHODS = ("skipgram", "cbow")
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
H100_PROCESSORS = 132


def fit(clock: Clock, method: str, dim: int = 128, **settings) -> Figures:
    """The clock runs from the file to the vectors. Training alone starts from the ids."""
    import firth
    from firth.models.training import model_for

    model, training = model_for(method, dim=dim, **settings), Clock()
    model.fit([" ".join(map(str, range(2000)))] * 5)  # Compile.
    with clock:
        corpus = model.encode(firth.Corpus(prepared_corpus(), words="whitespace"))
        with training:
            vectors = model.fit_encoded(corpus).vectors_
    speed = corpus.tokens * model.epochs / training.seconds / 1e6
    return {"Million words/s in training": speed, **vector_quality(vectors.words, vectors.matrix)}


def emulated(clock: Clock, method: str, limited: bool) -> Figures:
    import firth
    from benchmarks.crowd import EmulatedTask
    from firth.models.training import model_for

    model = model_for(method, dim=128)
    corpus = model.encode(firth.Corpus(prepared_corpus(), words="whitespace"))
    task = EmulatedTask(model, corpus, H100_PROCESSORS, limited)
    model._prepare = lambda corpus: (task, 1)
    try:
        with clock:
            vectors = model.fit_encoded(corpus).vectors_
    except ArithmeticError:
        return {"Analogies": "diverged"}
    return vector_quality(vectors.words, vectors.matrix)


def on_gpu(method: str, dim: int) -> list[Contender]:
    return [
        Contender("GPU", partial(fit, method=method, dim=dim, device="cuda"), runs=3),
        Contender(f"{CORES} cores", partial(fit, method=method, dim=dim)),
    ]


def on_cores(method: str) -> list[Contender]:
    counts = sorted({CORES, *(1 << power for power in range(CORES.bit_length()))}, reverse=True)
    return [Contender(f"threads={n}", partial(fit, method=method, threads=n)) for n in counts]


def in_emulation(method: str) -> list[Contender]:
    return [
        Contender("CPU", partial(with_firth, method=method, dim=128)),
        Contender("emulated GPU", partial(emulated, method=method, limited=True)),
        Contender("the same without rate limits", partial(emulated, method=method, limited=False)),
    ]


TASKS = [
    Task(
        "gpu-emulated",
        "Quality with a GPU's stale rows",
        {method: in_emulation(method) for method in METHODS},
        prepared_corpus,
        timed=False,
    )
]
if shutil.which("nvidia-smi"):
    cases = {f"{m}, dim {dim}": on_gpu(m, dim) for dim in (128, 300) for m in METHODS}
    TASKS.append(Task("gpu", "On a GPU", cases, prepared_corpus, ratio="The GPU's lead"))
if CORES >= 4:
    cases = {method: on_cores(method) for method in METHODS}
    TASKS.append(Task("cores", "On many cores", cases, prepared_corpus, ratio="Time"))
