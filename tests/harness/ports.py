"""Loopback ports for servers that cannot choose their own."""

import socket
from contextlib import ExitStack


def reserve_port(cleanup: ExitStack) -> int:
    """Linux lets a server bind beside this socket, which allows reuse and refuses connections."""
    reservation = cleanup.enter_context(socket.socket())
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", 0))
    return int(reservation.getsockname()[1])
