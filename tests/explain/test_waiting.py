"""Worked examples of why a job waits or does not grow. The figures follow from docs/scheduling.md and sharing.md."""

import pytest

from moorage_engine import facts
from moorage_engine.decide import Engine
from moorage_engine.state import State
from moorage_views.explaining import standing_of
from tests.explain.removing import of_kind
from tests.explain.truth import take
from tests.simulating import event, job, node, queue


def some_of(row, *keys):
    return tuple(row.get(key) for key in keys)


def test_a_limit_is_named_with_its_queue_usage_and_ask(journal_of):
    answer = journal_of(
        node("n1", gpu=16, cpu=64),
        queue("dept", limit={"gpu": 8, "cpu": 60}),
        queue("vision", parent="dept"),
        queue("speech", parent="dept"),
        job("talk", 0, gpu=6, cpu=1, queue="speech", time_limit=600),
        job("see", 100, gpu=4, cpu=1, queue="vision"),
        until=100,
    ).explain("see")
    assert some_of(answer, "state", "reason", "start_by") == ("waiting", "at_limit", 600)
    limit, holder = answer["blocked_by"]
    assert some_of(limit, "queue", "limit", "usage", "ask") == ("dept", {"gpu": 8}, {"gpu": 6}, {"gpu": 4})
    assert some_of(holder, "job", "uid", "holds", "ends_by") == ("talk", 1, {"gpu": 6}, 600)
    assert answer["summary"] == [
        "see waits, because queue dept has too little left under its limit.",
        "Queue dept uses 6 of 8 GPUs under its limit, and the job needs 4 GPUs.",
        "talk (queue speech) holds 6 GPUs, and cannot be evicted: see has nothing to reclaim, since queue vision has "
        "no quota of CPUs or GPUs. It ends by 00:10:00 UTC (in 8m20s).",
        "It is the only job that waits in queue vision.",
        "It has reserved room on n1, and starts by 00:10:00 UTC (in 8m20s) at the latest, unless another job "
        "outranks it or the cluster changes.",
    ]


def test_each_node_counts_for_the_first_check_that_it_fails(journal_of):
    a100 = {"kind": "a100"}
    answer = journal_of(
        *(node(f"v{number}", gpu=8, labels={"kind": "v100"}, taints=["spot"]) for number in range(5)),
        node("spot", gpu=8, labels=a100, taints=["spot"]),
        node("small", gpu=2, labels=a100),
        node("ill", gpu=8, labels=a100),
        node("gone", gpu=8, labels=a100),
        *(node(name, gpu=8, labels=a100) for name in ("busy", "idle")),
        event("node.cordoned", node="ill"),
        event("node.removed", node="gone", reason="lease_expired"),
        job("old", 1, gpu=5, selector=a100),
        job("gang", 2, gpu=4, count=4, selector=a100),
        until=2,
    ).explain("gang")
    nodes, holder = answer["blocked_by"]
    assert some_of(nodes, "tasks", "room_for", "node_count") == (4, 2, 11)
    assert nodes["text"] == (
        "It needs 4 tasks of 4 GPUs each, and there is room for 2. Of 11 nodes, 5 lack the label kind=a100 (v0, v1, v2 "
        "and 2 more); 1 has the taint spot (spot); 1 is too small, with 2 GPUs (small); 1 is cordoned (ill); "
        "1 has lost its lease (gone); 1 has only 3 GPUs free (busy); 1 has room (idle)."
    )
    assert some_of(holder, "job", "nodes", "protection") == ("old", ["busy"], "priority")
    assert answer["promise"] == {"prospect": "too_early", "reserves_at": 302, "by_fair_share": False}


OWED, BORROWS = {"quota": {"gpu": 4}}, {"quota": {"gpu": 0}}


@pytest.mark.parametrize(
    ("own", "other", "holder", "protection", "words"),
    [
        ({}, {}, {"queue": "own", "priority": 5}, "priority", "its priority (5) is not below that of new (5)"),
        ({"preempt": "never"}, {}, {"queue": "own"}, "preempt_never", "queue own has preempt: never"),
        ({}, {}, {"queue": "own", "preemptible": False}, "not_preemptible", "it is not preemptible"),
        ({"quota": {"gpu": 3}}, BORROWS, {}, "not_entitled", "take queue own to 4 GPUs against a quota of 3"),
        (OWED, OWED, {}, "entitled", "queue other borrows nothing, with 4 GPUs against a quota of 4"),
        (OWED | {"reclaim": "never"}, BORROWS, {}, "reclaim_never", "queue own has reclaim: never"),
        (OWED | {"reclaim": "lower_priority"}, BORROWS, {"priority": 7}, "reclaim_priority", "priority (7) is not"),
        (OWED, {"min_runtime": 60}, {}, "min_runtime", "min_runtime protects it until 00:01:00 UTC (in 50s)"),
        (OWED, {"allow_required_node": True}, {"required_node": "n1"}, "required_node", "it requires its node"),
    ],
)
def test_it_says_why_a_holder_is_not_evicted(journal_of, own, other, holder, protection, words):
    answer = journal_of(
        node("n1", gpu=4),
        queue("own", **own),
        queue("other", **other),
        job("old", 0, gpu=4, **{"queue": "other"} | holder),
        job("new", 10, gpu=4, queue="own", priority=5),
        until=10,
    ).explain("new")
    (told,) = of_kind(answer, "holder")
    assert some_of(told, "job", "protection") == ("old", protection)
    assert words in told["text"]
    assert words in answer["summary"][2]


