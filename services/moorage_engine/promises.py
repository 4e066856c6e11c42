"""Whether a reservation can still be kept. Never stricter than the search, or one would be made and fail in a loop."""

from collections.abc import Iterable

from moorage_engine import firm_quota
from moorage_engine.accounting import Ledger
from moorage_engine.binding import beside_claims, binds, less_kept, standing_of
from moorage_engine.index.pools import may_use
from moorage_engine.outlook import Passed
from moorage_engine.state import Job, Node, Queue, Reservation
from moorage_engine.vectors import Ask, LaneSet, Vector, ask_for


def is_kept(reservation: Reservation, ledger: Ledger) -> bool:
    job, ask = reservation.job, _need(reservation, ledger)
    if isinstance(ledger, Node):
        if ledger.required_by and not job.required_node:
            return False
        groups = reservation.size.shape.groups
        if not all(may_use(groups[group].constraint, ledger) for group in reservation.plan[ledger]):
            return False
    if reservation.start_by is None:
        return ask.fits(ledger.size)
    if _is_ample(reservation, ledger):
        return True
    pinned = [one for rank, ones in ledger.by_rank.items() if rank.pinned for one in ones]
    if reservation.claim and not pinned:
        running = _running_at(reservation.start, _binding(reservation, ledger.without_claims()))
        if ask.fits(beside_claims(ledger, reservation.queue, _stopping, running, [reservation])):
            return True
    if _lacking(reservation, ledger, _binding(reservation, ledger.reserved)):
        return False
    # A later holder notices a clash at its own start, unless it requires a node and so is not bound by this one.
    return not any(_crowds_out(reservation, other, ledger) for other in _binding(reservation, pinned))


def runs_into_another(reservation: Reservation, passed: Passed) -> bool:
    """Whether its holder would be in the way of a reservation that is not to give way."""
    for ledger in reservation.ledgers if reservation.start_by is not None else ():
        for other in ledger.reserved:
            if other.start_by is None or other in passed:
                continue
            both_claim = other.claim and reservation.claim
            if both_claim and not _need(other, ledger).fits(beside_claims(ledger, other.queue, _stopping, (), [other])):
                return True
            if reservation.start <= other.start < reservation.end:
                overrun = [one for one in passed if one.start_by is not None and one in ledger.reserved]
                if _lacking(other, ledger, dict.fromkeys([*overrun, *_binding(other, ledger.reserved)])):
                    return True
    return False


def _is_ample(reservation: Reservation, ledger: Ledger) -> bool:
    """Whether there is room for every reservation at once, so that none needs a look."""
    is_plain = not (isinstance(ledger, Queue) and ledger.keepers)
    left = ledger.free + ledger.freed_at[reservation.start] - ledger.promised
    return is_plain and not ask_for(ledger.reserved[reservation]).is_overdrawn(left)


def _crowds_out(reservation: Reservation, other: Reservation, ledger: Ledger) -> bool:
    """Whether the other, which it does not bind, would start in time but for such holders as this one."""
    if not reservation.start < other.start < reservation.end:
        return False
    binding = _binding(other, ledger.reserved)
    dated = [one for one in ledger.reserved if one.start_by is not None and one is not other]
    lacking = _lacking(other, ledger, dict.fromkeys([*binding, *dated])) & ask_for(ledger.reserved[reservation]).lanes
    return bool(lacking) and not _lacking(other, ledger, binding)


def _need(reservation: Reservation, ledger: Ledger) -> Ask:
    if ledger is reservation.queue.quota_as_limit:
        return firm_quota.need_of(reservation, ledger)
    return ask_for(reservation.ledgers[ledger])


def _binding(reservation: Reservation, others: Iterable[Reservation]) -> list[Reservation]:
    job, standing = reservation.job, standing_of(reservation.job)
    return [one for one in others if binds(one, job, standing)]


def _running_at(time: int, reservations: Iterable[Reservation]) -> list[Reservation]:
    """As they were promised: that one is overdue is no cause to move another."""
    return [one for one in reservations if one.start <= time < one.end]


def _stopping(ledger: Ledger) -> Vector:
    return ledger.stopping


def _lacking(reservation: Reservation, ledger: Ledger, others: Iterable[Reservation]) -> LaneSet:
    """At its start, beside those of the others that run then."""
    start, ask = reservation.start, _need(reservation, ledger)
    running = _running_at(start, others)
    room = ledger.free + ledger.freed_at[start] - sum([ledger.reserved[one] for one in running])
    if ask.fits(less_kept(ledger, reservation.queue, room, lambda queue: queue.freed_by(start), running)):
        return 0

    def late_in(books: Ledger) -> int:
        """A slow stop is no cause, and nor is a job that is still there only because one made it late."""
        jobs = ((holding if isinstance(holding, Job) else holding.job, holding) for holding in books.held)
        return sum([books.held[it] for job, it in jobs if job.attempt and job.attempt.promised_end <= start < it.end])

    room += late_in(ledger)
    return ask.lacking(less_kept(ledger, reservation.queue, room, lambda q: q.freed_by(start) + late_in(q), running))
