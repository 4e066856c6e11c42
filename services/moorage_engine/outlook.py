"""The room that one job may count on if certain tasks are gone, beside the reservations that bind it.

It is the one view behind admission, growth, reservations and making room, which differ in what they take to be gone.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable

from moorage_engine.accounting import NEVER, Ledger
from moorage_engine.binding import beside_claims, binds, less_kept, standing_of
from moorage_engine.firm_quota import BesideFirmHolders, ForItself, has_firm_holders
from moorage_engine.limiting import limits_of
from moorage_engine.outranking import is_ahead_of, outranks
from moorage_engine.profile import Profile
from moorage_engine.quotas import AS_IT_IS
from moorage_engine.shapes import Size
from moorage_engine.state import Job, Node, Queue, Reservation, State
from moorage_engine.vectors import Ask, Vector, greatest, least
from moorage_schemas.reasons import Reason

Passed = dict[Reservation, Reason]  # by which rule a job is not bound by each


class Outlook:
    """For a start at once, into room that is really free. It holds only while the state does not change."""

    counts_on_stopping = False
    yields_to_claims = False  # even to those of jobs that it outranks
    may_get_ahead = True  # of reservations, under usage_half_life
    taking_over: Job | None = None  # the holder whose reservation the job's would replace
    start: int | None = None  # None: as soon as the room is there
    usage = AS_IT_IS
    reserved = False  # whether any room looked at so far was lessened by a reservation
    last_check = -1  # the latest start of such a reservation
    by_time = False  # whether another would matter if the job started later

    def __init__(self, state: State, job: Job, queue: Queue, size: Size) -> None:
        self.state = state
        self.job = job
        self.queue = queue
        self.size = size  # all that it is to get
        self.ask = size.ask
        self.standing = standing_of(job)
        self.end = min(state.time + job.time_limit, NEVER)
        self.released: dict[Ledger, Vector] = {}  # what is taken to be gone by its start
        self._profiles: dict[Ledger, Profile] = {}
        self._by_claims_alone: dict[Ledger, bool] = {}

    def on(self, node: Node) -> Vector:
        """What stays free on the node for as long as the job would run."""
        if node.required_by and not self.job.required_node:
            self.reserved = True
            return 0
        room = node.free + self._freed(node) if self.released or self.counts_on_stopping else node.free
        return self._beside_reservations(node, room) if node.reserved else room

    def under(self, limit: Ledger) -> Vector:
        room = limit.free + self._freed(limit)
        return self._beside_reservations(limit, room) if limit.reserved else self._less_kept(limit, room, ())

    def shortages(self, needs: Iterable[tuple[Ledger, Ask]]) -> Iterable[tuple[Ledger, int]]:
        """Each limit that is in the way, with the resources that it lacks."""
        for limit, ask in needs:
            if not self._is_ample(limit, ask) and (lacking := ask.lacking(self.under(limit))):
                yield limit, lacking
        quota = self.queue.quota_as_limit
        if quota is None or not has_firm_holders(quota, self.job) or self._is_ample(quota, self.ask):
            return
        room = self._beside(BesideFirmHolders(quota, self), quota, quota.free + self._freed(quota))
        if lacking := self.ask.lacking(room):
            yield quota, lacking

    def is_bound_by(self, reservation: Reservation) -> bool:
        if reservation.claim and self.yields_to_claims:
            return reservation.job is not self.job
        return binds(reservation, self.job, self.standing) and not self._outranks(reservation)

    def passed(self, nodes: Iterable[Node]) -> Passed:
        """The reservations that the job may overrun, on these nodes and under its limits."""
        passed: Passed = {}
        for ledger in (*nodes, *limits_of(self.state, self.job, self.queue), self.queue.quota_as_limit):
            for reservation in self._maybe_passed(ledger) if ledger and ledger.reserved else ():
                holder = reservation.job
                if holder is self.job or holder is self.taking_over or self.is_bound_by(reservation):
                    continue
                if rule := Reason.REQUIRED_NODE if self.job.required_node else self._outranks(reservation):
                    passed[reservation] = rule
        return passed

    def more_by(self, ledger: Ledger, time: int) -> Vector:
        """What is gone at a reservation's start, beyond what time limits guarantee."""
        return 0

    def starts_before(self, time: int) -> bool:
        """Whether the job is sure to have started before a reservation that it runs into."""
        return True

    def freed_by(self, time: int) -> Callable[[Queue], Vector]:
        return lambda queue: queue.freed_by(time) + self.more_by(queue, time)

    def meets_keep(self, ledger: Ledger) -> bool:
        return isinstance(ledger, Queue) and bool(ledger.keepers)

    def _is_ample(self, limit: Ledger, ask: Ask) -> bool:
        """Whether it fits even beside every reservation at once, so that none needs a look."""
        own = self.job.reservation
        others = limit.promised - (limit.reserved.get(own, 0) if own else 0)
        return ask.fits(limit.free + self._freed(limit) - others) and not self.meets_keep(limit)

    def _maybe_passed(self, ledger: Ledger) -> Iterable[Reservation]:
        for rank, reservations in ledger.by_rank.items():
            if not rank.claim or self.job.required_node or self._outranks(next(iter(reservations))):
                yield from reservations

    def _is_bound_by_claims_alone(self, ledger: Ledger) -> bool:
        if (verdict := self._by_claims_alone.get(ledger)) is None:
            is_plain = self.job.reservation not in ledger.reserved and not self.meets_keep(ledger)
            verdict = self._by_claims_alone[ledger] = is_plain and next(iter(self._maybe_passed(ledger)), None) is None
        return verdict

    def _outranks(self, reservation: Reservation) -> Reason | None:
        ask, more = self.size.shape.least.ask, self.ask.vector - self.job.claimed
        rule = outranks(self.job, self.queue, ask, more, reservation, self.usage)
        if rule is None and self.state.policy.usage_half_life and self.may_get_ahead:
            return Reason.FAIR_SHARE if is_ahead_of(self.state, self.job, self.queue, ask, reservation) else None
        return rule

    def _freed(self, ledger: Ledger) -> Vector:
        return self.released.get(ledger, 0) + (ledger.stopping if self.counts_on_stopping else 0)

    def _once_stopped(self, ledger: Ledger) -> Vector:
        start = self.start
        stopping = ledger.stopping if start is None else sum([v for (end, _), v in ledger.stops.items() if end > start])
        return self.released.get(ledger, 0) + stopping

    def _less_kept(self, ledger: Ledger, room: Vector, running: Iterable[Reservation]) -> Vector:
        return less_kept(ledger, self.queue, room, self._freed, running) if self.state.cluster.keepers else room

    def _beside_reservations(self, ledger: Ledger, room: Vector) -> Vector:
        own = self.job.reservation
        if len(ledger.reserved) == 1 and own in ledger.reserved:
            return self._less_kept(ledger, room, ())
        is_cleared = self.start is None and (self.counts_on_stopping or not ledger.stopping)
        if is_cleared and self._is_bound_by_claims_alone(ledger):
            self.reserved = True
            return room - ledger.claimed
        if (profile := self._profiles.get(ledger)) is None:
            kind = ForItself if ledger is self.queue.quota_as_limit else Profile
            profile = self._profiles[ledger] = kind(ledger, self)
        return self._beside(profile, ledger, room)

    def _beside(self, profile: Profile, ledger: Ledger, room: Vector) -> Vector:
        own, bound = self.job.reservation, self._until(self.end, ledger, profile, room)
        if profile.claims:
            self.reserved = True
            bound = least(bound, profile.once_stopped(self._beside_claims(ledger, profile), self))
        if own and self._is_late() and own in ledger.reserved:
            # A holder that a slow stop has made late would run into later reservations, and must still go first. That
            # covers only what it reserved: beyond it, it would break their promises for no reason.
            return greatest(bound, least(self._until(own.start + 1, ledger, profile, room), ledger.reserved[own]))
        return bound

    def _beside_claims(self, ledger: Ledger, profile: Profile) -> Vector:
        """A claim is lent to nobody, however soon they would end: its room must be there once the stops are over."""
        start, now = self.start, self.state.time
        in_the_way = {one for one in profile.claims if start is None or start < one.end_as_of(now)}
        but_for = {one: None for one in ledger.reserved if one.claim and one not in in_the_way}
        return beside_claims(ledger, self.queue, self._once_stopped, profile.open, but_for)

    def _is_late(self) -> bool:
        own = self.job.reservation
        return self.start is None and own is not None and 0 <= own.start <= self.state.time

    def _until(self, end: int, ledger: Ledger, profile: Profile, room: Vector) -> Vector:
        """Room only shrinks where a reservation starts, so those are the only later times to check."""
        start, taken, first = self.start, profile.open_ended, 0
        if start is not None and profile.starts:
            first = bisect_left(profile.starts, start)
            taken += profile.running_at(start)
        room -= taken
        if self.state.cluster.keepers:
            begun = [one for stop, _, one in profile.dated if start is not None and one.start <= start < stop]
            room = self._less_kept(ledger, room, (*profile.open, *begun))
        room = profile.at_own_start(room, self)
        last = bisect_left(profile.starts, end)
        self.by_time = self.by_time or last < len(profile.starts)
        if first == last:
            self.reserved = self.reserved or bool(taken)
            return room
        self.reserved = True
        self.last_check = max(self.last_check, profile.starts[last - 1])
        return least(room, profile.least_left(first, last))


def limit_in_the_way(outlook: Outlook, needs: list[tuple[Ledger, Ask]]) -> Ledger | None:
    quota = outlook.queue.quota_as_limit
    if not needs and not (quota and quota.reserved):
        return None
    return next((limit for limit, _ in outlook.shortages(needs)), None)
