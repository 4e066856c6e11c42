"""A reservation moves, or ends, in the step in which it can no longer be kept."""

from collections.abc import Collection
from itertools import islice

from moorage_engine import facts, reserving
from moorage_engine.accounting import Ledger
from moorage_engine.draft import Draft, unreserve
from moorage_engine.draining import fits_limits_now, open_ended
from moorage_engine.earliest import earliest
from moorage_engine.index.whole import Index
from moorage_engine.outlook import Passed
from moorage_engine.promises import is_kept, runs_into_another
from moorage_engine.state import Job, Node, Reservation, order_of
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
        if _why_it_fails(index, holder, reservation.ledgers) or runs_into_another(reservation, passed):
            draft.gave_way[holder] = draft.gave_way.get(holder, 0) + 1
            if reservation.claim and passed[reservation] is Reason.RECLAIM:
                draft.note(facts.Displaced(job=holder.name, uid=holder.uid))
            reason = Reason.FAIR_SHARE if passed[reservation] is Reason.FAIR_SHARE else Reason.OUTRANKED
            _replace(index, draft, holder, reason, job)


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


def _why_it_fails(index: Index, job: Job, ledgers: Collection[Ledger]) -> Reason | None:
    reservation = job.reservation
    if reservation is None:
        return None
    if reason := _why_it_ends(index, job):
        return reason
    if _is_outdated(index, reservation, ledgers):
        return Reason.CANNOT_BE_KEPT
    if reservation.start_by is None:
        if bool(reservation.plan) != fits_limits_now(index.state, job, reservation.queue, reservation.size):
            return Reason.WAITED_TOO_LONG
    elif reservation.claim and any(count > job.shape.counts[name] for name, count in reservation.size.counts.items()):
        return Reason.CANNOT_BE_KEPT
    kept = all(is_kept(reservation, ledger) for ledger in ledgers if ledger in reservation.ledgers)
    return None if kept else Reason.CANNOT_BE_KEPT


def _is_outdated(index: Index, reservation: Reservation, ledgers: Collection[Ledger]) -> bool:
    """Whether it is on a flavor that the job can no longer have, names no devices though it must, or spans domains."""
    shape, plan = reservation.size.shape, reservation.plan
    choice = next((one for one in index.places[reservation.job].line.choices if one.shape is shape), None)
    if choice is None:
        return True
    if plan and index.state.lanes.shares_gpus and not reservation.devices and "gpu" in shape.asked:
        return True
    if levels := choice.parts[0].pool.required_levels:
        nodes = [*islice(plan, 1), *(node for node in ledgers if isinstance(node, Node) and node in plan)]
        return len(set(map(levels.domain_of, nodes))) > 1
    return False


def _replace(index: Index, draft: Draft, job: Job, reason: Reason, needed_by: Job | None = None) -> None:
    """A claim is dropped, since its holder may be able to make room again."""
    assert job.reservation
    plan, queue = None, job.reservation.queue
    if _why_it_ends(index, job) is None and not job.reservation.claim:
        plan = earliest(index, draft, job).plan
        if plan is None and has_waited_long_enough(index, job):
            plan = open_ended(index.state, job, index.places[job].line.choices, queue)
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
