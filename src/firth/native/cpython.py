"""Reading and making Python's own strings and lists in kernels, given their `id`.

Python would convert them one at a time and on one thread, which takes longer than most of what is
then done with them. The caller must keep each object alive.
What this assumes of CPython is checked in `assumptions.py`.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import int64, types, uint64
from numba.core import cgutils

from firth.arrays import Array, Bytes
from firth.native.branches import branchless_select
from firth.native.intrinsics import call_llvm
from firth.native.jit import inline, intrinsic, subroutine
from firth.native.pinning import array_at
from firth.native.simd_int import WIDTH, copy_ascii, copy_bytes, store_u64

_INT, _WORD, _VOID = ir.IntType(32), ir.IntType(64), ir.VoidType()
_OBJECT = ir.IntType(8).as_pointer()
TYPE_FIELD = object.__basicsize__ - 8
_IS_STR = 1 << 28  # Py_TPFLAGS_UNICODE_SUBCLASS
_MIXED_RUN = 16  # After a character that is not ASCII, more are likely.


def _object(context: Any, builder: Any, address: Any) -> Any:
    return builder.inttoptr(address, context.get_python_api(builder).pyobj)


def _type_of(context: Any, builder: Any, address: Any) -> Any:
    field = builder.inttoptr(builder.add(address, _WORD(TYPE_FIELD)), _WORD.as_pointer())
    return _object(context, builder, builder.load(field))


def _c_function(name: str, result: Any, *parameters: Any) -> Any:
    """An intrinsic that calls CPython's C API, and takes and gives each object as its address."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = [
            builder.inttoptr(value, kind) if kind is _OBJECT else builder.trunc(value, kind)
            for value, kind in zip(cgutils.unpack_tuple(builder, args[0]), parameters, strict=True)
        ]
        value = call_llvm(builder, name, result, *values)
        if result is _VOID:
            return _WORD(0)
        return builder.ptrtoint(value, _WORD) if result is _OBJECT else builder.sext(value, _WORD)

    def typed(typing_context: Any, *arguments: Any) -> Any:
        return types.int64(types.StarArgTuple.from_types([types.int64] * len(parameters))), emit

    typed.__name__ = name
    return intrinsic(typed)


# A tuple never changes, so these two need no GIL. All the others do.
tuple_size = _c_function("PyTuple_Size", _WORD, _OBJECT)
tuple_item = _c_function("PyTuple_GetItem", _OBJECT, _OBJECT, _WORD)
acquire_gil = _c_function("PyGILState_Ensure", _INT)
release_gil = _c_function("PyGILState_Release", _VOID, _INT)
retain = _c_function("Py_IncRef", _VOID, _OBJECT)
release = _c_function("Py_DecRef", _VOID, _OBJECT)
current_error = _c_function("PyErr_Occurred", _OBJECT)
clear_error = _c_function("PyErr_Clear", _VOID)
gc_track = _c_function("PyObject_GC_Track", _VOID, _OBJECT)
gc_untrack = _c_function("PyObject_GC_UnTrack", _VOID, _OBJECT)
gc_is_tracked = _c_function("PyObject_GC_IsTracked", _INT, _OBJECT)
new_list = _c_function("PyList_New", _OBJECT, _WORD)
list_size = _c_function("PyList_Size", _WORD, _OBJECT)
list_item = _c_function("PyList_GetItem", _OBJECT, _OBJECT, _WORD)
set_item = _c_function("PyList_SetItem", _INT, _OBJECT, _WORD, _OBJECT)
append = _c_function("PyList_Append", _INT, _OBJECT, _OBJECT)
object_size = _c_function("PyObject_Size", _WORD, _OBJECT)
has_buffer = _c_function("PyObject_CheckBuffer", _INT, _OBJECT)
get_buffer = _c_function("PyObject_GetBuffer", _INT, _OBJECT, _OBJECT, _INT)
release_buffer = _c_function("PyBuffer_Release", _VOID, _OBJECT)
decode_utf8 = _c_function("PyUnicode_DecodeUTF8", _OBJECT, _OBJECT, _WORD, _OBJECT)
_SURROGATEPASS = np.frombuffer(b"surrogatepass\0", np.uint8)


@inline
def decode(data: Bytes, start: int, end: int) -> int:
    """A new string from UTF-8, or 0."""
    string: int = decode_utf8(data.ctypes.data + start, end - start, _SURROGATEPASS.ctypes.data)
    return string


