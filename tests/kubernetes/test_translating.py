"""Between tasks and pods, without a server."""

import json
from pathlib import Path

import pytest

from moorage_executor.backend import Ending, Launched
from moorage_executor.errors import CannotRun
from moorage_executor.kubernetes.guests.submissions import is_outdated_by, submission_of
from moorage_executor.kubernetes.manifests import pod_of
from moorage_executor.kubernetes.phases import ending_of, is_made_here, task_of, why_it_is_lost
from moorage_schemas.decisions import Assignment
from tests.running import Site


def pod_for(run, node=None, **resources):
    place = {"id": 1, "group": "main", "rank": 0, "node": "a", "leader": "a", "port": 1}
    task = Assignment(**place, job="j", uid=1, attempt=1, counts={"main": 1}, grace=0.5, resources=resources, run=run)
    return pod_of(task, "ns", "origin", {}, task.counts, node or {})["spec"]


def container(name, **resources):
    return {"name": name, "image": "i", "resources": resources}


def test_a_pod_of_the_first_format_is_adopted_but_only_under_its_origin():
    pod = json.loads(Path(__file__).with_name("pod-format-1.json").read_text())
    assert (task_of(pod, "moorage-95caa1aa12b7"), is_made_here(pod)) == (Launched(41, "train", 7, 0.5), True)
    assert task_of(pod, "moorage-000000000000") is None


def test_the_first_container_asks_for_what_the_others_leave():
    first = container("a", limits={"cpu": 1, "memory": "1Gi", "nvidia.com/gpu": 8})
    spec = pod_for(
        {"template": {"spec": {"containers": [first, container("b", requests={"cpu": "500m"})]}}}, cpu=4, gpu=2
    )
    assert spec["containers"][0]["resources"] == {
        "requests": {"cpu": "3500m", "memory": "0", "nvidia.com/gpu": "2"},
        "limits": {"cpu": "3500m", "memory": str(2**30), "nvidia.com/gpu": "2"},
    }
    assert spec["terminationGracePeriodSeconds"] == 1


def test_a_pod_tolerates_its_nodes_taints_but_not_its_failure():
    taints = [{"key": key, "effect": "NoExecute"} for key in ("spot", "node.kubernetes.io/unreachable")]
    assert pod_for({"image": "i"}, {"spec": {"taints": taints}})["tolerations"] == [
        {"key": "spot", "operator": "Exists"}
    ]


@pytest.mark.parametrize(
    ("run", "cause"),
    [
        ({"command": "true"}, "no run.image"),
        ({"template": "a pod"}, "not laid out as a pod template"),
        ({"template": {"spec": {"containers": [container("a"), container("b", requests={"cpu": 2})]}}}, "more cpu"),
        ({"template": {"spec": {"containers": [container("a", requests={"cpu": "x"})]}}}, "run.template: .*x"),
        ({"template": {"spec": {"containers": [container("a")], "resourceClaims": [{}]}}}, "cannot honour"),
    ],
)
def test_a_task_that_makes_no_pod_fails_with_the_cause(run, cause):
    with pytest.raises(CannotRun, match=cause):
        pod_for(run, cpu=1)


def test_a_guests_job_tolerates_a_key_only_if_the_pod_tolerates_all_taints_with_it():
    tolerations = [
        {"key": "team", "value": "a"},
        {"key": "gpu", "operator": "Exists"},
        {"key": "node.kubernetes.io/not-ready", "operator": "Exists", "effect": "NoExecute"},
    ]
    pod = {"metadata": {"uid": "u", "namespace": "ns"}, "spec": {"containers": [], "tolerations": tolerations}}
    taints = [{"key": "team", "value": value, "effect": "NoSchedule"} for value in "ab"]
    assert submission_of("j", [pod], "q", taints)["groups"][0]["tolerations"] == ["gpu"]
    assert submission_of("j", [pod], "q", taints[:1])["groups"][0]["tolerations"] == ["gpu", "team"]


def test_a_guests_job_has_its_topology_and_is_outdated_by_a_taint_that_it_tolerates_unnamed():
    metadata = {"uid": "u", "namespace": "ns", "annotations": {"kueue.x-k8s.io/podset-required-topology": "rack"}}
    assert submission_of("j", [{"metadata": metadata, "spec": {"containers": []}}], "q", [])["topology"] == {
        "required": "rack"
    }
    tolerations = [{"operator": "Exists"}], [{"key": "pool", "operator": "Exists"}], []
    taint = {"key": "pool", "effect": "NoSchedule"}
    assert [is_outdated_by(taint, {"tolerations": some}) for some in tolerations] == [True, False, False]


@pytest.mark.parametrize(
    ("status", "outcome"),
    [
        (
            {"phase": "Succeeded", "conditions": [{"type": "DisruptionTarget", "status": "True", "reason": "x"}]},
            "stopped",
        ),
        (
            {"phase": "Failed", "reason": "Evicted", "message": "storage usage exceeds the total limit of containers"},
            "failed",
        ),
        (
            {"phase": "Failed", "reason": "Evicted", "message": "The node was low; c exceeds its request of 0"},
            "stopped",
        ),
    ],
)
def test_a_pod_is_blamed_only_for_what_it_did(status, outcome):
    assert ending_of({"status": status}).outcome == outcome


def test_a_pod_is_lost_once_a_container_has_failed_beside_another_or_patience_has_run_out():
    def pod(*states):
        return {"status": {"containerStatuses": [{"name": "c", "state": state} for state in states]}}

    failed, runs, pulls = {"terminated": {"exitCode": 3}}, {"running": {}}, {"waiting": {"reason": "ErrImagePull"}}
    assert why_it_is_lost(pod(failed, runs), False) == Ending("failed", 3)
    assert why_it_is_lost(pod(failed), False) is why_it_is_lost(pod(pulls), False) is None
    assert why_it_is_lost(pod(pulls), True) == Ending("failed", message="container c: ErrImagePull")


def test_a_task_has_started_once_an_init_container_runs():
    pod = json.loads(Path(__file__).with_name("pod-format-1.json").read_text())
    pod["status"] = {"phase": "Pending", "initContainerStatuses": [{"name": "c", "state": {"running": {}}}]}
    assert not task_of(pod, "moorage-95caa1aa12b7").pending


def test_a_bad_kubeconfig_or_namespace_is_refused_with_its_cause(tmp_path):
    (tmp_path / "bad").write_text("token: [s3cret")
    with Site(tmp_path, str(tmp_path / "log.sqlite"), "moorage") as site:
        said = site.run("executor", "kubernetes", "--kubeconfig", "bad", status=2).stderr
        assert ("cannot use the kubeconfig bad" in said, "s3cret" in said) == (True, False)
        assert "--namespace" in site.run("executor", "kubernetes", "--namespace", "../x", status=2).stderr
