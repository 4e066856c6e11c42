"""To whom each running job and each reservation could lose its room, node by node.

A job is *exposed* at its own queue, and at each fork whose child it borrows at, all the way from its own queue up.
Only a job that meets it at such a fork can take its room.
"""

from collections import defaultdict
from typing import NamedTuple

from moorage_engine.accounting import Ledger
from moorage_engine.index.recent import Recent
from moorage_engine.index.tenants import above_minimum, has_spare
from moorage_engine.quotas import entitles
from moorage_engine.state import Job, Node, Queue, Reservation, State
from moorage_engine.vectors import Ask, LaneSet, Vector, below_zero, least

Fork = Queue | None  # None is above the top queues
Forks = tuple[Fork, ...]


class Stake(NamedTuple):
    """What could be taken from a running job on one node."""

    job: Job
    forks: Forks
    whole: Vector  # 0 if it may not be evicted
    spare: Vector


class Stakes(NamedTuple):
    jobs: list[Stake]
    reservations: dict[Reservation, Forks]
    forks: set[Fork]  # of them all
    mild_forks: set[Fork]  # where something could be taken without an eviction


_NO_STAKES = Stakes([], {}, set(), set())


class Exposure:
    """It holds while the queues' settings and the policy do."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.on: dict[Node, Stakes] = {}
        self.changed = Recent()
        self.changed_at: defaultdict[Fork, Recent] = defaultdict(Recent)  # with a stake there, before or after
        self.changed_mildly_at: defaultdict[Fork, Recent] = defaultdict(Recent)  # likewise, by `mild_forks`
        self.improved = Recent()  # with more room, now or later, for some job that evicts nobody
        # For `catch_up`.
        self.touched: dict[Ledger, None] = dict.fromkeys([*state.queues.values(), *state.nodes.values()])
        self.gains: dict[Ledger, None] = {}
        self._overdrawn: dict[Queue, LaneSet] = {}
        self._nodes_at: defaultdict[Fork, dict[Node, None]] = defaultdict(dict)
        self._holders_at: defaultdict[Fork, dict[Reservation, Node]] = defaultdict(dict)  # without claims

    def catch_up(self) -> None:
        nodes: dict[Node, None] = {}
        for ledger in self.touched:
            if isinstance(ledger, Node):
                nodes[ledger] = None
            elif isinstance(ledger, Queue) and ledger.named:
                self._follow_usage(ledger, nodes)
        for node in nodes:
            stakes = self._stakes_on(node)
            if node in self.touched or stakes != self.on[node]:
                self._file(node, stakes)
        for ledger in self.gains:
            if isinstance(ledger, Node):
                self.improved.note(ledger)
        self.touched.clear()
        self.gains.clear()

    def _follow_usage(self, queue: Queue, nodes: dict[Node, None]) -> None:
        """Adds the nodes where somebody has begun or ceased to borrow at this queue."""
        overdrawn = below_zero(queue.owed - queue.committed)
        if overdrawn != self._overdrawn.get(queue, 0):
            self._overdrawn[queue] = overdrawn
            nodes.update(self._nodes_at[queue])
        for reservation, node in self._holders_at[queue].items():
            ask, forks = reservation.size.ask, self.on[node].reservations[reservation]
            if entitles(queue, ask, queue.committed + ask.vector) != (forks[-1] is queue):
                nodes.update(dict.fromkeys(reservation.plan))
                self.gains.update(dict.fromkeys(reservation.plan))

    def _file(self, node: Node, new: Stakes) -> None:
        old, self.on[node] = self.on.get(node, _NO_STAKES), new
        self.changed.note(node)
        for fork in old.forks | new.forks:
            self.changed_at[fork].note(node)
            if fork in new.forks:
                self._nodes_at[fork][node] = None
            else:
                del self._nodes_at[fork][node]
        for fork in old.mild_forks | new.mild_forks:
            self.changed_mildly_at[fork].note(node)
        for reservation, forks in old.reservations.items():
            for fork in forks if _is_followed_on(node, reservation) else ():
                del self._holders_at[fork][reservation]
        for reservation, forks in new.reservations.items():
            for fork in forks if _is_followed_on(node, reservation) else ():
                self._holders_at[fork][reservation] = node

    def _stakes_on(self, node: Node) -> Stakes:
        stakes, state = Stakes([], {}, set(), set()), self.state
        for job, held in node.held.items():
            if not (isinstance(job, Job) and job.runs_on and (attempt := job.attempt)):
                continue
            is_safe = state.time < attempt.admitted + attempt.queue.spec.min_runtime
            whole = held if job.preemptible and not job.required_node and not is_safe else 0
            spare = 0 if not has_spare(job) else held if state.lanes.shares_gpus else least(held, above_minimum(job))
            if whole or spare:
                forks = _forks_of(attempt.queue, job.shape.least.ask, 0)
                stakes.jobs.append(Stake(job, forks, whole, spare))
                stakes.forks.update(forks)
                stakes.mild_forks.update(forks if spare else ())
        for one in node.reserved:
            ask = one.size.ask
            forks = stakes.reservations[one] = _forks_of(one.queue, ask, 0 if one.claim else ask.vector)
            stakes.forks.update(forks)
            stakes.mild_forks.update(forks)
        return stakes


def _is_followed_on(node: Node, reservation: Reservation) -> bool:
    """A holder without a claim is no part of its queue's usage, so each is followed by itself, on its first node."""
    return not reservation.claim and node is next(iter(reservation.plan))


def _forks_of(leaf: Queue, ask: Ask, more: Vector) -> Forks:
    forks: Forks = (leaf,)
    for side in leaf.path:
        if side.named and entitles(side, ask, side.committed + more):
            break
        forks += (side.parent,)
    return forks
