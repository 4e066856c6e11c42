"""Reports and what-ifs with parts of a GPU, bad devices, flavors and topology. Figures are worked out by hand."""

from collections import Counter

import pytest

from moorage_simulator.cluster import Nodes
from tests.engine.options import OPTIONS, with_options
from tests.replay.replaying import HOUR, Journal
from tests.replay.test_report import hours
from tests.replay.test_what_if_at_large import SEEDS, assert_reproduced
from tests.simulating import event, job, node, queue

A100, T4 = node("a", gpu=8) | {"flavor": "a100"}, node("t", gpu=8) | {"flavor": "t4"}


def marked(bad, time=None, gpu=4):
    return node("n", time, gpu=gpu) | {"bad_devices": bad}


@pytest.mark.parametrize(
    ("quota", "borrowed"),
    [
        ({"gpu@a100": 4, "gpu@t4": 4}, 2),
        ({"gpu@a100": 4}, 2 + 2),  # Nothing is owed on t4.
        ({"gpu@a100": 4, "gpu": 8}, 2),
        ({"gpu@a100": 4, "gpu": 5}, 3),  # The two above gpu@a100 are among the three above gpu.
        ({"gpu@a100": 8, "gpu": 7}, 1),
    ],
)
def test_a_gpu_counts_once_whatever_quotas_name_it(tmp_path, quota, borrowed):
    jobs = job("x", gpu=6, duration=HOUR, flavors=["a100"]), job("y", gpu=2, duration=HOUR, flavors=["t4"])
    report = Journal(tmp_path, [A100, T4, queue("default", quota=quota), *jobs]).report()
    assert (hours(report), list(report["used_hours"])) == ([8, borrowed, 0], ["gpu"])
    assert report["utilization"] == {"gpu": 8 / 16}
    assert report["utilization_by_flavor"] == {"a100": {"gpu": 6 / 8}, "t4": {"gpu": 2 / 8}}


def test_only_the_users_of_a_flavor_borrow_it(tmp_path):
    jobs = [job(name, gpu=4, duration=HOUR, flavors=[name], user=name) for name in ("a100", "t4")]
    report = Journal(tmp_path, [A100, T4, queue("default", quota={"gpu@a100": 1, "gpu@t4": 4}), *jobs]).report()
    assert {user: hours(part) for user, part in report["users"].items()} == {"a100": [4, 3, 0], "t4": [4, 0, 0]}


def test_a_part_of_a_gpu_counts_as_that_part(tmp_path):
    report = Journal(tmp_path, [node("n", gpu=1), job("j", gpu=0.25, count=3, duration=2 * HOUR)]).report()
    assert (hours(report), report["utilization"]) == ([1.5, 0, 0], {"gpu": 0.75})


@pytest.mark.parametrize(("reason", "gpus_at_its_return"), [("lease_expired", 2), ("sold", 4)])
def test_a_bad_device_is_not_on_offer_while_its_mark_lasts(tmp_path, reason, gpus_at_its_return):
    events = [marked([0, 1, 1, 7]), job("first", gpu=1, duration=20), node("n", 10, gpu=4)]
    events += [event("node.removed", 30, node="n", reason=reason), node("n", 50, gpu=4), job("j", gpu=1, duration=10)]
    journal = Journal(tmp_path, events)
    for since, used, offered_before in (None, 30, 2 * 30), (15, 15, 2 * 15), (40, 10, 0):
        assert journal.report(since)["utilization"] == {"gpu": used / (offered_before + gpus_at_its_return * 10)}


def test_random_histories_with_every_feature_are_reproduced_from_their_start_and_from_their_middle(tmp_path):
    seen = Counter()
    for seed in range(SEEDS):
        journal = Journal(tmp_path, with_options(seed, list(OPTIONS) if seed % 2 else ()), real=seed % 5 > 0)
        decisions = journal.run.decisions
        for since in None, decisions[len(decisions) // 2]["time"]:
            result = assert_reproduced(journal, f"seed {seed} from {since}", since)
            recorded = [task for each in decisions if each["time"] >= (since or 0) for task in each.get("start", ())]
            again = [task for _, fact in result.decisions for task in getattr(fact, "start", None) or ()]
            assert [task.devices for task in again] == [task.get("devices") for task in recorded], seed
            assert "other_flavor" not in result.assumed, seed
        for admit in journal.run.of("admit"):
            seen.update(admit.keys())
            seen["parts"] += any(0 < group["resources"].get("gpu", 0) < 1 for group in admit["groups"].values())
    assert [kind for kind in ("flavors", "domain", "parts") if not seen[kind]] == []


def test_added_nodes_serve_the_jobs_that_accept_their_flavor_and_the_speed_is_an_assumption(tmp_path):
    jobs = [job(name, gpu=8, duration=100, flavors=flavors) for name, flavors in (("x", "t4"), ("y", "t4"), ("z", []))]
    result = Journal(tmp_path, [T4, *jobs], real=True).what_if(nodes=[Nodes(2, {"gpu": 8}, "h100")])
    assert [result.times("admit", name) for name in "xyz"] == [[0], [100], [0]]
    assert result.assumed == {"other_flavor": 1}


def test_a_change_of_placement_keeps_the_recorded_levels(tmp_path):
    nodes = [node(zone, labels={"zone": zone, "rack": "1"}, gpu=2) for zone in "ab"]
    gang = job("gang", gpu=2, count=2, duration=10, topology={"required": "rack"})
    events = [event("policy.set", topology_levels=["zone", "rack"], placement="pack"), *nodes, gang]
    journal = Journal(tmp_path, [*events, job("pair", gpu=1, count=2, duration=10)])
    assert journal.what_if(event("policy.set", placement="spread")).starts() == [(0, 2, ["a", "b"])]
    assert journal.what_if(event("policy.set", topology_levels=[])).times("admit", "gang") == [0]


@pytest.mark.parametrize("merge", [False, True])
@pytest.mark.parametrize("since", [None, 15])
def test_recorded_marks_hold_unless_a_change_names_the_bad_devices(tmp_path, merge, since):
    events = [node("n", gpu=4), marked([0], 10), job("j", 20, gpu=4, duration=5), marked([], 50)]
    journal = Journal(tmp_path, events)
    result = journal.what_if(node("n", gpu=4, cpu=1), merge=merge, since=since)
    assert (result.times("admit", "j"), result["warnings"]) == ([50], [])
    assert journal.what_if(marked([]), merge=merge, since=since).times("admit", "j") == [20]
    assert journal.what_if(marked(None), merge=merge, since=since).times("admit", "j") == [20 if merge else 50]
