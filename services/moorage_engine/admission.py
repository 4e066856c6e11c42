"""Admission: a job starts whole or not at all, on named nodes, under every limit, and as large as it can."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from moorage_engine.accounting import Ledger
from moorage_engine.firm_quota import has_firm_holders
from moorage_engine.fitting import Clash, Placement, Shortage
from moorage_engine.index.demand import Choice
from moorage_engine.limiting import needs_of
from moorage_engine.outlook import Outlook, limit_in_the_way
from moorage_engine.placement import for_a_start
from moorage_engine.quotas import entitles
from moorage_engine.shapes import Size
from moorage_engine.sizing import largest
from moorage_engine.state import Job, Queue, State


@dataclass(slots=True)
class Start:
    size: Size
    placement: Placement
    outlook: Outlook


class Obstacle(NamedTuple):
    """Why something cannot be done for a job."""

    limit: Ledger | None = None  # the one that is in the way; None: the nodes are
    reserved: bool = False  # whether a reservation played a part
    longest: int = 0  # no job of its line fares better unless its time limit is at most this
    by_change: bool = False  # any change might help
    by_time: bool = False  # and so might the passing of time


_CROWDED_OUT = Obstacle()
_ANY_CHANGE = Obstacle(by_change=True)


def best_start(state: State, job: Job, choices: Sequence[Choice], queue: Queue) -> Start | list[Obstacle]:
    """The largest, and at equal size on the earlier flavor. Or an obstacle for each choice."""
    if len(choices) == 1:
        found = find_start(state, job, choices[0], queue)
        return found if isinstance(found, Start) else [found]
    return _best_of_several(state, job, choices, queue)


def _best_of_several(state: State, job: Job, choices: Sequence[Choice], queue: Queue) -> Start | list[Obstacle]:
    starts: list[tuple[Choice, Start]] = []
    obstacles = []
    for choice in choices:
        if starts and starts[-1][0].rank < choice.rank and starts[-1][1].size.counts == job.shape.counts:
            break
        if isinstance(found := find_start(state, job, choice, queue), Start):
            starts.append((choice, found))
        else:
            obstacles.append(found)
    return min(starts, key=lambda pair: _merit(pair[0], pair[1], queue))[1] if starts else obstacles


def fits_at_a_glance(state: State, job: Job, choice: Choice, queue: Queue) -> bool:
    """True only if it can start: its minimum fits the roomiest node, and no reservation has to be looked at."""
    if len(choice.parts) > 1 or job.reservation:
        return False
    group, pool, count = choice.parts[0]
    node = pool.by_free.roomiest()
    if node is None or node.reserved or pool.levels or group.ask.times(node.free, count) < count:
        return False
    return limits_are_ample(state, job, queue, choice.shape.least)


def limits_are_ample(state: State, job: Job, queue: Queue, size: Size) -> bool:
    """True only if no limit is in the way, now or later, even beside every reservation at once."""
    quota = queue.quota_as_limit
    if state.cluster.keepers or (quota and quota.reserved and has_firm_holders(quota, job)):
        return False
    for limit, ask in needs_of(state, job, queue, size):  # noqa: SIM110 - It is hot.
        if not ask.fits(limit.free - limit.promised):
            return False
    return True


def _merit(choice: Choice, start: Start, queue: Queue) -> tuple[object, ...]:
    """Among flavors that a job has no order for: where it is entitled, in fewer domains, and as the policy likes."""
    ask, (group, pool, _) = start.size.ask, max(choice.parts, key=lambda part: part.group.ask.vector)
    borrows = not entitles(queue, ask, queue.committed + ask.vector - start.outlook.job.claimed)
    domains = len(set(map(pool.levels.domain_of, start.placement.nodes))) if pool.levels else 0
    first = next(iter(start.placement[group.name]))
    return -sum(start.size.counts.values()), choice.rank, borrows, domains, pool.order.rank_of(first, group.ask)


def find_start(state: State, job: Job, choice: Choice, queue: Queue) -> Start | Obstacle:
    """Without evictions. The holder of a claim waits for the size that it planned."""
    if choice.crowded_out:
        return _CROWDED_OUT
    shape = choice.shape
    floor = shape.size(job.reservation.size.counts) if job.reservation else shape.least
    found = _start_at(floor, state, job, choice, queue)
    if isinstance(found, Obstacle) or (floor is shape.full and not job.reservation):
        return found

    return _grown_from(found, state, job, choice, queue)


def _grown_from(start: Start, state: State, job: Job, choice: Choice, queue: Queue) -> Start | Obstacle:
    # It may have reclaimed its room as one that is entitled. Started as a borrower, it would lose it the same way.
    sides = _entitled_with_its_claim(job, queue)

    def stays_entitled(size: Size) -> bool:
        return all(entitles(side, size.ask, side.committed + size.ask.vector - job.claimed) for side in sides)

    def works(size: Size) -> Start | None:
        larger = _start_at(size, state, job, choice, queue) if stays_entitled(size) else None
        return larger if isinstance(larger, Start) else None

    return largest(choice.shape, start.size, works) or start if stays_entitled(start.size) else _ANY_CHANGE


def _entitled_with_its_claim(job: Job, queue: Queue) -> list[Queue]:
    own = job.reservation
    return [side for side in queue.path if entitles(side, own.size.ask, side.committed)] if own and own.claim else []


def _start_at(size: Size, state: State, job: Job, choice: Choice, queue: Queue) -> Start | Obstacle:
    needs = needs_of(state, job, queue, size)
    for limit, ask in needs:
        if not ask.fits(limit.free):
            return Obstacle(limit)
    outlook = Outlook(state, job, queue, size)
    if state.holders or state.cluster.keepers:
        if short := limit_in_the_way(outlook, needs):
            return Obstacle(short, outlook.reserved, outlook.last_check - state.time)
        outlook.reserved, outlook.last_check = False, -1
    if job.reservation and job.reservation.claim and (placement := _as_reserved(size, choice, outlook)):
        return Start(size, placement, outlook)
    found = for_a_start(choice.at(size), outlook.on)
    if isinstance(found, Shortage):
        choice.crowded_out = not outlook.reserved and size is choice.shape.least
        choice.demand.await_room()
        return Obstacle(None, outlook.reserved, outlook.last_check - state.time)
    if isinstance(found, Clash):
        if placement := _as_reserved(size, choice, outlook):
            return Start(size, placement, outlook)
        return Obstacle(None, outlook.reserved, outlook.last_check - state.time, by_change=True, by_time=True)
    return Start(size, found, outlook)


def _as_reserved(size: Size, choice: Choice, outlook: Outlook) -> Placement | None:
    """The search for several groups is not exhaustive, and must not miss the place that a holder was promised."""
    own = outlook.job.reservation
    if not own or not own.plan or own.size.counts != size.counts or own.size.shape is not size.shape:
        return None
    placement = Placement()
    for name, group in size.shape.groups.items():
        for node, counts in own.plan.items():
            if name in counts:
                placement.put(group, node, counts[name], own.devices.get((name, node), ()))
    return placement if all(placement.fits(choice.parts, node, outlook.on(node)) for node in own.plan) else None
