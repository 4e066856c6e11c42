"""The executor's events on their way to the log: in order, in batches, and kept until they are stored."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NoReturn

import orjson

from moorage_executor.backend import Ending
from moorage_executor.outage import Outage
from moorage_log.interface import Log, Outgoing
from moorage_schemas.topics import topic_of

_TASKS_PER_EVENT = 10_000  # The longest ids then still fit into an event.


@dataclass
class _Reports:
    """Reports that follow each other. They can be merged, as long as no task's end overtakes its start."""

    started: list[int] = field(default_factory=list)
    ended: dict[Ending, list[int]] = field(default_factory=dict)

    def events(self) -> Iterator[dict[str, Any]]:
        kinds = [({"type": "tasks.started"}, self.started)]
        kinds += [({"type": "tasks.ended", **ending._asdict()}, tasks) for ending, tasks in self.ended.items()]
        for fields, tasks in kinds:
            given = {name: value for name, value in fields.items() if value is not None}
            for first in range(0, len(tasks), _TASKS_PER_EVENT):
                yield given | {"tasks": tasks[first : first + _TASKS_PER_EVENT]}


class Outbox:
    def __init__(self, log: Log, outage: Outage) -> None:
        self._log = log
        self._outage = outage
        self._waiting: list[dict[str, Any] | _Reports] = []
        self._has_work = asyncio.Event()
        self._all_stored = asyncio.Event()
        self._all_stored.set()

    @property
    def is_empty(self) -> bool:
        return self._all_stored.is_set()

    def send(self, event: dict[str, Any]) -> None:
        self._add(event)

    def send_once(self, event: dict[str, Any]) -> None:
        """For an event that says nothing new while an equal one still waits."""
        if event not in self._waiting:
            self._add(event)

    def report_started(self, task: int) -> None:
        self._reports().started.append(task)

    def report_ended(self, task: int, ending: Ending) -> None:
        self._reports().ended.setdefault(ending, []).append(task)

    async def emptied(self) -> None:
        await self._all_stored.wait()

    async def run(self) -> NoReturn:
        while True:
            await self._has_work.wait()
            self._has_work.clear()
            batch, self._waiting = self._waiting, []
            events = [event for item in batch for event in (item.events() if isinstance(item, _Reports) else [item])]
            await self._store([Outgoing(topic_of(event["type"]), None, orjson.dumps(event)) for event in events])
            if not self._waiting:
                self._all_stored.set()

    def _add(self, item: dict[str, Any] | _Reports) -> None:
        self._waiting.append(item)
        self._all_stored.clear()
        self._has_work.set()

    def _reports(self) -> _Reports:
        if self._waiting and isinstance(last := self._waiting[-1], _Reports):
            return last
        self._add(reports := _Reports())
        return reports

    async def _store(self, records: list[Outgoing]) -> None:
        """A failed append may have stored some of the records, but the scheduler takes a repeat without harm."""
        await self._outage.outlast(lambda: self._log.append(records))
