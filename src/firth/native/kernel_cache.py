"""Keeping compiled kernels in the cache, in place of Numba's own index and data files."""

import logging
import pickle
from collections.abc import Callable, Iterator
from typing import Any

import llvmlite
import numba
from numba.core import caching, compiler, serialize

from firth.errors import FirthError
from firth.native.cache import read_entry, write_entry
from firth.native.fingerprint import fingerprint

log = logging.getLogger("firth.compile")

# The settings that change the machine code. Those of the CPU are in `magic_tuple`.
_SETTINGS = ("BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT")


def unsupported(assumption: str) -> FirthError:
    """The error for a Numba or a Python whose internals are not as firth knows them."""
    return FirthError(
        f"firth's kernels cannot run with Numba {numba.__version__} on this Python: {assumption}. "
        "Install firth again with pip, on a standard 64-bit CPython"
    )


class CpuCache(caching.NullCache):  # type: ignore[misc]
    """Unlike Numba's cache, this loads a kernel without importing the compiler and SciPy."""

    def __init__(self, dispatcher: Any) -> None:
        self._function, self._options = dispatcher.py_func, dict(dispatcher.targetoptions)

    def load_overload(self, signature: Any, context: Any) -> Any:
        if (entry := read_entry(self._key(signature, context.codegen()))) is None:
            log.info("Compiling for this machine; later runs skip this step.")
            return None
        return self._rebuild(context, pickle.loads(entry))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        entry = serialize.dumps(self._reduce(compiled))
        if not write_entry(self._key(signature, compiled.codegen), entry):
            log.info("The cache cannot be written: set NUMBA_CACHE_DIR to a writable folder.")

    def _key(self, signature: Any, codegen: Any) -> object:
        settings = [getattr(numba.config, name) for name in _SETTINGS]
        versions = numba.__version__, llvmlite.__version__
        code = fingerprint(self._function, self._options, list(_type_parts(signature)))
        return code, versions, settings, codegen.magic_tuple()

    def _reduce(self, compiled: Any) -> Any:
        if compiled.library.has_dynamic_globals:
            raise TypeError(f"{self._function.__name__} holds an address or a global of over 1 MB")
        return compiled._reduce()

    def _rebuild(self, context: Any, payload: Any) -> Any:
        return compiler.CompileResult._rebuild(context, *payload)


class GpuCache(CpuCache):
    def _key(self, signature: Any, codegen: Any) -> object:
        import numba_cuda

        return super()._key(signature, codegen), numba_cuda.__version__

    def _reduce(self, compiled: Any) -> Any:
        return compiled._reduce_states()

    def _rebuild(self, context: Any, payload: Any) -> Any:
        from numba.cuda.dispatcher import _Kernel

        context.refresh()
        return _Kernel._rebuild(**payload)


def keep_compiled(dispatcher: Any, kind: Callable[[Any], CpuCache]) -> None:
    """Give a Numba function firth's cache."""
    if not (hasattr(dispatcher, "_cache") and hasattr(compiler.CompileResult, "_rebuild")):
        raise unsupported("its cache has changed")
    dispatcher._cache = kind(dispatcher)


def _type_parts(types: Any) -> Iterator[object]:
    """Each type's name, and the classes in it, which bring code that the kernel does not name."""
    for kind in types:
        yield str(kind)
        yield getattr(kind, "instance_class", None)
        if hasattr(kind, "content"):  # Pinned arguments.
            yield type(kind)
            yield from _type_parts([kind.content])
        yield from _type_parts(getattr(kind, "types", ()))
