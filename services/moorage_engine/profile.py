"""The reservations on one ledger that bind one job, in order of time."""

from __future__ import annotations

from bisect import bisect_right
from heapq import heappop, heappush
from itertools import accumulate
from typing import TYPE_CHECKING

from moorage_engine.accounting import Ledger
from moorage_engine.binding import binds, less_kept, standing_of
from moorage_engine.state import Reservation
from moorage_engine.vectors import Vector, least

if TYPE_CHECKING:
    from moorage_engine.outlook import Outlook


class Profile:
    """For a node or a limit, which must hold at every start. `firm_quota` has the variants for a quota."""

    __slots__ = ("_left", "_sums", "_window", "claims", "dated", "open", "open_ended", "starts")

    def __init__(self, ledger: Ledger, outlook: Outlook) -> None:
        self.open: list[Reservation] = []
        self.open_ended: Vector = 0  # their sum
        self.claims: list[Reservation] = []
        self.dated: list[tuple[int, Vector, Reservation]] = []  # with the end and the amount of each
        self.starts: list[int] = []
        self._left: list[Vector] = []  # at each of those starts, beside all that would be running then
        self._sums: tuple[list[Vector], list[int], list[Vector]] | None = None
        self._window: tuple[int, list[Vector], int, Vector | None] = (0, [], 0, None)
        dated: list[tuple[int, int, Reservation]] = []
        exempt: list[Reservation] = []
        for reservation, vector in ledger.reserved.items():
            if reservation.job is outlook.job or reservation.job is outlook.taking_over:
                continue
            bound = outlook.is_bound_by(reservation)
            if reservation.start_by is not None:
                if bound:  # One that does not bind the job gives way.
                    dated.append((reservation.start, reservation.job.uid, reservation))
            elif bound:
                self.open.append(reservation)
                self.open_ended += vector
            else:
                exempt.append(reservation)
        if dated:
            self._follow(ledger, outlook, sorted(dated), exempt)

    def at_start_of(self, holder: Reservation, left: Vector, others: list[Reservation], outlook: Outlook) -> Vector:
        """What bounds the job, if so much is left when a holder starts. `others` bind that holder, but not the job."""
        return left

    def at_own_start(self, left: Vector, outlook: Outlook) -> Vector:
        return left

    def once_stopped(self, left: Vector, outlook: Outlook) -> Vector:
        """Likewise, if so much is left beside the claims."""
        return left

    def _follow(
        self,
        ledger: Ledger,
        outlook: Outlook,
        dated: list[tuple[int, int, Reservation]],
        exempt: list[Reservation],
    ) -> None:
        running: list[tuple[int, int, Reservation]] = []
        taken = self.open_ended
        for start, uid, reservation in dated:
            while running and running[0][0] <= start:
                taken -= ledger.reserved[heappop(running)[2]]
            end = reservation.end_as_of(outlook.state.time)
            heappush(running, (end, uid, reservation))
            vector = ledger.reserved[reservation]
            taken += vector
            # What does not bind the job may still bind this holder.
            others = [other for other in exempt if binds(other, reservation.job, standing_of(reservation.job))]
            left = ledger.free + ledger.freed_at[start] + outlook.more_by(ledger, start) - taken
            left -= sum([ledger.reserved[other] for other in others])
            if outlook.meets_keep(ledger):
                holders = [*self.open, *others, *(entry[2] for entry in running)]
                left = less_kept(ledger, outlook.queue, left, outlook.freed_by(start), holders)
            self.starts.append(start)
            self._left.append(self.at_start_of(reservation, left, others, outlook))
            self.dated.append((end, vector, reservation))
            if reservation.claim:
                self.claims.append(reservation)

    def running_at(self, time: int) -> Vector:
        """The sum of those that have started by this time, and not ended."""
        if self._sums is None:
            spans = [(end, vector) for end, vector, _ in self.dated]
            by_end = sorted(spans)
            started, ended = ([0, *accumulate(vector for _, vector in each)] for each in (spans, by_end))
            self._sums = started, [end for end, _ in by_end], ended
        started, ends, ended = self._sums
        return started[bisect_right(self.starts, time)] - ended[bisect_right(ends, time)]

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
