"""Waiting jobs, by queue."""

from bisect import bisect_left, insort

from moorage_engine.index.dozing import Dozing
from moorage_engine.index.line import Kind, Line, Place
from moorage_engine.state import Job
from moorage_engine.terms import NO_TERMS


class Backlog:
    """The jobs that wait in one queue, which need not exist. Held and backing-off jobs are in none.

    Those with a required node have a backlog of their own, since the queue's order does not apply to them.
    """

    __slots__ = (
        "awake",
        "by_user",
        "fifo",
        "fronts",
        "holder",
        "lines",
        "name",
        "pinned",
        "shortest",
        "stirred",
        "terms",
        "woken",
    )

    def __init__(self, name: str, pinned: bool) -> None:
        self.name = name
        self.pinned = pinned
        self.fifo = False
        self.by_user = False  # whether a user limit sets its lines apart
        self.shortest = False  # whether its jobs backfill in order of their time limits
        self.terms = NO_TERMS
        self.lines: dict[Kind, Line] = {}
        self.fronts: list[Place] = []  # of the lines that are not parked, in order
        self.awake: dict[Line, None] = {}
        self.woken: dict[Line, None] = {}  # since its turn in the pass last looked
        self.stirred: dict[Dozing, None] = {}  # by freed room
        self.holder: Job | None = None  # of the queue's reservation; claims are beside it

    def first(self) -> Job | None:
        return self.fronts[0].job if self.fronts else None

    def withdraw(self, line: Line) -> None:
        """Before a line changes."""
        if line.parked is None and (front := line.front):
            del self.fronts[bisect_left(self.fronts, front)]

    def move_up(self, line: Line, old_front: Place) -> None:
        if line.parked is None:
            del self.fronts[0 if self.fronts[0] is old_front else bisect_left(self.fronts, old_front)]
            self.present(line)

    def present(self, line: Line) -> None:
        """After a line has changed."""
        if line.parked is None and (front := line.front):
            insort(self.fronts, front)
