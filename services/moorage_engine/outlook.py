"""The room that one job may count on from a given start, beside the reservations that bind it."""

from bisect import bisect_left, bisect_right
from heapq import heappop, heappush
from itertools import accumulate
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
    """It holds only while the state does not change."""

    __slots__ = ("_profiles", "job", "last_check", "now", "released", "reserved", "standing", "start", "taking_over")

    def __init__(self, job: Job, standing: Standing | None, now: int, taking_over: Job | None = None) -> None:
        self.job = job
        self.standing = standing
        self.now = now
        self.taking_over = taking_over  # the holder whose reservation the job's would replace
        self.start: int | None = None  # None: at once, into room that is really free
        self.released: dict[Ledger, Vector] = {}  # what is certain to be free by `start`
        self.reserved = False  # whether any room looked at so far was lessened by a reservation
        self.last_check = -1  # the latest start of such a reservation
        self._profiles: dict[Ledger, _Profile] = {}

    def room(self, ledger: Ledger) -> Vector:
        """What stays free for as long as the job would run."""
        room = ledger.free + self.released.get(ledger, 0) if self.released else ledger.free
        own = self.job.reservation
        if not ledger.reserved or (len(ledger.reserved) == 1 and own in ledger.reserved):
            return room
        profile = self._profiles.get(ledger) or self._profiles.setdefault(ledger, _Profile(ledger, self))
        end = min((self.now if self.start is None else self.start) + self.job.time_limit, NEVER)
        bound = self._until(end, profile, room)
        if self.start is None and own in ledger.reserved and 0 <= own.start <= self.now:
            # A holder that a slow stop has made late would run into later reservations, and must still go first. That
            # covers only what it reserved: beyond it, it would break their promises for no reason.
            return greatest(bound, least(self._until(own.start + 1, profile, room), ledger.reserved[own]))
        return bound

    def _until(self, end: int, profile: "_Profile", room: Vector) -> Vector:
        """Room only shrinks where a reservation starts, so those are the only later times to check."""
        first = 0 if self.start is None else bisect_left(profile.starts, self.start)
        last = bisect_left(profile.starts, end)
        taken = profile.open_ended + (profile.running_at(self.start) if self.start is not None and first else 0)
        if first == last:
            self.reserved = self.reserved or bool(taken)
            return room - taken
        self.reserved = True
        self.last_check = max(self.last_check, profile.starts[last - 1])
        return least(room - taken, profile.least_left(first, last))


class _Profile:
    """The reservations on one ledger that bind one job, in order of time."""

    __slots__ = ("_binding", "_left", "_sums", "_window", "open_ended", "starts")

    def __init__(self, ledger: Ledger, outlook: Outlook) -> None:
        self.open_ended: Vector = 0
        self.starts: list[int] = []
        self._left: list[Vector] = []  # at each of those starts, beside all that would be running then
        self._binding: list[tuple[int, Vector]] = []  # the end and the amount of each
        self._sums: tuple[list[Vector], list[int], list[Vector]] | None = None
        self._window: tuple[int, list[Vector], int, Vector | None] = (0, [], 0, None)
        dated: list[tuple[int, bool, int, Reservation]] = []
        exempt: list[Reservation] = []
        for reservation, vector in ledger.reserved.items():
            if reservation.job is outlook.job or reservation.job is outlook.taking_over:
                continue
            bound = binds(reservation, outlook.job, outlook.standing)
            if reservation.start_by is not None:
                dated.append((reservation.start, bound, reservation.job.uid, reservation))
            elif bound:
                self.open_ended += vector
            else:
                exempt.append(reservation)
        running: list[tuple[int, Vector]] = []
        taken = self.open_ended
        for start, bound, _, reservation in sorted(dated):
            while running and running[0][0] <= start:
                taken -= heappop(running)[1]
            span = (reservation.end, ledger.reserved[reservation])
            heappush(running, span)
            taken += span[1]
            if bound:
                left = ledger.free + ledger.freed_for[reservation] - taken
                for other in exempt:  # What does not bind the job may still bind this holder.
                    if binds(other, reservation.job, standing_of(reservation.job)):
                        left -= ledger.reserved[other]
                self.starts.append(start)
                self._left.append(left)
                self._binding.append(span)

    def running_at(self, time: int) -> Vector:
        """The sum of those that have started before this time, and not ended."""
        if self._sums is None:
            by_end = sorted(self._binding)
            started, ended = ([0, *accumulate(vector for _, vector in spans)] for spans in (self._binding, by_end))
            self._sums = started, [end for end, _ in by_end], ended
        started, ends, ended = self._sums
        return started[bisect_left(self.starts, time)] - ended[bisect_right(ends, time)]

    def least_left(self, first: int, last: int) -> Vector:
        """The least of `_left[first:last]`. A search slides this window forward, at a constant cost for each move.

        The window is kept as a head, with the least from each place to the head's end, and the least of its tail.
        """
        if last - first == 1:
            return self._left[first]
        head_start, head, end, tail = self._window
        if not head_start <= first < head_start + len(head) or last < end:
            head_start, head, end, tail = first, [*accumulate(self._left[first:last][::-1], least)][::-1], last, None
        for left in self._left[end:last]:
            tail = left if tail is None else least(tail, left)
        self._window = head_start, head, last, tail
        return head[first - head_start] if tail is None else least(head[first - head_start], tail)
