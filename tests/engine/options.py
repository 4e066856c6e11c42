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


OPTIONS = {"shortest": _shortest, "rebalance": _rebalance, "history": _history}
