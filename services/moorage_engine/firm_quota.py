"""The quota as a limit. It bounds only the start of a *firm* job, which is one that is not preemptible.

So where a limit must hold at every start, the quota must hold at a firm job's own, and at any start that has to leave
a firm holder what it reserved.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING

from moorage_engine.accounting import Ledger
from moorage_engine.binding import binds, standing_of
from moorage_engine.profile import Profile
from moorage_engine.state import Job, Reservation
from moorage_engine.vectors import Ask, LaneSet, Vector, ask_for, where

if TYPE_CHECKING:
    from moorage_engine.outlook import Outlook


def has_firm_holders(quota: Ledger, beside: Job) -> bool:
    for rank, ones in quota.by_rank.items():
        if not rank.preemptible and (len(ones) > 1 or beside.reservation not in ones):
            return True
    return False


def need_of(reservation: Reservation, quota: Ledger) -> Ask:
    """What must fit the quota at the holder's start. One that may borrow must still leave open-ended holders theirs."""
    job = reservation.job
    if not job.preemptible:
        return reservation.size.shape.least.ask if job.elastic else reservation.size.ask
    standing = standing_of(job)
    open_ended = (one for one in quota.reserved if one.start_by is None) if quota.has_open_ended else ()
    return ask_for(
        where(_lanes(one for one in open_ended if binds(one, job, standing)), reservation.size.ask.vector, 0)
    )


def _lanes(holders: Iterable[Reservation]) -> LaneSet:
    return reduce(or_, (one.size.ask.lanes for one in holders if not one.job.preemptible), 0)


class ForItself(Profile):
    """What a firm job may have of the quota."""

    __slots__ = ()

    def at_start_of(self, holder: Reservation, left: Vector, others: list[Reservation], outlook: Outlook) -> Vector:
        needs_none = holder.job.preemptible and not holder.claim and outlook.starts_before(holder.start)
        return outlook.state.lanes.plenty if needs_none else left


class BesideFirmHolders(Profile):
    """What any job may add to the queue's usage. Once a firm holder has started, its resources may be borrowed."""

    __slots__ = ("_due", "_due_at")

    def __init__(self, ledger: Ledger, outlook: Outlook) -> None:
        self._due: LaneSet = 0
        self._due_at = -1
        super().__init__(ledger, outlook)

    def at_start_of(self, holder: Reservation, left: Vector, others: list[Reservation], outlook: Outlook) -> Vector:
        self._due = _lanes([holder]) | (self._due if holder.start == self._due_at else 0)
        self._due_at = holder.start
        return where(self._due | _lanes([*self.open, *others]), left, outlook.state.lanes.plenty)

    def at_own_start(self, left: Vector, outlook: Outlook) -> Vector:
        now = outlook.state.time
        overdue = [one for _, _, one in self.dated if one.start < now] if outlook.start == now else []
        return where(_lanes([*self.open, *overdue]), left, outlook.state.lanes.plenty)

    def once_stopped(self, left: Vector, outlook: Outlook) -> Vector:
        start, now = outlook.start, outlook.state.time
        unmet = [one for one in self.claims if start is None or start <= max(one.start, now)]
        return where(_lanes([*self.open, *unmet]), left, outlook.state.lanes.plenty)
