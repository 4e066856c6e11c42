"""On a real API server, with the executor under the RBAC of our manifests. The tests play the kubelets.

They are in one file, so that they share one control plane.
"""

import asyncio
import json
import re
import shutil
import signal
from unittest.mock import Mock

import pytest

from moorage_executor.backend import Size
from moorage_executor.kubernetes import watching
from moorage_executor.kubernetes.api import Refused, connect
from moorage_executor.kubernetes.backend import PodBackend
from moorage_executor.kubernetes.options import Options
from moorage_executor.kubernetes.phases import path_of, task_of
from moorage_executor.kubernetes.pods import Pods
from moorage_schemas.decisions import Assignment
from tests.kubernetes.playing import GPU, World, a_pod, serving_logs, until
from tests.running import Site
from tests.security.conftest import broker  # noqa: F401
from tests.security.secured import documented_acls
from tools.bench.kubernetes.control_plane import MANIFESTS, NAMESPACE, PODS, PROGRAMS, ControlPlane


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    if missing := [program for program in PROGRAMS if not shutil.which(program)]:
        pytest.skip(f"a real API server needs {', '.join(missing)} on PATH")
    with ControlPlane(tmp_path_factory.mktemp("kubernetes")) as plane:
        yield plane


@pytest.fixture
def world(plane, tmp_path, cluster, request):
    """On Kafka, the executor has only the ACLs that the manual gives it."""
    log, login = str(tmp_path / "log.sqlite"), None
    if hasattr(request, "param"):
        secured = request.getfixturevalue("broker")
        secured.allow(cluster, documented_acls())
        log, login = f"kafka://{secured.address}", secured.login("kubernetes")
    with Site(tmp_path, log, cluster) as site:
        site.scheduler()
        yield World(plane, site, login)
    for namespace in NAMESPACE, "default":
        plane.call("DELETE", f"/api/v1/namespaces/{namespace}/pods", {"gracePeriodSeconds": 0})
    plane.call("DELETE", "/api/v1/nodes")


def test_the_manifests_are_valid_and_restricted_and_confine_the_executor(plane):
    applied = plane.kubectl("apply", "--dry-run=server", "-k", MANIFESTS)
    assert (applied.stderr, applied.stdout.count("deployment.apps/")) == ("", 3)
    as_executor = "--as=system:serviceaccount:moorage:moorage-executor"
    for forbidden in ("delete", "pod", "x", "-n", "default"), ("get", "secret", "x", "-n", NAMESPACE):
        with pytest.raises(RuntimeError, match="Forbidden"):
            plane.kubectl(as_executor, *forbidden)


def test_a_list_is_read_in_pages(world, monkeypatch):
    monkeypatch.setattr(watching, "PAGE", 2)
    for number in range(5):
        world.plane.add_node(f"n{number}")

    async def listed():
        async with connect(world.plane.executor_config) as api:
            await (watch := watching.Watch(api, "/api/v1/nodes", lambda *_: None)).list()
            return len(watch.objects)

    assert asyncio.run(listed()) == 5


