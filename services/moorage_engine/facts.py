"""What the journal records: events with their defaults filled in, and decisions with their deadlines worked out.

These classes are the journal's format, field for field. A field may be added with a default that keeps the meaning
of older journals; nothing may be renamed or removed. Times and durations are milliseconds, amounts thousandths. A name
that Python keeps for itself ends in an underscore, which is not written.
"""

from dataclasses import dataclass, field
from typing import Annotated, ClassVar

Thousandths = Annotated[int, "written in its own unit"]
Millionths = Annotated[int, "written as a fraction"]
Amounts = dict[str, Thousandths]
JsonText = Annotated[str, "written as the JSON value that it holds"]


@dataclass(slots=True, kw_only=True)
class Fact:
    type: ClassVar[str]


# Events


@dataclass(slots=True, kw_only=True)
class Event(Fact):
    id: str | None = None
    by: str | None = None
    time: Thousandths | None = None


@dataclass(slots=True)
class Group:
    name: str
    resources: Amounts
    count: int
    selector: dict[str, list[str]]
    tolerations: list[str]
    run: str  # JSON text, already laid over the job's
    min_count: int | None = None  # None: its count
    flavors: list[str] | None = None  # None: any


@dataclass(slots=True)
class Topology:
    required: str | None = None
    preferred: str | None = None


@dataclass(slots=True, kw_only=True)
class JobSubmitted(Event):
    type = "job.submitted"
    job: str
    uid: int = 0  # given when the submission is accepted
    queue: str
    user: str | None = None
    priority: int
    held: bool
    time_limit: Thousandths | None = None
    grace: Thousandths
    retries: int
    groups: list[Group]
    labels: str  # JSON text
    elastic: bool = False
    preemptible: bool = True
    required_node: str | None = None
    topology: Topology | None = None


@dataclass(slots=True, kw_only=True)
class JobUpdated(Event):
    type = "job.updated"
    job: str
    uid: int | None = None
    owner: str | None = None
    priority: int | None = None
    held: bool | None = None
    time_limit: Thousandths | None = None
    counts: dict[str, int] | None = None


@dataclass(slots=True, kw_only=True)
class JobCancelled(Event):
    type = "job.cancelled"
    job: str
    uid: int | None = None
    owner: str | None = None


@dataclass(slots=True, kw_only=True)
class StartTimedOut(Event):
    """The scheduler's own event: only the service knows whether it has heard all that the nodes have said."""

    type = "job.start_timed_out"
    job: str
    uid: int


@dataclass(slots=True, kw_only=True)
class TimeLimitsDeferred(Event):
    """Time limits were due in this step, but reports that were still unread might show that the jobs ended in time."""

    type = "time_limits.deferred"


@dataclass(slots=True, kw_only=True)
class HeldForError(Event):
    """The scheduler's own event: deciding raised an error while it considered this job."""

    type = "job.held_for_error"
    job: str
    uid: int
    message: str


@dataclass(slots=True, kw_only=True)
class DecidingPaused(Event):
    """This step fired no time limit and made no pass, after an error that holding a job did not end."""

    type = "deciding.paused"


@dataclass(slots=True, kw_only=True)
class NodeSet(Event):
    type = "node.set"
    node: str
    resources: Amounts
    labels: dict[str, str]
    taints: list[str]
    address: str | None = None
    lease: Thousandths | None = None
    executor: str | None = None
    output: str | None = None
    flavor: str | None = None
    bad_devices: list[int] | None = None  # None: as before
    whole_gpus: bool | None = None
    max_tasks: int | None = None


@dataclass(slots=True, kw_only=True)
class NodeCordoned(Event):
    type = "node.cordoned"
    node: str
    drain: bool = False
    reason: str | None = None


@dataclass(slots=True, kw_only=True)
class NodeUncordoned(Event):
    type = "node.uncordoned"
    node: str


@dataclass(slots=True, kw_only=True)
class NodeRemoved(Event):
    type = "node.removed"
    node: str
    reason: str | None = None
    executor: str | None = None


@dataclass(slots=True, kw_only=True)
class NodeHeartbeat(Event):
    type = "node.heartbeat"
    node: str


@dataclass(slots=True, kw_only=True)
class NodeSyncRequested(Event):
    type = "node.sync_requested"
    node: str


@dataclass(slots=True, kw_only=True)
class TasksStarted(Event):
    type = "tasks.started"
    tasks: list[int]


@dataclass(slots=True, kw_only=True)
class TasksEnded(Event):
    type = "tasks.ended"
    tasks: list[int]
    outcome: str
    exit_code: int | None = None
    message: str | None = None


@dataclass(slots=True, kw_only=True)
class QueueSet(Event):
    type = "queue.set"
    queue: str
    parent: str | None = None
    limit: Amounts
    weight: Thousandths
    order: str
    preempt: str = "lower_priority"
    reclaim: str = "any"
    quota: Amounts = field(default_factory=dict)
    keep: Amounts = field(default_factory=dict)
    user_limit: Amounts = field(default_factory=dict)
    min_runtime: Thousandths = 0
    allow_required_node: bool = False
    users: list[str] | None = None
    max_priority: int | None = None
    default_time_limit: Thousandths | None = None
    max_time_limit: Thousandths | None = None
    backfill_order: str | None = None  # None: "queue"


@dataclass(slots=True, kw_only=True)
class QueueRemoved(Event):
    type = "queue.removed"
    queue: str


@dataclass(slots=True, kw_only=True)
class PolicySet(Event):
    type = "policy.set"
    reserve_after: Thousandths | None = None
    start_timeout: Thousandths | None = None
    resize_cooldown: Thousandths | None = None
    rebalance: bool | None = None
    usage_half_life: Thousandths | None = None  # 0: off
    topology_levels: list[str] | None = None
    placement: str | None = None


