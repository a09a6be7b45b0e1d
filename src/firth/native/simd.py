"""Vectors of float32 for kernels. LLVM lowers them to AVX-512, AVX2 or NEON, as the CPU allows.

A vector takes `+`, `-`, `*` and `/` with another vector or with a number.
"""

import operator
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import lower_builtin, models, register_model, type_callable

from firth.native.intrinsics import call_llvm, element_pointer
from firth.native.jit import intrinsic

Vector = Any

_FEATURES = (
    get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES
)
# Wider than the machine's registers, the twelve vectors of a training step would spill to memory.
LANES = 16 if "+avx512f" in _FEATURES else 8

_LLVM_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_I32 = ir.IntType(32)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(f"float32x{LANES}")


_VECTOR = _VectorType()


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _LLVM_VECTOR)


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(
        first, second, ir.Constant(ir.VectorType(_I32, len(lanes)), lanes)
    )


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _VECTOR:
        return value
    number = context.cast(builder, value, kind, types.float32)
    one = builder.insert_element(ir.Constant(_LLVM_VECTOR, None), number, _I32(0))
    return _shuffle(builder, one, one, [0] * LANES)


def _define_operator(function: Any, instruction: str) -> None:
    def result_type(left: Any, right: Any) -> Any:
        return _VECTOR if _VECTOR in (left, right) else None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(args, signature.args, strict=True)
        operands = [_as_vector(context, builder, *pair) for pair in pairs]
        # Fused multiply-add is the only liberty, so NaN and infinity still show a diverged run.
        return getattr(builder, instruction)(*operands, flags=["contract"])

    type_callable(function)(lambda context: result_type)
    for left, right in [(_VECTOR, _VECTOR), (_VECTOR, types.Number), (types.Number, _VECTOR)]:
        lower_builtin(function, left, right)(emit)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_operator(getattr(operator, _name), _instruction)
    _define_operator(getattr(operator, f"i{_name}"), _instruction)


@intrinsic
def load(typing_context: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(
            element_pointer(context, builder, signature, args, _LLVM_VECTOR), align=4
        )

    return _VECTOR(array, types.intp), emit


@intrinsic
def store(typing_context: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = element_pointer(context, builder, signature, args, _LLVM_VECTOR)
        builder.store(args[2], pointer, align=4)

    return types.void(array, types.intp, _VECTOR), emit


@intrinsic
def splat(typing_context: Any, number: Any) -> Any:
    """A vector with `number` in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _as_vector(context, builder, args[0], types.float32)

    return _VECTOR(types.float32), emit


@intrinsic
def absolute(typing_context: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return call_llvm(builder, f"llvm.fabs.v{LANES}f32", _LLVM_VECTOR, args[0])

    return _VECTOR(_VECTOR), emit


@intrinsic
def inverse_root(typing_context: Any, vector: Any) -> Any:
    """1 / sqrt of positive numbers, by the CPU's estimate and a step of Newton's if it has one."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        root = call_llvm(builder, f"llvm.sqrt.v{LANES}f32", _LLVM_VECTOR, args[0])
        root.fastmath.add("fast")
        return builder.fdiv(ir.Constant(_LLVM_VECTOR, [1.0] * LANES), root, flags=["fast"])

    return _VECTOR(_VECTOR), emit


@intrinsic
def if_less(typing_context: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where `left < right`, and `otherwise` in the rest. Numbers will do."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(args, signature.args, strict=True)
        vectors = [_as_vector(context, builder, *pair) for pair in pairs]
        return builder.select(builder.fcmp_ordered("<", *vectors[:2]), *vectors[2:])

    return _VECTOR(left, right, then, otherwise), emit


@intrinsic
def sums(typing_context: Any, vectors: Any) -> Any:
    """Lane `k` of the result is the sum of `vectors[k]`, and the lanes left over are zero.

    One tree of shuffles serves all the vectors, at a third of the cost of a reduction for each.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        level = cgutils.unpack_tuple(builder, args[0])
        even, odd = list(range(0, 2 * LANES, 2)), list(range(1, 2 * LANES, 2))
        for _ in range(LANES.bit_length() - 1):
            level += [ir.Constant(_LLVM_VECTOR, None)] * (len(level) % 2)
            level = [
                builder.fadd(_shuffle(builder, a, b, even), _shuffle(builder, a, b, odd))
                for a, b in zip(level[::2], level[1::2], strict=True)
            ]
        return level[0]

    return _VECTOR(vectors), emit


@intrinsic
def total(typing_context: Any, vector: Any) -> Any:
    """The sum of a vector's lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value, width = args[0], LANES
        while width > 1:
            width //= 2
            halves = [list(range(start, start + width)) for start in (0, width)]
            value = builder.fadd(*(_shuffle(builder, value, value, half) for half in halves))
        return builder.extract_element(value, _I32(0))

    return types.float32(_VECTOR), emit
