"""The decisions that the scheduler announces, as a consumer reads them: unknown fields, types and reasons pass."""

from typing import Any, Literal, get_args

import orjson
from pydantic import BaseModel, ConfigDict, Field

from moorage_schemas.values import Number


class Part(BaseModel):
    model_config = ConfigDict(
        extra="allow", frozen=True, use_attribute_docstrings=True, defer_build=True, serialize_by_alias=True
    )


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
    """The indexes of the GPUs given, or of the one that it has a part of. Absent without GPUs."""


class TaskStop(Part):
    id: int
    node: str


class GroupSpec(Part):
    """What each task of a group gets and runs."""

    resources: dict[str, Number]
    run: dict[str, Any]


class Cause(Part):
    task: int | None = None
    node: str | None = None
    exit_code: int | None = None
    message: str | None = None


class Figures(Part):
    """How a job stood at a queue just before a decision. The amounts are of the resources that the job asks for."""

    queue: str
    """The job's own queue or, between jobs of different queues, its side."""
    priority: int
    size: dict[str, Number]
    """What the job gets, has reserved or loses by the decision."""
    usage: dict[str, Number]
    """The queue's: without its stopping tasks and the victims taken before, and with the claims of other jobs."""
    quota: dict[str, Number]
    entitled: bool
    """Whether the job is entitled there: with what it gets, or before it loses anything."""
    share: Number
    """The queue's share at the same point, to six decimals."""
    past_share: Number | None = None
    """Under usage_half_life: the decaying average of its share, which queue order adds."""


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
    flavors: dict[str, str] | None = None
    """The flavor of each group whose nodes have one. The group grows only on that."""
    domain: dict[str, str | None] | None = None
    """With a required topology: the labels of its domain, from the widest level down. The job grows only there."""
    figures: Figures | None = None


class Resize(JobDecision):
    """Grow or shrink a running job. It has either start or stop."""

    type: Literal["resize"] = "resize"
    attempt: int
    counts: dict[str, int]
    """The tasks of each group after the decision, in the job's order of groups."""
    grace: Number
    start: list[TaskStart] | None = None
    groups: dict[str, GroupSpec] | None = None
    leader: str | None = None
    """It changes, with port, only if rank 0 of the first group is started anew on another node."""
    port: int | None = None
    stop: list[TaskStop] | None = None
    """Tasks on a removed node are listed too, and so are those that were reported stopped unasked."""
    for_: str | None = Field(default=None, alias="for")
    """The job that needs the room, if one does."""
    for_uid: int | None = None
    cause: Cause | None = None
    """The node or the task behind a shrink that no job asked for."""
    retry_at: Number | None = None
    """After tasks were stopped unasked: the end of the back-off, before which the job does not grow."""
    figures: Figures | None = None
    for_figures: Figures | None = None


class Preempt(JobDecision):
    """Evict the whole job. Once its tasks have ended, it waits again in its old place."""

    type: Literal["preempt"] = "preempt"
    attempt: int
    stop: list[TaskStop]
    grace: Number
    for_: str = Field(alias="for")
    """The job that needs the room."""
    for_uid: int
    figures: Figures
    for_figures: Figures
    """Those of the job that needs the room, at the size that it is to get, with the victims on its side gone."""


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
    counts: dict[str, int] | None = None
    """The size that room is held for: the job's minimum, or what a claim plans."""
    claim: bool = False
    """True if the room is being cleared by tasks that were told to stop. It is lent to nobody."""
    outranks: list[int] | None = None
    """The uids of the holders whose open-ended reservations it was placed over."""
    flavors: dict[str, str] | None = None
    """Of the groups that had a choice, the flavor that room is held on. Empty text stands for nodes without one."""
    devices: list[list[int]] | None = None
    """Once GPUs are shared: for each of the nodes, the devices of its tasks, one after another by the job's groups."""
    figures: Figures | None = None


class Unreserve(JobDecision):
    """The job's reservation is dropped. An admit or a finish ends one without this."""

    type: Literal["unreserve"] = "unreserve"
    for_: str | None = Field(default=None, alias="for")
    """The job that took the reservation over, or took its room."""
    for_uid: int | None = None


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
    figures: dict[str, Number] | None = None
    """What the rule compared: time_limit, start_timeout, or failures and retries."""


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


KnownDecision = Admit | Resize | Preempt | Reserve | Unreserve | Stop | Running | Finish | Assignments | Accept | Reject
DECISIONS: dict[str, type[Decision]] = {model.model_fields["type"].default: model for model in get_args(KnownDecision)}


def read_decision(record: bytes) -> Decision:
    """A record of the decisions topic. A type that this release does not know is a plain `Decision`."""
    data = orjson.loads(record)
    return DECISIONS.get(data["type"], Decision).model_validate(data)
