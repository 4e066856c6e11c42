"""Parking: a job that could not start even in an empty cluster reserves nothing and blocks nobody."""

from moorage_engine import placement
from moorage_engine.index.demand import Demand
from moorage_engine.index.line import Line
from moorage_engine.quotas import entitles, less_what_is_kept
from moorage_engine.state import Queue, State
from moorage_schemas.reasons import Reason


def nodes_could_hold(demand: Demand) -> bool:
    return demand.shape.known and isinstance(placement.on_empty_nodes(demand), dict)


def reason(state: State, queue: Queue | None, line: Line) -> Reason | None:
    """Why jobs of this kind are parked in this queue, if they are."""
    if queue is None:
        return Reason.UNKNOWN_QUEUE
    if queue.children:
        return Reason.QUEUE_NOT_LEAF
    if line.kind.barred:
        return line.kind.barred
    if line.backlog.pinned and not queue.spec.allow_required_node:
        return Reason.REQUIRED_NODE_NOT_ALLOWED
    shape = line.demand.shape
    if not shape.known:
        return Reason.EXCEEDS_NODES
    ask = shape.least.ask
    for limit in queue.limits:
        room = less_what_is_kept(limit, queue, limit.size, lambda _: 0) if limit.keepers else limit.size
        if not ask.fits(room) and (line.demand.holdable or limit is not state.cluster):
            return Reason.EXCEEDS_LIMIT
    if queue.user_limited and not all(ask.fits(user.size) for user in state.user_ledgers(queue, line.kind.user)):
        return Reason.EXCEEDS_LIMIT
    must_be_entitled = not line.kind.preemptible and any(state.in_quotas[name] for name in shape.asked)
    if must_be_entitled and not entitles(queue, ask, ask.vector):
        return Reason.EXCEEDS_QUOTA
    if not line.demand.holdable:
        return Reason.EXCEEDS_NODES
    return Reason.AT_USER_LIMIT if line.users and is_held_back(line) else None


def is_held_back(line: Line) -> bool:
    return not all(line.demand.shape.least.ask.fits(user.free) for user in line.users)