def test_nodes_are_mirrored_and_only_a_change_is_sent(world):
    plane = world.plane
    plane.add_node("a", {"moorage/flavor": "a100", "rack": "1"}, cpu="7500m", memory="1Gi", pods=110, **{GPU: 4})
    for name in "bcd":
        plane.add_node(name, cpu=1)
    plane.call("POST", "/api/v1/namespaces/default/pods", a_pod("other", nodeName="a", cpu="500m", gpu=1))
    executor = world.executor(nodes=4)
    a = world.nodes()["a"]
    assert (a["resources"], a["flavor"], a["labels"]["rack"]) == ({"cpu": 7, "memory": 2**30, "gpu": 3}, "a100", "1")
    assert [event.get("max_tasks") for event in world.node_events() if event["type"] == "node.set"][:2] == [109, None]
    world.site.client.submit("true", name="half", resources={"gpu": 0.5})
    assert "4 give out whole GPUs only" in world.site.run("explain", "half").stdout

    sent = len(world.node_events())
    plane.call("PATCH", "/api/v1/nodes/a", {"metadata": {"annotations": {"idle": "talk"}}})
    plane.kubectl("cordon", "b")
    until(lambda: world.nodes()["b"]["cordoned"])
    assert [event["type"] for event in world.node_events()[sent:]] == ["node.cordoned"]

    plane.kubectl("taint", "node", "a", "spot=yes:NoSchedule", "shy=yes:PreferNoSchedule")
    plane.call("PATCH", "/api/v1/namespaces/default/pods/other/status", {"status": {"phase": "Succeeded"}})
    plane.call("PATCH", "/api/v1/nodes/c/status", {"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}})
    until(lambda: (now := world.nodes())["c"]["cordoned"] and now["a"]["resources"]["gpu"] == 4)
    assert world.nodes()["a"]["taints"] == ["spot"]

    assert executor.stop() == 0
    plane.kubectl("uncordon", "b")
    plane.call("DELETE", "/api/v1/nodes/c")
    world.site.run("node", "cordon", "d")
    world.executor(nodes=7)
    assert {name: row["cordoned"] for name, row in world.nodes().items()} == {"a": False, "b": False, "d": True}
    plane.call("DELETE", "/api/v1/nodes/b")
    until(lambda: "b" not in world.nodes())


@pytest.mark.parametrize("world", ["kafka"], indirect=True)
def test_a_gang_starts_and_is_preempted_and_its_room_is_free_only_when_its_pods_are_gone(world):
    for name in "ab":
        world.plane.add_node(name, cpu=4, **{GPU: 2})
    world.executor("--keep-finished", "1s", nodes=2)
    run = {"command": "echo $(id)", "secrets": {"KEY": "vault/api"}}
    world.submit("low", count=2, resources={"gpu": 2, "cpu": 0.5}, grace=7, run=run)
    low = world.await_pods("low", 2)
    admit = world.site.await_decision("low", "admit")
    assert {pod["metadata"]["name"].rpartition("-")[2]: pod["spec"]["nodeName"] for pod in low} == {
        str(task.id): task.node for task in admit.start
    }
    (container,) = low[1]["spec"]["containers"]
    variables = {it["name"]: it.get("value", it.get("valueFrom")) for it in container["env"]}
    assert container["resources"] == {"requests": {"cpu": "500m", GPU: "2"}, "limits": {GPU: "2"}}
    assert container["command"] == ["/bin/sh", "-c", "echo $$(id)"]
    assert (variables["RANK"], variables["WORLD_SIZE"]) == ("1", "2")
    assert variables["KEY"] == {"secretKeyRef": {"name": "vault", "key": "api"}}
    host, service, *_ = variables["MASTER_ADDR"].split(".")
    assert (low[0]["spec"]["hostname"], low[0]["spec"]["subdomain"]) == (host, service)
    selector = world.plane.call("GET", f"/api/v1/namespaces/{NAMESPACE}/services/{service}")["spec"]["selector"]
    assert selector.items() <= low[0]["metadata"]["labels"].items()
    assert not world.site.decisions("low", "running")
    world.set_status(*low, phase="Running")
    world.site.await_decision("low", "running")

    world.submit("high", count=2, resources={"gpu": 2}, priority=1)
    until(lambda: [pod["metadata"].get("deletionGracePeriodSeconds") for pod in world.pods("low")] == [7, 7])
    world.set_status(*low, phase="Failed")
    world.let_go(low[0])
    until(lambda: sum(row["tasks"] for row in world.nodes().values()) == 1)
    assert not world.pods("high")
    world.let_go(low[1])
    world.set_status(*world.await_pods("high", 2), phase="Succeeded")
    assert world.site.finish_of("high").outcome == "succeeded"
    world.await_pods("low", 2)
    until(lambda: not world.pods("high"))


def test_an_elastic_job_grows_and_shrinks_and_leaves_a_drained_node(world):
    world.plane.add_node("a", cpu=2)
    world.executor(nodes=1)

    def sizes():
        return [pod["metadata"]["annotations"]["moorage/size"] for pod in world.pods("e")]

    world.submit("e", count=4, min_count=1, elastic=True, resources={"cpu": 1})
    world.set_status(*world.await_pods("e", 2), phase="Running")
    world.plane.add_node("b", cpu=2)
    until(lambda: sizes() == ["4\n"] * 4)
    world.site.run("resize", "e", 3)
    world.let_the_deleted_go(1)
    until(lambda: sizes() == ["3\n"] * 3)
    world.plane.kubectl("cordon", "a")
    for pod in world.pods("e")[:2]:
        world.plane.call(
            "POST",
            f"{PODS}/{pod['metadata']['name']}/eviction",
            {"metadata": {"name": pod["metadata"]["name"]}, "apiVersion": "policy/v1", "kind": "Eviction"},
        )
    world.let_the_deleted_go(2)
    until(lambda: sizes() == ["1\n"])
    assert "Eviction API" in world.site.decisions("e", "resize")[-1].cause.message


def test_each_way_for_a_pod_to_end_reaches_its_job(world):
    world.plane.add_node("a", cpu=8)
    world.executor("--patience", "0.5s", nodes=1)

    def state(**state):
        return [{"name": "task", "image": "i", "imageID": "", "ready": False, "restartCount": 0, "state": state}]

    statuses = {
        "oom": {"phase": "Failed", "containerStatuses": state(terminated={"exitCode": 137, "reason": "OOMKilled"})},
        "exit": {"phase": "Failed", "containerStatuses": state(terminated={"exitCode": 3, "reason": "Error"})},
        "image": {"containerStatuses": state(waiting={"reason": "ImagePullBackOff", "message": "no such image"})},
        "evicted": {"phase": "Failed", "reason": "Evicted", "message": "low on memory"},
        "kubelet": {"phase": "Failed", "reason": "OutOfcpu", "message": "too little"},
    }
    for name, status in statuses.items():
        world.submit(name)
        world.set_status(*world.await_pods(name, 1), **status)
    world.let_the_deleted_go(1)
    world.submit("deleted")
    world.let_go(*world.await_pods("deleted", 1))
    world.submit("refused", run={"template": {"spec": {"hostPID": True, "containers": [{"name": "c"}]}}})
    world.submit("elsewhere", run={"namespace": "default"})
    expected = {
        "oom": ("task_failed", 137, "OOMKilled"),
        "exit": ("task_failed", 3, ""),
        "image": ("task_failed", None, "ImagePullBackOff: no such image"),
        "evicted": ("task_stopped", None, "Evicted: low on memory"),
        "kubelet": ("task_stopped", None, "OutOfcpu: too little"),
        "deleted": ("task_stopped", None, "the pod was deleted"),
        "refused": ("task_failed", None, "violates PodSecurity"),
        "elsewhere": ("task_failed", None, f"the executor has only {NAMESPACE}"),
    }
    for name, (reason, code, words) in expected.items():
        stop = world.site.await_decision(name, "stop")
        assert (stop.reason, stop.cause.exit_code, words in (stop.cause.message or "")) == (reason, code, True), stop


def test_logs_are_read_from_the_pod_directly_and_through_a_gateway(world):
    with serving_logs(world.plane, b"the loss is 3\n") as port:
        world.plane.add_node("a", cpu=1)
        status = {"addresses": [{"type": "InternalIP", "address": "127.0.0.1"}]}
        status["daemonEndpoints"] = {"kubeletEndpoint": {"Port": port}}
        world.plane.call("PATCH", "/api/v1/nodes/a/status", {"status": status})
        world.site.environment["MOORAGE_OUTPUT_SECRET"] = "s" * 32
        world.executor("--serve-output", "0", nodes=1)
        world.site.run("submit", "--name", "j", "--image", "mine", "--", "train")
        (pod,) = world.await_pods("j", 1)
        assert [(it["image"], it.get("workingDir")) for it in pod["spec"]["containers"]] == [("mine", None)]
        shown = world.site.run("logs", "j", env={"KUBECONFIG": str(world.plane.admin_config)})
        token = world.site.run("token", "create", "boss", "--role", "admin").stdout.strip()
        gateway = world.site.start("gateway", "--port", 0).expect("http://")
        address = re.search(r"http://[0-9.:]+", gateway.stdout + gateway.stderr)[0]
        relayed = world.site.run("logs", "j", env={"MOORAGE_LOG": address, "MOORAGE_TOKEN": token})
    assert shown.stdout == relayed.stdout == "the loss is 3\n"


def test_an_executor_that_is_killed_in_mid_gang_doubles_and_orphans_nothing(world):
    world.plane.add_node("a", cpu=400)
    executor = world.executor(nodes=1)
    for name in "done", "unwanted", "lost":
        world.submit(name)
    (done,), _, (lost,) = (world.await_pods(name, 1) for name in ("done", "unwanted", "lost"))
    world.set_status(lost, phase="Running")
    world.site.await_decision("lost", "running")
    world.submit("gang", count=300, resources={"cpu": 1})
    world.site.await_decision("gang", "admit")
    until(lambda: world.plane.call("GET", f"{PODS}?limit=4")["items"][3:], pause=0)
    executor.stop(signal.SIGKILL)
    made = {pod["metadata"]["uid"] for pod in world.pods("gang")}
    assert 0 < len(made) < 300
    world.set_status(done, phase="Succeeded")
    world.let_go(lost)
    world.site.client.cancel("unwanted")
    world.executor(nodes=2)
    assert world.site.await_decision("lost", "stop").cause.message == "the pod was deleted while no executor ran"
    world.let_the_deleted_go(1)
    assert [world.site.finish_of(name).outcome for name in ("done", "unwanted")] == ["succeeded", "cancelled"]
    pods = world.await_pods("gang", 300)
    (admit,) = world.site.decisions("gang", "admit")
    assert [int(pod["metadata"]["labels"]["moorage/task"]) for pod in pods] == [task.id for task in admit.start]
    assert made < {pod["metadata"]["uid"] for pod in pods}


@pytest.mark.parametrize("world", ["kafka"], indirect=True)
def test_jobs_that_each_half_fit_run_in_turn_and_daemon_sets_get_room_on_a_full_node(world):
    plane = world.plane
    plane.start_controllers("job", "daemonset")
    try:
        plane.add_node("a", cpu=6)
        world.executor(nodes=1)
        for name in "one", "two":
            pod = a_pod("", {"moorage/gang": name, "moorage/gang-size": "4"}, schedulerName="moorage", cpu=1)
            spec = {"parallelism": 4, "completions": 4, "template": pod}
            plane.call(
                "POST", f"/apis/batch/v1/namespaces/{NAMESPACE}/jobs", {"metadata": {"name": name}, "spec": spec}
            )
        until(lambda: len(world.pods()) == 8 and len(world.bound()) == 4)
        first, waiting = world.bound(), [pod for pod in world.pods() if "nodeName" not in pod["spec"]]
        assert len({pod["metadata"]["labels"]["moorage/gang"] for pod in first}) == 1
        describe = "describe", "pod", "-n", NAMESPACE, waiting[0]["metadata"]["name"]
        until(lambda: "It needs 4 tasks of 1 CPU each, and there is room for 2" in plane.kubectl(*describe).stdout)
        world.set_status(*first, phase="Succeeded")
        until(lambda: len(world.bound()) == 8)
        world.set_status(*waiting, phase="Succeeded")

        world.submit("full", resources={"cpu": 6})
        world.await_pods("full", 1)
        for name in "logs", "probe":
            pod = a_pod("", {"app": name}, schedulerName="moorage", restartPolicy="Always", cpu=1)
            daemons = {
                "metadata": {"name": name},
                "spec": {"selector": {"matchLabels": {"app": name}}, "template": pod},
            }
            plane.call("POST", f"/apis/apps/v1/namespaces/{NAMESPACE}/daemonsets", daemons)
        until(lambda: len(world.nodes()["a"]["reserved_for"]) >= 2)
        world.let_the_deleted_go(1)
        until(lambda: len(world.bound()) == 10)
        world.site.client.cancel("full")
        assert (world.nodes()["a"]["tasks"], world.nodes()["a"]["reserved_for"]) == (2, [])
    finally:
        plane.kill("kube-controller-manager")


def test_guests_wait_with_their_reasons_and_outlive_the_executor_and_others_are_left_alone(world):
    plane = world.plane
    plane.add_node("a", cpu=2)
    executor = world.executor(nodes=1)
    world.site.run("queue", "set", "team")

    def guest(name, labels=None, path=PODS, **spec):
        return plane.call("POST", path, a_pod(name, labels, **{"schedulerName": "moorage", "cpu": 1} | spec))

    def message(name):
        conditions = plane.call("GET", f"{PODS}/{name}")["status"].get("conditions", ())
        return " ".join(condition.get("message", "") for condition in conditions)

    volume = {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": "/data"}}
    zoned = {"name": "zoned", "labels": {"topology.kubernetes.io/zone": "z"}}
    plane.call("POST", "/api/v1/persistentvolumes", {"metadata": zoned, "spec": volume})
    claim = {"volumeName": "zoned", "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    plane.call("POST", PODS.replace("pods", "persistentvolumeclaims"), {"metadata": {"name": "c"}, "spec": claim})
    term = {"topologyKey": "zone", "labelSelector": {}}
    kueue = {"kueue.x-k8s.io/pod-group-name": "g", "kueue.x-k8s.io/pod-group-total-count": "2"}
    kueue["kueue.x-k8s.io/queue-name"] = "team"
    guest("outside", path="/api/v1/namespaces/default/pods")
    guest("not-ours", schedulerName="default-scheduler")
    guest("clingy", affinity={"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}})
    guest("zoned", volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": "c"}}])
    guest("sizeless", {"scheduling.x-k8s.io/pod-group": "pg"})
    guest("g-0", kueue)
    reasons = {"clingy": "pod affinity", "zoned": "zone", "sizeless": "PodGroup pg", "g-0": "until it has 2 pods"}
    until(lambda: all(words in message(name) for name, words in reasons.items()))
    assert world.site.json("jobs", "--json") == []
    world.site.run("queue", "set", "closed", "--users", "ann")
    guest("unwelcome", {"moorage/queue": "closed"})
    until(lambda: "its job was rejected" in message("unwelcome"))
    guest("g-1", kueue)
    until(lambda: len(world.bound()) == 2)
    assert world.site.await_decision(f"{NAMESPACE}/g", "admit").queue == "team"
    for name in "late", "withdrawn":
        guest(name)
        until(lambda name=name: "no_room" in message(name))

    executor.stop(signal.SIGKILL)
    plane.call("DELETE", f"{PODS}/withdrawn")
    world.executor(nodes=2)
    assert world.site.finish_of(f"{NAMESPACE}/withdrawn").outcome == "cancelled"
    world.submit("thief", run={"pods": [plane.call("GET", f"{PODS}/clingy")["metadata"]["uid"]]})
    assert world.site.finish_of("thief").outcome == "failed"
    world.submit("urgent", queue="team", priority=1, resources={"cpu": 1})
    until(lambda: sum("DisruptionTarget" in str(pod["status"]) for pod in world.bound()) == 2)
    world.let_the_deleted_go(2)
    assert world.site.finish_of(f"{NAMESPACE}/g").outcome == "cancelled"
    until(lambda: len(world.bound()) == 2)
    assert {pod["metadata"]["annotations"]["moorage/job"] for pod in world.bound()} == {"urgent", f"{NAMESPACE}/late"}
    assert (
        message("not-ours"),
        world.plane.call("GET", "/api/v1/namespaces/default/pods/outside")["status"].get("conditions"),
    ) == ("", None)


def test_a_guest_gets_its_queue_from_a_local_queue_and_its_size_from_a_pod_group(world):
    plane = world.plane
    plane.add_node("a", cpu=3)
    world.executor(nodes=1)
    world.site.run("queue", "set", "team")
    world.with_its_kind("kueue.x-k8s.io/v1beta1", "LocalQueue", "local", clusterQueue="team")
    world.with_its_kind("scheduling.x-k8s.io/v1alpha1", "PodGroup", "trio", minMember=3)
    labels = {"kueue.x-k8s.io/queue-name": "local", "scheduling.x-k8s.io/pod-group": "trio"}
    for name in "abc":
        plane.call("POST", PODS, a_pod(name, labels, schedulerName="moorage", cpu=1))
    admit = world.site.await_decision(f"{NAMESPACE}/trio", "admit")
    assert (admit.queue, admit.counts) == ("team", {"main": 3})


def test_a_gang_that_runs_again_under_another_controller_is_a_gang_again(world):
    world.plane.add_node("a", cpu=2)
    world.executor(nodes=1)
    for number, run in enumerate(("first", "second"), 1):
        owner = {"apiVersion": "batch/v1", "kind": "Job", "name": run, "uid": run, "controller": True}
        for name in "ab":
            pod = a_pod(f"{run}-{name}", {"moorage/gang": "g", "moorage/gang-size": "2"}, schedulerName="moorage")
            world.plane.call("POST", PODS, pod | {"metadata": pod["metadata"] | {"ownerReferences": [owner]}})
        assert world.site.await_decision(f"{NAMESPACE}/g", "admit", number).counts == {"main": 2}
        world.set_status(*until(lambda n=number: len(pods := world.bound()) == 2 * n and pods), phase="Succeeded")
        world.site.await_decision(f"{NAMESPACE}/g", "finish", number)


def test_a_guest_that_tolerates_all_taints_gets_a_tainted_node_that_comes_later(world):
    world.plane.add_node("small", cpu=1)
    world.executor(nodes=1)
    pod = a_pod("p", schedulerName="moorage", gpu=1, tolerations=[{"operator": "Exists"}])
    world.plane.call("POST", PODS, pod)
    world.site.await_decision(f"{NAMESPACE}/p", "accept")
    node = {"metadata": {"name": "pool"}, "spec": {"taints": [{"key": "gpus", "effect": "NoSchedule"}]}}
    world.plane.call("POST", "/api/v1/nodes", node | {"status": {"allocatable": {GPU: 1}}})
    assert [pod["spec"]["nodeName"] for pod in until(world.bound)] == ["pool"]


async def test_no_task_outlives_a_pod_that_was_never_seen_and_no_pod_a_task_whose_request_seemed_refused(plane):
    """The back end alone, with no watch to tell it anything."""
    plane.add_node("a", cpu=2)
    reports, made = Mock(), {}

    async def start(task, marks, size):
        made[task.id] = await pods.create(task, marks, size, {})
        if task.id == 2:
            raise Refused(403, "exceeded quota")
        return made[task.id]

    shared = {"group": "main", "rank": 0, "node": "a", "leader": "a", "port": 1, "job": "j", "uid": 1, "attempt": 1}
    shared |= {"counts": {"main": 1}, "grace": 1, "resources": {}, "run": {"image": "i"}}
    async with connect(plane.executor_config) as api, asyncio.TaskGroup() as work:
        pods = Pods(api, Options(None, [NAMESPACE], "", 0, 0), "origin", work)
        (backend := PodBackend(pods, start)).open("origin", reports)
        await backend.launch([Assignment(id=id, **shared) for id in (1, 2)], {1: Size("j", 1, {"main": 1})})
        plane.call("DELETE", path_of(made[1]), {"gracePeriodSeconds": 0})
        backend.stop(1, 1)
        backend.see(task_of(made[2], "origin"), made[2], is_gone=False)
    ended = {task.id: task.ending.outcome for (task,), _ in reports.ended.call_args_list}
    grace = plane.call("GET", path_of(made[2]))["metadata"].get("deletionGracePeriodSeconds")
    plane.call("DELETE", path_of(made[2]), {"gracePeriodSeconds": 0})
    plane.call("DELETE", "/api/v1/nodes/a")
    assert (ended, grace) == ({1: "stopped", 2: "stopped"}, 1)


def test_a_webhook_that_is_down_stops_its_task_and_holds_up_no_other(world):
    world.plane.add_node("a", cpu=2)
    world.executor(nodes=1)
    rule = {"operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"]}
    hook = {"name": "down.example.org", "rules": [rule], "objectSelector": {"matchLabels": {"hooked": "yes"}}}
    hook |= {"clientConfig": {"url": world.plane.url}, "sideEffects": "None", "admissionReviewVersions": ["v1"]}
    hooks = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
    world.plane.call("POST", hooks, {"metadata": {"name": "down"}, "webhooks": [hook]})
    pod = a_pod("hooked", {"hooked": "yes"})
    until(lambda: world.plane.admin.post(f"{PODS}?dryRun=All", json=pod).status_code == 500)
    world.submit("hooked", run={"template": pod})
    world.submit("other")
    world.await_pods("other", 1)
    stop = world.site.await_decision("hooked", "stop")
    assert (stop.reason, "failed calling webhook" in stop.cause.message) == ("task_stopped", True)
    world.plane.call("DELETE", f"{hooks}/down")


def test_it_outlasts_throttling_a_new_token_an_outage_and_an_expired_watch(world):
    plane = world.plane
    plane.add_node("a", cpu=8)
    executor = world.executor(nodes=1)

    def counted(*parts):
        lines = plane.admin.get("/metrics").text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if all(part in line for part in parts))

    jail = plane.folder / "jail.json"
    jail.write_text(json.dumps(world.jail()))
    plane.kubectl("apply", "-f", jail)
    until(
        lambda: plane.call("GET", "/apis/flowcontrol.apiserver.k8s.io/v1/flowschemas/jail")["status"].get("conditions")
    )
    world.submit("throttled", count=40)
    until(lambda: counted("apiserver_flowcontrol_rejected_requests_total", '"jail"'))
    plane.kubectl("delete", "-f", jail)
    world.await_pods("throttled", 40)

    world.site.freeze(executor)
    plane.kubectl("delete", "serviceaccount", "moorage-executor", "-n", "moorage")
    plane.kubectl("create", "serviceaccount", "moorage-executor", "-n", "moorage")
    plane.kill("kube-apiserver")
    world.submit("meanwhile")
    executor.send_signal(signal.SIGCONT)
    executor.expect("waiting for the API server")
    plane.start_api_server()
    world.let_go(world.pods("throttled")[0])
    plane.add_node("b", cpu=1)
    assert not world.pods("meanwhile"), "its token is no longer valid"
    plane.give_the_executor_a_token()
    world.await_pods("meanwhile", 1)
    assert world.site.await_decision("throttled", "stop").cause.message == "the pod was deleted"
    until(lambda: "b" in world.nodes())
    assert counted("apiserver_request_total", 'resource="nodes"', 'verb="LIST"') > 1, "the watch had expired"

    plane.kill("kube-apiserver")
    world.submit("early")  # Its pod is asked for before the new server has read its roles.
    plane.start_api_server()
    world.await_pods("early", 1)
