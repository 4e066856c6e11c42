"""One page of the jobs that match a search."""

from collections import Counter
from collections.abc import Callable
from typing import Any, Literal

from moorage_engine.state import FinishedJob, Job, Phase, State, order_of
from moorage_schemas import limits
from moorage_views.answers import Answers
from moorage_views.dashboard.labels import Labels
from moorage_views.dashboard.search import Search
from moorage_views.dashboard.tasks import size_of
from moorage_views.listings import Row, job_row
from moorage_views.view import View

Stage = Literal["waiting", "running", "stopping", "finished"]
Order = Literal["newest", "oldest", "priority", "name"]

_STAGES = {phase: "running" if phase is Phase.STARTING else phase.value for phase in Phase}
_ORDERS: dict[Order, Callable[[Any], Any]] = {
    "newest": lambda job: -job.uid,
    "oldest": lambda job: job.uid,
    "priority": order_of,
    "name": lambda job: (job.name, job.uid),
}


async def job_list(
    answers: Answers,
    labels: Labels,
    at: str | None,
    search: Search,
    stage: Stage | None,
    queue: str | None,
    order: Order,
    page: int,
) -> Row:
    """A page past the last is the last, since the list shrinks as time moves."""
    if search.needs_labels:
        await labels.learn(_jobs_under((await answers.view(at)).state, None))
    view = await answers.view(at)
    jobs = _jobs_under(view.state, queue)
    if search.flavors:
        jobs = [job for job in jobs if isinstance(job, Job) and search.accepts(_flavors_of(job))]
    if search:
        known = labels.by_uid
        jobs = [
            job
            for job in jobs
            if search.matches(f"{job.name}\n{job.queue}\n{job.user or ''}", known.get(job.uid, ""), job)
        ]
    stages = [_STAGES[job.phase] if isinstance(job, Job) else "finished" for job in jobs]
    if stage:
        jobs = [job for job, its in zip(jobs, stages, strict=True) if its == stage]
    jobs.sort(key=_ORDERS[order])
    size = limits.DASHBOARD_PAGE
    pages = max(1, -(-len(jobs) // size))
    first = (min(page, pages) - 1) * size
    return {
        "total": len(jobs),
        "states": dict.fromkeys(_STAGES.values(), 0) | Counter(stages),
        "finished_kept": view.state.finished.maxlen if len(view.state.finished) == view.state.finished.maxlen else None,
        "page": min(page, pages),
        "pages": pages,
        "first": first,
        "jobs": [_row(view, job) for job in jobs[first : first + size]],
    }


def _jobs_under(state: State, queue: str | None) -> list[Job | FinishedJob]:
    jobs: list[Job | FinishedJob] = [*state.finished, *state.jobs.values()]
    if queue is None:
        return jobs
    names = {below.name for below in state.queues[queue].subtree()} if queue in state.queues else {queue}
    return [job for job in jobs if job.queue in names]


def _flavors_of(job: Job) -> list[str]:
    """Those that it runs on, else those that it asks for."""
    return [flavor for group in job.shape.groups.values() for flavor in group.constraint.flavors]


def _row(view: View, job: Job | FinishedJob) -> Row:
    row = job_row(view, job)
    resources = size_of(job, row["counts"]) if isinstance(job, Job) else None
    return row | {"nodes": row["nodes"][:1], "node_count": len(row["nodes"]), "resources": resources}
