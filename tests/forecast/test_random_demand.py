"""On random histories, what `demand` names is put to the scheduler that made them."""

import os
from collections import Counter

from tests.engine.histories import history
from tests.forecast.scenes import Scene, nodes_like

SEEDS = range(*map(int, os.environ.get("MOORAGE_TEST_SEEDS", "16").split(":")))
VAST = {"cpu": 1000, "gpu": 1000, "fpga": 1000}


def scenes():
    for seed in SEEDS:
        events = history(seed)
        scene, end = Scene(events), max(event.get("time", 0) for event in events)
        for until in (end // 2 + 0.5, end + 0.5):
            scene.go_on(until)
            yield f"seed {seed} at {until}", scene


def test_the_nodes_that_it_names_start_those_gangs_and_none_is_spare():
    seen = Counter()
    for place, scene in scenes():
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
        vast = [nodes_like({"resources": VAST, "labels": {"zone": zone}, "taints": []}, 2) for zone in "ab"]
        gangs = {gang["job"] for gang in demand["gangs"]}
        assert scene.started_by([vast[0][0], vast[1][1]]) == gangs, place
        seen.update(left_out=any(not job.attempt and name not in gangs for name, job in scene.state.jobs.items()))
    assert min(seen.values()) >= len(SEEDS) // 8, seen
