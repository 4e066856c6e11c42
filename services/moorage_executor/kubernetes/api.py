"""Requests to the API server, as plain JSON, which are repeated until it answers."""

import asyncio
import os
import ssl
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson
import structlog

from moorage_executor.errors import BadNode, ExecutorError

if TYPE_CHECKING:
    from aiohttp import ClientResponse
    from kubernetes_asyncio.client import Configuration

Json = dict[str, Any]

_PATCH = "application/strategic-merge-patch+json"  # which merges conditions by their type
_CONNECTIONS = 32
_FIRST_PAUSE, _LAST_PAUSE, _LONGEST_ASKED_PAUSE = 0.1, 2.0, 30.0
_SILENT_SECONDS = 90  # The server ends a request by itself after a minute.
_WAKING_SECONDS = 20
_LONGEST_LINE = 4 * 2**20

logger = structlog.get_logger("moorage.executor")


class Refused(ExecutorError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"the API server refused: {message}")
        self.status = status


class Api:
    def __init__(self, kubeconfig: Path | None, configuration: "Configuration") -> None:
        import aiohttp

        self.is_patient = False
        """An address that has never answered is likely to be wrong."""
        self._kubeconfig, self._configuration = kubeconfig, configuration
        self._tls = _tls_of(configuration)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=_CONNECTIONS),
            timeout=aiohttp.ClientTimeout(sock_connect=10, sock_read=_SILENT_SECONDS),
            read_bufsize=_LONGEST_LINE,
        )
        self._lost = aiohttp.ClientError, OSError
        self._is_waiting = False
        self._unreachable_at = -float("inf")
        self._renewing = asyncio.Lock()

    async def close(self) -> None:
        await self._session.close()

    async def call(self, method: str, path: str, body: Json | None = None, **query: Any) -> Json:
        answer: Json = orjson.loads(await self.raw(method, path, body, **query))
        return answer

    async def find(self, path: str) -> Json | None:
        try:
            return await self.call("GET", path)
        except Refused as error:
            if error.status != 404:
                raise
        return None

    async def raw(self, method: str, path: str, body: Json | None = None, **query: Any) -> bytes:
        """A request whose answer was lost is repeated, so each must be safe to repeat."""
        while True:
            try:
                async with await self._open(method, path, body, query) as response:
                    return await response.read()
            except self._lost as error:
                await self._wait(_LAST_PAUSE, str(error))

    async def lines(self, path: str, **query: Any) -> AsyncIterator[Json]:
        """Until the connection ends, for whatever cause."""
        try:
            async with await self._open("GET", path, None, query) as response:
                async for line in response.content:
                    yield orjson.loads(line)
        except (*self._lost, orjson.JSONDecodeError):
            return

    async def _open(self, method: str, path: str, body: Json | None, query: Json) -> "ClientResponse":
        pause = _FIRST_PAUSE
        while True:
            configuration = self._configuration
            try:
                response = await self._send(method, path, body, query)
                if response.status < 400:
                    if self._is_waiting:
                        logger.info("the API server is back")
                    self._is_waiting = False
                    return response
                cause = _message_in(await response.read())
            except self._lost as error:
                self._unreachable_at = time.monotonic()
                await self._wait(pause, str(error) or "it does not answer")
            else:
                asked = response.headers.get("Retry-After", "")
                if response.status == 429:
                    await asyncio.sleep(min(int(asked), _LONGEST_ASKED_PAUSE) if asked.isdecimal() else pause)
                elif not self.is_patient or not self._may_pass(response.status, cause):
                    raise Refused(response.status, cause)
                else:
                    await self._wait(pause, cause)
                if response.status == 401:
                    await self._renew(configuration)
            pause = min(2 * pause, _LAST_PAUSE)

    def _may_pass(self, status: int, cause: str) -> bool:
        """A server that has just started forbids everything, until it has read the roles and the namespaces.

        A webhook can be down for long, and what does not need it must not wait behind what does.
        """
        if "webhook" in cause:
            return False
        is_waking = time.monotonic() < self._unreachable_at + _WAKING_SECONDS and " cannot " in cause
        return status == 401 or status >= 500 or (status == 403 and (is_waking or "not yet ready" in cause))

    async def _send(self, method: str, path: str, body: Json | None, query: Json) -> "ClientResponse":
        configuration = self._configuration
        headers = {"Content-Type": _PATCH if method == "PATCH" else "application/json"}
        headers |= {auth["key"]: auth["value"].strip() for auth in (await configuration.auth_settings()).values()}
        return await self._session.request(
            method,
            f"{configuration.host}{path}",
            params=query,
            data=None if body is None else orjson.dumps(body),
            headers=headers,
            ssl=self._tls,
            server_hostname=configuration.tls_server_name,
            proxy=configuration.proxy,
        )

    async def _wait(self, seconds: float, cause: str) -> None:
        if not self.is_patient:
            raise ExecutorError(f"cannot reach the API server at {self._configuration.host}: {cause}")
        if not self._is_waiting:
            logger.warning("waiting for the API server; pods run on", cause=cause)
        self._is_waiting = True
        await asyncio.sleep(seconds)

    async def _renew(self, refused: "Configuration") -> None:
        async with self._renewing:
            if self._configuration is refused:
                try:
                    renewed = await _load(self._kubeconfig)
                    self._configuration, self._tls = renewed, _tls_of(renewed)
                except (BadNode, OSError) as error:  # It may be half written.
                    logger.warning("cannot read new credentials", cause=str(error))


@asynccontextmanager
async def connect(kubeconfig: Path | None) -> AsyncIterator[Api]:
    api = Api(kubeconfig, await _load(kubeconfig))
    try:
        yield api
    finally:
        await api.close()


async def _load(kubeconfig: Path | None) -> "Configuration":
    try:
        from kubernetes_asyncio import client, config
    except ImportError:
        raise BadNode("Kubernetes needs an extra: pip install 'moorage[kubernetes]'") from None
    configuration = client.Configuration()
    path = kubeconfig or os.environ.get("KUBECONFIG")
    try:
        if not path and "KUBERNETES_SERVICE_HOST" in os.environ:
            config.load_incluster_config(configuration)
        else:
            await config.load_kube_config(path and str(path), client_configuration=configuration, persist_config=False)
    except Exception as error:  # The loader lets out whatever a bad file causes. YAML's own message quotes the file.
        cause = error if isinstance(error, config.ConfigException | OSError) else "it is not laid out as one"
        raise BadNode(f"cannot use the kubeconfig {path or '~/.kube/config'}: {cause}") from None
    return configuration


def _tls_of(configuration: "Configuration") -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=configuration.ssl_ca_cert)
    if configuration.cert_file:
        context.load_cert_chain(configuration.cert_file, configuration.key_file)
    if not configuration.verify_ssl:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def _message_in(body: bytes) -> str:
    try:
        return str(orjson.loads(body)["message"])
    except (orjson.JSONDecodeError, KeyError, TypeError):
        return body[:200].decode(errors="replace").strip()
