import pytest

from moorage_schemas import limits
from moorage_views.demand.kinds import parse_kind
from moorage_views.errors import BadQuestion
from tests.forecast.scenes import Scene, nodes_like
from tests.simulating import event, job, node, queue

FULL = [node("n1", gpu=8), job("busy", gpu=8)]


def gangs(number, **fields):
    return [job(f"g{place}", 1, **{"gpu": 8, "count": 2} | fields) for place in range(number)]


def demand_of(*events, **options):
    return Scene(events, until=2).demand(**options)


def counts(demand):
    return {row["kind"]: (row["add"], row["starts"]) for row in demand["kinds"]}


def names(demand):
    return [gang["job"] for gang in demand["gangs"]]


def test_a_gang_counts_whole_and_free_room_counts_too():
    demand = demand_of(*FULL, node("n2", gpu=8), job("gang", 1, gpu=4, count=7, user="ann"))
    assert demand["gangs"] == [
        {"job": "gang", "uid": 2, "queue": "default", "user": "ann", "counts": {"main": 7}, "resources": {"gpu": 28}}
    ]
    assert demand["resources"] == {"gpu": 28}
    assert demand["kinds"] == [
        {"kind": "gpu=8", "resources": {"gpu": 8}, "labels": {}, "taints": [], "present": 2, "like": "n1"}
        | {"flavor": None, "domain": {}, "own_labels": [], "whole_gpus": False}
        | {"add": 3, "starts": ["gang"], "more": False}
    ]


def test_free_room_counts_even_if_the_new_nodes_would_be_filled_first():
    demand = demand_of(node("large", gpu=64), job("gang", 1, gpu=1, count=66), node="gpu=1")
    assert counts(demand) == {"gpu=1": (2, ["gang"])}


def test_room_in_pieces_does_not_count():
    half_full = [node("n1", gpu=8), node("n2", gpu=8), job("busy", gpu=5, count=2)]
    assert counts(demand_of(*half_full, *gangs(3, gpu=5, count=1))) == {"gpu=8": (3, ["g0", "g1", "g2"])}


def test_a_job_with_a_minimum_counts_at_that():
    assert counts(demand_of(*FULL, *gangs(1, count=9, min_count=2))) == {"gpu=8": (2, ["g0"])}


def test_no_eviction_is_counted_on():
    assert counts(demand_of(*FULL, *gangs(1, priority=5))) == {"gpu=8": (2, ["g0"])}


@pytest.mark.parametrize(
    ("queues", "fields"),
    [
        ([queue("team", limit={"gpu": 40})], {}),
        ([queue("dept", limit={"gpu": 40}), queue("team", parent="dept")], {}),
        ([queue("team", user_limit={"gpu": 40})], {"user": "ann"}),
        ([queue("team", quota={"gpu": 40}, reclaim="never")], {"preemptible": False}),
    ],
    ids=["limit", "parent's limit", "user_limit", "quota"],
)
def test_ten_gangs_with_room_for_two_under_a_limit_are_two(queues, fields):
    demand = demand_of(*FULL, *queues, *gangs(10, queue="team", **fields))
    assert names(demand) == ["g0", "g1"]
    assert counts(demand) == {"gpu=8": (4, ["g0", "g1"])}


def test_what_no_node_would_help_is_left_out():
    demand = demand_of(
        *FULL,
        queue("default", allow_required_node=True),
        queue("strict", order="fifo", limit={"cpu": 2}),
        node("small", cpu=2, labels={"kubernetes.io/hostname": "a.example"}),
        job("fails", cpu=1, run={"duration": 0, "outcome": "failed"}, retries=1),
        job("runs", cpu=1, queue="strict"),
        job("at-limit", 1, cpu=2, queue="strict"),
        job("behind", 1, gpu=8, queue="strict"),
        job("held", 1, gpu=8, held=True),
        job("pinned", 1, gpu=8, required_node="n1", priority=-1),
        job("by-host", 1, cpu=4, selector={"kubernetes.io/hostname": "a.example"}),
        job("nowhere", 1, gpu=8, queue="unknown"),
    )
    assert names(demand) == []
    assert counts(demand) == {"cpu=2": (0, []), "gpu=8": (0, [])}


def test_a_job_that_has_made_room_needs_no_node():
    demand = demand_of(node("n1", gpu=8), job("slow", gpu=8, stop_time=20), job("urgent", 1, gpu=8, priority=1))
    assert (names(demand), counts(demand)) == ([], {"gpu=8": (0, [])})


