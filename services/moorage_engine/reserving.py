"""Reservations: where and when room is held for a job that cannot start."""

from collections.abc import Iterable, Iterator
from functools import partial
from heapq import heapify, heappop, heappush, heapreplace
from itertools import chain, islice
from typing import NamedTuple

from moorage_engine import facts
from moorage_engine.accounting import NEVER
from moorage_engine.binding import Standing, less_kept
from moorage_engine.draft import Draft
from moorage_engine.figures import of_getting, writable
from moorage_engine.firm_quota import has_firm_holders
from moorage_engine.index import Index
from moorage_engine.index.demand import Demand, Part
from moorage_engine.limiting import needs_of
from moorage_engine.outlook import Outlook, Passed, limit_in_the_way
from moorage_engine.placement import Clash, Placement, Shortage, place, with_free_room
from moorage_engine.shapes import Size
from moorage_engine.state import Holding, Job, Leaving, Node, Queue, State
from moorage_engine.vectors import Vector
from moorage_schemas.reasons import Reason

# An open-ended reservation compares this many of the roomiest nodes, beyond one for each task.
_NODES_COMPARED = 256
_CLASHES_BEFORE_SKIPS = 4


class Plan(NamedTuple):
    placement: Placement
    start_by: int | None
    passed: Passed


class Search:
    """Looks for the earliest start that time limits guarantee, by letting the running jobs end in order."""

    def __init__(self, index: Index, draft: Draft, job: Job, queue: Queue) -> None:
        line = index.places[job].line
        self._index = index
        self._demand = line.demand
        self._needs = needs_of(index.state, job, queue, job.shape.least)
        self._outlook = outlook = Outlook(index.state, job, queue, job.shape.least.ask)
        outlook.standing, outlook.taking_over = Standing(draft.age_of(job)), line.backlog.holder
        # Only a start may take the room of a claim. A promise of it would leave the evictions in vain for nothing.
        outlook.yields_to_claims = not job.required_node
        self.clashed = False  # whether it failed in a way that no gain of room need end, as on a `placement.Clash`

    def earliest(self, before: int = NEVER) -> Plan | None:
        outlook = self._outlook
        shortage: Shortage | None = None
        clashes = skips = 0
        untried = None
        for time, nodes in self._moments(before):
            outlook.start, outlook.end = time, min(time + outlook.job.time_limit, NEVER)
            if shortage:
                # Room grows only where something ends, so the whole search can wait until enough has.
                for node in nodes:
                    shortage.look_again(node, outlook.on)
                if not nodes or not shortage.is_over():
                    continue
                shortage = None
            if limit := limit_in_the_way(outlook, self._needs):
                # The quota may be passed once a firm holder has started, so any job's end may make a better moment.
                self.clashed |= limit is outlook.queue.quota_as_limit and has_firm_holders(limit, outlook.job)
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
                return self._plan(found, time)
        if untried is not None and untried == outlook.start and isinstance(found := self._place(), dict):
            return self._plan(found, untried)
        return None

    def _plan(self, placement: Placement, start_by: int) -> Plan:
        return Plan(placement, start_by, self._outlook.passed(chain.from_iterable(placement.values())))

    def _place(self) -> Placement | Shortage | Clash:
        """Nodes that are still busy come first, which leaves the idle ones to backfill."""
        released = self._outlook.released.items()
        busy = sorted([(node.free + more, node.number, node) for node, more in released if isinstance(node, Node)])

        def nodes_for(part: Part) -> Iterable[Node]:
            return chain((node for _, _, node in busy if node in part.pool.by_size), with_free_room(part))

        return place(self._demand.parts, self._outlook.on, nodes_for)

    def _moments(self, before: int) -> Iterator[tuple[int, list[Node]]]:
        """Now, and each later time at which room is given back, with the nodes where it is."""
        released, time = self._outlook.released, self._index.state.time
        counts_books = bool(self._needs or self._outlook.queue.quota_as_limit)
        if time >= before:
            return
        nodes: list[Node] = []
        for end, _, other in self._ends():
            if end > time:
                yield time, nodes
                if end >= before:
                    return
                time, nodes = end, []
            job = other.job if isinstance(other, Leaving) else other
            if job.reservation:
                nodes += job.reservation.plan
            elif job.attempt:
                its_nodes = other.nodes if isinstance(other, Leaving) else job.attempt.nodes
                nodes += its_nodes
                for ledger in chain(its_nodes, job.attempt.books) if counts_books else its_nodes:
                    released[ledger] = released.get(ledger, 0) + ledger.held.get(other, 0)
        yield time, nodes

    def _ends(self) -> Iterator[tuple[int, int, Holding]]:
        """In order of time. An overdue holder ends later than the calendar has it."""
        now = self._index.state.time
        overdue: list[tuple[int, int, Holding]] = []
        for entry in self._index.ends.entries:
            while overdue and overdue[0] < entry:
                yield heappop(overdue)
            other = entry[2]
            if isinstance(other, Job) and other.reservation and other.reservation.start < now:
                heappush(overdue, (other.reservation.end_as_of(now), other.uid, other))
            else:
                yield entry
        yield from sorted(overdue)


