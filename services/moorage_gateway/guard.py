"""What every request passes before it reaches a route, so that a route that forgets a check is still closed."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from moorage_gateway.bodies import check_size, declared_size
from moorage_gateway.callers import Callers
from moorage_gateway.errors import Refused
from moorage_gateway.origins import Origins
from moorage_schemas import limits

_PUBLIC_PATHS = "/", "/healthz", "/readyz", "/openapi.json", "/favicon.ico"
_PUBLIC_FOLDER = "/static/"  # the dashboard's files, which hold no data

_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; font-src 'self'; "
        "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
    "referrer-policy": "no-referrer",
    "cache-control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, origins: Origins, callers: Callers) -> None:
        self._app = app
        self._origins = origins
        self._callers = callers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def receive_within_the_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            check_size(received, limits.GATEWAY_BODY_BYTES)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            self._admit(scope)
        except Refused as refused:
            await refused.response()(scope, receive, send_with_headers)
        else:
            await self._app(scope, receive_within_the_limit, send_with_headers)

    def _admit(self, scope: Scope) -> None:
        headers, path = Headers(scope=scope), scope["path"]
        self._origins.check(scope["method"], headers)
        if path not in _PUBLIC_PATHS and not path.startswith(_PUBLIC_FOLDER):
            scope["user"] = self._callers.of(headers)
        check_size(declared_size(headers), limits.GATEWAY_BODY_BYTES)
