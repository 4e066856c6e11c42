"""Reservations: where and when room is held for a job that cannot start. `draining` has those without a time."""

from collections.abc import Iterable, Iterator
from heapq import heappop, heappush
from itertools import chain
from typing import NamedTuple

from moorage_engine import facts
from moorage_engine.accounting import NEVER
from moorage_engine.binding import Standing
from moorage_engine.draft import Draft
from moorage_engine.figures import of_getting, writable
from moorage_engine.firm_quota import has_firm_holders
from moorage_engine.fitting import Clash, Placement, Shortage
from moorage_engine.index.demand import Choice, Part
from moorage_engine.index.leads import Nodes
from moorage_engine.index.whole import Index
from moorage_engine.limiting import needs_of
from moorage_engine.outlook import Outlook, Passed, limit_in_the_way
from moorage_engine.placement import place, with_free_room
from moorage_engine.shapes import Size
from moorage_engine.state import Holding, Job, Leaving, Node
from moorage_engine.vectors import Vector, core_of
from moorage_schemas.reasons import Reason

_CLASHES_BEFORE_SKIPS = 4


class Plan(NamedTuple):
    size: Size
    placement: Placement
    start_by: int | None
    passed: Passed


class Search:
    """Looks for the earliest start that time limits guarantee, by letting the running jobs end in order."""

    def __init__(self, index: Index, draft: Draft, job: Job, choice: Choice, among: Nodes | None = None) -> None:
        line, queue = index.places[job].line, index.state.queues[job.queue]
        self._index = index
        self._choice = choice
        self._needs = needs_of(index.state, job, queue, choice.shape.least)
        self._outlook = outlook = Outlook(index.state, job, queue, choice.shape.least)
        outlook.standing, outlook.taking_over = Standing(draft.age_of(job)), line.backlog.holder
        # Only a start may take the room of a claim. A promise of it would leave the evictions in vain for nothing.
        outlook.yields_to_claims = not job.required_node
        outlook.may_get_ahead = not draft.has_given_way_often(job)
        self.clashed = False
        self.with_room: Nodes = {}  # for a task of its first group, at some time so far
        self._among = among

    def earliest(self, before: int) -> Plan | None:
        outlook = self._outlook
        shortage: Shortage | None = None
        clashes = skips = 0
        untried = None
        for time, nodes in self._moments(before):
            outlook.start, outlook.end = time, min(time + outlook.job.time_limit, NEVER)
            if shortage:
                # Room is looked for only where something ends, so the whole search can wait until enough has.
                for node in nodes:
                    if self._could_use(node):
                        shortage.look_again(node, self._room_on)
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
        if untried is not None and untried == outlook.start and isinstance(found := self._place(), Placement):
            return self._plan(found, untried)
        return None

    def _could_use(self, node: Node) -> bool:
        """If nothing were reserved. That is far cheaper to tell, and rules out most nodes."""
        if self._among is not None and node not in self._among:
            return False
        room = node.free + self._outlook.released.get(node, 0)
        for group, _, _ in self._choice.parts:  # noqa: SIM110 - It is hot.
            if group.ask.fits(room):
                return True
        return False

    def _room_on(self, node: Node) -> Vector:
        room = self._outlook.on(node)
        if self._choice.parts[0].group.ask.fits(room):
            self.with_room[node] = None
        return room

    def _plan(self, placement: Placement, start_by: int) -> Plan:
        return Plan(self._outlook.size, placement, start_by, self._outlook.passed(placement.nodes))

    def _place(self) -> Placement | Shortage | Clash:
        """Nodes that are still busy come first, which leaves the idle ones to backfill."""
        released = self._outlook.released.items()
        usable = [(it, more) for it, more in released if isinstance(it, Node) and self._could_use(it)]
        busy = sorted([(core_of(node.free + more), node.number, node) for node, more in usable])

        def nodes_for(part: Part) -> Iterable[Node]:
            idle = (
                with_free_room(part)
                if self._among is None
                else part.pool.by_free.fitting_among(self._among, part.group.ask)
            )
            return chain((node for _, _, node in busy if node in part.pool.by_size), idle)

        return place(self._choice.parts, self._room_on, nodes_for)

    def _moments(self, before: int) -> Iterator[tuple[int, list[Node]]]:
        """Now, and each later time at which room is given back, with the nodes where it is."""
        released, time = self._outlook.released, self._index.state.time
        # Under `keep`, the usage of any queue may bear on the job.
        counts_all = bool(self._index.state.cluster.keepers)
        limits = [*filter(None, dict.fromkeys([self._outlook.queue.quota_as_limit, *dict(self._needs)]))]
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
                for node in its_nodes:
                    released[node] = released.get(node, 0) + node.held.get(other, 0)
                for ledger in job.attempt.books if counts_all else limits:
                    if other in ledger.held:
                        released[ledger] = released.get(ledger, 0) + ledger.held[other]
        yield time, nodes

    def _ends(self) -> Iterator[tuple[int, int, Holding]]:
        """In order of time. An overdue holder ends later than the calendar has it."""
        now, ends = self._index.state.time, self._index.ends
        overdue: list[tuple[int, int, Holding]] = []
        for entry in ends.entries if self._among is None else ends.entries_of(_holdings_on(self._among)):
            while overdue and overdue[0] < entry:
                yield heappop(overdue)
            other = entry[2]
            if isinstance(other, Job) and other.reservation and other.reservation.start < now:
                heappush(overdue, (other.reservation.end_as_of(now), other.uid, other))
            else:
                yield entry
        yield from sorted(overdue)


def _holdings_on(nodes: Iterable[Node]) -> set[Holding]:
    return {*(it for node in nodes for it in node.held), *(one.job for node in nodes for one in node.reserved)}


def reserve(draft: Draft, job: Job, plan: Plan, reason: Reason, claim: bool = False) -> facts.Reserve:
    size, placement = plan.size, plan.placement
    devices: dict[str, list[int]] = {}
    tasks: dict[str, dict[str, int]] = {}
    amounts: dict[str, facts.Amounts] = {}
    for name, group in job.shape.groups.items():
        for node, count in placement.get(name, {}).items():
            devices.setdefault(node.name, []).extend(placement.devices.get((name, node), ()))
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
        claim=claim,
        outranks=None
        if job.required_node
        else sorted(one.job.uid for one in plan.passed if one.start_by is None) or None,
        flavors=None if size.shape is job.shape else size.shape.flavors,
        devices=[devices[name] for name in names] if placement.devices else None,
        figures=of_getting(draft.state, job, size),
    )
