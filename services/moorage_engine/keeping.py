"""A reservation moves, or ends, in the step in which it can no longer be kept."""

from collections.abc import Iterable
from itertools import chain

from moorage_engine import facts, reserving
from moorage_engine.accounting import Ledger
from moorage_engine.binding import Standing, binds, less_kept, standing_of
from moorage_engine.draft import Draft, unreserve
from moorage_engine.index import Index
from moorage_engine.index.pools import may_use
from moorage_engine.outlook import Passed
from moorage_engine.state import Job, Node, Reservation, order_of
from moorage_engine.vectors import Ask, ask_for
from moorage_schemas.reasons import Reason

_MOST_MOVES = 1000


def review_reservations(index: Index, draft: Draft) -> None:
    moves: dict[Job, int] = {}
    while index.suspects or _overtaken_in_fifo(index):
        suspects, index.suspects = index.suspects, {}
        failed = [job for job, ledgers in suspects.items() if _why_it_fails(index, job, ledgers)]
        for job in sorted(failed, key=_seniority, reverse=True):
            if job.reservation and (reason := _why_it_fails(index, job, job.reservation.ledgers)):
                _count_move(moves, job)
                _replace(index, draft, job, reason)


def _count_move(moves: dict[Job, int], job: Job) -> None:
    """Should the search and the review ever disagree, an error holds one job, where a loop would stop them all."""
    moves[job] = moves.get(job, 0) + 1
    if moves[job] > _MOST_MOVES:
        raise RuntimeError(f"the reservation of {job.name} is made and fails in a loop")


def give_way(index: Index, draft: Draft, job: Job, passed: Passed) -> None:
    """After a job has taken or reserved room over other reservations. These move, whatever their age."""
    for holder in sorted((reservation.job for reservation in passed), key=_seniority, reverse=True):
        reservation = holder.reservation
        if reservation is None or reservation not in passed:
            continue
        if _why_it_fails(index, holder, reservation.ledgers) or _runs_into_another(reservation, passed):
            if reservation.claim and passed[reservation] is Reason.RECLAIM:
                draft.note(facts.Displaced(job=holder.name, uid=holder.uid))
            _replace(index, draft, holder, Reason.OUTRANKED, job)


def has_waited_long_enough(index: Index, job: Job) -> bool:
    return job.required_node is not None or index.state.time >= job.waiting_since + index.state.policy.reserve_after


def _seniority(job: Job) -> tuple[bool, int, bool, list[int]]:
    """Of two reservations that have come to clash, the later in this order gives way."""
    assert job.reservation
    pinned = job.required_node is not None
    return not pinned, order_of(job) if pinned else 0, not job.reservation.claim, job.reservation.announcement.made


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
    if place.line.backlog.holder is not job:
        return None  # a claim, or for a required node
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
    if reservation.start_by is None:
        if bool(reservation.plan) != reserving.fits_limits_now(index.state, job, reservation.queue):
            return Reason.WAITED_TOO_LONG
    elif reservation.claim and any(count > job.shape.counts[name] for name, count in reservation.size.counts.items()):
        return Reason.CANNOT_BE_KEPT
    kept = all(_is_kept(reservation, ledger) for ledger in ledgers if ledger in reservation.ledgers)
    return None if kept else Reason.CANNOT_BE_KEPT


def _need(reservation: Reservation, ledger: Ledger) -> Ask:
    job = reservation.job
    if ledger is not reservation.queue.quota_as_limit:
        return ask_for(reservation.ledgers[ledger])
    return ask_for(0) if job.preemptible else job.shape.least.ask if job.elastic else reservation.size.ask


