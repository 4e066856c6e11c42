"""The state: all that the facts so far add up to. Only `apply` changes it."""

from __future__ import annotations

from collections import Counter, OrderedDict, deque
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from moorage_engine import facts
from moorage_engine.accounting import NEVER, Ledger
from moorage_engine.shapes import Group, Shape, Shapes
from moorage_engine.vectors import Lanes, Vector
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
    __slots__ = ("cordon", "devices", "lapsed", "name", "number", "ports", "present", "spec", "tasks")

    def __init__(self, spec: facts.NodeSet) -> None:
        super().__init__()
        self.name = spec.node
        self.spec = spec
        self.number = 0  # in order of arrival; it breaks ties
        self.present = False
        self.lapsed = False  # absent because its lease ended, and so expected back
        self.cordon: facts.NodeCordoned | None = None
        self.tasks: dict[int, Task] = {}
        self.devices: set[int] = set()  # the GPUs in use
        self.ports: set[int] = set()  # of the jobs that it leads


class Queue(Ledger):
    """Its ledger is its limit, and counts the queues below it too."""

    __slots__ = ("children", "limits", "name", "parent", "path", "spec")

    def __init__(self, spec: facts.QueueSet) -> None:
        super().__init__()
        self.name = spec.queue
        self.spec = spec
        self.parent: Queue | None = None
        self.children: dict[str, Queue] = {}
        self.path: tuple[Queue, ...] = (self,)  # itself, then its ancestors
        self.limits: tuple[Queue, ...] = ()  # those of the path that have a limit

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
    started: bool = False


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
    tasks: dict[int, Task] = field(default_factory=dict)
    nodes: dict[Node, None] = field(default_factory=dict)  # those on which it still has tasks
    stop: facts.Stop | None = None
    killed_at: int = NEVER


@dataclass(slots=True, eq=False)
class Reservation:
    """It counts as a job that runs from `start` until `end`: for ever, where a time is missing."""

    job: Job
    announcement: facts.Reserve
    start_by: int | None
    start: int
    end: int
    plan: dict[Node, dict[str, int]]  # the tasks of each group
    ledgers: dict[Ledger, Vector]


@dataclass(slots=True, eq=False)
class Job:
    name: str
    uid: int
    queue: str  # by name, since the queue may not exist yet
    user: str | None
    shape: Shape
    runs: tuple[str, ...]  # of each group
    priority: int
    held: bool
    time_limit: int  # NEVER if it has none
    grace: int
    retries: int
    submitted: int
    waiting_since: int  # in the future while it backs off
    phase: Phase = Phase.WAITING
    cancelled: bool = False
    attempts: int = 0
    failures: int = 0
    back_offs: int = 0
    attempt: Attempt | None = None
    end: int = NEVER  # by when its tasks are certain to have been told to stop, or to have been killed
    reservation: Reservation | None = None

    def enter(self, phase: Phase) -> None:
        assert phase in LIFE_CYCLE[self.phase], f"{self.name} cannot go from {self.phase} to {phase}"
        self.phase = phase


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


@dataclass(slots=True)
class Changes:
    """What `apply` has touched since the indexes last looked. Dicts serve as sets with a fixed order."""

    jobs: dict[Job, None] = field(default_factory=dict)
    nodes: dict[Node, None] = field(default_factory=dict)  # described anew, cordoned, uncordoned or removed
    queues: dict[str, None] = field(default_factory=dict)
    losses: dict[Ledger, None] = field(default_factory=dict)  # these may have less room, now or later
    gains: dict[Ledger, None] = field(default_factory=dict)  # and these more
    policy: bool = False
    resources: bool = False  # a resource got a lane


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
        self.total: Vector = 0  # the size of all nodes
        self.nodes: dict[str, Node] = {}
        self.absent_nodes: OrderedDict[str, Node] = OrderedDict()
        default = Queue(facts.QueueSet(queue=DEFAULT_QUEUE, limit={}, weight=1000, order="backfill"))
        default.resize(self.lanes.limit({}))
        self.queues = {DEFAULT_QUEUE: default}
        self.jobs: dict[str, Job] = {}
        self.jobs_by_queue: Counter[str] = Counter()
        self.tasks: dict[int, Task] = {}
        self.holders: dict[Job, None] = {}
        self.finished: deque[FinishedJob] = deque(maxlen=finished_remembered)
        self.ids: set[str] = set()
        self.ids_by_age: deque[str] = deque()
        self.changes = Changes()

    def find(self, name: str) -> Job | FinishedJob | None:
        """The job that has this name, or else the last that had it."""
        return self.jobs.get(name) or next((job for job in reversed(self.finished) if job.name == name), None)
