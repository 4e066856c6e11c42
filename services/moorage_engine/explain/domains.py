"""For a group with a required topology: what each domain holds."""

from collections.abc import Mapping
from typing import NamedTuple

from moorage_engine.explain.findings import Roomiest
from moorage_engine.index.levels import Levels
from moorage_engine.shapes import Domain
from moorage_engine.state import Node


class Seats(NamedTuple):
    """For how many tasks there is room."""

    beside_reservations: int
    free: int
    if_empty: int


class Domains:
    """Of the nodes that a group could use, the roomiest first: beside reservations, or whatever is reserved."""

    def __init__(self, levels: Levels, seats: Mapping[Node, Seats], beside_reservations: bool) -> None:
        self._nodes: dict[Domain, list[Node]] = {}
        for node in seats:
            self._nodes.setdefault(levels.domain_of(node), []).append(node)
        sums = {
            domain: Seats(*map(sum, zip(*(seats[node] for node in nodes), strict=True)))
            for domain, nodes in self._nodes.items()
        }
        ranked = sorted(sums.items(), key=lambda entry: entry[1][0 if beside_reservations else 1 :], reverse=True)
        self._sums = dict(ranked)

    def roomiest(self, most: int) -> Roomiest:
        domain, seats = next(iter(self._sums.items()))
        return Roomiest(
            domain=dict(domain),
            room_for=seats.beside_reservations,
            reserved_room_for=seats.free - seats.beside_reservations,
            nodes=[node.name for node in self._nodes[domain][:most]],
            node_count=len(self._nodes[domain]),
            domain_count=len(self._sums),
        )

    def that_could_hold(self, tasks: int) -> dict[Node, int]:
        """The nodes of those that would if they were empty, each with its domain's rank."""
        large_enough = [domain for domain, seats in self._sums.items() if seats.if_empty >= tasks]
        return {node: rank for rank, domain in enumerate(large_enough) for node in self._nodes[domain]}
