"""Snowball's C library, which PyStemmer carries, called from kernels and so without the GIL."""

import ctypes
import weakref
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils

from firth.native.jit import intrinsic


class Stemmer(NamedTuple):
    """The addresses of an `sb_stemmer` and of its functions. With no `handle` there is none."""

    handle: int = 0
    stem: int = 0
    length: int = 0


class OwnedStemmer:
    """A stemmer for one thread at a time, which is freed with this object."""

    def __init__(self, algorithm: str) -> None:
        self.stemmer = Stemmer()
        if (library := _library()) and (handle := library.sb_stemmer_new(algorithm.encode(), None)):
            weakref.finalize(self, library.sb_stemmer_delete, handle).atexit = False
            functions = library.sb_stemmer_stem, library.sb_stemmer_length
            addresses = (ctypes.cast(each, ctypes.c_void_p).value or 0 for each in functions)
            self.stemmer = Stemmer(handle, *addresses)


@cache
def _library() -> ctypes.CDLL | None:
    """None without PyStemmer, or where its build hides these functions, as on Windows."""
    try:
        library = ctypes.CDLL(import_module("Stemmer").__file__)
        library.sb_stemmer_new.argtypes = [ctypes.c_char_p, ctypes.c_char_p]
        library.sb_stemmer_new.restype = ctypes.c_void_p
        library.sb_stemmer_delete.argtypes = [ctypes.c_void_p]
        library.sb_stemmer_delete.restype = None
    except (ImportError, OSError, AttributeError):
        return None
    return library


@intrinsic
def stem_of(typing_context: Any, stemmer: Any, word: Any) -> Any:
    """The address and size of the stem of some UTF-8, good until the next call.

    The address is 0 if memory ran out.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer, integer, address = ir.IntType(8).as_pointer(), ir.IntType(32), ir.IntType(64)

        def call(function: Any, result: Any, *values: Any) -> Any:
            kind = ir.FunctionType(result, [value.type for value in values])
            return builder.call(builder.inttoptr(function, kind.as_pointer()), values)

        handle, stem, length = cgutils.unpack_tuple(builder, args[0])
        handle = builder.inttoptr(handle, pointer)
        array = context.make_array(word)(context, builder, args[1])
        found = call(stem, pointer, handle, array.data, builder.trunc(array.nitems, integer))
        size = builder.sext(call(length, integer, handle), address)
        values = builder.ptrtoint(found, address), size
        return context.make_tuple(builder, signature.return_type, values)

    return types.UniTuple(types.int64, 2)(stemmer, word), emit
