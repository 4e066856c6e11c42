"""The busy cluster, and the users and executors that keep it so. They know only what the decisions tell them."""

import random
from collections import Counter, deque
from collections.abc import Iterator
from itertools import count, product
from typing import Any

from .driving import Event, WrongOutcome, ended, queue

WAITING_PER_NODE = 100
_KINDS: list[Event] = [{"gpu": 8, "cpu": 96, "memory": "1Ti"}] * 3 + [{"gpu": 4, "cpu": 48, "memory": "512Gi"}]
_KINDS += [{"cpu": 64, "memory": "256Gi"}]
_SHAPES_PER_QUEUE = _PLAIN_QUEUES = 20
_LATE = 10  # One queue in so many has no backlog. Its quota is lent, and it reclaims that when its jobs come.


def _shapes() -> Iterator[Event]:
    """200: 160 of one task, 30 gangs and 10 elastic."""
    for gpus, cpus, memory in product((0, 1, 2, 4, 8), (2, 3, 4, 5, 6, 8, 10, 12), (8, 16, 32, 64)):
        yield _asking(gpus, cpus, memory)
    for gpus, tasks, cpus in product((2, 4, 8), (2, 3, 4, 6, 8), (4, 8)):
        yield _asking(gpus, cpus, 32) | {"count": tasks}
    for gpus, tasks in product((1, 2), (2, 3, 4, 6, 8)):
        yield _asking(gpus, 4, 32) | {"count": tasks, "min_count": tasks // 2, "elastic": True}


def _asking(gpus: int, cpus: int, gibibytes: int) -> Event:
    if not gpus:
        return {"resources": {"cpu": 2 * cpus, "memory": f"{gibibytes}Gi"}, "selector": {"kind": "gpu0"}}
    return {"resources": {"gpu": gpus, "cpu": cpus * gpus, "memory": f"{gibibytes * gpus}Gi"}}


class BusyCluster:
    """It has a queue for every ten nodes, in three levels. A `plain` one has 20 at any size, and no quotas."""

    def __init__(self, nodes: int, plain: bool = False, seed: int = 1) -> None:
        self.nodes, self._plain = nodes, plain
        self.decided: Counter[str] = Counter()  # by type, and by reason
        self._rng, self._numbers = random.Random(seed), count()
        shapes = list(_shapes())
        leaves = _PLAIN_QUEUES if plain else max(nodes * 9 // 100, _LATE)
        self._leaves = [self._rng.sample(shapes, _SHAPES_PER_QUEUE) for _ in range(leaves)]
        self._running: dict[int, set[int]] = {}  # tasks, by their job's uid
        self._uids: list[int] = []  # of those, and of some that no longer run
        self._reports: deque[Event] = deque()

    def settings(self) -> Iterator[Event]:
        leaves = len(self._leaves)
        gpus = sum(_KINDS[n % len(_KINDS)].get("gpu", 0) for n in range(self.nodes))
        quota = {} if self._plain else {"gpu": gpus // leaves}
        yield from (queue(f"org{n}") for n in range(-(-leaves // 90)))
        yield from (queue(f"team{n}", parent=f"org{n // 9}") for n in range(-(-leaves // 10)))
        yield from (queue(f"q{n}", parent=f"team{n // 10}", quota=quota) for n in range(leaves))
        for n in range(self.nodes):
            kind = _KINDS[n % len(_KINDS)]
            labels = {"kind": f"gpu{kind.get('gpu', 0)}", "rack": f"r{n // 40}"}
            yield {"type": "node.set", "node": f"n{n}", "resources": kind, "labels": labels}

    def backlog(self) -> Iterator[Event]:
        """With as many more as will start."""
        early = [n for n in range(len(self._leaves)) if n % _LATE]
        return (self._submission(self._rng.choice(early)) for _ in range((WAITING_PER_NODE + 3) * self.nodes))

    def hear(self, decision: dict[str, Any]) -> None:
        self.decided.update((decision["type"], decision["reason"]))
        if decision["type"] == "reject":
            raise WrongOutcome(decision["message"])
        if tasks := [task["id"] for task in decision.get("start", ())]:
            if decision["type"] == "admit":
                self._running[decision["uid"]] = set()
                self._uids.append(decision["uid"])
            if decision["uid"] in self._running:
                self._running[decision["uid"]].update(tasks)
            self._reports.append({"type": "tasks.started", "tasks": tasks})
            if decision["uid"] not in self._running:  # It grew while its end was on the way.
                self._reports.append(ended(tasks))
        if tasks := [task["id"] for task in decision.get("stop", ())]:
            if decision["type"] == "resize":
                self._running.get(decision["uid"], set()).difference_update(tasks)
            else:
                self._running.pop(decision["uid"], None)
            self._reports.append(ended(tasks, "stopped"))

    def reports(self) -> list[Event]:
        """All that executors owe."""
        return [self._reports.popleft() for _ in range(len(self._reports))]

    def events(self, number: int) -> list[Event]:
        """The reports that are owed, and then the ends of jobs, each with a new submission."""
        events = [self._reports.popleft() for _ in range(min(len(self._reports), number))]
        while len(events) + 1 < number and self._uids:
            place = self._rng.randrange(len(self._uids))
            self._uids[place], self._uids[-1] = self._uids[-1], self._uids[place]
            if tasks := self._running.pop(self._uids.pop(), None):
                events += ended(sorted(tasks)), self._submission(self._rng.randrange(len(self._leaves)))
        return events

    def check(self) -> None:
        wanted = "finish", "backfill", "reserve", *(() if self._plain else ("reclaim",))
        if missing := [what for what in wanted if not self.decided[what]]:
            raise WrongOutcome(f"the busy cluster saw no {missing[0]}")

    def _submission(self, leaf: int) -> Event:
        named = {"type": "job.submitted", "job": f"j{next(self._numbers)}", "queue": f"q{leaf}"}
        return named | self._rng.choice(self._leaves[leaf]) | {"time_limit": 3600 * self._rng.randint(1, 24)}
