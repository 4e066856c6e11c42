"""The one search for where a job's tasks would go, given some view of the nodes' room.

Starting now, starting with victims gone, reserving for later and judging whether a job could ever run differ only in
the view, and in the order of the nodes.
"""

from collections.abc import Iterable, Sequence
from itertools import islice

from moorage_engine.devices import DeviceAsk
from moorage_engine.fitting import Clash, NodesFor, Placement, RoomOf, Shortage, fit
from moorage_engine.index.demand import Choice, Part
from moorage_engine.state import Node
from moorage_engine.topology import closest, why_no_domain


def place(parts: Sequence[Part], room_of: RoomOf, nodes_for: NodesFor) -> Placement | Shortage | Clash:
    """A job of one group is always found a place if one exists."""
    levels = parts[0].pool.levels
    if levels and levels.required:
        return closest(parts, room_of, nodes_for, levels) or why_no_domain(parts, room_of, nodes_for)
    found = fit(parts, room_of, nodes_for)
    return closest(parts, room_of, nodes_for, levels) or found if levels and isinstance(found, Placement) else found


def for_a_start(parts: Sequence[Part], room_of: RoomOf) -> Placement | Shortage | Clash:
    """On the nodes and devices that the policy likes best."""
    group, pool, count = parts[0]
    order = pool.order
    if count == len(parts) == 1 and not pool.levels and not isinstance(group.ask, DeviceAsk):
        return _for_one_task(parts[0], room_of)
    found = place(parts, room_of, best_first)
    if order.is_best_fit:
        return found
    if isinstance(found, Clash):  # As when it was judged that the nodes could hold the job.
        return place(parts, room_of, with_free_room)
    if isinstance(found, Shortage):
        return found
    if order.spreads and not parts[0].pool.levels:
        return _spread(parts, room_of) or found
    if len(parts) == 1 and isinstance(group.ask, DeviceAsk):
        for node, count in found[group.name].items():
            found.devices[group.name, node] = order.devices_for(group, node, count, room_of(node))
    return found


def _for_one_task(part: Part, room_of: RoomOf) -> Placement | Shortage:
    """As the whole search would, for most jobs."""
    group, pool, _ = part
    for node in pool.order.nodes_for(pool, group.ask):
        if group.ask.fits(room_of(node)):
            placement = Placement()
            placement[group.name] = {node: 1}
            return placement
    return Shortage([part], {})


def best_first(part: Part) -> Iterable[Node]:
    return part.pool.order.nodes_for(part.pool, part.group.ask)


def with_free_room(part: Part) -> Iterable[Node]:
    """The node that is left with the least room comes first."""
    return part.pool.by_free.fitting(part.group.ask)


def when_empty(part: Part) -> Iterable[Node]:
    return part.pool.by_size.fitting(part.group.ask)


def on_empty_nodes(choice: Choice) -> Placement | Shortage | Clash:
    return place(choice.parts, lambda node: node.size, when_empty)


def is_crowded_out(choice: Choice) -> bool:
    return isinstance(place(choice.parts, lambda node: node.free, with_free_room), Shortage)


def _spread(parts: Sequence[Part], room_of: RoomOf) -> Placement | None:
    """One task to each node in turn. None if the groups then do not fit together."""
    placement, rooms = Placement(), dict[Node, int]()
    for part in sorted(parts, key=lambda part: -part.group.ask.vector):
        group, left = part.group, part.count
        ask = group.ask
        nodes = list(islice((n for n in best_first(part) if ask.fits(rooms.setdefault(n, room_of(n)))), left))
        while left and nodes:
            for node in nodes[:left]:
                devices = part.pool.order.devices_for(group, node, 1, rooms[node])
                rooms[node] -= placement.put(group, node, 1, devices)
                left -= 1
            nodes = [node for node in nodes if ask.fits(rooms[node])]
        if left:
            return None
    return placement
