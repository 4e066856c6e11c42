"""A reservation moves, or ends, in the step in which it can no longer be kept."""

from collections.abc import Iterable

from moorage_engine import facts, reserving
from moorage_engine.accounting import Ledger
from moorage_engine.draft import Draft
from moorage_engine.index import Index
from moorage_engine.index.pools import may_use
from moorage_engine.outlook import binds, standing_of
from moorage_engine.state import Job, Node, Queue, Reservation
from moorage_engine.vectors import ask_for
from moorage_schemas.reasons import Reason


def review_reservations(index: Index, draft: Draft) -> None:
    """Of two reservations that have come to clash, the younger gives way."""
    while index.suspects or _overtaken_in_fifo(index):
        suspects, index.suspects = index.suspects, {}
        failed = [job for job, ledgers in suspects.items() if _why_it_fails(index, job, ledgers)]
        for job in sorted(failed, key=draft.age_of, reverse=True):
            assert job.reservation
            if reason := _why_it_fails(index, job, job.reservation.ledgers):
                draft.change_reservation(job, _replacement(index, draft, job, reason))
                index.refresh()


def has_waited_long_enough(index: Index, job: Job) -> bool:
    return index.state.time >= job.waiting_since + index.state.policy.reserve_after


def _overtaken_in_fifo(index: Index) -> bool:
    for backlog in index.awake:
        if (holder := backlog.holder) and holder is not backlog.first() and _why_it_ends(index, holder):
            index.suspects[holder] = {}
    return bool(index.suspects)


def _why_it_ends(index: Index, job: Job) -> Reason | None:
    place = index.places.get(job)
    if place is None:
        return Reason.HELD
    if place.line.parked:
        return place.line.parked
    order = index.state.queues[job.queue].spec.order
    if order == "fifo" and place.line.backlog.first() is not job:
        return Reason.TAKEN_OVER
    return Reason.CANNOT_BE_KEPT if order == "greedy" else None


def _why_it_fails(index: Index, job: Job, ledgers: Iterable[Ledger]) -> Reason | None:
    reservation = job.reservation
    if reservation is None:
        return None
    if reason := _why_it_ends(index, job):
        return reason
    queue = index.state.queues[job.queue]
    if reservation.start_by is None and bool(reservation.plan) != reserving.fits_limits_now(job, queue):
        return Reason.WAITED_TOO_LONG
    kept = all(_is_kept(reservation, ledger) for ledger in ledgers if ledger in reservation.ledgers)
    return None if kept else Reason.CANNOT_BE_KEPT


def _is_kept(reservation: Reservation, ledger: Ledger) -> bool:
    job, start = reservation.job, reservation.start
    if isinstance(ledger, Node):
        if not all(may_use(job.shape.groups[group].constraint, ledger) for group in reservation.plan[ledger]):
            return False
        ask = ask_for(reservation.ledgers[ledger])
    else:
        ask = job.shape.total
    if reservation.start_by is None:
        return ask.fits(ledger.size)
    room = ledger.free + ledger.freed_for[reservation]
    for other, vector in ledger.reserved.items():
        if other.start <= start < other.end and binds(other, job, standing_of(job)):
            room -= vector
    if ask.fits(room):
        return True
    # A slow stop is no cause, and nor is a job that is still there only because one made it late.
    late = (v for other, v in ledger.held.items() if other.attempt and other.attempt.promised_end <= start < other.end)
    return ask.fits(room + sum(late))


def _replacement(index: Index, draft: Draft, job: Job, reason: Reason) -> facts.Reserve | facts.Unreserve:
    if _why_it_ends(index, job) is None:
        queue: Queue = index.state.queues[job.queue]
        plan = reserving.Search(index, draft, job, queue).earliest()
        if plan is None and has_waited_long_enough(index, job):
            plan = reserving.open_ended(job, index.places[job].line.demand, queue)
        if plan:
            if reason is Reason.WAITED_TOO_LONG and plan.start_by is not None:
                reason = Reason.EARLIER_START
            return reserving.reserve(draft, job, plan, reason)
        reason = Reason.CANNOT_BE_KEPT
    return facts.Unreserve(reason=reason, job=job.name, uid=job.uid)
