"""The one policy for compiling kernels.

Kernels release the GIL, check no index and cannot allocate: Python validates their input and hands
them their memory. Without allocation there is no reference counting, which would otherwise be
atomic traffic in hot loops.
"""

import hashlib
import inspect
import logging
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "_nrt": False}
_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (firth[\w.]*) import (\w*)", re.MULTILINE)

log = logging.getLogger("firth.compile")


def kernel(function: Function) -> Function:
    """Compile on first call, and keep the machine code for later runs."""
    dispatcher = numba.njit(function, nogil=True, no_cfunc_wrapper=True, **_OPTIONS)
    with suppress(RuntimeError):  # Raised when no cache folder is writable.
        dispatcher._cache = _KernelCache(function)
    return cast(Function, dispatcher)


def inline(function: Function) -> Function:
    """A helper that is compiled into the kernels that call it."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def subroutine(function: Function) -> Function:
    """A helper for kernels that is too large or too rarely run to be worth copying into each."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


class _KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's cache watches a kernel's own file. This one watches the modules it imports too."""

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
