"""The state: all that the facts so far add up to. Only `apply` changes it."""

from __future__ import annotations

from collections import Counter, OrderedDict, deque
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from moorage_engine import facts
from moorage_engine.accounting import NEVER, Ledger, Rank
from moorage_engine.decay import Average
from moorage_engine.shapes import Group, Shape, Shapes, Size
from moorage_engine.terms import NO_TERMS
from moorage_engine.vectors import DEVICE, Lanes, LaneSet, Vector
from moorage_engine.workload import Workload
from moorage_schemas import limits

DEFAULT_QUEUE = "default"
PORTS = range(10_000, 65_536)  # that a node has for the jobs that it leads; if it leads more, some are shared


class Phase(StrEnum):
    WAITING = "waiting"
    STARTING = "starting"
    RUNNING = "running"
    STOPPING = "stopping"
    FINISHED = "finished"


LIFE_CYCLE = {
    Phase.WAITING: {Phase.STARTING, Phase.FINISHED},
    Phase.STARTING: {Phase.RUNNING, Phase.STOPPING, Phase.FINISHED},
    Phase.RUNNING: {Phase.STOPPING, Phase.FINISHED},
    Phase.STOPPING: {Phase.WAITING, Phase.FINISHED},
    Phase.FINISHED: set(),
}


