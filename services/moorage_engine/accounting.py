"""Accounting: who holds how much of a node or of a queue's limit, now and by reservation."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from moorage_engine.vectors import LaneSet, Vector

if TYPE_CHECKING:
    from moorage_engine.state import Holding, Reservation

NEVER = 2**62  # later than any time, and longer than any time limit


class Rank(NamedTuple):
    """All that decides who outranks the holder of a claim. A limit may have thousands of claims, but few ranks."""

    claim: bool
    queue: str
    priority: int
    lanes: LaneSet
    pinned: bool
    preemptible: bool


class Ledger:
    """Room of a given size. A task holds its part from the decision that starts it until its end is reported."""

    __slots__ = (
        *(
            "_starting_at",
            "by_rank",
            "claimed",
            "committed",
            "free",
            "freed_at",
            "held",
            "promised",
            "reserved",
            "size",
        ),
        *("stopping", "stops", "timed"),
    )

    def __init__(self) -> None:
        self.size: Vector = 0
        self.free: Vector = 0
        self.held: dict[Holding, Vector] = {}
        self.reserved: dict[Reservation, Vector] = {}
        self.by_rank: dict[Rank, dict[Reservation, None]] = {}
        self.promised: Vector = 0  # the sum of `reserved`
        self.claimed: Vector = 0
        self.committed: Vector = 0  # the usage that decides entitlement and shares: without stopping tasks, with claims
        # Running sums of `held`: what is certain to be freed at some time, and by the start of each reservation.
        self.timed: Vector = 0
        self.freed_at: dict[int, Vector] = {}
        self._starting_at: dict[int, int] = {}  # how many reservations
        # And what was told to stop: in all, and by when it is certain to be freed and to be killed.
        self.stopping: Vector = 0
        self.stops: dict[tuple[int, int], Vector] = {}

    @property
    def used(self) -> Vector:
        return self.size - self.free

    @property
    def has_open_ended(self) -> bool:
        return -1 in self._starting_at

    def resize(self, size: Vector) -> None:
        self.free += size - self.size
        self.size = size

    def charge(self, holding: Holding, vector: Vector) -> None:
        """Add to what it holds, or give back with a negative vector. Its times must not change in between."""
        self.free -= vector
        if held := self.held.get(holding, 0) + vector:
            self.held[holding] = held
        else:
            del self.held[holding]
        if holding.killed_at == NEVER:
            self.committed += vector
        if holding.end == NEVER:
            return
        self.timed += vector
        for time in self.freed_at:
            if holding.end <= time:
                self.freed_at[time] += vector
        if holding.killed_at != NEVER:
            self.stopping += vector
            times = holding.end, holding.killed_at
            if stopping := self.stops.pop(times, 0) + vector:
                self.stops[times] = stopping

    def claim(self, vector: Vector) -> None:
        self.claimed += vector
        self.committed += vector

    def reserve(self, reservation: Reservation, vector: Vector) -> None:
        start = reservation.start
        self.reserved[reservation] = vector
        self.promised += vector
        self.by_rank.setdefault(reservation.rank, {})[reservation] = None
        if start not in self.freed_at:
            self.freed_at[start] = 0 if reservation.start_by is None else self.freed_by(start)
        self._starting_at[start] = self._starting_at.get(start, 0) + 1

    def unreserve(self, reservation: Reservation) -> None:
        start, rank = reservation.start, reservation.rank
        self.promised -= self.reserved.pop(reservation)
        del self.by_rank[rank][reservation]
        if not self.by_rank[rank]:
            del self.by_rank[rank]
        self._starting_at[start] -= 1
        if not self._starting_at[start]:
            del self._starting_at[start], self.freed_at[start]

    def freed_by(self, time: int) -> Vector:
        return sum([vector for holding, vector in self.held.items() if holding.end <= time]) if self.timed else 0

    def without_claims(self) -> Iterator[Reservation]:
        return (one for rank, reservations in self.by_rank.items() if not rank.claim for one in reservations)
