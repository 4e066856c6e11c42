"""Whom a reservation binds, as far as that does not change with the queues' usage. `outranking` has the rest."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from moorage_engine.accounting import Ledger
from moorage_engine.quotas import less_what_is_kept
from moorage_engine.state import Job, Queue, Reservation, order_of
from moorage_engine.vectors import Vector


class Standing(NamedTuple):
    """What a holder has to set against open-ended reservations. Lower is earlier."""

    made: list[int]
    placed: list[int] | None = None
    dated: bool = False
    outranks: Sequence[int] = ()


def standing_of(job: Job) -> Standing | None:
    if job.reservation is None:
        return None
    told = job.reservation.announcement
    return Standing(told.made, told.placed, told.start_by is not None, told.outranks or ())


def binds(reservation: Reservation, job: Job, standing: Standing | None) -> bool:
    holder = reservation.job
    if holder is job:
        return False
    if job.required_node:
        return holder.required_node is not None and order_of(holder) < order_of(job)
    if holder.required_node or reservation.start_by is not None or standing is None:
        return True
    # An open-ended reservation does not bind an older holder, or each could wait for the other. Nor may it move onto
    # room that was promised before it came there. And who was outranked when a promise was made stays so.
    if standing.made < reservation.announcement.made:
        return False
    if not standing.dated or standing.placed is None:
        return True
    return reservation.announcement.placed < standing.placed and holder.uid not in standing.outranks


def beside_claims(
    ledger: Ledger,
    leaf: Queue,
    gone: Callable[[Ledger], Vector],
    others: Sequence[Reservation] = (),
    but_for: Collection[Reservation] = (),
) -> Vector:
    """The room once the stopping tasks are gone, if all the claims but these are met at once, and the others too."""
    room = ledger.free + gone(ledger) - ledger.claimed
    room += sum([ledger.reserved[one] for one in but_for]) - sum([ledger.reserved[one] for one in others])
    claims = (one for one in ledger.reserved if one.claim and one not in but_for)
    return less_kept(ledger, leaf, room, gone, chain(others, claims))


def less_kept(
    limit: Ledger, leaf: Queue, room: Vector, freed: Callable[[Queue], Vector], running: Iterable[Reservation]
) -> Vector:
    """Of the room under a limit at a time when so much is freed and these holders run, what others do not keep."""
    if not isinstance(limit, Queue) or not limit.keepers:
        return room
    holders = list(running)

    def usage_of(queue: Queue) -> Vector:
        return queue.used - freed(queue) + sum([one.size.ask.vector for one in holders if queue in one.queue.path])

    return less_what_is_kept(limit, leaf, room, usage_of)
