"""Vector operations on a window of fixed size in an array. The whole window must be readable."""

from typing import Any

from llvmlite import ir
from numba import types

from firth.native.intrinsics import call_llvm, element_pointer
from firth.native.jit import intrinsic

LANE_BITS = 5
LANES = 1 << LANE_BITS
"""The items in a window of int32."""
BYTE_WINDOW = 256

_BYTE, _INT, _WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_INTS = ir.VectorType(_INT, LANES)
_GREATEST = (1 << 31 - LANE_BITS) - 1


@intrinsic
def min_with_lane(typing_context: Any, array: Any, first: Any, size: Any) -> Any:
    """`value << LANE_BITS | lane` for the leftmost least of up to LANES values under 2**26."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        items = builder.load(element_pointer(context, builder, signature, args, _INTS), align=4)
        bits = builder.sub(builder.shl(_WORD(1), args[2]), _WORD(1))
        flags = ir.VectorType(ir.IntType(1), LANES)
        wanted = builder.bitcast(builder.trunc(bits, ir.IntType(LANES)), flags)
        items = builder.select(wanted, items, _INTS([_GREATEST] * LANES))
        keys = builder.or_(builder.shl(items, _INTS([LANE_BITS] * LANES)), _INTS([*range(LANES)]))
        least = call_llvm(builder, f"llvm.vector.reduce.smin.v{LANES}i32", _INT, keys)
        return builder.zext(least, _WORD)

    return types.int64(array, types.intp, types.int64), emit


@intrinsic
def lengths_outside(typing_context: Any, starts: Any, first: Any, ends: Any, longest: Any) -> Any:
    """A bit for each of LANES spans, from `first` on, whose length is not from 1 to `longest`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        low, high = (
            builder.load(element_pointer(context, builder, signature, (a, args[1]), _INTS), align=4)
            for a in (args[0], args[2])
        )
        limits = _INTS(None)
        for lane in range(LANES):
            limits = builder.insert_element(limits, args[3], _INT(lane))
        sizes = builder.sub(builder.sub(high, low), _INTS([1] * LANES))
        flags = builder.icmp_unsigned(">=", sizes, limits)
        return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), _WORD)

    return types.int64(starts, types.intp, ends, types.int32), emit


@intrinsic
def max_byte(typing_context: Any, data: Any, at: Any) -> Any:
    """The greatest of BYTE_WINDOW bytes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.VectorType(_BYTE, BYTE_WINDOW)
        items = builder.load(element_pointer(context, builder, signature, args, kind), align=1)
        return call_llvm(builder, f"llvm.vector.reduce.umax.v{BYTE_WINDOW}i8", _BYTE, items)

    return types.uint8(data, types.intp), emit


@intrinsic
def copy_masked(
    typing_context: Any, target: Any, to: Any, source: Any, at: Any, masks: Any, row: Any
) -> Any:
    """Copy 16 bytes, with the first 16 of `masks[row:]` as a mask and the next 16 set."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind = ir.VectorType(_WORD, 2)
        written, read, kept = (
            element_pointer(context, builder, types.void(signature.args[n]), args[n:], kind)
            for n in (0, 2, 4)
        )
        pointers = read, kept, builder.gep(kept, [_INT(1)])
        items, mask, bits = (builder.load(pointer, align=1) for pointer in pointers)
        builder.store(builder.or_(builder.and_(items, mask), bits), written, align=1)

    return types.void(target, types.intp, source, types.intp, masks, types.intp), emit


@intrinsic
def copy_widened(typing_context: Any, target: Any, to: Any, source: Any, at: Any) -> Any:
    """Copy the items in 16 bytes of `source` to a `target` whose type is at least as wide."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        lanes = 128 // source.dtype.bitwidth
        wide, narrow = (
            ir.VectorType(ir.IntType(a.dtype.bitwidth), lanes) for a in (target, source)
        )
        written, read = (
            element_pointer(context, builder, types.void(signature.args[n]), args[n:], kind)
            for n, kind in ((0, wide), (2, narrow))
        )
        builder.store(builder.zext(builder.load(read, align=1), wide), written, align=1)

    return types.void(target, types.intp, source, types.intp), emit
