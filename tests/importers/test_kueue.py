"""The figures of borrowing and lending are those of the examples in Kueue's page on cluster queues."""

import pytest

from moorage_importers import Unimportable
from tests.importers.importing import an_object, imported, many, template
from tests.simulating import node

NODE = node("n", cpu=100, gpu=100)
LABEL = "kueue.x-k8s.io/"


def kueue(kind, name, metadata=None, **spec):
    return an_object("kueue.x-k8s.io/v1beta2", kind, name, metadata, **spec)


def group(resource="cpu", **flavors):
    quotas = {name: quota if isinstance(quota, dict) else {"nominalQuota": quota} for name, quota in flavors.items()}
    listed = [{"name": name, "resources": [{"name": resource} | quota]} for name, quota in quotas.items()]
    return {"coveredResources": [resource], "flavors": listed}


def cluster_queue(name, *groups, **spec):
    return kueue("ClusterQueue", name, resourceGroups=list(groups), namespaceSelector={}, **spec)


def team(name, nominal, cohort="ab", preemption=None, **limits):
    quota = {"nominalQuota": nominal} | limits
    return cluster_queue(name, group(plain=quota), cohortName=cohort, preemption=preemption)


def test_members_of_a_cohort_borrow_all_of_it_and_no_more():
    assert imported(team("a", 9), team("b", 12)).running(NODE, *many("a", 30)) == {"a": 21}


def test_a_borrowing_limit_is_on_top_of_the_quota():
    setup = imported(team("a", 9, borrowingLimit=1), team("b", 12))
    assert setup.running(NODE, *many("a", 30)) == {"a": 10}
    assert setup.running(NODE, *many("b", 30)) == {"b": 21}


def test_a_lending_limit_keeps_the_rest():
    assert imported(team("a", 9), team("b", 12, lendingLimit=1)).running(NODE, *many("a", 30)) == {"a": 10}


@pytest.mark.parametrize(
    ("policy", "then"), [(None, {"a": 21}), ("LowerPriority", {"a": 21}), ("Any", {"a": 9, "b": 12})]
)
def test_it_reclaims_only_if_told_to(policy, then):
    setup = imported(team("a", 9), team("b", 12, preemption={"reclaimWithinCohort": policy}))
    assert setup.running(NODE, *many("a", 30), *many("b", 30, time=1)) == then


def test_a_higher_priority_evicts_nothing_by_default():
    urgent = many("a", 1, time=1, cpu=2)[0] | {"priority": 9}
    assert imported(team("a", 2)).running(NODE, *many("a", 2), urgent) == {"a": 2}
    preempting = imported(team("a", 2, preemption={"withinClusterQueue": "LowerPriority"}))
    assert preempting.running(NODE, *many("a", 2), urgent) == {"a": 1}


def test_outside_a_cohort_it_neither_borrows_nor_lends():
    setup, small = imported(team("a", 4, None), team("b", 4, None)), node("n", cpu=10)
    assert setup.running(small, *many("a", 10)) == {"a": 4}
    assert setup.running(small, *many("default", 10)) == {"default": 2}


def test_a_cohorts_own_quota_is_a_pool_beside_those_of_its_members():
    left = kueue(
        "Cohort", "left", parentName="top", resourceGroups=[group(plain={"nominalQuota": 2, "borrowingLimit": 1})]
    )
    setup = imported(team("a", 3, "left"), team("b", 10, "top"), left)
    assert setup.running(NODE, *many("a", 30)) == {"a": 6}
    assert setup.running(NODE, *many("b", 30)) == {"b": 15}


def test_v1beta1_calls_it_cohort():
    old = cluster_queue("a", group(plain=1), cohort="a") | {"apiVersion": "kueue.x-k8s.io/v1beta1"}
    assert imported(old).queues["a"]["parent"] == "cohort/a"


