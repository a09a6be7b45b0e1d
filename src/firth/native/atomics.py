"""Loads and stores with which one thread's kernel hands finished work to another's."""

from typing import Any

from llvmlite import ir
from numba import types

from firth.native.intrinsics import element_pointer
from firth.native.jit import intrinsic

_INT32 = ir.IntType(32)


@intrinsic
def store_release(typing_context: Any, array: Any, index: Any, value: Any) -> Any:
    """Write an int32. A thread that reads it with `load_acquire` sees all earlier writes too."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = element_pointer(context, builder, signature, args, _INT32)
        builder.store_atomic(args[2], pointer, "release", align=4)

    return types.void(array, types.intp, types.int32), emit


@intrinsic
def load_acquire(typing_context: Any, array: Any, index: Any) -> Any:
    """Read an int32 that `store_release` wrote."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = element_pointer(context, builder, signature, args, _INT32)
        return builder.load_atomic(pointer, "acquire", align=4)

    return types.int32(array, types.intp), emit
