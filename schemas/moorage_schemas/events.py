"""The events that producers send."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, model_validator

from moorage_schemas import limits
from moorage_schemas.fields import (
    Count,
    Devices,
    Duration,
    ExitCode,
    Flavor,
    Flavors,
    GroupName,
    Identifier,
    Labels,
    Levels,
    Message,
    Name,
    NodeName,
    Opaque,
    PositiveDuration,
    Priority,
    QueueResources,
    Resources,
    Retries,
    Selector,
    Taints,
    TaskResources,
    TaskSlots,
    Time,
)
from moorage_schemas.values import shown

SCHEMA_VERSION = 1


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _null_means_absent(cls, data: Any) -> Any:
        if not isinstance(data, dict) or None not in data.values():
            return data
        return {name: value for name, value in data.items() if value is not None or name not in cls.model_fields}


class Event(Model):
    type: str
    id: Name | None = None
    """Has the event answered by exactly one accept or reject. A repeat of the id is dropped. Use a UUID."""
    by: Name | None = None
    """Who sent it, for the audit."""
    v: Literal[1] = 1
    """The schema version."""
    time: Time | None = None
    """Only recorded by the service, which uses its own clock. In a scenario file it drives the clock."""


class Tasks(Model):
    """Equal tasks: a group, or a whole job of one group."""

    resources: TaskResources = Field(default_factory=dict)
    """What one task needs. Of gpu, whole devices or a part of one."""
    count: Count = 1
    min_count: Count | None = None
    """The fewest tasks that it may start with. Absent: count."""
    selector: Selector = Field(default_factory=dict)
    """The labels that a node must have, each with one of the values given."""
    tolerations: Taints = Field(default_factory=list)
    """The taints that the tasks accept."""
    flavors: Flavors = Field(default_factory=list)
    """The flavors of node that the tasks accept, the best first. Empty: any. All of them get the same."""
    run: Opaque = Field(default_factory=dict)
    """For the executor; a group's keys replace the job's. It stays in the journal for ever, so put no secret here."""

    @model_validator(mode="after")
    def _minimum_is_within_the_count(self) -> Self:
        if self.min_count is not None and self.min_count > self.count:
            raise ValueError(f"min_count {self.min_count} is above count {self.count}")
        return self


class Group(Tasks):
    """A set of equal tasks in a job."""

    name: GroupName


class Topology(Model):
    """How close together all tasks of a job are to run. Give one of the two."""

    required: Name | None = None
    """They run only on nodes with one value of this label."""
    preferred: Name | None = None
    """They do if that costs no size, wait or eviction, and otherwise run in the fewest domains."""

    @model_validator(mode="after")
    def _names_one(self) -> Self:
        if self.required and self.preferred:
            raise ValueError("give required or preferred, not both")
        return self


_GROUP_FIELDS = frozenset(Tasks.model_fields) - {"run", "flavors"}


class JobSubmitted(Tasks, Event):
    """Submits a job: either `groups`, or one group's fields at the top level, which is then named main."""

    type: Literal["job.submitted"] = "job.submitted"
    job: Name
    """Unique among the jobs that have not finished."""
    groups: Annotated[list[Group], Field(min_length=1, max_length=limits.GROUPS_PER_JOB)] | None = None
    queue: Name = "default"
    user: Name | None = None
    priority: Priority = 0
    """Higher goes first."""
    elastic: bool = False
    """Whether it may be resized while it runs, between min_count and count."""
    preemptible: bool = True
    """A job that is not is never evicted, and so may not borrow."""
    required_node: NodeName | None = None
    """The only node that it may run on. Its queue must have allow_required_node."""
    topology: Topology | None = None
    held: bool = False
    time_limit: PositiveDuration | None = None
    """From the admission of each attempt."""
    grace: Duration = 30
    """From the order to stop until the kill."""
    retries: Retries = 0
    labels: Opaque = Field(default_factory=dict)

    @model_validator(mode="after")
    def _groups_add_up(self) -> Self:
        if self.groups is None:
            return self
        if misplaced := _GROUP_FIELDS & self.model_fields_set | ({"flavors"} if self.flavors else set()):
            raise ValueError(f'"{min(misplaced)}" stands beside "groups"; move it into a group')
        names = [group.name for group in self.groups]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two groups are named {shown(repeated[0])}")
        if (tasks := sum(group.count for group in self.groups)) > limits.TASKS_PER_JOB:
            raise ValueError(f"the groups have {tasks:,} tasks; the limit is {limits.TASKS_PER_JOB:,} in a job")
        return self


