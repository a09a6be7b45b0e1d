"""Makes a command's options from a model's settings: their names, types, defaults and help."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Annotated, Any, TypeVar

from cyclopts import Group, Parameter

from firth.core.estimator import setting_help


class SettingOptions:
    """The base of a command's settings. An option that was left out is None."""

    def given(self) -> dict[str, Any]:
        """The options on the command line. The model supplies the defaults of the rest."""
        return {name: value for name, value in vars(self).items() if value is not None}


Options = TypeVar("Options", bound=type[SettingOptions])


def options_from(
    settings: type | Mapping[str, type], omit: str = "", show_defaults: bool = True
) -> Callable[[Options], Options]:
    """A class decorator that adds an option for each setting, except `progress` and `omit`.

    The class states only what differs on the command line: an annotation replaces a setting's
    type, and an entry under "Parameters" is added to its help. A command that chooses between
    models gives a mapping from each one's name in the help to its settings, the usual one first.
    """
    models = settings if isinstance(settings, Mapping) else {"": settings}
    helps = {label: setting_help(model) for label, model in models.items()}
    declared: dict[str, dict[str, Field[Any]]] = {}
    for label, model in models.items():
        for setting in fields(model):
            if setting.name not in ("progress", *omit.split()):
                declared.setdefault(setting.name, {})[label] = setting

    def decorate(options: Options) -> Options:
        hints, notes = inspect.get_annotations(options), setting_help(options)
        for name in hints.keys() - declared.keys():
            setattr(options, name, None)
        for name, by_model in declared.items():
            label, setting = next(iter(by_model.items()))
            text = f"{helps[label].get(name, '')} {notes.get(name, '')}"
            if label != next(iter(models)):
                text = f"For {', '.join(by_model)}: {text[:1].lower()}{text[1:]}"
            hint: Any = hints.pop(name, None) or setting.type | None  # type: ignore[operator]
            shown = show_defaults and _shown_default(by_model)
            hints[name] = Annotated[hint, Parameter(show_default=shown)]
            setattr(options, name, field(default=None, metadata={"help": " ".join(text.split())}))
        options.__annotations__ = hints
        dataclass(frozen=True, kw_only=True)(options)
        return Parameter(name="*", group=Group("Settings"))(options)

    return decorate


def _shown_default(by_model: Mapping[str, Field[Any]]) -> str | bool:
    defaults = {label: setting.default for label, setting in by_model.items()}
    first, *others = defaults.values()
    if any(other != first for other in others):
        return ", ".join(f"{default} for {label}" for label, default in defaults.items())
    return False if first is None else str(first)
