"""The levels of the network: which domains a node is in, and how much of each is in use."""

from collections.abc import Hashable
from typing import NamedTuple

from moorage_engine.shapes import Domain, Topology
from moorage_engine.state import Node
from moorage_engine.vectors import Vector, core_of

Path = tuple[Hashable, ...]  # a value for each level, since a lower level's names may repeat under different parents


class Levels(NamedTuple):
    """As one job sees them."""

    labels: tuple[str, ...]  # the widest first
    depth: int  # so many of them, down to the one that the job names, make a domain
    required: bool

    def path_of(self, node: Node) -> Path:
        """A node that lacks the job's label is in a domain by itself."""
        labels, own = node.spec.labels, self.labels[self.depth - 1]
        return tuple([labels.get(label, node if label == own else None) for label in self.labels])

    def domain_of(self, node: Node) -> Domain:
        return tuple([(label, node.spec.labels.get(label)) for label in self.labels[: self.depth]])


def levels_for(topology: Topology, labels: tuple[str, ...]) -> Levels:
    """A label that is none of the policy's levels is a level by itself."""
    if topology.label in labels:
        return Levels(labels, labels.index(topology.label) + 1, topology.required)
    return Levels((topology.label,), 1, topology.required)


class Occupancy:
    """Of every domain under `topology_levels`."""

    def __init__(self, labels: tuple[str, ...]) -> None:
        self._labels = labels
        self._sums: dict[Path, tuple[Vector, Vector]] = {}  # its size, and what is free
        self._counted: dict[Node, tuple[Path, Vector, Vector]] = {}

    def lowest_of(self, node: Node) -> Path:
        return self._counted[node][0]

    def note(self, node: Node) -> None:
        if before := self._counted.pop(node, None):
            self._add(before[0], -before[1], -before[2])
        if node.present:
            path = tuple([node.spec.labels.get(label) for label in self._labels])
            self._counted[node] = path, core_of(node.size), core_of(node.free)
            self._add(*self._counted[node])

    def is_whole(self, path: Path) -> bool:
        """Whether nothing runs in it. Nodes without the label make no domain that would be worth leaving free."""
        size, free = self._sums[path]
        return size == free and path[-1] is not None

    def worth(self, lowest: Path) -> tuple[int, ...]:
        """Of leaving it alone: by how many levels are whole, and then by the free room of each, from the lowest up."""
        paths = [lowest[:depth] for depth in range(len(lowest), 0, -1)]
        return sum(map(self.is_whole, paths)), *(self._sums[path][1] for path in paths)

    def _add(self, lowest: Path, size: Vector, free: Vector) -> None:
        for depth in range(1, len(lowest) + 1):
            old_size, old_free = self._sums.pop(lowest[:depth], (0, 0))
            if old_size + size:
                self._sums[lowest[:depth]] = old_size + size, old_free + free
