"""Why a job waits, by the same checks that decide whether it starts. `explain` has what is behind each reason."""

from moorage_engine.admission import Obstacle, find_start
from moorage_engine.binding import less_kept
from moorage_engine.fitting import Shortage
from moorage_engine.index.demand import Choice
from moorage_engine.index.whole import Index
from moorage_engine.limiting import needs_of
from moorage_engine.parking import most_telling
from moorage_engine.placement import place, with_free_room
from moorage_engine.state import Job, Queue, State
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
    return why_it_waits_on(choice_of(index, job), index, job)


def choice_of(index: Index, job: Job) -> Choice:
    """The flavors that its reason is about: those that it has reserved, or else the best that are open to it."""
    line, reserved = index.places[job].line, job.reservation and job.reservation.size.shape
    return next((choice for choice in line.choices if choice.shape is reserved), None) or most_telling(line)


def why_it_waits_on(choice: Choice, index: Index, job: Job) -> Reason:
    state, backlog = index.state, index.places[job].line.backlog
    queue = state.queues[job.queue]
    for limit, ask in needs_of(state, job, queue, choice.shape.least):
        if limit is not state.cluster and not ask.fits(limit.free):
            if isinstance(limit, Queue):
                return Reason.AT_LIMIT
            return Reason.AT_QUOTA if limit is queue.quota_as_limit else Reason.AT_USER_LIMIT
    if queue.spec.order == "fifo" and not job.required_node and job is not backlog.first():
        return Reason.BEHIND_IN_QUEUE
    return _why_no_start(state, job, choice, queue)


def _why_no_start(state: State, job: Job, choice: Choice, queue: Queue) -> Reason:
    # This comes first, since `find_start` would note the shortage in the index, where only a pass takes it back.
    in_free_room = place(choice.parts, lambda node: node.free, with_free_room)
    if isinstance(in_free_room, Shortage):
        return Reason.NO_ROOM
    if not isinstance(find_start(state, job, choice, queue), Obstacle):
        return Reason.BEHIND_IN_QUEUE  # the last step spent its budget before it came to this job
    if not isinstance(in_free_room, dict):
        return Reason.NO_ROOM
    ask = choice.shape.least.ask
    if state.cluster in queue.limits and not ask.fits(state.cluster.free):
        return Reason.AT_LIMIT  # the cluster's size, after a node has shrunk under its tasks
    is_kept = any(not ask.fits(less_kept(limit, queue, limit.free, lambda _: 0, ())) for limit in queue.limits)
    return Reason.ROOM_KEPT if is_kept else Reason.ROOM_RESERVED
