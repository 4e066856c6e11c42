"""Reservations: where and when room is held for a job that cannot start."""

from collections.abc import Iterable, Iterator
from heapq import heapify, heapreplace
from itertools import chain, islice
from typing import NamedTuple

from moorage_engine import facts
from moorage_engine.accounting import NEVER
from moorage_engine.draft import Draft
from moorage_engine.index import Index
from moorage_engine.index.backlog import Demand, Part
from moorage_engine.outlook import Outlook, Standing
from moorage_engine.placement import Clash, Placement, Shortage, on_empty_nodes, place, with_free_room
from moorage_engine.state import Job, Node, Queue
from moorage_engine.vectors import Vector
from moorage_schemas import limits
from moorage_schemas.reasons import Reason

# An open-ended reservation compares this many of the roomiest nodes, beyond one for each task.
_NODES_COMPARED = 256
_CLASHES_BEFORE_SKIPS = 4


class Plan(NamedTuple):
    placement: Placement
    start_by: int | None


class Search:
    """Looks for the earliest start that time limits guarantee, by letting the running jobs end in order."""

    def __init__(self, index: Index, draft: Draft, job: Job, queue: Queue) -> None:
        line = index.places[job].line
        self._index = index
        self._demand = line.demand
        self._queue = queue
        self._outlook = Outlook(job, Standing(draft.age_of(job), None), index.state.time, line.backlog.holder)
        self.clashed = False  # see `placement.Clash`

    def earliest(self, before: int = NEVER) -> Plan | None:
        outlook = self._outlook
        shortage: Shortage | None = None
        clashes = skips = 0
        untried = None
        for time, nodes in self._moments(before):
            outlook.start = time
            if shortage:
                # Room grows only where something ends, so the whole search can wait until enough has.
                for node in nodes:
                    shortage.look_again(node, outlook.room)
                if not nodes or not shortage.is_over():
                    continue
                shortage = None
            if not self._fits_limits():
                continue
            if skips:
                skips, untried = skips - 1, time
                continue
            found, untried = self._place(), None
            if isinstance(found, Shortage):
                shortage = found
            elif isinstance(found, Clash):
                # Nothing tells when a clash will end, so ever more moments are skipped, but never the last.
                self.clashed, clashes = True, clashes + 1
                skips = 1 << clashes >> _CLASHES_BEFORE_SKIPS
            else:
                return Plan(found, time)
        if untried is not None and untried == outlook.start and isinstance(found := self._place(), dict):
            return Plan(found, untried)
        return None

    def _fits_limits(self) -> bool:
        total, room = self._outlook.job.shape.total, self._outlook.room
        return not self._queue.limits or all(total.fits(room(limit)) for limit in self._queue.limits)

    def _place(self) -> Placement | Shortage | Clash:
        """Nodes that are still busy come first, which leaves the idle ones to backfill."""
        released = self._outlook.released.items()
        busy = sorted([(node.free + more, node.number, node) for node, more in released if isinstance(node, Node)])

        def nodes_for(part: Part) -> Iterable[Node]:
            return chain((node for _, _, node in busy if node in part.pool.by_size), with_free_room(part))

        return place(self._demand.parts, self._outlook.room, nodes_for)

    def _moments(self, before: int) -> Iterator[tuple[int, list[Node]]]:
        """Now, and each later time at which room is given back, with the nodes where it is."""
        released, time = self._outlook.released, self._outlook.now
        if time >= before:
            return
        nodes: list[Node] = []
        for end, _, other in self._index.ends.entries:
            if end > time:
                yield time, nodes
                if end >= before:
                    return
                time, nodes = end, []
            if other.reservation:
                nodes += other.reservation.plan
            elif other.attempt:
                nodes += other.attempt.nodes
                for ledger in chain(other.attempt.nodes, self._queue.limits):
                    released[ledger] = released.get(ledger, 0) + ledger.held.get(other, 0)
        yield time, nodes


def open_ended(job: Job, demand: Demand, queue: Queue) -> Plan:
    """On the nodes with the least left to drain. While a limit keeps the job out, no node is drained for it."""
    if not fits_limits_now(job, queue):
        return Plan({}, None)
    taken: dict[Node, Vector] = {}
    placement: Placement = {}
    for part in sorted(demand.parts, key=lambda part: -part.group.ask.vector):
        counts = _least_to_drain(job, part, taken)
        if counts is None:
            fallback = on_empty_nodes(demand)
            assert isinstance(fallback, dict), "a job that is not parked fits on empty nodes"
            return Plan(fallback, None)
        placement[part.group.name] = counts
    return Plan(placement, None)


def fits_limits_now(job: Job, queue: Queue) -> bool:
    return all(job.shape.total.fits(limit.free) for limit in queue.limits)


def _least_to_drain(job: Job, part: Part, taken: dict[Node, Vector]) -> dict[Node, int] | None:
    ask = part.group.ask
    large_enough = (node for node in part.pool.by_free.roomiest_first() if ask.fits(node.size - taken.get(node, 0)))
    rooms = {
        node: node.free - taken.get(node, 0) - sum(v for other, v in node.reserved.items() if other.job is not job)
        for node in islice(large_enough, part.group.count + _NODES_COMPARED)
    }
    # By what one more task would add to a node's draining.
    offers = [(min(ask.shortfall(room, 1), NEVER - 1), node.number, node) for node, room in rooms.items()]
    heapify(offers)
    counts: dict[Node, int] = {}
    for _ in range(part.group.count):
        if not offers or offers[0][0] == NEVER:
            return None
        node = offers[0][2]
        count = counts[node] = counts.get(node, 0) + 1
        taken[node] = taken.get(node, 0) + ask.vector
        more = ask.shortfall(rooms[node], count + 1) - ask.shortfall(rooms[node], count)
        heapreplace(offers, (min(more, NEVER - 1) if ask.fits(node.size - taken[node]) else NEVER, node.number, node))
    return counts


def reserve(draft: Draft, job: Job, plan: Plan, reason: Reason) -> facts.Reserve:
    tasks: dict[str, dict[str, int]] = {}
    amounts: dict[str, facts.Amounts] = {}
    for name, group in job.shape.groups.items():
        for node, count in plan.placement.get(name, {}).items():
            tasks.setdefault(node.name, {})[name] = count
            held = amounts.setdefault(node.name, {})
            for resource, amount in group.resources.items():
                held[resource] = held.get(resource, 0) + amount * count
    names = sorted(tasks)
    return facts.Reserve(
        reason=reason,
        job=job.name,
        uid=job.uid,
        nodes={name: {key: _writable(amount) for key, amount in amounts[name].items()} for name in names},
        plan=[tasks[name] for name in names],
        start_by=plan.start_by,
        made=draft.age_of(job),
        placed=draft.moment(),
    )


def _writable(amount: int) -> int:
    """A JSON number holds no thousandths of so large a sum, and the fact must read back as it was made."""
    return amount if amount <= limits.FRACTIONAL_QUANTITY * 1000 else amount // 1000 * 1000
