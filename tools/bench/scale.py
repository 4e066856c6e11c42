"""What a step costs in a large cluster, as a ratio to the same step in a cluster a tenth of its size.

usage: python tools/bench/scale.py [NODES]

Each cluster is full, with 100 waiting jobs for each node, of 40 shapes in 20 backfill queues. The events are parsed
beforehand, so only the engine is timed. The outcome of each step is checked, so that none is fast by doing less.
"""

import gc
import random
import resource
import sys
import time
from collections.abc import Callable, Iterable
from itertools import count, islice

from moorage_engine import facts
from moorage_engine.state import State
from moorage_scheduler.steps import Decider

QUEUES = 20
SHAPES = [
    {"cpu": cpus * 1000, "memory": gibibytes * 2**30 * 1000, "gpu": gpus * 1000}
    for gpus in (1, 2, 4, 8)
    for cpus in (gpus, 2 * gpus, 3 * gpus, 4 * gpus, 8 * gpus)
    for gibibytes in (8 * gpus, 32 * gpus)
]
NODE = {"cpu": 64_000, "memory": 512 * 2**30 * 1000, "gpu": 8000}
ROUNDS = 5


class Cluster:
    def __init__(self, nodes: int, waiting: int | None = None) -> None:
        self.decider = Decider(State(), 0)
        self._rng = random.Random(nodes)
        self._numbers = count(1)
        self.step(
            facts.NodeSet(node=f"n{n}", resources=NODE, labels={"host": f"n{n}"}, taints=[]) for n in range(nodes)
        )
        self.step(facts.QueueSet(queue=f"q{n}", limit={}, weight=1000, order="backfill") for n in range(QUEUES))
        while len(self.decider.state.jobs) < 4 * nodes + (waiting or 100 * nodes):
            self.step([self._submission() for _ in range(2000)])

    def step(self, events: Iterable[facts.Event]) -> list[facts.Fact]:
        state = self.decider.state
        inputs = [(event, facts.Source()) for event in events]
        return self.decider.step(state.step + 1, state.time + 1, inputs, nodes_caught_up=False)

    def idle(self) -> float:
        return self._timed([[] for _ in range(2000)], lambda decided: not decided)

    def submit(self) -> float:
        return self._timed([[self._submission()] for _ in range(500)], lambda decided: "admit" not in decided)

    def end_one(self) -> float:
        return self._timed([[end] for end in self._ends(20)], lambda decided: "admit" in decided)

    def end_many(self) -> float:
        return self._timed([self._ends(200)], lambda decided: decided.count("finish") == 200 and "admit" in decided)

    def _timed(self, steps: list[list[facts.Event]], expected: Callable[[list[str]], bool]) -> float:
        """Seconds for each event, or for each step that has none."""
        started = time.process_time()
        results = [self.step(events) for events in steps]
        seconds = time.process_time() - started
        decided = [fact.type for step in results for fact in step if isinstance(fact, facts.Decision)]
        if not expected(decided):
            raise SystemExit(f"unexpected decisions: {sorted(set(decided))}")
        return seconds / sum(len(events) or 1 for events in steps)

    def _ends(self, number: int) -> list[facts.Event]:
        tasks = self._rng.sample(list(islice(self.decider.state.tasks, 10 * number + 1000)), number)
        return [facts.TasksEnded(tasks=[task], outcome="succeeded") for task in tasks]

    def _submission(self) -> facts.Event:
        rng = self._rng
        return facts.JobSubmitted(
            job=f"j{next(self._numbers)}",
            queue=f"q{rng.randrange(QUEUES)}",
            priority=0,
            held=False,
            time_limit=rng.randrange(3600, 86_400) * 1000,
            grace=30_000,
            retries=0,
            groups=[facts.Group("main", rng.choice(SHAPES), 1, {}, [], "{}")],
            labels="{}",
        )


WORKLOADS = {
    "idle step": Cluster.idle,
    "a submission": Cluster.submit,
    "a job's end, alone in its step": Cluster.end_one,
    "a job's end, 200 in a step": Cluster.end_many,
}


def main() -> None:
    nodes = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
    gc.disable()  # A collection would fall on whichever cluster happened to be running.
    small, large = Cluster(nodes // 10), Cluster(nodes)
    print(f"{'':32}{nodes // 10:>8,} nodes{nodes:>8,} nodes   ratio")
    for name, workload in WORKLOADS.items():
        rounds = [(workload(small), workload(large)) for _ in range(ROUNDS)]
        one, other = (sorted(times)[ROUNDS // 2] for times in zip(*rounds, strict=True))
        print(f"{name:32}{one * 1e6:>11,.0f} µs{other * 1e6:>11,.0f} µs{other / one:>8.2f}")
    jobs = len(small.decider.state.jobs) + len(large.decider.state.jobs)
    print(
        f"{jobs:,} live jobs in both; peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GiB"
    )


if __name__ == "__main__":
    main()