def open_ended(state: State, job: Job, demand: Demand, queue: Queue) -> Plan | None:
    """On the nodes with the least left to drain. While a limit keeps the job out, no node is drained for it.

    None if it cannot do without a node that jobs which require it have reserved.
    """
    placement = _to_drain(job, demand) if fits_limits_now(state, job, queue) else {}
    if placement is None:
        return None
    outlook = Outlook(state, job, queue, job.shape.least.ask)
    return Plan(placement, None, outlook.passed(chain.from_iterable(placement.values())) if job.required_node else {})


def _to_drain(job: Job, demand: Demand) -> Placement | None:
    taken: dict[Node, Vector] = {}
    placement: Placement = {}
    for part in sorted(demand.parts, key=lambda part: -part.group.ask.vector):
        counts = _least_to_drain(job, part, taken)
        if counts is None:
            found = place(demand.parts, partial(_size_for, job), lambda part: part.pool.by_size.fitting(part.group.ask))
            return found if isinstance(found, dict) else None
        placement[part.group.name] = counts
    return placement


def _size_for(job: Job, node: Node) -> Vector:
    return 0 if node.required_by and not job.required_node else node.size


def fits_limits_now(state: State, job: Job, queue: Queue) -> bool:
    return all(
        limit is state.cluster or ask.fits(less_kept(limit, queue, limit.free, lambda _: 0, ()))
        for limit, ask in needs_of(state, job, queue, job.shape.least)
    )


def _least_to_drain(job: Job, part: Part, taken: dict[Node, Vector]) -> dict[Node, int] | None:
    ask = part.group.ask
    nodes = part.pool.by_free.roomiest_first()
    large_enough = (node for node in nodes if ask.fits(_size_for(job, node) - taken.get(node, 0)))
    rooms = {
        node: node.free - taken.get(node, 0) - sum(v for other, v in node.reserved.items() if other.job is not job)
        for node in islice(large_enough, part.count + _NODES_COMPARED)
    }
    # By what one more task would add to a node's draining.
    offers = [(min(ask.shortfall(room, 1), NEVER - 1), node.number, node) for node, room in rooms.items()]
    heapify(offers)
    counts: dict[Node, int] = {}
    for _ in range(part.count):
        if not offers or offers[0][0] == NEVER:
            return None
        node = offers[0][2]
        count = counts[node] = counts.get(node, 0) + 1
        taken[node] = taken.get(node, 0) + ask.vector
        more = ask.shortfall(rooms[node], count + 1) - ask.shortfall(rooms[node], count)
        heapreplace(offers, (min(more, NEVER - 1) if ask.fits(node.size - taken[node]) else NEVER, node.number, node))
    return counts


def reserve(draft: Draft, job: Job, plan: Plan, reason: Reason, claimed: Size | None = None) -> facts.Reserve:
    size = claimed or job.shape.least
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
        nodes={name: {key: writable(amount) for key, amount in amounts[name].items()} for name in names},
        plan=[tasks[name] for name in names],
        start_by=plan.start_by,
        made=draft.age_of(job),
        placed=draft.moment(),
        counts=size.counts,
        claim=claimed is not None,
        outranks=None
        if job.required_node
        else sorted(one.job.uid for one in plan.passed if one.start_by is None) or None,
        figures=of_getting(draft.state, job, size.ask.vector),
    )
