"""The reservations that keep a job out of room that is free, and how short it would have to be to get in."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

from moorage_engine.accounting import NEVER, Ledger
from moorage_engine.explain.findings import Reserved
from moorage_engine.explain.listing import amounts, names_of
from moorage_engine.index.demand import Part
from moorage_engine.limiting import Need
from moorage_engine.outlook import Outlook, limit_in_the_way
from moorage_engine.placement import place, with_free_room
from moorage_engine.state import Node, Reservation, State
from moorage_engine.vectors import LaneSet


def in_the_way(outlook: Outlook, ledger: Ledger, lanes: LaneSet) -> Iterator[Reservation]:
    """Those that bind the job there, hold some of these resources, and would begin before it ends."""
    closes_the_node = isinstance(ledger, Node) and not outlook.job.required_node
    for reservation in ledger.reserved:
        if (closes_the_node and reservation.job.required_node) or (
            reservation.size.ask.lanes & lanes
            and (reservation.claim or reservation.start < outlook.end)
            and outlook.is_bound_by(reservation)
        ):
            yield reservation


def soonest_first(reservations: Iterable[Reservation]) -> list[Reservation]:
    return sorted(dict.fromkeys(reservations), key=lambda one: (one.start, one.job.uid))


def described(state: State, reservation: Reservation, most: int) -> Reserved:
    ask = reservation.size.ask
    return Reserved(
        **names_of(reservation.job),
        size=amounts(state, ask.vector, ask.lanes),
        nodes=[node.name for node in reservation.plan][:most],
        node_count=len(reservation.plan),
        start_by=reservation.start_by,
        claim=reservation.claim,
        required_node=reservation.job.required_node,
    )


def fits_until(outlook: Outlook, parts: Sequence[Part], needs: list[Need]) -> int | None:
    """The latest end with which the job would start now. Room only shrinks where a reservation starts."""
    state = outlook.state
    starts = {job.reservation.start for job in state.holders if job.reservation}
    ends = sorted(start for start in starts if state.time < start < min(outlook.end, NEVER))

    def is_too_long(end: int) -> bool:
        shorter = Outlook(state, outlook.job, outlook.queue, outlook.size)
        shorter.end = end
        return bool(limit_in_the_way(shorter, needs)) or not isinstance(place(parts, shorter.on, with_free_room), dict)

    fitting = bisect_left(ends, True, key=is_too_long)
    return ends[fitting - 1] if fitting else None
