"""The parts that a test plays beside a real control plane: users, and kubelets."""

import asyncio
import json
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from moorage.client.reading import read_range
from moorage_log.address import open_log
from moorage_schemas.topics import Topic
from tests.running import DEADLINE
from tests.waiting import wait_until
from tools.bench.kubernetes.control_plane import NAMESPACE, PODS

GPU = "nvidia.com/gpu"


def until(condition, pause=0.1):
    return wait_until(condition, "the condition", DEADLINE, pause)


def a_pod(name, labels=None, cpu=0, gpu=0, **spec):
    container = {"name": "c", "image": "i", "resources": {"requests": {"cpu": cpu}, "limits": {GPU: gpu}}}
    spec = {"containers": [container], "restartPolicy": "Never"} | spec
    return {"metadata": {"name": name, "labels": labels}, "spec": spec}


class World:
    def __init__(self, plane, site, login):
        self.plane, self.site, self._login = plane, site, login

    def executor(self, *options, nodes):
        """It returns once so many nodes have joined, with those of earlier executors."""
        where = "--kubeconfig", self.plane.executor_config, "--namespace", NAMESPACE
        executor = self.site.start("executor", "kubernetes", *where, *options, env=self._login).expect(
            "mirroring nodes"
        )
        until(lambda: len(self.site.decisions(type="assignments")) >= nodes)
        return executor

    def submit(self, name, run=None, **fields):
        self.site.client.send({"type": "job.submitted", "job": name, "run": {"image": "i"} | (run or {})} | fields)

    def nodes(self):
        return {row["node"]: row for row in self.site.json("nodes", "--json")}

    def node_events(self):
        async def read():
            log = open_log(self.site.log, self.site.cluster)
            with_all = read_range(log, Topic.NODES, 0, await log.end(Topic.NODES))
            events = [json.loads(record.value) async for records in with_all for record in records]
            await log.close()
            return events

        return asyncio.run(read())

    def pods(self, job=None):
        """In the order of their tasks."""
        marked = [(pod["metadata"].get("annotations", {}), pod) for pod in self.plane.call("GET", PODS)["items"]]
        marked.sort(key=lambda entry: int(entry[0].get("moorage/task", 0)))
        return [pod for marks, pod in marked if job in (None, marks.get("moorage/job"))]

    def bound(self):
        return [pod for pod in self.pods() if "nodeName" in pod["spec"]]

    def await_pods(self, job, number):
        return until(lambda: len(pods := self.pods(job)) == number and pods)

    def set_status(self, *pods, **status):
        for pod in pods:
            self.plane.call("PATCH", f"{PODS}/{pod['metadata']['name']}/status", {"status": status})

    def let_go(self, *pods):
        """As a kubelet does once the containers have ended."""
        for pod in pods:
            self.plane.call("DELETE", f"{PODS}/{pod['metadata']['name']}", {"gracePeriodSeconds": 0})

    def let_the_deleted_go(self, number):
        def deleted():
            return [pod for pod in self.pods() if "deletionTimestamp" in pod["metadata"]]

        self.let_go(*until(lambda: len(pods := deleted()) == number and pods))

    def with_its_kind(self, api_version, kind, name, **spec):
        """Defines a custom kind, and makes one."""
        (group, version), plural = api_version.split("/"), f"{kind.lower()}s"
        schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        defined = {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}}
        defined["versions"] = [{"name": version, "served": True, "storage": True, "schema": schema}]
        definition = {"metadata": {"name": f"{plural}.{group}"}, "spec": defined}
        self.plane.call("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition)
        one = {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec}
        until(
            lambda: self.plane.admin.post(f"/apis/{api_version}/namespaces/{NAMESPACE}/{plural}", json=one).is_success
        )

    @staticmethod
    def jail():
        """With it, the API server answers the executor's writes with 429."""
        group, named = "flowcontrol.apiserver.k8s.io/v1", {"name": "jail"}
        limited = {"nominalConcurrencyShares": 0, "borrowingLimitPercent": 0, "limitResponse": {"type": "Reject"}}
        subject = {"kind": "ServiceAccount", "serviceAccount": {"name": "moorage-executor", "namespace": "moorage"}}
        writes = {"verbs": ["create"], "apiGroups": [""], "resources": ["pods"], "namespaces": ["*"]}
        schema = {"priorityLevelConfiguration": named, "rules": [{"subjects": [subject], "resourceRules": [writes]}]}
        specs = {"PriorityLevelConfiguration": {"type": "Limited", "limited": limited}, "FlowSchema": schema}
        items = [{"apiVersion": group, "kind": kind, "metadata": named, "spec": spec} for kind, spec in specs.items()]
        return {"apiVersion": "v1", "kind": "List", "items": items}


@contextmanager
def serving_logs(plane, log):
    """The API server asks a node's kubelet for a log. Yields its port."""

    class Kubelet(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path.startswith(f"/containerLogs/{NAMESPACE}/moorage-") else 404)
            self.end_headers()
            self.wfile.write(log)

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(plane.folder / "cert.pem", plane.folder / "key.pem")
    with HTTPServer(("127.0.0.1", 0), Kubelet) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
