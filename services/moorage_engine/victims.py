"""Whom one job may evict or shrink in order to start at one size, and in which order."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from heapq import merge
from itertools import chain, takewhile
from operator import attrgetter
from typing import NamedTuple

from moorage_engine.accounting import NEVER, Ledger
from moorage_engine.draft import Draft
from moorage_engine.index.tenants import NOBODY, Entry, Tenants, above_minimum, has_spare
from moorage_engine.index.whole import Index
from moorage_engine.quotas import AS_IT_IS, Usage, borrows, entitles, share, sides
from moorage_engine.shapes import Size
from moorage_engine.state import Job, Node, Queue, Task
from moorage_engine.vectors import LaneSet, Vector
from moorage_schemas.reasons import Reason

_NUMBER = attrgetter("number")

OfUse = Callable[[Job], bool]  # False only of a job whose room could not help


class Source(NamedTuple):
    """A queue that may have victims, with the highest priority that could be evicted there, and shrunk."""

    queue: Queue
    its_side: Queue
    own_side: Queue
    evicts_up_to: int
    shrinks_up_to: int
    evicts: bool  # whether anything there can be taken for more than the job's minimum


class Victim(NamedTuple):
    """A whole job, or one task of an elastic one. They sort in the order in which they are taken."""

    # A start that can still be withdrawn costs nothing. Then: shrink before evicting, other queues before the job's
    # own, lower priority, the later start, the higher rank.
    order: tuple[bool, bool, bool, int, int, int, int]
    job: Job
    task: Task | None
    vector: Vector
    source: Source
    nodes: Sequence[Node]

    @property
    def fresh(self) -> bool:
        return not self.order[0]

    def on(self, node: Node) -> Vector:
        return self.task.room if self.task else node.held[self.job]

    def counts_under(self, limit: Ledger) -> bool:
        return self.job in limit.held


class Law:
    """`entitled_at` are the queues above the job at which it is taken to be entitled once its victims are gone."""

    def __init__(
        self, index: Index, draft: Draft, job: Job, size: Size, entitled_at: Collection[Queue], takes: bool = True
    ) -> None:
        self._index = index
        self._draft = draft
        self._job = job
        self._queue = index.state.queues[job.queue]
        self._size = size
        self._is_minimum = size is size.shape.least
        self.entitled_at = entitled_at
        passes_on_its_loss = job.displaced and self._queue not in entitled_at
        may_rebalance = index.state.policy.rebalance and self._is_minimum and not passes_on_its_loss
        self._rebalances_up_to = reclaim_allows(self._job, self._queue) if may_rebalance else NOBODY
        self._is_poorer_than: dict[Queue, bool] = {}  # or as rich as, by the other side
        self._verdicts: dict[tuple[Queue, LaneSet, int], bool] = {}  # on whole jobs that are not elastic
        self._tenants = index.tenancy.of
        self.sources: dict[Queue, Source] = {}
        for queue in self._queues() if takes else ():
            if source := self._source(queue):
                self.sources[queue] = source

    def rule(self, victim: Victim, usage: Usage) -> Reason | None:
        """What lets the job take this victim, when those before it have left this usage."""
        job, other, source = self._job, victim.job, victim.source
        is_own, spec = source.queue is self._queue, self._queue.spec
        if not other.required_node:
            if job.required_node and other.priority <= job.priority:
                return Reason.REQUIRED_NODE
            if is_own:
                passes_on_its_loss = job.displaced and self._queue not in self.entitled_at
                if other.priority < job.priority and spec.preempt != "never" and not passes_on_its_loss:
                    return Reason.HIGHER_PRIORITY
            elif other.priority <= self._reclaims_up_to(source.own_side):
                spare = above_minimum(other) if other.elastic and not victim.task else 0
                if borrows(source.queue, source.its_side, other.shape.least.ask, usage, -spare):
                    return Reason.RECLAIM
        if not victim.task:
            return (
                Reason.REBALANCE
                if self._rebalances_up_to >= other.priority and self._evens_out(victim, usage)
                else None
            )
        if not self._is_minimum:
            return None
        if is_own:
            return Reason.GIVING_BACK if other.priority <= job.priority else None
        is_borrower = borrows(source.queue, source.its_side, other.shape.least.ask, usage)
        return (
            Reason.GIVING_BACK if is_borrower and self._is_no_richer(source.own_side, source.its_side, usage) else None
        )

    def stays_lawful(self, victim: Victim, rule: Reason, usage: Usage) -> bool:
        """With this usage, of all victims gone. Rebalancing stops at an even share, whatever else is taken."""
        source = victim.source
        return rule is not Reason.REBALANCE or self._is_no_richer(source.own_side, source.its_side, usage)

    def leaves_no_poorer(self, other: Job) -> bool:
        """Whether its side's share without it would be no lower than that of the job's side with the job."""
        assert other.attempt
        queue = other.attempt.queue
        return self._is_no_richer(*sides(self._queue, queue), AS_IT_IS, queue.held[other])

    def candidates(self, under: Ledger | None = None, of_use: OfUse | None = None) -> Iterator[Victim]:
        """Those that could be the first victim, in order; all, or those of the queues that count under a limit."""
        every = self.sources.values()
        return self._in_order(every, [it for it in every if _counts_under(it.queue, under)] if under else every, of_use)

    def candidates_below(self, side: Queue) -> Iterator[Victim]:
        sources = [source for source in self.sources.values() if side in source.queue.path]
        return self._in_order(sources, sources)

    def _in_order(
        self, of_fresh: Collection[Source], sources: Collection[Source], of_use: OfUse | None = None
    ) -> Iterator[Victim]:
        if self._draft.fresh:
            yield from sorted(chain.from_iterable(map(self._fresh_tasks_in, of_fresh)))
            yield from _merged([self._fresh_jobs_in(source) for source in of_fresh if source.evicts])
        if lenders := self._index.tenancy.lenders:
            yield from _merged([self._tasks_in(source) for source in sources if source.queue in lenders])
        yield from _merged([self._jobs_in(source, of_use) for source in sources if source.evicts])

    def candidates_on(self, node: Node) -> Iterator[Victim]:
        return iter(sorted(self._of([job for job in node.held if isinstance(job, Job) and job.runs_on])))

    def tasks_of(self, job: Job, source: Source) -> list[Victim]:
        attempt, settled = job.attempt, self._draft.settled_tasks
        assert attempt
        order = (False, source.queue is self._queue, job.priority, -attempt.admitted_tasks.start)
        victims = [
            Victim((it.id <= settled, *order, -it.rank, -it.id), job, it, it.group.counted.vector, source, (it.node,))
            for it in attempt.tasks.values()
            if not it.leaving and attempt.live[it.group.name] > it.group.min_count
        ]
        return sorted(victims) if victims and self.rule(victims[0], AS_IT_IS) else []

    def _whole(self, job: Job, source: Source) -> Victim | None:
        attempt = job.attempt
        assert attempt
        is_safe = self._index.state.time < attempt.admitted + source.queue.spec.min_runtime
        if is_safe or not job.preemptible or not attempt.nodes:
            return None
        first = attempt.admitted_tasks.start
        order = (first <= self._draft.settled_tasks, True, source.queue is self._queue, job.priority, -first, 0, 0)
        # Their own order is not kept in a snapshot.
        nodes = sorted(attempt.nodes, key=_NUMBER) if len(attempt.nodes) > 1 else [*attempt.nodes]
        victim = Victim(order, job, None, source.queue.held[job], source, nodes)
        if job.elastic or job.required_node or self._rebalances_up_to > NOBODY:
            return victim if self.rule(victim, AS_IT_IS) else None
        kind = source.queue, job.shape.least.ask.lanes, job.priority
        if (is_lawful := self._verdicts.get(kind)) is None:
            is_lawful = self._verdicts[kind] = self.rule(victim, AS_IT_IS) is not None
        return victim if is_lawful else None

    def _of(self, jobs: Iterable[Job]) -> Iterator[Victim]:
        for job in jobs:
            if job.attempt and (source := self.sources.get(job.attempt.queue)):
                if has_spare(job):
                    yield from self.tasks_of(job, source)
                if whole := self._whole(job, source):
                    yield whole

    def _fresh_tasks_in(self, source: Source) -> Iterator[Victim]:
        for job in _up_to(source.shrinks_up_to, self._tenants[source.queue].with_spare):
            if job in self._draft.fresh:
                yield from (victim for victim in self.tasks_of(job, source) if victim.fresh)

    def _fresh_jobs_in(self, source: Source) -> Iterator[Victim]:
        """At each priority they come first, since they are the latest."""
        entries, position = self._tenants[source.queue].jobs, 0
        while position < len(entries) and entries[position][0] <= source.evicts_up_to:
            priority, negated_first, job = entries[position]
            if -negated_first <= self._draft.settled_tasks:
                position = bisect_left(entries, (priority + 1,), position)
                continue
            position += 1
            if victim := self._whole(job, source):
                yield victim

    def _queues(self) -> Iterable[Queue]:
        """That may be sources. Most jobs can take only from their own queue, and what elastic jobs can spare."""
        reclaims = self.entitled_at and reclaim_allows(self._job, self._queue) > NOBODY
        if reclaims or self._job.required_node or self._rebalances_up_to > NOBODY:
            return self._tenants
        own = [self._queue] if self._queue in self._tenants else []
        return chain(own, self._index.tenancy.lenders if self._is_minimum else ())

    def _tasks_in(self, source: Source) -> Iterator[Victim]:
        for job in _up_to(source.shrinks_up_to, self._tenants[source.queue].with_spare):
            yield from (victim for victim in self.tasks_of(job, source) if not victim.fresh)

    def _jobs_in(self, source: Source, of_use: OfUse | None) -> Iterator[Victim]:
        queue, verdicts = source.queue, self._verdicts
        for priority, _, job in self._tenants[queue].jobs:
            if priority > source.evicts_up_to:
                return
            if verdicts.get((queue, job.shape.least.ask.lanes, priority)) is False or (of_use and not of_use(job)):
                continue
            if (victim := self._whole(job, source)) and not victim.fresh:
                yield victim

    def _source(self, queue: Queue) -> Source | None:
        job, tenants = self._job, self._tenants[queue]
        evicts = shrinks = job.priority if job.required_node else NOBODY
        if queue is self._queue:
            own_side = its_side = queue
            if queue.spec.preempt != "never" and (not job.displaced or queue in self.entitled_at):
                evicts = shrinks = max(evicts, job.priority - 1)
            if self._is_minimum:
                shrinks = job.priority
        else:
            own_side, its_side = sides(self._queue, queue)
            reclaims, may_give = self._reclaims_up_to(own_side), self._is_minimum and bool(tenants.with_spare)
            if may_give or self._rebalances_up_to > reclaims:
                if (is_poorer := self._is_poorer_than.get(its_side)) is None:
                    is_poorer = self._is_poorer_than[its_side] = self._is_no_richer(own_side, its_side, AS_IT_IS)
                may_give = may_give and is_poorer
                reclaims = max(reclaims, self._rebalances_up_to) if is_poorer else reclaims
            if (reclaims > NOBODY or may_give) and _any_borrows(queue, its_side, tenants):
                evicts = max(evicts, reclaims)
                shrinks = NEVER if may_give else evicts
        jobs, with_spare = tenants.jobs, tenants.with_spare
        is_outranked = bool(jobs) and jobs[0][0] <= evicts
        if is_outranked or (with_spare and with_spare[0][0] <= shrinks):
            return Source(queue, its_side, own_side, evicts, shrinks, is_outranked)
        return None

    def _reclaims_up_to(self, side: Queue) -> int:
        return reclaim_allows(self._job, self._queue) if side in self.entitled_at else NOBODY

    def _evens_out(self, whole: Victim, usage: Usage) -> bool:
        other, source = whole.job, whole.source
        if other.required_node or source.queue is self._queue:
            return False
        spare = above_minimum(other) if other.elastic else 0
        is_borrower = borrows(source.queue, source.its_side, other.shape.least.ask, usage, -spare)
        return is_borrower and self._is_no_richer(source.own_side, source.its_side, usage, whole.vector)

    def _is_no_richer(self, own_side: Queue, its_side: Queue, usage: Usage, less: Vector = 0) -> bool:
        total = self._index.state.total
        with_the_job = share(own_side, own_side.committed + self._size.ask.vector, total)
        return with_the_job <= share(its_side, usage.of(its_side) - less, total)


def reclaim_allows(job: Job, queue: Queue) -> int:
    """The highest priority of a victim in another queue."""
    reclaim = queue.spec.reclaim
    return NOBODY if reclaim == "never" else NEVER if reclaim == "any" else job.priority - 1


def where_entitled(queue: Queue, size: Size, usage: Usage) -> list[Queue]:
    ask, sides = size.ask, []
    for above in queue.path:
        if above.named and entitles(above, ask, usage.of(above) + ask.vector):
            sides.append(above)
    return sides


def _any_borrows(queue: Queue, side: Queue, tenants: Tenants) -> bool:
    for ask in tenants.asks.values():  # noqa: SIM110 - It is hot.
        if borrows(queue, side, ask, AS_IT_IS):
            return True
    return False


def _merged(streams: list[Iterator[Victim]]) -> Iterable[Victim]:
    return merge(*streams) if len(streams) > 1 else streams[0] if streams else ()


def _up_to(priority: int, entries: list[Entry]) -> Iterator[Job]:
    return (job for _, _, job in takewhile(lambda entry: entry[0] <= priority, entries))


def _counts_under(queue: Queue, limit: Ledger) -> bool:
    if isinstance(limit, Queue):
        return limit in queue.limits
    return limit is queue.quota_as_limit or bool(queue.user_limited)
