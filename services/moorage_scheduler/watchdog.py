"""Leases and start timeouts: the two timers that judge silence.

They are kept off the journal and begin afresh at take-over, since the scheduler's own outage must not look like the
loss of every node. When one fires, that is journaled as an event.
"""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from heapq import heappop, heappush

from moorage_engine import facts
from moorage_engine.accounting import NEVER
from moorage_engine.state import Job, Node, Phase, State
from moorage_schemas.reasons import LEASE_EXPIRED

_NO_LONGER_STARTING = (facts.Running, facts.Stop, facts.Preempt, facts.Finish)


class Watchdog:
    def __init__(self, state: State, now: int) -> None:
        self._state = state
        self._expiry: dict[str, int] = {}
        self._checks: list[tuple[int, str]] = []  # a heap; a node's earliest check is never after its expiry
        self._next_check: dict[str, int] = {}
        self._starting: OrderedDict[int, tuple[int, Job]] = OrderedDict(
            (job.uid, (now, job)) for job in state.jobs.values() if job.phase is Phase.STARTING
        )
        for node in state.nodes.values():
            self.renew(node, now)

    def renew(self, node: Node, now: int) -> None:
        if node.spec.lease is None:
            self._expiry.pop(node.name, None)
        else:
            self._expiry[node.name] = now + node.spec.lease
            self._check_at(node.name, now + node.spec.lease)

    def see(self, step: Iterable[facts.Fact]) -> None:
        for fact in step:
            if isinstance(fact, facts.Admit):
                self._starting[fact.uid] = (self._state.time, self._state.jobs[fact.job])
            elif isinstance(fact, _NO_LONGER_STARTING):
                self._starting.pop(fact.uid, None)

    def next_due(self) -> int:
        due = self._checks[0][0] if self._checks else NEVER
        for since, _ in self._starting.values():
            return min(due, since + self._state.policy.start_timeout)
        return due

    def fire(self, now: int, most: int) -> Iterator[facts.Event]:
        """Each event must be applied before the next is asked for."""
        while most and self._checks and self._checks[0][0] <= now:
            time, name = heappop(self._checks)
            if self._next_check.get(name) != time:
                continue
            del self._next_check[name]
            expiry = self._expiry.get(name)
            if expiry is not None and expiry > now:
                self._check_at(name, expiry)
            elif self._expiry.pop(name, None) is not None and name in self._state.nodes:
                most -= 1
                yield facts.NodeRemoved(node=name, reason=LEASE_EXPIRED)
        while most and self._starting:
            since, job = next(iter(self._starting.values()))
            if since + self._state.policy.start_timeout > now:
                break
            del self._starting[job.uid]
            if job.phase is Phase.STARTING:
                most -= 1
                yield facts.StartTimedOut(job=job.name, uid=job.uid)

    def _check_at(self, name: str, time: int) -> None:
        if time < self._next_check.get(name, time + 1):
            self._next_check[name] = time
            heappush(self._checks, (time, name))
