"""Running a gateway until it is told to stop."""

import asyncio
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import structlog
import uvicorn

from moorage_gateway.app import app_for
from moorage_gateway.callers import Callers
from moorage_gateway.connections import Connection
from moorage_gateway.context import Gateway
from moorage_gateway.listening import is_on_loopback
from moorage_gateway.options import GatewayOptions
from moorage_gateway.origins import Origins
from moorage_log.interface import Log
from moorage_metrics.gateway import REGISTRY
from moorage_metrics.server import metrics_served
from moorage_schemas import limits

_DRAIN_SECONDS = 3

logger = structlog.get_logger("moorage.gateway")


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """They are the command's."""
        yield


async def run_gateway(
    log: Log, listener: socket.socket, options: GatewayOptions, stop: asyncio.Event, on_serving: Callable[[], None]
) -> None:
    is_local = is_on_loopback(listener)
    gateway = Gateway(log, Callers(options.tokens, options.require_token or not is_local))
    if gateway.read_only:
        await gateway.answers.view()  # A file that is no journal will not become one.
    if not is_local and not options.certificate:
        logger.warning("tokens cross the network in clear text, unless a proxy adds TLS; see --certificate")
    names = [options.host] if is_local else [options.host, socket.gethostname(), socket.getfqdn()]
    server = _Server(
        uvicorn.Config(
            app_for(gateway, Origins(names, options.allowed_hosts)),
            http=Connection,
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            limit_concurrency=limits.GATEWAY_CONNECTIONS,
            timeout_graceful_shutdown=_DRAIN_SECONDS,
            ssl_certfile=options.certificate,
            ssl_keyfile=options.key,
        )
    )
    serving = asyncio.create_task(server.serve([listener]))
    others = [asyncio.create_task(gateway.follow()), asyncio.create_task(stop.wait())]
    try:
        with metrics_served(options.metrics_host, options.metrics_port, REGISTRY, gateway.metrics):
            on_serving()
            done, _ = await asyncio.wait([serving, *others], return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        gateway.stopping.set()
        server.should_exit = True
        await asyncio.wait([serving])
        for task in others:
            task.cancel()
        await asyncio.wait(others)
        await gateway.close()
