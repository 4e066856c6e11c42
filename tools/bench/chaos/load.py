"""The steady load, and a record of what was sent that does not come from Moorage."""

import asyncio
import random
from pathlib import Path
from typing import Any, NoReturn

from moorage import AsyncClient, LogError

from .services import STEADY_NODES

Event = dict[str, Any]

_RECORD = 'echo "$MOORAGE_TASK" >> ran'
_TICK_SECONDS = 0.2
_BACKLOG = 200  # unfinished jobs; beyond them a slow machine would only measure its own queue


class Load:
    def __init__(self, client: AsyncClient, seed: int, rate: float, folder: Path) -> None:
        self.acknowledged: set[str] = set()
        self.exit_codes: dict[str, int] = {}  # of each job's tasks
        self.finished: set[str] = set()
        self.running: set[str] = set()
        self.answered: set[str] = set()
        self.ran = folder / "ran"
        self._client = client
        self._random = random.Random(f"load {seed}")
        self._rate = rate
        self._folder = folder
        self._keep_running = folder / "keep-running"
        self._ids = 0
        self.stopping = False

    async def start_long_jobs(self) -> list[str]:
        """One on each steady node, which has to live through the whole run."""
        self._keep_running.touch()
        script = f"while [ -e {self._keep_running.name} ]; do sleep 1; done"
        jobs = [
            self._job(f"long-{node}", script, 0) | {"selector": {"name": node}, "preemptible": False}
            for node in STEADY_NODES
        ]
        await self.post(jobs)
        return [str(job["job"]) for job in jobs]

    def end_long_jobs(self) -> None:
        self._keep_running.unlink(missing_ok=True)

    async def flow(self) -> None:
        owed = 0.0
        while not self.stopping:
            await asyncio.sleep(_TICK_SECONDS)
            count, owed = divmod(owed + self._rate * _TICK_SECONDS, 1)
            if len(self.exit_codes) - len(self.finished) < _BACKLOG:
                await self.post([self._next_event() for _ in range(int(count))])

    async def probe(self) -> str:
        """The id of a new event that changes nothing."""
        await self.post([event := self._refused_event()])
        return str(event["id"])

    async def post(self, events: list[Event]) -> None:
        """As a careful producer does: again, with the same ids, until they are acknowledged."""
        while True:
            try:
                self.acknowledged.update(await self._client.post(events))
                return
            except LogError:
                await asyncio.sleep(_TICK_SECONDS)

    async def watch(self) -> NoReturn:
        """Only to know when to go on. The audit reads the decisions afresh."""
        async for decision in self._client.decisions(follow=True):
            match decision.model_dump():
                case {"type": "accept" | "reject", "id": str(id)}:
                    self.answered.add(id)
                case {"type": "running", "job": job}:
                    self.running.add(job)
                case {"type": "finish", "job": job}:
                    self.finished.add(job)
        raise AssertionError("following the decisions has ended")

    def _next_event(self) -> Event:
        draw = self._random
        if draw.random() < 0.1:
            return self._refused_event()
        seconds, exit_code = draw.choice([0, 0, 0.2, 1]), draw.choice([0, 0, 0, 7])
        job = self._job(f"job-{self._ids}", f"sleep {seconds}", exit_code)
        return job | {"count": draw.choice([1, 1, 1, 3]), "priority": draw.choice([0, 0, 0, 1])}

    def _job(self, name: str, script: str, exit_code: int) -> Event:
        self.exit_codes[name] = exit_code
        run = {"command": f"{_RECORD}; {script}; exit {exit_code}", "workdir": str(self._folder)}
        return {"type": "job.submitted", "id": self._id(), "job": name, "resources": {"cpu": 1}, "grace": 1, "run": run}

    def _refused_event(self) -> Event:
        return {"type": "job.cancelled", "id": self._id(), "job": "no-such-job"}

    def _id(self) -> str:
        self._ids += 1
        return f"event-{self._ids}"
