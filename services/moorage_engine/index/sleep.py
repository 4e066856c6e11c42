"""What failed is not tried again until something happens that could help it.

A sleeper lies in one bed for each such thing, and leaves them all when it wakes. Waking too often only costs time, but
sleeping through a chance would change a decision.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from moorage_engine.accounting import Ledger
from moorage_engine.index.growers import Growers
from moorage_engine.index.line import Line
from moorage_engine.state import Job, Queue
from moorage_engine.vectors import Ask

if TYPE_CHECKING:
    from moorage_engine.admission import Obstacle


class Watch:
    """One job that sleeps by itself: a queue's first, a holder, or one with a required node."""

    __slots__ = ("beds", "failed_at", "job", "obstacles")

    def __init__(self, job: Job) -> None:
        self.job = job
        # Its line may try it next, in the same state.
        self.failed_at: tuple[object, int] | None = None
        self.obstacles: list[Obstacle] = []
        self.beds: list[Sleepers] = []


Sleeper = Line | Watch | Growers
Sleepers = dict[Sleeper, None]


class Beds:
    """Those that belong to no shape."""

    __slots__ = ("for_change", "for_gain", "for_room", "for_standing", "for_time")

    def __init__(self) -> None:
        self.for_gain: dict[Ledger, Sleepers] = {}
        self.for_room: dict[Ledger, dict[Ask, Sleepers]] = {}  # until so much is really free under that limit
        # Until a job that asks for so much stands well enough at that queue to take room from another.
        self.for_standing: dict[Queue, dict[Ask, Sleepers]] = {}
        self.for_change: Sleepers = {}  # to any task, reservation, node or queue
        self.for_time: Sleepers = {}  # until the next step


def lie_down(sleeper: Sleeper, bed: Sleepers) -> None:
    if sleeper not in bed:
        bed[sleeper] = None
        sleeper.beds.append(bed)


def get_up(sleeper: Sleeper) -> None:
    for bed in sleeper.beds:
        del bed[sleeper]
    sleeper.beds.clear()
