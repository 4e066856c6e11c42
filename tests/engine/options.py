"""Random histories that also draw what is off by default. Each option rewrites a plain history."""

import random

from tests.engine.histories import history


def with_options(seed, names=()):
    """With names, all of those. Without, some of all."""
    rng, events = random.Random(f"options {seed}"), history(seed)
    for name in names or [name for name in OPTIONS if rng.random() < 0.5]:
        events = [event | OPTIONS[name](rng, event) for event in events]
    return events


def _shortest(rng, event):
    return {"backfill_order": "shortest"} if event["type"] == "queue.set" and rng.random() < 0.7 else {}


def _rebalance(rng, event):
    return {"rebalance": "time" not in event or rng.random() < 0.7} if event["type"] == "policy.set" else {}


def _history(rng, event):
    half_lives = [5, 60, 3600, *([0] * ("time" in event))]
    return {"usage_half_life": rng.choice(half_lives)} if event["type"] == "policy.set" else {}


def _spread(rng, event):
    return {"placement": rng.choice(["spread", "spread", "pack"])} if event["type"] == "policy.set" else {}


def _parts(rng, event):
    def in_part(group):
        is_cut = "gpu" in group["resources"] and rng.random() < 0.4
        return {"resources": group["resources"] | {"gpu": rng.choice([0.25, 0.3, 0.5, 0.5, 0.7])}} if is_cut else {}

    return _in_each_group(event, in_part)


def _bad_devices(rng, event):
    is_told = event["type"] == "node.set" and rng.random() < 0.4
    return {"bad_devices": rng.sample(range(4), rng.choice([0, 1, 1, 2]))} if is_told else {}


def _whole_gpus(rng, event):
    return {"whole_gpus": True} if event["type"] == "node.set" and rng.random() < 0.25 else {}


def _flavors(rng, event):
    if event["type"] == "node.set":
        usual = ["a", "b", "a", "b", None][int(event["node"][1:])]
        return {"flavor": usual if rng.random() < 0.8 else rng.choice(["a", "b", None])}
    if event["type"] == "queue.set":
        return _on_flavors(rng, event) if rng.random() < 0.6 else {}
    return _in_each_group(event, lambda _: {"flavors": rng.choice([[], [], [], ["a"], ["b"], ["a", "b"], ["b", "a"]])})


def _on_flavors(rng, queue):
    """Each amount becomes one for each of some flavors, beside itself or in its place."""
    suffixes = rng.choice([["@a"], ["@b"], ["@a", "@b"], ["@a", "@b"], ["", "@a"]])
    return {
        field: {name + end: -(-amount // 2) if end else amount for name, amount in amounts.items() for end in suffixes}
        for field in ("quota", "keep", "limit", "user_limit")
        if (amounts := queue.get(field))
    }


def _topology(rng, event):
    if event["type"] == "node.set":
        labels = {"rack": rng.choice(["r0", "r0", "r1"])} if rng.random() < 0.9 else {}
        return {"labels": event["labels"] | labels}
    if event["type"] == "policy.set":
        return {"topology_levels": rng.choice([["zone", "rack"], ["zone", "rack"], ["rack"], []])}
    if event["type"] == "job.submitted" and rng.random() < 0.5:
        return {"topology": {rng.choice(["required", "required", "preferred"]): rng.choice(["zone", "rack"])}}
    return {}


def _in_each_group(event, change):
    return {"groups": [group | change(group) for group in event["groups"]]} if event["type"] == "job.submitted" else {}


OPTIONS = {
    "shortest": _shortest,
    "rebalance": _rebalance,
    "history": _history,
    "spread": _spread,
    "parts": _parts,
    "bad_devices": _bad_devices,
    "flavors": _flavors,
    "topology": _topology,
    "whole_gpus": _whole_gpus,
}
