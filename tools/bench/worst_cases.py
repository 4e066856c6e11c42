"""Workloads that defeat the engine's indexes, each as a ratio to itself at half the size. Linear growth would be 2.

usage: python tools/bench/worst_cases.py
"""

import time
from typing import Any

import orjson

from moorage_engine import facts
from moorage_simulator.event_files import FileRecord
from moorage_simulator.simulation import Simulation
from moorage_simulator.workload import timed

Events = list[dict[str, Any]]


def different_shapes(jobs: int) -> Events:
    """They run eight at a time, and each asks for another amount of memory."""
    node = {"type": "node.set", "node": "n", "resources": {"cpu": 8, "memory": "1Ti"}}
    return [node, *(_job(n, {"cpu": 1, "memory": f"{1000 + n}Mi"}, run={"duration": 100 + n}) for n in range(jobs))]


def stacked_reservations(queues: int) -> Events:
    """Each queue's job needs the whole node and ends early, so all reservations behind it move up."""
    events: Events = [{"type": "node.set", "node": "n", "resources": {"cpu": 8}}]
    for n in range(queues):
        events.append({"type": "queue.set", "queue": f"q{n}"})
        events.append(_job(n, {"cpu": 8}, queue=f"q{n}", time_limit=100, run={"duration": 50}))
    return events


def _job(number: int, resources: dict[str, Any], **fields: Any) -> dict[str, Any]:
    return {"type": "job.submitted", "job": f"j{number}", "resources": resources, **fields}


def seconds_for(events: Events, jobs: int) -> float:
    simulation = Simulation(list(timed("bench", (FileRecord(1, orjson.dumps(event)) for event in events))))
    started = time.process_time()
    finished = sum(isinstance(fact, facts.Finish) for step in simulation.run() for fact in step.facts)
    if finished != jobs:
        raise SystemExit(f"{finished} of {jobs} jobs finished")
    return time.process_time() - started


def main() -> None:
    for workload, jobs in ((different_shapes, 1000), (stacked_reservations, 100)):
        half, whole = (seconds_for(workload(size), size) for size in (jobs // 2, jobs))
        print(f"{workload.__name__:22}{jobs:>6,} jobs{whole / jobs * 1000:>8.1f} ms each   ratio {whole / half:.1f}")


if __name__ == "__main__":
    main()
