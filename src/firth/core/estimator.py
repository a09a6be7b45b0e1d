"""scikit-learn's conventions for models, without the second that it takes to import."""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Self

from firth.errors import FirthError, InputError


class NotFittedError(FirthError, ValueError, AttributeError):
    """A model was asked for something that it only has after `fit`."""


@dataclass(eq=False, repr=False)
class Estimator:
    """Settings are the fields of a dataclass, checked by `fit`. What is learned ends in `_`."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **settings: Any) -> Self:
        known = self.get_params()
        for name in settings.keys() - known.keys():
            raise InputError(
                f"{type(self).__name__} has no setting {name!r}; it has {', '.join(known)}"
            )
        vars(self).update(settings)
        return self

    def __repr__(self) -> str:
        changed = [
            f"{field.name}={value!r}"
            for field in fields(self)
            if repr(value := getattr(self, field.name)) != repr(field.default)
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

        def __getattr__(self, name):
            fitted = any(key.endswith("_") for key in vars(self))
            if name.endswith("_") and not name.startswith("_") and not fitted:
                raise NotFittedError(
                    f"this {type(self).__name__} has no {name} yet: call fit first"
                )
            return object.__getattribute__(self, name)
