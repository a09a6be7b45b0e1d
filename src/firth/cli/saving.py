"""Saving what a command has trained."""

import secrets
from typing import Any

from firth.errors import InputError


def save_or_rescue(model: Any, output: str, native_suffix: str = ".firth") -> None:
    """Save the model. If the chosen format cannot hold it, keep the run in firth's own format."""
    try:
        model.save(output)
    except InputError as error:
        rescue = f"{output}.{secrets.token_hex(2)}{native_suffix}"
        model.save(rescue)
        raise InputError(f"{error}; the model is in {rescue}") from None