class Node(Ledger):
    __slots__ = (
        *("bad_devices", "cordon", "counted", "devices", "lapsed", "name", "number", "ports", "present"),
        *("required_by", "spec", "tasks"),
    )

    def __init__(self, spec: facts.NodeSet) -> None:
        super().__init__()
        self.name = spec.node
        self.spec = spec
        self.number = 0  # in order of arrival; it breaks ties
        self.present = False
        self.lapsed = False  # absent because its lease ended, and so expected back
        self.cordon: facts.NodeCordoned | None = None
        self.tasks: dict[int, Task] = {}
        self.counted: Vector = 0  # its part of the cluster's total: with the lanes of its flavor, and none of devices
        self.devices: dict[int, int] = {}  # how many tasks are on each GPU that is in use
        self.bad_devices: frozenset[int] = frozenset()
        self.ports: set[int] = set()  # of the jobs that it leads
        self.required_by = 0  # how many jobs that require it have reserved it

    def good_devices(self) -> list[int]:
        return [each for each in range(self.spec.resources.get("gpu", 0) // DEVICE) if each not in self.bad_devices]


class Queue(Ledger):
    """Its ledger is its limit, and counts the queues below it too."""

    __slots__ = (
        *("children", "keep", "keepers", "limits", "name", "named", "owed", "parent", "past", "path", "quota"),
        *("quota_as_limit", "spec", "terms", "user_limited", "users"),
    )

    def __init__(self, spec: facts.QueueSet) -> None:
        super().__init__()
        self.name = spec.queue
        self.spec = spec
        self.parent: Queue | None = None
        self.children: dict[str, Queue] = {}
        self.path: tuple[Queue, ...] = (self,)  # itself, then its ancestors
        self.limits: tuple[Queue, ...] = ()  # those of the path that have a limit, then the cluster if anything is kept
        self.quota: facts.Amounts = {}  # with the children's sum for what it does not name itself
        self.named: LaneSet = 0  # by that quota
        self.owed: Vector = 0  # that quota, and unlimited in what it does not name; or, if it names nothing, in flavors
        self.quota_as_limit: Ledger | None = None  # for jobs that are not preemptible
        self.keep: Vector = 0
        self.keepers: dict[Queue, None] = {}  # the children that keep something, or have a queue below them that does
        self.users: dict[str | None, Ledger] = {}  # under its user limit; an empty one means the same as none
        self.user_limited: tuple[Queue, ...] = ()  # those of the path that have a user limit
        self.past = Average()  # of its usage above its quota, under usage_half_life
        self.terms = NO_TERMS  # with those of its ancestors

    def subtree(self) -> list[Queue]:
        """Parents before their children."""
        queues = [self]
        for queue in queues:
            queues.extend(queue.children.values())
        return queues


@dataclass(slots=True, eq=False)
class Task:
    id: int
    job: Job
    group: Group
    rank: int
    node: Node
    devices: list[int] | None
    room: Vector  # that it holds on its node
    started: bool = False
    leaving: Leaving | None = None


@dataclass(slots=True, eq=False)
class Leaving:
    """The tasks that one shrink told to stop. They hold their room apart from the job's, since they end sooner."""

    job: Job
    uid: int  # unlike that of any job
    end: int
    killed_at: int
    nodes: dict[Node, None] = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Attempt:
    """One admission of a job, until all its tasks have ended."""

    admitted: int
    queue: Queue
    leader: str
    leader_node: Node
    port: int
    deadline: int
    promised_end: int  # the deadline that it would have had, had no slow stop delayed its start
    unstarted: int
    admitted_tasks: range  # the ids; later ones come from growth
    books: tuple[Ledger, ...]  # where its tasks count, beside their nodes
    counts: dict[str, int]  # as last announced
    live: dict[str, int]  # the tasks of each group that have neither ended nor been taken by a shrink
    resized: int
    grows_from: int = 0  # the end of a back-off
    succeeded: bool = False  # whether any task has
    tasks: dict[int, Task] = field(default_factory=dict)
    nodes: dict[Node, None] = field(default_factory=dict)  # those on which it has live tasks
    leaving: dict[Leaving, None] = field(default_factory=dict)
    stop: facts.Stop | facts.Preempt | None = None


@dataclass(slots=True, eq=False)
class Reservation:
    """It counts as a job that runs from `start` until `end`: for ever, where a time is missing."""

    job: Job
    queue: Queue
    announcement: facts.Reserve
    size: Size
    claim: bool
    rank: Rank
    start_by: int | None
    start: int
    end: int
    plan: dict[Node, dict[str, int]]  # the tasks of each group
    devices: dict[tuple[str, Node], list[int]]  # of those tasks, once GPUs are shared
    ledgers: dict[Ledger, Vector]
    claimed: dict[Ledger, Vector]  # a claim also counts as usage, in queues with or without a limit

    def end_as_of(self, now: int) -> int:
        """An overdue holder has yet to run for its whole time limit."""
        return self.end if self.start >= now else min(self.end + now - self.start, NEVER)


@dataclass(slots=True, eq=False)
class Job:
    name: str
    uid: int
    queue: str  # by name, since the queue may not exist yet
    user: str | None
    shape: Shape  # while it has an attempt, the variant that it runs as
    runs: tuple[str, ...]  # of each group
    priority: int
    held: bool
    time_limit: int  # NEVER if it has none
    grace: int
    retries: int
    elastic: bool
    preemptible: bool
    required_node: str | None
    submitted: int
    waiting_since: int  # in the future while it backs off
    phase: Phase = Phase.WAITING
    cancelled: bool = False
    held_for_error: bool = False  # only then can a job that runs be held: it does not grow
    displaced: bool = (
        False  # it has lost its room or its claim to a reclaim or a rebalancing, and has not started since
    )
    attempts: int = 0
    failures: int = 0
    back_offs: int = 0
    attempt: Attempt | None = None
    end: int = NEVER  # by when its tasks are certain to have been told to stop, or to have been killed
    killed_at: int = NEVER
    reservation: Reservation | None = None

    @property
    def runs_on(self) -> bool:
        return self.phase is Phase.STARTING or self.phase is Phase.RUNNING

    @property
    def claimed(self) -> Vector:
        """What its claim already counts as its queue's usage."""
        return self.reservation.size.ask.vector if self.reservation and self.reservation.claim else 0

    def enter(self, phase: Phase) -> None:
        assert phase in LIFE_CYCLE[self.phase], f"{self.name} cannot go from {self.phase} to {phase}"
        self.phase = phase


Holding = Job | Leaving


def order_of(job: Job) -> int:
    """Inside a queue, and among jobs with a required node: higher priority first, then earlier submission."""
    return job.uid - (job.priority << 64)


def promised_to(job: Job) -> int:
    """Its start_by, or `NEVER`."""
    return job.reservation.start if job.reservation and job.reservation.start_by is not None else NEVER


class FinishedJob(NamedTuple):
    name: str
    uid: int
    queue: str
    user: str | None
    priority: int
    counts: dict[str, int]
    attempts: int
    submitted: int
    finished: int
    outcome: str
    reason: str


@dataclass(slots=True)
class Policy:
    reserve_after: int = 300_000
    start_timeout: int = 600_000
    resize_cooldown: int = 0
    rebalance: bool = False
    usage_half_life: int = 0  # 0: off
    topology_levels: tuple[str, ...] = ()
    placement: str = "pack"


@dataclass(slots=True)
class Changes:
    """What `apply` has touched since the indexes last looked. Dicts serve as sets with a fixed order."""

    jobs: dict[Job, None] = field(default_factory=dict)
    leaving: dict[Leaving, None] = field(default_factory=dict)
    nodes: dict[Node, None] = field(default_factory=dict)  # described anew, cordoned, uncordoned or removed
    queues: dict[str, None] = field(default_factory=dict)
    losses: dict[Ledger, None] = field(default_factory=dict)  # these may have less room, now or later
    gains: dict[Ledger, None] = field(default_factory=dict)  # and these more
    policy: bool = False
    quotas: bool = False  # or what is kept; either can bear on the jobs of any queue
    mix: bool = False  # of the workload
    layout: bool = False  # of the vectors, or of the nodes' order: the indexes must be built anew


class State:
    def __init__(self, finished_remembered: int = limits.FINISHED_JOBS_REMEMBERED) -> None:
        self.step = 0
        self.time = 0
        self.seq = 0
        self.last_uid = 0
        self.last_task = 0
        self.last_node = 0
        self.policy = Policy()
        self.lanes = Lanes()
        self.shapes = Shapes(self.lanes)
        self.workload: Workload | None = None
        self.total: Vector = 0  # the size of all nodes
        self.nodes: dict[str, Node] = {}
        self.absent_nodes: OrderedDict[str, Node] = OrderedDict()
        self.queues = {DEFAULT_QUEUE: self._plain_queue(DEFAULT_QUEUE)}
        # Above the top queues. Nodes already bound usage, so it counts only while something is kept, and only that.
        self.cluster = self._plain_queue("")
        self.in_quotas: Counter[str] = Counter()  # how many queues name each resource
        self.in_keeps: Counter[str] = Counter()
        self.jobs: dict[str, Job] = {}
        self.jobs_by_queue: Counter[str] = Counter()
        self.tasks: dict[int, Task] = {}
        self.holders: dict[Job, None] = {}
        self.finished: deque[FinishedJob] = deque(maxlen=finished_remembered)
        self.ids: set[str] = set()
        self.ids_by_age: deque[str] = deque()
        self.changes = Changes()

    def _plain_queue(self, name: str) -> Queue:
        queue = Queue(facts.QueueSet(queue=name, limit={}, weight=1000, order="backfill"))
        queue.resize(self.lanes.plenty)
        return queue

    def user_ledgers(self, queue: Queue, user: str | None) -> tuple[Ledger, ...]:
        for above in queue.user_limited:
            if user not in above.users:
                above.users[user] = Ledger()
                above.users[user].resize(self.lanes.limit(above.spec.user_limit))
        return tuple([above.users[user] for above in queue.user_limited])

    def find(self, name: str) -> Job | FinishedJob | None:
        """The job that has this name, or else the last that had it."""
        return self.jobs.get(name) or next((job for job in reversed(self.finished) if job.name == name), None)
