"""The decisions that the scheduler announces, as a consumer reads them: unknown fields, types and reasons pass."""

from typing import Any, Literal, get_args

import orjson
from pydantic import BaseModel, ConfigDict

from moorage_schemas.values import Number


class Part(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True, use_attribute_docstrings=True, defer_build=True)


class Decision(Part):
    type: str
    v: int
    seq: int
    """1, 2, 3 and so on, without gaps."""
    step: int
    time: Number
    """Seconds since the epoch."""
    reason: str
    """A code from reasons.json."""


class JobDecision(Decision):
    job: str
    uid: int
    """Never used for another submission, though the name may be."""


class TaskStart(Part):
    id: int
    """Never used for another task."""
    group: str
    rank: int
    """From 0, within the group."""
    node: str
    devices: list[int] | None = None
    """The indexes of the GPUs given. Absent without GPUs."""


class TaskStop(Part):
    id: int
    node: str


class GroupSpec(Part):
    """What each task of a group gets and runs."""

    resources: dict[str, Number]
    run: dict[str, Any]


class Admit(JobDecision):
    """Start the job."""

    type: Literal["admit"] = "admit"
    attempt: int
    queue: str
    start: list[TaskStart]
    counts: dict[str, int]
    """The tasks of each group, in the job's order of groups."""
    groups: dict[str, GroupSpec]
    leader: str
    """The address, else the name, of the node that has rank 0 of the first group."""
    port: int
    """No other job that is led from that node has it."""
    grace: Number
    deadline: Number | None = None
    """When the time limit ends, unless the job is updated."""
    late_since: Number | None = None
    """The start_by that the job missed, because tasks in its way were slow to stop."""


class Reserve(JobDecision):
    """Room is held for a waiting job. It replaces the job's earlier reservation."""

    type: Literal["reserve"] = "reserve"
    nodes: dict[str, dict[str, Number]]
    """Empty while only room under the job's limits is held."""
    plan: list[dict[str, int]]
    """The tasks behind those amounts: {group: tasks} for each of the nodes, in order of their names."""
    start_by: Number | None
    """Null if no time can be guaranteed."""
    made: tuple[int, int]
    """The reservation's age, which moving does not change: the step that first made it, and its place in that step."""
    placed: tuple[int, int]
    """The same for its present nodes and time."""


class Unreserve(JobDecision):
    """The job's reservation is dropped. An admit or a finish ends one without this."""

    type: Literal["unreserve"] = "unreserve"


class Cause(Part):
    task: int | None = None
    node: str | None = None
    exit_code: int | None = None
    message: str | None = None


class Stop(JobDecision):
    """End the attempt."""

    type: Literal["stop"] = "stop"
    attempt: int
    stop: list[TaskStop]
    """Tasks on a removed node are listed too."""
    grace: Number
    requeue: bool
    """Whether the job waits again once its tasks have ended."""
    retry_at: Number | None = None
    """The end of its back-off."""
    cause: Cause | None = None


class Running(JobDecision):
    """Every task of the admission was reported started."""

    type: Literal["running"] = "running"
    attempt: int


class Finish(JobDecision):
    """The job is over and holds nothing."""

    type: Literal["finish"] = "finish"
    outcome: str
    """succeeded, failed, cancelled or timed_out."""
    cause: Cause | None = None
    """The task behind a failure."""


class Assignment(TaskStart):
    """A task, with all that its admission said of it."""

    job: str
    uid: int
    attempt: int
    counts: dict[str, int]
    resources: dict[str, Number]
    run: dict[str, Any]
    leader: str
    port: int
    grace: Number


class Assignments(Decision):
    """All that should run on a node now. Anything else there must be stopped and reported."""

    type: Literal["assignments"] = "assignments"
    node: str
    tasks: list[Assignment]
    stopping: list[int]
    """The tasks that were told to stop, and whose end has not been reported."""
    more: bool = False
    """True if the list is too large for one record, and goes on in the next decision."""


class Accept(Decision):
    """The event with this id took effect."""

    type: Literal["accept"] = "accept"
    id: str
    job: str | None = None
    uid: int | None = None


class Source(Part):
    """Where an event came from: a topic and an offset, or a file and a line."""

    topic: str | None = None
    offset: int | None = None
    file: str | None = None
    line: int | None = None


class Reject(Decision):
    """An event was invalid or impossible, and changed nothing."""

    type: Literal["reject"] = "reject"
    source: Source
    message: str
    id: str | None = None
    job: str | None = None
    node: str | None = None


KnownDecision = Admit | Reserve | Unreserve | Stop | Running | Finish | Assignments | Accept | Reject
DECISIONS: dict[str, type[Decision]] = {model.model_fields["type"].default: model for model in get_args(KnownDecision)}


def read_decision(record: bytes) -> Decision:
    """A record of the decisions topic. A type that this release does not know is a plain `Decision`."""
    data = orjson.loads(record)
    return DECISIONS.get(data["type"], Decision).model_validate(data)
