"""Backfill, fifo and greedy: which of a queue's jobs something can be done for, in the queue's own order."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from heapq import heappop, heappush, heapreplace
from itertools import count

from moorage_engine.accounting import NEVER
from moorage_engine.admission import Obstacle
from moorage_engine.draft import Draft
from moorage_engine.index.backlog import Backlog
from moorage_engine.index.dozing import BEFORE_ALL
from moorage_engine.index.line import Line, Place
from moorage_engine.index.whole import Index
from moorage_engine.offers import Offer, offer_or_sleep, sure_to_start, to_start
from moorage_engine.state import Queue
from moorage_engine.waking import let_line_sleep, wake_the_next_dozing

_ORDER_BITS = 100  # more than any order has


@dataclass(slots=True, eq=False)
class _Scan:
    """How far a line has been read. It is read until no time limit is short enough."""

    line: Line
    longest: int = NEVER
    obstacles: list[Obstacle] = field(default_factory=list)


class Turn:
    """One queue's part in a pass. Its next offer is for the first job, from that of its last offer on, that has one."""

    def __init__(self, index: Index, draft: Draft, backlog: Backlog, queue: Queue, has_rivals: bool) -> None:
        self._has_rivals = has_rivals
        self._index = index
        self._draft = draft
        self._backlog = backlog
        self._queue = queue

    def offers(self) -> Iterator[Offer]:
        """A job is considered again after each of its offers, whether that was taken or had gone stale."""
        index, backlog = self._index, self._backlog
        has_first = self._queue.spec.order != "greedy"
        while has_first and backlog.fronts and (first := backlog.fronts[0]).job not in index.watches:
            sure = self._has_rivals and sure_to_start(index, first, self._queue)
            found = sure or offer_or_sleep(index, self._draft, first.job, self._queue, self._has_rivals)
            if isinstance(found, Offer):
                yield found
        if backlog.awake or backlog.stirred:
            yield from self._around_the_first(has_first)
        is_asleep = not backlog.awake and not backlog.stirred
        if is_asleep and (not has_first or not backlog.fronts or backlog.first() in index.watches):
            index.awake.pop(backlog, None)

    def _around_the_first(self, has_first: bool) -> Iterator[Offer]:
        """The queue's jobs, merged from those of its lines that are awake."""
        backlog, first = self._backlog, self._backlog.first()
        backlog.woken = dict(backlog.awake)
        position, serial = BEFORE_ALL, count()
        heap: list[tuple[int, int, _Scan]] = []
        scans: dict[Line, _Scan] = {}
        failed: dict[Line, None] = {}  # since the last offer, and not asleep
        while heap or backlog.woken or backlog.stirred:
            if backlog.woken:
                for line in backlog.woken:
                    if place := line.first(position - _offset_of(line)):
                        scans[line] = _Scan(line)
                        heappush(heap, (_turn_of(place), next(serial), scans[line]))
                backlog.woken.clear()
                continue
            woke = backlog.stirred and wake_the_next_dozing(self._index, backlog, heap[0][0] if heap else None)
            if woke or not heap:
                continue
            turn, _, scan = heap[0]
            line = scan.line
            if scans[line] is not scan or line not in backlog.awake:
                heappop(heap)
                continue
            place = line.first(turn - _offset_of(line), scan.longest) if scan.longest > 0 else None
            if place is None:
                heappop(heap)
                if scan.obstacles and (front := line.front) and _turn_of(front) >= position:
                    self._let_sleep(scan)
                    del failed[line]
            elif _turn_of(place) > turn:
                heapreplace(heap, (_turn_of(place), next(serial), scan))
            elif offer := self._try(place, scan):
                yield offer
                if has_first and backlog.first() is not first:
                    return
                position = turn
                backlog.woken.update(failed)  # What was learned of them held for the state before the offer.
                failed.clear()
            elif scan.obstacles:
                failed[line] = None

    def _try(self, place: Place, scan: _Scan) -> Offer | None:
        if self._has_rivals and (sure := sure_to_start(self._index, place, self._queue)):
            return sure
        watch = self._index.watches.get(place.job)
        found: Offer | list[Obstacle]
        if watch and watch.failed_at == self._draft.mark():
            found = watch.obstacles
        elif place.line.kind.alone:
            found = offer_or_sleep(self._index, self._draft, place.job, self._queue, self._has_rivals)
        else:
            found = to_start(self._index, self._draft, place.job, self._queue, self._has_rivals)
        if isinstance(found, Offer):
            return found
        if not place.line.kind.alone:
            scan.longest = min(max([obstacle.longest for obstacle in found]), place.time_limit - 1)
            scan.obstacles += found
            place.line.last_failure = (place.order, scan.longest)
        return None

    def _let_sleep(self, scan: _Scan) -> None:
        line = scan.line
        del self._backlog.awake[line]
        let_line_sleep(self._index, line, self._queue, scan.obstacles)


def _turn_of(place: Place) -> int:
    return place.order + _offset_of(place.line)


def _offset_of(line: Line) -> int:
    """Where the shortest go first, a line has one time limit, and its jobs come after all shorter ones."""
    return line.kind.time_limit << _ORDER_BITS
