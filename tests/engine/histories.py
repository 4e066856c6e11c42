"""Seeded random histories of small, crowded clusters."""

import random
from dataclasses import dataclass, replace

from tests.engine import random_jobs, random_queues


@dataclass(frozen=True)
class Profile:
    """How likely each kind of thing is."""

    # of a queue
    quota: float = 0
    keep: float = 0
    limit: float = 0.15
    user_limit: float = 0
    min_runtime: float = 0
    restraint: float = 0.15  # a `preempt` or `reclaim` other than the default
    # of a job
    priority: float = 0.4
    partial: float = 0
    elastic: float = 0
    unpreemptible: float = 0
    required_node: float = 0
    several_groups: float = 0.15
    picky: float = 0.1  # a selector; and of a node, a taint
    endless: float = 0.1
    # of an event
    change: float = 0.2
    cut: float = 0  # that an elastic job is cut to its minimum soon after it was submitted


_ALL = Profile(0.7, 0.2, 0.25, 0.15, 0.2, 0.25, 0.5, 0.15, 0.3, 0.12, 0.1, 0.25, 0.15, 0.15, 0.25)

PROFILES = {
    "plain": Profile(limit=0.5, several_groups=0.33, picky=0.15, endless=0, change=0.45),
    "reclaim": Profile(quota=0.9, limit=0.05, min_runtime=0.1, partial=0.1, elastic=0.15, picky=0, change=0.1),
    "elastic": Profile(
        quota=0.4, partial=0.1, elastic=0.65, unpreemptible=0.1, several_groups=0.25, change=0.3, cut=0.15
    ),
    "required": Profile(quota=0.4, min_runtime=0.2, partial=0.1, elastic=0.3, unpreemptible=0.1, required_node=0.35),
    "limits": Profile(quota=0.8, keep=0.5, limit=0.5, user_limit=0.4, partial=0.2, elastic=0.25, unpreemptible=0.25),
    "endless": Profile(quota=0.85, priority=0.7, partial=0.15, elastic=0.35, required_node=0.05, endless=1, change=0.1),
    "mixed": _ALL,
    "storm": replace(_ALL, change=0.55),
}


def profile_of(seed):
    return list(PROFILES)[seed % len(PROFILES)]


def history(seed, calm=False, slow_stops=True):
    """In a calm history nobody outranks anybody, and only jobs follow the set-up: every promise in it must be kept."""
    profile = PROFILES[profile_of(seed)]
    if calm:
        # A job that a user_limit has held back would take a later job's reservation over.
        never = "quota", "keep", "user_limit", "priority", "elastic", "required_node", "endless", "change"
        profile = replace(profile, **dict.fromkeys(never, 0))
    return _History(random.Random(seed), profile, calm, slow_stops).events()


