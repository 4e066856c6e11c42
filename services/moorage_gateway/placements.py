"""Whose a job is, and on which node each of its tasks ran. A caller's word that a task is its job's is never taken."""

from collections.abc import Collection
from typing import NamedTuple

from moorage_schemas.values import shown
from moorage_views.answers import Answers
from moorage_views.errors import NotFound

_TASKS_KEPT = 200_000
_TASKS_PER_JOB = 20  # What a job counts as beside its tasks, so that the number of jobs is bounded too.


class Placed(NamedTuple):
    user: str | None
    nodes: dict[int, str]  # by task


class Placements:
    """A follower asks twice a second, so the jobs that were last asked about are kept."""

    def __init__(self, answers: Answers) -> None:
        self._answers = answers
        self._kept: dict[tuple[str, int], Placed] = {}  # the last used comes last

    def known(self, job: str, uid: int, tasks: Collection[int]) -> Placed | None:
        """None unless all of these tasks are known without reading the journal."""
        placed = self._kept.get((job, uid))
        if placed is None or not all(task in placed.nodes for task in tasks):
            return None
        self._kept[job, uid] = self._kept.pop((job, uid))
        return placed

    async def look_up(self, job: str, uid: int, tasks: Collection[int]) -> Placed:
        view = await self._answers.view()
        found = view.state.jobs.get(job)
        if found and found.uid == uid and found.attempt and found.attempt.tasks.keys() >= set(tasks):
            placed = Placed(found.user, {id: task.node.name for id, task in found.attempt.tasks.items()})
        else:
            placed = await self._from_the_journal(job, uid, view.step)
        if earlier := self._kept.pop((job, uid), None):
            placed.nodes.update(earlier.nodes)
        excess = sum(len(each.nodes) + _TASKS_PER_JOB for each in self._kept.values()) - _TASKS_KEPT
        while excess > 0:
            excess -= len(self._kept.pop(next(iter(self._kept))).nodes) + _TASKS_PER_JOB
        self._kept[job, uid] = placed
        return placed

    async def _from_the_journal(self, job: str, uid: int, step: int) -> Placed:
        if (life := await self._answers.timeline.life_of(job, step, uid)) is None:
            raise NotFound(f"the journal has no job {shown(job)} with uid {uid}")
        (submission,) = life.facts("job.submitted")
        started = (task for decision in life.facts("admit", "resize") for task in decision.get("start", ()))
        return Placed(submission.get("user"), {task["id"]: task["node"] for task in started})
