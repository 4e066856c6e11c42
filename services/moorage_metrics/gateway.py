"""The gateway's metrics of its own requests."""

import time
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from moorage_metrics.registries import SHORT_SECONDS

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Message, Receive, Send], Awaitable[None]]

REGISTRY = CollectorRegistry()

_METHODS = frozenset(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"])
_OTHER = "other"

_OPEN = Gauge("moorage_gateway_open_requests", "Requests that have not ended, streams included.", registry=REGISTRY)
_REQUESTS = Counter("moorage_gateway_requests", "Requests answered.", ["route", "method", "status"], registry=REGISTRY)
_ANSWERING = Histogram(
    "moorage_gateway_request_seconds",
    "From a request to the start of its answer.",
    ["route"],
    buckets=SHORT_SECONDS,
    registry=REGISTRY,
)


class Measured:
    """ASGI middleware. A request is labelled with its route's template, never with the path that was asked for."""

    def __init__(self, app: App) -> None:
        self._app = app

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began, is_answered = time.monotonic(), False

        def count(status: int) -> None:
            route = getattr(scope.get("route"), "path_format", _OTHER)
            _REQUESTS.labels(route, scope["method"] if scope["method"] in _METHODS else _OTHER, status).inc()
            _ANSWERING.labels(route).observe(time.monotonic() - began)

        async def counting(message: Message) -> None:
            nonlocal is_answered
            if message["type"] == "http.response.start":
                is_answered = True
                count(message["status"])
            await send(message)

        try:
            with _OPEN.track_inprogress():
                await self._app(scope, receive, counting)
        except Exception:
            if not is_answered:
                count(500)
            raise
