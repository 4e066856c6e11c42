"""The engine's vectors and jobs as the plain values of findings, with long lists cut short."""

from collections.abc import Iterable
from itertools import islice
from typing import TypedDict

from moorage_engine.explain.findings import Blocker, Findings
from moorage_engine.facts import Amounts
from moorage_engine.figures import writable
from moorage_engine.state import Job, State
from moorage_engine.vectors import LaneSet, Vector, amount_in, amounts_in, where


class Names(TypedDict):
    job: str
    uid: int
    queue: str
    user: str | None
    priority: int


def names_of(job: Job) -> Names:
    return Names(job=job.name, uid=job.uid, queue=job.queue, user=job.user, priority=job.priority)


def lanes_in(state: State, lanes: LaneSet) -> list[int]:
    """The most telling first: other resources, GPUs, CPUs, memory, and last the slots for tasks."""
    return [lane for lane, _ in amounts_in(where(lanes, state.lanes.plenty, 0))][::-1]


def amounts(state: State, vector: Vector, lanes: LaneSet) -> Amounts:
    """Of the resources in these lanes, zeros too."""
    return {state.lanes.names[lane]: writable(amount_in(vector, lane)) for lane in lanes_in(state, lanes) if lane}


def note(findings: Findings, kind: type[Blocker], blockers: Iterable[Blocker], count: int, most: int) -> None:
    """Adds the first of so many blockers, and counts the rest."""
    listed = list(islice(blockers, most))
    findings.blocked_by += listed
    if count > len(listed):
        findings.omitted[kind.kind] = findings.omitted.get(kind.kind, 0) + count - len(listed)
