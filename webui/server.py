"""The HTTP server: waitress, fitted to browsers' idle connections and to oversized uploads."""

import json
import logging
import socket
import sys
import time
from contextlib import suppress
from typing import Any

from flask import Flask
from waitress.adjustments import Adjustments
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import TcpWSGIServer
from waitress.task import ThreadedTaskDispatcher
from waitress.utilities import RequestEntityTooLarge

from sdr.common.errors import SdrError
from webui.context import LARGEST_UPLOAD, TOO_LARGE

THREADS = 8
MOST_CONNECTIONS = 300  # a browser keeps six open, so waitress's 100 would stall at 17 users
IDLE_SECONDS, IDLE_SECONDS_WHEN_FULL = 30, 1
# A client that is cut off while it sends never reads the answer. So a body up to this size is
# read to its end, and thrown away, before it is refused.
LARGEST_DRAINED = 256 << 20  # bytes


class _Body(OverflowableBuffer):
    """Counts all of a request's body, and keeps no more than the application would accept."""

    received = 0

    def append(self, data: bytes) -> None:
        self.received += len(data)
        if self.received <= LARGEST_UPLOAD:
            super().append(data)

    def __len__(self) -> int:
        return self.received


class _TooLarge(RequestEntityTooLarge):
    def to_response(self, ident: str | None = None) -> tuple[str, list[tuple[str, str]], bytes]:
        body = json.dumps({"error": TOO_LARGE}).encode()
        return f"{self.code} {self.reason}", [("Content-Type", "application/json")], body


class _Parser(HTTPRequestParser):
    error: Any

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            self.body_rcv.buf = _Body(self.adj.inbuf_overflow)

    def received(self, data: bytes) -> int:
        consumed = super().received(data)
        if isinstance(self.error, RequestEntityTooLarge):
            self.error = _TooLarge("")
        return consumed


class _Channel(HTTPChannel):
    parser_class = _Parser


class Server(TcpWSGIServer):
    channel_class = _Channel

    def set_reuse_addr(self) -> None:
        """Left to `listening_sockets`: on Windows, this option lets two servers share a port."""

    def readable(self) -> bool:
        """When it is full, idle connections make room for those that wait."""
        if self.in_connection_overflow:
            cutoff = time.time() - IDLE_SECONDS_WHEN_FULL
            for channel in self.active_channels.values():
                busy = channel.requests or channel.request or channel.total_outbufs_len
                channel.will_close |= not busy and channel.last_activity < cutoff
        return super().readable()


def listening_sockets(host: str, port: int) -> list[socket.socket]:
    """A bound socket for each of the host's addresses, on a port that no other server holds."""
    exclusive = getattr(socket, "SO_EXCLUSIVEADDRUSE", None)  # Windows alone has it
    sockets: list[socket.socket] = []
    try:
        found = socket.getaddrinfo(
            None if host == "*" else host, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE
        )
        for family, address in dict.fromkeys((each[0], each[4]) for each in found):
            sockets.append(listener := socket.socket(family))
            listener.setsockopt(socket.SOL_SOCKET, exclusive or socket.SO_REUSEADDR, 1)
            if family == socket.AF_INET6:
                listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
            listener.bind((address[0], port, *address[2:]))
            port = listener.getsockname()[1]
    except (OSError, ValueError) as error:
        for listener in sockets:
            listener.close()
        raise SdrError(f"Cannot listen on {host} port {port}: {error}.") from error
    return sockets


def _connection_limit() -> int:
    """Raises the limit on open files if it may, and leaves half of them to the archive."""
    if sys.platform == "win32":
        return MOST_CONNECTIONS
    import resource

    wanted, (soft, hard) = 4 * MOST_CONNECTIONS, resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < wanted:
        with suppress(OSError, ValueError):
            raised = min(wanted, hard) if hard >= 0 else wanted
            resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
            soft = raised
    return min(MOST_CONNECTIONS, soft // 2) if soft >= 0 else MOST_CONNECTIONS


def create_server(app: Flask, sockets: list[socket.socket]) -> Server:
    """A server that already listens. Its `run` answers on all the sockets until Ctrl-C."""
    logging.getLogger("waitress").setLevel(logging.ERROR)  # being busy is no fault
    settings = Adjustments(
        connection_limit=_connection_limit(),
        channel_timeout=IDLE_SECONDS,
        cleanup_interval=10,
        max_request_body_size=LARGEST_DRAINED,
        asyncore_use_poll=True,  # select() fails on descriptors past 1,024
    )
    workers, channels = ThreadedTaskDispatcher(), dict[int, Any]()
    workers.set_thread_count(THREADS)
    for listener in sockets:
        about = listener.family, listener.type, listener.proto, listener.getsockname()
        server = Server(app, channels, True, listener, workers, settings, about, bind_socket=False)
    return server
