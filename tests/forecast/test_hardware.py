"""Demand and dry runs with flavors, parts of a GPU and topology."""

import pytest

from moorage_views.demand.kinds import parse_kind
from moorage_views.errors import BadQuestion
from tests.forecast.scenes import Scene, nodes_like
from tests.forecast.test_demand import counts, demand_of, names
from tests.simulating import event, job, node, queue

FLAVORED = [
    node("a1", gpu=8) | {"flavor": "a100"},
    node("v1", gpu=8) | {"flavor": "v100"},
    job("on-a", gpu=8, flavors=["a100"]),
    job("on-v", gpu=8, flavors=["v100"]),
]
RACKS = [
    event("policy.set", topology_levels=["zone", "rack"]),
    *(node(f"n{number}", gpu=8, labels={"zone": "a", "rack": f"r{number // 2}"}) for number in range(4)),
]
ONE_RACK = {"required": "rack"}


def test_flavors_tell_kinds_apart():
    demand = demand_of(*FLAVORED, job("picky", 1, gpu=8, flavors=["a100"]), job("any", 1, gpu=8, count=2))
    assert counts(demand) == {"gpu=8,flavor:a100": (3, ["picky", "any"]), "gpu=8,flavor:v100": (2, ["any"])}


def test_nodes_of_whole_gpus_are_a_kind_that_starts_no_part_of_one():
    events = node("whole", gpu=1) | {"whole_gpus": True}, node("shared", gpu=1), job("one", gpu=1, count=2)
    events += (job("half", 1, gpu=0.5),)
    assert counts(demand_of(*events)) == {"gpu=1": (1, ["half"]), "gpu=1,whole_gpus": (0, [])}
    assert counts(demand_of(*events, node="gpu=8,whole_gpus")) == {"gpu=8,whole_gpus": (0, [])}


def test_a_flavor_that_no_node_has_can_be_given():
    events = *FLAVORED, job("new", 1, gpu=8, flavors=["h100"])
    assert names(demand_of(*events)) == ["new"]
    assert counts(demand_of(*events, node="gpu=8,flavor:h100")) == {"gpu=8,flavor:h100": (1, ["new"])}
    assert counts(demand_of(*events, node="gpu=8")) == {"gpu=8": (0, [])}


@pytest.mark.parametrize(
    ("text", "words"),
    [("gpu=8,flavor=a100", "with a colon"), ("gpu=8,flavor:a,flavor:b", "one flavor"), ("gpu=8,flavor:", "flavor")],
)
def test_a_wrong_flavor_is_refused(text, words):
    with pytest.raises(BadQuestion, match=words):
        parse_kind(text)


def test_a_limit_on_one_flavor_leaves_the_demand_for_another():
    events = *FLAVORED, queue("default", limit={"gpu@a100": 8}), *(job(f"g{number}", 1, gpu=8) for number in range(2))
    demand = demand_of(*events, most=1)
    assert names(demand) == ["g0", "g1"]
    assert [(kind["flavor"], kind["add"], kind["more"]) for kind in demand["kinds"]] == [
        ("a100", 0, False),
        ("v100", 1, True),
    ]


def test_a_job_at_its_limit_on_every_present_flavor_does_not_count():
    limited = queue("default", limit={"gpu@a100": 8, "gpu@v100": 8})
    assert names(demand_of(*FLAVORED, node("plain", cpu=8), limited, job("held", 1, gpu=8))) == []


def test_what_is_kept_of_a_flavor_takes_nodes_of_that_flavor():
    keeper = queue("keeper", 1, quota={"gpu@a100": 16}, keep={"gpu@a100": 16})
    demand = demand_of(*FLAVORED, keeper, job("gang", 1, gpu=8, flavors=["a100"]))
    assert names(demand) == ["gang"]
    assert counts(demand)["gpu=8,flavor:a100"] == (3, ["gang"])


def test_parts_of_a_gpu_are_packed_by_device():
    # In sum, 7.2 GPUs would fit two nodes.
    demand = demand_of(node("n1", gpu=4), job("busy", gpu=4), job("parts", 1, gpu=0.6, count=12))
    assert (counts(demand), demand["resources"]) == ({"gpu=4": (3, ["parts"])}, {"gpu": 7.2})


def test_new_nodes_have_no_bad_devices():
    assert counts(demand_of(node("n1", gpu=8) | {"bad_devices": [3]}, job("whole", gpu=8))) == {"gpu=8": (1, ["whole"])}


def test_a_gang_that_requires_a_rack_gets_a_whole_new_one():
    scene = Scene([*RACKS, job("gang", gpu=8, count=3, topology=ONE_RACK)], until=1)
    (kind,) = scene.demand()["kinds"]
    assert (kind["add"], kind["starts"], kind["domain"]) == (3, ["gang"], {"rack": "new", "zone": "new"})
    assert scene.started_by(nodes_like(kind, 3)) == {"gang"}


def test_a_given_kind_can_join_a_present_rack():
    gang = job("gang", gpu=8, count=3, topology=ONE_RACK)
    (kind,) = demand_of(*RACKS, gang, node="gpu=8,label:zone=a,label:rack=r0")["kinds"]
    assert (kind["add"], kind["domain"]) == (1, {})


def test_new_nodes_do_not_share_a_host():
    hosts = (node(name, gpu=8, labels={"hostname": name}) for name in ("n1", "n2"))
    gangs = (job(f"of-{count}", 1, gpu=4, count=count, topology={"required": "hostname"}) for count in (2, 3))
    (kind,) = demand_of(*hosts, job("busy", gpu=8, count=2), *gangs)["kinds"]
    assert (kind["add"], kind["starts"], kind["own_labels"]) == (1, ["of-2"], ["hostname"])


def test_a_dry_run_names_flavor_domain_and_devices():
    racked = node("n1", gpu=2, labels={"rack": "r1"}) | {"flavor": "a100", "bad_devices": [0]}
    answer = Scene([racked]).dry_run(job("half", gpu=0.5, topology=ONE_RACK))
    assert (answer["flavors"], answer["domain"], answer["devices"]) == ({"main": "a100"}, {"rack": "r1"}, {"n1": [1]})
    assert answer["summary"][0] == (
        "It would start now, with 1 task on n1 (on flavor a100, in rack r1, using part of device 1 of n1)."
    )


def test_a_dry_run_that_makes_room_says_in_which_domain():
    busy = [
        job(f"in-{rack}", gpu=8, count=2, selector={"rack": rack}, priority=it) for rack, it in (("r0", 9), ("r1", 0))
    ]
    answer = Scene([*RACKS, *busy], until=1).dry_run(job("gang", gpu=8, count=2, priority=5, topology=ONE_RACK))
    assert (answer["outcome"], answer["domain"]) == ("makes_room", {"zone": "a", "rack": "r1"})
    assert "on n2 and n3 (in rack r1 of zone a)" in answer["summary"][0]


def test_a_dry_run_that_waits_says_why_on_each_flavor():
    answer = Scene(FLAVORED, until=1).dry_run(job("either", gpu=8, flavors=["v100", "a100"]))
    assert answer["summary"][0] == "It would wait, because on flavor v100 the nodes have too little free room."
    assert [one["job"] for one in answer["other_flavors"][0]["blocked_by"] if "job" in one] == ["on-a"]
