"""Real services on a real log, each cluster new."""

import asyncio
import os
import subprocess
import sys
import time
import uuid
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import orjson
import psutil

from moorage_log.address import open_log
from moorage_log.interface import Outgoing
from moorage_schemas.topics import Topic, topic_of

from .driving import Event, WrongOutcome

ROOT = Path(__file__).resolve().parents[3]
SCHEDULER, NO_ENGINE = ("moorage", "scheduler"), ("tools.bench.speed.no_engine",)

_PATIENCE_SECONDS = 600
_APPENDED_AT_ONCE = 2000


@contextmanager
def local_kafka(folder: Path) -> Iterator[str]:
    launcher = sys.executable, ROOT / "deploy" / "local-kafka"
    try:
        yield subprocess.check_output([*launcher, "start", "--dir", folder, "--port", "0"], text=True).split()[-1]
    finally:
        subprocess.run([*launcher, "kill", "--dir", folder], check=False, capture_output=True)


def records_of(events: Iterable[Event]) -> list[Outgoing]:
    return [Outgoing(topic_of(event["type"]), None, orjson.dumps(event)) for event in events]


class Site:
    def __init__(self, folder: Path, kafka: str | None) -> None:
        """Without a broker's address, it is on SQLite."""
        self.cluster = f"bench-{uuid.uuid4().hex[:8]}"
        self.folder = folder / self.cluster
        self.folder.mkdir()
        self.log = open_log(kafka or str(self.folder / "log.sqlite"), self.cluster)

    async def __aenter__(self) -> "Site":
        await self.log.prepare()
        self._reader = await self.log.reader(Topic.DECISIONS, 0)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._reader.close()
        await self.log.close()

    @asynccontextmanager
    async def running(self, *command: str, says: str = "leading") -> AsyncIterator[psutil.Process]:
        """From the moment that it has said this."""
        environment = {name: value for name, value in os.environ.items() if not name.startswith("MOORAGE_")}
        environment |= {"MOORAGE_LOG": self.log.address, "MOORAGE_CLUSTER": self.cluster}
        environment |= {"XDG_STATE_HOME": str(self.folder), "MOORAGE_ALLOW_ROOT": "1"}
        said = self.folder / f"{uuid.uuid4().hex}.log"
        with said.open("wb") as file:
            process = await asyncio.create_subprocess_exec(
                sys.executable, "-m", *command, env=environment, cwd=ROOT, stdout=file, stderr=file
            )
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                while says not in said.read_text():
                    if process.returncode is not None:
                        raise WrongOutcome(said.read_text())
                    await asyncio.sleep(0.002)
            yield psutil.Process(process.pid)
        finally:
            if process.returncode is None:
                process.terminate()
            await process.wait()

    async def append(self, events: Iterable[Event]) -> None:
        rest = iter(events)
        while some := records_of(islice(rest, _APPENDED_AT_ONCE)):
            await self.log.append(some)

    async def decisions(self) -> list[bytes]:
        """The next, as soon as there are any."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not (records := await self._reader.read(1.0)):
            if time.monotonic() > deadline:
                raise WrongOutcome(f"no decision came for {_PATIENCE_SECONDS} s")
        return [record.value for record in records]

    async def count(self, kind: str, number: int) -> None:
        opening = b'{"type":"%b"' % kind.encode()
        while number > 0:
            number -= sum(decision.startswith(opening) for decision in await self.decisions())

    async def settle(self, events: Iterable[Event]) -> list[dict[str, Any]]:
        """Returns the decisions up to the step that has taken the last of them."""
        await self.append(events := list(events))
        topics = {topic_of(event["type"]) for event in events}
        # Each topic gets an event that changes nothing, but is answered.
        markers = {Topic.JOBS: "job.cancelled", Topic.NODES: "node.uncordoned", Topic.QUOTAS: "queue.removed"}
        marks = [{"type": markers[topic], markers[topic].partition(".")[0]: "none"} for topic in topics]
        await self.append(marks)
        made, awaited = [], len(marks)
        while awaited:
            for decision in map(orjson.loads, await self.decisions()):
                if decision["type"] == "reject" and '"none"' in decision["message"]:
                    awaited -= 1
                else:
                    made.append(decision)
        return made
