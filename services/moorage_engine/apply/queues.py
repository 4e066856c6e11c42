"""Facts about queues."""

from moorage_engine import facts
from moorage_engine.apply import reservations
from moorage_engine.state import Queue, State


def describe(state: State, event: facts.QueueSet) -> None:
    queue = state.queues.get(event.queue)
    if queue is None:
        queue = state.queues[event.queue] = Queue(event)
    queue.spec = event
    queue.resize(state.lanes.limit(event.limit))
    parent = None if event.parent is None else state.queues[event.parent]
    if parent is not queue.parent:
        _move(state, queue, parent)
    below = {member.name: member for member in queue.subtree()}
    for member in below.values():
        member.path = (member, *(member.parent.path if member.parent else ()))
        member.limits = tuple(above for above in member.path if above.spec.limit)
        state.changes.queues[member.name] = None
    for holder in [job for job in state.holders if job.queue in below]:
        reservations.enter_again(state, holder)
    state.changes.losses[queue] = state.changes.gains[queue] = None


def remove(state: State, event: facts.QueueRemoved) -> None:
    _move(state, state.queues.pop(event.queue), None)
    state.changes.queues[event.queue] = None


def _move(state: State, queue: Queue, parent: Queue | None) -> None:
    """Its usage moves with it."""
    for above, sign in ((queue.parent, -1), (parent, 1)):
        if above:
            state.changes.queues[above.name] = None  # it may have become a leaf, or ceased to be one
            for ancestor in above.path:
                for job, vector in queue.held.items():
                    ancestor.charge(job, sign * vector)
                state.changes.losses[ancestor] = state.changes.gains[ancestor] = None
    if queue.parent:
        del queue.parent.children[queue.name]
    if parent:
        parent.children[queue.name] = queue
    queue.parent = parent
