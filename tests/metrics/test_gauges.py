from moorage_schemas import limits
from moorage_views.gauges import cluster_gauges, demand_gauges
from tests.dashboard import mixed_story
from tests.forecast.scenes import Scene
from tests.simulating import event, job, node, queue


def gauges_of(events, until=100):
    samples = Scene(events, until).ask(lambda view: cluster_gauges(view) | demand_gauges(view))
    return {
        name.removeprefix("moorage_"): {",".join(labels.values()): value for labels, value in series}
        for name, series in samples.items()
    }


def test_gauges_give_the_cluster_and_its_queues():
    gauges = gauges_of(
        [
            *(node("n1", gpu=8, cpu=2.5), node("n2", gpu=8, cpu=2.5), node("lost", gpu=8, lease=5, taints=["x"])),
            event("node.cordoned", node="n2"),
            queue("dept", limit={"gpu": 64}),
            queue("team", parent="dept", quota={"gpu": 4}),
            job("slow", gpu=6, queue="team", time_limit=20, grace=500, stop_time=500),
            job("next", 10, gpu=8, queue="team"),
            job("parked", 0, gpu=16, queue="team"),
            job("held", 0, gpu=1, held=True),
        ]
    )
    assert gauges["cluster_nodes"] == {"ready": 1, "cordoned": 1, "draining": 0, "lost": 1}
    assert (gauges["cluster_size"], gauges["cluster_used"]) == ({"cpu": 5, "gpu": 16}, {"cpu": 0, "gpu": 6})
    assert gauges["cluster_waiting_jobs"] == {"no_room": 1, "exceeds_nodes": 1, "held": 1}
    assert gauges["cluster_overdue_seconds"] == {"": 80}
    assert gauges["queue_longest_wait_seconds"] == {"default": 0, "team": 90}
    assert {key: jobs for key, jobs in gauges["queue_jobs"].items() if jobs} == {
        "default,waiting": 1,
        "team,waiting": 2,
        "team,stopping": 1,
    }
    assert {key: gpus for key, gpus in gauges["queue_usage"].items() if gpus} == {
        "dept,false,gpu": 6,
        "team,true,gpu": 6,
    }
    assert gauges["queue_quota"] == {"dept,false,gpu": 4, "team,true,gpu": 4}
    assert gauges["queue_limit"] == {"dept,false,gpu": 64}
    assert (gauges["demand_gangs"], gauges["demand_resources"]["gpu"]) == ({"": 2}, 24)
    assert gauges["demand_nodes"] == gauges["demand_starts"] == {"cpu=2.5,gpu=8": 1}


def test_labels_are_bounded_and_the_rest_is_summed():
    many = limits.METRIC_QUEUES + 50
    gauges = gauges_of(
        [
            *(node(f"n{number}", cpu=many, **{f"r{number}": 2}) for number in range(limits.METRIC_KINDS + 10)),
            *(queue(f"q{number}", limit={"cpu": 5}) for number in range(many)),
            *(job(f"secret-{number}", cpu=1, queue=f"q{number}", user="secret") for number in range(many)),
            job("secret-a", cpu=1, queue="secret queue"),
            job("secret-b", resources={"secret": 3}, selector={"secret": "secret"}),
        ]
    )
    assert "secret" not in str(gauges)
    queues = {key.split(",")[0] for name, series in gauges.items() if name.startswith("queue_") for key in series}
    assert len(queues) == limits.METRIC_QUEUES + 1
    assert sum(gauges["queue_jobs"].values()) == many + 2
    assert sum(cpus for key, cpus in gauges["queue_usage"].items() if key.endswith("true,cpu")) == many
    assert gauges["queue_usage"]["(other),true,cpu"] == 51
    assert not [key for key in gauges["queue_limit"] if "(other)" in key]
    declared = limits.METRIC_KINDS + 10
    assert gauges["cluster_size"]["(other)"] == 2 * (declared - (limits.METRIC_RESOURCES - 3))
    assert gauges["demand_resources"]["(other)"] == 3
    assert len(gauges["demand_nodes"]) == limits.METRIC_KINDS + 1
    assert gauges["demand_present_nodes"]["(other)"] == 10


def test_flavors_have_metrics_of_their_own_and_bad_devices_are_in_no_size():
    gauges = gauges_of(mixed_story.EVENTS, mixed_story.START + 300)
    assert (gauges["cluster_size"], gauges["cluster_used"]) == ({"gpu": 18}, {"gpu": 12.75})
    assert gauges["cluster_flavor_size"] == {"gpu,a100": 12, "gpu,h100": 4, "gpu,l4": 1}
    assert gauges["cluster_flavor_used"] == {"gpu,a100": 8, "gpu,h100": 4, "gpu,l4": 0.75}
    assert gauges["cluster_devices"] == {"free": 5, "partial": 1, "full": 12, "bad": 1}
    assert gauges["queue_usage"] == {"default,true,gpu": 0.75, "lab,true,gpu": 12}
    assert gauges["queue_flavor_usage"] == {"default,true,gpu,a100": 0, "lab,true,gpu,a100": 8}
    assert (gauges["queue_quota"], gauges["queue_flavor_quota"]) == ({"lab,true,gpu": 16}, {"lab,true,gpu,a100": 5})
    assert ("queue_limit" in gauges, gauges["queue_flavor_limit"]) == (False, {"lab,true,gpu,a100": 10})
    assert gauges["queue_share"]["lab,true"] == 3 / 12
    assert 0 < gauges["queue_past_share"]["lab,true"] < 3 / 12
    assert gauges["demand_resources"] == {"cpu": 0, "memory": 0, "gpu": 4}


def test_flavors_are_bounded_too():
    flavors = [f"f{number}" for number in range(limits.METRIC_FLAVORS + 3)]
    amounts = {f"gpu@{flavor}": 1 for flavor in (*flavors, "secret")}
    nodes = [node(flavor, gpu=2) | {"flavor": flavor} for flavor in flavors]
    gauges = gauges_of([*nodes, queue("q", quota=amounts, limit=amounts)])
    assert "secret" not in str(gauges)
    assert gauges["cluster_size"] == {"gpu": 2 * len(flavors)}
    assert len(gauges["cluster_flavor_size"]) == limits.METRIC_FLAVORS + 1
    assert gauges["cluster_flavor_size"]["gpu,(other)"] == 6
    assert gauges["queue_flavor_quota"]["q,true,gpu,(other)"] == 4
    assert len(gauges["queue_flavor_limit"]) == limits.METRIC_FLAVORS
