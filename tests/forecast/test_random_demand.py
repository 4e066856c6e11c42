"""On random histories, what `demand` names is put to the scheduler that made them."""

import os
from collections import Counter

import pytest

from tests.engine.histories import history
from tests.engine.options import with_options
from tests.forecast.scenes import Scene, nodes_like

SEEDS = range(*map(int, os.environ.get("MOORAGE_TEST_SEEDS", "8").split(":")))
VAST = {"cpu": 1000, "gpu": 1000, "fpga": 1000}


def scenes(draw):
    for seed in SEEDS:
        events = draw(seed)
        scene, end = Scene(events), max(event.get("time", 0) for event in events)
        for until in (end // 2 + 0.5, end + 0.5):
            scene.go_on(until)
            yield f"seed {seed} at {until}", scene


def vast_nodes(state):
    """For each zone and each flavor that a waiting job names. A job that names none can have those that are present."""
    groups = [group for job in state.jobs.values() if not job.attempt for group in job.shape.groups.values()]
    flavors = {node.spec.flavor for node in state.nodes.values()} | {
        it for one in groups for it in one.constraint.flavors
    }
    return [
        {"type": "node.set", "node": f"vast-{zone}-{flavor}", "resources": VAST, "flavor": flavor}
        | {"labels": {"zone": zone, "rack": "vast"}}
        for zone in "ab"
        for flavor in sorted(flavors, key=str) or [None]
    ]


@pytest.mark.parametrize("draw", [history, with_options])
def test_the_nodes_that_it_names_start_those_gangs_and_none_is_spare(draw):
    seen = Counter()
    for place, scene in scenes(draw):
        demand = scene.demand()
        plenty = 20 + sum(sum(job.shape.counts.values()) for job in scene.state.jobs.values() if not job.attempt)
        for kind in demand["kinds"]:
            named, count = set(kind["starts"]), kind["add"]
            assert not kind["more"], place
            assert scene.started_by(nodes_like(kind, plenty)) <= named, place
            if count:
                assert scene.started_by(nodes_like(kind, count)) == named, place
                assert not scene.started_by(nodes_like(kind, count - 1)) >= named, place
            seen.update(none=not count, several=count > 1, shared=len(named) > count)
            if draw is with_options:
                in_a_domain = any(scene.state.jobs[name].shape.topology for name in named) and bool(kind["domain"])
                seen.update(flavored=bool(count and kind["flavor"]), in_a_domain=in_a_domain)
        gangs = {gang["job"] for gang in demand["gangs"]}
        assert scene.started_by(vast_nodes(scene.state)) == gangs, place
        seen.update(left_out=any(not job.attempt and name not in gangs for name, job in scene.state.jobs.items()))
    assert min(seen.values()) >= len(SEEDS) // 8, seen
