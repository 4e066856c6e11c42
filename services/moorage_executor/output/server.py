"""Serves pieces of output. It has threads of its own, so that neither a slow disk nor a caller holds up a heartbeat."""

import socket
import socketserver
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

import structlog
from pydantic import ValidationError

from moorage_executor.errors import ExecutorError
from moorage_executor.output import messages
from moorage_executor.output.pieces import Piece, read_piece
from moorage_schemas import limits

_REQUEST_BYTES = 64 * 1024
_SILENT_SECONDS = 5.0

logger = structlog.get_logger("moorage.executor")

ReadPieces = Callable[[messages.Request, int], Mapping[int, Piece]]  # so many bytes of each


def in_files(log_of: Callable[[int, str, int], Path]) -> ReadPieces:
    """`log_of` takes the task, its job and that one's uid."""

    def read(request: messages.Request, most: int) -> dict[int, Piece]:
        # A link that a task has left in the place of its log must not lead to another file.
        return {
            task: piece
            for task, offset in request.offsets.items()
            if (piece := read_piece(log_of(task, request.job, request.uid), offset, most, follow_links=False))
        }

    return read


class OutputServer(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, host: str, port: int, node: str | None, secret: bytes) -> None:
        """Raises `OSError`. Callers wait from now on, and are answered while it is `serving`. No node means all."""
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), _Handler)
        self.port: int = self.server_address[1]
        self.secret = secret
        self._node = node
        self._turns = threading.BoundedSemaphore(limits.OUTPUT_CONNECTIONS)

    @contextmanager
    def serving(self, origin: str, read: ReadPieces) -> Iterator[None]:
        self._origin, self._read = origin, read
        ended = threading.Event()

        def serve() -> None:
            while not ended.is_set():
                with suppress(OSError, ValueError):  # The socket has just been closed.
                    self.handle_request()

        threading.Thread(target=serve, name="moorage-output", daemon=True).start()
        try:
            yield
        finally:
            ended.set()
            with suppress(OSError):
                self.socket.shutdown(socket.SHUT_RDWR)
            self.server_close()

    def answer(self, body: bytes) -> tuple[HTTPStatus, bytes]:
        """To a request that is signed."""
        try:
            request = messages.Request.model_validate_json(body)
        except ValidationError:
            return HTTPStatus.BAD_REQUEST, b"it cannot read the request; are both of the same release?"
        if not abs(time.time() - request.time) <= messages.FRESH_SECONDS:
            return HTTPStatus.FORBIDDEN, b"its clock and the gateway's are more than five minutes apart"
        if (request.origin, request.node) != (self._origin, self._node or request.node):
            return HTTPStatus.MISDIRECTED_REQUEST, b"the executor of another node or cluster answers there"
        most = min(request.most, limits.OUTPUT_BYTES // max(len(request.offsets), 1))
        try:
            return HTTPStatus.OK, messages.dump_pieces(self._read(request, most))
        except ExecutorError as error:
            return HTTPStatus.BAD_GATEWAY, str(error).encode()

    def process_request(self, request: Any, client_address: Any) -> None:
        """Callers must not use up the files and threads that tasks are launched with."""
        if self._turns.acquire(blocking=False):
            super().process_request(request, client_address)
        else:
            self.shutdown_request(request)

    def process_request_thread(self, request: Any, client_address: Any) -> None:
        try:
            super().process_request_thread(request, client_address)
        finally:
            self._turns.release()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # That is a caller who has hung up.
            logger.exception("cannot serve output")


class _Handler(BaseHTTPRequestHandler):
    server: OutputServer
    timeout = _SILENT_SECONDS
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if self.path != messages.PATH:
            self.send_error(HTTPStatus.NOT_FOUND)
        elif not (length.isascii() and length.isdigit() and len(length) < 10 and int(length) <= _REQUEST_BYTES):
            self.send_error(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        else:
            self._answer(self.rfile.read(int(length)), self.headers.get(messages.SIGNATURE_HEADER, ""))

    def _answer(self, body: bytes, signature: str) -> None:
        if not messages.is_signed(signature, self.server.secret, body):
            self.send_error(HTTPStatus.UNAUTHORIZED)
            return
        status, answer = self.server.answer(body)
        self.send_response(status)
        self.send_header("Content-Length", str(len(answer)))
        self.send_header(messages.SIGNATURE_HEADER, messages.signature(self.server.secret, answer, signature))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, format: str, *args: Any) -> None:
        """A follower asks twice a second."""
