"""Operations on the vectors of `simd.py` with which a kernel draws from a distribution."""

from typing import Any

from llvmlite import ir
from numba import types

from firth.native.intrinsics import call_llvm
from firth.native.jit import intrinsic
from firth.native.simd import LANES

_I32 = ir.IntType(32)
_INTEGERS = ir.VectorType(_I32, LANES)


@intrinsic
def from_integers(typing_context: Any, vector: Any) -> Any:
    """The numbers of a vector that was loaded from an array of int32."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sitofp(builder.bitcast(args[0], _INTEGERS), args[0].type)

    return vector(vector), emit


@intrinsic
def weighted_lane(typing_context: Any, weights: Any, share: Any) -> Any:
    """The lane in which this share of the total weight is reached, and how far into its weight."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def shuffle(vector: Any, lanes: list[int]) -> Any:
            zeros = ir.Constant(vector.type, None)
            return builder.shuffle_vector(vector, zeros, ir.Constant(_INTEGERS, lanes))

        def shifted(vector: Any, by: int) -> Any:
            return shuffle(vector, [LANES] * by + list(range(LANES - by)))

        ends = args[0]
        for step in range(LANES.bit_length() - 1):
            ends = builder.fadd(ends, shifted(ends, 1 << step))
        shares = builder.insert_element(ends, args[1], _I32(0))
        point = builder.fmul(shuffle(ends, [LANES - 1] * LANES), shuffle(shares, [0] * LANES))
        passed = builder.bitcast(builder.fcmp_ordered("<", ends, point), ir.IntType(LANES))
        count = call_llvm(builder, f"llvm.ctpop.i{LANES}", passed.type, passed)
        lane = builder.zext(count, ir.IntType(64))
        rest = builder.extract_element(builder.fsub(point, shifted(ends, 1)), lane)
        return context.make_tuple(builder, signature.return_type, [lane, rest])

    return types.Tuple([types.int64, types.float32])(weights, types.float32), emit
