"""Prints a day of a made-up cluster with three flavors, racks and shared GPUs as events, to look at in the dashboard.

python examples/mixed_cluster.py | moorage simulate - --journal mixed.journal
moorage gateway --journal mixed.journal
"""

import json
import random
from datetime import datetime

START = datetime.fromisoformat("2030-01-14T00:00:00Z").timestamp()
HOUR = 3600

POLICY = {"topology_levels": ["block", "rack"], "rebalance": True, "usage_half_life": "12h"}
# The block, the rack, and the flavor and GPUs of its four nodes.
RACKS = [
    *(("east", f"r{number}", "h100", 8) for number in (1, 2, 3, 4)),
    *(("west", f"r{number}", "a100", 8) for number in (1, 2, 3)),
    ("west", "r4", "l4", 4),
]
QUEUES = [
    {"queue": "training", "quota": {"gpu": 140, "gpu@h100": 96}, "weight": 2},
    {"queue": "tuning", "quota": {"gpu": 64, "gpu@h100": 24}, "limit": {"gpu@h100": 48}, "backfill_order": "shortest"},
    {"queue": "notebooks", "quota": {"gpu": 24}},
]
# The name, the queue, how many are submitted, their tasks, the GPUs of each, their hours, and their other fields.
KINDS = [
    ("pretrain", "training", 12, (2, 3, 4), (8,), 6, {"flavors": ["h100"], "topology": {"required": "rack"}}),
    ("distill", "training", 14, (2, 3), (8,), 4, {"flavors": ["a100", "h100"], "topology": {"preferred": "rack"}}),
    ("finetune", "tuning", 190, (1,), (1, 2, 4), 3, {"flavors": ["h100", "a100"]}),
    ("notebook", "notebooks", 330, (1,), (0.2, 0.25, 0.5), 5, {"flavors": ["l4", "a100"]}),
]


def events(chance):
    yield START, {"type": "policy.set", **POLICY}
    for block, rack, flavor, gpus in RACKS:
        for number in 1, 2, 3, 4:
            name, resources = f"{block[0]}-{rack}-{number}", {"gpu": gpus, "cpu": 96, "memory": "1Ti"}
            node = {"type": "node.set", "node": name, "resources": resources, "flavor": flavor}
            node["labels"] = {"block": block, "rack": rack}
            yield START, node
            if name in ("e-r4-2", "w-r2-3"):
                yield START + 6 * HOUR, node | {"bad_devices": [5]}
    for queue in QUEUES:
        yield START, {"type": "queue.set", **queue}
    for name, queue, many, counts, sizes, hours, fields in KINDS:
        for number, time in enumerate(sorted(chance.uniform(0, 24 * HOUR) for _ in range(many)), 1):
            gpus = chance.choice(sizes)
            job = {
                "type": "job.submitted",
                "job": f"{name}-{number}",
                "queue": queue,
                "user": f"{queue}-{chance.randint(1, 4)}",
                "count": chance.choice(counts),
                "resources": {"gpu": gpus, "cpu": 10 * gpus, "memory": f"{round(100 * gpus)}Gi"},
                "time_limit": 2 * hours * HOUR,
                "run": {"duration": round(chance.uniform(0.4, 1.6) * hours * HOUR), "checkpoint": True},
            }
            yield START + round(time), job | fields


for time, event in sorted(events(random.Random(1)), key=lambda pair: pair[0]):
    print(json.dumps({"time": time, **event}))
