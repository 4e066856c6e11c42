"""All indexes together, and how they follow the state."""

from collections.abc import Iterable

from moorage_engine import parking
from moorage_engine.accounting import NEVER, Ledger
from moorage_engine.index.backlog import Backlog
from moorage_engine.index.calendar import Calendar
from moorage_engine.index.growers import wanted_by
from moorage_engine.index.pools import Pool
from moorage_engine.index.tenants import Tenancy, has_spare
from moorage_engine.index.views import Views
from moorage_engine.index.waiting import Waiting
from moorage_engine.state import Attempt, Changes, Holding, Job, Node, Phase, Queue, Reservation, State
from moorage_engine.vectors import greatest, least
from moorage_schemas.reasons import Reason

# By their parent: the two richest of the sides that borrow and have something to give, with their shares.
TopShares = dict[Queue | None, list[tuple[int, Queue]]]


class Index(Waiting):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.tenancy = Tenancy()
        self.deadlines = Calendar[Job]()  # of the time limits that have yet to fire
        self.ends = Calendar[Holding]()  # when tasks and reservations are certain to give their room back
        self.alarms = Calendar[Job]()  # when time alone changes what a job may do, or what may be done to it
        self.clearing: dict[Node, None] = {}  # the nodes with stopping tasks
        self.unclaimed: dict[Node, None] = {}  # those where more of something is stopping than is claimed
        for node in state.nodes.values():
            self._note_stopping(node)
        self.suspects: dict[Job, dict[Ledger, None]] = {}  # holders, with where their reservation may have failed
        self.contested = False  # whether any job could ever have taken room from another queue's
        # For `waking`, which has yet to act on these.
        self.gains: dict[Ledger, None] = {}
        self.changed = False
        self.doubts = 0  # for how many more successful searches the prospects are asked first
        self.open_ended: dict[Job, None] = {}  # the holders without a start_by
        self._views: Views | None = None
        self._last_uid = 0  # the highest that was ever filed
        self.top_shares: TopShares = {}  # when `waking` last looked
        leaving = {part: None for job in state.jobs.values() if job.attempt for part in job.attempt.leaving}
        state.changes = Changes(jobs=dict.fromkeys(state.jobs.values()), leaving=leaving, quotas=True)
        self.refresh()

    def refresh(self) -> None:
        """Take in what `apply` has changed, and the alarms that are due."""
        changes = self.state.changes
        if changes.nodes or changes.queues or changes.policy or changes.quotas:
            self._take_in_settings(changes)
        if changes.mix:
            self.pools.order.take_in_the_mix()
            changes.mix, self.changed = False, True
        if changes.losses or changes.gains:
            self._take_in_room(changes)
        if changes.leaving:
            for leaving in changes.leaving:
                self.ends.set(leaving, leaving.end if leaving.nodes else NEVER)
            changes.leaving.clear()
        if self.alarms.entries:
            changes.jobs.update(dict.fromkeys(self.alarms.take_due(self.state.time)))
        if changes.jobs:
            for job in changes.jobs:
                self._file(job)
            changes.jobs.clear()

    @property
    def searches_are_exhaustive(self) -> bool:
        """For a start_by. An open-ended reservation may bind another holder but not the job. Room then opens just
        after that holder's start, and a search sees it only by chance, so no short cut may stand in for one.
        """
        return len(self.open_ended) in (0, len(self.state.holders))

    def views(self) -> Views:
        """Up to date. They cost nothing until they are first needed."""
        views = self._views
        if views is None or (views.exposure.touched and views.is_worn()):
            views = self._views = Views(self.state, self.clearing)
        if views.exposure.touched:
            views.exposure.catch_up()
        return views

    def _file(self, job: Job) -> None:
        attempt, reservation, now = job.attempt, job.reservation, self.state.time
        if job.uid > self._last_uid:
            self._last_uid = job.uid
            if job.phase is Phase.WAITING and not (job.attempts or job.held or reservation):
                self._join(job)  # It is new, and so in no other index.
                return
        self.deadlines.set(job, attempt.deadline if attempt and not attempt.stop else NEVER)
        self.ends.set(job, reservation.end if reservation else job.end)
        self.tenancy.file(job)
        if reservation and reservation.start_by is None:
            self.open_ended[job] = None
        elif self.open_ended:
            self.open_ended.pop(job, None)
        if attempt and not attempt.stop:
            self._file_running(job, attempt)
            return
        waits = job.phase is Phase.WAITING and not job.held
        backs_off = waits and job.waiting_since > now
        self.alarms.set(job, job.waiting_since if backs_off else NEVER)
        self.file(job, waits and not backs_off, grows=False)
        if reservation:
            self.suspects[job] = dict.fromkeys(reservation.ledgers)

    def _file_running(self, job: Job, attempt: Attempt) -> None:
        now, spare = self.state.time, job.elastic and has_spare(job)
        grows_from = NEVER
        if job.elastic and not job.held and not attempt.succeeded and wanted_by(job):
            grows_from = max(attempt.resized + self.state.policy.resize_cooldown, attempt.grows_from)
        safe_until = attempt.admitted + attempt.queue.spec.min_runtime
        alarm = grows_from if grows_from > now else NEVER
        self.alarms.set(job, safe_until if now < safe_until < alarm else alarm)
        self.file(job, False, grows_from <= now)
        # It may have become somebody's victim.
        self.changed = True
        if spare and not self.contested:
            self._contest()
        if backlog := self.backlogs.get((job.queue, False)):
            lowest = job.priority + (not spare)
            if backlog.fronts and backlog.fronts[0].job.priority >= lowest:
                self._wake_from(backlog, lowest)
        if self._views:
            self._views.exposure.touched.update(dict.fromkeys(attempt.nodes))
        for node in attempt.nodes:
            if node.required_by:
                self.wake_all(self.beds.for_gain.get(node, {}))

    def _wake_from(self, backlog: Backlog, priority: int) -> None:
        for place in [place for place in backlog.fronts if place.job.priority >= priority]:
            self.wake_line(place.line)

    def _contest(self) -> None:
        """Those who sleep have not lain down for their standing so far."""
        self.contested = True
        self.wake_watches_and_growers()
        for backlog in self.backlogs.values():
            for line in backlog.lines.values():
                self.wake(line)

    def _take_in_room(self, changes: Changes) -> None:
        touched = changes.losses | changes.gains if changes.gains else changes.losses
        if self._views:
            self._views.exposure.touched.update(touched)
            self._views.exposure.gains.update(changes.gains)
            if self._views.is_neglected():
                self._views = None
        for ledger in touched if self.crowds.members else ():
            if isinstance(ledger, Queue) and (it := self.backlogs.get((ledger.name, False))) and it in self.crowds:
                self.awake[it] = None  # It ranks differently now.
        for ledger in touched:
            if isinstance(ledger, Node):
                self.pools.reshelve(ledger)
                if ledger.stopping or self.clearing:
                    self._note_stopping(ledger)
                if ledger not in changes.losses:
                    continue
            elif ledger in self.by_user:
                held_back = Reason.AT_USER_LIMIT
                lines = [line for line in self.by_user[ledger] if line.parked in (None, held_back)]
                self.reconsider([line for line in lines if parking.is_held_back(line) != (line.parked is held_back)])
            if not ledger.reserved:
                continue
            # A gain under a limit counts too: an open-ended reservation may then need nodes.
            for reservation in _in_doubt(ledger) if ledger.claimed else ledger.reserved:
                self.suspects.setdefault(reservation.job, {})[ledger] = None
        if changes.gains:
            self.gains.update(changes.gains)
            changes.gains.clear()
        self.changed = True
        changes.losses.clear()

    def _note_stopping(self, node: Node) -> None:
        for nodes, belongs in (
            (self.clearing, node.stopping),
            (self.unclaimed, greatest(node.stopping - node.claimed, 0)),
        ):
            if belongs:
                nodes[node] = None
            else:
                nodes.pop(node, None)

    def _take_in_settings(self, changes: Changes) -> None:
        self.awake.update(self.crowds.disperse())
        changes.jobs.update((one.job, None) for node in changes.nodes for one in node.reserved)
        for node in changes.nodes:
            if not node.present:  # Its bed would keep it for ever.
                self.wake_all(self.beds.for_gain.pop(node, {}))
        pools: dict[Pool, None] = {pool: None for node in changes.nodes for pool in self.pools.describe(node)}
        for choice in {choice: None for pool in pools for choice in pool.choices}:
            if choice.holdable != parking.nodes_could_hold(choice):
                choice.holdable, lines = not choice.holdable, choice.demand.lines
                self.reconsider(lines)
                changes.jobs.update((line.kind.alone, None) for line in lines if line.kind.alone)
        keys = [(name, pinned) for name in changes.queues for pinned in (False, True)]
        for key in self.backlogs if changes.quotas else keys:
            if backlog := self.backlogs.get(key):
                changes.jobs.update(dict.fromkeys(self.take_in_queue(backlog)))
        if changes.queues or changes.quotas:
            self.contested = self.contested or bool(+self.state.in_quotas) or self.state.policy.rebalance
            self.beds.for_gain = {ledger: bed for ledger, bed in self.beds.for_gain.items() if bed}
            self.beds.for_room = {ledger: beds for ledger, beds in self.beds.for_room.items() if any(beds.values())}
            changes.jobs.update(dict.fromkeys(self.state.holders))
        if changes.policy:  # Who is bound by what, and who may take what, can have changed for anybody.
            if self.state.policy.rebalance or self.state.policy.usage_half_life:
                self._contest()
            changes.jobs.update((task.job, None) for task in self.state.tasks.values() if task.job.elastic)
        if changes.queues or changes.quotas or changes.policy:
            self.wake_watches_and_growers()
            self._views = None
        self.changed = True
        self.top_shares = {}  # shares are of the cluster's total, and go by weight
        changes.nodes.clear()
        changes.queues.clear()
        changes.policy = changes.quotas = False


def _in_doubt(ledger: Ledger) -> Iterable[Reservation]:
    """Claims need no look each while there is room for all reservations at once."""
    if ledger.reserved and ledger is next(iter(ledger.reserved)).queue.quota_as_limit:
        binds_all = ledger.has_open_ended or any(rank.pinned and not rank.preemptible for rank in ledger.by_rank)
        return [one for rank, ones in ledger.by_rank.items() if binds_all or not rank.preemptible for one in ones]
    is_plain = not (isinstance(ledger, Queue) and ledger.keepers) and not any(rank.pinned for rank in ledger.by_rank)
    if is_plain and not least(ledger.free + ledger.stopping - ledger.promised, 0):
        return ledger.without_claims()
    return ledger.reserved