def test_a_queue_borrows_only_the_flavors_and_resources_that_it_lists():
    setup = imported(
        cluster_queue("a", group("nvidia.com/gpu", a100=2), cohortName="c"),
        cluster_queue("b", group("nvidia.com/gpu", a100=1, v100=4), cohortName="c"),
        cluster_queue("cpus", group(plain=4), cohortName="c"),
    )
    nodes = [node(flavor, gpu=8) | {"flavor": flavor} for flavor in ("a100", "v100")]
    assert setup.running(*nodes, *many("a", 9, gpu=1), *many("cpus", 1, gpu=1)) == {"a": 3}
    assert setup.running(*nodes, *many("b", 9, gpu=1)) == {"b": 7}


def test_of_two_groups_with_flavors_that_with_the_gpus_keeps_them():
    setup = imported(cluster_queue("a", group(spot=1, dear=2), group("nvidia.com/gpu", a100=3, v100=4)))
    assert setup.queues["a"]["quota"] == {"cpu": 3, "gpu@a100": 3, "gpu@v100": 4}
    assert setup.says("count cpu without theirs")


def test_a_stopped_queue_admits_nothing_and_lends_nothing():
    stopped = team("b", 12)
    stopped["spec"]["stopPolicy"] = "Hold"
    assert imported(team("a", 9), stopped).running(NODE, *many("b", 5), *many("a", 30)) == {"a": 9}


def test_a_job_is_admitted_in_part_through_its_local_queue_with_its_flavors_labels():
    labels = {f"{LABEL}queue-name": "mine", f"{LABEL}priority-class": "high"}
    metadata = {"namespace": "ns", "labels": labels, "annotations": {f"{LABEL}job-min-parallelism": "5"}}
    pods = template(cpu=1) | {"metadata": {"annotations": {f"{LABEL}podset-preferred-topology": "rack"}}}
    setup = imported(
        an_object("batch/v1", "Job", "j", metadata, parallelism=20, completions=20, suspend=True, template=pods),
        team("a", 9, None),
        kueue("ResourceFlavor", "plain", nodeLabels={"pool": "x"}, tolerations=[{"key": "spot", "operator": "Exists"}]),
        kueue("LocalQueue", "mine", {"namespace": "ns"}, clusterQueue="a"),
        kueue("LocalQueue", "mine", clusterQueue="elsewhere"),
        kueue("WorkloadPriorityClass", "high") | {"value": 1000},
    )
    job = setup.jobs["ns/j"]
    assert (job["priority"], job["retries"], job["topology"]) == (1000, 6, {"preferred": "rack"})
    assert setup.running(NODE) == {}
    assert setup.running(node("n", cpu=100, labels={"pool": "x"}, taints=["spot"])) == {"a": 9}
    assert not setup.says("no equivalent")


def test_whatever_is_not_imported_is_named():
    preemption = {"borrowWithinCohort": {"policy": "LowerPriority", "maxPriorityThreshold": 5}}
    queue = cluster_queue("a", group(plain={"nominalQuota": 1, "borowingLimit": 2}), preemption=preemption)
    queue["spec"] |= {"admissionChecks": ["x"], "namespaceSelector": {"matchLabels": {"a": "b"}}}
    setup = imported(queue | {"status": {"pendingWorkloads": 1}}, kueue("AdmissionCheck", "x"))
    named = "borowingLimit", "admissionChecks", "borrowWithinCohort has", "maxPriorityThreshold", "namespaceSelector"
    assert [words for words in (*named, "file:2: AdmissionCheck x") if not setup.says(words)] == []
    assert not setup.says("status")


@pytest.mark.parametrize(
    ("objects", "cause"),
    [
        ([team("a", "lots")], r"ClusterQueue a: spec.resourceGroups\[0\].flavors\[0\].resources\[0\].nominalQuota"),
        ([cluster_queue("a", queueingStrategy="LIFO")], '"LIFO" is none of BestEffortFIFO, StrictFIFO'),
        ([kueue("Cohort", "x", parentName="y"), kueue("Cohort", "y", parentName="x")], "circle"),
        ([kueue("ClusterQueue", "a", resourceGroups="cpu")], "is not a list"),
        ([an_object("batch/v1", "Job", "j", parallelism=0, template=template())], "Job j: as job.submitted, count"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_place(objects, cause):
    with pytest.raises(Unimportable, match=cause):
        imported(*objects)