def _is_kept(reservation: Reservation, ledger: Ledger) -> bool:
    job, ask = reservation.job, _need(reservation, ledger)
    if isinstance(ledger, Node):
        if ledger.required_by and not job.required_node:
            return False
        if not all(may_use(job.shape.groups[group].constraint, ledger) for group in reservation.plan[ledger]):
            return False
    if reservation.start_by is None:
        return ask.fits(ledger.size)
    standing = standing_of(job)
    if ledger is reservation.queue.quota_as_limit and job.preemptible:
        return _leaves_the_quota(reservation, ledger, standing)
    if reservation.claim and not any(rank.pinned for rank in ledger.by_rank):
        start = reservation.start
        running = [one for one in ledger.without_claims() if one.start <= start < one.end and binds(one, job, standing)]
        room = ledger.free + ledger.stopping - ledger.claimed + reservation.ledgers[ledger]
        room -= sum([ledger.reserved[one] for one in running])
        holders = chain(running, (one for one in ledger.reserved if one.claim and one is not reservation))
        if ask.fits(less_kept(ledger, reservation.queue, room, lambda queue: queue.stopping, holders)):
            return True
    return _fits_beside(reservation, ledger, [one for one in ledger.reserved if binds(one, job, standing)])


def _leaves_the_quota(reservation: Reservation, quota: Ledger, standing: Standing | None) -> bool:
    """A holder that may borrow needs no quota. But one that may not, and requires a node, can come to bind it."""
    firm = [one for rank, ones in quota.by_rank.items() if rank.pinned and not rank.preemptible for one in ones]
    binding = [one for one in firm if one.start_by is None and binds(one, reservation.job, standing)]
    left = quota.free + quota.freed_at[reservation.start] - sum([quota.reserved[one] for one in binding])
    return not any(reservation.size.ask.lacking(left) & one.size.ask.lanes for one in binding)


def _runs_into_another(reservation: Reservation, passed: Passed) -> bool:
    """Whether its holder would be in the way of a reservation that is not to give way."""
    for ledger in reservation.ledgers if reservation.start_by is not None else ():
        dated = {one: None for one in ledger.reserved if one.start_by is not None}
        for other in dated:
            if other in passed:
                continue
            beside_all_claims = ledger.free + ledger.stopping - ledger.claimed + other.ledgers[ledger]
            if other.claim and reservation.claim and not _need(other, ledger).fits(beside_all_claims):
                return True
            if reservation.start <= other.start < reservation.end:
                standing = standing_of(other.job)
                rivals = [
                    one
                    for one in ledger.reserved
                    if (one in passed and one in dated) or binds(one, other.job, standing)
                ]
                if not _fits_beside(other, ledger, rivals):
                    return True
    return False


def _fits_beside(reservation: Reservation, ledger: Ledger, others: list[Reservation]) -> bool:
    start, ask = reservation.start, _need(reservation, ledger)
    running = [one for one in others if one.start <= start < one.end]
    room = ledger.free + ledger.freed_at[start] - sum([ledger.reserved[one] for one in running])
    if ask.fits(less_kept(ledger, reservation.queue, room, lambda queue: queue.freed_by(start), running)):
        return True

    def late_in(books: Ledger) -> int:
        """A slow stop is no cause, and nor is a job that is still there only because one made it late."""
        jobs = ((holding if isinstance(holding, Job) else holding.job, holding) for holding in books.held)
        return sum([books.held[it] for job, it in jobs if job.attempt and job.attempt.promised_end <= start < it.end])

    room += late_in(ledger)
    return ask.fits(less_kept(ledger, reservation.queue, room, lambda q: q.freed_by(start) + late_in(q), running))


def _replace(index: Index, draft: Draft, job: Job, reason: Reason, needed_by: Job | None = None) -> None:
    """A claim is dropped, since its holder may be able to make room again."""
    assert job.reservation
    plan, queue = None, job.reservation.queue
    if _why_it_ends(index, job) is None and not job.reservation.claim:
        plan = reserving.Search(index, draft, job, queue).earliest()
        if plan is None and has_waited_long_enough(index, job):
            plan = reserving.open_ended(index.state, job, index.places[job].line.demand, queue)
        if reason is Reason.WAITED_TOO_LONG and (plan is None or plan.start_by is not None):
            reason = Reason.EARLIER_START if plan else Reason.CANNOT_BE_KEPT
    if plan:
        hold(index, draft, job, plan, reason)
    else:
        draft.change_reservation(job, unreserve(job, reason, needed_by))
        index.refresh()


def hold(index: Index, draft: Draft, job: Job, plan: reserving.Plan, reason: Reason) -> None:
    draft.change_reservation(job, reserving.reserve(draft, job, plan, reason))
    index.refresh()
    give_way(index, draft, job, plan.passed)
