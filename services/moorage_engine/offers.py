"""What can be done for one waiting job: to start it, to make room for it, or to reserve room."""

from typing import NamedTuple

from moorage_engine import reserving
from moorage_engine.accounting import NEVER
from moorage_engine.admission import Obstacle, Start, find_start
from moorage_engine.draft import Draft
from moorage_engine.index import Index
from moorage_engine.index.sleep import lie_down
from moorage_engine.keeping import has_waited_long_enough
from moorage_engine.limiting import limits_of
from moorage_engine.making_room import Clearance, RoomMaker
from moorage_engine.state import Job, Queue
from moorage_engine.vectors import Vector
from moorage_engine.waking import let_claim_sleep, let_sleep, may_reach_across, may_take_in_its_queue

_ANY_CHANGE = Obstacle(by_change=True)
_ANYTHING = Obstacle(by_change=True, by_time=True)


class Offer(NamedTuple):
    job: Job
    what: Start | Clearance | reserving.Plan
    made_at: int  # the draft's version; once that has moved on, the offer is stale

    @property
    def adds(self) -> Vector:
        """To its queue's usage, for queue order: its minimum, less what its claim counts already."""
        return self.job.shape.least.ask.vector - self.job.claimed


def to_start(index: Index, draft: Draft, job: Job, queue: Queue) -> Offer | list[Obstacle]:
    """At the largest size that fits, now or after lawful evictions. At equal size, no eviction comes first."""
    start = find_start(index.state, job, index.places[job].line.demand, queue)
    has_claim = job.reservation is not None and job.reservation.claim
    if isinstance(start, Start) and (has_claim or start.size.counts == job.shape.counts):
        return Offer(job, start, draft.version)
    obstacles = [start] if isinstance(start, Obstacle) else []
    if has_claim:
        return obstacles
    inside = may_take_in_its_queue(index, job, queue)
    if obstacles and obstacles[0].limit is queue and not (inside or queue.stopping or job.required_node):
        return obstacles  # Nothing in another queue counts under its own queue's limit.
    across = may_reach_across(index, queue, job.shape.least.ask)
    if across or inside or index.clearing or job.required_node:
        maker = RoomMaker(index, draft, job, queue)
        if clearance := maker.clearance(start.size if isinstance(start, Start) else None):
            return Offer(job, clearance, draft.version)
        obstacles += maker.obstacles
    if isinstance(start, Start):
        return Offer(job, start, draft.version)
    return [*obstacles, _ANY_CHANGE] if across or (inside and not job.required_node) else obstacles


def to_start_or_reserve(index: Index, draft: Draft, job: Job, queue: Queue) -> Offer | list[Obstacle]:
    found, own = to_start(index, draft, job, queue), job.reservation
    line = index.places[job].line
    is_due_one = job.required_node or (queue.spec.order != "greedy" and job is line.backlog.first())
    if isinstance(found, Offer) or (own.claim if own else not is_due_one):
        return found
    search = reserving.Search(index, draft, job, queue)
    plan = search.earliest(before=own.start if own and own.start_by is not None else NEVER)
    if plan is None and own is None and has_waited_long_enough(index, job):
        plan = reserving.open_ended(index.state, job, line.demand, queue)
        found.append(_ANY_CHANGE)
    if plan:
        return Offer(job, plan, draft.version)
    if may_reach_across(index, queue, job.shape.least.ask):
        found.append(_ANY_CHANGE)
    may_get_ahead = index.state.policy.usage_half_life and len(index.state.holders) > (own is not None)
    return [*found, _ANYTHING] if search.clashed or may_get_ahead else found


def offer_or_sleep(index: Index, draft: Draft, job: Job, queue: Queue) -> Offer | list[Obstacle]:
    """For a job that sleeps by itself. More can help it than a line: also room that comes later."""
    found = to_start_or_reserve(index, draft, job, queue)
    if isinstance(found, Offer):
        return found
    state, own, demand = index.state, job.reservation, index.places[job].line.demand
    watch = index.watch(job)
    if own and own.claim:
        let_claim_sleep(index, watch, demand, found[0])
    else:
        let_sleep(index, watch, queue, job.shape.least.ask, demand.for_later, found)
        lie_down(watch, demand.for_later)
        node = state.nodes.get(job.required_node) if job.required_node else None
        for ledger in (*limits_of(state, job, queue), queue.quota_as_limit, node):
            if ledger:
                lie_down(watch, index.beds.for_gain.setdefault(ledger, {}))
    alarm = own.start if own else job.waiting_since + state.policy.reserve_after
    index.alarms.set(job, alarm if alarm > state.time else NEVER)
    return found
