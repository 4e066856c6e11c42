"""The figures of reclaim are those of Volcano's guide to its capacity plug-in."""

import json

import pytest

from tests.importers.importing import an_object, imported, many, template
from tests.simulating import node

NODES = [node(name, cpu=4, memory="16Gi") for name in "ab"]
POD = {"cpu": 1, "memory": "4Gi"}


def queue(name, metadata=None, **spec):
    return an_object("scheduling.volcano.sh/v1beta1", "Queue", name, metadata, **spec)


def job(minimum, **tasks):
    listed = [{"name": name, "template": template(cpu=1)} | task for name, task in tasks.items()]
    return an_object("batch.volcano.sh/v1alpha1", "Job", "j", minAvailable=minimum, tasks=listed)


def scheduler(actions, *plugins):
    text = json.dumps({"actions": actions, "tiers": [{"plugins": [{"name": name} for name in plugins]}]})
    return an_object("v1", "ConfigMap", "c") | {"data": {"volcano-scheduler.conf": text}}


def of_the_guide(**first):
    return queue("q1", deserved={"cpu": 2, "memory": "8Gi"}, **first), queue(
        "q2", deserved={"cpu": 6, "memory": "24Gi"}
    )


def contended(setup):
    return setup.running(*NODES, *many("q1", 8, **POD), *many("q2", 8, time=1, **POD))


def test_a_queue_borrows_the_cluster_and_gives_back_what_the_other_deserves():
    setup = imported(*of_the_guide())
    assert setup.running(*NODES, *many("q1", 8, **POD)) == {"q1": 8}
    assert contended(setup) == {"q1": 2, "q2": 6}


def test_nothing_is_reclaimed_without_the_action_or_from_a_queue_that_is_not_reclaimable():
    assert contended(imported(*of_the_guide(), scheduler("enqueue, allocate, backfill", "capacity"))) == {"q1": 8}
    assert contended(imported(*of_the_guide(reclaimable=False))) == {"q1": 8}


def test_what_volcano_would_not_read_or_not_run_is_named():
    closed = queue("q3") | {"status": {"state": "Closed"}}
    setup = imported(*of_the_guide(), closed, scheduler("allocate", "proportion"))
    assert "quota" not in setup.queues["q1"]
    assert setup.says("q1: deserved is left out")
    assert setup.says("q3: it is closed")


def test_a_job_runs_in_its_namespace():
    in_team = job(1, a={"replicas": 1}) | {"metadata": {"name": "j", "namespace": "team"}}
    assert imported(in_team).jobs["team/j"]["groups"][0]["run"]["namespace"] == "team"


def test_under_proportion_the_weights_decide():
    setup = imported(queue("q1", weight=1), queue("q2", weight=3), scheduler("allocate, reclaim", "proportion", "sla"))
    assert contended(setup) == {"q1": 2, "q2": 6}
    assert setup.says("the plugin sla has no equivalent")


def test_a_guarantee_is_kept_and_a_capability_of_no_cpus_is_no_limit():
    setup = imported(
        queue("q1", capability={"cpu": 0, "memory": "1Ti", "nvidia.com/gpu": 0}, parent="root"),
        queue("q2", guarantee={"resource": {"cpu": 3}}),
    )
    assert setup.queues["q1"]["limit"] == {"memory": 2**40, "gpu": 0}
    assert setup.running(*NODES, *many("q1", 8)) == {"q1": 5}


def test_the_annotation_makes_a_tree_with_its_weights():
    def leaf(name, path, weights):
        return queue(name, {"annotations": {"volcano.sh/hierarchy": path, "volcano.sh/hierarchy-weights": weights}})

    setup = imported(leaf("a", "root/x/a", "1/3/2"), leaf("b", "root/x/b", "1/3/1"), leaf("c", "root/c", "1/1"))
    jobs = [job for name in "abc" for job in many(name, 12)]
    assert setup.running(node("n", cpu=12), *jobs) == {"a": 6, "b": 3, "c": 3}


@pytest.mark.parametrize(
    ("minimum", "worker", "minimums"),
    [(None, {}, [1, 4]), (3, {}, [1, 2]), (None, {"minAvailable": 2}, [1, 2]), (4, {"minAvailable": 2}, [1, 3])],
)
def test_a_job_with_pods_above_its_minimum_is_elastic(minimum, worker, minimums):
    event = imported(job(minimum, master={"replicas": 1}, worker={"replicas": 4} | worker)).jobs["j"]
    assert [group.get("min_count", group["count"]) for group in event["groups"]] == minimums
    assert (event.get("elastic", False), event["retries"]) == (minimums != [1, 4], 3)
