"""Admission: a job starts whole or not at all, on named nodes, under every limit, and as large as it can."""

from typing import NamedTuple

from moorage_engine.accounting import Ledger
from moorage_engine.index.demand import Demand
from moorage_engine.limiting import needs_of
from moorage_engine.outlook import Outlook, limit_in_the_way
from moorage_engine.placement import Clash, Placement, Shortage, holds, place, with_free_room
from moorage_engine.quotas import entitles
from moorage_engine.shapes import Size
from moorage_engine.sizing import largest
from moorage_engine.state import Job, Queue, State


class Start(NamedTuple):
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


def find_start(state: State, job: Job, demand: Demand, queue: Queue) -> Start | Obstacle:
    """Without evictions. The holder of a claim waits for the size that it planned."""
    if demand.crowded_out:
        return _CROWDED_OUT
    shape = job.shape
    floor = job.reservation.size if job.reservation else shape.least
    found = _start_at(floor, state, job, demand, queue)
    if floor is shape.full or isinstance(found, Obstacle):
        return found

    # It may have reclaimed its room as one that is entitled. Started as a borrower, it would lose it the same way.
    sides = _entitled_with_its_claim(job, queue)

    def works(size: Size) -> Start | None:
        if not all(entitles(side, size.ask, side.committed + size.ask.vector - floor.ask.vector) for side in sides):
            return None
        larger = _start_at(size, state, job, demand, queue)
        return larger if isinstance(larger, Start) else None

    return largest(shape, floor, works) or found


def _entitled_with_its_claim(job: Job, queue: Queue) -> list[Queue]:
    own = job.reservation
    return [side for side in queue.path if entitles(side, own.size.ask, side.committed)] if own and own.claim else []


def _start_at(size: Size, state: State, job: Job, demand: Demand, queue: Queue) -> Start | Obstacle:
    needs = needs_of(state, job, queue, size)
    for limit, ask in needs:
        if not ask.fits(limit.free):
            return Obstacle(limit)
    outlook = Outlook(state, job, queue, size.ask)
    if short := limit_in_the_way(outlook, needs):
        return Obstacle(short, outlook.reserved, outlook.last_check - state.time)
    outlook.reserved, outlook.last_check = False, -1
    if job.reservation and job.reservation.claim and (placement := _as_reserved(size, demand, outlook)):
        return Start(size, placement, outlook)
    found = place(demand.at(size), outlook.on, with_free_room)
    if isinstance(found, Shortage):
        demand.crowded_out = not outlook.reserved and size is job.shape.least
        return Obstacle(None, outlook.reserved, outlook.last_check - state.time)
    if isinstance(found, Clash):
        if placement := _as_reserved(size, demand, outlook):
            return Start(size, placement, outlook)
        return Obstacle(None, outlook.reserved, outlook.last_check - state.time, by_change=True, by_time=True)
    return Start(size, found, outlook)


def _as_reserved(size: Size, demand: Demand, outlook: Outlook) -> Placement | None:
    """The search for several groups is not exhaustive, and must not miss the place that a holder was promised."""
    reservation = outlook.job.reservation
    if not reservation or not reservation.plan or reservation.size.counts != size.counts:
        return None
    plan = reservation.plan.items()
    placement = {name: {node: counts[name] for node, counts in plan if name in counts} for name in size.counts}
    return placement if all(holds(placement, demand.parts, node, outlook.on(node)) for node, _ in plan) else None