# Decisions


@dataclass(slots=True, kw_only=True)
class Decision(Fact):
    seq: int = 0  # given when it is announced
    reason: str


@dataclass(slots=True, kw_only=True)
class JobDecision(Decision):
    job: str
    uid: int


@dataclass(slots=True)
class TaskStart:
    id: int
    group: str
    rank: int
    node: str
    devices: list[int] | None = None


@dataclass(slots=True)
class TaskStop:
    id: int
    node: str


@dataclass(slots=True)
class GroupSpec:
    resources: Amounts
    run: JsonText


@dataclass(slots=True)
class Cause:
    task: int | None = None
    node: str | None = None
    exit_code: int | None = None
    message: str | None = None


@dataclass(slots=True)
class Figures:
    """How a job stood at a queue just before a decision. The amounts are of the resources that the job asks for."""

    queue: str
    priority: int
    size: Amounts
    usage: Amounts
    quota: Amounts
    entitled: bool
    share: Millionths
    past_share: Millionths | None = None  # under usage_half_life


@dataclass(slots=True, kw_only=True)
class Admit(JobDecision):
    type = "admit"
    attempt: int
    queue: str
    start: list[TaskStart]
    counts: dict[str, int]
    groups: dict[str, GroupSpec]
    leader: str
    port: int
    grace: Thousandths
    deadline: Thousandths | None = None
    late_since: Thousandths | None = None
    flavors: dict[str, str] | None = None  # of the groups whose nodes have one
    domain: dict[str, str | None] | None = None
    figures: Figures | None = None


@dataclass(slots=True, kw_only=True)
class Resize(JobDecision):
    type = "resize"
    attempt: int
    counts: dict[str, int]
    grace: Thousandths
    start: list[TaskStart] | None = None
    groups: dict[str, GroupSpec] | None = None
    leader: str | None = None
    port: int | None = None
    stop: list[TaskStop] | None = None
    for_: str | None = None
    for_uid: int | None = None
    cause: Cause | None = None
    retry_at: Thousandths | None = None
    figures: Figures | None = None
    for_figures: Figures | None = None


@dataclass(slots=True, kw_only=True)
class Preempt(JobDecision):
    type = "preempt"
    # As a `Stop` would have them.
    requeue: ClassVar[bool] = True
    retry_at: ClassVar[None] = None
    cause: ClassVar[None] = None

    attempt: int
    stop: list[TaskStop]
    grace: Thousandths
    for_: str
    for_uid: int
    figures: Figures
    for_figures: Figures


@dataclass(slots=True, kw_only=True)
class Reserve(JobDecision):
    type = "reserve"
    nodes: dict[str, Amounts]
    plan: list[dict[str, int]]  # for each of the nodes, in order of their names
    start_by: Thousandths | None
    made: list[int]
    placed: list[int]
    counts: dict[str, int] | None = None  # None: the job's minimum
    claim: bool = False
    outranks: list[int] | None = None  # the uids of the open-ended holders that it was placed over
    flavors: dict[str, str] | None = None  # of the groups that had a choice
    devices: list[list[int]] | None = None  # as `plan`: those of each task, by the job's order of groups
    figures: Figures | None = None


@dataclass(slots=True, kw_only=True)
class Unreserve(JobDecision):
    type = "unreserve"
    for_: str | None = None
    for_uid: int | None = None


@dataclass(slots=True, kw_only=True)
class Stop(JobDecision):
    type = "stop"
    attempt: int
    stop: list[TaskStop]
    grace: Thousandths
    requeue: bool
    retry_at: Thousandths | None = None
    cause: Cause | None = None
    figures: dict[str, Thousandths] | None = None


@dataclass(slots=True, kw_only=True)
class Running(JobDecision):
    type = "running"
    attempt: int


@dataclass(slots=True, kw_only=True)
class Finish(JobDecision):
    type = "finish"
    outcome: str
    cause: Cause | None = None


@dataclass(slots=True, kw_only=True)
class Assignment:
    id: int
    group: str
    rank: int
    node: str
    devices: list[int] | None = None
    job: str
    uid: int
    attempt: int
    counts: dict[str, int]
    resources: Amounts
    run: JsonText
    leader: str
    port: int
    grace: Thousandths


@dataclass(slots=True, kw_only=True)
class Assignments(Decision):
    type = "assignments"
    node: str
    tasks: list[Assignment]
    stopping: list[int]
    more: bool


@dataclass(slots=True, kw_only=True)
class Accept(Decision):
    type = "accept"
    id: str
    job: str | None = None
    uid: int | None = None


@dataclass(slots=True)
class Source:
    topic: str | None = None
    offset: int | None = None
    file: str | None = None
    line: int | None = None


@dataclass(slots=True, kw_only=True)
class Reject(Decision):
    type = "reject"
    source: Source
    message: str
    id: str | None = None
    job: str | None = None
    node: str | None = None


# What was decided, but asks nothing of any consumer. Only the journal has these.


@dataclass(slots=True, kw_only=True)
class Displaced(Fact):
    """The job lost its claim to a reclaim, or the room that it was about to get."""

    type = "job.displaced"
    job: str
    uid: int


@dataclass(slots=True, kw_only=True)
class Revised(Fact):
    """A reservation has changed, but not in its nodes or its time."""

    type = "reservation.revised"
    reservation: Reserve


@dataclass(slots=True, kw_only=True)
class LearningBegan(Fact):
    """The `workload` counts the submissions from here on. Snapshots from before it have none, and lack nothing."""

    type = "learning.began"


FACTS: dict[str, type[Fact]] = {
    kind.type: kind
    for kind in list(globals().values())
    if isinstance(kind, type) and issubclass(kind, Fact) and hasattr(kind, "type")
}
