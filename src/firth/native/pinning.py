"""Calling kernels by address, with pinned arguments. The kernel runner is built on this.

Handing arrays to a kernel takes microseconds, which is longer than the work on a short text. So
arguments are pinned: their addresses are written down once, and the kernel reads them from there.
A chain calls its kernels by address, so each is compiled once, whatever chains it is part of.
"""

import struct
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import NativeValue, models, register_model, unbox

from firth.arrays import Array
from firth.native.jit import intrinsic, kernel

Pinned = Any
"""The one argument of a kernel in a chain. `unpin` turns it into a tuple."""

AGAIN = -(1 << 16)
"""The result with which a call starts its chain again."""

_WORD = ir.IntType(64)
_COMPILED: dict[Hashable, tuple[Callable[..., int], int]] = {}


class _PinnedType(types.Type):  # type: ignore[misc]
    def __init__(self, content: Any) -> None:
        self.content = content
        super().__init__(f"pinned({content})")


@register_model(_PinnedType)
class _PinnedModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _WORD)


@unbox(_PinnedType)  # type: ignore[untyped-decorator]
def _unbox(numba_type: Any, address: Any, context: Any) -> Any:
    return NativeValue(context.pyapi.long_as_longlong(address))


class Call:
    """A kernel that returns an integer, with pinned arguments: arrays, numbers and their tuples.

    `enter(address, *numbers)` runs it, with as many more integers as `extra` says. An array whose
    address is in `live_lengths` has whatever length then stands at the address that it maps to.
    """

    def __init__(
        self,
        function: Any,
        arguments: tuple[Any, ...],
        live_lengths: Mapping[int, int] = {},
        extra: int = 0,
    ) -> None:
        words: list[int] = []
        arrays: list[int] = []
        key = function, _flatten(arguments, words, arrays), extra
        if key not in _COMPILED:  # Numba takes far longer to work out the types.
            signature = (_PinnedType(numba.typeof(arguments)), *[types.int64] * extra)
            entry = function.compile(signature)
            compiled = function.overloads[signature]
            code = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
            _COMPILED[key] = entry, code
        self.enter, self.code = _COMPILED[key]
        self._arguments, self._words = arguments, np.array(words, np.int64)
        self.address: int = self._words.ctypes.data
        for at in arrays:
            self._words[at + 1] = live_lengths.get(words[at], self.address + 8 * (at + 2))


def call_pinned(function: Any, *arguments: Any) -> int:
    """Run one kernel of a program by itself, on arrays that are already at hand."""
    call = Call(function, arguments)
    return call.enter(call.address)


def _flatten(value: Any, words: list[int], arrays: list[int]) -> Any:
    """Append the words that `unpin` reads, and return what determines the value's Numba type.

    An array is three words: its address, the address of its length, and its own length.
    """
    if isinstance(value, tuple):
        return type(value), *(_flatten(member, words, arrays) for member in value)
    if isinstance(value, np.ndarray):
        if not value.flags.c_contiguous or value.ndim != 1:
            raise TypeError("only flat, contiguous arrays can be pinned")
        arrays.append(len(words))
        words += value.ctypes.data, 0, len(value)
        return value.dtype, value.flags.writeable
    is_float = isinstance(value, float)
    words += struct.unpack("q", struct.pack("d", value)) if is_float else [int(value)]
    return type(value)


def _array(context: Any, builder: Any, kind: Any, address: Any, size: Any) -> Any:
    array = context.make_array(kind)(context, builder)
    item = context.get_data_type(kind.dtype)
    stride = _WORD(context.get_abi_sizeof(item))
    data = builder.inttoptr(address, item.as_pointer())
    context.populate_array(
        array, data=data, shape=[size], strides=[stride], itemsize=stride, meminfo=None
    )
    return array._getvalue()


@intrinsic
def unpin(typing_context: Any, pinned: Any) -> Any:
    """The tuple of arguments that a `Call` was given."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words, indices = builder.inttoptr(args[0], _WORD.as_pointer()), iter(range(1 << 16))

        def word() -> Any:
            return builder.load(builder.gep(words, [_WORD(next(indices))]))

        def read(kind: Any) -> Any:
            if isinstance(kind, types.BaseTuple):
                return context.make_tuple(builder, kind, [read(member) for member in kind])
            if isinstance(kind, types.Array):
                address, length_at, _ = word(), word(), word()
                length = builder.load(builder.inttoptr(length_at, _WORD.as_pointer()))
                return _array(context, builder, kind, address, length)
            if isinstance(kind, types.Float):
                return builder.bitcast(word(), ir.DoubleType())
            return context.cast(builder, word(), types.int64, kind)

        return read(pinned.content)

    return pinned.content(pinned), emit


@intrinsic
def array_at(typing_context: Any, address: Any, size: Any, item: Any) -> Any:
    """The memory at an address as an array of a type such as `np.uint8`."""
    kind = types.Array(item.instance_type, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _array(context, builder, kind, args[0], args[1])

    return kind(types.int64, types.int64, item), emit


class Chain:
    """Calls that run in order, until one returns a negative number or is None.

    `enter(address, first, message)` puts `message` in `header[0]` and starts at call `first`.
    It returns the result of the last call that ran, or -1 at None, and notes which in `stopped_at`.
    """

    def __init__(self, calls: Sequence[Call | None], header: Array) -> None:
        self._calls = calls
        pairs = [(call.code, call.address) if call else (0, 0) for call in calls]
        self._stopped_at = np.zeros(1, np.int64)
        self._own = Call(
            _run, (np.array(pairs, np.int64).ravel(), header, self._stopped_at), extra=2
        )
        self.enter, self.address = self._own.enter, self._own.address

    @property
    def stopped_at(self) -> int:
        return int(self._stopped_at[0])


@intrinsic
def _call(typing_context: Any, code: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        convention, word = context.call_conv, types.int64
        kind = convention.get_function_type(word, [word])
        function = builder.inttoptr(args[0], kind.as_pointer())
        status, result = convention.call_function(builder, function, word, [word], [args[1]])
        with builder.if_then(status.is_error, likely=False):
            convention.return_status_propagate(builder, status)
        return result

    return types.int64(types.int64, types.int64), emit


@kernel
def _run(arguments: Pinned, first: int, message: int) -> int:
    calls, header, stopped_at = unpin(arguments)
    header[0] = message
    result, call = 0, first
    while call < len(calls) // 2:
        result = _call(calls[2 * call], calls[2 * call + 1]) if calls[2 * call] else -1
        if result < 0 and result != AGAIN:
            stopped_at[0] = call
            break
        call = 0 if result == AGAIN else call + 1
    return result
