"""The room that one job may count on from a given start, beside the reservations that bind it."""

from heapq import heappop, heappush

from moorage_engine.accounting import NEVER, Ledger
from moorage_engine.outranking import outranks
from moorage_engine.state import Job, Node, Reservation
from moorage_engine.vectors import Vector, least


def binds(reservation: Reservation, job: Job, age: list[int] | None) -> bool:
    """`age` is that of the job's own reservation, or of the one that is being planned for it. Lower is older."""
    if reservation.job is job or outranks(job, reservation.job):
        return False
    # Without this, two open-ended holders could each wait for the other.
    return reservation.start_by is not None or age is None or reservation.announcement.made < age


class Outlook:
    __slots__ = ("age", "job", "last_check", "now", "released", "reserved", "start", "taking_over")

    def __init__(self, job: Job, age: list[int] | None, now: int, taking_over: Job | None = None) -> None:
        self.job = job
        self.age = age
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
        start = self.now if self.start is None else self.start
        end = min(start + self.job.time_limit, NEVER)
        ahead: list[Reservation] = []
        running: list[tuple[int, Vector]] = []
        for reservation, vector in ledger.reserved.items():
            if reservation.start >= end or not self._bound_by(reservation, ledger):
                continue
            if self.start is None or reservation.start > start:
                ahead.append(reservation)
            elif reservation.end > start:
                heappush(running, (reservation.end, vector))
        if not ahead and not running:
            return room
        self.reserved = True
        taken = sum([vector for _, vector in running])
        room -= taken
        # Room only shrinks where a reservation starts, so those are the only times to check.
        for reservation in sorted(ahead, key=_start_of):
            while running and running[0][0] <= reservation.start:
                taken -= heappop(running)[1]
            heappush(running, (reservation.end, ledger.reserved[reservation]))
            taken += ledger.reserved[reservation]
            room = least(room, ledger.free + ledger.freed_for[reservation] - taken)
            self.last_check = max(self.last_check, reservation.start)
        return room

    def _bound_by(self, reservation: Reservation, ledger: Ledger) -> bool:
        if reservation.job is self.taking_over or not binds(reservation, self.job, self.age):
            return False
        own = self.job.reservation
        if self.start is not None or own is None or own.start_by is None or own.start_by > self.now:
            return True
        # A holder that a slow stop has made late would run into the next reservation, and must still go first.
        return reservation.start <= own.start_by or (isinstance(ledger, Node) and ledger not in own.ledgers)


def _start_of(reservation: Reservation) -> int:
    return reservation.start
