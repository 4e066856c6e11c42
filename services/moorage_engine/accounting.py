"""Accounting: who holds how much of a node or of a queue's limit, now and by reservation."""

from __future__ import annotations

from typing import TYPE_CHECKING

from moorage_engine.vectors import Vector

if TYPE_CHECKING:
    from moorage_engine.state import Holding, Reservation

NEVER = 2**62  # later than any time, and longer than any time limit


class Ledger:
    """Room of a given size. A task holds its part from the decision that starts it until its end is reported."""

    __slots__ = ("claimed", "free", "freed_for", "held", "reserved", "size", "stopping", "timed", "told_to_stop")

    def __init__(self) -> None:
        self.size: Vector = 0
        self.free: Vector = 0
        self.held: dict[Holding, Vector] = {}
        self.reserved: dict[Reservation, Vector] = {}
        # Running sums of `held`: what is certain to be freed at some time, and by the start of each reservation.
        self.timed: Vector = 0
        self.freed_for: dict[Reservation, Vector] = {}
        self.told_to_stop: dict[Holding, None] = {}
        self.stopping: Vector = 0  # what those hold
        self.claimed: Vector = 0

    @property
    def used(self) -> Vector:
        return self.size - self.free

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
        if holding.end == NEVER:
            return
        self.timed += vector
        for reservation in self.freed_for:
            if holding.end <= reservation.start:
                self.freed_for[reservation] += vector
        if holding.killed_at != NEVER:
            self.stopping += vector
            if held:
                self.told_to_stop[holding] = None
            else:
                del self.told_to_stop[holding]

    def reserve(self, reservation: Reservation, vector: Vector) -> None:
        self.reserved[reservation] = vector
        self.freed_for[reservation] = 0 if reservation.start_by is None else self.freed_by(reservation.start)

    def unreserve(self, reservation: Reservation) -> None:
        del self.reserved[reservation], self.freed_for[reservation]

    def freed_by(self, time: int) -> Vector:
        return sum([vector for holding, vector in self.held.items() if holding.end <= time]) if self.timed else 0
