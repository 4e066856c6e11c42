"""Why a waiting job does not evict those who hold its room.

Whether it may is for `victims.Law` to say. Only for one that the law has ruled out is the cause looked for here.
"""

from typing import NamedTuple

from moorage_engine.draft import Draft
from moorage_engine.explain.findings import Eviction, Protection
from moorage_engine.facts import Figures
from moorage_engine.figures import figures_of, in_millionths
from moorage_engine.fitting import RoomOf
from moorage_engine.index.demand import Choice
from moorage_engine.index.whole import Index
from moorage_engine.limiting import needs_of
from moorage_engine.outlook import limit_in_the_way
from moorage_engine.placement import place, when_empty
from moorage_engine.quotas import AS_IT_IS, borrows, entitles, share, sides
from moorage_engine.state import Job, Queue
from moorage_engine.trial import Trial
from moorage_engine.vectors import LaneSet
from moorage_engine.victims import Law, Victim, where_entitled


class Verdict(NamedTuple):
    protection: Protection
    at: Queue | None = None  # where the usage was compared with the quota
    shrinkable: bool = False


class Judge:
    """For the job's minimum on these flavors, and each holder as if it were the first victim."""

    def __init__(self, index: Index, job: Job, choice: Choice) -> None:
        self._index = index
        self._job = job
        self._queue = queue = index.state.queues[job.queue]
        self._choice = choice
        self._least = least = self._choice.shape.least
        self._law = Law(index, Draft(index.state), job, least, where_entitled(queue, least, AS_IT_IS))
        self._whole: dict[Job, Victim] = {}
        self._tasks: dict[Job, list[Victim]] = {}
        for victim in self._law.candidates():
            if victim.task:
                self._tasks.setdefault(victim.job, []).append(victim)
            else:
                self._whole[victim.job] = victim
        self._by_rank: dict[tuple[str, int, LaneSet], Verdict | None] = {}

    def verdict(self, other: Job) -> Verdict:
        if other in self._whole:
            return Verdict(Protection.NONE)
        verdict = self._why_not(other)
        return verdict._replace(shrinkable=True) if other in self._tasks else verdict

    def figures(self, verdict: Verdict, other: Job) -> Figures | None:
        state, queue = self._index.state, verdict.at
        if queue is None:
            return None
        if verdict.protection in (Protection.NOT_ENTITLED, Protection.DISPLACED):
            ask = self._least.ask.vector
            return figures_of(state, self._job, queue, ask, queue.committed, queue.committed + ask, self._least.shape)
        return figures_of(state, other, queue, state.queues[other.queue].held[other], queue.committed, queue.committed)

    def share_with_job(self, other: Job) -> int:
        """Of the job's side, toward that holder."""
        state = self._index.state
        side, _ = self._sides(state.queues[other.queue])
        return in_millionths(share(side, side.committed + self._least.ask.vector, state.total))

    def why_nobody_goes(self) -> Eviction:
        """Where some may."""
        state, job, queue = self._index.state, self._job, self._queue
        line = self._index.places[job].line
        if line.parked:
            return Eviction.PARKED
        if line.backlog.fifo and not job.required_node and job is not line.backlog.first():
            return Eviction.NOT_FIRST
        if job.reservation and 0 <= job.reservation.start <= state.time:
            return Eviction.OVERDUE
        # With every one gone that could be the first victim: no lawful set frees more.
        trial = Trial(state, job, queue, self._least, self._law, state.time)
        shrunk = [task for other, tasks in self._tasks.items() if other not in self._whole for task in tasks]
        for victim in (*shrunk, *self._whole.values()):
            trial.add(victim)
        needs, gone = needs_of(state, job, queue, self._least), trial.released
        if not self._fits(lambda node: node.free + node.stopping + gone.get(node, 0)):
            return Eviction.TOO_LITTLE_ON_NODES
        if short := limit_in_the_way(trial, needs):
            return Eviction.RESERVED if trial.reserved and short.reserved else Eviction.TOO_LITTLE_UNDER_LIMITS
        return Eviction.NOT_ALL_AT_ONCE if self._fits(trial.on) else Eviction.RESERVED

    def _fits(self, room_of: RoomOf) -> bool:
        return isinstance(place(self._choice.parts, room_of, when_empty), dict)

    def _why_not(self, other: Job) -> Verdict:
        assert other.attempt
        if other.required_node:
            return Verdict(Protection.REQUIRED_NODE)
        if not other.preemptible:
            return Verdict(Protection.NOT_PREEMPTIBLE)
        rank = other.queue, other.priority, other.shape.least.ask.lanes
        if rank not in self._by_rank:
            self._by_rank[rank] = self._against_its_rank(other, other.attempt.queue)
        if verdict := self._by_rank[rank]:
            return verdict
        own_side, its_side = self._sides(other.attempt.queue)
        by_rule_one = self._job.required_node and other.priority <= self._job.priority
        only_by_rebalancing = own_side is not its_side and not by_rule_one and not self._is_entitled(own_side)
        if only_by_rebalancing and not self._law.leaves_no_poorer(other):
            return Verdict(Protection.EVEN_SHARE, its_side)
        if self._index.state.time < other.attempt.admitted + other.attempt.queue.spec.min_runtime:
            return Verdict(Protection.MIN_RUNTIME)
        return Verdict(Protection.ENTITLED_AT_MINIMUM)

    def _against_its_rank(self, other: Job, its_queue: Queue) -> Verdict | None:
        job, queue = self._job, self._queue
        if job.required_node and other.priority <= job.priority:
            return None
        if its_queue is queue:
            if other.priority >= job.priority:
                return Verdict(Protection.PRIORITY)
            if queue.spec.preempt == "never":
                return Verdict(Protection.PREEMPT_NEVER)
            return Verdict(Protection.DISPLACED, queue) if job.displaced and not self._is_entitled(queue) else None
        own_side, its_side = sides(queue, its_queue)
        ask = other.shape.least.ask
        if not self._is_entitled(own_side):
            if not self._index.state.policy.rebalance:
                return Verdict(Protection.NOT_ENTITLED, own_side)
            if job.displaced and not self._is_entitled(queue):
                return Verdict(Protection.DISPLACED, queue)
        if not borrows(its_queue, its_side, ask, AS_IT_IS):
            return Verdict(Protection.ENTITLED, next(q for q in its_queue.path if entitles(q, ask, q.committed)))
        if queue.spec.reclaim == "never":
            return Verdict(Protection.RECLAIM_NEVER)
        if queue.spec.reclaim == "lower_priority" and other.priority >= job.priority:
            return Verdict(Protection.RECLAIM_PRIORITY)
        return None

    def _sides(self, its_queue: Queue) -> tuple[Queue, Queue]:
        return (its_queue, its_queue) if its_queue is self._queue else sides(self._queue, its_queue)

    def _is_entitled(self, queue: Queue) -> bool:
        return queue in self._law.entitled_at
