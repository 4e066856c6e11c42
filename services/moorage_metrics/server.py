"""A port that serves `/metrics`. It has threads of its own, so it answers even while a service's loop is stuck."""

import socket
import socketserver
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib.metadata import version
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

import structlog
from prometheus_client import CollectorRegistry, Info, Metric, ProcessCollector, generate_latest
from prometheus_client.registry import Collector

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_served: list[Collector] = []

logger = structlog.get_logger()


class Families(list[Metric]):
    """Metrics that were collected already."""

    def collect(self) -> Iterable[Metric]:
        return self


def exposition(*sources: Collector) -> bytes:
    """With the metrics of the process."""
    return generate_latest(Families(family for source in (_of_the_process(), *sources) for family in source.collect()))


def is_served(source: Collector) -> bool:
    """For a metric that takes work to measure."""
    return source in _served


@contextmanager
def metrics_served(host: str, port: int | None, *sources: Collector) -> Iterator[None]:
    """Without a port, nothing listens."""
    if port is None:
        yield
        return
    try:
        server = _Server(host, port, sources)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise OSError(
            f"cannot serve metrics on {host}:{port}: {cause}; see --metrics-port and --metrics-host"
        ) from None
    threading.Thread(target=server.serve_forever, args=(0.1,), name="metrics", daemon=True).start()
    _served.extend(sources)
    logger.info("serving metrics", url=server.url)
    try:
        yield
    finally:
        for source in sources:
            _served.remove(source)
        server.shutdown()
        server.server_close()


@cache
def _of_the_process() -> Collector:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    Info("moorage_build", "The release that runs.", registry=registry).info({"version": version("moorage")})
    return registry


class _Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, host: str, port: int, sources: Iterable[Collector]) -> None:
        self.address_family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        super().__init__(address, _Handler)  # type: ignore[arg-type]
        bound, port = self.socket.getsockname()[:2]
        self.sources = sources
        self.is_local = _is_loopback(bound)
        self.url = f"http://[{bound}]:{port}/metrics" if ":" in bound else f"http://{bound}:{port}/metrics"


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10

    def handle(self) -> None:
        with suppress(ConnectionError):  # The scraper has given up.
            super().handle()

    def do_GET(self) -> None:
        # A web page whose name was pointed at this machine sends that name.
        if self.server.is_local and not _is_loopback(_host_in(self.headers.get("Host", "localhost"))):
            self._answer(HTTPStatus.FORBIDDEN, b"ask for localhost, or serve another --metrics-host\n")
        elif self.path.partition("?")[0] != "/metrics":
            self._answer(HTTPStatus.NOT_FOUND, b"the metrics are at /metrics\n")
        else:
            self._answer(HTTPStatus.OK, exposition(*self.server.sources))

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _answer(self, status: HTTPStatus, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", CONTENT_TYPE)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def _host_in(header: str) -> str:
    try:
        return urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return ""


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