class JobUpdated(Event):
    """Changes the fields that it names."""

    type: Literal["job.updated"] = "job.updated"
    job: Name
    uid: Identifier | None = None
    """If given, the event is rejected when the name has passed to another job."""
    owner: Name | None = None
    """If given, the event is rejected unless this is the job's user. The gateway sets it for a submitter."""
    priority: Priority | None = None
    held: bool | None = None
    """For a waiting job only."""
    time_limit: PositiveDuration | None = None
    counts: Annotated[dict[GroupName, Count], Field(max_length=limits.GROUPS_PER_JOB)] | None = None
    """The new full size of the groups named, not below min_count. For an elastic or a waiting job."""

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if self.priority is None and self.held is None and self.time_limit is None and not self.counts:
            raise ValueError("it changes nothing; give priority, held, time_limit or counts")
        return self


class JobCancelled(Event):
    """Stops the job if it runs, and finishes it."""

    type: Literal["job.cancelled"] = "job.cancelled"
    job: Name
    uid: Identifier | None = None
    """If given, the event is rejected when the name has passed to another job."""
    owner: Name | None = None
    """If given, the event is rejected unless this is the job's user. The gateway sets it for a submitter."""


class NodeSet(Event):
    """Adds a node, or replaces its description."""

    type: Literal["node.set"] = "node.set"
    node: NodeName
    resources: Resources
    labels: Labels = Field(default_factory=dict)
    taints: Taints = Field(default_factory=list)
    flavor: Flavor | None = None
    """Its kind of hardware, which jobs can ask for and queues can count apart, as gpu@FLAVOR."""
    bad_devices: Devices | None = None
    """The indexes of GPUs that are not given out. Absent: as before."""
    whole_gpus: bool | None = None
    """If true, it takes no task that asks for a part of a GPU."""
    max_tasks: TaskSlots | None = None
    """How many tasks it takes at once, however little they ask for."""
    address: Name | None = None
    """Where other nodes reach it. Absent: at its name."""
    lease: PositiveDuration | None = None
    """The node is removed after this long without a heartbeat. Absent: never."""
    executor: Name | None = None
    """Who serves the node. While it is present, a node.set or node.removed that names another is rejected."""
    output: Name | None = None
    """The URL at which its executor serves the output of tasks to a gateway."""


class NodeCordoned(Event):
    """Nothing new starts on the node. It outlives node.set and a lapsed lease, but not a removal by event."""

    type: Literal["node.cordoned"] = "node.cordoned"
    node: NodeName
    drain: bool = False
    """Also stops its tasks, except those of jobs that require the node."""
    reason: Message | None = None


class NodeUncordoned(Event):
    """Lifts a cordon."""

    type: Literal["node.uncordoned"] = "node.uncordoned"
    node: NodeName


class NodeRemoved(Event):
    """Removes the node. Its tasks count as gone."""

    type: Literal["node.removed"] = "node.removed"
    node: NodeName
    reason: Message | None = None
    """With lease_expired, or the lease_released of an executor that shuts down, a cordon stays for its return."""
    executor: Name | None = None
    """Removes the node only if no other executor serves it."""


class NodeHeartbeat(Event):
    """Renews the node's lease. It is not journaled, unless it has an id."""

    type: Literal["node.heartbeat"] = "node.heartbeat"
    node: NodeName


class NodeSyncRequested(Event):
    """Asks for the node's assignments."""

    type: Literal["node.sync_requested"] = "node.sync_requested"
    node: NodeName


class TasksStarted(Event):
    """An executor reports that tasks run."""

    type: Literal["tasks.started"] = "tasks.started"
    tasks: list[Identifier]


