"""Who may be helped by room that was gained."""

from moorage_engine import placement
from moorage_engine.index import Index
from moorage_engine.index.backlog import Demand
from moorage_engine.index.pools import Pool
from moorage_engine.index.sleep import Watch
from moorage_engine.state import Node, Queue
from moorage_engine.vectors import Ask


def wake_for_gains(index: Index) -> None:
    by_pool: dict[Pool, list[Node]] = {}
    for ledger in index.gains:
        if isinstance(ledger, Node):
            for pool in index.pools.of_node.get(ledger, ()):
                by_pool.setdefault(pool, []).append(ledger)
        elif isinstance(ledger, Queue):
            for sleeper in list(index.under_limit.get(ledger, ())):
                index.wake(sleeper)
    index.gains.clear()
    for pool, nodes in by_pool.items():
        rooms = {node.free: None for node in nodes}
        for demand in pool.demands:
            for group, its_pool in demand.parts:
                if its_pool is not pool:
                    continue
                if demand.sleepers or demand.crowded_out:
                    for room in rooms:
                        if group.ask.fits(room):
                            _wake_lines(index, demand)
                            break
                if demand.watches:
                    _wake_watches(index, demand, group.ask, nodes)


def _wake_lines(index: Index, demand: Demand) -> None:
    # One look at the nodes is cheaper than one for each queue, while a gang is still short of room.
    demand.crowded_out = len(demand.sleepers) > 1 and placement.is_crowded_out(demand)
    if not demand.crowded_out:
        for line in list(demand.sleepers):
            index.wake(line)


def _wake_watches(index: Index, demand: Demand, ask: Ask, nodes: list[Node]) -> None:
    hopeful = [node for node in nodes if ask.fits(node.free + node.timed)]
    for watch in list(demand.watches) if hopeful else ():
        assert isinstance(watch, Watch)
        start_by = watch.job.reservation.start_by if watch.job.reservation else None
        if start_by is None or any(ask.fits(node.free + node.freed_by(start_by - 1)) for node in hopeful):
            index.wake(watch)
