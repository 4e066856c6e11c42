"""Worked examples of explanations that turn on devices, flavors, domains and turns by past usage or time limit."""

import pytest

from tests.explain.removing import of_kind
from tests.simulating import event, job, node, queue

LEVELS = event("policy.set", topology_levels=["zone", "rack"])
ONE_RACK = {"required": "rack"}


def of_flavor(name, flavor, **resources):
    return node(name, **resources) | {"flavor": flavor}


def in_rack(name, zone, rack, gpu=8):
    return node(name, gpu=gpu, labels={"zone": zone, "rack": rack})


def test_a_job_is_explained_on_each_of_its_flavors(journal_of):
    answer = journal_of(
        of_flavor("a1", "a100", gpu=8),
        of_flavor("v1", "v100", gpu=8),
        queue("default", limit={"gpu@a100": 6}),
        job("on-a", gpu=4, flavors=["a100"]),
        job("on-v", gpu=6, flavors=["v100"]),
        job("either", 1, gpu=4, flavors=["a100", "v100", "a10O"]),
        until=1,
    ).explain("either")
    assert (answer["reason"], answer["flavors"]) == ("at_limit", {"main": "a100"})
    limit, holder = answer["blocked_by"]
    assert (limit["limit"], limit["usage"], holder["job"]) == ({"gpu@a100": 6}, {"gpu@a100": 4}, "on-a")
    others = [(other["flavors"]["main"], other["reason"]) for other in answer["other_flavors"]]
    assert others == [("v100", "no_room"), ("a10O", "exceeds_nodes")]
    protected = "and cannot be evicted: its priority (0) is not below that of either (0). It has no time limit."
    assert answer["summary"][:8] == [
        "either waits, because on flavor a100 queue default has too little left under its limit.",
        "Queue default uses 4 of 6 GPUs of flavor a100 under its limit, and the job needs 4 GPUs of flavor a100.",
        f"on-a (queue default) holds 4 GPUs of flavor a100, {protected}",
        "On flavor v100, the nodes have too little free room.",
        "It needs 4 GPUs on one node. Of 2 nodes, 1 is not of flavor v100 (a1); 1 has only 2 GPUs free (v1).",
        f"on-v (queue default) holds 6 GPUs, {protected}",
        "On flavor a10O, the nodes could not hold it even if they were empty.",
        "It needs 4 GPUs on one node. Of 2 nodes, 2 are not of flavor a10O (a1 and v1). "
        "No node has ever had the flavor a10O. Did you mean a100?",
    ]


def test_a_part_of_a_gpu_is_told_of_the_nodes_that_give_out_whole_ones(journal_of):
    answer = journal_of(node("n1", gpu=8) | {"whole_gpus": True}, job("half", gpu=0.5), until=1).explain("half")
    assert answer["reason"] == "exceeds_nodes"
    assert answer["summary"][1] == "It needs 0.5 GPUs on one node. Node n1 gives out whole GPUs only."


def test_a_gang_that_names_no_flavor_is_told_of_those_that_have_its_resources(journal_of):
    answer = journal_of(
        node("plain", cpu=64),
        of_flavor("a1", "a100", gpu=8),
        of_flavor("v1", "v100", gpu=4),
        job("gang", gpu=4, count=3),
        until=1,
    ).explain("gang")
    ways = [answer, *answer["other_flavors"]]
    assert [(way["flavors"]["main"], way["blocked_by"][0]["room_for"]) for way in ways] == [("a100", 2), ("v100", 1)]
    assert answer["summary"][1] == "All tasks of a group run on one flavor."


def test_a_quota_on_a_flavor_parks_a_job_that_may_not_borrow(journal_of):
    answer = journal_of(
        of_flavor("a1", "a100", gpu=8),
        queue("default", quota={"gpu@a100": 2}),
        job("firm", gpu=4, preemptible=False),
        until=1,
    ).explain("firm")
    assert answer["reason"] == "exceeds_quota"
    assert answer["summary"][1] == (
        "The quota of queue default is 2 GPUs of flavor a100, and the job needs 4 GPUs of flavor a100."
    )


