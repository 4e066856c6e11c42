"""Who wants room, and which of them are awake."""

from bisect import bisect_left, insort
from collections.abc import Iterable
from heapq import heappush

from moorage_engine import parking
from moorage_engine.accounting import Ledger
from moorage_engine.index.backlog import Backlog
from moorage_engine.index.crowds import Crowds
from moorage_engine.index.demand import Demand
from moorage_engine.index.growers import Appetite, Entry, Growers, appetite_of
from moorage_engine.index.line import Kind, Line, Place
from moorage_engine.index.pools import Pools
from moorage_engine.index.sleep import Beds, Sleeper, Sleepers, Watch, get_up
from moorage_engine.shapes import GroupKey, Shape
from moorage_engine.state import Job, State, order_of
from moorage_engine.terms import NO_TERMS


class Waiting:
    def __init__(self, state: State) -> None:
        self.state = state
        self.pools = Pools(state)
        self.beds = Beds()
        self.demands: dict[Shape, Demand] = {}
        self.backlogs: dict[tuple[str, bool], Backlog] = {}  # by queue, and whether its jobs require a node
        self.places: dict[Job, Place] = {}
        self.growers: dict[Appetite, Growers] = {}
        self._growing: dict[Job, tuple[Growers, Entry]] = {}
        self._next_tasks: dict[tuple[GroupKey, ...], Shape] = {}
        self.watches: dict[Job, Watch] = {}
        self.by_user: dict[Ledger, dict[Line, None]] = {}
        # What is awake, for each of the three parts of a pass.
        self.pinned: list[tuple[int, Job]] = []  # a heap, which may hold entries that are out of date
        self.awake: dict[Backlog, None] = {}
        self.crowds = Crowds()
        self.eager: dict[str, dict[Growers, None]] = {}

    def wake(self, sleeper: Sleeper) -> None:
        get_up(sleeper)
        if isinstance(sleeper, Line):
            self._rouse(sleeper)
            return
        if isinstance(sleeper, Growers):
            self.eager.setdefault(sleeper.appetite.queue, {})[sleeper] = None
            return
        del self.watches[sleeper.job]
        if place := self.places.get(sleeper.job):
            if place.line.kind.alone:
                self._rouse(place.line)
            else:
                self.awake[place.line.backlog] = None

    def wake_all(self, bed: Sleepers) -> None:
        for sleeper in list(bed):
            self.wake(sleeper)

    def wake_line(self, line: Line) -> None:
        """With its first job, if that sleeps by itself."""
        self.wake(line)
        if (front := line.front) and (watch := self.watches.get(front.job)):
            self.wake(watch)

    def watch(self, job: Job) -> Watch:
        watch = self.watches[job] = Watch(job)
        if (line := self.places[job].line).kind.alone:
            line.backlog.awake.pop(line, None)
        return watch

    def anybody_waits_in(self, queue: str) -> bool:
        return any(backlog.fronts for pinned in (False, True) if (backlog := self.backlogs.get((queue, pinned))))

    def file(self, job: Job, waits: bool, grows: bool) -> None:
        if watch := self.watches.get(job):
            self.wake(watch)
        old_place, growing = self.places.pop(job, None), self._growing.pop(job, None)
        if old_place:
            self._leave(old_place)
        if growing:
            del growing[0].entries[bisect_left(growing[0].entries, growing[1])]
        if waits:
            self._join(job)
        elif grows:
            self._join_growers(job)
        if old_place and old_place.line.front is None:
            self._close(old_place.line)
        if growing and not growing[0].entries:
            self._close_growers(growing[0])

    def calm(self, growers: Growers) -> None:
        queue = growers.appetite.queue
        if eager := self.eager.get(queue):
            eager.pop(growers, None)
            if not eager:
                del self.eager[queue]

    def wake_watches_and_growers(self) -> None:
        for watch in list(self.watches.values()):
            self.wake(watch)
        for growers in self.growers.values():
            self.wake(growers)

    def reconsider(self, lines: Iterable[Line]) -> None:
        """After a change that may park them, or that may help in a way that no bed stands for."""
        for line in lines:
            backlog = line.backlog
            backlog.withdraw(line)
            backlog.awake.pop(line, None)
            self._judge(line)
            backlog.present(line)
            self.wake_line(line)

    def take_in_queue(self, backlog: Backlog) -> list[Job]:
        """Returns the jobs that must be filed again."""
        before = backlog.by_user, backlog.terms, backlog.shortest
        self._describe(backlog)
        self.reconsider(backlog.lines.values())
        if before == (backlog.by_user, backlog.terms, backlog.shortest):
            return []
        return [place.job for line in backlog.lines.values() for place in line]

    def _rouse(self, line: Line) -> None:
        backlog, alone = line.backlog, line.kind.alone
        if backlog.pinned:
            if alone and line.parked is None:
                heappush(self.pinned, (order_of(alone), alone))
            return
        if line.parked is None and (alone or not backlog.fifo):
            backlog.awake[line] = backlog.woken[line] = None
        self.awake[backlog] = None

    def _join_growers(self, job: Job) -> None:
        assert job.attempt
        appetite = appetite_of(job)
        growers = self.growers.get(appetite)
        if growers is None:
            if appetite.tasks not in self._next_tasks:
                self._next_tasks[appetite.tasks] = Shape(appetite.tasks, self.state.lanes)
            growers = self.growers[appetite] = Growers(appetite, self._demand(self._next_tasks[appetite.tasks]))
            growers.demand.growers += 1
        entry = (sum(job.attempt.live.values()), job.uid, job)
        insort(growers.entries, entry)
        self._growing[job] = growers, entry
        if appetite.alone or not growers.beds:
            self.wake(growers)

    def _close_growers(self, growers: Growers) -> None:
        get_up(growers)
        self.calm(growers)
        del self.growers[growers.appetite]
        growers.demand.growers -= 1
        self._forget_if_unused(growers.demand)

    def _join(self, job: Job) -> None:
        pinned, reservation = job.required_node is not None, job.reservation
        backlog = self.backlogs.get((job.queue, pinned))
        if backlog is None:
            backlog = self.backlogs[job.queue, pinned] = Backlog(job.queue, pinned)
            self._describe(backlog)
        user, alone = job.user if backlog.by_user else None, job if pinned or reservation else None
        barred = (
            None
            if job.attempts or backlog.terms is NO_TERMS
            else backlog.terms.broken_by(job.user, job.priority, job.time_limit)
        )
        time_limit = job.time_limit if backlog.shortest else 0
        kind = job.shape, job.preemptible, job.elastic, job.displaced, user, alone, barred, time_limit
        line = backlog.lines.get(kind) or self._open(backlog, Kind(*kind))  # type: ignore[call-overload]
        if alone:
            self._judge(line)  # a user limit parks it only while it holds no reservation
        place = self.places[job] = Place(order_of(job), job.time_limit, job, line)
        front = line.front
        if front is None or place.order < front.order:
            backlog.withdraw(line)
            line.add(place)
            backlog.present(line)
        else:
            line.add(place)
        if reservation and not reservation.claim and not pinned:
            backlog.holder = job
        order, longest = line.last_failure
        if not line.beds:
            self._rouse(line)
        elif place.order < order or place.time_limit <= longest or line in self.beds.for_change:
            self.wake(line)
        elif line.front is place:
            self.awake[backlog] = None

    def _leave(self, place: Place) -> None:
        line, backlog = place.line, place.line.backlog
        if backlog.holder is place.job:
            backlog.holder = None
        if line.beds and line in self.beds.for_change:
            self.wake(line)
        if line.front is place:
            line.remove(place)
            backlog.move_up(line, place)
            if not backlog.pinned:
                self.awake[backlog] = None
        else:
            line.remove(place)

    def _describe(self, backlog: Backlog) -> None:
        queue = self.state.queues.get(backlog.name)
        backlog.fifo = bool(queue and queue.spec.order == "fifo")
        backlog.by_user = bool(queue and queue.user_limited)
        backlog.shortest = bool(queue and queue.spec.backfill_order == "shortest")
        backlog.terms = queue.terms if queue else NO_TERMS

    def _demand(self, shape: Shape) -> Demand:
        demand = self.demands.get(shape)
        if demand is None:
            demand = self.demands[shape] = Demand(shape, self.pools, self.state.lanes)
            for choice in demand.choices:
                choice.holdable = parking.nodes_could_hold(choice)
        return demand

    def _open(self, backlog: Backlog, kind: Kind) -> Line:
        line = backlog.lines[kind] = Line(backlog, self._demand(kind.shape), kind)
        line.demand.lines[line] = None
        if not kind.alone:
            self._judge(line)
        return line

    def _judge(self, line: Line) -> None:
        queue, kind = self.state.queues.get(line.backlog.name), line.kind
        if line.users or line.backlog.by_user:
            exempt = queue is None or (kind.alone and kind.alone.reservation)
            self._follow_users(line, () if exempt or not queue else self.state.user_ledgers(queue, kind.user))
        parking.judge(self.state, queue, line)

    def _follow_users(self, line: Line, users: tuple[Ledger, ...]) -> None:
        for ledger in line.users:
            del self.by_user[ledger][line]
            if not self.by_user[ledger]:
                del self.by_user[ledger]
        line.users = users
        for ledger in users:
            self.by_user.setdefault(ledger, {})[line] = None

    def _close(self, line: Line) -> None:
        backlog = line.backlog
        get_up(line)
        self._follow_users(line, ())
        backlog.awake.pop(line, None)
        backlog.woken.pop(line, None)
        for _, pool, _ in line.demand.choices[0].parts if line.demand.choices else ():
            if (dozing := pool.dozing.get(backlog)) and not dozing.bed:
                del pool.dozing[backlog]
        del backlog.lines[line.kind], line.demand.lines[line]
        if not backlog.lines:
            del self.backlogs[backlog.name, backlog.pinned]
            self.awake.pop(backlog, None)
            self.crowds.discard(backlog)
        self._forget_if_unused(line.demand)

    def _forget_if_unused(self, demand: Demand) -> None:
        if not demand.lines and not demand.growers:
            del self.demands[demand.shape]
            if self._next_tasks:
                self._next_tasks.pop(demand.shape.key, None)
            for choice in demand.choices:
                for pool in {part.pool: None for part in choice.parts}:
                    self.pools.leave(pool, choice)
            demand.choices = []  # They refer back to it, and the collector rarely looks.
