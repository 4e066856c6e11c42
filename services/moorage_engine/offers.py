"""What can be done for one waiting job: to start it, to make room for it, or to reserve room."""

from dataclasses import dataclass

from moorage_engine import reserving
from moorage_engine.accounting import NEVER
from moorage_engine.admission import Obstacle, Start, best_start, fits_at_a_glance
from moorage_engine.draft import Draft
from moorage_engine.draining import open_ended
from moorage_engine.earliest import earliest, has_a_plan_still
from moorage_engine.index.demand import Choice
from moorage_engine.index.line import Place
from moorage_engine.index.sleep import lie_down
from moorage_engine.index.whole import Index
from moorage_engine.keeping import has_waited_long_enough
from moorage_engine.limiting import limits_of
from moorage_engine.making_room import Clearance, best_clearance
from moorage_engine.prospects import obstacle_at_a_glance
from moorage_engine.state import Job, Queue, promised_to
from moorage_engine.vectors import Ask, Vector
from moorage_engine.waking import asks_of, let_claim_sleep, let_sleep, may_reach_across, may_take_in_its_queue

_ANY_CHANGE = Obstacle(by_change=True)
_ANYTHING = Obstacle(by_change=True, by_time=True)
# Where nearly all searches succeed, the prospects would only cost time. They are asked until so many in a row have.
_DOUBTS = 50


@dataclass(slots=True)
class Offer:
    job: Job
    what: Start | Clearance | reserving.Plan | None  # None: it has yet to be worked out
    made_at: int  # the draft's version; once that has moved on, the offer is stale
    choices: list[Choice]

    @property
    def options(self) -> list[tuple[Ask, Vector]]:
        """For queue order: its minimum, which adds as much less what its claim counts already."""
        if self.job.reservation is None and len(self.choices) == 1:
            ask = self.choices[0].shape.least.ask
            return [(ask, ask.vector)]
        return [(ask, ask.vector - self.job.claimed) for ask in asks_of(self.choices)]


def sure_to_start(index: Index, place: Place, queue: Queue) -> Offer | None:
    """At a glance. Among several queues, most offers go stale before their turn, so the search is put off till then."""
    job, choices = place.job, place.line.choices
    return Offer(job, None, -1, choices) if fits_at_a_glance(index.state, job, choices[0], queue) else None


def to_start(index: Index, draft: Draft, job: Job, queue: Queue, has_rivals: bool = False) -> Offer | list[Obstacle]:
    """At the largest size that fits, now or after lawful evictions. At equal size, no eviction comes first.

    With rivals, the offer may be stale from the start, so that its size is worked out only when its turn comes.
    """
    choices = index.places[job].line.choices
    if index.doubts and (obstacle := obstacle_at_a_glance(index, job, queue, choices)):
        index.doubts = _DOUBTS
        return [obstacle]
    found = _search(index, draft, job, queue, choices, has_rivals)
    if isinstance(found, Offer):
        index.doubts -= index.doubts > 0
    elif _ANY_CHANGE in found:
        index.doubts = _DOUBTS
    return found


def _search(
    index: Index, draft: Draft, job: Job, queue: Queue, choices: list[Choice], has_rivals: bool
) -> Offer | list[Obstacle]:
    start = best_start(index.state, job, choices, queue)
    has_claim = job.reservation is not None and job.reservation.claim
    if isinstance(start, Start) and (has_claim or start.size.counts == job.shape.counts):
        return Offer(job, start, draft.version, choices)
    if has_rivals and isinstance(start, Start):
        return Offer(job, None, -1, choices)
    obstacles = [] if isinstance(start, Start) else start
    if has_claim:
        return obstacles
    if draft.gave_way and draft.has_given_way_often(job):
        return Offer(job, start, draft.version, choices) if isinstance(start, Start) else [*obstacles, _ANYTHING]
    inside = may_take_in_its_queue(index, job, queue)
    is_at_its_limit = obstacles and all(obstacle.limit is queue for obstacle in obstacles)
    if is_at_its_limit and not (inside or queue.stopping or job.required_node):
        return obstacles  # Nothing in another queue counts under its own queue's limit.
    across = may_reach_across(index, queue, asks_of(choices))
    if across or inside or index.clearing or job.required_node:
        any_size = has_rivals and job.shape.counts != job.shape.min_counts
        found = best_clearance(index, draft, job, queue, start.size if isinstance(start, Start) else None, any_size)
        if isinstance(found, Clearance):
            return Offer(job, found, -1 if any_size else draft.version, choices)
        obstacles += found
    if isinstance(start, Start):
        return Offer(job, start, draft.version, choices)
    return [*obstacles, _ANY_CHANGE] if across or (inside and not job.required_node) else obstacles


def to_start_or_reserve(
    index: Index, draft: Draft, job: Job, queue: Queue, has_rivals: bool = False
) -> Offer | list[Obstacle]:
    """With rivals, the offer will most likely go stale, so any plan is enough to make it."""
    found, own = to_start(index, draft, job, queue, has_rivals), job.reservation
    line = index.places[job].line
    is_due_one = job.required_node or (queue.spec.order != "greedy" and job is line.backlog.first())
    if isinstance(found, Offer) or (own.claim if own else not is_due_one):
        return found
    before = promised_to(job)
    if has_rivals and has_a_plan_still(index, draft, job, before):
        return Offer(job, None, -1, line.choices)
    plan, clashed = earliest(index, draft, job, before)
    if plan is None and own is None and has_waited_long_enough(index, job):
        plan = open_ended(index.state, job, line.choices, queue)
        found.append(_ANY_CHANGE)
    if plan:
        return Offer(job, plan, draft.version, line.choices)
    if may_reach_across(index, queue, asks_of(line.choices)):
        found.append(_ANY_CHANGE)
    may_get_ahead = index.state.policy.usage_half_life and len(index.state.holders) > (own is not None)
    return [*found, _ANYTHING] if clashed or may_get_ahead else found


def offer_or_sleep(
    index: Index, draft: Draft, job: Job, queue: Queue, has_rivals: bool = False
) -> Offer | list[Obstacle]:
    """For a job that sleeps by itself. More can help it than a line: also room that comes later."""
    found = to_start_or_reserve(index, draft, job, queue, has_rivals)
    if isinstance(found, Offer):
        return found
    state, own, line = index.state, job.reservation, index.places[job].line
    watch, demand = index.watch(job), line.demand
    watch.failed_at, watch.obstacles = draft.mark(), found
    demand.await_room()
    if own and own.claim:
        for choice, obstacle in zip(line.choices, found, strict=True):
            let_claim_sleep(index, watch, choice, obstacle)
    else:
        let_sleep(index, watch, queue, asks_of(line.choices), demand.for_later, found)
        lie_down(watch, demand.for_later)
        demand.latest_start = max(demand.latest_start, promised_to(job))
        node = state.nodes.get(job.required_node) if job.required_node else None
        for ledger in (*limits_of(state, job, queue), queue.quota_as_limit, node):
            if ledger:
                lie_down(watch, index.beds.for_gain.setdefault(ledger, {}))
    set_alarm(index, job)
    return found


def set_alarm(index: Index, job: Job) -> None:
    """For when its start is due, or it has waited long enough to reserve."""
    state, own = index.state, job.reservation
    alarm = own.start if own else job.waiting_since + state.policy.reserve_after
    index.alarms.set(job, alarm if alarm > state.time else NEVER)
