"""Lines whose shape is theirs alone, and has room on no node.

A queue can have thousands. When room is freed they are not all woken, to find that the first few have taken it, but
one after another as their turns come.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from moorage_engine.vectors import Ask, LaneSet, Vector, ask_for, least

if TYPE_CHECKING:
    from moorage_engine.index.pools import Pool
    from moorage_engine.index.sleep import Sleepers

BEFORE_ALL = -(1 << 128)  # as an order


class Dozing:
    """Those of one queue that want the nodes of one pool."""

    __slots__ = ("_floors", "bed", "next_order", "pool")

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.bed: Sleepers = {}
        self.next_order = BEFORE_ALL  # Since room was last freed, those before it have been looked at.
        self._floors: dict[LaneSet, Ask] = {}  # Of each set of resources, none asks for less.

    def count(self, ask: Ask) -> None:
        floor = self._floors.get(ask.lanes, ask)
        self._floors[ask.lanes] = ask_for(least(floor.vector, ask.vector))

    def any_may_fit(self, room: Vector) -> bool:
        return any(floor.fits(room) for floor in self._floors.values())

    def any_may_start(self) -> bool:
        return any(map(self.pool.by_free.has_room_for, self._floors.values()))
