"""The cost of the step that makes room, as a ratio to the same at half the size. Linear growth would be 2.

usage: python tools/bench/making_room.py
"""

import time
from collections import Counter
from collections.abc import Callable
from typing import Any

import orjson

from moorage_simulator.event_files import FileRecord
from moorage_simulator.simulation import Simulation
from moorage_simulator.workload import timed

Events = list[dict[str, Any]]
Workload = Callable[[int], tuple[Events, dict[str, int]]]  # with the decisions that must follow from time 10 on


def _cluster(nodes: int, size: int, quotas: dict[str, int]) -> Events:
    """Full of one-GPU jobs of the queue `guest`, job i on node i mod `nodes`."""
    events: Events = [{"type": "queue.set", "queue": name, "quota": {"gpu": gpus}} for name, gpus in quotas.items()]
    for layer in range(1, size + 1):
        events += [{"type": "node.set", "node": f"n{n}", "resources": {"gpu": layer}} for n in range(nodes)]
        events += [_job(f"g{layer}-{n}", "guest", 1) for n in range(nodes)]
        events[-2 * nodes]["time"] = layer / 10
    return events


def _job(name: str, queue: str, gpus: int, **fields: Any) -> dict[str, Any]:
    return {"type": "job.submitted", "job": name, "queue": queue, "resources": {"gpu": gpus}, **fields}


def large_reclaim(nodes: int) -> tuple[Events, dict[str, int]]:
    """One gang takes half the nodes whole."""
    events = _cluster(nodes, 8, {"guest": 0, "owner": 8 * nodes})
    return [*events, _job("gang", "owner", 8, count=nodes // 2, time=10)], {"preempt": 4 * nodes, "admit": 1}


def hopeless_reclaim(nodes: int) -> tuple[Events, dict[str, int]]:
    """The borrower has one GPU too few to give."""
    events = _cluster(nodes, 8, {"guest": 8 * (nodes - nodes // 10) + 1, "owner": 8 * (nodes // 10)})
    return [*events, _job("gang", "owner", 8, count=nodes // 10, time=10)], {"preempt": 0, "admit": 0}


def many_reclaims(nodes: int) -> tuple[Events, dict[str, int]]:
    """Each of many small jobs finds a victim of its own."""
    events = _cluster(nodes, 32, {"guest": 16 * nodes, "owner": 16 * nodes})
    events += [_job(f"o{n}", "owner", 1, time=10) for n in range(32 * nodes)]
    return events, {"preempt": 16 * nodes, "admit": 16 * nodes}


def many_evictions_under_a_limit(nodes: int) -> tuple[Events, dict[str, int]]:
    """Each of many urgent jobs takes the place of another in a queue that is at its limit."""
    events = [*_cluster(nodes, 8, {"guest": 0}), {"type": "queue.set", "queue": "guest", "limit": {"gpu": 8 * nodes}}]
    events += [_job(f"u{n}", "guest", 1, priority=1, time=10) for n in range(4 * nodes)]
    return events, {"preempt": 4 * nodes, "admit": 4 * nodes}


def many_required_nodes(nodes: int) -> tuple[Events, dict[str, int]]:
    """A job for every node evicts one from it."""
    events = [*_cluster(nodes, 8, {"guest": 0}), {"type": "queue.set", "queue": "agents", "allow_required_node": True}]
    events += [_job(f"a{n}", "agents", 1, required_node=f"n{n}", time=10) for n in range(nodes)]
    return events, {"preempt": nodes, "admit": nodes}


def seconds_for(workload: Workload, nodes: int) -> float:
    events, expected = workload(nodes)
    simulation = Simulation(list(timed("bench", (FileRecord(1, orjson.dumps(event)) for event in events))))
    for _ in simulation.run(9_000):
        pass
    started = time.process_time()
    decided = Counter(fact.type for step in simulation.run(10_000) for fact in step.facts)
    seconds = time.process_time() - started
    if any(decided[kind] != count for kind, count in expected.items()):
        raise SystemExit(f"{workload.__name__}: {dict(decided)}, expected {expected}")
    return seconds


def main() -> None:
    sizes = {large_reclaim: 500, hopeless_reclaim: 100, many_reclaims: 1000}
    sizes |= {many_evictions_under_a_limit: 1000, many_required_nodes: 1000}
    for workload, nodes in sizes.items():
        half, whole = (seconds_for(workload, size) for size in (nodes // 2, nodes))
        print(f"{workload.__name__:30}{nodes:>6,} nodes{whole:>8.2f} s   ratio {whole / half:.1f}")


if __name__ == "__main__":
    main()
