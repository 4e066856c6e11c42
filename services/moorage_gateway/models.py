"""The schemas of responses, for the OpenAPI document. A test holds real responses to them, key for key."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from moorage_gateway.tokens import Role

Amounts = dict[str, float]
Counts = dict[str, int]
State = Literal["waiting", "starting", "running", "stopping", "finished"]


class Model(BaseModel):
    # Later releases add keys.
    model_config = ConfigDict(extra="allow", use_attribute_docstrings=True)


class Health(Model):
    ok: Literal[True]


class WhoAmI(Model):
    user: str | None
    """Null without a token."""
    role: Role
    cluster: str
    read_only: bool
    """Whether the gateway serves an exported journal."""
    version: str


class Stored(Model):
    id: str
    """The accept or reject will carry it. To send the event again safely, give it this id."""


class Submitted(Model):
    job: str
    uid: int
    step: int
    time: float
    """When it was accepted, in seconds since the epoch."""
    submission: dict[str, Any]
    """The job.submitted, with its defaults filled in and the job's `run` laid into each group's."""
    env_hidden: bool
    """Whether a `run.env` was left out, since the caller is neither the job's user nor an admin."""


class Job(Model):
    job: str
    uid: int
    state: State
    queue: str
    user: str | None
    priority: int
    counts: Counts
    """The tasks of each group: those that it runs, else those that it asks for."""
    min_counts: Counts | None
    full_counts: Counts | None
    elastic: bool | None
    """Null once it has finished, like `min_counts` and `full_counts`."""
    attempts: int
    submitted: float
    task_resources: dict[str, Amounts] | None
    """What one task of each group needs. Null once it has finished, like `flavors_asked` and `topology`."""
    flavors_asked: dict[str, list[str]] | None
    """Of the groups that name any, the best first."""
    topology: dict[Literal["required", "preferred"], str] | None
    nodes: list[str]
    flavors: dict[str, str]
    """The flavor that each group runs on, if its nodes have one."""
    domain: dict[str, str | None] | None
    """With a topology: the labels of the one domain that its tasks are in, from the widest level down."""
    domain_count: int | None
    """With a topology: how many domains its tasks are in."""
    reason: str | None
    """Why it waits, stops or has finished."""
    start_by: float | None
    """When it starts at the latest, if a reservation guarantees that."""
    deadline: float | None
    """When its time limit ends."""
    finished: float | None
    outcome: str | None


class Node(Model):
    node: str
    state: Literal["ready", "cordoned", "draining"]
    cordoned: bool
    reason: str | None
    """The cordon's."""
    resources: Amounts
    usable: Amounts
    """Its resources without its bad devices."""
    used: Amounts
    """Of what is usable."""
    flavor: str | None
    devices: list[float]
    """What tasks hold of each GPU, by its index, from 0 to 1."""
    bad_devices: list[int]
    domain: dict[str, str | None]
    """Its label for each of the policy's `topology_levels`."""
    tasks: int
    labels: dict[str, str]
    taints: list[str]
    address: str | None
    lease: float | None
    reserved_for: list[str]


class Queue(Model):
    """The fields of its queue.set, and how it stands. The counts include the queues below it."""

    queue: str
    parent: str | None
    quota: Amounts
    limit: Amounts
    keep: Amounts
    user_limit: Amounts
    weight: float
    order: str
    backfill_order: str
    share: float
    past_share: float | None
    preempt: str
    reclaim: str
    min_runtime: float
    allow_required_node: bool
    users: list[str] | None
    max_priority: int | None
    default_time_limit: float | None
    max_time_limit: float | None
    owed: Amounts
    """Its quota, with its children's sum for what that does not name."""
    usage: Amounts
    """It also has each name like gpu@a100 that any queue has set. That is a part of `gpu`, so do not add the two."""
    waiting: int
    running: int


class Answer(Model):
    step: int
    time: float
    """The moment that it is about."""


class Blocker(Model):
    """Its other keys are the figures, and depend on its kind."""

    kind: str
    text: str


class Happening(Model):
    """Its other keys are those of the event or the decision."""

    time: float
    step: int
    type: str
    reason: str | None
    text: str


class Explanation(Answer):
    job: str
    uid: int
    state: State
    queue: str
    user: str | None
    priority: int
    reason: str | None
    outcome: str | None
    start_by: float | None
    summary: list[str]
    """Plain sentences. The first is the headline."""
    flavors: dict[str, str]
    """Of the groups that are bound to one: where it runs, or what `blocked_by` is about. Empty text stands for none."""
    other_flavors: list[dict[str, Any]]
    """What stops it on each other choice: `flavors`, `reason`, `blocked_by` and so on, as here."""
    other_flavors_omitted: int
    blocked_by: list[Blocker]
    omitted: Counts
    """How many more blockers there are of each kind."""
    holders: list[dict[str, Any]]
    """Those who hold the room, grouped by why they are not evicted."""
    eviction: str | None
    """Why nobody is evicted, though some may be."""
    fits_until: float | None
    """It would start now if its time limit ended by then."""
    place: dict[str, Any] | None
    promise: dict[str, Any] | None
    growth_reason: str | None
    history: list[Happening]
    history_omitted: int
    earlier_uid: int | None


class Gang(Model):
    job: str
    uid: int
    queue: str
    user: str | None
    counts: Counts
    """Its minimum."""
    resources: Amounts


class Kind(Model):
    """Each is an alternative to the others."""

    kind: str
    """As the parameter `node` takes it."""
    resources: Amounts
    labels: dict[str, str]
    taints: list[str]
    flavor: str | None
    domain: dict[str, str]
    """For gangs that require a topology: the labels that all new nodes are taken to share, with an unused value."""
    own_labels: list[str]
    whole_gpus: bool
    """And those of which each new node is taken to have a value of its own."""
    present: int
    like: str | None
    """A node of this kind."""
    add: int
    starts: list[str]
    """The jobs that so many nodes would start."""
    more: bool
    """Whether `most` left gangs out."""


class Demand(Answer):
    gangs: list[Gang]
    more_gangs: bool
    resources: Amounts
    """Of all those gangs."""
    kinds: list[Kind]
    more_kinds: bool


class Victim(Model):
    job: str
    uid: int
    queue: str
    user: str | None
    priority: int
    reason: str
    for_: str | None = Field(alias="for")
    nodes: Counts
    """The tasks that it would lose on each."""
    counts: Counts | None
    """What a shrink would leave."""


class DryRun(Answer):
    job: str | None
    outcome: Literal["starts", "makes_room", "waits", "parked", "rejected"]
    reason: str | None
    message: str | None
    """Of a rejection."""
    counts: Counts | None
    nodes: Counts
    flavors: dict[str, str]
    domain: dict[str, str | None] | None
    devices: dict[str, list[int]]
    """The GPUs that it would have, wholly or in part, on each node."""
    start_by: float | None
    blocked_by: list[Blocker]
    other_flavors: list[dict[str, Any]]
    evicted: list[Victim]
    shrunk: list[Victim]
    summary: list[str]
