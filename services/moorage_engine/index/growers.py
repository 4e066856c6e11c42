"""Elastic jobs that would grow. Those whose next task is the same fail together, so they are tried together."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from moorage_engine.shapes import GroupKey
from moorage_engine.state import Job

if TYPE_CHECKING:
    from moorage_engine.index.demand import Demand
    from moorage_engine.index.sleep import Sleepers

Entry = tuple[int, int, Job]  # the smaller first, then the older


class Appetite(NamedTuple):
    queue: str
    tasks: tuple[GroupKey, ...]  # as the key of a shape with one task in each group
    priority: int
    end: int
    user: str | None
    alone: Job | None  # a job of several groups may want more of any, and one with a topology near its own tasks


class Growers:
    __slots__ = ("appetite", "beds", "demand", "entries")

    def __init__(self, appetite: Appetite, demand: Demand) -> None:
        self.appetite = appetite
        self.demand = demand
        self.entries: list[Entry] = []
        self.beds: list[Sleepers] = []


def appetite_of(job: Job) -> Appetite:
    tasks = tuple([(f" {number}", 1, 1, *key[3:]) for number, key in enumerate(job.shape.key)])
    return Appetite(
        job.queue, tasks, job.priority, job.end, job.user, job if len(tasks) > 1 or job.shape.topology else None
    )


def wanted_by(job: Job) -> dict[str, int]:
    """How many more tasks each group could take, if any."""
    assert job.attempt
    live = job.attempt.live
    return {name: count - live[name] for name, count in job.shape.counts.items() if count > live[name]}
