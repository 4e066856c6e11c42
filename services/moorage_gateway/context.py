"""What the routes share."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, NoReturn

import structlog
from fastapi import Depends, Request

from moorage.client import AsyncClient
from moorage_gateway.callers import Callers
from moorage_gateway.errors import Refused
from moorage_gateway.placements import Placements
from moorage_gateway.privacy import Privacy
from moorage_gateway.relay import Relay
from moorage_gateway.tail import TailedLog
from moorage_journal.chain import JournalError
from moorage_journal.file_log import FileLog
from moorage_log.interface import Log, LogError
from moorage_schemas import limits
from moorage_views.answers import Answers
from moorage_views.metrics import ClusterMetrics

_RETRY_SECONDS = 1.0

logger = structlog.get_logger("moorage.gateway")


class Gateway:
    def __init__(self, log: Log, callers: Callers) -> None:
        self.log = TailedLog(log)
        self.read_only = isinstance(log, FileLog)
        self.callers = callers
        self.answers = Answers(log, lambda message: logger.warning("snapshot passed over", cause=message))
        self.privacy = Privacy(self.answers)
        self.placements = Placements(self.answers)
        self.relay = Relay(self.answers)
        self.metrics = ClusterMetrics(self.answers)
        self.stopping = asyncio.Event()
        self.turns = asyncio.Semaphore(limits.GATEWAY_READS)
        self.slow_turns = asyncio.Semaphore(limits.GATEWAY_READS // 2)  # so that quick reads always find one
        self.streams = 0
        self.is_ready = False
        self.outage: Exception | None = None
        self._client: AsyncClient | None = None

    @property
    def client(self) -> AsyncClient:
        self.check_writable()
        self._client = self._client or AsyncClient(self.log.address, self.log.cluster)
        return self._client

    def check_writable(self) -> None:
        if self.read_only:
            raise Refused(403, "read_only", "this gateway serves an exported journal, which can only be read")

    @contextmanager
    def stream(self) -> Iterator[None]:
        if self.streams >= limits.GATEWAY_STREAMS:
            raise Refused(503, "busy", f"the gateway has {limits.GATEWAY_STREAMS} open streams, which is its limit")
        self.streams += 1
        try:
            yield
        finally:
            self.streams -= 1

    async def follow(self) -> None:
        """Keep up with the log, through any outage, until cancelled."""
        await asyncio.gather(_again_and_again(self._follow_journal), _again_and_again(self.log.follow))

    async def close(self) -> None:
        await self.relay.close()
        await self.metrics.close()
        if self._client:
            await self._client.close()

    async def _follow_journal(self) -> None:
        try:
            step = (await self.answers.view()).step
            self.is_ready, self.outage = True, None
            logger.info("gateway ready", step=step)
            await self.answers.follow()
        except (LogError, JournalError) as error:
            if type(error) is not type(self.outage):
                logger.warning("gateway not ready", cause=str(error))
            self.outage = error
        finally:
            self.is_ready = False


async def _again_and_again(work: Callable[[], Awaitable[object]]) -> NoReturn:
    while True:
        with suppress(LogError, JournalError):  # The follower of the journal tells of them.
            await work()
        await asyncio.sleep(_RETRY_SECONDS)


async def _gateway(request: Request) -> Gateway:
    gateway: Gateway = request.app.state.gateway
    return gateway


GatewayDep = Annotated[Gateway, Depends(_gateway)]