class TasksEnded(Event):
    """An executor reports that tasks have ended, which frees their room."""

    type: Literal["tasks.ended"] = "tasks.ended"
    tasks: list[Identifier]
    outcome: Literal["succeeded", "failed", "stopped"]
    exit_code: ExitCode | None = None
    message: Message | None = None


class QueueSet(Event):
    """Adds a queue, or replaces all its settings."""

    type: Literal["queue.set"] = "queue.set"
    queue: Name
    parent: Name | None = None
    quota: QueueResources = Field(default_factory=dict)
    """What the queue is owed. For a resource that it does not name, a parent is owed the sum of its children."""
    limit: QueueResources = Field(default_factory=dict)
    """Usage never goes above it. A resource that it does not name is unlimited."""
    keep: QueueResources = Field(default_factory=dict)
    """The part of the quota that is never lent."""
    user_limit: QueueResources = Field(default_factory=dict)
    """A limit on each user's usage in the queue."""
    weight: Annotated[float, Field(ge=0.001, le=limits.WEIGHT, allow_inf_nan=False)] = 1
    """Its part of the room, against its siblings."""
    order: Literal["backfill", "fifo", "greedy"] = "backfill"
    backfill_order: Literal["queue", "shortest"] = "queue"
    """In which order the jobs are tried that may start around the first: the queue's, or shortest time limit first."""
    preempt: Literal["lower_priority", "never"] = "lower_priority"
    """Which jobs of this queue its jobs may evict."""
    reclaim: Literal["any", "lower_priority", "never"] = "any"
    """Which borrowers its jobs may evict, to get what they are entitled to."""
    min_runtime: Duration = 0
    """How long after their admission its jobs are safe from eviction."""
    allow_required_node: bool = False
    """Whether its jobs may have a required_node, with which they outrank all others."""
    users: Annotated[list[Name], Field(max_length=limits.USERS_PER_QUEUE)] | None = None
    """Whose jobs it and the queues below it take. Absent: anybody's. Empty: nobody's."""
    max_priority: Priority | None = None
    """The highest priority that a job in or below it may have."""
    default_time_limit: PositiveDuration | None = None
    """Of a job that names none. Absent: the parent's, or else the max_time_limit."""
    max_time_limit: PositiveDuration | None = None
    """The longest time limit that a job in or below it may have."""

    @model_validator(mode="after")
    def _default_is_within_the_maximum(self) -> Self:
        if self.default_time_limit and self.max_time_limit and self.default_time_limit > self.max_time_limit:
            raise ValueError(
                f"default_time_limit {self.default_time_limit} s is above max_time_limit {self.max_time_limit} s"
            )
        return self


class QueueRemoved(Event):
    """Removes a queue that has no jobs and no children."""

    type: Literal["queue.removed"] = "queue.removed"
    queue: Name


class PolicySet(Event):
    """Changes the settings that it names."""

    type: Literal["policy.set"] = "policy.set"
    reserve_after: Duration | None = None
    """How long a job waits before it gets a reservation without a start time. At first 300 s."""
    start_timeout: PositiveDuration | None = None
    """How long the tasks of an admission have to be reported started. At first 600 s."""
    resize_cooldown: Duration | None = None
    """How long after its admission or last resize an elastic job does not grow. At first 0."""
    rebalance: bool | None = None
    """Whether a job may evict borrowers of a queue with a higher share, up to an even share. At first false."""
    usage_half_life: Duration | None = None
    """Queue order also counts what queues borrowed in the past, which fades by half in this time. At first 0: off."""
    topology_levels: Levels | None = None
    """The labels that give a node's place in the network, the widest first. At first none."""
    placement: Literal["pack", "spread"] | None = None
    """Whether tasks go where they strand the least room, or to the least loaded nodes. At first pack."""


AnyEvent = (
    JobSubmitted
    | JobUpdated
    | JobCancelled
    | NodeSet
    | NodeCordoned
    | NodeUncordoned
    | NodeRemoved
    | NodeHeartbeat
    | NodeSyncRequested
    | TasksStarted
    | TasksEnded
    | QueueSet
    | QueueRemoved
    | PolicySet
)
EVENTS: dict[str, type[AnyEvent]] = {model.model_fields["type"].default: model for model in get_args(AnyEvent)}
