"""The shapes that want room, and the nodes that each may use."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from moorage_engine.flavors import variants
from moorage_engine.index.pools import Pool, Pools
from moorage_engine.shapes import Group, Shape, Size
from moorage_engine.vectors import Lanes

if TYPE_CHECKING:
    from moorage_engine.index.line import Line
    from moorage_engine.index.sleep import Sleepers

_MANY_LINES = 128


class Part(NamedTuple):
    group: Group
    pool: Pool
    count: int  # type: ignore[assignment]


class Demand:
    """A shape that has waiting or growing jobs, in whatever queues."""

    __slots__ = ("choices", "for_free", "for_later", "for_soon", "growers", "latest_start", "lines", "shape")

    def __init__(self, shape: Shape, pools: Pools, lanes: Lanes) -> None:
        self.shape = shape
        self.choices = [Choice(self, variant, rank, pools) for variant, rank in variants(shape, lanes)]
        self.lines: dict[Line, None] = {}
        self.growers = 0
        # Beds, until a node has room for one of its tasks: now; once stopping tasks have ended; by any time limit.
        self.for_free: Sleepers = {}
        self.for_soon: Sleepers = {}
        self.for_later: Sleepers = {}
        self.latest_start = 0  # No job in that bed was promised a later one. NEVER, if one was promised none.

    @property
    def is_common(self) -> bool:
        """Whether so many queues want it that it pays to deal with them together."""
        return len(self.lines) >= _MANY_LINES

    @property
    def is_one_task(self) -> bool:
        """At its minimum, and on one flavor."""
        parts = self.choices[0].parts
        return len(self.choices) == len(parts) == 1 and parts[0].count == 1

    def await_room(self) -> None:
        """Whenever something lies down in one of its beds, or it is found to be crowded out."""
        for choice in self.choices:
            for part in choice.parts:
                part.pool.awaited[choice] = None


class Choice:
    """A demand with its groups on given flavors. Without flavors, a demand has one."""

    __slots__ = ("crowded_out", "demand", "holdable", "parts", "rank", "shape")

    def __init__(self, demand: Demand, shape: Shape, rank: tuple[int, ...], pools: Pools) -> None:
        self.demand = demand
        self.shape = shape
        self.rank = rank
        groups = shape.groups.values() if shape.known else ()
        self.parts = [Part(group, pools.join(group, self), group.min_count) for group in groups]
        self.holdable = False  # whether the nodes could hold its minimum if they were empty
        self.crowded_out = False  # its minimum is known not to fit into the free room, reserved or not

    def at(self, size: Size) -> list[Part]:
        if size is self.shape.least:
            return self.parts
        return [Part(group, pool, size.counts[group.name]) for group, pool, _ in self.parts]
