"""Noticing that Kafka holds up heartbeats while their topic can still be read to its end.

That is so while too few of its replicas are in sync, or while one that counts as in sync has stalled. Every node then
seems to have fallen silent.
"""

import asyncio
from typing import NoReturn

import structlog

from moorage_log.interface import LogError, Unreachable
from moorage_log.kafka.log import KafkaLog
from moorage_schemas.topics import Topic

_LOOK_SECONDS = 1.0

logger = structlog.get_logger()


class Blockage:
    def __init__(self, log: KafkaLog) -> None:
        self.holds = False
        self._log = log
        self._received = 0  # the end of what the partition's leader had at the last look
        self._said: str | None = None

    async def watch(self) -> NoReturn:
        while True:
            try:
                cause = await self._cause()
            except LogError as error:  # A broker that will not tell must not keep lost nodes for ever.
                self.holds = isinstance(error, Unreachable)
            else:
                if cause and cause != self._said:
                    logger.warning("no lease lapses for now", topic=self._log.names[Topic.NODES], cause=cause)
                self.holds, self._said = cause is not None, cause
            await asyncio.sleep(_LOOK_SECONDS)

    async def _cause(self) -> str | None:
        if await self._log.lacks_replicas(Topic.NODES):
            return "fewer of its replicas are in sync than min.insync.replicas"
        earlier, (replicated, self._received) = self._received, await self._log.replication(Topic.NODES)
        return "one of its replicas has stalled" if replicated < earlier else None
