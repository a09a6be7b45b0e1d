"""Saving what a command has made."""

import secrets
from pathlib import Path
from typing import Any

from firth.errors import InputError
from firth.io.files import Location


def check_apart(**outputs: Location | None) -> None:
    """Refuse two options, given by their names, of which one would replace the other's file."""
    options: dict[Path, str] = {}
    for name, location in outputs.items():
        option = f"--{name.replace('_', '-')}"
        if location:
            first = options.setdefault(Path(location).expanduser().resolve(), option)
            if first != option:
                raise InputError(f"{option} needs another file than {first}")


def save_or_rescue(model: Any, output: str, native_suffix: str = ".firth") -> None:
    """Save the model. If the chosen format cannot hold it, keep the run in firth's own format."""
    try:
        model.save(output)
    except InputError as error:
        rescue = f"{output}.{secrets.token_hex(2)}{native_suffix}"
        model.save(rescue)
        raise InputError(f"{error}; the model is in {rescue}") from None
