"""Where what has failed lies down, and who may be helped by what has changed."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import product

from moorage_engine import placement
from moorage_engine.accounting import NEVER
from moorage_engine.admission import Obstacle
from moorage_engine.index.backlog import Backlog
from moorage_engine.index.demand import Choice, Demand
from moorage_engine.index.dozing import BEFORE_ALL, Dozing
from moorage_engine.index.line import Line
from moorage_engine.index.pools import Pool
from moorage_engine.index.sleep import Sleeper, Sleepers, Watch, lie_down
from moorage_engine.index.whole import Index, TopShares
from moorage_engine.quotas import entitles, share
from moorage_engine.state import Job, Node, Queue, promised_to
from moorage_engine.vectors import Ask, Vector


def may_take_in_its_queue(index: Index, job: Job, queue: Queue) -> bool:
    tenants = index.tenancy.of.get(queue)
    if tenants is None:
        return False
    if tenants.jobs and tenants.jobs[0][0] < job.priority and queue.spec.preempt != "never":
        return True
    return bool(tenants.with_spare) and tenants.with_spare[0][0] <= job.priority


def asks_of(choices: Sequence[Choice]) -> list[Ask]:
    return [choice.shape.least.ask for choice in choices]


def may_reach_across(index: Index, queue: Queue, asks: Sequence[Ask]) -> bool:
    """False only if such a job can take nothing from another queue, and outranks no holder there."""
    for side, ask in product(queue.path, asks) if index.contested else ():  # noqa: SIM110 - It is hot.
        if _stands_well(index, side, ask):
            return True
    return False


def _stands_well(index: Index, side: Queue, ask: Ask) -> bool:
    usage = side.committed + ask.vector
    return bool(side.named and entitles(side, ask, usage)) or is_no_richer_than_some(index, side, usage)


def is_no_richer_than_some(index: Index, side: Queue, usage: Vector) -> bool:
    """Of its siblings that borrow and have something to give."""
    top = _top_beside(side, index.top_shares)
    return top >= 0 and share(side, usage, index.state.total) <= top


def _top_beside(side: Queue, tops: TopShares) -> int:
    for its_share, other in tops.get(side.parent, ()):
        if other is not side:
            return its_share
    return -1


def let_sleep(
    index: Index,
    sleeper: Sleeper,
    queue: Queue,
    asks: Sequence[Ask],
    for_nodes: Sleepers,
    obstacles: Iterable[Obstacle],
) -> None:
    """Until one of the obstacles may be gone, or a job that asks for so much may reach across."""
    beds = index.beds
    for obstacle in obstacles:
        may_get_ahead = obstacle.reserved and index.state.policy.usage_half_life  # of the holder, as histories change
        if obstacle.by_change or may_get_ahead:
            lie_down(sleeper, beds.for_change)
        else:
            lie_down(sleeper, for_nodes if obstacle.limit is None else beds.for_gain.setdefault(obstacle.limit, {}))
        if obstacle.by_time or may_get_ahead:
            lie_down(sleeper, beds.for_time)
    if index.contested and sleeper not in beds.for_change:
        for side, ask in product(queue.path, asks):
            lie_down(sleeper, beds.for_standing.setdefault(side, {}).setdefault(ask, {}))


def let_line_sleep(index: Index, line: Line, queue: Queue, obstacles: Sequence[Obstacle]) -> None:
    demand, backlog, choice = line.demand, line.backlog, line.choices[0]
    bed, (group, pool, _) = demand.for_soon, choice.parts[0]
    is_private = len(demand.lines) == 1 and not demand.for_later and not backlog.shortest
    if is_private and demand.is_one_task and choice.crowded_out and not pool.by_free.has_room_for(group.ask):
        dozing = pool.dozing.get(backlog) or pool.dozing.setdefault(backlog, Dozing(pool))
        dozing.count(group.ask)
        bed, choice.crowded_out = dozing.bed, False
    else:
        demand.await_room()
    let_sleep(index, line, queue, asks_of(line.choices), bed, obstacles)


def let_claim_sleep(index: Index, watch: Watch, choice: Choice, obstacle: Obstacle) -> None:
    """More stopping tasks are of no use to its holder, but only room that is free."""
    beds = index.beds
    if obstacle.limit is None:
        lie_down(watch, choice.demand.for_free)
    else:
        lie_down(watch, beds.for_room.setdefault(obstacle.limit, {}).setdefault(choice.shape.least.ask, {}))
    if obstacle.by_change or obstacle.reserved:
        lie_down(watch, beds.for_change)
    if obstacle.by_time or (obstacle.reserved and index.state.policy.usage_half_life):
        lie_down(watch, beds.for_time)


def wake_for_changes(index: Index) -> None:
    index.changed = False
    if index.beds.for_change:
        index.wake_all(index.beds.for_change)
    if index.contested:
        _wake_for_standing(index)
    if index.gains:
        _wake_for_gains(index)


def _wake_for_standing(index: Index) -> None:
    """A job stands better once its side uses less, or once a side that has something to give uses more."""
    before, beds = index.top_shares, index.beds.for_standing
    index.top_shares = _top_shares(index)
    if not beds:
        return
    sides = dict.fromkeys(index.gains)
    for fork, tops in index.top_shares.items():
        if tops != before.get(fork):
            siblings = fork.children.values() if fork else [side for side in beds if side.parent is None]
            sides.update((it, None) for it in siblings if _top_beside(it, index.top_shares) > _top_beside(it, before))
    for side in [side for side in sides if side in beds]:
        assert isinstance(side, Queue)
        for ask, bed in list(beds[side].items()):
            if bed and _stands_well(index, side, ask):
                index.wake_all(bed)
            if not bed:
                del beds[side][ask]
        if not beds[side]:
            del beds[side]


def _top_shares(index: Index) -> TopShares:
    tenancy, total = index.tenancy, index.state.total
    if not (queues := tenancy.of if index.state.policy.rebalance else tenancy.lenders):
        return {}
    shares: dict[Queue, int] = {}
    for queue in queues:
        borrowing = list(tenancy.of[queue].asks.values())
        for side in queue.path:
            usage = side.committed
            if side.named and not (borrowing := [ask for ask in borrowing if not entitles(side, ask, usage)]):
                break
            shares[side] = share(side, usage, total)
    tops: TopShares = {}
    for side in sorted(shares, key=shares.__getitem__, reverse=True):
        if len(richest := tops.setdefault(side.parent, [])) < 2:
            richest.append((shares[side], side))
    return tops


def _wake_for_gains(index: Index) -> None:
    by_pool: dict[Pool, list[Node]] = {}
    for ledger in index.gains:
        if bed := index.beds.for_gain.get(ledger):
            index.wake_all(bed)
        if beds := index.beds.for_room.get(ledger):
            for ask in [ask for ask in beds if ask.fits(ledger.free)]:
                index.wake_all(beds.pop(ask))
        if isinstance(ledger, Node):
            for pool in index.pools.of_node.get(ledger, ()):
                by_pool.setdefault(pool, []).append(ledger)
    index.gains.clear()
    for pool, nodes in by_pool.items():
        _wake_in_pool(index, pool, nodes)


def _wake_in_pool(index: Index, pool: Pool, nodes: list[Node]) -> None:
    free, soon = {node.free: None for node in nodes}, {node.free + node.stopping: None for node in nodes}
    if pool.dozing:
        _stir(index, pool, free, {node.free + node.stopping for node in nodes if node.stopping})
    for choice in list(pool.awaited):
        demand = choice.demand
        if not (demand.for_soon or demand.for_free or demand.for_later or choice.crowded_out):
            del pool.awaited[choice]
            continue
        for group, its_pool, _ in choice.parts:
            if its_pool is not pool:
                continue
            if demand.for_soon or demand.for_free or choice.crowded_out:
                for room in soon:
                    if group.ask.fits(room):
                        _wake_lines(index, choice, any(map(group.ask.fits, free)))
                        break
            if demand.for_later:
                _wake_watches(index, demand, group.ask, nodes)


def _stir(index: Index, pool: Pool, free: Iterable[Vector], stopping: Iterable[Vector]) -> None:
    for backlog, dozing in list(pool.dozing.items()):
        for room in filter(dozing.any_may_fit, stopping):
            for line in [it for it in dozing.bed if isinstance(it, Line) and _ask_of(it).fits(room)]:
                index.wake(line)
        if not dozing.bed:
            del pool.dozing[backlog]
        elif any(map(dozing.any_may_fit, free)):
            dozing.next_order = BEFORE_ALL
            backlog.stirred[dozing] = index.awake[backlog] = None


def wake_the_next_dozing(index: Index, backlog: Backlog, up_to: int | None) -> bool:
    """In each pool, the first line that has room, unless it comes after that order. Returns whether any did."""
    fronts, woke = backlog.fronts, False
    for dozing in list(backlog.stirred):
        first = bisect_left(fronts, (dozing.next_order,)) if dozing.any_may_start() else len(fronts)
        for position in range(first, len(fronts)):
            order, _, _, line = fronts[position]
            if up_to is not None and order > up_to:
                break
            dozing.next_order = order + 1
            if line in dozing.bed and dozing.pool.by_free.has_room_for(_ask_of(line)):
                index.wake(line)
                woke = True
                break
        else:
            del backlog.stirred[dozing]
    return woke


def _ask_of(dozer: Line) -> Ask:
    return dozer.demand.choices[0].parts[0].group.ask


def _wake_lines(index: Index, choice: Choice, is_free: bool) -> None:
    demand = choice.demand
    if is_free:
        # One look at the nodes is cheaper than one for each queue, while a gang is still short of room.
        choice.crowded_out = len(demand.for_soon) > 1 and placement.is_crowded_out(choice)
        index.wake_all(demand.for_free)
    if index.clearing or not choice.crowded_out:
        index.wake_all(demand.for_soon)


def _wake_watches(index: Index, demand: Demand, ask: Ask, nodes: list[Node]) -> None:
    hopeful = [node for node in nodes if _has_room_before(demand.latest_start, node, ask)]
    if not hopeful:
        return
    demand.latest_start = 0
    for watch in list(demand.for_later):
        assert isinstance(watch, Watch)
        start_by = promised_to(watch.job)
        if any(_has_room_before(start_by, node, ask) for node in hopeful):
            index.wake(watch)
        else:
            demand.latest_start = max(demand.latest_start, start_by)


def _has_room_before(time: int, node: Node, ask: Ask) -> bool:
    return ask.fits(node.free + node.timed) and (time == NEVER or ask.fits(node.free + node.freed_by(time - 1)))
