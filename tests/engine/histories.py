"""Seeded random histories of small clusters."""

import random

LEAVES = ["default", "red", "blue", "green"]


def history(seed, calm=False, slow_stops=True):
    """A calm history has only submissions of one priority after its set-up, so every promise in it must be kept."""
    rng = random.Random(seed)
    timed = rng.choice([0.5, 0.9, 1])
    events = [{"type": "policy.set", "reserve_after": rng.choice([0, 20, 300])}, _queue(rng, "dept", None)]
    leaves = LEAVES + [f"team{number}" for number in range(rng.choice([0, 0, 8]))]
    events += [_queue(rng, name, rng.choice([None, "dept"])) for name in leaves]
    events += [_node(rng, f"n{number}") for number in range(rng.randint(1, 4))]
    time = 0
    for number in range(rng.randint(20, 60)):
        time += rng.choice([0, 0, 1, 5, 20])
        if calm or rng.random() < 0.55:
            event = _job(rng, f"j{number}", rng.choice(leaves), timed, calm, slow_stops)
        else:
            event = _change(rng, number)
        events.append(event | {"time": time} | ({"id": f"e{rng.randint(0, 300)}"} if rng.random() < 0.2 else {}))
    return events


def _node(rng, name):
    resources = {"cpu": rng.choice([4, 8, 8]), "gpu": rng.choice([0, 2, 4])}
    if rng.random() < 0.2:
        resources["fpga"] = 2
    labels, taints = {"zone": rng.choice("ab")}, ["spot"] * (rng.random() < 0.15)
    return {"type": "node.set", "node": name, "resources": resources, "labels": labels, "taints": taints}


def _queue(rng, name, parent):
    limit = rng.choice([{}, {}, {"cpu": rng.choice([4, 8, 12])}, {"gpu": rng.choice([2, 4]), "fpga": 1}])
    order = rng.choice(["backfill", "backfill", "backfill", "fifo", "greedy"])
    return {"type": "queue.set", "queue": name, "parent": parent, "limit": limit, "order": order} | {
        "weight": rng.choice([1, 1, 2.5])
    }


def _group(rng, name):
    resources = rng.choice([{"cpu": 1}, {"cpu": 2}, {"cpu": 3}, {"cpu": 4}, {"cpu": 0.5, "gpu": 1}, {"gpu": 2}])
    group = {"name": name, "count": rng.choice([1, 1, 1, 2, 3]), "resources": dict(resources)}
    if rng.random() < 0.05:
        group["resources"]["fpga"] = 1
    if rng.random() < 0.15:
        group["selector"] = {"zone": rng.choice("ab")}
    if rng.random() < 0.3:
        group["tolerations"] = ["spot"]
    return group


def _job(rng, name, queue, timed, calm, slow_stops):
    groups = [_group(rng, f"g{number}") for number in range(rng.choice([1, 1, 1, 1, 2, 3]))]
    run = {"duration": rng.choice([0, 5, 20, 40, 100]), "stop_time": rng.choice([0, 0, 7, 50]) * slow_stops}
    job = {"type": "job.submitted", "job": name, "queue": queue, "groups": groups, "run": run}
    if rng.random() < timed:
        job["time_limit"] = rng.choice([10, 30, 60, 200])
    if rng.random() < 0.2:
        groups[-1]["run"] = {"duration": rng.choice([3, 30])}
    if rng.random() < 0.1:
        groups[0]["run"] = {"outcome": "failed"}
        job["retries"] = 0 if calm else rng.randint(0, 2)
    if not calm:
        job |= {"priority": rng.choice([0, 0, 0, 1, 5]), "held": rng.random() < 0.05, "grace": rng.choice([0, 30])}
        job["job"] = rng.choice([name, name, "again"])
    return job


def _change(rng, number):
    job, node = f"j{rng.randint(max(number - 12, 0), number)}", f"n{rng.randint(0, 4)}"
    return rng.choice(
        [
            {"type": "job.cancelled", "job": job},
            {"type": "job.updated", "job": job, "priority": rng.randint(-1, 6)},
            {"type": "job.updated", "job": job, "held": rng.random() < 0.5},
            {"type": "job.updated", "job": job, "time_limit": rng.choice([5, 50, 500])},
            _node(rng, node),
            _node(rng, node) | {"lease": 60},
            {"type": rng.choice(["node.cordoned", "node.uncordoned", "node.removed"]), "node": node},
            {"type": rng.choice(["node.sync_requested", "node.heartbeat"]), "node": node},
            {
                "type": "tasks.ended",
                "tasks": [rng.randint(1, number + 1)],
                "outcome": rng.choice(["stopped", "failed"]),
            },
            _queue(rng, rng.choice([*LEAVES, "dept"]), rng.choice([None, None, "dept", "dept", "red"])),
            {"type": "queue.removed", "queue": rng.choice(LEAVES)},
            {"type": "policy.set", "reserve_after": rng.choice([0, 20, 300])},
        ]
    )
