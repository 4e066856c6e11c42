"""The three brokers of a run, through `deploy/local-kafka`."""

import asyncio
import sys
from pathlib import Path

from aiokafka.protocol.metadata import MetadataRequest

from moorage_log.interface import Unreachable
from moorage_log.kafka.brokers import Brokers
from moorage_log.security import Security

BROKERS = 3

_LAUNCHER = Path(__file__).resolve().parents[3] / "deploy" / "local-kafka"


class LocalKafka:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.address = ""

    async def start(self) -> None:
        self.address = await self._launcher("start", "--brokers", str(BROKERS), "--port", "0")

    async def kill(self, number: int) -> None:
        await self._launcher("kill", "--broker", str(number))

    async def restart(self, number: int) -> None:
        await self._launcher("start", "--broker", str(number))

    async def close(self) -> None:
        await self._launcher("kill")

    async def is_whole(self) -> bool:
        """Whether every partition is in sync on all brokers, so that the next may be killed."""
        brokers = Brokers(self.address.removeprefix("kafka://").split(","), Security())
        try:
            reply = await brokers.retrying("list the topics", lambda: brokers.ask_any(MetadataRequest(None)))
        except Unreachable:
            return False
        finally:
            await brokers.close()
        return all(len(in_sync) == BROKERS for *_, parts in reply.topics for _, _, _, _, in_sync, *_ in parts)

    async def _launcher(self, *arguments: str) -> str:
        pipe = asyncio.subprocess.PIPE
        command = [sys.executable, str(_LAUNCHER), *arguments, "--dir", str(self._folder)]
        process = await asyncio.create_subprocess_exec(*command, stdout=pipe, stderr=pipe)
        output, errors = await process.communicate()
        if process.returncode:
            raise RuntimeError(errors.decode())
        return output.decode().strip()
