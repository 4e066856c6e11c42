"""Readers of other systems' job histories. Each has `recognises` and `read`, which gives a `Trace`."""

import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from moorage_schemas import limits
from moorage_schemas.values import Number


class Part(NamedTuple):
    """What a job, or one component of it, held and for how long."""

    resources: dict[str, Number]  # of all its tasks together
    duration: Number | None
    tasks: int | None = None  # None: the fewest equal tasks that fit the nodes
    models: tuple[str, ...] = ()  # of GPU, that it may run on; none means any


@dataclass(slots=True)
class TraceJob:
    """A job as it was recorded. What is submitted for it depends on the nodes of the simulation."""

    line: int
    name: str
    submitted: Number
    parts: list[Part]
    queue: str | None = None
    user: str | None = None
    time_limit: Number | None = None
    checkpoint: bool = False
    selector: dict[str, list[str]] | None = None
    identity: Hashable = None  # the same for one run that was exported twice


@dataclass
class Trace:
    events: list[tuple[int, dict[str, Any]]] = field(default_factory=list)  # each with its line
    jobs: list[TraceJob] = field(default_factory=list)
    tenants: dict[str, int] = field(default_factory=dict)  # the nodes that each owns
    skipped: Counter[str] = field(default_factory=Counter)  # rows, by cause
    notes: list[str] = field(default_factory=list)  # what the user should know of how it was read


def flavor_of(model: str) -> str:
    """A model of GPU, with what a flavor's name may not have left out or replaced."""
    return re.sub(r"[^A-Za-z0-9._:-]+", "-", model).strip(".:-")[: limits.FLAVOR_NAME_BYTES]
