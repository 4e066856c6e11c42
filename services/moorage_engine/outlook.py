"""The room that one job may count on from a given start, beside the reservations that bind it."""

from heapq import heappop, heappush
from typing import NamedTuple

from moorage_engine.accounting import NEVER, Ledger
from moorage_engine.outranking import outranks
from moorage_engine.state import Job, Reservation
from moorage_engine.vectors import Vector, greatest, least


class Standing(NamedTuple):
    """What a holder has to set against open-ended reservations. Lower is earlier."""

    made: list[int]
    promised: list[int] | None  # when it was given its `start_by`


def standing_of(job: Job) -> Standing | None:
    if job.reservation is None:
        return None
    announcement = job.reservation.announcement
    return Standing(announcement.made, None if announcement.start_by is None else announcement.placed)


def binds(reservation: Reservation, job: Job, standing: Standing | None) -> bool:
    if reservation.job is job or outranks(job, reservation.job):
        return False
    if reservation.start_by is not None or standing is None:
        return True
    # An open-ended reservation does not bind an older holder, or each could wait for the other. Nor may it move onto
    # room that was promised before it came there.
    made, placed = reservation.announcement.made, reservation.announcement.placed
    return made < standing.made and (standing.promised is None or placed < standing.promised)


class Outlook:
    __slots__ = ("job", "last_check", "now", "released", "reserved", "standing", "start", "taking_over")

    def __init__(self, job: Job, standing: Standing | None, now: int, taking_over: Job | None = None) -> None:
        self.job = job
        self.standing = standing
        self.now = now
        self.taking_over = taking_over  # the holder whose reservation the job's would replace
        self.start: int | None = None  # None: at once, into room that is really free
        self.released: dict[Ledger, Vector] = {}  # what is certain to be free by `start`
        self.reserved = False  # whether any room looked at so far was lessened by a reservation
        self.last_check = -1  # the latest start of such a reservation

    def room(self, ledger: Ledger) -> Vector:
        """What stays free for as long as the job would run."""
        room = ledger.free + self.released.get(ledger, 0) if self.released else ledger.free
        if not ledger.reserved:
            return room
        end = min((self.now if self.start is None else self.start) + self.job.time_limit, NEVER)
        bound = self._until(end, ledger, room)
        own = self.job.reservation
        if (
            self.start is None
            and own
            and own.start_by is not None
            and own.start_by <= self.now
            and own in ledger.reserved
        ):
            # A holder that a slow stop has made late would run into later reservations, and must still go first. That
            # covers only what it reserved: beyond it, it would break their promises for no reason.
            return greatest(bound, least(self._until(own.start_by + 1, ledger, room), ledger.reserved[own]))
        return bound

    def _until(self, end: int, ledger: Ledger, room: Vector) -> Vector:
        start = self.start
        ahead: set[Reservation] = set()
        for reservation, vector in ledger.reserved.items():
            if reservation.start >= end or reservation.job is self.taking_over:
                continue
            if not binds(reservation, self.job, self.standing):
                continue
            if reservation.start_by is not None and (start is None or reservation.start >= start):
                ahead.add(reservation)
            elif start is None or reservation.end > start:
                room -= vector
                self.reserved = True
        return least(room, self._left_beside(ahead, ledger)) if ahead else room

    def _left_beside(self, ahead: set[Reservation], ledger: Ledger) -> Vector:
        """The least that is left when one of these starts, beside all others that would be running then."""
        self.reserved = True
        others = [other for other in ledger.reserved if other.job is not self.job and other.job is not self.taking_over]
        open_ended = [other for other in others if other.start_by is None]
        running: list[tuple[int, Vector]] = []
        taken, lowest = 0, None
        for reservation in sorted(others, key=lambda other: (other.start, other in ahead))[len(open_ended) :]:
            while running and running[0][0] <= reservation.start:
                taken -= heappop(running)[1]
            heappush(running, (reservation.end, ledger.reserved[reservation]))
            taken += ledger.reserved[reservation]
            if reservation in ahead:
                left = ledger.free + ledger.freed_for[reservation] - taken
                for other in open_ended:
                    holder = reservation.job
                    if binds(other, self.job, self.standing) or binds(other, holder, standing_of(holder)):
                        left -= ledger.reserved[other]
                lowest = left if lowest is None else least(lowest, left)
                self.last_check = max(self.last_check, reservation.start)
        assert lowest is not None
        return lowest
