"""Parking: a job that could not start even in an empty cluster reserves nothing and blocks nobody."""

from moorage_engine import placement
from moorage_engine.index.backlog import Demand
from moorage_engine.state import Queue
from moorage_schemas.reasons import Reason


def nodes_could_hold(demand: Demand) -> bool:
    return demand.shape.known and isinstance(placement.on_empty_nodes(demand), dict)


def reason(queue: Queue | None, demand: Demand) -> Reason | None:
    """Why jobs of this shape are parked in this queue, if they are."""
    if queue is None:
        return Reason.UNKNOWN_QUEUE
    if queue.children:
        return Reason.QUEUE_NOT_LEAF
    if demand.shape.known and not all(demand.shape.total.fits(limit.size) for limit in queue.limits):
        return Reason.EXCEEDS_LIMIT
    return None if demand.holdable else Reason.EXCEEDS_NODES
