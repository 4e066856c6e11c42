"""Queues that are awake, but so many and so alike that a pass asks them only as far as it must: see `crowding`."""

from bisect import bisect_left, insort
from typing import Any, NamedTuple

from moorage_engine.index.backlog import Backlog
from moorage_engine.index.demand import Demand
from moorage_engine.state import Queue

Member = tuple[Any, ...]  # a queue's first job, as `queue_order.ranked` has it


class Likeness(NamedTuple):
    """Of siblings whose waiting jobs all have one shape, of one task."""

    parent: Queue | None
    demand: Demand
    is_plain: bool  # whether the nodes' free room tells for them all whether their first jobs can start
    reserves: bool  # False of greedy queues
    holds: bool  # a reservation


class Crowds:
    __slots__ = ("_filed", "members")

    def __init__(self) -> None:
        self.members: dict[Likeness, list[Member]] = {}  # in queue order
        self._filed: dict[Backlog, tuple[Likeness, Member]] = {}

    def __contains__(self, backlog: object) -> bool:
        return backlog in self._filed

    def add(self, backlog: Backlog, likeness: Likeness, member: Member) -> None:
        insort(self.members.setdefault(likeness, []), member)
        self._filed[backlog] = likeness, member

    def discard(self, backlog: Backlog) -> None:
        if filed := self._filed.pop(backlog, None):
            likeness, member = filed
            members = self.members[likeness]
            del members[bisect_left(members, member)]
            if not members:
                del self.members[likeness]

    def disperse(self) -> dict[Backlog, None]:
        backlogs = dict.fromkeys(self._filed)
        self._filed, self.members = {}, {}
        return backlogs