def test_victims_that_are_lawful_but_not_enough_are_told_apart(journal_of):
    answer = journal_of(
        node("n1", gpu=4),
        job("low", 0, gpu=2),
        job("high", 0, gpu=2, priority=9),
        job("new", 10, gpu=4, priority=5),
        until=10,
    ).explain("new")
    assert {one["job"]: one["protection"] for one in of_kind(answer, "holder")} == {"low": "none", "high": "priority"}
    assert answer["eviction"] == "too_little_on_nodes"


def test_a_borrower_gives_only_what_it_has_borrowed(journal_of):
    answer = journal_of(
        node("n1", gpu=4),
        queue("own", quota={"gpu": 4}),
        queue("other", quota={"gpu": 2}),
        *(job(name, 0, gpu=2, queue="other") for name in "ab"),
        job("new", 10, gpu=4, queue="own"),
        until=10,
    ).explain("new")
    assert [some_of(one, "protection", "count") for one in answer["holders"]] == [("none", 2)]
    assert answer["eviction"] == "not_all_at_once"


def test_a_claim_names_the_tasks_that_it_waits_for_and_tells_when_they_are_late():
    engine = Engine(State())
    steps = {0: [node("n1", gpu=4), job("slow", gpu=4, grace=30)], 10: [job("new", gpu=4, priority=1)], 60: []}
    told = {}
    for number, (time, events) in enumerate(steps.items(), 1):
        engine.begin(number, time * 1000)
        take(engine, events)
        engine.conclude()
        told[time] = {name: standing_of(engine.index, it) for name, it in engine.state.jobs.items()}
    answer = told[10]["new"]
    assert some_of(answer, "reason", "start_by") == ("making_room", 40)
    assert [some_of(one, "job", "protection", "for") for one in answer["blocked_by"]] == [("slow", "stopping", "new")]
    assert "It was to start by 00:00:40 UTC (20s ago)" in told[60]["new"]["summary"][-1]
    assert "slow or down" in told[60]["slow"]["summary"][1]


def test_reserved_room_names_the_holder_and_the_time_limit_that_would_get_in(journal_of):
    answer = journal_of(
        node("n1", gpu=4),
        job("old", 0, gpu=2, time_limit=3600),
        job("big", 1, gpu=4),
        job("new", 600, gpu=2, time_limit=7200),
        until=600,
    ).explain("new")
    nodes, reservation = answer["blocked_by"]
    assert some_of(nodes["causes"][0], "cause", "reserved_for") == ("reserved", ["big"])
    assert some_of(reservation, "job", "size", "start_by") == ("big", {"gpu": 4}, 3600)
    assert some_of(answer, "reason", "fits_until", "start_by") == ("room_reserved", 3600, None)
    assert "With a time limit of 50m or less it would start now, and end in time." in answer["summary"]
    assert some_of(answer["place"], "position", "of", "first") == (2, 2, "big")


def test_kept_room_names_the_queue_that_keeps_it(journal_of):
    answer = journal_of(
        node("n1", gpu=8),
        queue("vip", quota={"gpu": 4}, keep={"gpu": 4}),
        job("own", 0, gpu=1, queue="vip"),
        job("old", 0, gpu=3),
        job("new", 1, gpu=2),
        until=1,
    ).explain("new")
    assert answer["summary"][:3] == [
        "new waits, because the free room is kept by other queues.",
        "The cluster uses 4 of 8 GPUs, other queues keep 3 GPUs more, and the job needs 2 GPUs.",
        "Queue vip keeps 4 GPUs for itself, and uses 1 GPU.",
    ]


def test_a_fifo_queue_names_the_job_ahead_and_why_that_waits(journal_of):
    answer = journal_of(
        node("n1", gpu=4),
        queue("default", order="fifo"),
        *(job(name, 0, gpu=gpus) for name, gpus in {"old": 3, "big": 4, "next": 1, "new": 1}.items()),
        until=0,
    ).explain("new")
    assert [some_of(one, "job", "reason") for one in answer["blocked_by"]] == [
        ("big", "no_room"),
        ("next", "behind_in_queue"),
    ]
    assert some_of(answer["place"], "position", "of") == (3, 3)


