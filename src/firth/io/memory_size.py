"""The `memory` setting: a size such as 500MB."""

import re

from firth.errors import InputError

DEFAULT_MEMORY = "2GB"
_SIZE = re.compile(r"\s*(\d{1,15}(?:\.\d+)?)\s*([kmgt])(i?)b?\s*", re.IGNORECASE)
_LEAST_NUMBER = 1 << 16


def memory_bytes(memory: str | int) -> int:
    """Validate a `memory` setting. A small bare number was meant in some unit, and is refused."""
    if isinstance(memory, str) and (match := _SIZE.fullmatch(memory)):
        number, unit, binary = match.groups()
        if size := int(float(number) * (1024 if binary else 1000) ** " kmgt".index(unit.lower())):
            return size
    if str(memory).isdecimal() and int(memory) >= _LEAST_NUMBER:
        return int(memory)
    raise InputError(f"memory must be a size such as '500MB' or '4GB', not {memory!r}")
