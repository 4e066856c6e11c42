"""The room that a job may have, beside tasks and reservations.

Where the rules leave a choice, `Room(sure=True)` takes the one that is worst for the job, and proves that it fits.
`Room(sure=False)` takes the best, and proves that it does not.
"""

from math import inf
from typing import NamedTuple

from tests.engine.checker import hardware, limits, placing
from tests.engine.checker.binding import binds


class _Instant(NamedTuple):
    """What would be there beside the job at some time."""

    tasks: list
    holds: list


class Room:
    def __init__(self, scene, job, counts, *, sure, gone=None, start_by=None):
        """`counts` are the tasks to be added. With `gone`, the job waits for those and for all that are stopping."""
        self.scene, self.books, self.job, self.counts, self.sure = scene, scene.books, job, counts, sure
        self.amounts = job.amounts(counts)
        self.growing = scene.live_of(job)
        others = [hold for hold in scene.holds.values() if hold.job is not job]
        verdicts = [(hold, binds(scene, hold, job, self.amounts, bool(gone))) for hold in others]
        verdicts = [(hold, True if self.growing and hold.claim else bound) for hold, bound in verdicts]
        self.holds = [hold for hold, bound in verdicts if bound or (sure and bound is None)]
        # What does not bind the job may bind a holder whose promise the job must respect.
        self.passed_over = [hold for hold in others if sure and hold.start_by is None and hold not in self.holds]
        required = [hold for hold in others if hold.job.required_node and (self.growing or not job.required_node)]
        self.closed = {node for hold in required for node in hold.nodes}
        self.staying = [task for task in scene.live if task not in gone] if gone else scene.live
        self.present = scene.tasks if gone is None else self.staying
        self.is_at_once = gone is None
        self.start = scene.now if start_by is None else start_by
        self.instants = list(self._instants(self.start))

    def _instants(self, start):
        scene, sure, own = self.scene, self.sure, self.scene.holds.get(self.job)
        first, end = scene.now if sure else start, start + self.job.time_limit
        if self.growing:
            end = self.growing[0].end if sure else self.growing[0].promised_end
        elif own and own.start_by is not None and not sure and start == scene.now:
            end = min(end, own.start_by + self.job.time_limit)
        claims = self._claims()
        endless = [hold for hold in self.holds if hold.start_by is None or (sure and hold.job.required_node)]
        timed = [hold for hold in self.holds if hold.start_by is not None and hold not in endless]
        yield _Instant(self.present, [])
        if claims:
            yield _Instant(self.staying, claims)
        if sure and endless:
            yield _Instant(self.present, endless + [hold for hold in claims if hold not in endless])
        elif endless:
            yield from (_Instant(self.present, [hold]) for hold in endless)
        for hold in timed:
            if hold.start_by < end and (sure or self.is_at_once or first < hold.end):
                time = max(hold.start_by, first)
                running = [other for other in timed if other is hold or other.start_by <= time < self._end_of(other)]
                # A reservation that is overdue may be judged at its start_by, or now.
                left = [t for t in self.present if (t.end > hold.start_by if sure else t.promised_end > time)]
                yield _Instant(left, running + endless * sure + self.passed_over)

    def _claims(self):
        """Less those whose holders will have run and ended before the job starts."""
        is_now = self.sure or self.start == self.scene.now
        return [hold for hold in self.holds if hold.claim and (is_now or self.start < hold.end)]

    def _end_of(self, hold):
        return inf if self.sure and hold.start_by <= self.scene.now else hold.end

    def rooms(self):
        least = {}
        for name, empty in self.books.empty.items():
            if name in self.closed:
                continue
            for tasks, holds in self.instants:
                taken = [hardware.held_by(self.books, task) for task in tasks if task.node == name]
                taken += [hold.nodes[name] for hold in holds if name in hold.nodes]
                room = {key: size - sum(each.get(key, 0) for each in taken) for key, size in empty.items()}
                least[name] = {key: min(left, least.get(name, room)[key]) for key, left in room.items()}
        return least

    def obstacle(self):
        """The limit that keeps the job out, if any."""
        books, job, amounts = self.books, self.job, self.amounts
        for tasks, holds in self.instants:
            loads = [(task.job, task.amounts) for task in tasks] + [(hold.job, hold.amounts) for hold in holds]
            beside = f" beside the reservations of {[hold.job for hold in holds]}" if holds else ""
            if passed := limits.passed_limit(books, job, amounts, loads):
                return passed + beside
            if (self.sure or not holds) and limits.takes_what_is_kept(books, job, amounts, loads):
                return "keep" + beside
            if self.sure and limits.overdraws_the_cluster(books, amounts, loads):
                return "size of the cluster" + beside
            if self.sure and not self.growing and limits.borrows_for_good(books, job, amounts, loads):
                return "quota" + beside
            for hold in holds:
                # Once the holder has started, others may borrow beyond the quota.
                has_started = hold.start_by is not None and max(hold.start_by, self.scene.now + 1) <= self.start
                later = (other for other in holds if not other.claim and None not in (hold.start_by, other.start_by))
                has_started = has_started or any(hold.start_by < other.start_by for other in later)
                if (self.sure or not has_started) and limits.takes_reserved_quota(books, job, amounts, loads, hold.job):
                    return "quota" + beside
        loads = [(task.job, task.amounts) for task in self.staying]
        loads += [(hold.job, hold.amounts) for hold in self._claims()]
        return "quota" if not self.growing and limits.borrows_for_good(books, job, amounts, loads) else None

    def fits(self):
        return placing.can_place(self.books, self.job, self.counts, self.rooms()) and not self.obstacle()

    def holds_placement(self, placement, taken=None):
        return placing.holds_placement(self.books, self.job, placement, self.rooms(), taken)
