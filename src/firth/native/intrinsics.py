"""Wide loads and cache hints, as Numba intrinsics."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from firth.native.jit import intrinsic


def element_pointer(context: Any, builder: Any, signature: Any, args: Any, pointee: Any) -> Any:
    """The address of `args[0][args[1]]`, counted in the flat array, as a pointer to `pointee`."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), pointee.as_pointer())


def call_llvm(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


@intrinsic
def load_u64(typing_context: Any, array: Any, index: Any) -> Any:
    """The eight bytes from `array[index]` on, little-endian."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = element_pointer(context, builder, signature, args, ir.IntType(64))
        return builder.load(pointer, align=1)

    return types.uint64(array, types.intp), emit


@intrinsic
def stack_memory(typing_context: Any, size: Any) -> Any:
    """The address of a constant number of bytes, which last until the calling function returns."""
    if not isinstance(size, types.IntegerLiteral):
        return None  # Numba then asks again, with the value.

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words = cgutils.alloca_once(builder, ir.IntType(64), -(-size.literal_value // 8))
        return builder.ptrtoint(words, ir.IntType(64))

    return types.int64(size), emit


@intrinsic
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Start loading the cache line of `array[index]`. Any index is safe."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = element_pointer(context, builder, signature, args, ir.IntType(8))
        for_reading, keep_close, is_data = (ir.IntType(32)(flag) for flag in (0, 3, 1))
        call_llvm(
            builder, "llvm.prefetch.p0", ir.VoidType(), address, for_reading, keep_close, is_data
        )

    return types.void(array, types.intp), emit
