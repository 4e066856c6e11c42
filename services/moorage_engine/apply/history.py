"""What the queues have borrowed in the past, under `usage_half_life`."""

from collections.abc import Iterable

from moorage_engine.decay import Average
from moorage_engine.state import Queue, State
from moorage_engine.vectors import Vector, greatest, without_slots


def note_usage(state: State, queues: Iterable[Queue]) -> None:
    """After a change to their usage or their quotas."""
    if half_life := state.policy.usage_half_life:
        for queue in queues:
            queue.past.set_level(borrowed_by(queue), state.time, half_life)


def set_half_life(state: State, half_life: int) -> None:
    """Another half-life goes on from the averages as they are. None, which is 0, forgets them."""
    old = state.policy.usage_half_life
    state.policy.usage_half_life = half_life
    for queue in state.queues.values() if half_life != old else ():
        if old and half_life:
            queue.past.restart(queue.past.at(state.time, old), state.time, half_life)
        else:
            queue.past = Average()
            note_usage(state, [queue])


def borrowed_by(queue: Queue) -> Vector:
    return without_slots(greatest(queue.used - queue.owed, 0))
