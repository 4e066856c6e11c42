"""What an explanation is made of. These classes are its JSON, field for field; `moorage_views` adds the words.

As in `facts`, times are milliseconds and amounts thousandths. A list of names is cut short, and has a count beside it.
"""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import ClassVar

from moorage_engine.facts import Amounts, Figures, Millionths, Thousandths

TASK_SLOTS = "task slots"  # what a node with as many tasks as it may have is short of; no resource can have this name


@dataclass(slots=True, kw_only=True)
class Blocker:
    kind: ClassVar[str]


@dataclass(slots=True, kw_only=True)
class Pause(Blocker):
    """Room plays no part: the job is held, waits for a time, or is done growing. The cause is the reason."""

    kind = "pause"
    cause: str
    until: Thousandths | None = None


@dataclass(slots=True, kw_only=True)
class WrongQueue(Blocker):
    kind = "queue"
    cause: str
    queue: str
    leaves: list[str]  # below it
    leaf_count: int


@dataclass(slots=True, kw_only=True)
class BrokenTerm(Blocker):
    kind = "term"
    cause: str
    message: str  # as a rejection would have it


@dataclass(slots=True, kw_only=True)
class MissingNode(Blocker):
    kind = "node"
    node: str
    cause: str  # unknown, removed or lease_ended


@dataclass(slots=True, kw_only=True)
class MissingResource(Blocker):
    kind = "resource"
    resource: str


@dataclass(slots=True, kw_only=True)
class Limit(Blocker):
    """The amounts are of the resources that are short."""

    kind = "limit"
    setting: str  # limit, user_limit, quota, or cluster for the size of all nodes
    queue: str | None = None
    user: str | None = None
    limit: Amounts
    usage: Amounts | None = None  # None: it could not hold the job even if empty
    ask: Amounts
    kept: Amounts  # idle, and kept by other queues
    reserved: bool = False  # whether it is only short beside reservations


@dataclass(slots=True, kw_only=True)
class Keep(Blocker):
    kind = "keep"
    queue: str
    keep: Amounts
    usage: Amounts


class NodeCause(StrEnum):
    """In the order in which a node is checked. It counts for the first that it fails."""

    FLAVOR = "flavor"
    SELECTOR = "selector"
    TAINT = "taint"
    WHOLE_GPUS = "whole_gpus"  # it takes no part of one
    NO_DOMAIN = "no_domain"  # it lacks the label of a required topology
    OTHER_DOMAIN = "other_domain"  # than the one that the job runs in
    TOO_SMALL = "too_small"
    BAD_DEVICES = "bad_devices"  # without them it would be large enough
    CORDONED = "cordoned"
    LEASE_ENDED = "lease_ended"
    TOO_LITTLE_FREE = "too_little_free"
    NO_DEVICE = "no_device"  # enough GPU is free in sum
    RESERVED = "reserved"
    HAS_ROOM = "has_room"


@dataclass(slots=True, kw_only=True)
class NodeCount:
    cause: NodeCause
    count: int = 0
    nodes: list[str] = field(default_factory=list)
    label: str | None = None
    values: list[str] | None = None
    taint: str | None = None
    resource: str | None = None
    # Of that resource on any of them: in all if too small, on good devices, free, or free so that one task can have it.
    most: Thousandths | None = None
    reserved_for: list[str] | None = None
    flavors: list[str] | None = None  # that would do
    domain: dict[str, str | None] | None = None  # that would do
    whole: bool | None = None  # whether a task takes whole devices
    in_sum: Thousandths | None = None  # the most GPU that is free on any of them


@dataclass(slots=True, kw_only=True)
class Roomiest:
    """The domain with room for the most tasks, of so many with a node that the group could use."""

    domain: dict[str, str | None]
    room_for: int
    reserved_room_for: int
    nodes: list[str]
    node_count: int
    domain_count: int


@dataclass(slots=True, kw_only=True)
class BadDevices:
    count: int
    nodes: dict[str, list[int]]
    node_count: int


@dataclass(slots=True, kw_only=True)
class Nodes(Blocker):
    """How the nodes stand for one group."""

    kind = "nodes"
    group: str
    ask: Amounts  # of one task
    tasks: int
    if_empty: bool  # whether the nodes were judged by their size
    room_for: int  # so many tasks
    reserved_room_for: int  # and so many more, were it not for reservations
    together: bool = False  # it fits by itself, but not beside the job's other groups
    node_count: int
    causes: list[NodeCount]
    roomiest: Roomiest | None = None  # with a required topology
    room_in_sum_for: int | None = None  # tasks, if a node's GPUs were not counted by device; None if no more
    bad_devices: BadDevices | None = None  # on the nodes that it could use, or could but for them


@dataclass(slots=True, kw_only=True)
class OtherJob(Blocker):
    job: str
    uid: int
    queue: str
    user: str | None
    priority: int


@dataclass(slots=True, kw_only=True)
class Ahead(OtherJob):
    kind = "ahead"
    reason: str  # why it waits


