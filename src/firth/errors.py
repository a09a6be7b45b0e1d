"""The errors and warnings that a user can act on."""

from collections.abc import Collection
from importlib import import_module
from numbers import Integral, Real
from types import ModuleType


class FirthError(Exception):
    """A failure whose one-line message names the cause and, where there is one, the fix."""


class InputError(FirthError, ValueError):
    """A file, text or setting that firth cannot use."""


class MissingExtraError(FirthError, ImportError):
    """An optional dependency is not installed."""


class FirthWarning(UserWarning):
    """The result is usable, but is not quite what was asked for."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the extra that provides it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"this needs {module}, from firth's {extra!r} extra: "
            f"run pip install '.[{extra}]' in firth's source folder"
        ) from error


def check_integer(name: str, value: object, low: int, high: int = 2**63 - 1) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or not low <= int(value) <= high:
        bounds = f"of at least {low:,}" if high == 2**63 - 1 else f"from {low:,} to {high:,}"
        raise InputError(f"{name} must be a whole number {bounds}, not {value!r}")


def check_number(name: str, value: object, low: float, high: float) -> None:
    if not isinstance(value, Real) or not low <= float(value) <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def check_many(name: str, items: object) -> None:
    """One string would be taken for a list of its characters."""
    if isinstance(items, str):
        raise TypeError(f"expected a list of {name}, not one string: write [{items!r:.40}]")
