"""Prints two days of a made-up cluster as events, to look at in the dashboard.

python examples/busy_cluster.py | moorage simulate - --journal busy.journal
moorage gateway --journal busy.journal
"""

import json
import random
from datetime import datetime

START = datetime.fromisoformat("2030-01-14T14:00:00Z").timestamp()
MINUTE, HOUR = 60, 3600

QUEUES = [
    {"queue": "research", "limit": {"gpu": 176}},
    {"queue": "language", "parent": "research", "quota": {"gpu": 80}},
    {"queue": "vision", "parent": "research", "quota": {"gpu": 40}, "limit": {"gpu": 96}},
    {"queue": "speech", "parent": "research", "quota": {"gpu": 24}, "limit": {"gpu": 64}},
    {"queue": "product", "limit": {"gpu": 112}},
    {"queue": "ranking", "parent": "product", "quota": {"gpu": 48}},
    {"queue": "evals", "parent": "product", "quota": {"gpu": 24}, "limit": {"gpu": 40}},
]
# The name, the queue, how many are submitted in a day, their tasks, the GPUs of each, and their hours.
KINDS = [
    ("pretrain", "language", 7, (2, 3, 4), 8, 9),
    ("finetune", "language", 26, (1,), 4, 3),
    ("segment", "vision", 26, (1, 2), 4, 5),
    ("sweep", "vision", 90, (1,), 2, 4),
    ("asr", "speech", 44, (1, 2), 2, 5),
    ("ranker", "ranking", 24, (1, 2), 8, 3),
    ("eval", "evals", 170, (1,), 1, 2),
]


def events(chance):
    for number in range(1, 29):
        labels = {"rack": f"r{(number + 6) // 7}"}
        resources = {"gpu": 8, "cpu": 96, "memory": "1Ti"}
        yield START, {"type": "node.set", "node": f"gpu-{number:02}", "resources": resources, "labels": labels}
    for queue in QUEUES:
        yield START, {"type": "queue.set", **queue}
    yield START + 45 * HOUR, {"type": "node.cordoned", "node": "gpu-19", "reason": "ECC errors on GPU 3"}
    for name, queue, daily, counts, gpus, hours in KINDS:
        for number, time in enumerate(sorted(chance.uniform(0, 48 * HOUR) for _ in range(2 * daily)), 1):
            duration = round(chance.uniform(0.4, 1.6) * hours * HOUR)
            outcome = "failed" if chance.random() < 0.05 else "succeeded"
            job = {
                "type": "job.submitted",
                "job": f"{name}-{number}",
                "queue": queue,
                "user": f"{queue}-{chance.randint(1, 4)}",
                "count": chance.choice(counts),
                "resources": {"gpu": gpus, "cpu": 8 * gpus, "memory": f"{96 * gpus}Gi"},
                "time_limit": 2 * hours * HOUR,
                "grace": 5 * MINUTE,
                "labels": {"project": name, "seed": chance.randint(1, 9)},
                "run": {"duration": duration, "stop_time": 2 * MINUTE, "checkpoint": True, "outcome": outcome},
            }
            yield START + round(time), job | ({"elastic": True, "min_count": 1} if name == "segment" else {})


for time, event in sorted(events(random.Random(1)), key=lambda pair: pair[0]):
    print(json.dumps({"time": time, **event}))
