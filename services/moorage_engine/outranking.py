"""Who outranks whom."""

from moorage_engine.queue_order import rank_at
from moorage_engine.quotas import Usage, borrows, entitles, sides
from moorage_engine.state import Job, Queue, Reservation, State
from moorage_engine.vectors import Ask, Vector
from moorage_schemas.reasons import Reason


def outranks(job: Job, queue: Queue, ask: Ask, more: Vector, reservation: Reservation, usage: Usage) -> Reason | None:
    """The rule by which a job that is to get `more` outranks the holder. `victims` has the same for running jobs."""
    holder = reservation.job
    if job.required_node or holder.required_node:
        return None if holder.required_node else Reason.REQUIRED_NODE

    def is_entitled_at(above: Queue) -> bool:
        # The holder of a claim gains no rank by its own evictions, or they could be for nothing else.
        victims = above.stopping if job.reservation and job.reservation.claim else 0
        return entitles(above, ask, usage.of(above) + victims + more)

    if queue is reservation.queue:
        passes_on_its_loss = job.displaced and not is_entitled_at(queue)
        return Reason.HIGHER_PRIORITY if job.priority > holder.priority and not passes_on_its_loss else None
    side, other_side = sides(queue, reservation.queue)
    if not side.named or not is_entitled_at(side):
        return None
    held = reservation.size.ask
    is_borrower = borrows(reservation.queue, other_side, held, usage, 0 if reservation.claim else held.vector)
    return Reason.RECLAIM if is_borrower else None


def is_ahead_of(state: State, job: Job, queue: Queue, ask: Ask, reservation: Reservation) -> bool:
    """Under `usage_half_life` it is then not bound, or queues of large jobs would take turns whatever their weights."""
    holder = reservation.job
    if reservation.claim or queue is reservation.queue or job.attempt or job.required_node or holder.required_node:
        return False
    (side, its_side), its = sides(queue, reservation.queue), reservation.size.ask
    own_rank = rank_at(state, side, job, side.committed, ask, ask.vector - job.claimed)
    return own_rank < rank_at(state, its_side, holder, its_side.committed, its, its.vector)
