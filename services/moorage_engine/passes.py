"""The pass, repeated until it decides nothing: jobs with a required node, the other waiting jobs, and then growth."""

from collections.abc import Iterator
from heapq import heappop

from moorage_engine import evicting, reserving, starts
from moorage_engine.admission import Start
from moorage_engine.crowding import Crowding, move_to_a_crowd
from moorage_engine.draft import Draft, unreserve
from moorage_engine.earliest import earliest
from moorage_engine.growth import grow
from moorage_engine.index.whole import Index
from moorage_engine.keeping import give_way, hold, review_reservations
from moorage_engine.making_room import Clearance
from moorage_engine.offers import Offer, offer_or_sleep, to_start_or_reserve
from moorage_engine.queue_order import in_queue_order
from moorage_engine.quotas import AS_IT_IS
from moorage_engine.state import Job, Queue, order_of
from moorage_engine.turns import Turn
from moorage_engine.waking import wake_for_changes
from moorage_schemas.reasons import Reason


def make_passes(index: Index, draft: Draft, budget: int) -> bool:
    """Returns whether work may be left for the next step, as when the budget of decisions was spent."""
    while True:
        if index.suspects or index.awake:
            review_reservations(index, draft)
        if budget <= 0:
            return True
        if index.changed:
            wake_for_changes(index)
        spent = _next_with_a_required_node(index, draft, budget) if index.pinned else 0
        if not spent and (index.awake or index.crowds.members):
            spent = _in_queue_order(index, draft, budget)
        if not spent and index.eager:
            spent = grow(index, draft, budget)
        if not spent:
            return False
        budget -= spent


def _next_with_a_required_node(index: Index, draft: Draft, budget: int) -> int:
    while index.pinned:
        order, job = index.pinned[0]
        place = index.places.get(job)
        if place and not place.line.parked and order == order_of(job) and job not in index.watches:
            offer = offer_or_sleep(index, draft, job, index.state.queues[job.queue])
            if isinstance(offer, Offer):
                return _take(index, draft, offer, budget)
        heappop(index.pinned)
    return 0


def _in_queue_order(index: Index, draft: Draft, budget: int) -> int:
    state, turns, spent = index.state, _turns(index, draft), 0
    crowding = Crowding(index, draft) if index.crowds.members else None
    merges = crowding.merges if crowding else {}
    for offer in in_queue_order(turns, state, AS_IT_IS, merges) if turns or merges else ():
        job = offer.job
        if offer.made_at != draft.version:
            if index.places[job].line.parked:
                continue
            if not isinstance(fresh := to_start_or_reserve(index, draft, job, state.queues[job.queue]), Offer):
                continue
            offer = fresh
        if crowding:
            crowding.before_taking(offer)
        moves = job.reservation is not None and isinstance(offer.what, reserving.Plan)
        given_back = draft.given_back
        spent += _take(index, draft, offer, budget - spent)
        if moves:
            spent += _close_up(index, draft, budget - spent)
        # Once a reservation has given room back, jobs that were passed over may come first again.
        if spent >= budget or draft.given_back != given_back:
            break
        wake_for_changes(index)
    return spent


def _turns(index: Index, draft: Draft) -> dict[Queue, Iterator[Offer]]:
    """Of the queues that are awake, unless they join a crowd."""
    turns, has_rivals = {}, len(index.awake) > 1 or bool(index.crowds.members)
    for backlog in list(index.awake):
        index.crowds.discard(backlog)
        if not backlog.fronts:
            del index.awake[backlog]
        elif not move_to_a_crowd(index, backlog, queue := index.state.queues[backlog.name]):
            turns[queue] = Turn(index, draft, backlog, queue, has_rivals=has_rivals).offers()
    return turns


def _take(index: Index, draft: Draft, offer: Offer, budget: int) -> int:
    """Returns how much of the budget it spent."""
    job, what, state = offer.job, offer.what, index.state
    backlog = index.places[job].line.backlog
    if isinstance(what, Start):
        passed = what.outlook.passed(what.placement.nodes) if state.holders else None
        start_by = job.reservation.start_by if job.reservation else None
        late_since = start_by if start_by is not None and start_by < state.time else None
        reason = _reason_to_admit(draft, job, backlog.first())
        draft.start(job, starts.admit(state, job, what.placement, reason, late_since))
        index.refresh()
        if passed:
            give_way(index, draft, job, passed)
    elif isinstance(what, Clearance):
        if evicting.must_wait(draft, what):
            return budget
        evicting.carry_out(index, draft, job, what)
        index.refresh()
        give_way(index, draft, job, what.passed)
        return 1 + len(what.victims)
    else:
        assert what
        if job.reservation is None and (holder := backlog.holder):
            draft.change_reservation(holder, unreserve(holder, Reason.TAKEN_OVER, job))
        hold(index, draft, job, what, _reason_to_reserve(job, what))
    return 1


def _close_up(index: Index, draft: Draft, budget: int) -> int:
    """After one reservation has moved up, the others follow in order of time. In queue order, each would move often."""
    state, moved = index.state, 0
    dated = [(job.reservation.start, job.uid, job) for job in state.holders if job.reservation]
    for start, _, job in sorted(entry for entry in dated if entry[0] > state.time):
        if moved >= budget:
            break
        wake_for_changes(index)
        own = job.reservation
        if job in index.watches or own is None or own.claim or own.start != start:
            continue
        if plan := earliest(index, draft, job, before=start).plan:
            hold(index, draft, job, plan, Reason.EARLIER_START)
            moved += 1
    return moved


def _reason_to_admit(draft: Draft, job: Job, first: Job | None) -> Reason:
    if reservation := draft.announced_for(job):
        return Reason.CLAIM_MET if reservation.claim else Reason.RESERVATION_MET
    return Reason.FITS if job is first or job.required_node else Reason.BACKFILL


def _reason_to_reserve(job: Job, plan: reserving.Plan) -> Reason:
    if job.reservation:
        return Reason.EARLIER_START
    if job.required_node:
        return Reason.REQUIRED_NODE
    return Reason.WAITED_TOO_LONG if plan.start_by is None else Reason.FIRST_IN_QUEUE