def test_a_shorter_time_limit_is_named_if_it_would_do_on_any_flavor(journal_of):
    answer = journal_of(
        of_flavor("a1", "a100", gpu=8),
        of_flavor("v1", "v100", gpu=8),
        job("on-a", gpu=8, flavors=["a100"]),
        job("on-v", gpu=4, flavors=["v100"], time_limit=100),
        job("first", 1, gpu=8, flavors=["v100"]),
        job("either", 2, gpu=4, flavors=["a100", "v100"]),
        until=2,
    ).explain("either")
    assert (answer["reason"], answer["other_flavors"][0]["reason"]) == ("no_room", "room_reserved")
    assert answer["fits_until"] == 100


@pytest.mark.parametrize(
    ("gpu", "most", "words"),
    [
        (0.5, 0.4, "It needs 0.5 GPUs on one node. Node n1 has 1.2 GPUs free in sum, but at most 0.4 on one device."),
        (1, 0, "It needs 1 GPU on one node. Node n1 has 1.2 GPUs free in sum, but no whole device."),
    ],
)
def test_enough_gpu_in_sum_is_told_from_enough_on_a_device(journal_of, gpu, most, words):
    events = node("n1", gpu=3), job("parts", gpu=0.6, count=3), job("next", 1, gpu=gpu)
    nodes, holder = journal_of(*events, until=1).explain("next")["blocked_by"]
    (cause,) = nodes["causes"]
    assert (cause["cause"], cause["most"], cause["in_sum"], nodes["text"]) == ("no_device", most, 1.2, words)
    assert (holder["job"], holder["holds"]) == ("parts", {"gpu": 1.8})


def test_parts_that_would_fit_in_sum_are_counted_by_device(journal_of):
    (nodes,) = journal_of(node("n1", gpu=3), job("parts", gpu=0.6, count=4), until=1).explain("parts")["blocked_by"]
    assert nodes["text"] == (
        "It needs 4 tasks of 0.6 GPUs each, and the empty nodes would have room for 3 on n1. "
        "Summed on each node, the GPUs would hold 4, but a part must be on one device."
    )


def test_bad_devices_are_named(journal_of):
    answer = journal_of(
        node("ill", gpu=8) | {"bad_devices": [1, 5, 40]}, node("small", gpu=4), job("large", gpu=8), until=1
    ).explain("large")
    (nodes,) = answer["blocked_by"]
    assert nodes["bad_devices"] == {"count": 2, "nodes": {"ill": [1, 5]}, "node_count": 1}
    assert nodes["text"] == (
        "It needs 8 GPUs on one node. Of 2 nodes, 1 is too small, with 4 GPUs (small); 1 has only 6 GPUs that work "
        "(ill). 2 GPUs are bad, and not given out: devices 1 and 5 of ill."
    )


def test_room_in_no_one_domain_names_the_roomiest_and_those_who_could_make_one(journal_of):
    answer = journal_of(
        LEVELS,
        *(in_rack(f"a{number}", "a", "r1") for number in range(3)),
        in_rack("b0", "b", "r1"),
        in_rack("c0", "c", "r1"),
        node("loose", gpu=8),
        job("in-a", gpu=1, selector={"zone": "a"}),
        job("in-c", gpu=1, selector={"zone": "c"}),
        job("gang", 1, gpu=8, count=3, topology=ONE_RACK),
        until=1,
    ).explain("gang")
    nodes, holder = answer["blocked_by"]
    assert (answer["reason"], nodes["room_for"], holder["job"]) == ("no_room", 3, "in-a")
    assert (nodes["roomiest"]["domain"], nodes["roomiest"]["room_for"]) == ({"zone": "a", "rack": "r1"}, 2)
    assert nodes["text"].startswith(
        "It needs 3 tasks of 8 GPUs each in one rack. In all there is room for 3, and the roomiest of 3 is rack r1 of "
        "zone a, which holds 2. Of 6 nodes, 1 lacks the label rack (loose); 2 have at most 7 GPUs free"
    )


def test_an_elastic_job_does_not_grow_outside_its_flavor_and_domain(journal_of):
    answer = journal_of(
        LEVELS,
        in_rack("here", "a", "r1") | {"flavor": "a100"},
        job("grows", gpu=8, count=3, min_count=1, elastic=True, topology=ONE_RACK),
        in_rack("older", "a", "r1") | {"flavor": "v100", "time": 1},
        in_rack("far", "a", "r2") | {"flavor": "a100"},
        until=1,
    ).explain("grows")
    (nodes,) = of_kind(answer, "nodes")
    causes = {cause["cause"]: cause["nodes"] for cause in nodes["causes"]}
    assert causes == {"flavor": ["older"], "other_domain": ["far"], "too_little_free": ["here"]}
    assert "on here (on flavor a100, in rack r1 of zone a)." in answer["summary"][0]
    assert answer["summary"][2] == "It grows only where it runs: on flavor a100, in rack r1 of zone a."


