"""The one search for where a job's tasks would go, given some view of the nodes' room.

Starting now, starting with victims gone, reserving for later and judging whether a job could ever run differ only in
the view.
"""

from collections.abc import Callable, Iterable, Sequence
from heapq import heappop, heappush
from itertools import chain, islice

from moorage_engine.index.demand import Demand, Part
from moorage_engine.state import Node
from moorage_engine.vectors import Vector, ask_for, greatest, least

Placement = dict[str, dict[Node, int]]  # the tasks of each group on each node
RoomOf = Callable[[Node], Vector]
NodesFor = Callable[[Part], Iterable[Node]]  # in order of preference; it covers every node with room, and may repeat
_Fill = Callable[[Part, Iterable[Node], RoomOf], dict[Node, int]]

_ORDERS_TRIED = 8
# Only for a job of so few tasks is every way tried, and only for so many moves.
_FEW_TASKS = 16
_MOVES = 2000


class Shortage:
    """These groups lack room, however they are placed. Only more room can change that."""

    __slots__ = ("_parts", "_total", "_usable")

    def __init__(self, parts: Sequence[Part], usable: dict[Node, Vector]) -> None:
        self._parts = parts
        self._usable = usable
        self._total = sum(usable.values())

    def is_over(self) -> bool:
        return ask_for(sum([group.ask.vector * count for group, _, count in self._parts])).fits(self._total)

    def look_again(self, node: Node, room_of: RoomOf) -> None:
        """Count as much of the node's room as the groups could use, each by itself."""
        usable = 0
        if groups := [(group.ask, count) for group, pool, count in self._parts if node in pool.by_size]:
            room = room_of(node)
            usable = sum([ask.vector * ask.times(room, count) for ask, count in groups])
            if len(groups) > 1:
                usable = least(usable, greatest(room, 0))
        self._total += usable - self._usable.get(node, 0)
        self._usable[node] = usable


class Clash:
    """There may be room enough, but no way was found to fit the groups together. Any change might change that."""


def place(parts: Sequence[Part], room_of: RoomOf, nodes_for: NodesFor) -> Placement | Shortage | Clash:
    """A job of one group is always found a place if one exists."""
    for part in parts:
        alone = _packed(part, nodes_for(part), room_of)
        if sum(alone.values()) < part.count:
            return Shortage([part], {node: part.group.ask.vector * count for node, count in alone.items()})
    if len(parts) == 1:
        return {parts[0].group.name: alone}
    # The most constrained and the largest tasks go first. A group that finds no room goes first in the next try.
    first_order = sorted(parts, key=lambda part: (not part.group.constraint.selector, -part.group.ask.vector))
    order = list(first_order)
    for tried in range(min(2 * len(parts), _ORDERS_TRIED)):
        found = _together(order, room_of, nodes_for, _packed)
        if not isinstance(found, Part):
            return found
        if not tried and not (shortage := _summed(parts, room_of, nodes_for)).is_over():
            return shortage
        order.remove(found)
        order.insert(0, found)
    found = _together(first_order, room_of, nodes_for, _dealt)
    return (_every_way(first_order, room_of, nodes_for) or Clash()) if isinstance(found, Part) else found


def with_free_room(part: Part) -> Iterable[Node]:
    """`pack`: the node that is left with the least room comes first."""
    return part.pool.by_free.fitting(part.group.ask)


def on_empty_nodes(demand: Demand) -> Placement | Shortage | Clash:
    return place(demand.parts, lambda node: node.size, lambda part: part.pool.by_size.fitting(part.group.ask))


def is_crowded_out(demand: Demand) -> bool:
    return isinstance(place(demand.parts, lambda node: node.free, with_free_room), Shortage)


def holds(placement: Placement, parts: Sequence[Part], node: Node, room: Vector) -> bool:
    """Whether the room is enough for what is placed on the node."""
    placed = sum([part.group.ask.vector * placement[part.group.name].get(node, 0) for part in parts])
    return ask_for(placed).fits(room)


def _summed(parts: Sequence[Part], room_of: RoomOf, nodes_for: NodesFor) -> Shortage:
    shortage = Shortage(parts, {})
    for node in dict.fromkeys(chain.from_iterable(map(nodes_for, parts))):
        shortage.look_again(node, room_of)
    return shortage


def _together(order: Sequence[Part], room_of: RoomOf, nodes_for: NodesFor, fill: _Fill) -> Placement | Part:
    """The placement, or the group that found no room."""
    taken: dict[Node, Vector] = {}
    placement: Placement = {}
    for part in order:
        shared = [node for node in taken if node in part.pool.by_size]
        counts = fill(part, chain(shared, nodes_for(part)), lambda node: room_of(node) - taken.get(node, 0))
        if sum(counts.values()) < part.count:
            return part
        placement[part.group.name] = counts
        for node, count in counts.items():
            taken[node] = taken.get(node, 0) + part.group.ask.vector * count
    return placement


def _every_way(order: Sequence[Part], room_of: RoomOf, nodes_for: NodesFor) -> Placement | None:
    if sum(part.count for part in order) > _FEW_TASKS:
        return None
    tasks = [part for part in order for _ in range(part.count)]
    choices = {}
    for part in order:
        with_room = (node for node in dict.fromkeys(nodes_for(part)) if part.group.ask.fits(room_of(node)))
        choices[part] = list(islice(with_room, len(tasks)))
    rooms = {node: room_of(node) for nodes in choices.values() for node in nodes}
    placement: Placement = {part.group.name: {} for part in order}
    moves = _MOVES

    def place_from(number: int, first: int) -> bool:
        nonlocal moves
        if number == len(tasks):
            return True
        part = tasks[number]
        ask, counts = part.group.ask, placement[part.group.name]
        is_last = number + 1 == len(tasks) or tasks[number + 1] is not part
        for position, node in enumerate(choices[part][first:], first):
            if moves and ask.fits(rooms[node]):
                moves -= 1
                rooms[node] -= ask.vector
                if place_from(number + 1, 0 if is_last else position):
                    counts[node] = counts.get(node, 0) + 1
                    return True
                rooms[node] += ask.vector
        return False

    return placement if place_from(0, 0) else None


def _packed(part: Part, nodes: Iterable[Node], room_of: RoomOf) -> dict[Node, int]:
    counts: dict[Node, int] = {}
    ask, left = part.group.ask, part.count
    for node in nodes:
        if node not in counts and (count := ask.times(room_of(node), left)):
            counts[node] = count
            left -= count
            if not left:
                break
    return counts


def _dealt(part: Part, nodes: Iterable[Node], room_of: RoomOf) -> dict[Node, int]:
    """Each task goes to the node with the most room, which finds the even splits that packing misses."""
    ask = part.group.ask
    roomiest = sorted((-room_of(node), node.number, node) for node in dict.fromkeys(nodes))
    counts: dict[Node, int] = {}
    left = part.count
    while left and roomiest:
        negated, number, node = heappop(roomiest)
        if ask.fits(-negated):
            counts[node] = counts.get(node, 0) + 1
            left -= 1
            heappush(roomiest, (negated + ask.vector, number, node))
    return counts
