"""What an explanation costs in a large cluster, apart from reading the journal.

usage: python tools/bench/explaining.py [NODES]

Each node has 8 GPUs, each used by a job of its own, and 12 jobs wait for each node. The figures are CPU time.
"""

import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice

from moorage_engine import facts
from moorage_engine.decide import Engine
from moorage_engine.index.whole import Index
from moorage_engine.state import State
from moorage_views.explaining import standing_of
from moorage_views.explaining.nearest import nearest
from moorage_views.rehearsal import rehearse

QUEUES = 20


def main(nodes: int) -> None:
    engine = Engine(State())
    _take(engine, _cluster(nodes))
    # An eighth of the jobs are in q0, which borrows nothing.
    _take(engine, (_job(f"run-{n}", f"q{n % (QUEUES - 1) + 1 if n % 8 else 0}", 1) for n in range(8 * nodes)))
    _take(engine, (_job(f"wait-{n}", f"q{n % QUEUES}", 8) for n in range(12 * nodes)))
    asked = [
        _job("it may evict nobody", "default", 8),
        _job("a limit above all running jobs", "capped", 1),
        _job("a gang that may evict most, but needs all", "owed", 8, tasks=nodes),
    ]
    _take(engine, asked)
    state = engine.state
    print(f"{len(state.nodes):,} nodes, {len(state.tasks):,} running and {len(engine.index.places):,} waiting jobs")
    _timed("building the index, once for each step", partial(Index, state))
    for name in (event.job for event in asked):
        answer = standing_of(engine.index, state.jobs[name])
        holders = sum(alike["count"] for alike in answer["holders"])
        _timed(
            f"{name} ({answer['reason']}, {holders:,} holders)", partial(standing_of, engine.index, state.jobs[name])
        )
    _timed("the nearest name to an unknown one", partial(nearest, "wiat-1234", state.jobs))


def _cluster(nodes: int) -> Iterable[facts.Event]:
    def queue(name: str, parent: str | None = None, limit: int = 0, quota: int = 0) -> facts.QueueSet:
        amounts = [{"gpu": gpus * 1000} if gpus else {} for gpus in (limit, quota)]
        return facts.QueueSet(
            queue=name, parent=parent, limit=amounts[0], quota=amounts[1], weight=1000, order="backfill"
        )

    yield from (facts.NodeSet(node=f"n{n}", resources={"gpu": 8000}, labels={}, taints=[]) for n in range(nodes))
    yield from (queue("owed", quota=8 * nodes), queue("rest", limit=8 * nodes), queue("capped", "rest"))
    yield from (queue(f"q{n}", "rest", quota=0 if n else nodes) for n in range(QUEUES))


def _job(name: str, queue: str, gpus: int, tasks: int = 1) -> facts.JobSubmitted:
    group = facts.Group("main", {"gpu": gpus * 1000}, tasks, {}, [], "{}")
    return facts.JobSubmitted(
        job=name, queue=queue, priority=0, held=False, grace=0, retries=0, groups=[group], labels="{}"
    )


def _take(engine: Engine, events: Iterable[facts.Event]) -> None:
    rest = iter(events)
    while some := list(islice(rest, 2000)):
        rehearse(engine, some)


def _timed(what: str, work: Callable[[], object]) -> None:
    times = []
    for _ in range(3):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    print(f"{min(times) * 1000:8.0f} ms  {what}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5000)
