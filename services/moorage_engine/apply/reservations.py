"""Facts that hold room for a waiting job."""

from itertools import islice

from moorage_engine import facts
from moorage_engine.accounting import NEVER, Ledger, Rank
from moorage_engine.devices import DeviceAsk
from moorage_engine.limiting import limits_of
from moorage_engine.state import Job, Node, Reservation, State
from moorage_engine.vectors import Vector


def reserve(state: State, decision: facts.Reserve) -> None:
    job = state.jobs[decision.job]
    drop(state, job)
    queue = state.queues[job.queue]
    shape = job.shape.bound_to(decision.flavors or {})
    size = shape.size(decision.counts or shape.min_counts)
    ledgers: dict[Ledger, Vector] = {}
    plan: dict[Node, dict[str, int]] = {}
    devices: dict[tuple[str, Node], list[int]] = {}
    for position, (name, counts) in enumerate(zip(sorted(decision.nodes), decision.plan, strict=True)):
        node = state.nodes.get(name) or state.absent_nodes[name]
        plan[node] = counts
        ledgers[node] = sum(shape.groups[group].ask.vector * count for group, count in counts.items())
        named = iter(decision.devices[position]) if decision.devices else None
        for group in shape.groups.values() if named else ():
            if named and isinstance(group.ask, DeviceAsk) and group.name in counts:
                devices[group.name, node] = list(islice(named, counts[group.name] * group.gpus))
                ledgers[node] += group.ask.on(devices[group.name, node])
        node.required_by += job.required_node is not None
    start_by = decision.start_by
    for limit in limits_of(state, job, queue):
        if start_by is not None or limit is not state.cluster:
            ledgers[limit] = size.ask.vector
    # A job that may borrow holds no quota. But once it runs it uses some, which those that may not must foresee.
    if queue.quota_as_limit and (start_by is not None or not job.preemptible):
        ledgers[queue.quota_as_limit] = size.ask.vector
    claimed = ledgers | dict.fromkeys(queue.path, size.ask.vector) if decision.claim else {}
    start, end = (-1, NEVER) if start_by is None else (start_by, min(start_by + job.time_limit, NEVER))
    rank = Rank(decision.claim, job.queue, job.priority, size.ask.lanes, bool(job.required_node), job.preemptible)
    job.reservation = Reservation(
        job, queue, decision, size, decision.claim, rank, start_by, start, end, plan, devices, ledgers, claimed
    )
    for ledger, vector in ledgers.items():
        ledger.reserve(job.reservation, vector)
        state.changes.losses[ledger] = None
    for ledger, vector in claimed.items():
        ledger.claim(vector)
        state.changes.losses[ledger] = None
    state.holders[job] = state.changes.jobs[job] = None


def revise(state: State, fact: facts.Revised) -> None:
    reserve(state, fact.reservation)


def unreserve(state: State, decision: facts.Unreserve) -> None:
    drop(state, state.jobs[decision.job])


def drop(state: State, job: Job) -> None:
    if reservation := job.reservation:
        for ledger in reservation.ledgers:
            ledger.unreserve(reservation)
            state.changes.gains[ledger] = None
        for ledger, vector in reservation.claimed.items():
            ledger.claim(-vector)
            state.changes.gains[ledger] = None
        for node in reservation.plan if job.required_node else ():
            node.required_by -= 1
        job.reservation = None
        del state.holders[job]
        state.changes.jobs[job] = None


def enter_again(state: State, job: Job) -> None:
    """After a change to the job, or to the limits above it."""
    if job.reservation:
        reserve(state, job.reservation.announcement)
