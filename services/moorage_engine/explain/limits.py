"""The limits that are in a job's way, and the queues that keep room under them."""

from collections.abc import Iterator
from typing import NamedTuple

from moorage_engine.accounting import Ledger
from moorage_engine.binding import less_kept
from moorage_engine.explain.findings import Keep, Limit
from moorage_engine.explain.listing import amounts
from moorage_engine.limiting import Need, limits_of
from moorage_engine.outlook import Outlook
from moorage_engine.quotas import less_what_is_kept
from moorage_engine.state import Job, Queue, State
from moorage_engine.vectors import Ask, LaneSet, Vector, greatest


class Short(NamedTuple):
    """A limit that lacks these resources for this ask."""

    ledger: Ledger
    ask: Ask
    lanes: LaneSet
    kept: Vector = 0


def too_small(state: State, job: Job, queue: Queue, ask: Ask) -> list[Short]:
    """Those that park it."""
    found = []
    for limit in limits_of(state, job, queue):
        room = less_what_is_kept(limit, queue, limit.size, lambda _: 0) if isinstance(limit, Queue) else limit.size
        if (lanes := ask.lacking(room)) and (limit is not state.cluster or ask.fits(limit.size)):
            found.append(Short(limit, ask, lanes, limit.size - room))
    return found


def used_up(needs: list[Need]) -> list[Short]:
    return [Short(limit, ask, lanes) for limit, ask in needs if (lanes := ask.lacking(limit.free))]


def kept_by_others(queue: Queue, needs: list[Need]) -> list[Short]:
    rooms = [(limit, ask, _unkept(limit, queue)) for limit, ask in needs]
    return [Short(limit, ask, lanes, limit.free - room) for limit, ask, room in rooms if (lanes := ask.lacking(room))]


def beside_reservations(outlook: Outlook, needs: list[Need]) -> list[Short]:
    asks, lacking = dict(needs), dict[Ledger, LaneSet]()
    for limit, lanes in outlook.shortages(needs):
        lacking[limit] = lacking.get(limit, 0) | lanes
    return [
        Short(limit, asks.get(limit, outlook.ask), lanes, limit.free - _unkept(limit, outlook.queue))
        for limit, lanes in lacking.items()
    ]


def described(state: State, job: Job, short: Short, *, if_empty: bool = False, reserved: bool = False) -> Limit:
    ledger, ask, lanes, kept = short
    setting, owner = _setting_of(state, job, ledger)
    return Limit(
        setting=setting,
        queue=owner.name if owner else None,
        user=job.user if setting == "user_limit" else None,
        limit=amounts(state, ledger.size, lanes),
        usage=None if if_empty else amounts(state, ledger.used, lanes),
        ask=amounts(state, ask.vector, lanes),
        kept={name: amount for name, amount in amounts(state, kept, lanes).items() if amount},
        reserved=reserved,
    )


def small_quota(state: State, queue: Queue, ask: Ask) -> Limit:
    """For a job that may not borrow. If the quota names nothing that it asks for, `limit` is empty."""
    if ask.lanes & queue.named:
        lanes = ask.lacking(queue.owed)
        quota = amounts(state, queue.owed, lanes)
    else:
        lanes, quota = ask.lanes & state.lanes.set_of(+state.in_quotas), {}
    return Limit(setting="quota", queue=queue.name, limit=quota, ask=amounts(state, ask.vector, lanes), kept={})


def keepers(state: State, leaf: Queue, shorts: list[Short], if_empty: bool) -> list[Keep]:
    """The other queues that keep what these limits lack, those with the most idle first."""
    lacking: dict[Queue, LaneSet] = {}
    for short in shorts:
        for queue in _keepers_below(short.ledger) if isinstance(short.ledger, Queue) else ():
            lacking[queue] = lacking.get(queue, 0) | short.lanes
    found = []
    for queue, lanes in lacking.items():
        usage = 0 if if_empty else queue.used
        idle = greatest(queue.keep - usage, 0)
        if queue not in leaf.path and (lanes := lanes & Ask(idle).lanes):
            keep = Keep(queue=queue.name, keep=amounts(state, queue.keep, lanes), usage=amounts(state, usage, lanes))
            found.append((-idle, queue.name, keep))
    return [keep for _, _, keep in sorted(found)]


def _keepers_below(top: Queue) -> Iterator[Queue]:
    for child in top.keepers:
        yield child
        yield from _keepers_below(child)


def _unkept(limit: Ledger, queue: Queue) -> Vector:
    return less_kept(limit, queue, limit.free, lambda _: 0, ())


def _setting_of(state: State, job: Job, ledger: Ledger) -> tuple[str, Queue | None]:
    queue = state.queues[job.queue]
    if ledger is state.cluster:
        return "cluster", None
    if isinstance(ledger, Queue):
        return "limit", ledger
    if ledger is queue.quota_as_limit:
        return "quota", queue
    return "user_limit", next(above for above in queue.user_limited if above.users.get(job.user) is ledger)