@pytest.mark.parametrize(
    ("settings", "fields", "reason", "words"),
    [
        ({}, {"queue": "visoin"}, "unknown_queue", "Did you mean vision?"),
        ({}, {"queue": "dept"}, "queue_not_leaf", "the leaves below queue dept: vision."),
        ({}, {"required_node": "node-1"}, "required_node_not_allowed", "does not have allow_required_node"),
        ({"allow_required_node": True}, {"required_node": "node-7"}, "unknown_node", "Did you mean node-1?"),
        ({"limit": {"gpu": 1}}, {}, "exceeds_limit", "The limit of queue vision is 1 GPU, and the job needs 2 GPUs."),
        ({"user_limit": {"gpu": 1}}, {}, "exceeds_limit", "The user_limit of queue vision is 1 GPU"),
        ({"quota": {"gpu": 1}}, {"preemptible": False}, "exceeds_quota", "The quota of queue vision is 1 GPU"),
        ({}, {"count": 3}, "exceeds_nodes", "3 tasks of 2 GPUs each, and the empty nodes would have room for 2 on"),
        ({}, {"resources": {"memory": "64Gi"}}, "exceeds_nodes", "is too small, with 16Gi of memory."),
        ({}, {"resources": {"gpus": 1}}, "exceeds_nodes", "No node has the resource gpus. Did you mean gpu?"),
        ({"users": ["ann"]}, {"user": "bob"}, "user_not_allowed", '"bob" is not among them'),
        ({"max_priority": 3}, {"priority": 4}, "exceeds_max_priority", "priority 4 is above the max_priority 3"),
        ({"max_time_limit": 60}, {"time_limit": 90}, "exceeds_max_time_limit", "time limit of 90 s is above"),
    ],
)
def test_a_parked_job_is_told_what_would_have_to_change(journal_of, settings, fields, reason, words):
    answer = journal_of(
        job("new", 0, gpu=2, **{"queue": "vision"} | fields),
        node("node-1", gpu=4, memory="16Gi"),
        queue("dept"),
        queue("vision", parent="dept", **settings),
        until=0,
    ).explain("new")
    assert some_of(answer, "reason", "place", "start_by") == (reason, None, None)
    assert answer["summary"][0].startswith("new is parked, because ")
    assert words in answer["summary"][1]


def test_a_user_limit_names_the_user_and_only_their_jobs(journal_of):
    answer = journal_of(
        node("n1", gpu=8),
        queue("default", user_limit={"gpu": 3}),
        job("bobs", 0, gpu=2, user="bob"),
        job("anns", 0, gpu=2, user="ann"),
        job("new", 1, gpu=2, user="ann"),
        until=1,
    ).explain("new")
    limit, holder = answer["blocked_by"]
    assert limit["text"] == "User ann uses 2 of 3 GPUs under the user_limit of queue default, and the job needs 2 GPUs."
    assert holder["job"] == "anns"


def test_a_back_off_has_its_end_and_its_cause(journal_of):
    failing = job("new", 0, gpu=1, retries=1, run={"duration": 5, "outcome": "failed"})
    answer = journal_of(node("n1", gpu=4), failing).explain("new", at=7)
    assert [some_of(one, "cause", "until") for one in answer["blocked_by"]] == [("backing_off", 15)]
    assert "task 1 on n1 failed" in answer["summary"][-1]


def test_a_job_that_the_engine_failed_on_or_has_not_come_to_says_so():
    engine = Engine(State())
    engine.begin(1, 0)
    take(engine, [node("n1", gpu=4), job("new", gpu=1)])
    new = engine.state.jobs["new"]
    assert "Nothing is in its way" in standing_of(engine.index, new)["summary"][1]
    engine.take(facts.HeldForError(job="new", uid=new.uid, message="oops"), facts.Source())
    engine.catch_up()
    assert standing_of(engine.index, new)["summary"][0] == "new waits, because the scheduler failed on it and held it."


@pytest.mark.parametrize(
    ("events", "reason", "words"),
    [
        ([], "no_room", "old (queue default) holds 2 GPUs"),
        ([job("big", 5, gpu=4)], "queue_waits", "big (priority 0) goes first"),
        ([event("policy.set", 5, resize_cooldown=60)], "resize_cooldown", "ends at 00:01:01 UTC (in 56s)"),
        ([queue("default", 5, limit={"gpu": 4})], "at_limit", "uses 4 of 4 GPUs under its limit"),
    ],
)
def test_an_elastic_job_says_why_it_does_not_grow(journal_of, events, reason, words):
    elastic = job("new", 1, gpu=1, count=4, min_count=1, elastic=True)
    answer = journal_of(node("n1", gpu=4), job("old", 0, gpu=2), elastic, *events, until=5).explain("new")
    assert some_of(answer, "state", "reason", "growth_reason") == ("running", None, reason)
    assert answer["summary"][0].startswith("new is running, with 2 of its 4 tasks on n1.")
    assert words in " ".join(answer["summary"])


def test_long_lists_are_cut_to_the_most_telling_and_the_rest_is_counted(journal_of):
    answer = journal_of(
        *(node(f"n{number}", gpu=2) for number in range(30)),
        *(job(f"j{number}", 0, gpu=1, priority=9) for number in range(58)),
        job("last", 1, gpu=1),
        job("gang", 2, gpu=2, count=30),
        until=2,
    ).explain("gang")
    holders = of_kind(answer, "holder")
    assert holders[0]["job"] == "last"  # Its node is the nearest to holding a task.
    assert (len(holders), answer["omitted"]) == (10, {"holder": 49})
    assert "and 56 more (queue default) hold 59 GPUs" in answer["summary"][2]
