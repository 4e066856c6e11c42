"""The end of a job: what follows from reports, lost nodes, time limits and cancellations."""

from collections.abc import Iterable

from moorage_engine import facts
from moorage_engine.draft import Draft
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
    for task_id in task_ids:
        if task := state.tasks.get(task_id):
            by_job.setdefault(task.job, []).append(task)
    return by_job


def after_start(draft: Draft, job: Job) -> None:
    if job.phase is Phase.STARTING and job.attempt and not job.attempt.unstarted:
        draft.announce(facts.Running(reason=Reason.TASKS_STARTED, job=job.name, uid=job.uid, attempt=job.attempts))


def after_end(draft: Draft, job: Job, task: Task, report: facts.TasksEnded) -> None:
    if _runs(job) and report.outcome != "succeeded":
        cause = facts.Cause(task.id, task.node.name, report.exit_code, report.message)
        if report.outcome == "stopped":
            _stop(draft, job, Reason.TASK_STOPPED, requeue=True, back_off=True, cause=cause)
        else:
            retry = job.failures < job.retries
            _stop(draft, job, Reason.TASK_FAILED, requeue=retry, back_off=retry, cause=cause)
    _finish_if_over(draft, job)
    after_start(draft, job)


def after_lost_node(draft: Draft, job: Job, lost: list[Task], removal: facts.NodeRemoved) -> None:
    if _runs(job):
        cause = facts.Cause(node=removal.node, message=removal.reason)
        _stop(draft, job, Reason.NODE_LOST, requeue=True, cause=cause, lost=lost)
    _finish_if_over(draft, job)


def after_start_timeout(draft: Draft, job: Job) -> None:
    assert job.attempt
    late = next(task for task in job.attempt.tasks.values() if not task.started)
    _stop(draft, job, Reason.START_TIMEOUT, requeue=True, back_off=True, cause=facts.Cause(late.id, late.node.name))


def after_time_limit(draft: Draft, job: Job) -> None:
    _stop(draft, job, Reason.TIME_LIMIT, requeue=False)


def after_cancellation(draft: Draft, job: Job) -> None:
    if job.phase is Phase.WAITING:
        _finish(draft, job, Reason.CANCELLED)
    elif _runs(job):
        _stop(draft, job, Reason.CANCELLED, requeue=False)


def _runs(job: Job) -> bool:
    """A task that was told to stop never fails its job, whatever it reports."""
    return job.phase is Phase.STARTING or job.phase is Phase.RUNNING


def _stop(
    draft: Draft,
    job: Job,
    reason: Reason,
    *,
    requeue: bool,
    back_off: bool = False,
    cause: facts.Cause | None = None,
    lost: Iterable[Task] = (),
) -> None:
    assert job.attempt
    pause = min(FIRST_BACK_OFF << min(job.back_offs, 20), LONGEST_BACK_OFF)
    draft.announce(
        facts.Stop(
            reason=reason,
            job=job.name,
            uid=job.uid,
            attempt=job.attempts,
            stop=[facts.TaskStop(task.id, task.node.name) for task in (*job.attempt.tasks.values(), *lost)],
            grace=job.grace,
            requeue=requeue,
            retry_at=draft.state.time + pause if back_off else None,
            cause=cause,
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
