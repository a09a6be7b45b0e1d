"""The one policy for compiling kernels.

Kernels release the GIL, check no index and cannot allocate: Python validates their input and hands
them their memory. Without allocation there is no reference counting, which would otherwise be
atomic traffic in hot loops.
"""

from collections.abc import Callable
from functools import singledispatch
from typing import Any, TypeVar, cast

import numba
from numba import extending

from firth.native.fingerprint import IMPLEMENTATIONS
from firth.native.kernel_cache import CpuCache, keep_compiled

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "_nrt": False}


def kernel(function: Function) -> Function:
    """Compile on first call, and keep the machine code for later runs."""
    dispatcher = numba.njit(function, nogil=True, no_cfunc_wrapper=True, **_OPTIONS)
    keep_compiled(dispatcher, CpuCache)
    return cast(Function, dispatcher)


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

    def register(function: Function) -> Function:
        IMPLEMENTATIONS[kind].append(function)
        return cast(Function, generic.register(kind, function))

    return register
