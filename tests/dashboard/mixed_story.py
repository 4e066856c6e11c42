"""A short history on three flavors in two blocks: one GPU of a node goes bad, and two jobs share the other."""

from tests.dashboard.story import MARKUP, SECRET, START
from tests.simulating import event, job, node, queue


def _node(name, gpu, flavor, block, rack, time=START):
    return node(name, time, gpu=gpu, labels={"block": block, "rack": rack}) | {"flavor": flavor}


def _gang(name, time, count, flavors, **topology):
    return job(name, time, gpu=4, count=count, queue="lab", flavors=flavors, topology=topology or None)


EVENTS = [
    node("bare", START, gpu=1),
    _node("a1", 4, "a100", "west", "r10"),
    _node("a2", 4, "a100", "west", "r10"),
    _node("a3", 4, "a100", "west", "r2"),
    _node("h1", 4, "h100", "east", "r10"),
    _node("small", 2, "l4", "east", MARKUP),
    queue("lab", START, quota={"gpu": 16, "gpu@a100": 5}, limit={"gpu@a100": 10}, backfill_order="shortest"),
    event("policy.set", START + 10, topology_levels=["block", "rack"], usage_half_life="1h"),
    _gang("pair", START + 20, 2, ["a100"], required="rack"),
    _gang("single", START + 30, 1, ["h100", "a100"], preferred="block"),
    _gang("next", START + 40, 1, ["h100"]),
    job("half", START + 60, gpu=0.5, flavors=["l4"], run={"env": {"KEY": SECRET}}),
    job(MARKUP, START + 120, gpu=0.25, flavors=["l4"]),
    _node("small", 2, "l4", "east", MARKUP, START + 50) | {"bad_devices": [1]},
]
