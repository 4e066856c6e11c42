"""The end of a job: what follows from reports, lost nodes, time limits and cancellations.

An elastic job that keeps its minimum loses tasks instead.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from moorage_engine import facts
from moorage_engine.draft import Draft, Loss
from moorage_engine.shrinking import live_tasks, shrink, stops
from moorage_engine.state import Job, Phase, State, Task
from moorage_schemas.reasons import Reason

FIRST_BACK_OFF = 10_000
LONGEST_BACK_OFF = 3_600_000

_OUTCOMES: dict[str, str] = {
    Reason.TASKS_SUCCEEDED: "succeeded",
    Reason.TASK_FAILED: "failed",
    Reason.TIME_LIMIT: "timed_out",
    Reason.CANCELLED: "cancelled",
}


def tasks_by_job(state: State, task_ids: Iterable[int]) -> dict[Job, list[Task]]:
    """Ids of tasks that are gone are passed over, so a repeated report changes nothing."""
    by_job: dict[Job, list[Task]] = {}
    for task_id in dict.fromkeys(task_ids):
        if task := state.tasks.get(task_id):
            by_job.setdefault(task.job, []).append(task)
    return by_job


def after_start(draft: Draft, job: Job) -> None:
    if job.phase is Phase.STARTING and job.attempt and not job.attempt.unstarted:
        draft.announce(facts.Running(reason=Reason.TASKS_STARTED, job=job.name, uid=job.uid, attempt=job.attempts))


def after_end(draft: Draft, job: Job, ended: list[Task], report: facts.TasksEnded) -> None:
    if report.outcome != "succeeded" and (tasks := _not_told_to_stop(job, ended)):
        cause = facts.Cause(tasks[0].id, tasks[0].node.name, report.exit_code, report.message)
        if report.outcome == "failed":
            retry, figures = job.failures < job.retries, {"failures": job.failures + 1, "retries": job.retries}
            figures = {name: count * 1000 for name, count in figures.items()}
            _stop(draft, job, Reason.TASK_FAILED, requeue=retry, back_off=retry, cause=cause, figures=figures)
        elif not _goes_on_without(draft, job, tasks, Reason.TASK_STOPPED, cause):
            _stop(draft, job, Reason.TASK_STOPPED, requeue=True, back_off=True, cause=cause)
    _finish_if_over(draft, job)
    after_start(draft, job)


def after_lost_node(draft: Draft, job: Job, lost: list[Task], removal: facts.NodeRemoved) -> None:
    cause = facts.Cause(node=removal.node, message=removal.reason)
    if (tasks := _not_told_to_stop(job, lost)) and not _goes_on_without(draft, job, tasks, Reason.NODE_LOST, cause):
        _stop(draft, job, Reason.NODE_LOST, requeue=True, cause=cause, lost=tasks)
    _finish_if_over(draft, job)


def after_drain(draft: Draft, job: Job, on_the_node: list[Task], drain: facts.NodeCordoned) -> None:
    cause, tasks = facts.Cause(node=drain.node, message=drain.reason), _not_told_to_stop(job, on_the_node)
    if tasks and not job.required_node and not _goes_on_without(draft, job, tasks, Reason.NODE_DRAINED, cause):
        _stop(draft, job, Reason.NODE_DRAINED, requeue=True, cause=cause)


def after_new_counts(draft: Draft, job: Job) -> None:
    draft.losses.setdefault(job, {})


def after_the_last_event(draft: Draft) -> None:
    """Only now is it known which elastic jobs keep their minimum, and what their full size is."""
    for job, by_reason in list(draft.losses.items()):
        if job.runs_on and (drained := by_reason.get(Reason.NODE_DRAINED)):
            # Tasks may have succeeded since: the drained ones, or those that were to keep the minimum.
            drained.tasks[:] = [task for task in drained.tasks if task.id in draft.state.tasks]
            if not _keeps_its_minimum(job, drained.tasks, drained.tasks):
                _stop(draft, job, Reason.NODE_DRAINED, requeue=True, cause=drained.cause)
        if not job.runs_on:
            continue
        for reason, (tasks, cause) in by_reason.items():
            if tasks:
                decision = shrink(draft.state, job, tasks, reason)
                decision.cause = cause
                decision.retry_at = _end_of_back_off(draft, job) if reason is Reason.TASK_STOPPED else None
                draft.announce(decision)
        if tasks := _above_its_full_size(job):
            draft.announce(shrink(draft.state, job, tasks, Reason.COUNT_LOWERED))
        after_start(draft, job)


def _above_its_full_size(job: Job) -> list[Task]:
    assert job.attempt
    excess = {name: job.attempt.live[name] - count for name, count in job.shape.counts.items()}
    tasks = []
    for task in sorted(live_tasks(job), key=lambda task: -task.rank):
        if excess[task.group.name] > 0:
            excess[task.group.name] -= 1
            tasks.append(task)
    return tasks


def after_start_timeout(draft: Draft, job: Job) -> None:
    assert job.attempt
    late = next(task for task in job.attempt.tasks.values() if not task.started)
    cause, figures = facts.Cause(late.id, late.node.name), {"start_timeout": draft.state.policy.start_timeout}
    _stop(draft, job, Reason.START_TIMEOUT, requeue=True, back_off=True, cause=cause, figures=figures)


def after_time_limit(draft: Draft, job: Job) -> None:
    _stop(draft, job, Reason.TIME_LIMIT, requeue=False, figures={"time_limit": job.time_limit})


def after_cancellation(draft: Draft, job: Job) -> None:
    if job.phase is Phase.WAITING:
        _finish(draft, job, Reason.CANCELLED)
    elif job.runs_on:
        _stop(draft, job, Reason.CANCELLED, requeue=False)


def _not_told_to_stop(job: Job, tasks: list[Task]) -> list[Task]:
    """A task that was told to stop never fails its job, whatever it reports."""
    return [task for task in tasks if not task.leaving] if job.runs_on else []


def _goes_on_without(draft: Draft, job: Job, tasks: list[Task], reason: Reason, cause: facts.Cause) -> bool:
    """Whether the job is elastic and keeps its minimum, and so will be resized. The tasks may be gone already."""
    if not job.elastic:
        return False
    losses = draft.losses.setdefault(job, {})
    if drained := losses.get(Reason.NODE_DRAINED):
        again = set(tasks)
        drained.tasks[:] = [task for task in drained.tasks if task not in again]
    if not _keeps_its_minimum(job, tasks, [*tasks, *(drained.tasks if drained else ())]):
        return False
    losses.setdefault(reason, Loss([], cause)).tasks.extend(tasks)
    return True


def _keeps_its_minimum(job: Job, hit: list[Task], going: list[Task]) -> bool:
    """In the groups of the tasks that were hit."""
    assert job.attempt
    left = Counter(job.attempt.live)
    left.subtract(task.group.name for task in going if task.id in job.attempt.tasks)
    return all(left[task.group.name] >= task.group.min_count for task in hit)


def _end_of_back_off(draft: Draft, job: Job) -> int:
    return draft.state.time + min(FIRST_BACK_OFF << min(job.back_offs, 20), LONGEST_BACK_OFF)


def _stop(
    draft: Draft,
    job: Job,
    reason: Reason,
    *,
    requeue: bool,
    back_off: bool = False,
    cause: facts.Cause | None = None,
    lost: Sequence[Task] = (),
    figures: dict[str, int] | None = None,
) -> None:
    losses = draft.losses.pop(job, {})
    lost = [*(losses[Reason.NODE_LOST].tasks if Reason.NODE_LOST in losses else ()), *lost]
    back_off = back_off or (requeue and Reason.TASK_STOPPED in losses)
    draft.announce(
        facts.Stop(
            reason=reason,
            job=job.name,
            uid=job.uid,
            attempt=job.attempts,
            stop=stops([*live_tasks(job), *lost]),
            grace=job.grace,
            requeue=requeue,
            retry_at=_end_of_back_off(draft, job) if back_off else None,
            cause=cause,
            figures=figures,
        )
    )


def _finish_if_over(draft: Draft, job: Job) -> None:
    if job.attempt is None or job.attempt.tasks:
        return
    stop = job.attempt.stop
    if stop is None:
        _finish(draft, job, Reason.TASKS_SUCCEEDED)
    elif stop.requeue:  # it would be waiting again, had it not been cancelled meanwhile
        _finish(draft, job, Reason.CANCELLED)
    else:
        _finish(draft, job, stop.reason, stop.cause)


def _finish(draft: Draft, job: Job, reason: str, cause: facts.Cause | None = None) -> None:
    draft.announce(facts.Finish(reason=reason, job=job.name, uid=job.uid, outcome=_OUTCOMES[reason], cause=cause))