@intrinsic
def is_string(typing_context: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flags = call_llvm(builder, "PyType_GetFlags", _INT, _type_of(context, builder, args[0]))
        return builder.icmp_unsigned("!=", builder.and_(flags, _INT(_IS_STR)), _INT(0))

    return types.boolean(types.int64), emit


@intrinsic
def string_layout(typing_context: Any, address: Any) -> Any:
    """Where a string's characters are, their number, and the bytes in each: 0 if it is UTF-8."""
    result = types.UniTuple(types.int64, 3)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        python, string = context.get_python_api(builder), _object(context, builder, args[0])
        _, data, length, kind, is_ascii, _ = python.string_as_string_size_and_kind(string)
        plain = builder.icmp_unsigned("!=", is_ascii, is_ascii.type(0))
        width = builder.select(plain, _WORD(0), builder.zext(kind, _WORD))
        return context.make_tuple(builder, result, [builder.ptrtoint(data, _WORD), length, width])

    return result(types.int64), emit


@intrinsic
def read_integers(typing_context: Any, address: Any, target: Any) -> Any:
    """Copy a list into an int32 array, as far as both go, and return how many were copied.

    Whatever is not a plain `int` from 0 to 2**31 - 1 becomes -1.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        python, items = context.get_python_api(builder), _object(context, builder, args[0])
        array = context.make_array(target)(context, builder, args[1])
        overflow = cgutils.alloca_once(builder, _INT)
        integer = python.get_c_object("PyLong_Type")
        lock = python.gil_ensure()  # Another thread could change the list.
        size = python.list_size(items)
        size = builder.select(builder.icmp_signed("<", size, array.nitems), size, array.nitems)
        with cgutils.for_range(builder, size) as loop:
            item = python.list_getitem(items, loop.index)
            place = builder.gep(array.data, [loop.index])
            builder.store(_INT(-1), place)
            kind = _type_of(context, builder, builder.ptrtoint(item, _WORD))
            with builder.if_then(builder.icmp_unsigned("==", kind, integer), likely=True):
                number = call_llvm(builder, "PyLong_AsLongLongAndOverflow", _WORD, item, overflow)
                fits = builder.icmp_unsigned("<", number, _WORD(1 << 31))
                builder.store(builder.select(fits, builder.trunc(number, _INT), _INT(-1)), place)
        python.gil_release(lock)
        return size

    return types.int64(types.int64, target), emit


@inline
def write_utf8(
    address: int, length: int, width: int, target: Bytes, at: int, surrogates: bool = False
) -> int:
    """Append characters to a padded buffer that has `most_bytes` free, and return their end.

    A lone surrogate gives -1, unless `surrogates` lets it through.
    """
    if width == 0:
        copy_bytes(target, at, array_at(address, length, np.uint8), 0, length)
        return at + length
    if width == 1:
        return _transcode(array_at(address, length, np.uint8), target, at, surrogates)
    if width == 2:
        return _transcode(array_at(address, length, np.uint16), target, at, surrogates)
    return _transcode(array_at(address, length, np.uint32), target, at, surrogates)


@inline
def most_bytes(length: int, width: int) -> int:
    return length * min(width + 1, 4)


@subroutine
def _transcode(points: Array, target: Bytes, at: int, surrogates: bool) -> int:
    """No branch tells one byte from two, as the spaces in Cyrillic or Arabic would defeat it."""
    read, size = 0, len(points)
    while read < size:
        if read + WIDTH <= size:
            plain = copy_ascii(target, at, points, read)
            if plain == WIDTH:  # A branch, so that the next load need not wait for this one.
                read, at = read + WIDTH, at + WIDTH
                continue
            read, at = read + plain, at + plain
        stop = min(read + _MIXED_RUN, size)
        for index in range(uint64(read), uint64(stop)):
            point = int64(points[index])
            encoded, length = _encoded(point)
            if length > 2 and point >> 11 == 0x1B and not surrogates:
                return -1
            store_u64(target, at, encoded)
            at += length
        read = stop
    return at


@inline
def _encoded(point: int) -> tuple[int, int]:
    last, middle = point & 0x3F, point >> 6 & 0x3F
    if point < 0x800:
        wide = point >= 0x80
        return branchless_select(wide, 0x80C0 | middle | last << 8, point), 1 + wide
    if point < 0x10000:
        return 0x8080E0 | point >> 12 | middle << 8 | last << 16, 3
    return 0x808080F0 | point >> 18 | (point >> 12 & 0x3F) << 8 | middle << 16 | last << 24, 4
