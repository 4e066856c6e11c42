"""Waiting jobs, by queue and by shape."""

from __future__ import annotations

from bisect import bisect_left, insort
from typing import TYPE_CHECKING, NamedTuple

from moorage_engine.index.line import Line, Place
from moorage_engine.index.pools import Pool, Pools
from moorage_engine.shapes import Group, Shape
from moorage_engine.state import Job

if TYPE_CHECKING:
    from moorage_engine.index.sleep import Sleepers, Watch


class Part(NamedTuple):
    group: Group
    pool: Pool


class Demand:
    """A shape that has waiting jobs, in whatever queues."""

    __slots__ = ("crowded_out", "holdable", "lines", "parts", "shape", "sleepers", "watches")

    def __init__(self, shape: Shape, pools: Pools) -> None:
        self.shape = shape
        groups = shape.groups.values() if shape.known else ()
        self.parts = [Part(group, pools.join(group, self)) for group in groups]
        self.lines: dict[Line, None] = {}
        self.holdable = False  # whether the nodes could hold it if they were empty
        self.crowded_out = False  # known not to fit into the free room, reserved or not
        self.sleepers: Sleepers = {}  # until a node has room for one of its tasks
        self.watches: Sleepers = {}  # until a node has, or is certain to have, room for one of its tasks


class Backlog:
    """The jobs that wait in one queue, which need not exist. Held and backing-off jobs are in none."""

    __slots__ = ("awake", "fronts", "holder", "lines", "name", "watches")

    def __init__(self, name: str) -> None:
        self.name = name
        self.lines: dict[Shape, Line] = {}
        self.fronts: list[Place] = []  # of the lines that are not parked, in order
        self.awake: dict[Line, None] = {}
        self.holder: Job | None = None  # of the queue's reservation
        self.watches: dict[Job, Watch] = {}  # its first job and its holder, while nothing can be done for them

    def first(self) -> Job | None:
        return self.fronts[0].job if self.fronts else None

    def withdraw(self, line: Line) -> None:
        """Before a line changes."""
        if line.parked is None and (front := line.front()):
            del self.fronts[bisect_left(self.fronts, front)]

    def present(self, line: Line) -> None:
        """After a line has changed."""
        if line.parked is None and (front := line.front()):
            insort(self.fronts, front)
