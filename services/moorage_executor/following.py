"""Reading the decisions, through any outage of the log."""

from moorage_executor.outage import Outage
from moorage_log.interface import Log, LogError, Reader, Record
from moorage_schemas.topics import Topic

_POLL_SECONDS = 1.0


class Decisions:
    def __init__(self, log: Log, outage: Outage) -> None:
        self._log = log
        self._outage = outage
        self._reader: Reader | None = None
        self._position = 0

    async def skip_to_the_end(self) -> None:
        self._position = await self._outage.outlast(lambda: self._log.end(Topic.DECISIONS))

    async def read(self) -> list[Record]:
        return await self._outage.outlast(self._read)

    async def close(self) -> None:
        reader, self._reader = self._reader, None
        if reader is not None:
            await reader.close()

    async def _read(self) -> list[Record]:
        self._reader = self._reader or await self._log.reader(Topic.DECISIONS, self._position)
        try:
            records = await self._reader.read(_POLL_SECONDS)
        except LogError:
            await self.close()
            raise
        self._position = self._reader.position
        return records
