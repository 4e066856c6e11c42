"""A full cluster of one kind of node, with waiting jobs of 40 shapes in 20 backfill queues."""

import random
from collections.abc import Iterable
from itertools import count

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


class Cluster:
    def __init__(self, nodes: int, waiting: int) -> None:
        self.decider = Decider(State(), 0)
        self._rng = random.Random(nodes)
        self._numbers = count(1)
        self.step(
            facts.NodeSet(node=f"n{n}", resources=NODE, labels={"host": f"n{n}"}, taints=[]) for n in range(nodes)
        )
        self.step(facts.QueueSet(queue=f"q{n}", limit={}, weight=1000, order="backfill") for n in range(QUEUES))
        while len(self.decider.state.jobs) < 4 * nodes + waiting:
            self.step([self._submission() for _ in range(2000)])

    def step(self, events: Iterable[facts.Event]) -> list[facts.Fact]:
        state = self.decider.state
        inputs = [(event, facts.Source()) for event in events]
        return self.decider.step(state.step + 1, state.time + 1, inputs, nodes_caught_up=False)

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
