"""Which limits a job is under."""

from moorage_engine.accounting import Ledger
from moorage_engine.shapes import Size
from moorage_engine.state import Job, Queue, State
from moorage_engine.vectors import Ask

Need = tuple[Ledger, Ask]


def books_of(state: State, job: Job, queue: Queue) -> tuple[Ledger, ...]:
    """Everywhere that its tasks count, beside their nodes."""
    books: tuple[Ledger, ...] = queue.path
    if state.cluster.keepers:
        books += (state.cluster,)
    if queue.user_limited:
        books += state.user_ledgers(queue, job.user)
    return (*books, queue.quota_as_limit) if queue.quota_as_limit else books


def limits_of(state: State, job: Job, queue: Queue) -> tuple[Ledger, ...]:
    """Those that bound all its tasks."""
    return queue.limits + state.user_ledgers(queue, job.user) if queue.user_limited else queue.limits


def needs_of(state: State, job: Job, queue: Queue, size: Size) -> list[Need]:
    """What must fit under each limit for the job to start. What cannot be taken from it must fit its quota too."""
    needs = []
    for limit in limits_of(state, job, queue):
        needs.append((limit, size.ask))
    if not job.preemptible and queue.quota_as_limit:
        needs.append((queue.quota_as_limit, size.shape.least.ask if job.elastic else size.ask))
    return needs
