"""Carrying a clearance out: its victims are told to stop, and their room is claimed in the same step."""

from collections.abc import Sequence

from moorage_engine import facts, reserving, starts
from moorage_engine.draft import Draft
from moorage_engine.endings import after_start
from moorage_engine.figures import figures_of
from moorage_engine.fitting import Placement
from moorage_engine.index.whole import Index
from moorage_engine.making_room import Clearance
from moorage_engine.quotas import Usage
from moorage_engine.shrinking import live_tasks, shrink, stops
from moorage_engine.state import Job, Queue, Task
from moorage_engine.victims import Victim
from moorage_schemas.reasons import Reason


def must_wait(draft: Draft, clearance: Clearance) -> bool:
    """Whether it would stop a task that this step has started for good, and so belongs in the next."""
    if draft.settled_tasks == draft.earlier_tasks:
        return False
    tasks = (task for victim, _ in clearance.victims for task in _tasks_of(victim))
    return any(draft.earlier_tasks < task.id <= draft.settled_tasks for task in tasks)


def carry_out(index: Index, draft: Draft, job: Job, clearance: Clearance) -> None:
    fresh: dict[Job, set[int]] = {}
    running: dict[Job, list[tuple[Victim, Reason]]] = {}
    for victim, rule in clearance.victims:
        if victim.job in draft.fresh and (victim.fresh or not victim.task):
            fresh.setdefault(victim.job, set()).update(task.id for task in _tasks_of(victim))
        if not victim.fresh:
            running.setdefault(victim.job, []).append((victim, rule))
    for_figures = _figures_of_the_taker(index, job, clearance)
    for other, task_ids in fresh.items():
        _start_without(draft, other, task_ids, job)
    for victim, rule in clearance.victims:
        if victim.fresh and not victim.task and rule in (Reason.RECLAIM, Reason.REBALANCE):
            draft.note(facts.Displaced(job=victim.job.name, uid=victim.job.uid))
    if running:
        draft.settle()
    for other, victims in running.items():
        draft.announce(_eviction(index, other, victims, job, for_figures[victims[0][0].source.own_side, victims[0][1]]))
        after_start(draft, other)  # the tasks that it was waiting for may be the ones that it has lost
    plan = reserving.Plan(clearance.size, clearance.placement, clearance.start_by, clearance.passed)
    draft.change_reservation(job, reserving.reserve(draft, job, plan, Reason.MAKING_ROOM, claim=True))


def _tasks_of(victim: Victim) -> list[Task]:
    return [victim.task] if victim.task else live_tasks(victim.job)


def _figures_of_the_taker(index: Index, job: Job, clearance: Clearance) -> dict[tuple[Queue, Reason], facts.Figures]:
    """Giving back and rebalancing compare its side's share as it is. Other rules judge it with the victims gone."""
    after, size = Usage(), clearance.size.ask.vector
    for victim, _ in clearance.victims:
        after.add(victim.source.queue, -victim.vector)
    figures = {}
    for side, rule in {(victim.source.own_side, rule): None for victim, rule in clearance.victims}:
        usage = side.committed if rule in (Reason.GIVING_BACK, Reason.REBALANCE) else after.of(side)
        figures[side, rule] = figures_of(index.state, job, side, size, usage, usage + size, clearance.size.shape)
    return figures


def _eviction(
    index: Index, other: Job, victims: Sequence[tuple[Victim, Reason]], job: Job, for_figures: facts.Figures
) -> facts.Resize | facts.Preempt:
    (first, rule), state = victims[0], index.state
    tasks = [task for victim, _ in victims for task in _tasks_of(victim)]
    side, size = first.source.its_side, sum([task.group.counted.vector for task in tasks])
    figures = figures_of(state, other, side, size, side.committed, side.committed)
    if first.task:
        decision = shrink(state, other, tasks, rule)
        decision.for_, decision.for_uid, decision.figures, decision.for_figures = (
            job.name,
            job.uid,
            figures,
            for_figures,
        )
        return decision
    return facts.Preempt(
        reason=rule,
        job=other.name,
        uid=other.uid,
        attempt=other.attempts,
        stop=stops(tasks),
        grace=other.grace,
        for_=job.name,
        for_uid=job.uid,
        figures=figures,
        for_figures=for_figures,
    )


def _start_without(draft: Draft, other: Job, task_ids: set[int], needed_by: Job) -> None:
    """What is left of its fresh starts keeps its place in the step. The earlier decisions are filled first."""
    state, withdrawn = draft.state, draft.withdraw(other, needed_by)
    left: dict[str, list[facts.TaskStart]] = {name: [] for name in other.shape.groups}
    for start in [start for fresh in withdrawn for start in fresh.decision.start or ()][::-1]:
        if start.id not in task_ids:
            left[start.group].append(start)
    for fresh in withdrawn:
        old, placement = fresh.decision, Placement()
        for start in old.start or ():
            if left[start.group]:
                kept = left[start.group].pop()
                placement.put(other.shape.groups[start.group], state.nodes[kept.node], 1, kept.devices or ())
        if placement and isinstance(old, facts.Admit):
            draft.start(other, starts.admit(state, other, placement, old.reason, old.late_since, fresh), fresh)
        elif placement:
            draft.start(other, starts.grow(state, other, placement, fresh), fresh)
