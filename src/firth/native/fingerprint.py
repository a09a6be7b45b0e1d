"""A hash of a function's code and of all that the code refers to, as a key for the cache.

Numba copies helpers and the values of globals into a kernel, but its own cache watches only the
kernel's file. Here bytecode is followed from global to global. So a kernel is compiled again
exactly when something in it changes, and no source file is needed.
"""

import hashlib
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

IMPLEMENTATIONS: defaultdict[type, list[Callable[..., Any]]] = defaultdict(list)
"""The versions of polymorphic helpers that each class brings into a kernel."""

# Their versions stand for their code.
_LIBRARIES = {"llvmlite", "numba", "numpy", "regex", *sys.stdlib_module_names}


def fingerprint(*values: object) -> str:
    """Equal in two processes only if the values, and the code and globals they reach, are."""
    text = "\n".join(_describe(values, set()))
    return hashlib.sha256(f"{sys.version} {np.__version__} {text}".encode()).hexdigest()


def _describe(value: Any, seen: set[object]) -> Iterator[str]:
    if isinstance(value, np.ndarray):
        yield f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
    elif isinstance(value, tuple | list | dict):
        yield f"{type(value).__qualname__} of {len(value)}"
        for member in value.items() if isinstance(value, dict) else value:
            yield from _describe(member, seen)
    elif isinstance(value, set | frozenset):
        yield ascii(sorted(map(ascii, value)))
    elif isinstance(value, ModuleType):
        yield value.__name__
    elif isinstance(value, FunctionType | type):
        yield f"{value.__module__}.{value.__qualname__}"
        if value not in seen and _is_ours(value.__module__):
            seen.add(value)
            parts = _class_parts(value) if isinstance(value, type) else _function_parts(value)
            yield from _describe(list(parts), seen)
    elif isinstance(value, CodeType):
        yield _code_hash(value)
    elif intrinsic := getattr(value, "_defn", None):
        # Its module may also register types and operators, which no kernel names.
        yield from _describe((intrinsic, module_code(intrinsic.__module__)), seen)
    elif wrapped := getattr(value, "py_func", None) or getattr(value, "__wrapped__", None):
        yield from _describe(wrapped, seen)
    else:
        yield str(value) if type(value).__module__.startswith("llvmlite") else ascii(value)


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] not in _LIBRARIES


def _function_parts(function: FunctionType) -> Iterator[object]:
    if wrapped := getattr(function, "__wrapped__", None):  # A polymorphic helper.
        yield wrapped
        return
    yield _code_hash(function.__code__, function.__doc__)
    yield function.__defaults__
    yield [cell.cell_contents for cell in function.__closure__ or ()]
    names = sorted(_names(function.__code__))
    for value in (function.__globals__[name] for name in names if name in function.__globals__):
        yield value
        if isinstance(value, ModuleType) and _is_ours(value.__name__):
            yield [vars(value)[name] for name in names if name in vars(value)]


def _class_parts(kind: type) -> Iterator[object]:
    if issubclass(kind, tuple):  # Kernels see its fields, and cannot call its methods.
        yield getattr(kind, "_fields", ())
        yield IMPLEMENTATIONS.get(kind)
    else:
        yield module_code(kind.__module__)


def _names(code: CodeType) -> set[str]:
    nested = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*map(_names, nested))


@cache
def _code_hash(code: CodeType, docstring: str | None = None) -> str:
    constants = [value for value in code.co_consts if value is None or value is not docstring]
    parts = code.co_code, code.co_argcount, code.co_names, code.co_varnames, constants
    return hashlib.sha256("\n".join(_describe(parts, set())).encode()).hexdigest()


@cache
def module_code(name: str) -> CodeType | None:
    loader: Any = sys.modules[name].__loader__
    return loader.get_code(name) if hasattr(loader, "get_code") else None
