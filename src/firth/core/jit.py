"""The one policy for compiling kernels.

Kernels release the GIL, check no index and cannot allocate: Python validates their input and hands
them their memory. Without allocation there is no reference counting, which would otherwise be
atomic traffic in hot loops.
"""

import hashlib
import inspect
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, singledispatch
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba import extending
from numba.core import caching

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "_nrt": False}
_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (firth[\w.]*) import (\w*)", re.MULTILINE)

log = logging.getLogger("firth.compile")


def kernel(function: Function) -> Function:
    """Compile on first call, and keep the machine code for later runs."""
    dispatcher = numba.njit(function, nogil=True, no_cfunc_wrapper=True, **_OPTIONS)
    keep_compiled(dispatcher, _QuickCache)
    return cast(Function, dispatcher)


def keep_compiled(dispatcher: Any, kind: type) -> None:
    """Keep a kernel's machine code on disk, in one of Numba's kinds of cache."""
    try:
        dispatcher._cache = _watching_imports(kind)(dispatcher.py_func)
    except RuntimeError:  # No cache folder is writable.
        dispatcher._cache = _NoCache()


def inline(function: Function) -> Function:
    """A helper that is compiled into the kernels that call it."""
    return cast(Function, extending.register_jitable(forceinline=True, **_OPTIONS)(function))


def subroutine(function: Function) -> Function:
    """A helper for kernels that is too large or too rarely run to be worth copying into each."""
    return cast(Function, extending.register_jitable(**_OPTIONS)(function))


def intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    """A helper that is written in LLVM's instructions."""
    return cast(Callable[..., Any], extending.intrinsic(function))


def polymorphic(function: Function) -> Function:
    """A helper with a version for each named tuple that its first argument may be.

    The version is chosen as the kernel is compiled, so swapping a part costs nothing in the loop.
    """
    generic = singledispatch(function)

    def choose(first: Any, *rest: Any) -> Any:
        return generic.dispatch(first.instance_class)

    extending.overload(generic, strict=False, jit_options={"forceinline": True, **_OPTIONS})(choose)
    return cast(Function, generic)


def implements(generic: Any, kind: type) -> Callable[[Function], Function]:
    """Register a version of a `polymorphic` helper."""
    return cast(Callable[[Function], Function], generic.register(kind))


class _QuickCache(caching.FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import its whole compiler, and SciPy's linear algebra with it."""
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


class _NoCache(caching.NullCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> None:
        log.info("Compiling. To skip this in later runs, set NUMBA_CACHE_DIR to a writable folder.")


@cache
def _watching_imports(kind: Any) -> Any:
    class Cache(kind):  # type: ignore[misc]
        """Numba's cache watches a kernel's own file. This one watches what it imports too."""

        def __init__(self, function: Callable[..., Any]) -> None:
            super().__init__(function)
            self._cache_file = caching.IndexDataCacheFile(
                cache_path=self.cache_path,
                filename_base=self._impl.filename_base
                + ("-checked" if numba.config.BOUNDSCHECK else ""),
                source_stamp=_source_stamp(Path(inspect.getfile(function))),
            )

        def load_overload(self, signature: Any, context: Any) -> Any:
            compiled = super().load_overload(signature, context)
            if compiled is None:
                log.info("Compiling for this machine; later runs skip this step.")
            return compiled

        def _index_key(self, signature: Any, codegen: Any) -> Any:
            # An argument's class may bring code from a module that the kernel does not import.
            return *super()._index_key(signature, codegen), tuple(_class_stamps(signature))

    return Cache


def _class_stamps(kinds: Iterable[Any]) -> Iterator[bytes]:
    for kind in kinds:
        if isinstance(kind, numba.types.BaseNamedTuple):
            yield _source_stamp(Path(inspect.getfile(kind.instance_class)))
            yield from _class_stamps(kind.types)


@cache
def _source_stamp(file: Path) -> bytes:
    """A hash of a file and of every firth module that it imports, directly or not."""
    source = file.read_bytes()
    digest = hashlib.sha256(source)
    for module, first_name in _IMPORT.findall(source):
        folder = _SOURCE_ROOT.joinpath(*module.decode().split("."))
        for imported in (folder.with_suffix(".py"), folder / f"{first_name.decode()}.py"):
            if imported.is_file():
                digest.update(_source_stamp(imported))
    return digest.digest()
