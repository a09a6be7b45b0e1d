"""A listening socket, and a thread that serves it."""

import errno
import socket
import threading
from typing import TYPE_CHECKING

from firth.errors import InputError, check_integer

if TYPE_CHECKING:
    from firth.explore.app import ExplorerApp

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8357
_PORTS_TRIED = 20


def listen(host: str, port: int | None) -> socket.socket:
    """With no port, the first free one from DEFAULT_PORT on, so that links outlive a restart."""
    if port is not None:
        check_integer("port", port, 0, 65535)
    ports = [*range(DEFAULT_PORT, DEFAULT_PORT + _PORTS_TRIED), 0] if port is None else [port]
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for tried in ports:
        try:
            listener = socket.create_server((host, tried), family=family)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise InputError(f"cannot listen on {host}: {error.strerror}") from None
        else:
            # Connections inherit this. Without it, each small answer waits 40 ms for an ACK.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise InputError(f"port {port} is in use: choose another, or name none to get a free one")


class BackgroundServer:
    def __init__(self, app: "ExplorerApp", listener: socket.socket) -> None:
        import uvicorn

        config = uvicorn.Config(
            app,
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=[[listener]], daemon=True)
        self._thread.start()

    def wait(self) -> None:
        while self._thread.is_alive():
            self._thread.join(0.5)  # On Windows, Ctrl-C does not interrupt an endless join.

    def stop(self) -> None:
        self._server.should_exit = True
        self._thread.join()
