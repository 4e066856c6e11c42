"""Running a gateway: as a command of its own, or as the child of `up`."""

import asyncio
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

import structlog

from moorage.cli.gateway_options import as_flags
from moorage.cli.signals import begin_service
from moorage.client.requests import login_name
from moorage_gateway.child import end_with_parent, keep_serving
from moorage_gateway.listening import listen
from moorage_gateway.options import BadOption, GatewayOptions
from moorage_gateway.tokens import lasting_admin_token
from moorage_log.address import open_log, refuse_gateway
from moorage_log.interface import Log

logger = structlog.get_logger("moorage.gateway")


async def serve_gateway(
    address: str | None, cluster: str, journal: Path | None, options: GatewayOptions, socket_of_up: int | None
) -> None:
    signals = begin_service()
    if socket_of_up is not None:
        end_with_parent()
    if journal is None:
        refuse_gateway(address, "gateway")
    from moorage_gateway.service import run_gateway
    from moorage_journal.file_log import FileLog

    def greet() -> None:
        print(f"The gateway is at {options.url(listener)}", flush=True)

    log: Log = open_log(address, cluster) if journal is None else FileLog(journal, cluster)
    try:
        with listen(options) if socket_of_up is None else socket.socket(fileno=socket_of_up) as listener:
            await run_gateway(log, listener, options, signals.stop, greet)
    finally:
        await log.close()


@asynccontextmanager
async def gateway_beside(log: Log, options: GatewayOptions | None) -> AsyncIterator[str | None]:
    """Gives the dashboard's address, with an admin's token in it."""
    with ExitStack() as held:
        if options is None or (token := _admin_token(options)) is None:
            yield None
            return
        listener = held.enter_context(listen(options, any_port_will_do=True))
        # -P: a file in the working folder must not stand in for a module.
        command = [sys.executable, "-P", "-m", "moorage", "gateway", f"--socket-of-up={listener.fileno()}"]
        command += [f"--log={log.address}", f"--cluster={log.cluster}", *as_flags(options)]
        serving = asyncio.create_task(keep_serving(listener, command))
        try:
            yield f"{options.url(listener)}/#token={token}"
        finally:
            serving.cancel()
            await asyncio.wait([serving])


def _admin_token(options: GatewayOptions) -> str | None:
    try:
        return lasting_admin_token(options.tokens, login_name() or "admin")
    except (OSError, BadOption) as error:
        if options.port is not None:
            raise
        # Jobs can run without one, as they must where there is no home folder.
        logger.warning("there is no gateway, since its token cannot be kept; see --tokens", cause=str(error))
        return None
