"""Run an ASGI app in the foreground until the user stops it."""

import errno
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn

from keepcoding.domain.errors import OperationalError, UsageError
from keepcoding.system.http.guard import App

_SECONDS_TO_FINISH_REQUESTS = 3


def serve(app: App, host: str, port: int, announce: Callable[[str], None]) -> None:
    """Serve until SIGINT or SIGTERM. Port 0 picks a free port. `announce` gets the URL once it answers."""
    config = uvicorn.Config(
        app,
        interface="asgi3",
        log_config=None,
        log_level="error",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=_SECONDS_TO_FINISH_REQUESTS,
    )
    with bind(host, port) as listener:
        server = _Server(config, lambda: announce(url_of(host, listener)))
        server.run(sockets=[listener])


def bind(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise UsageError("invalid-port", f"{port} is not a port.", "Use 1 to 65535, or 0 for any free port.")
    name = host.strip("[]")
    try:
        listener = socket.create_server(
            (name, port), family=socket.AF_INET6 if ":" in name else socket.AF_INET, backlog=1024
        )
    except (OSError, TypeError, ValueError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise OperationalError(
                "port-in-use",
                f"Port {port} on {host} is already in use.",
                "Stop what listens there, or choose another with --port (0 takes any free port).",
            ) from None
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise OperationalError(
            "cannot-listen",
            f"Cannot listen on {host}, port {port}: {cause}.",
            "Choose an address of this machine with --host, and a port above 1023 with --port.",
        ) from None
    # Connections inherit this. Without it, each reply on a kept-alive connection waits for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(host: str, listener: socket.socket) -> str:
    name = host.strip("[]") or "0.0.0.0"
    return f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}"


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, on_ready: Callable[[], None]) -> None:
        super().__init__(config)
        self._on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            self._on_ready()
            sys.stdout.flush()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Treat a signal as a normal exit. Uvicorn's own version raises it again after stopping."""
        in_main_thread = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
        previous = {number: signal.signal(number, self.handle_exit) for number in numbers}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
