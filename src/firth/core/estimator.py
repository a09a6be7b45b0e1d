"""scikit-learn's conventions for models, without the second that it takes to import."""

import inspect
import re
from collections.abc import Iterable
from dataclasses import Field, dataclass, field, fields
from typing import TYPE_CHECKING, Any, Self

from firth.core.gensim_names import pointer
from firth.errors import FirthError, InputError

_HEADING = "\n\nParameters\n----------\n"
_ENTRY = re.compile(r"^(\w.*)\n((?: +.*\n?)+)", re.MULTILINE)


class NotFittedError(FirthError, ValueError, AttributeError):
    """A model was asked for something that it only has after `fit`."""


def unstored(default: Any) -> Any:
    """A setting that says how a model is run, not what it is, and so is not saved with it."""
    return field(default=default, metadata={"stored": False})


def setting_help(settings: type) -> dict[str, str]:
    """Each setting's entry under "Parameters" in the docstring of this class or of a base."""
    entries: dict[str, str] = {}
    for owner in reversed(settings.__mro__):
        section = inspect.cleandoc(owner.__doc__ or "").partition(_HEADING)[2]
        for names, text in _ENTRY.findall(section):
            entries |= dict.fromkeys(names.split(", "), text.strip())
    return entries


@dataclass(eq=False, repr=False)
class Estimator:
    """Settings are the fields of a dataclass, checked by `fit`. What is learned ends in `_`."""

    def __init_subclass__(cls) -> None:
        """Add the inherited settings to the docstring, so that `help(model)` explains them."""
        own = inspect.cleandoc(cls.__doc__ or "")
        if own and _HEADING not in own and (entries := setting_help(cls)):
            listed = (f"{name}\n    {text}" for name, text in entries.items())
            cls.__doc__ = own + _HEADING + "\n".join(listed)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings, by name."""
        return {setting.name: getattr(self, setting.name) for setting in fields(self)}

    def set_params(self, **settings: Any) -> Self:
        """Change some settings, for the next `fit`."""
        known = self.get_params()
        for name in settings.keys() - known.keys():
            advice = pointer(settings, known) or f"it has {', '.join(known)}"
            raise InputError(f"{type(self).__name__} has no setting {name!r}; {advice}")
        vars(self).update(settings)
        return self

    def __repr__(self) -> str:
        changed = [
            f"{setting.name}={value!r}"
            for setting in fields(self)
            if repr(value := getattr(self, setting.name)) != repr(setting.default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __getstate__(self) -> dict[str, Any]:
        """A pickled model is used elsewhere, so it leaves its cluster behind."""
        return {name: None if name == "cluster" else value for name, value in vars(self).items()}

    def __sklearn_clone__(self) -> Self:
        """A connection cannot be copied, so a clone shares it."""
        from sklearn.base import clone

        return type(self)(
            **{
                name: value if name == "cluster" else clone(value, safe=False)
                for name, value in self.get_params().items()
            }
        )

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(None, TargetTags(False), input_tags=InputTags(two_d_array=False, string=True))

    if not TYPE_CHECKING:  # Type checkers would take any misspelt attribute for a learned one.

        def __new__(cls, *arguments, **settings):
            known = fields(cls)
            if advice := pointer(settings, [*(setting.name for setting in known), "fit"]):
                raise TypeError(f"{cls.__name__}: {advice}")
            if arguments and _is_misplaced_corpus(arguments[0], known):
                name = cls.__name__
                raise TypeError(f"{name} takes only settings: write {name}().fit(corpus)")
            return super().__new__(cls)

        def __getitem__(self, _):
            advice = pointer(["model[...]"], dir(self)) or "it cannot be indexed"
            raise TypeError(f"{type(self).__name__}: {advice}")

        def __getattr__(self, name):
            if name.startswith("_"):  # Libraries probe for these all the time.
                return object.__getattribute__(self, name)
            if name.endswith("_") and not any(key.endswith("_") for key in vars(self)):
                raise NotFittedError(
                    f"this {type(self).__name__} has no {name} yet: call fit first"
                )
            if advice := pointer([name], dir(self)):
                raise AttributeError(f"{type(self).__name__}: {advice}")
            return object.__getattribute__(self, name)


def _is_misplaced_corpus(first: object, settings: Iterable[Field[Any]]) -> bool:
    """Whether a constructor's first argument is texts, as gensim's is, and so is not its own."""
    due = next((setting.type for setting in settings if not setting.kw_only), None)
    is_many = isinstance(first, Iterable) and not isinstance(first, str)
    return is_many and due in (None, int)
