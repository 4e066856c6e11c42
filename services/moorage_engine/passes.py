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
        _take(index, draft, offer)
        index.refresh()
        spent += 1
        # Once a reservation has given room back, jobs that were passed over may come first again.
        if spent >= budget or index.gains:
            break
    return spent


def _take(index: Index, draft: Draft, offer: Offer) -> None:
    job, backlog = offer.job, index.backlogs[offer.job.queue]
    if not isinstance(offer.what, reserving.Plan):
        draft.announce(admission.admit(index.state, job, offer.what, _reason_to_admit(job, backlog.first())))
        return
    if job.reservation:
        reason = Reason.EARLIER_START
    else:
        reason = Reason.WAITED_TOO_LONG if offer.what.start_by is None else Reason.FIRST_IN_QUEUE
        if holder := backlog.holder:
            draft.change_reservation(holder, facts.Unreserve(reason=Reason.TAKEN_OVER, job=holder.name, uid=holder.uid))
    draft.change_reservation(job, reserving.reserve(draft, job, offer.what, reason))


def _reason_to_admit(job: Job, first: Job | None) -> Reason:
    if job.reservation:
        return Reason.RESERVATION_MET
    return Reason.FITS if job is first else Reason.BACKFILL
