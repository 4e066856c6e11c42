"""Topology: all tasks in the tightest domain that holds them, or else in the fewest, level by level."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache

from moorage_engine.fitting import Clash, NodesFor, Placement, RoomOf, Shortage, fit, summed
from moorage_engine.index.demand import Part
from moorage_engine.index.levels import Levels
from moorage_engine.state import Node
from moorage_schemas import limits


class _Domain:
    """The nodes with room below one value of a level, or of the whole cluster."""

    __slots__ = ("children", "holds", "is_named", "nodes", "parent")

    def __init__(self, parent: _Domain | None, is_named: bool) -> None:
        self.parent = parent
        self.is_named = is_named  # else it stands for a node without the label
        self.children: dict[Hashable, _Domain] = {}
        self.nodes: list[Node] = []
        self.holds = 0  # tasks of the job's largest group

    def lineage(self) -> list[_Domain]:
        return [self, *self.parent.lineage()] if self.parent else [self]


def closest(parts: Sequence[Part], room_of: RoomOf, nodes_for: NodesFor, levels: Levels) -> Placement | None:
    """In one domain of the level that the job names. If that is only preferred, of the next wider that has one."""
    room_of, largest = cache(room_of), max(parts, key=lambda part: part.group.ask.vector * part.count)
    by_depth = _by_depth(_tree(parts, largest, room_of, nodes_for, levels))
    if len(by_depth) <= levels.depth:
        return None
    for depth in range(levels.depth, levels.depth - 1 if levels.required else -1, -1):
        large_enough = [one for one in by_depth[depth] if one.holds >= largest.count and one.is_named]
        for domain in sorted(large_enough, key=lambda one: _looseness(one, levels.depth - depth, largest.count)):
            order = _in_order(domain, largest.count)
            found = fit(parts, room_of, lambda part, nodes=order: (n for n in nodes if n in part.pool.by_size))  # type: ignore[misc]
            if isinstance(found, Placement):
                return found
    return None


def why_no_domain(parts: Sequence[Part], room_of: RoomOf, nodes_for: NodesFor) -> Shortage | Clash:
    for some in (*([part] for part in parts), parts) if len(parts) > 1 else (parts,):
        if not (shortage := summed(some, room_of, nodes_for)).is_over():
            return shortage
    return Clash()


def nearest_first(nodes: Iterable[Node], own: Iterable[Node], levels: Levels) -> Iterator[Node]:
    """For growth: those in the lowest domains that the job is in, and so on outward. A domain's nodes stay together."""
    near = {path[:depth] for path in map(levels.path_of, own) for depth in range(len(path) + 1)}
    domains: dict[tuple[Hashable, ...], list[Node]] = {}
    for node in nodes:
        domains.setdefault(levels.path_of(node), []).append(node)
    shared = {path: sum(path[:depth] in near for depth in range(len(path) + 1)) for path in domains}
    return (node for path in sorted(domains, key=lambda path: -shared[path]) for node in domains[path])


def _tree(parts: Sequence[Part], largest: Part, room_of: RoomOf, nodes_for: NodesFor, levels: Levels) -> _Domain:
    cluster, seen = _Domain(None, is_named=True), set()
    for part in (largest, *(part for part in parts if part is not largest)):
        ask = part.group.ask
        for node in nodes_for(part):
            if node in seen or not (tasks := ask.times(room_of(node), limits.TASKS_PER_NODE)):
                continue
            seen.add(node)
            domain, tasks = cluster, tasks if part is largest else 0
            for value in levels.path_of(node):
                domain.nodes.append(node)
                domain.holds += tasks
                if value not in domain.children:
                    domain.children[value] = _Domain(domain, is_named=value is not node)
                domain = domain.children[value]
            domain.nodes.append(node)
            domain.holds += tasks
    return cluster


def _by_depth(cluster: _Domain) -> list[list[_Domain]]:
    found = [[cluster]]
    while below := [child for domain in found[-1] for child in domain.children.values()]:
        found.append(below)
    return found


def _looseness(domain: _Domain, above_by: int, tasks: int) -> tuple[int, ...]:
    """How many domains of the job's own level it would take; then its room, and that of those above it."""
    chosen = [domain]
    for _ in range(above_by):
        chosen = _fewest_below(chosen, tasks)
    return len(chosen), *(one.holds for one in domain.lineage())


def _in_order(domain: _Domain, tasks: int) -> list[Node]:
    """First those of the fewest lowest domains that hold the largest group, and then the nearest to them."""
    chosen = [domain]
    while chosen[0].children:
        chosen = _fewest_below(chosen, tasks)
    around = chosen[-1].lineage()
    return list({node: None for one in (*chosen, *around[: around.index(domain) + 1]) for node in one.nodes})


def _fewest_below(parents: list[_Domain], tasks: int) -> list[_Domain]:
    """The roomiest, and for the rest the tightest that holds it. Siblings stay together, and so do their ranks."""
    roomiest = sorted((child for one in parents for child in one.children.values()), key=lambda child: -child.holds)
    chosen = []
    for position, child in enumerate(roomiest):
        if child.holds >= tasks:
            chosen.append(min((one for one in roomiest[position:] if one.holds >= tasks), key=lambda one: one.holds))
            break
        chosen.append(child)
        tasks -= child.holds
    places: dict[_Domain | None, int] = {parent: position for position, parent in enumerate(parents)}
    return sorted(chosen, key=lambda child: places[child.parent])