def test_a_fifo_queue_counts_as_far_as_the_kind_can_take_it():
    waiting = [job("a", 1, gpu=8), job("b", 1, cpu=4), job("c", 1, gpu=8)]
    demand = demand_of(queue("default", order="fifo"), *FULL, node("c1", cpu=4), job("cpus", cpu=4), *waiting)
    assert names(demand) == ["a", "b", "c"]
    assert counts(demand) == {"cpu=4": (0, []), "gpu=8": (1, ["a"])}


def test_room_that_another_queue_keeps_must_be_added_first():
    keeper = queue("keeper", quota={"gpu": 32}, keep={"gpu": 32})
    demand = demand_of(node("n1", gpu=8), keeper, *gangs(1, count=1))
    assert (names(demand), counts(demand)) == (["g0"], {"gpu=8": (4, ["g0"])})


def test_a_cluster_grows_from_no_nodes():
    scene = Scene([job("a", resources={"tpu": 4}, count=3, selector={"zone": "b"})])
    assert (names(scene.demand()), scene.demand()["kinds"]) == (["a"], [])
    assert counts(scene.demand("tpu=8")) == {"tpu=8": (0, [])}
    assert counts(scene.demand("tpu=8,label:zone=b,taint:spot")) == {"tpu=8,label:zone=b,taint:spot": (0, [])}
    (kind,) = scene.demand("label:zone=b, tpu=8")["kinds"]
    assert (kind["add"], scene.started_by(nodes_like(kind, 2))) == (2, {"a"})


def test_only_labels_that_waiting_jobs_select_set_kinds_apart():
    def labels(number):
        return {"name": f"n{number}", "serial": f"s{number}", "rack": number // 2, "model": "abc"[number % 3]}

    nodes = [node(f"n{number}", gpu=8, labels=labels(number)) for number in range(9)]
    picky = [job(key, 1, gpu=8, selector={key: labels(0)[key]}) for key in ("name", "serial", "model")]
    demand = demand_of(*nodes, job("busy", gpu=8, count=9), *picky)
    assert counts(demand) == {"gpu=8": (0, []), "gpu=8,label:model=a": (1, ["model"])}
    assert [row["present"] for row in demand["kinds"]] == [6, 3]


def test_kinds_go_by_size_and_taints_but_not_by_a_little_memory_or_a_cordon():
    demand = demand_of(
        node("a", cpu=8, memory="64Gi"),
        node("b", cpu=8, memory="65540Mi", gpu=0),
        node("c", cpu=8, memory="64Gi", taints=["moorage/leaving"]),
        event("node.cordoned", node="a"),
        node("d", cpu=8, memory="64Gi", taints=["spot"]),
        node("e", cpu=8, memory="128Gi"),
    )
    assert {row["kind"]: row["present"] for row in demand["kinds"]} == {
        "cpu=8,memory=64Gi": 3,
        "cpu=8,memory=64Gi,taint:spot": 1,
        "cpu=8,memory=128Gi": 1,
    }
    assert all(str(parse_kind(row["kind"])) == row["kind"] for row in demand["kinds"])


def test_most_bounds_the_count_to_whole_gangs_and_says_so():
    scene = Scene([*FULL, *gangs(5)], until=2)
    rows = [scene.demand(most=most)["kinds"][0] for most in (1, 5, 10)]
    assert [(row["add"], len(row["starts"]), row["more"]) for row in rows] == [
        (0, 0, True),
        (4, 2, True),
        (10, 5, False),
    ]


def test_limits_cut_an_answer_short_but_not_below_one_gang(monkeypatch):
    for name, value in {"DEMAND_NODES": 2, "DEMAND_GANGS": 2, "DEMAND_KINDS": 1, "DECISIONS_PER_STEP": 1}.items():
        monkeypatch.setattr(limits, name, value)
    demand = demand_of(*FULL, node("rare", memory=1, pipes=1), *gangs(3, count=5))
    assert (names(demand), demand["more_gangs"], demand["more_kinds"]) == (["g0", "g1"], True, True)
    assert (counts(demand), demand["kinds"][0]["more"]) == ({"gpu=8": (5, ["g0"])}, True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no resources"),
        ("taint:spot", "no resources"),
        ("4xgpu=8", "the number of nodes is the answer"),
        ("gpu", '"gpu" is not NAME=VALUE'),
        ("gpu=many", '"many" is not a quantity'),
        ("gpu=2000", "too large"),
        ("zone:a=1", "must begin with"),
        ("gpu=1,label:=a", "is empty"),
        ("gpu=1,taint:\x1b[0m", "control character"),
    ],
)
def test_a_kind_that_cannot_be_read_is_refused_with_the_cause(text, cause):
    with pytest.raises(BadQuestion) as refusal:
        parse_kind(text)
    assert str(refusal.value).startswith("node: ")
    assert cause in str(refusal.value)
