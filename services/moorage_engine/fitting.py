"""Fitting a job's tasks onto some nodes, given a view of their room. `placement` adds the topology."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from heapq import heappop, heappush
from itertools import chain, islice

from moorage_engine.devices import DeviceAsk
from moorage_engine.index.demand import Part
from moorage_engine.shapes import Group
from moorage_engine.state import Node
from moorage_engine.vectors import Vector, ask_for, core_of, greatest, least

RoomOf = Callable[[Node], Vector]
NodesFor = Callable[[Part], Iterable[Node]]  # in order of preference; it covers every node with room, and may repeat
_Fill = Callable[[Part, Iterable[Node], RoomOf], dict[Node, int]]

_ORDERS_TRIED = 8
# Only for a job of so few tasks is every way tried, and only for so many moves.
_FEW_TASKS = 16
_MOVES = 2000


class Placement(dict[str, dict[Node, int]]):
    """The tasks of each group on each node and, once GPUs are shared, their devices."""

    __slots__ = ("devices",)

    def __init__(self) -> None:
        self.devices: dict[tuple[str, Node], list[int]] = {}  # one task's after another's

    @property
    def nodes(self) -> list[Node]:
        nodes: dict[Node, int] = {}
        for counts in self.values():
            nodes |= counts
        return list(nodes)

    def add(self, group: Group, node: Node, count: int, room: Vector) -> Vector:
        """The tasks must fit the room. Returns what they take of it."""
        ask = group.ask
        return self.put(group, node, count, ask.tightest(room, count, node.free) if isinstance(ask, DeviceAsk) else ())

    def put(self, group: Group, node: Node, count: int, devices: Sequence[int]) -> Vector:
        """As `add`, on given devices."""
        counts, ask = self.setdefault(group.name, {}), group.ask
        counts[node] = counts.get(node, 0) + count
        if not isinstance(ask, DeviceAsk):
            return ask.vector * count
        self.devices.setdefault((group.name, node), []).extend(devices)
        return ask.vector * count + ask.on(devices)

    def fits(self, parts: Sequence[Part], node: Node, room: Vector) -> bool:
        """Whether the room is enough for what is placed on the node."""
        placed = 0
        for group, _, _ in parts:
            placed += group.ask.vector * self[group.name].get(node, 0)
            if isinstance(group.ask, DeviceAsk):
                placed += group.ask.on(self.devices.get((group.name, node), ()))
        return ask_for(placed).fits(room)


class Shortage:
    """These groups lack room, however they are placed. Only more room can change that.

    With a required topology, the room of each domain counts by itself.
    """

    __slots__ = ("_enough", "_levels", "_parts", "_totals", "_usable", "_wanted")

    def __init__(self, parts: Sequence[Part], usable: dict[Node, Vector]) -> None:
        self._parts = parts
        self._levels = parts[0].pool.required_levels
        self._wanted = ask_for(sum([group.ask.vector * count for group, _, count in parts]))
        self._usable: dict[Node, Vector] = {}
        self._totals: dict[Hashable, Vector] = {}
        self._enough: set[Hashable] = set()
        if self._levels:
            for node, room in usable.items():
                self._count(node, room)
        else:
            self._usable, self._totals[None] = usable, sum(usable.values())

    def is_over(self) -> bool:
        return bool(self._enough)

    def is_over_in(self, domain: Hashable) -> bool:
        return domain in self._enough

    def look_again(self, node: Node, room_of: RoomOf) -> None:
        """Count as much of the node's room as the groups could use, each by itself."""
        usable = 0
        if groups := [(group.ask, count) for group, pool, count in self._parts if node in pool.by_size]:
            room = room_of(node)
            usable = sum([ask.vector * ask.times(room, count) for ask, count in groups])
            if len(groups) > 1:
                usable = least(usable, greatest(room, 0))
        self._count(node, usable)

    def _count(self, node: Node, usable: Vector) -> None:
        if more := usable - self._usable.get(node, 0):
            domain = self._levels.domain_of(node) if self._levels else None
            self._usable[node] = usable
            total = self._totals[domain] = self._totals.get(domain, 0) + more
            if self._wanted.fits(total):
                self._enough.add(domain)
            else:
                self._enough.discard(domain)


