"""What a snapshot holds. These classes are its format, field for field, under the same terms as `facts`.

A field may be added with a default that keeps the meaning of older snapshots; nothing may be renamed or removed. A time
that is None never comes. Items come in the order of the classes here, and name only what came before them.
"""

from dataclasses import dataclass
from typing import ClassVar

from moorage_engine import facts
from moorage_engine.facts import Amounts, Thousandths


@dataclass(slots=True, kw_only=True)
class Item:
    type: ClassVar[str]


@dataclass(slots=True, kw_only=True)
class Cluster(Item):
    type = "cluster"
    seq: int
    last_uid: int
    last_task: int
    last_node: int
    resources: list[str]  # all that nodes have ever declared beside cpu, memory and gpu, or queues named on a flavor
    reserve_after: Thousandths
    start_timeout: Thousandths
    resize_cooldown: Thousandths
    rebalance: bool | None = None
    usage_half_life: Thousandths | None = None
    topology_levels: list[str] | None = None
    placement: str | None = None  # None: pack
    flavors: list[str] | None = None  # all that nodes have ever had; like the resources, in order of arrival
    shares_gpus: bool | None = None


@dataclass(slots=True, kw_only=True)
class Workload(Item):
    type = "workload"
    submissions: int
    due: int


@dataclass(slots=True, kw_only=True)
class TaskKind(Item):
    """Of the workload."""

    type = "task_kind"
    resources: Amounts
    selector: dict[str, list[str]]
    tolerations: list[str]
    flavors: list[str]
    count: int
    in_mix: int


@dataclass(slots=True, kw_only=True)
class Node(Item):
    type = "node"
    spec: facts.NodeSet
    number: int
    present: bool
    lapsed: bool
    cordon: facts.NodeCordoned | None = None
    ports: list[int]
    bad_devices: list[int] | None = None


@dataclass(slots=True, kw_only=True)
class Queue(Item):
    """Parents come before their children."""

    type = "queue"
    spec: facts.QueueSet
    past: dict[str, str] | None = None  # the sums of its `decay.Average` by resource, as text since they pass 64 bits


@dataclass(slots=True, kw_only=True)
class Group:
    name: str
    resources: Amounts
    count: int
    min_count: int
    selector: dict[str, list[str]]
    tolerations: list[str]
    flavors: list[str] | None = None


@dataclass(slots=True, kw_only=True)
class Shape(Item):
    """What any number of jobs ask for. Shapes are numbered from 0, in order."""

    type = "shape"
    groups: list[Group]
    required_node: str | None = None
    topology: facts.Topology | None = None


@dataclass(slots=True, kw_only=True)
class Task:
    id: int
    group: str
    rank: int
    node: str
    devices: list[int] | None = None
    started: bool
    shrink: int | None = None  # the one that told it to stop


@dataclass(slots=True, kw_only=True)
class Shrink:
    id: int  # that of the first task that it told to stop
    end: Thousandths
    killed_at: Thousandths


@dataclass(slots=True, kw_only=True)
class Attempt:
    admitted: Thousandths
    first_task: int  # of those that were admitted
    last_task: int
    leader: str
    leader_node: str | None = None  # None once the cluster has forgotten that node
    port: int
    counts: dict[str, int]
    resized: Thousandths
    grows_from: Thousandths
    succeeded: bool
    deadline: Thousandths | None = None
    promised_end: Thousandths | None = None
    killed_at: Thousandths | None = None
    tasks: list[Task]
    shrinks: list[Shrink] | None = None
    stop: facts.Stop | None = None
    preempt: facts.Preempt | None = None
    flavors: dict[str, str] | None = None  # of the groups that have one
    domain: dict[str, str | None] | None = None


@dataclass(slots=True, kw_only=True)
class Job(Item):
    type = "job"
    job: str
    uid: int
    queue: str
    user: str | None = None
    shape: int
    runs: list[str]  # JSON text, of each group
    priority: int
    held: bool
    held_for_error: bool
    time_limit: Thousandths | None = None
    grace: Thousandths
    retries: int
    elastic: bool
    preemptible: bool
    submitted: Thousandths
    waiting_since: Thousandths
    phase: str
    cancelled: bool
    displaced: bool
    attempts: int
    failures: int
    back_offs: int
    attempt: Attempt | None = None


@dataclass(slots=True, kw_only=True)
class Reservation(Item):
    type = "reservation"
    reserve: facts.Reserve


@dataclass(slots=True, kw_only=True)
class Finished(Item):
    type = "finished"
    job: str
    uid: int
    queue: str
    user: str | None = None
    priority: int
    counts: dict[str, int]
    attempts: int
    submitted: Thousandths
    finished: Thousandths
    outcome: str
    reason: str


@dataclass(slots=True, kw_only=True)
class Ids(Item):
    """Some of the ids that were answered, the oldest first."""

    type = "ids"
    ids: list[str]


ITEMS: dict[str, type[Item]] = {
    kind.type: kind for kind in (Cluster, Workload, TaskKind, Node, Queue, Shape, Job, Reservation, Finished, Ids)
}
