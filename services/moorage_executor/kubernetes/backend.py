"""The reconciler's back end for one node. Its durable record of a task is the pod."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence

from moorage_executor.backend import Ending, Launched, Observer, Size
from moorage_executor.errors import CannotRun
from moorage_executor.kubernetes import phases
from moorage_executor.kubernetes.api import Json, Refused
from moorage_executor.kubernetes.options import SIZE
from moorage_executor.kubernetes.pods import Pods
from moorage_executor.running import size_text
from moorage_schemas.decisions import Assignment

Start = Callable[[Assignment, Json, Mapping[str, int]], Awaitable[Json]]  # with its marks and size; returns its pod


class Gone(Exception):
    """The task cannot have its pod, through no fault of its job."""


class PodBackend:
    def __init__(self, pods: Pods, start: Start) -> None:
        self._pods, self._start = pods, start
        self._observer: Observer | None = None
        self._tasks: dict[int, Launched] = {}
        self._pod_of: dict[int, Json] = {}  # of those that are alive
        self._verdicts: dict[int, Ending] = {}  # of those that were deleted because they are lost
        self._patience: dict[int, asyncio.TimerHandle] = {}  # with those that are hindered
        self._sizes: dict[int, Mapping[str, int]] = {}  # as last written, by task
        self._found_finished: list[Json] = []

    def open(self, origin: str, observer: Observer) -> list[Launched]:
        self._observer = observer
        return list(self._tasks.values())

    async def launch(self, tasks: Sequence[Assignment], sizes: Mapping[int, Size]) -> None:
        await asyncio.gather(*(self._launch(task, sizes[task.uid]) for task in tasks))

    def resize(self, size: Size) -> None:
        for id, pod in self._pod_of.items():
            written = size_text(self._sizes[id]) if id in self._sizes else phases.annotations_of(pod).get(SIZE)
            if self._tasks[id].uid == size.uid and written != size_text(size.counts):
                self._sizes[id] = size.counts
                self._pods.resize(pod, size)

    def stop(self, task: int, grace: float) -> None:
        if pod := self._pod_of.get(task):
            self._pods.in_background(self._delete(self._tasks[task], pod, grace))

    def retain(self, tasks: Collection[int]) -> None:
        self._tasks = {id: task for id, task in self._tasks.items() if id in tasks or id in self._pod_of}
        while self._found_finished:  # Their outcomes have only now been reported.
            self._pods.keep_for_a_while(self._found_finished.pop())

    def close(self) -> None:
        """Pods run on by themselves."""

    def see(self, task: Launched, pod: Json, is_gone: bool) -> None:
        known = self._tasks.get(task.id)
        is_past = is_gone or (self._observer and phases.is_finished(pod))
        if known and known.ending and not (is_gone or phases.is_finished(pod) or phases.is_being_deleted(pod)):
            self._pods.in_background(self._pods.delete(pod, task.grace))  # A try whose answer was lost has made it.
        if known.ending if known else is_past:
            return
        if is_gone:
            self._end(task, self._verdicts.get(task.id) or phases.ending_by_deletion(pod))
        elif phases.is_finished(pod) and not phases.is_being_deleted(pod):
            self._end(task, phases.ending_of(pod))
            (self._pods.keep_for_a_while if self._observer else self._found_finished.append)(pod)
        else:
            self._note(task, pod)

    def _note(self, task: Launched, pod: Json) -> None:
        known, self._pod_of[task.id] = self._tasks.get(task.id), pod
        if known is None or (known.pending and not task.pending):
            self._tasks[task.id] = task
            if self._observer:
                self._observer.started(task)
        if phases.is_made_here(pod):
            self._judge(task, is_out_of_patience=False)

    def _judge(self, task: Launched, is_out_of_patience: bool) -> None:
        pod = self._pod_of[task.id]
        if task.id in self._verdicts or phases.is_being_deleted(pod):
            return
        if verdict := phases.why_it_is_lost(pod, is_out_of_patience):
            self._verdicts[task.id] = verdict
            self.stop(task.id, 0 if task.pending else task.grace)
        elif is_out_of_patience:
            del self._patience[task.id]
        elif phases.is_hindered(pod) and task.id not in self._patience:
            loop = asyncio.get_running_loop()
            self._patience[task.id] = loop.call_later(self._pods.patience, self._judge, task, True)

    async def _delete(self, task: Launched, pod: Json, grace: float) -> None:
        """A pod that came and went while the watch was down is never heard of."""
        if not await self._pods.delete(pod, grace):
            self.see(task, pod, is_gone=True)

    def _end(self, task: Launched, ending: Ending) -> None:
        if timer := self._patience.pop(task.id, None):
            timer.cancel()
        self._tasks[task.id] = task._replace(ending=ending)
        for table in self._pod_of, self._verdicts, self._sizes:
            table.pop(task.id, None)
        if self._observer:
            self._observer.ended(self._tasks[task.id])

    async def _launch(self, assignment: Assignment, size: Size) -> None:
        task = Launched(assignment.id, assignment.job, assignment.uid, assignment.grace, pending=True)
        if task.id in self._tasks:  # An earlier executor's write has arrived since.
            return
        self._tasks[task.id] = task  # The watch may tell of the pod before the answer does.
        assert self._observer
        self._observer.started(task)
        try:
            pod = await self._start(assignment, phases.marks_of(task, self._pods.origin), size.counts)
        except CannotRun as error:
            self._end(task, Ending("failed", message=str(error)))
        except Gone as error:
            self._end(task, Ending("stopped", message=str(error)))
        except Refused as error:
            may_pass = error.status == 409 or error.status >= 500 or "exceeded quota" in str(error)
            self._end(task, Ending("stopped" if may_pass else "failed", message=str(error)))
        else:
            if not self._tasks[task.id].ending:
                self._pod_of.setdefault(task.id, pod)
