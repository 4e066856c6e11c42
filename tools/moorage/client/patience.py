"""Reading a log through an outage: wait, say so once, and go on."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

from moorage_log.interface import Log, Outgoing, Reader, Record, Unreachable, Writer
from moorage_schemas.topics import Topic

if TYPE_CHECKING:
    from moorage_log.gateway import GatewayLog

_RETRY_SECONDS = 0.5

# Unless the program has set up logging, a warning goes to standard error as it is.
logger = logging.getLogger("moorage.client")

T = TypeVar("T")


class PatientLog:
    """A log whose reads outlast an outage. Its writes do not, since one that fails may have been stored.

    A log that has never answered is not waited for: its address is more likely wrong.
    """

    def __init__(self, log: Log) -> None:
        self.address = log.address
        self._log = log
        self._has_answered = False
        self._is_out = False

    @property
    def cluster(self) -> str:
        return self._log.cluster

    async def outlast(self, call: Callable[[], Awaitable[T]]) -> T:
        while True:
            try:
                return await self.watch(call())
            except Unreachable as error:
                await self.sit_out(error, _RETRY_SECONDS)

    async def watch(self, call: Awaitable[T], ends_outage: bool = False) -> T:
        result = await call
        self._has_answered = True
        if ends_outage and self._is_out:
            logger.warning("moorage: the log answers again")
            self._is_out = False
        return result

    async def sit_out(self, error: Unreachable, seconds: float) -> None:
        if not self._has_answered:
            raise error
        if not self._is_out:
            logger.warning("moorage: waiting for the log: %s", error)
            self._is_out = True
        await asyncio.sleep(seconds)

    async def start(self, topic: Topic) -> int:
        return await self.outlast(lambda: self._log.start(topic))

    async def end(self, topic: Topic) -> int:
        return await self.outlast(lambda: self._log.end(topic))

    async def reader(self, topic: Topic, offset: int) -> Reader:
        return _PatientReader(self, await self.outlast(lambda: self._log.reader(topic, offset)))

    async def ask(self, question: str, **parameters: Any) -> Any:
        """Only a gateway can be asked."""
        gateway = cast("GatewayLog", self._log)
        return await self.outlast(lambda: gateway.ask(question, **parameters))

    async def append(self, records: Sequence[Outgoing]) -> list[int]:
        return await self.watch(self._log.append(records))

    async def prepare(self) -> None:
        await self._log.prepare()

    async def writer(self) -> Writer:
        return await self._log.writer()

    async def close(self) -> None:
        await self._log.close()


class _PatientReader:
    def __init__(self, log: PatientLog, reader: Reader) -> None:
        self._log = log
        self._reader = reader

    @property
    def position(self) -> int:
        return self._reader.position

    async def read(self, timeout: float) -> list[Record]:
        try:
            # Only a read ends an outage: a broker that is starting answers other requests well before it has records.
            return await self._log.watch(self._reader.read(timeout), ends_outage=True)
        except Unreachable as error:
            await self._log.sit_out(error, min(timeout, _RETRY_SECONDS))
            return []

    async def close(self) -> None:
        await self._reader.close()
