"""Why a job waits, by the same checks that decide whether it starts."""

from moorage_engine.admission import Obstacle, find_start
from moorage_engine.index import Index
from moorage_engine.limiting import needs_of
from moorage_engine.placement import is_crowded_out
from moorage_engine.state import Job, Queue
from moorage_schemas.reasons import Reason


def why_it_waits(index: Index, job: Job) -> Reason:
    state, place = index.state, index.places.get(job)
    if place is None:
        return Reason.ENGINE_ERROR if job.held_for_error else Reason.HELD if job.held else Reason.BACKING_OFF
    if place.line.parked:
        lacks_its_node = job.required_node is not None and job.required_node not in state.nodes
        return (
            Reason.UNKNOWN_NODE if lacks_its_node and place.line.parked is Reason.EXCEEDS_NODES else place.line.parked
        )
    if job.reservation and job.reservation.claim:
        return Reason.MAKING_ROOM
    queue, demand = state.queues[job.queue], place.line.demand
    for limit, ask in needs_of(state, job, queue, job.shape.least):
        if limit is not state.cluster and not ask.fits(limit.free):
            if isinstance(limit, Queue):
                return Reason.AT_LIMIT
            return Reason.AT_QUOTA if limit is queue.quota_as_limit else Reason.AT_USER_LIMIT
    if queue.spec.order == "fifo" and not job.required_node and job is not place.line.backlog.first():
        return Reason.BEHIND_IN_QUEUE
    found = find_start(state, job, demand, queue)
    if not isinstance(found, Obstacle):
        return Reason.BEHIND_IN_QUEUE  # the last step spent its budget before it came to this job
    if is_crowded_out(demand):
        return Reason.NO_ROOM
    if found.reserved:
        return Reason.ROOM_RESERVED
    return Reason.ROOM_KEPT if found.limit else Reason.NO_ROOM
