"""Facts that hold room for a waiting job."""

from moorage_engine import facts
from moorage_engine.accounting import NEVER, Ledger
from moorage_engine.state import Job, Node, Reservation, State
from moorage_engine.vectors import Vector


def reserve(state: State, decision: facts.Reserve) -> None:
    job = state.jobs[decision.job]
    drop(state, job)
    ledgers: dict[Ledger, Vector] = {}
    plan: dict[Node, dict[str, int]] = {}
    for name, counts in zip(sorted(decision.nodes), decision.plan, strict=True):
        node = state.nodes.get(name) or state.absent_nodes[name]
        plan[node] = counts
        ledgers[node] = sum(job.shape.groups[group].ask.vector * count for group, count in counts.items())
    for queue in state.queues[job.queue].limits:
        ledgers[queue] = job.shape.total.vector
    start_by = decision.start_by
    start, end = (-1, NEVER) if start_by is None else (start_by, min(start_by + job.time_limit, NEVER))
    job.reservation = Reservation(job, decision, start_by, start, end, plan, ledgers)
    for ledger, vector in ledgers.items():
        ledger.reserve(job.reservation, vector)
        state.changes.losses[ledger] = None
    state.holders[job] = state.changes.jobs[job] = None


def unreserve(state: State, decision: facts.Unreserve) -> None:
    drop(state, state.jobs[decision.job])


def drop(state: State, job: Job) -> None:
    if job.reservation:
        for ledger in job.reservation.ledgers:
            ledger.unreserve(job.reservation)
            state.changes.gains[ledger] = None
        job.reservation = None
        del state.holders[job]
        state.changes.jobs[job] = None


def enter_again(state: State, job: Job) -> None:
    """After a change to the job, or to the limits above it."""
    if job.reservation:
        reserve(state, job.reservation.announcement)