@dataclass(slots=True, kw_only=True)
class Reserved(OtherJob):
    kind = "reservation"
    size: Amounts
    nodes: list[str]
    node_count: int
    start_by: Thousandths | None
    claim: bool
    required_node: str | None = None


class Protection(StrEnum):
    """Why the job does not evict a holder."""

    STOPPING = "stopping"  # there is no need
    NONE = "none"  # it may; `Eviction` says why it does not
    REQUIRED_NODE = "required_node"
    NOT_PREEMPTIBLE = "not_preemptible"
    PRIORITY = "priority"
    PREEMPT_NEVER = "preempt_never"
    DISPLACED = "displaced"
    NOT_ENTITLED = "not_entitled"
    ENTITLED = "entitled"
    ENTITLED_AT_MINIMUM = "entitled_at_minimum"
    RECLAIM_NEVER = "reclaim_never"
    RECLAIM_PRIORITY = "reclaim_priority"
    EVEN_SHARE = "even_share"  # under rebalance
    MIN_RUNTIME = "min_runtime"
    WENT_FIRST = "went_first"  # into room that the job has claimed
    GROWTH = "growth"  # which evicts nobody


@dataclass(slots=True, kw_only=True)
class Holder(OtherJob):
    """It holds room that the job lacks."""

    kind = "holder"
    holds: Amounts  # of that room
    nodes: list[str]
    node_count: int
    ends_by: Thousandths | None  # by its time limit, or its grace
    protection: Protection
    alike: int  # the position in `Findings.holders` of all that have its protection
    safe_until: Thousandths | None = None  # by min_runtime
    spare: int  # its tasks above its minimum, if it is elastic
    shrinkable: bool  # whether the job may take some of those
    for_: str | None = None  # the job for which it was evicted
    for_uid: int | None = None


@dataclass(slots=True, kw_only=True)
class Holders:
    """All holders that have one protection."""

    protection: Protection
    shrinkable: bool
    count: int
    holds: Amounts
    jobs: list[str]
    queues: list[str]
    queue_count: int
    spare: int
    lowest_priority: int
    highest_priority: int
    first_end: Thousandths | None  # None: none of them has a time limit
    evicted_for: list[str]
    until: Thousandths | None = None  # when the first is no longer safe, or the last is killed
    figures: Figures | None = None  # the job's at its side if it is not entitled, else theirs where they are
    share_with_job: Millionths | None = None  # of the job's side, where rebalancing stops at an even share


class Eviction(StrEnum):
    """Why nobody is evicted or shrunk, though some may be."""

    PARKED = "parked"
    NOT_FIRST = "not_first"
    OVERDUE = "overdue"
    TOO_LITTLE_ON_NODES = "too_little_on_nodes"
    TOO_LITTLE_UNDER_LIMITS = "too_little_under_limits"
    RESERVED = "reserved"
    NOT_ALL_AT_ONCE = "not_all_at_once"


@dataclass(slots=True, kw_only=True)
class Share:
    queue: str
    share: Millionths
    past_share: Millionths


@dataclass(slots=True, kw_only=True)
class Place:
    """Among the jobs of its queue that are not parked, held or backing off; or among those that require its node."""

    position: int
    of: int
    order: str  # the queue's, or required_node
    first: str
    first_uid: int
    shortest_first: bool = False  # whether those behind the first are tried by their time limits
    tried_as: int | None = None  # its position in that order
    # Under usage_half_life: by what its queue, and those above it that have siblings, take their turns.
    usage_half_life: Thousandths | None = None
    shares: list[Share] | None = None


class Prospect(StrEnum):
    # With a reservation
    CLAIM = "claim"
    GUARANTEED = "guaranteed"
    OPEN_ENDED = "open_ended"
    # Without
    GREEDY = "greedy"
    NOT_FIRST = "not_first"
    TOO_EARLY = "too_early"
    DUE = "due"
    NODES_REQUIRED = "nodes_required"


@dataclass(slots=True, kw_only=True)
class Promise:
    prospect: Prospect
    start_by: Thousandths | None = None
    nodes: list[str] | None = None
    node_count: int | None = None
    reserves_at: Thousandths | None = None
    by_fair_share: bool = False  # whether a queue that has used less can pass its reservation


@dataclass(slots=True, kw_only=True)
class Findings:
    """Why a job does not start, or does not grow, with its groups on these flavors."""

    reason: str
    flavors: dict[str, str] = field(default_factory=dict)  # of the groups that are bound to one; empty text for none
    blocked_by: list[Blocker] = field(default_factory=list)
    omitted: dict[str, int] = field(default_factory=dict)  # how many more there are of each kind
    holders: list[Holders] = field(default_factory=list)
    eviction: Eviction | None = None
    also_no_room: bool = False  # whether the nodes would stop it too
    fits_until: Thousandths | None = None  # it could start now if its time limit ended by then


@dataclass(slots=True, kw_only=True)
class Wait(Findings):
    """Its own findings are those on the flavors that the job's reason is about, but `fits_until` is that of any."""

    other_flavors: list[Findings] = field(default_factory=list)
    other_flavors_omitted: int = 0
    place: Place | None = None
    promise: Promise | None = None
