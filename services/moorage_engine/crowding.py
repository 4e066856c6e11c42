"""Queue order among thousands of queues, without asking each of them in every pass.

A pass ranks each queue by the offer that it has when the pass begins. A queue in a crowd need not be asked for that:

- if the crowd's shape has room, its offer is for its first job; and if there is no hope for the shape, it has none;
- otherwise it ranks no better than its first job would, so it can wait for as long as nothing has been decided.
"""

from bisect import bisect_left
from collections.abc import Iterator
from functools import partial
from heapq import heappop, heappush

from moorage_engine.accounting import NEVER
from moorage_engine.admission import fits_at_a_glance
from moorage_engine.draft import Draft
from moorage_engine.index.backlog import Backlog
from moorage_engine.index.crowds import Likeness, Member
from moorage_engine.index.whole import Index
from moorage_engine.keeping import has_waited_long_enough
from moorage_engine.offers import Offer, set_alarm
from moorage_engine.placement import is_crowded_out
from moorage_engine.queue_order import Merge, ranked
from moorage_engine.quotas import AS_IT_IS
from moorage_engine.state import Queue, promised_to
from moorage_engine.turns import Turn
from moorage_engine.waking import may_take_in_its_queue

_BEFORE_ALL: Member = ()
_AFTER_ALL: Member = (2,)  # A rank begins with a bool.
_MOST_LINES = 2  # in a member: one for its holder, and one for its other jobs


def move_to_a_crowd(index: Index, backlog: Backlog, queue: Queue) -> bool:
    """Out of `index.awake`; False if it belongs in none. A change wakes it again, and the next pass files it anew."""
    state, first = index.state, backlog.fronts[0]
    job, demand = first.job, first.line.demand
    if not demand.is_common or len(backlog.fronts) > _MOST_LINES:
        return False
    if not demand.is_one_task or state.policy.usage_half_life:
        return False
    if any(place.line.demand is not demand or place.job.claimed for place in backlog.fronts):
        return False
    reserves, holder = queue.spec.order != "greedy", backlog.holder
    is_plain = _is_plain(index, backlog, queue) and (holder is None or promised_to(holder) == NEVER)
    if is_plain and reserves and job is not holder:
        set_alarm(index, job)  # as a failure would, for it may never be asked
        is_plain = not has_waited_long_enough(index, job)
    member = ranked(state, queue, AS_IT_IS, Offer(job, None, -1, first.line.choices))
    index.crowds.add(backlog, Likeness(queue.parent, demand, is_plain, reserves, holder is not None), member)
    del index.awake[backlog]
    return True


def _is_plain(index: Index, backlog: Backlog, queue: Queue) -> bool:
    first = backlog.fronts[0]
    has_limits = queue.limits or queue.user_limited or queue.quota_as_limit
    if has_limits or backlog.shortest or first.line.choices[0].parts[0].pool.levels:
        return False
    return not may_take_in_its_queue(index, first.job, queue)


class Crowding:
    """The crowds' part in one pass."""

    def __init__(self, index: Index, draft: Draft) -> None:
        self._may_wait = index.searches_are_exhaustive
        self._forks: dict[Queue | None, _Fork] = {}
        for likeness in index.crowds.members:
            if not _is_hopeless(index, likeness):
                if likeness.parent not in self._forks:
                    self._forks[likeness.parent] = _Fork(index, draft)
                self._forks[likeness.parent].add(likeness)
        self.merges: dict[Queue | None, Merge[Offer]] = {parent: fork.merged for parent, fork in self._forks.items()}

    def before_taking(self, offer: Offer) -> None:
        """No queue needs asking if a reservation is about to give its room back, since that ends the pass."""
        own = offer.job.reservation
        while self._forks and (own is None or own.claim or not self._may_wait):
            self._forks.popitem()[1].ask_the_unknown()


class _Fork:
    """The children of one queue."""

    def __init__(self, index: Index, draft: Draft) -> None:
        self._index = index
        self._turn = partial(Turn, index, draft, has_rivals=True)
        self._unknown: dict[Likeness, None] = {}
        self._from: dict[Likeness, Member] = {}  # In each crowd, the members before this have had their turn.
        self._streams: dict[Queue, Iterator[Offer]] = {}
        self._offers: list[Member] = []  # a heap

    def add(self, likeness: Likeness) -> None:
        self._from[likeness] = _BEFORE_ALL
        if not _is_sure(self._index, likeness):
            self._unknown[likeness] = None

    def ask_the_unknown(self) -> None:
        for likeness in self._unknown:
            for *_, queue in list(self._index.crowds.members.get(likeness, ())):
                self._leave_the_crowd(queue)
                self._ask(queue)

    def merged(self, streams: dict[Queue, Iterator[Offer]], is_alone: bool) -> Iterator[Offer]:
        self._streams.update(streams)
        for queue in streams:
            self._ask(queue)
        while (likeness := self._next_crowd(is_alone)) or self._offers:
            *_, offer, queue = self._head_of(likeness) if likeness else heappop(self._offers)
            if likeness:
                self._leave_the_crowd(queue)
            if likeness not in self._unknown:
                yield offer
            self._ask(queue)

    def _next_crowd(self, is_alone: bool) -> Likeness | None:
        """If its head comes before every offer. One that must fail counts only in the rank of a parent with rivals."""
        index, first = self._index, self._offers[0] if self._offers else _AFTER_ALL
        heads = sorted((head, likeness) for likeness in self._from if (head := self._head_of(likeness)) < first)
        passed_over, found = [], None
        for head, likeness in heads:
            if not (is_alone and _is_hopeless(index, likeness)):
                first, found = head, likeness
                break
            passed_over.append(likeness)
        self._from.update(dict.fromkeys(passed_over, first))
        return found

    def _head_of(self, likeness: Likeness) -> Member:
        members = self._index.crowds.members.get(likeness, ())
        position = bisect_left(members, self._from[likeness])
        return members[position] if position < len(members) else _AFTER_ALL

    def _leave_the_crowd(self, queue: Queue) -> None:
        backlog = self._index.backlogs[queue.name, False]
        self._index.crowds.discard(backlog)
        self._index.awake[backlog] = None
        self._streams[queue] = self._turn(backlog, queue).offers()

    def _ask(self, queue: Queue) -> None:
        if offer := next(self._streams[queue], None):
            heappush(self._offers, ranked(self._index.state, queue, AS_IT_IS, offer))


def _is_sure(index: Index, likeness: Likeness) -> bool:
    """True only if the first job of every member can start."""
    if not likeness.is_plain or likeness.holds:
        return False
    choice, (*_, offer, queue) = likeness.demand.choices[0], index.crowds.members[likeness][0]
    if index.state.holders:
        return fits_at_a_glance(index.state, offer.job, choice, queue)
    return not is_crowded_out(choice)


def _is_hopeless(index: Index, likeness: Likeness) -> bool:
    """True only if no member can start a job, make room or reserve any."""
    if not likeness.is_plain or index.contested or index.clearing or (likeness.reserves and index.ends.entries):
        return False
    choice = likeness.demand.choices[0]
    if not choice.crowded_out and is_crowded_out(choice):
        choice.crowded_out = True  # as the first of them would have found
        choice.demand.await_room()
    return choice.crowded_out
