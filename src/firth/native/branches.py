"""Hints that tell LLVM how to compile a condition."""

from typing import Any

from numba import types

from firth.native.intrinsics import call_llvm
from firth.native.jit import intrinsic


@intrinsic
def unlikely(typing_context: Any, condition: Any) -> Any:
    """The condition, with a hint that gives the registers to the path where it is false."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return call_llvm(builder, "llvm.expect.i1", args[0].type, args[0], args[0].type(0))

    return types.boolean(types.boolean), emit


@intrinsic
def branchless_select(typing_context: Any, condition: Any, then: Any, otherwise: Any) -> Any:
    """One of two integers. A mispredicted branch would discard the loads in flight behind it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), emit
