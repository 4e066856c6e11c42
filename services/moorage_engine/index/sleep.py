"""What failed is not tried again until something happens that could help it.

A sleeper lies in one bed for each such thing, and leaves them all when it wakes. Waking too often only costs time, but
sleeping through a chance would change a decision.
"""

from __future__ import annotations

from moorage_engine.index.backlog import Backlog
from moorage_engine.index.line import Line
from moorage_engine.state import Job


class Watch:
    """A queue's first job or holder. More can help it than a line: also room that comes later."""

    __slots__ = ("backlog", "beds", "job")

    def __init__(self, backlog: Backlog, job: Job) -> None:
        self.backlog = backlog
        self.job = job
        self.beds: list[Sleepers] = []


Sleepers = dict[Line | Watch, None]


def lie_down(sleeper: Line | Watch, bed: Sleepers) -> None:
    if sleeper not in bed:
        bed[sleeper] = None
        sleeper.beds.append(bed)


def get_up(sleeper: Line | Watch) -> None:
    for bed in sleeper.beds:
        del bed[sleeper]
    sleeper.beds.clear()
