"""Requests to a gateway. Whatever goes wrong becomes one of the log's errors."""

import os
import ssl
from collections.abc import Mapping
from typing import Any

import httpx
import orjson

from moorage_log.gateway.errors import BadRequest, Declined
from moorage_log.gateway.url import GatewayUrl
from moorage_log.interface import BadSecurity, Denied, LogError, OutOfRange, Unreachable
from moorage_log.security import Security

ANSWER_SECONDS = 60.0

_CONNECT_SECONDS = 10.0
_IDLE_SECONDS = 2.0  # A server closes an idle connection after a few seconds, and a request would race with that.
_TRY_AGAIN = (429, 502, 503, 504)


class Connection:
    def __init__(self, url: GatewayUrl, security: Security) -> None:
        self._url = url
        self._security = security
        self._client: httpx.AsyncClient | None = None

    async def request(
        self, path: str, query: Mapping[str, Any], body: bytes | None = None, seconds: float = ANSWER_SECONDS
    ) -> Any:
        """The JSON value of the answer. With a body it is a POST."""
        self._client = self._client or self._open()
        try:
            response = await self._client.request(
                "GET" if body is None else "POST",
                f"{self._url.address}/v1/{path}",
                params={name: _as_text(value) for name, value in query.items() if value is not None},
                content=body,
                headers={} if body is None else {"Content-Type": "application/json"},
                timeout=httpx.Timeout(seconds, connect=_CONNECT_SECONDS),
            )
        except UnicodeEncodeError as error:
            raise Declined(f"{error.object!r} is not UTF-8, and so names nothing") from None
        except httpx.InvalidURL as error:
            raise BadRequest(f"cannot ask the gateway at {self._url.address}: {error}") from None
        except (httpx.RequestError, ssl.SSLError) as error:
            raise self._lost(error) from None
        try:
            value = orjson.loads(response.content)
        except orjson.JSONDecodeError:
            raise self._not_a_gateway(response) from None
        if response.is_success:
            return value
        if not isinstance(value, dict) or not isinstance(value.get("error"), str):
            raise self._not_a_gateway(response)
        raise self._error(response.status_code, value["error"], value.get("reason"))

    async def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            await client.aclose()

    def _open(self) -> httpx.AsyncClient:
        try:
            return httpx.AsyncClient(
                headers={"Authorization": f"Bearer {self._url.token}"} if self._url.token else {},
                # Loading the system's authorities is slow, and plain HTTP needs none.
                verify=self._security.context() if self._url.uses_tls else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
                trust_env=self._url.uses_tls and not self._url.is_loopback,  # A proxy sees only what TLS hides.
                follow_redirects=False,
                limits=httpx.Limits(keepalive_expiry=_IDLE_SECONDS),
            )
        except (ImportError, ValueError, httpx.InvalidURL):  # Its message could hold the proxy's password.
            raise BadSecurity(
                "the proxy that HTTPS_PROXY or ALL_PROXY names cannot be used; give an HTTP one"
            ) from None

    def _error(self, status: int, message: str, reason: str | None) -> LogError:
        if status == 401:
            return Denied(f"the gateway at {self._url.address} refuses: {message}")
        if status == 403:
            return Denied(message)
        if status in _TRY_AGAIN and reason != "bad_journal":
            return Unreachable(f"the gateway at {self._url.address} cannot answer now: {message}")
        if status == 410:
            return OutOfRange(message)
        return (BadRequest if status in (400, 413, 422) else Declined)(message, status, reason)

    def _not_a_gateway(self, response: httpx.Response) -> LogError:
        said = f"{self._url.address} answers with {response.status_code} {response.reason_phrase}".strip()
        if response.status_code in _TRY_AGAIN:
            return Unreachable(said)  # a proxy in front of it
        if response.is_redirect:
            return LogError(f"{said}, and a token follows no redirect; give the gateway's own address")
        return LogError(f"{said}, and not as a gateway does")

    def _lost(self, error: BaseException) -> LogError:
        gateway = f"the gateway at {self._url.address}"
        if isinstance(error, httpx.TimeoutException):
            return Unreachable(f"{gateway} has not answered in time")
        cause: BaseException | None = error
        said = str(error) or "it hung up"
        while cause is not None:
            if isinstance(cause, ssl.SSLCertVerificationError):
                return Denied(
                    f"the certificate of {gateway} is not trusted: {cause.verify_message}\n"
                    "MOORAGE_TLS_CA_FILE names the authorities to trust."
                )
            if isinstance(cause, ssl.SSLError) and cause.reason:
                said = f"TLS failed ({cause.reason}); does it expect http://, or a client's certificate?"
            elif isinstance(cause, ConnectionError) and cause.errno:
                said = os.strerror(cause.errno)
            cause = cause.__cause__ or cause.__context__
        return Unreachable(f"cannot reach {gateway}: {said}")


def _as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
