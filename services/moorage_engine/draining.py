"""Open-ended reservations: no start can be guaranteed, so the nodes with the least left to drain are held."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from heapq import heapify, heapreplace
from itertools import islice

from moorage_engine.accounting import NEVER
from moorage_engine.binding import less_kept
from moorage_engine.devices import DeviceAsk
from moorage_engine.fitting import Placement
from moorage_engine.index.demand import Choice, Part
from moorage_engine.limiting import needs_of
from moorage_engine.outlook import Outlook
from moorage_engine.placement import place, when_empty
from moorage_engine.reserving import Plan
from moorage_engine.shapes import Domain, Size
from moorage_engine.state import Job, Node, Queue, State
from moorage_engine.vectors import Vector

# Of the roomiest nodes, this many are compared beyond one for each task.
_NODES_COMPARED = 256

_Drain = tuple[int, Placement]  # how much there is left to drain, in millionths of a task


def open_ended(state: State, job: Job, choices: Sequence[Choice], queue: Queue) -> Plan | None:
    """On the best flavor that its limits allow now. While they allow none, no node is drained for it.

    None if it cannot do without a node that jobs which require it have reserved.
    """
    allowed = [choice for choice in choices if fits_limits_now(state, job, queue, choice.shape.least)]
    if not allowed:
        return _plan(state, job, queue, choices[0], Placement())
    drains = [(choice, drain) for choice in allowed if (drain := _to_drain(job, choice))]
    if not drains:
        return None
    choice, (_, placement) = min(drains, key=lambda entry: (entry[0].rank, entry[1][0]))
    return _plan(state, job, queue, choice, placement)


def fits_limits_now(state: State, job: Job, queue: Queue, size: Size) -> bool:
    return all(
        limit is state.cluster or ask.fits(less_kept(limit, queue, limit.free, lambda _: 0, ()))
        for limit, ask in needs_of(state, job, queue, size)
    )


def _plan(state: State, job: Job, queue: Queue, choice: Choice, placement: Placement) -> Plan:
    size = choice.shape.least
    return Plan(
        size, placement, None, Outlook(state, job, queue, size).passed(placement.nodes) if job.required_node else {}
    )


def _to_drain(job: Job, choice: Choice) -> _Drain | None:
    parts = sorted(choice.parts, key=lambda part: -part.group.ask.vector)
    if drains := [drain for nodes in _by_domain(parts) if (drain := _among(job, parts, nodes))]:
        return min(drains, key=lambda drain: drain[0])
    found = place(choice.parts, partial(_size_for, job), when_empty)
    return (NEVER, found) if isinstance(found, Placement) else None


def _by_domain(parts: Sequence[Part]) -> Iterator[Sequence[Iterable[Node]]]:
    """For each domain that the job could be confined to, the nodes of each group, the roomiest first.

    The whole cluster comes last, so a preferred domain wins if it has no more to drain.
    """
    if levels := parts[0].pool.levels:
        domains: dict[Domain, list[list[Node]]] = {}
        for number, part in enumerate(parts):
            for node in part.pool.by_free.roomiest_first():
                if (domain := levels.domain_of(node))[-1][1] is not None:
                    domains.setdefault(domain, [[] for _ in parts])[number].append(node)
        yield from domains.values()
    if not levels or not levels.required:
        yield [part.pool.by_free.roomiest_first() for part in parts]


def _size_for(job: Job, node: Node) -> Vector:
    return 0 if node.required_by and not job.required_node else node.size


def _among(job: Job, parts: Sequence[Part], roomiest: Sequence[Iterable[Node]]) -> _Drain | None:
    total, placement, taken = 0, Placement(), dict[Node, Vector]()
    for part, nodes in zip(parts, roomiest, strict=True):
        if (to_drain := _least_to_drain(job, part, nodes, placement, taken)) is None:
            return None
        total += to_drain
    return total, placement


def _least_to_drain(
    job: Job, part: Part, nodes: Iterable[Node], placement: Placement, taken: dict[Node, Vector]
) -> int | None:
    ask, total = part.group.ask, 0
    large_enough = (node for node in nodes if ask.fits(_size_for(job, node) - taken.get(node, 0)))
    unreserved = {
        node: node.free - node.promised + (node.reserved.get(job.reservation, 0) if job.reservation else 0)
        for node in islice(large_enough, part.count + _NODES_COMPARED)
    }
    rooms = {node: room - taken.get(node, 0) for node, room in unreserved.items()}
    # By what one more task would add to a node's draining.
    lacking = {room: min(ask.shortfall(room, 1), NEVER - 1) for room in dict.fromkeys(rooms.values())}
    offers = [(lacking[room], node.number, node) for node, room in rooms.items()]
    heapify(offers)
    for _ in range(part.count):
        if not offers or offers[0][0] == NEVER:
            return None
        adds, _, node = offers[0]
        before, total = taken.get(node, 0), total + adds
        devices = (
            ask.least_to_drain(unreserved[node] - before, node.size - before) if isinstance(ask, DeviceAsk) else ()
        )
        taken[node] = before + placement.put(part.group, node, 1, devices)
        count = placement[part.group.name][node]
        more = ask.shortfall(rooms[node], count + 1) - ask.shortfall(rooms[node], count)
        heapreplace(offers, (min(more, NEVER - 1) if ask.fits(node.size - taken[node]) else NEVER, node.number, node))
    return total