class _History:
    def __init__(self, rng, profile, calm, slow_stops):
        self.rng, self.profile, self.calm, self.slow_stops = rng, profile, calm, slow_stops
        self.timed = rng.choice([0, 0, 0.3] if profile.endless == 1 else [0, 0.5, 0.9, 1])
        self.resources = rng.choice([["gpu"], ["cpu"], ["cpu", "gpu"], ["cpu", "gpu"], ["cpu", "gpu", "fpga"]])
        self.nodes = [f"n{number}" for number in range(rng.choice([1, 2, 2, 3, 3, 4]))]
        self.parents = random_queues.tree(rng)
        self.leaves = [name for name in self.parents if name not in self.parents.values()]
        self.total = {}
        self.jobs = []
        self.tasks = 1  # about as many as have been started

    def chance(self, probability):
        return self.rng.random() < probability

    def events(self):
        rng = self.rng
        nodes = [self.node(name) for name in self.nodes]
        self.total = {name: sum(node["resources"].get(name, 0) for node in nodes) for name in self.resources}
        events = [self.policy(), *nodes, *(random_queues.queue(self, *pair) for pair in self.parents.items())]
        time, gaps = 0, rng.choice([[0, 0, 1, 5, 20], [0, 1, 1, 3, 10], [0, 5, 10, 30]])
        for _ in range(rng.randint(15, 50)):
            time += rng.choice(gaps)
            event = self.change() if self.jobs and self.chance(self.profile.change) else self.job()
            events.append(event | {"time": time} | ({"id": f"e{rng.randint(0, 300)}"} if self.chance(0.1) else {}))
            if self.profile.cut and event.get("elastic") and self.chance(self.profile.cut):
                counts = {"g0": event["groups"][0]["min_count"]}
                time += 2
                events.append({"type": "job.updated", "job": event["job"], "counts": counts, "time": time})
        return events

    def policy(self):
        reserve_after, cooldown = self.rng.choice([0, 20, 300]), self.rng.choice([0, 0, 15])
        return {"type": "policy.set", "reserve_after": reserve_after, "resize_cooldown": cooldown}

    def node(self, name):
        sizes = {"cpu": [4, 8, 8], "gpu": [0, 2, 4, 4] if len(self.resources) > 1 else [4, 4, 6, 8], "fpga": [0, 2]}
        resources = {key: size for key in self.resources if (size := self.rng.choice(sizes[key]))}
        labels, taints = {"zone": self.rng.choice("ab")}, ["spot"] * self.chance(self.profile.picky)
        return {"type": "node.set", "node": name, "resources": resources, "labels": labels, "taints": taints}

    def job(self):
        job = random_jobs.job(self, f"j{len(self.jobs)}")
        self.jobs.append(job)
        self.tasks += sum(group["count"] for group in job["groups"]) * 0.7
        return job

    def change(self):
        kinds = [self.change_of_job, self.change_of_node, self.change_of_queue, self.report, self.policy]
        return self.rng.choices(kinds, [8, 8, 5, 3, 1])[0]()

    def change_of_job(self):
        rng = self.rng
        job = rng.choice(self.jobs[-10:])
        group = rng.choice(job["groups"])
        update = {"type": "job.updated", "job": job["job"]}
        recount = update | {"counts": {group["name"]: group.get("min_count", group["count"]) + rng.randint(0, 3)}}
        return rng.choice(
            [
                {"type": "job.cancelled", "job": job["job"]},
                update | {"priority": rng.randint(-1, 6)},
                update | {"held": self.chance(0.5)},
                update | {"time_limit": rng.choice([5, 50, 500])},
                *[recount] * (3 if job.get("elastic") else 1),
            ]
        )

    def change_of_node(self):
        rng = self.rng
        name = rng.choice([*self.nodes, *self.nodes, "n4"])
        return rng.choice(
            [
                *[self.node(name)] * 3,
                self.node(name) | {"lease": 60},
                {"type": "node.cordoned", "node": name},
                {"type": "node.cordoned", "node": name, "drain": True},
                *[{"type": "node.uncordoned", "node": name}] * 3,
                {"type": "node.removed", "node": name},
                {"type": rng.choice(["node.sync_requested", "node.heartbeat"]), "node": name},
            ]
        )

    def change_of_queue(self):
        name = self.rng.choice(list(self.parents))
        if self.chance(0.1):
            return {"type": "queue.removed", "queue": name}
        inner = [other for other in self.parents if other not in self.leaves or self.chance(0.1)]
        parent = self.rng.choice([None, *inner]) if self.chance(0.3) else self.parents[name]
        return random_queues.queue(self, name, parent)

    def report(self):
        last = round(self.tasks)
        tasks = sorted({self.rng.randint(max(last - 20, 1), last) for _ in range(self.rng.choice([1, 1, 3]))})
        outcome = self.rng.choice(["stopped", "stopped", "stopped", "failed", "succeeded"])
        return {"type": "tasks.ended", "tasks": tasks, "outcome": outcome}
