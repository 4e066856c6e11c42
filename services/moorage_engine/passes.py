"""The pass over the waiting jobs, repeated until it decides nothing."""

from moorage_engine import admission, facts, reserving
from moorage_engine.draft import Draft
from moorage_engine.index import Index
from moorage_engine.keeping import review_reservations
from moorage_engine.offers import Offer, Turn
from moorage_engine.queue_order import in_queue_order
from moorage_engine.state import Job
from moorage_engine.waking import wake_for_gains
from moorage_schemas.reasons import Reason


def make_passes(index: Index, draft: Draft, budget: int) -> bool:
    """Returns whether the budget of decisions was spent, so that work may be left for the next step."""
    while True:
        if index.suspects or index.awake:
            review_reservations(index, draft)
        if budget <= 0:
            return True
        if index.gains:
            wake_for_gains(index)
        spent = _one_pass(index, draft, budget) if index.awake else 0
        if not spent:
            return False
        budget -= spent


def _one_pass(index: Index, draft: Draft, budget: int) -> int:
    state = index.state
    turns: dict[str, Turn] = {}
    for backlog in list(index.awake):
        if backlog.fronts:
            turns[backlog.name] = Turn(index, draft, backlog, state.queues[backlog.name])
        else:
            del index.awake[backlog]
    if not turns:
        return 0
    spent = 0
    for offer in in_queue_order({state.queues[name]: turn.offers() for name, turn in turns.items()}, state.total):
        if offer.made_at != draft.version:
            fresh = turns[offer.job.queue].consider(offer.job)
            if not isinstance(fresh, Offer):
                continue
            offer = fresh
        moves = offer.job.reservation is not None and isinstance(offer.what, reserving.Plan)
        _take(index, draft, offer)
        index.refresh()
        spent += 1
        if moves:
            spent += _close_up(index, draft, budget - spent)
        # Once a reservation has given room back, jobs that were passed over may come first again.
        if spent >= budget or moves or index.gains:
            break
    return spent


def _take(index: Index, draft: Draft, offer: Offer) -> None:
    job, backlog = offer.job, index.backlogs[offer.job.queue]
    if not isinstance(offer.what, reserving.Plan):
        draft.announce(admission.admit(index.state, job, offer.what, _reason_to_admit(draft, job, backlog.first())))
        return
    if job.reservation:
        reason = Reason.EARLIER_START
    else:
        reason = Reason.WAITED_TOO_LONG if offer.what.start_by is None else Reason.FIRST_IN_QUEUE
        if holder := backlog.holder:
            draft.change_reservation(holder, facts.Unreserve(reason=Reason.TAKEN_OVER, job=holder.name, uid=holder.uid))
    draft.change_reservation(job, reserving.reserve(draft, job, offer.what, reason))


def _close_up(index: Index, draft: Draft, budget: int) -> int:
    """After one reservation has moved up, the others follow in order of time. In queue order, each would move often."""
    state, moved = index.state, 0
    dated = [(job.reservation.start, job.uid, job) for job in state.holders if job.reservation]
    for start, _, job in sorted(entry for entry in dated if entry[0] > state.time):
        if moved >= budget:
            break
        wake_for_gains(index)
        if job in index.backlogs[job.queue].watches:
            continue
        if plan := reserving.Search(index, draft, job, state.queues[job.queue]).earliest(before=start):
            draft.change_reservation(job, reserving.reserve(draft, job, plan, Reason.EARLIER_START))
            index.refresh()
            moved += 1
    return moved


def _reason_to_admit(draft: Draft, job: Job, first: Job | None) -> Reason:
    if draft.announced_for(job):
        return Reason.RESERVATION_MET
    return Reason.FITS if job is first else Reason.BACKFILL
