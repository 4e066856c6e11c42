"""The faults. Each returns once the cluster answers again; what it killed may still be starting."""

import asyncio
import random
import signal
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager
from typing import TypeVar

from .brokers import BROKERS, LocalKafka
from .load import Load
from .services import FRAIL_LEASE, FRAIL_NODE, Service, Services

# How many of each a round has. Those that must wait out a timeout are the rarest.
ROUND = {
    "kill-leader": 7,
    "kill-standby": 2,
    "term-leader": 2,
    "pause-leader": 7,
    "freeze-leader": 1,
    "kill-executor": 8,
    "pause-executor": 6,
    "lapse-lease": 1,
    "kill-broker": 6,
}

_RECOVERY_SECONDS = 120
_MOST_DEATHS = 10
_LONGEST_PAUSE = 0.5
_LONGEST_FREEZE = 9  # longer than a scheduler's session

T = TypeVar("T")


class Stuck(Exception):
    """The cluster did not recover."""


def sequence(seed: int, kinds: list[str]) -> Iterator[str]:
    """Every kind once, so that a short run has them all, and then shuffled rounds."""
    draw = random.Random(f"faults {seed}")
    yield from draw.sample(kinds, len(kinds))
    cards = [kind for kind in kinds for _ in range(ROUND[kind])]
    while True:
        yield from draw.sample(cards, len(cards))


class Faults:
    def __init__(self, seed: int, services: Services, load: Load, kafka: LocalKafka | None) -> None:
        self.deaths: list[str] = []  # that no fault caused
        self._random = random.Random(f"victims {seed}")
        self._services = services
        self._load = load
        self._kafka = kafka
        self._broker_returning: asyncio.Task[None] | None = None

    async def strike(self, kind: str) -> float:
        """The seconds that it took, without the wait for the broker that was killed before."""
        if kind == "kill-broker" and self._broker_returning is not None:
            await self._broker_returning
        began = time.monotonic()
        fault: Callable[[], Awaitable[None]] = getattr(self, f"_{kind.replace('-', '_')}")
        await fault()
        await self._await_answer()
        return time.monotonic() - began

    async def settle(self) -> None:
        if self._broker_returning is not None:
            await self._broker_returning
        await self.until(lambda: all(map(self._services.has_joined, self._services.executors)), "all nodes to join")

    async def until(self, condition: Callable[[], T | None], what: str) -> T:
        deadline = time.monotonic() + _RECOVERY_SECONDS
        while not (value := condition()):
            if time.monotonic() > deadline:
                raise Stuck(f"waited {_RECOVERY_SECONDS} s in vain for {what}")
            self._revive()
            await asyncio.sleep(0.02)
        return value

    async def _kill_leader(self) -> None:
        await self._restart(await self._leader(), signal.SIGKILL)

    async def _term_leader(self) -> None:
        await self._restart(await self._leader(), signal.SIGTERM)

    async def _kill_standby(self) -> None:
        leader = await self._leader()
        others = [scheduler for scheduler in self._services.schedulers if scheduler is not leader]
        await self._restart(self._random.choice(others), signal.SIGKILL)

    async def _pause_leader(self) -> None:
        async with _stopped(await self._leader()):
            await asyncio.sleep(self._random.uniform(0, _LONGEST_PAUSE))

    async def _freeze_leader(self) -> None:
        """Until another leads. None can if it froze while it held SQLite's write lock."""
        leader = await self._leader()
        async with _stopped(leader):
            deadline = time.monotonic() + _LONGEST_FREEZE
            await self.until(lambda: self._services.leader() is not leader or time.monotonic() > deadline, "a leader")

    async def _kill_executor(self) -> None:
        await self._restart(await self._executor(), signal.SIGKILL)

    async def _pause_executor(self) -> None:
        async with _stopped(await self._executor()):
            await asyncio.sleep(self._random.uniform(0, _LONGEST_PAUSE))

    async def _lapse_lease(self) -> None:
        await self.until(lambda: self._services.has_joined(FRAIL_NODE), f"{FRAIL_NODE} to join")
        async with _stopped(self._services.executors[FRAIL_NODE]):
            await asyncio.sleep(FRAIL_LEASE + 0.5)

    async def _kill_broker(self) -> None:
        """Other faults go on while it returns."""
        assert self._kafka is not None
        number = self._random.randint(1, BROKERS)
        await self._kafka.kill(number)
        self._broker_returning = asyncio.create_task(_bring_back(self._kafka, number))

    async def _leader(self) -> Service:
        return await self.until(self._services.leader, "a leader")

    async def _executor(self) -> Service:
        """Now and then one that is still starting."""
        node = self._random.choice(list(self._services.executors))
        if self._random.random() < 0.8:
            await self.until(lambda: self._services.has_joined(node), f"{node} to join")
        return self._services.executors[node]

    async def _restart(self, service: Service, number: signal.Signals) -> None:
        await asyncio.sleep(self._random.uniform(0, 0.2))  # Else it would always strike just after a commit.
        self._revive()
        status = await asyncio.to_thread(service.end, number)
        if number == signal.SIGTERM and status != 0:
            self.deaths.append(f"{service.name} ended with {status} after SIGTERM")
        service.start()

    async def _await_answer(self) -> None:
        try:
            id = await asyncio.wait_for(self._load.probe(), _RECOVERY_SECONDS)
        except TimeoutError:
            raise Stuck(f"the log took no event for {_RECOVERY_SECONDS} s") from None
        await self.until(lambda: id in self._load.answered, f"the answer to {id}")

    def _revive(self) -> None:
        for service in self._services.all:
            if (status := service.process.poll()) is not None:
                last_words = service.output.read_text().strip().rpartition("\n")[2]
                self.deaths.append(f"{service.name} ended by itself with status {status}: {last_words}")
                if len(self.deaths) >= _MOST_DEATHS:
                    raise Stuck("services keep ending by themselves")
                service.start()


@asynccontextmanager
async def _stopped(service: Service) -> AsyncIterator[None]:
    service.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        service.process.send_signal(signal.SIGCONT)


async def _bring_back(kafka: LocalKafka, number: int) -> None:
    await kafka.restart(number)
    deadline = time.monotonic() + _RECOVERY_SECONDS
    while not await kafka.is_whole():
        if time.monotonic() > deadline:
            raise Stuck(f"broker {number} was not in sync after {_RECOVERY_SECONDS} s")
        await asyncio.sleep(0.2)
