"""The secret in the explorer's address, without which it answers nothing."""

import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

_KEY_BYTES = 32
_SECRET_BYTES = 16


def new_secret() -> str:
    return secrets.token_hex(_SECRET_BYTES)


def lasting_secret(subject: str) -> str:
    """The same whenever this user asks about this subject, if there is a home to keep a key in."""
    path = user_state_path("firth", False) / "explorer.key"
    if path.is_absolute():
        with suppress(OSError):
            digest = hmac.digest(_key(path), subject.encode(errors="replace"), "sha256")
            return digest[:_SECRET_BYTES].hex()
    return new_secret()


def _key(path: Path) -> bytes:
    """The stored key, or a new one in the place of one that is damaged or open to others."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        if _is_private(os.fstat(file.fileno())) and len(key := file.read()) == _KEY_BYTES:
            return key
    path.parent.mkdir(parents=True, exist_ok=True)
    # Only its owner can read a temporary file, from the moment that it exists.
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as fresh:
        fresh.write(key := secrets.token_bytes(_KEY_BYTES))
    Path(fresh.name).replace(path)
    return key


def _is_private(status: os.stat_result) -> bool:
    """Windows has no such bits, and keeps a user's folders to that user."""
    return os.name == "nt" or (status.st_uid == os.getuid() and not status.st_mode & 0o077)
