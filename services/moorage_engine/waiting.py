"""Why a job waits, by the same checks that decide whether it starts."""

from moorage_engine.admission import Obstacle, find_start
from moorage_engine.index import Index
from moorage_engine.placement import is_crowded_out
from moorage_engine.state import Job
from moorage_schemas.reasons import Reason


def why_it_waits(index: Index, job: Job) -> Reason:
    state, place = index.state, index.places.get(job)
    if place is None:
        return Reason.HELD if job.held else Reason.BACKING_OFF
    if place.line.parked:
        return place.line.parked
    queue, demand = state.queues[job.queue], place.line.demand
    if not all(job.shape.total.fits(limit.free) for limit in queue.limits):
        return Reason.AT_LIMIT
    if queue.spec.order == "fifo" and job is not place.line.backlog.first():
        return Reason.BEHIND_IN_QUEUE
    found = find_start(job, demand, queue, state.time)
    if not isinstance(found, Obstacle):
        return Reason.BEHIND_IN_QUEUE  # the last step spent its budget before it came to this job
    return Reason.ROOM_RESERVED if found.reserved and not is_crowded_out(demand) else Reason.NO_ROOM
