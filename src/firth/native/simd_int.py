"""Moving and testing many integers at once in kernels. LLVM picks the instructions for the CPU.

None of these checks an index, and each touches a whole vector, so buffers need padding.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from firth.native.intrinsics import element_pointer
from firth.native.jit import intrinsic

WIDTH = 32


def _vector(kind: Any, lanes: int) -> Any:
    return ir.VectorType(ir.IntType(kind.dtype.bitwidth), lanes)


def _pointer(context: Any, builder: Any, signature: Any, args: Any, first: int, to: Any) -> Any:
    """The address that the array and index at `args[first]` and after it stand for."""
    return element_pointer(context, builder, types.void(signature.args[first]), args[first:], to)


def _resized(builder: Any, vector: Any, kind: Any) -> Any:
    widens = vector.type.element.width < kind.element.width
    return (builder.zext if widens else builder.trunc)(vector, kind)


def _splat(builder: Any, number: Any, kind: Any) -> Any:
    first = ir.Constant(ir.VectorType(ir.IntType(32), kind.count), None)
    number = builder.trunc(number, kind.element)
    one = builder.insert_element(ir.Constant(kind, None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(one, one, first)


def _having(builder: Any, vector: Any, bits: Any) -> Any:
    masked = builder.and_(vector, _splat(builder, bits, vector.type))
    flags = builder.icmp_unsigned("!=", masked, ir.Constant(vector.type, None))
    return builder.zext(builder.bitcast(flags, ir.IntType(WIDTH)), ir.IntType(64))


@intrinsic
def copy_ascii(typing_context: Any, target: Any, to: Any, source: Any, at: Any) -> Any:
    """Copy WIDTH items between arrays of any integer types. Return how many in a row are ASCII."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        narrow, word = _vector(target, WIDTH), ir.IntType(64)
        items = builder.load(
            _pointer(context, builder, signature, args, 2, _vector(source, WIDTH)), align=1
        )
        copy = items if items.type == narrow else _resized(builder, items, narrow)
        builder.store(copy, _pointer(context, builder, signature, args, 0, narrow), align=1)
        others = builder.or_(_having(builder, items, word(~0x7F)), word(1 << WIDTH))
        return builder.cttz(others, ir.IntType(1)(1))

    return types.intp(target, types.intp, source, types.intp), emit


@intrinsic
def items_having(typing_context: Any, array: Any, at: Any, bits: Any) -> Any:
    """A mask of those of the next WIDTH items that have any of these bits."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = _pointer(context, builder, signature, args, 0, _vector(array, WIDTH))
        return _having(builder, builder.load(pointer, align=1), args[2])

    return types.intp(array, types.intp, types.intp), emit


@intrinsic
def clip_items(typing_context: Any, array: Any, at: Any, most: Any) -> Any:
    """Lower each of the next WIDTH unsigned items to `most`, if it is greater."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = _pointer(context, builder, signature, args, 0, _vector(array, WIDTH))
        items, limits = (
            builder.load(pointer, align=1),
            _splat(builder, args[2], _vector(array, WIDTH)),
        )
        clipped = builder.select(builder.icmp_unsigned("<", items, limits), items, limits)
        builder.store(clipped, pointer, align=1)

    return types.void(array, types.intp, types.intp), emit


@intrinsic
def add_eight(typing_context: Any, target: Any, to: Any, source: Any, at: Any, base: Any) -> Any:
    """Write eight items of `source`, each plus `base`, to a `target` of a wider type."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        wide = _vector(target, 8)
        pointer = _pointer(context, builder, signature, args, 2, _vector(source, 8))
        items = _resized(builder, builder.load(pointer, align=1), wide)
        sums = builder.add(items, _splat(builder, args[4], wide))
        builder.store(sums, _pointer(context, builder, signature, args, 0, wide), align=1)

    return types.void(target, types.intp, source, types.intp, types.intp), emit


@intrinsic
def copy_bytes(typing_context: Any, target: Any, to: Any, source: Any, at: Any, size: Any) -> Any:
    """Copy `size` bytes from `source[at]` on. A small constant size costs two instructions."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        ends = (_pointer(context, builder, signature, args, n, ir.IntType(8)) for n in (0, 2))
        cgutils.raw_memcpy(builder, *ends, args[4], 1)

    return types.void(target, types.intp, source, types.intp, types.intp), emit


@intrinsic
def store_u64(typing_context: Any, array: Any, to: Any, value: Any) -> Any:
    """Write eight bytes from `array[to]` on, little-endian."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = _pointer(context, builder, signature, args, 0, ir.IntType(64))
        builder.store(args[2], pointer, align=1)

    return types.void(array, types.intp, types.uint64), emit


@intrinsic
def count_bits(typing_context: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.intp(types.intp), emit


@intrinsic
def trailing_zeros(typing_context: Any, value: Any) -> Any:
    """The index of the lowest set bit, or 64 if there is none."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.uint64(types.uint64), emit
