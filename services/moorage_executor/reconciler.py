"""Brings what runs into line with what the scheduler wants.

All is keyed by task id, so an order that is repeated changes nothing.
"""

import asyncio
from collections.abc import Collection, Iterable
from typing import Protocol

import structlog

from moorage_executor.backend import Backend, Ending, Launched, Size
from moorage_metrics import executor as metrics
from moorage_schemas.decisions import Assignment

_NEVER_RAN = Ending("stopped", message="the task was not running on its node")

logger = structlog.get_logger("moorage.executor")


class Reports(Protocol):
    def report_started(self, task: int) -> None: ...

    def report_ended(self, task: int, ending: Ending) -> None: ...


class Reconciler:
    def __init__(self, backend: Backend, reports: Reports) -> None:
        self._backend = backend
        self._reports = reports
        self._due: dict[int, Assignment] = {}
        self._due_sizes: dict[int, Size] = {}  # by uid
        self._launched: dict[int, Launched] = {}  # until assignments show that the scheduler has taken its end
        self._alive: set[int] = set()
        self._inherited: set[int] = set()  # Nothing is said of them until assignments show that they are ours.
        self._unreported: set[int] = set()  # alive, and its end is not to be reported
        self._some_ended = asyncio.Event()

    @property
    def alive(self) -> int:
        return len(self._alive)

    @property
    def remembered(self) -> int:
        """The tasks that have ended. Only assignments allow them to be forgotten."""
        return len(self._launched) - len(self._alive)

    @property
    def has_inherited(self) -> bool:
        """An earlier executor's tasks may have outcomes that the scheduler has not heard of."""
        return bool(self._inherited)

    def open(self, origin: str) -> None:
        self._launched = {task.id: task for task in self._backend.open(origin, self)}
        self._inherited = set(self._launched)
        self._alive = {task.id for task in self._launched.values() if task.ending is None}

    def start(self, tasks: Iterable[Assignment]) -> None:
        """They wait for `launch_due`, which records many at the cost of one."""
        for task in tasks:
            if task.id not in self._launched:
                self._due[task.id] = task
                self._due_sizes[task.uid] = _size_in(task)

    def resize(self, size: Size) -> None:
        if size.uid in self._due_sizes:
            self._due_sizes[size.uid] = size
        self._backend.resize(size)

    async def launch_due(self) -> None:
        tasks, sizes = list(self._due.values()), self._due_sizes
        self._due, self._due_sizes = {}, {}
        if tasks:
            with metrics.LAUNCHING.time():
                await self._backend.launch(tasks, sizes)

    def stop(self, tasks: Iterable[int], grace: float | None = None) -> None:
        """Without `grace`, each task gets its job's."""
        for id in tasks:
            self._due.pop(id, None)
            if id in self._alive:
                self._backend.stop(id, self._launched[id].grace if grace is None else grace)
            elif id not in self._launched:
                self._reports.report_ended(id, _NEVER_RAN)

    async def assign(self, tasks: Collection[Assignment], stopping: Collection[int]) -> None:
        """Make `tasks` all that runs."""
        wanted = {task.id: task for task in tasks}
        # A log that was restored from a backup gives out some ids a second time.
        namesakes = {id for id, task in wanted.items() if id in self._launched and not self._is_launched(task)}
        listed = (wanted.keys() - namesakes) | set(stopping)
        for size in {task.uid: _size_in(task) for task in tasks}.values():
            self.resize(size)

        # The scheduler counts the room of an unlisted task as free, so it must be gone before anything starts.
        strays = self._alive - listed
        self._unreported |= strays & namesakes
        self.stop(strays)
        await self._ended(strays)

        for id in sorted(self._inherited & listed):
            # The earlier executor may not have stored its reports.
            if ending := self._launched[id].ending:
                self._reports.report_ended(id, ending)
            elif not self._launched[id].pending:
                logger.info("task adopted", job=self._launched[id].job, task=id)
                self._reports.report_started(id)
        self._inherited = set()
        self.stop(sorted(stopping))

        self._launched = {id: task for id, task in self._launched.items() if id in listed}
        self._backend.retain(self._launched.keys())
        self._due = {}
        self.start(tasks)

    async def vacate(self, grace: float | None = None) -> None:
        """Stop every task without a report: the node's removal tells the scheduler all."""
        self._due = {}
        self._unreported |= self._alive
        self.stop(list(self._alive), grace)
        await self._ended(set(self._alive))

    def started(self, task: Launched) -> None:
        self._launched[task.id] = task
        self._alive.add(task.id)
        if not task.pending:
            logger.info("task started", job=task.job, task=task.id)
            metrics.STARTED.inc()
            self._reports.report_started(task.id)

    def ended(self, task: Launched) -> None:
        assert task.ending is not None
        details = {name: value for name, value in task.ending._asdict().items() if value is not None}
        logger.info("task ended", job=task.job, task=task.id, **details)
        metrics.ENDED[task.ending.outcome].inc()
        self._launched[task.id] = task
        self._alive.discard(task.id)
        # A task that had ended by itself, and whose group was still being cleared, keeps its outcome.
        is_news = task.id not in self._unreported or task.ending.outcome != "stopped"
        if is_news and task.id not in self._inherited:
            self._reports.report_ended(task.id, task.ending)
        self._unreported.discard(task.id)
        self._some_ended.set()

    def _is_launched(self, task: Assignment) -> bool:
        launched = self._launched[task.id]
        return (launched.job, launched.uid) == (task.job, task.uid)

    async def _ended(self, tasks: set[int]) -> None:
        while not self._alive.isdisjoint(tasks):
            self._some_ended.clear()
            await self._some_ended.wait()


def _size_in(task: Assignment) -> Size:
    return Size(task.job, task.uid, task.counts)
