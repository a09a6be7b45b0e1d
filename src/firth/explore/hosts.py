"""Which names the server answers to, so that no website can point its own name at it."""

import ipaddress
import socket
from collections.abc import Iterable
from urllib.parse import urlsplit

from firth.errors import InputError


class AllowedHosts:
    """Loopback and the allowed names. Off loopback, also any address and the machine's names."""

    def __init__(self, bound: str, allowed: Iterable[str]) -> None:
        self.is_local = _is_loopback(bound)
        self._names = {"localhost", *(() if self.is_local else (bound, socket.gethostname()))}
        for host in [allowed] if isinstance(allowed, str) else allowed:
            if not (name := _name(host.split("://")[-1])) or "*" in name:
                raise InputError(f"{host!r} is not a host name, such as hub.example.org")
            self._names.add(name)
        self._names = {name.lower() for name in self._names}
        self.is_remote = self._names != {"localhost"}

    def allows(self, header: str) -> bool:
        name = _name(header)
        if name in self._names or _is_loopback(name):
            return True
        return not self.is_local and _address(name) is not None


def _name(host: str) -> str:
    try:
        return "" if "@" in host else urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return name == "localhost" if address is None else address.is_loopback
