"""Where a task might start if all that its job could take were taken, and by when it would have to end.

These are upper bounds on `Outlook.on` and `Trial.on`. They depend only on how far a job reaches, so the jobs of many
queues share them, and they are worked out again only for the nodes that change.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from moorage_engine.accounting import NEVER
from moorage_engine.index.demand import Part
from moorage_engine.index.exposure import Exposure, Fork, Forks, Stake
from moorage_engine.index.pools import Pool
from moorage_engine.index.recent import Recent
from moorage_engine.index.tenants import NOBODY
from moorage_engine.state import Node, Reservation
from moorage_engine.vectors import Ask, Vector

_STARTS_CHECKED = 8  # of the reservations on a node
_PARTS_KEPT = 512  # in a layer
_FEW_NEWS = 32  # They cost about as much as a look through a pool's shelf.


class Reach(NamedTuple):
    """What a job could do to those that are exposed at one fork, each up to a priority of theirs."""

    fork: Fork
    evicts: int
    shrinks: int
    outranks: int
    holds: bool = False  # whether it is the holder of that queue's reservation


class _Room(NamedTuple):
    described: object  # all that decides which pools its node is in
    at_once: Vector
    later: list[tuple[int, Vector]]  # at the starts of reservations, in order


class Openings:
    """For one group."""

    __slots__ = ("ends", "latest", "seen")

    def __init__(self) -> None:
        self.ends: dict[Node, list[int]] = {}  # by when each of its tasks there would have to end, the latest last
        self.latest = 0
        self.seen = 0


class Layer:
    """The nodes where a reach makes a difference, beside the reaches of the layers above it."""

    def __init__(self, exposure: Exposure, reaches: tuple[Reach, ...]) -> None:
        """The lowest reach comes first."""
        self._exposure = exposure
        self._reaches = reaches
        self._changed = _changes_for(reaches[0], exposure) if reaches else exposure.changed
        self._seen = 0
        self._rooms: dict[Node, _Room] = {}
        self._new_rooms = Recent()
        self._openings: dict[tuple[Ask, Pool, int], Openings] = {}

    def is_empty(self) -> bool:
        if self._seen != self._changed.count:
            self._catch_up()
        return not self._rooms

    def openings_for(self, part: Part) -> Openings:
        key = part.group.ask, part.pool, part.count
        if (openings := self._openings.get(key)) is None:
            if len(self._openings) >= _PARTS_KEPT:
                self._openings.clear()
            openings = self._openings[key] = Openings()
        if self._seen != self._changed.count:
            self._catch_up()
        if news := self._new_rooms.count - openings.seen:
            if not openings.seen or self._is_cheaper_anew(openings, news):
                openings.ends, openings.latest = {}, 0
                self._update(openings, part, self._candidates(part))
            else:
                self._update(openings, part, self._new_rooms.since(openings.seen))
        return openings

    def _candidates(self, part: Part) -> Iterable[Node]:
        return self._rooms

    def _is_cheaper_anew(self, openings: Openings, news: int) -> bool:
        return news > len(self._rooms)

    def _update(self, openings: Openings, part: Part, nodes: Iterable[Node]) -> None:
        ask, ends, rooms, differs = part.group.ask, openings.ends, self._rooms, False
        for node in nodes:
            room = rooms.get(node)
            if room and ask.fits(room.at_once) and node in part.pool.by_size:
                ends[node], differs = _ends_in(room, ask, part.count), True
            elif node in ends:
                del ends[node]
                differs = True
        if differs:
            openings.latest = max([each[-1] for each in ends.values()], default=0)
        openings.seen = self._new_rooms.count

    def _catch_up(self) -> None:
        for node in self._changed.since(self._seen):
            room = self._room_on(node) if node.present and not node.required_by and self._matters_on(node) else None
            if room != self._rooms.get(node):
                self._new_rooms.note(node)
                if room:
                    self._rooms[node] = room
                else:
                    del self._rooms[node]
        self._seen = self._changed.count

    def _matters_on(self, node: Node) -> bool:
        stakes, (fork, evicts, shrinks, _, _) = self._exposure.on[node], self._reaches[0]
        for job, forks, whole, spare in stakes.jobs:
            if fork in forks and ((whole and job.priority <= evicts) or (spare and job.priority <= shrinks)):
                return True
        return any(_is_passed(one, forks, self._reaches[:1]) for one, forks in stakes.reservations.items())

    def _binds(self, reservation: Reservation, forks: Forks) -> bool:
        if not reservation.claim and self._exposure.state.policy.usage_half_life:
            return False
        return not _is_passed(reservation, forks, self._reaches)

    def _room_on(self, node: Node) -> _Room:
        stakes, described = self._exposure.on[node], (node.spec, node.cordon)
        gone = [(stake.job.end, taken) for stake in stakes.jobs if (taken := taken_of(stake, self._reaches))]
        at_once = node.free + node.stopping + sum([vector for _, vector in gone])
        if not stakes.reservations:
            return _Room(described, at_once, [])
        gone += [(end, vector) for (end, _), vector in node.stops.items()]
        binding = [(one, node.reserved[one]) for one, forks in stakes.reservations.items() if self._binds(one, forks)]
        later = []
        for start in sorted([one.start for one, _ in binding if one.start >= 0 and not one.claim])[:_STARTS_CHECKED]:
            freed = node.freed_at[start] + sum([vector for end, vector in gone if end > start])
            running = sum([vector for one, vector in binding if one.start <= start < one.end])
            later.append((start, node.free + freed - running))
        return _Room(described, at_once - sum([vector for one, vector in binding if one.claim or one.start < 0]), later)


class Ground(Layer):
    """All nodes, for a job that reaches nobody."""

    def __init__(self, exposure: Exposure, clearing: dict[Node, None]) -> None:
        super().__init__(exposure, ())
        self._clearing = clearing

    def _candidates(self, part: Part) -> Iterable[Node]:
        return chain(part.pool.by_free.fitting(part.group.ask), self._clearing)

    def _is_cheaper_anew(self, openings: Openings, news: int) -> bool:
        return news > _FEW_NEWS + len(openings.ends) + len(self._clearing)

    def _matters_on(self, node: Node) -> bool:
        return True


def _changes_for(reach: Reach, exposure: Exposure) -> Recent:
    return (exposure.changed_mildly_at if reach.evicts == NOBODY else exposure.changed_at)[reach.fork]


def taken_of(stake: Stake, reaches: Iterable[Reach]) -> Vector:
    taken, priority = 0, stake.job.priority
    for reach in reaches:
        if reach.fork in stake.forks:
            if priority <= reach.evicts and stake.whole:
                return stake.whole
            if priority <= reach.shrinks:
                taken = stake.spare
    return taken


def _is_passed(reservation: Reservation, forks: Forks, reaches: Iterable[Reach]) -> bool:
    for fork, _, _, outranks, holds in reaches:
        if fork in forks and (reservation.job.priority <= outranks or (holds and not reservation.claim)):
            return True
    return False


def _ends_in(room: _Room, ask: Ask, most: int) -> list[int]:
    ends: list[int] = []
    tasks = ask.times(room.at_once, most)
    for start, left in room.later:
        fewer = tasks and ask.times(left, tasks)
        ends += [start] * (tasks - fewer)
        tasks = fewer
    return ends + [NEVER] * tasks
