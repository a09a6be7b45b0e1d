"""The `device` setting: whether this machine and these settings can train on a GPU."""

import re
from typing import Any

import numpy as np

from firth.errors import InputError, import_extra
from firth.models.cuda.layout import MAX_SHARED_BYTES, shared_bytes
from firth.models.word2vec.task import SlidingModel


def checked_gpu(model: SlidingModel) -> Any:
    """The GPU that `model.device` names, as a context in which to use it."""
    name = re.fullmatch(r"cuda(?::([0-9]{1,9}))?", str(model.device))
    if not name:
        raise InputError(f"device must be cpu, cuda, or one such as cuda:1, not {model.device!r}")
    _check_covered(model)
    cuda, number = import_cuda(), int(name[1] or 0)
    try:
        count = len(cuda.gpus)
    except Exception as error:  # Each layer down to the driver has its own classes of error.
        reason = " ".join(str(error).split())
        raise InputError(
            f"found no NVIDIA GPU with a working driver, so device must be cpu ({reason})"
        ) from None
    if number >= count:
        raise InputError(f"there is no GPU {model.device}: CUDA finds {count}, numbered from 0")
    if not cuda.is_available():
        raise InputError("CUDA's compiler is missing: install firth's 'cuda' extra, which has it")
    return cuda.gpus[number]


def import_cuda() -> Any:
    import_extra("numba_cuda", "cuda")  # Without it, `numba.cuda` is an old version in Numba.
    # One module of numba-cuda 0.30, as it is imported, names an alias that NumPy 2.5 has dropped.
    is_lent = "row_stack" not in vars(np)
    vars(np).setdefault("row_stack", np.vstack)
    try:
        cuda = import_extra("numba.cuda", "cuda")
        if not cuda.core.config.ENABLE_CUDASIM:
            import_extra("numba.cuda.np.arrayobj", "cuda")
    finally:
        if is_lent:
            del vars(np)["row_stack"]
    return cuda


def _check_covered(model: SlidingModel) -> None:
    if model.architecture is None:
        raise InputError(f"a GPU trains skipgram and cbow, not {model.method}")
    if model.ngram_lengths is not None:
        raise InputError(
            "a GPU does not train n-grams, which fasttext uses: "
            "choose the method skipgram or cbow, without ngrams"
        )
    if model.morphemes or model.dictionary is not None:
        raise InputError("morphemes and a dictionary need the device cpu")
    if model.loss != "negative" or model.positional:
        raise InputError("a GPU trains only with the loss negative, and without positional")
    if model.reproducible:
        raise InputError("reproducible needs the device cpu, as a GPU's updates come in any order")
    if shared_bytes(int(model.dim), int(model.window)) > MAX_SHARED_BYTES:
        widest = max(
            dim for dim in range(model.dim) if shared_bytes(dim, model.window) <= MAX_SHARED_BYTES
        )
        fix = f"lower window, or dim to {widest}" if widest else "lower window"
        raise InputError(
            f"window {model.window} at dim {model.dim} does not fit a GPU's shared memory: {fix}"
        )
