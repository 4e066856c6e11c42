"""The one search for where a job's tasks would go, given some view of the nodes' room.

Starting now, reserving for later and judging whether a job could ever run differ only in the view.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from moorage_engine.index.backlog import Demand, Part
from moorage_engine.state import Node
from moorage_engine.vectors import Vector

Placement = dict[str, dict[Node, int]]  # the tasks of each group on each node
RoomOf = Callable[[Node], Vector]
NodesFor = Callable[[Part], Iterable[Node]]  # in order of preference; it covers every node with room, and may repeat


class Shortage(NamedTuple):
    """A group does not fit even by itself. Only more room can change that."""

    part: Part
    fitting: dict[Node, int]


class Clash:
    """Each group fits by itself, but no way was found to fit them together. Any change might change that."""


def place(parts: Sequence[Part], room_of: RoomOf, nodes_for: NodesFor) -> Placement | Shortage | Clash:
    """A job of one group is always found a place if one exists."""
    for part in parts:
        alone = _fill(part, nodes_for(part), room_of)
        if sum(alone.values()) < part.group.count:
            return Shortage(part, alone)
    if len(parts) == 1:
        return {parts[0].group.name: alone}
    # The most constrained and the largest tasks go first. A group that finds no room goes first in the next try.
    order = sorted(parts, key=lambda part: (not part.group.constraint.selector, -part.group.ask.vector))
    for _ in range(2 * len(order)):
        found = _together(order, room_of, nodes_for)
        if not isinstance(found, Part):
            return found
        order.remove(found)
        order.insert(0, found)
    return Clash()


def with_free_room(part: Part) -> Iterable[Node]:
    """`pack`: the node that is left with the least room comes first."""
    return part.pool.by_free.fitting(part.group.ask)


def on_empty_nodes(demand: Demand) -> Placement | Shortage | Clash:
    return place(demand.parts, lambda node: node.size, lambda part: part.pool.by_size.fitting(part.group.ask))


def is_crowded_out(demand: Demand) -> bool:
    return isinstance(place(demand.parts, lambda node: node.free, with_free_room), Shortage)


def _together(order: Sequence[Part], room_of: RoomOf, nodes_for: NodesFor) -> Placement | Part:
    taken: dict[Node, Vector] = {}
    placement: Placement = {}
    for part in order:
        shared = [node for node in taken if node in part.pool.by_free]
        counts = _fill(part, chain(shared, nodes_for(part)), lambda node: room_of(node) - taken.get(node, 0))
        if sum(counts.values()) < part.group.count:
            return part
        placement[part.group.name] = counts
        for node, count in counts.items():
            taken[node] = taken.get(node, 0) + part.group.ask.vector * count
    return placement


def _fill(part: Part, nodes: Iterable[Node], room_of: RoomOf) -> dict[Node, int]:
    counts: dict[Node, int] = {}
    ask, left = part.group.ask, part.group.count
    for node in nodes:
        if node not in counts and (count := ask.times(room_of(node), left)):
            counts[node] = count
            left -= count
            if not left:
                break
    return counts
