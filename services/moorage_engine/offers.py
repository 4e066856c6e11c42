"""Backfill, fifo and greedy: which of a queue's jobs something can be done for, in the queue's own order."""

from collections.abc import Iterator
from heapq import heapify, heappop, heapreplace
from typing import NamedTuple

from moorage_engine import reserving
from moorage_engine.accounting import NEVER
from moorage_engine.admission import Obstacle, find_start
from moorage_engine.draft import Draft
from moorage_engine.index import Index
from moorage_engine.index.backlog import Backlog
from moorage_engine.index.line import Line
from moorage_engine.index.sleep import lie_down
from moorage_engine.keeping import has_waited_long_enough
from moorage_engine.placement import Placement
from moorage_engine.state import Job, Queue


class Offer(NamedTuple):
    """To start a job, or to give it a reservation or an earlier one."""

    job: Job
    what: Placement | reserving.Plan
    made_at: int  # the draft's version; once that has moved on, the offer is stale


class Turn:
    """One queue's part in a pass. Within a pass room only shrinks, so a job that was passed over stays so."""

    def __init__(self, index: Index, draft: Draft, backlog: Backlog, queue: Queue) -> None:
        self._index = index
        self._draft = draft
        self._backlog = backlog
        self._queue = queue
        self._restless = False  # whether something failed that must not sleep; see `placement.Clash`

    def offers(self) -> Iterator[Offer]:
        """A job is considered again after each of its offers, whether that was taken or had gone stale."""
        backlog, order = self._backlog, self._queue.spec.order
        for job, watch in list(backlog.watches.items()):
            if job is not backlog.first() and job is not backlog.holder:
                self._index.wake(watch)
        while order != "greedy" and (first := backlog.first()) and (offer := self._offer_or_sleep(first)):
            yield offer
        if order != "fifo" and (backlog.awake or backlog.holder):
            yield from self._around_the_first()
        if not self._restless:
            self._index.awake.pop(backlog, None)

    def consider(self, job: Job) -> Offer | Obstacle:
        index, queue = self._index, self._queue
        demand = index.places[job].line.demand
        start = find_start(job, demand, queue, index.state.time)
        if not isinstance(start, Obstacle):
            return Offer(job, start, self._draft.version)
        if not job.reservation and (queue.spec.order == "greedy" or job is not self._backlog.first()):
            return start
        start_by = job.reservation.start_by if job.reservation else None
        search = reserving.Search(index, self._draft, job, queue)
        if plan := search.earliest(before=NEVER if start_by is None else start_by):
            return Offer(job, plan, self._draft.version)
        if not job.reservation and has_waited_long_enough(index, job):
            return Offer(job, reserving.open_ended(job, demand, queue), self._draft.version)
        return start._replace(clash=True) if search.clashed else start

    def _offer_or_sleep(self, job: Job) -> Offer | None:
        """For the queue's first job and its holder."""
        if job in self._backlog.watches:
            return None
        found = self.consider(job)
        if isinstance(found, Offer):
            return found
        state = self._index.state
        alarm = job.reservation.start if job.reservation else job.waiting_since + state.policy.reserve_after
        alarm = alarm if alarm > state.time else NEVER
        if found.clash:
            self._restless = True
            self._index.alarms.set(job, alarm)
        else:
            self._index.watch(job, self._queue, alarm)
        return None

    def _around_the_first(self) -> Iterator[Offer]:
        """The queue's other jobs, merged from its lines. Each line is read until no time limit is short enough."""
        index, backlog = self._index, self._backlog
        holder = backlog.holder if backlog.holder is not backlog.first() else None
        holder_order = index.places[holder].order if holder else 0
        cursors = [(front.order, NEVER, line) for line in backlog.awake if (front := line.front())]
        heapify(cursors)
        obstacles: dict[Line, list[Obstacle]] = {}
        while cursors or holder:
            if holder and (not cursors or holder_order <= cursors[0][0]):
                if holder.reservation and (offer := self._offer_or_sleep(holder)):
                    yield offer
                else:
                    holder = None
                continue
            order, longest, line = cursors[0]
            place = line.first(order, longest)
            if place is None:
                heappop(cursors)
                self._let_sleep(line, obstacles.get(line, []))
            elif place.order > order:
                heapreplace(cursors, (place.order, longest, line))
            else:
                job = place.job
                found = find_start(job, line.demand, self._queue, index.state.time)
                if isinstance(found, Obstacle):
                    obstacles.setdefault(line, []).append(found)
                    line.last_failure = (order, found.longest)
                    if found.longest <= 0:
                        heappop(cursors)
                        self._let_sleep(line, obstacles[line])
                    else:
                        cursors[0] = (order, found.longest, line)
                else:
                    yield Offer(job, found, self._draft.version)

    def _let_sleep(self, line: Line, obstacles: list[Obstacle]) -> None:
        if line.front() is None:
            return
        if not obstacles or any(obstacle.clash for obstacle in obstacles):
            self._restless = True
            return
        del self._backlog.awake[line]
        for obstacle in obstacles:
            limit = obstacle.limit
            lie_down(line, line.demand.sleepers if limit is None else self._index.under_limit.setdefault(limit, {}))
