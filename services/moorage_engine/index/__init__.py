"""Indexes, which keep the work of a step proportional to what changed.

They are derived from the state and never change a decision: `Index(state)` builds them anew at any time.
"""

from collections.abc import Iterable

from moorage_engine import parking
from moorage_engine.accounting import NEVER, Ledger
from moorage_engine.index.backlog import Backlog, Demand
from moorage_engine.index.calendar import Calendar
from moorage_engine.index.line import Line, Place, order_of
from moorage_engine.index.pools import Pool, Pools
from moorage_engine.index.sleep import Sleepers, Watch, get_up, lie_down
from moorage_engine.shapes import Shape
from moorage_engine.state import Changes, Job, Node, Phase, Queue, State


class Index:
    def __init__(self, state: State) -> None:
        self.state = state
        self.pools = Pools(state)
        self.demands: dict[Shape, Demand] = {}
        self.backlogs: dict[str, Backlog] = {}
        self.places: dict[Job, Place] = {}
        self.deadlines = Calendar()  # of the time limits that have yet to fire
        self.ends = Calendar()  # when running jobs and reservations are certain to give their room back
        self.alarms = Calendar()  # when time alone changes what a waiting job may do
        self.awake: dict[Backlog, None] = {}
        self.under_limit: dict[Queue, Sleepers] = {}
        self.gains: dict[Ledger, None] = {}  # whose sleepers have yet to be woken
        self.suspects: dict[Job, dict[Ledger, None]] = {}  # holders, with where their reservation may have failed
        state.changes = Changes(jobs=dict.fromkeys(state.jobs.values()))
        self.refresh()

    def refresh(self) -> None:
        """Take in what `apply` has changed, and the alarms that are due."""
        changes = self.state.changes
        if changes.nodes or changes.queues or changes.policy:
            self._take_in_settings(changes)
        if changes.losses or changes.gains:
            self._take_in_room(changes)
        for job in self.alarms.take_due(self.state.time):
            changes.jobs[job] = None
        if changes.jobs:
            for job in changes.jobs:
                self._file(job)
            changes.jobs.clear()

    def wake(self, sleeper: Line | Watch) -> None:
        get_up(sleeper)
        if isinstance(sleeper, Watch):
            del sleeper.backlog.watches[sleeper.job]
        elif sleeper.parked is None:
            sleeper.backlog.awake[sleeper] = None
        self.awake[sleeper.backlog] = None

    def watch(self, job: Job, queue: Queue, alarm: int) -> None:
        """Let a queue's first job or holder sleep, at most until `alarm`."""
        line = self.places[job].line
        watch = line.backlog.watches[job] = Watch(line.backlog, job)
        lie_down(watch, line.demand.watches)
        for limit in queue.limits:
            lie_down(watch, self.under_limit.setdefault(limit, {}))
        self.alarms.set(job, alarm)

    def _file(self, job: Job) -> None:
        attempt, reservation = job.attempt, job.reservation
        self.deadlines.set(job, attempt.deadline if attempt and not attempt.stop else NEVER)
        self.ends.set(job, reservation.end if reservation else job.end)
        waits = job.phase is Phase.WAITING and not job.held
        backs_off = waits and job.waiting_since > self.state.time
        self.alarms.set(job, job.waiting_since if backs_off else NEVER)
        old = self.places.pop(job, None)
        if old:
            self._leave(old)
        if waits and not backs_off:
            self._join(job)
        if old and old.line.front() is None:
            self._close(old.line)
        if reservation:
            self.suspects[job] = dict.fromkeys(reservation.ledgers)

    def _join(self, job: Job) -> None:
        backlog = self.backlogs.get(job.queue) or self.backlogs.setdefault(job.queue, Backlog(job.queue))
        line = backlog.lines.get(job.shape) or self._open(backlog, job.shape)
        place = self.places[job] = Place(order_of(job), job.time_limit, job, line)
        front = line.front()
        if front is None or place.order < front.order:
            backlog.withdraw(line)
            line.add(place)
            backlog.present(line)
        else:
            line.add(place)
        if job.reservation:
            backlog.holder = job
        order, longest = line.last_failure
        if not line.beds or place.order < order or place.time_limit <= longest:
            self.wake(line)
        elif job.reservation or line.front() is place:
            self.awake[backlog] = None

    def _leave(self, place: Place) -> None:
        line, backlog = place.line, place.line.backlog
        if watch := backlog.watches.get(place.job):
            self.wake(watch)
        if backlog.holder is place.job:
            backlog.holder = None
        if line.front() is place:
            backlog.withdraw(line)
            line.remove(place)
            backlog.present(line)
            self.awake[backlog] = None
        else:
            line.remove(place)

    def _open(self, backlog: Backlog, shape: Shape) -> Line:
        demand = self.demands.get(shape)
        if demand is None:
            demand = self.demands[shape] = Demand(shape, self.pools)
            demand.holdable = parking.nodes_could_hold(demand)
        line = backlog.lines[shape] = Line(backlog, demand)
        line.parked = parking.reason(self.state.queues.get(backlog.name), demand)
        demand.lines[line] = None
        return line

    def _close(self, line: Line) -> None:
        backlog, demand = line.backlog, line.demand
        get_up(line)
        backlog.awake.pop(line, None)
        del backlog.lines[demand.shape], demand.lines[line]
        if not backlog.lines:
            del self.backlogs[backlog.name]
            self.awake.pop(backlog, None)
        if not demand.lines:
            del self.demands[demand.shape]
            for part in demand.parts:
                self.pools.leave(part.pool, demand)

    def _take_in_room(self, changes: Changes) -> None:
        for ledger in changes.losses | changes.gains:
            if isinstance(ledger, Node):
                self.pools.reshelve(ledger)
                if ledger not in changes.losses:
                    continue
            # A gain under a limit counts too: an open-ended reservation may then need nodes.
            for reservation in ledger.reserved:
                self.suspects.setdefault(reservation.job, {})[ledger] = None
        self.gains.update(changes.gains)
        changes.losses.clear()
        changes.gains.clear()

    def _take_in_settings(self, changes: Changes) -> None:
        pools: dict[Pool, None] = {pool: None for node in changes.nodes for pool in self.pools.describe(node)}
        for demand in {demand: None for pool in pools for demand in pool.demands}:
            if demand.holdable != parking.nodes_could_hold(demand):
                demand.holdable = not demand.holdable
                self._reconsider(demand.lines)
        for name in changes.queues:
            if backlog := self.backlogs.get(name):
                self._reconsider(backlog.lines.values())
        if changes.queues:
            self.under_limit = {queue: bed for queue, bed in self.under_limit.items() if bed}
        if changes.policy:
            for backlog in self.backlogs.values():
                self._wake_watches(backlog)
        changes.nodes.clear()
        changes.queues.clear()
        changes.policy = False

    def _reconsider(self, lines: Iterable[Line]) -> None:
        for line in lines:
            backlog = line.backlog
            backlog.withdraw(line)
            backlog.awake.pop(line, None)
            line.parked = parking.reason(self.state.queues.get(backlog.name), line.demand)
            backlog.present(line)
            self.wake(line)
            self._wake_watches(backlog)
            if backlog.holder:
                self.suspects.setdefault(backlog.holder, {})

    def _wake_watches(self, backlog: Backlog) -> None:
        for watch in list(backlog.watches.values()):
            self.wake(watch)