@pytest.mark.parametrize(("count", "words"), [(1, "is all in rack r1 of zone a."), (3, "is spread over 2:")])
def test_a_preferred_topology_is_told_as_it_came_out(journal_of, count, words):
    racks = in_rack("n1", "a", "r1"), in_rack("n2", "b", "r1", gpu=16)
    events = LEVELS, *racks, job("gang", gpu=8, count=count, topology={"preferred": "rack"})
    assert journal_of(*events, until=1).explain("gang")["summary"][1].startswith(f"It prefers one rack, and {words}")


def test_an_admission_names_flavor_domain_and_devices(journal_of):
    submitted, admit, _ = journal_of(
        LEVELS,
        in_rack("n1", "a", "r1", gpu=2) | {"flavor": "a100", "bad_devices": [0]},
        queue("default", quota={"gpu@a100": 4}),
        job("half", gpu=0.5, count=2, flavors=["a100", "v100"], topology=ONE_RACK),
        until=1,
    ).explain("half")["history"]
    assert (
        submitted["text"] == "Submitted to queue default: 2 tasks of 0.5 GPUs on flavor a100 or v100, all in one rack."
    )
    assert admit["text"] == (
        "Admitted with 2 tasks on n1 (on flavor a100, in rack r1 of zone a, using part of device 1 of n1): it fitted. "
        "With it, queue default came to 1 GPU of flavor a100 against a quota of 4."
    )
    assert (admit["flavors"], admit["domain"]["rack"], admit["devices"]) == ({"main": "a100"}, "r1", {"n1": [1]})


def test_rebalancing_is_told_with_both_shares(journal_of):
    cluster = node("n1", gpu=8), event("policy.set", rebalance=True), queue("red"), queue("blue")
    journal = journal_of(
        *cluster,
        job("big", queue="red", gpu=6),
        job("small", 1, queue="red", gpu=2),
        job("evens", 2, queue="blue", gpu=2),
        job("next", 100, queue="blue", gpu=4, priority=-1),
        until=100,
    )
    (evicted,) = [entry["text"] for entry in journal.explain("small")["history"] if entry["type"] == "preempt"]
    assert "by rebalancing: queue red used 8 GPUs without a quota, with share 1 against 0.25 for queue blue" in evicted
    (red,) = [holders for holders in journal.explain("next")["holders"] if holders["protection"] == "even_share"]
    assert "queue red, now at 0.75, would fall below the share of 0.75 that next would give its own" in red["text"]


def test_past_usage_is_told_with_its_half_life(journal_of):
    answer = journal_of(
        node("n1", gpu=8),
        event("policy.set", usage_half_life=100),
        queue("red"),
        queue("blue"),
        job("past", queue="red", gpu=8, duration=100),
        job("again", 1, queue="red", gpu=8),
        job("other", 2, queue="blue", gpu=8),
        until=100,
    ).explain("again")
    assert answer["place"]["shares"] == [{"queue": "red", "share": 0, "past_share": 0.5}]
    assert any(text.endswith("a half-life of 1m40s: queue red is at 0 plus 0.5.") for text in answer["summary"])


@pytest.mark.parametrize(
    ("order", "words"),
    [
        (
            "backfill",
            "first is the first, and the others are tried shortest time limit first, which makes it number 2.",
        ),
        ("greedy", "It is number 1 of 3 jobs that wait in queue default, shortest time limit first."),
    ],
)
def test_shortest_first_says_in_which_turn_the_job_is_tried(journal_of, order, words):
    waiting = (job(name, 1, gpu=8, time_limit=limit) for name, limit in (("first", 900), ("long", 600), ("short", 60)))
    cluster = node("n1", gpu=8), queue("default", order=order, backfill_order="shortest"), job("busy", gpu=8)
    answer = journal_of(*cluster, *waiting, until=1).explain("short")
    assert answer["place"]["position"] == 3
    assert any(text.endswith(words) for text in answer["summary"])
