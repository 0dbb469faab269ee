"""The socket, and the threads that answer on it."""

import ipaddress
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from waitress import create_server, wasyncore

from sciatlas.errors import InputError
from sciatlas.files import Location
from sciatlas.views.server.indexes import Indexes
from sciatlas.views.server.routes import application

THREADS = 8
HIGHEST_PORT = 65535
# Some is allowed, so that a POST is told that the method is wrong.
LARGEST_BODY = 1 << 16


@contextmanager
def serving(root: Location, host: str, port: int) -> Iterator[str]:
    """Serves the warehouse at `root` while the block runs, and gives its URL. Port 0 is any free one."""
    with _listener(host, port) as listener, Indexes(root / "search").watched() as indexes:
        bound, port, *_ = listener.getsockname()
        address = ipaddress.ip_address(bound)
        # It would warn of every request that waits for a thread.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        channels: dict[int, Any] = {}
        server = create_server(
            application(root, indexes, address.is_loopback),
            map=channels,
            sockets=[listener],
            threads=THREADS,
            ident="sciatlas",
            max_request_body_size=LARGEST_BODY,
            asyncore_use_poll=True,
        )
        loop = threading.Thread(target=server.run, name="sciatlas-serve", daemon=True)
        loop.start()
        try:
            name = "localhost" if address.is_unspecified else f"[{bound}]" if address.version == 6 else bound
            yield f"http://{name}:{port}/"
        finally:
            _stop(server, channels)
            loop.join()


def _listener(host: str, port: int) -> socket.socket:
    if not 0 <= port <= HIGHEST_PORT:
        raise InputError(f"{port} is no port. Give one from 1 to {HIGHEST_PORT}, or 0 for any that is free.")
    try:
        # IPv4 comes first, since a container often lists ::1 for localhost without having it.
        family, _, _, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        return socket.create_server(address, family=family)
    except (OSError, ValueError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise InputError(
            f"Cannot listen on host '{host}', port {port}: {reason}. "
            "Give an address of this machine, such as 127.0.0.1, and a free port, or 0 for any."
        ) from None


def _stop(server: Any, channels: dict[int, Any]) -> None:
    """Closing the connections frees the threads that wait on a download. They need the loop until they have ended."""

    def hang_up() -> None:
        for connection in list(server.active_channels.values()):
            connection.handle_close()

    server.accepting = False
    server.trigger.pull_trigger(hang_up)
    server.task_dispatcher.shutdown()
    server.trigger.pull_trigger(lambda: wasyncore.close_all(channels))