class Clash:
    """There may be room enough, but no way was found to fit the groups together. Any change might change that."""


def fit(parts: Sequence[Part], room_of: RoomOf, nodes_for: NodesFor) -> Placement | Shortage | Clash:
    """A job of one group is always found a place if one exists."""
    for part in parts:
        alone = _packed(part, nodes_for(part), room_of)
        if sum(alone.values()) < part.count:
            return Shortage([part], {node: part.group.ask.vector * count for node, count in alone.items()})
    if len(parts) == 1:
        return _placed(parts[0], alone, room_of)
    # The most constrained and the largest tasks go first. A group that finds no room goes first in the next try.
    first_order = sorted(parts, key=lambda part: (not part.group.constraint.selector, -part.group.ask.vector))
    order = list(first_order)
    for tried in range(min(2 * len(parts), _ORDERS_TRIED)):
        found = _together(order, room_of, nodes_for, _packed)
        if not isinstance(found, Part):
            return found
        if not tried and not (shortage := summed(parts, room_of, nodes_for)).is_over():
            return shortage
        order.remove(found)
        order.insert(0, found)
    found = _together(first_order, room_of, nodes_for, _dealt)
    return (_every_way(first_order, room_of, nodes_for) or Clash()) if isinstance(found, Part) else found


def _placed(part: Part, counts: dict[Node, int], room_of: RoomOf) -> Placement:
    placement, group = Placement(), part.group
    if isinstance(group.ask, DeviceAsk):
        for node, count in counts.items():
            placement.add(group, node, count, room_of(node))
    else:
        placement[group.name] = counts
    return placement


def summed(parts: Sequence[Part], room_of: RoomOf, nodes_for: NodesFor) -> Shortage:
    shortage = Shortage(parts, {})
    for node in dict.fromkeys(chain.from_iterable(map(nodes_for, parts))):
        shortage.look_again(node, room_of)
    return shortage


def _together(order: Sequence[Part], room_of: RoomOf, nodes_for: NodesFor, fill: _Fill) -> Placement | Part:
    """The placement, or the group that found no room."""
    taken: dict[Node, Vector] = {}
    placement = Placement()
    for part in order:
        shared = [node for node in taken if node in part.pool.by_size]
        counts = fill(part, chain(shared, nodes_for(part)), lambda node: room_of(node) - taken.get(node, 0))
        if sum(counts.values()) < part.count:
            return part
        for node, count in counts.items():
            before = taken.get(node, 0)
            taken[node] = before + placement.add(part.group, node, count, room_of(node) - before)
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
    placement = Placement()
    moves = _MOVES

    def place_from(number: int, first: int) -> bool:
        nonlocal moves
        if number == len(tasks):
            return True
        part = tasks[number]
        ask = part.group.ask
        is_last = number + 1 == len(tasks) or tasks[number + 1] is not part
        for position, node in enumerate(choices[part][first:], first):
            if moves and ask.fits(rooms[node]):
                moves -= 1
                room = rooms[node]
                rooms[node] -= Placement().add(part.group, node, 1, room)
                if place_from(number + 1, 0 if is_last else position):
                    placement.add(part.group, node, 1, room)
                    return True
                rooms[node] = room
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
    rooms = {node: room_of(node) for node in nodes}
    roomiest = sorted((-core_of(room), node.number, node) for node, room in rooms.items())
    counts: dict[Node, int] = {}
    left = part.count
    while left and roomiest:
        negated, number, node = heappop(roomiest)
        if ask.times(rooms[node], more := counts.get(node, 0) + 1) == more:
            counts[node] = more
            left -= 1
            heappush(roomiest, (negated + ask.core, number, node))
    return counts
