"""Takes each change of a pod, and each decision, to the nodes that it is about."""

from collections.abc import Mapping

import structlog

from moorage_executor.kubernetes.api import Api, Json
from moorage_executor.kubernetes.backend import Gone, PodBackend
from moorage_executor.kubernetes.guests.desk import Desk
from moorage_executor.kubernetes.inquiry import Known
from moorage_executor.kubernetes.member import Member
from moorage_executor.kubernetes.mirror import Mirror
from moorage_executor.kubernetes.options import SCHEDULER_NAME, Options
from moorage_executor.kubernetes.phases import is_made_here, task_of
from moorage_executor.kubernetes.pods import Pods
from moorage_executor.outbox import Outbox
from moorage_schemas.decisions import Assignment

logger = structlog.get_logger("moorage.executor")


class Fleet:
    def __init__(self, api: Api, options: Options, pods: Pods, outbox: Outbox, known: Known) -> None:
        self.members: dict[str, Member] = {}
        self.mirror = Mirror(options, outbox, self._member, known.cordons)
        self.desk = Desk(api, outbox, self.mirror.nodes, known)
        self._options, self._pods, self._outbox, self._started = options, pods, outbox, known.started
        self._nodes_of: dict[int, set[str]] = {}  # that have had a task of a job, by its uid

    def see_pod(self, old: Json | None, new: Json | None) -> None:
        pod = new or old or {}
        is_within = pod["metadata"]["namespace"] in self._options.namespaces
        if task := task_of(pod, self._pods.origin) if is_within else None:
            self._member(pod["spec"]["nodeName"]).backend.see(task, pod, is_gone=new is None)
        self.mirror.see_other_pod(pod["metadata"]["uid"], None if task else new)
        if is_within and pod["spec"].get("schedulerName") == SCHEDULER_NAME and not is_made_here(pod):
            self.desk.see(old, new)

    def hear(self, decision: Json) -> None:
        self.desk.hear(decision)
        match decision["type"]:
            case "accept" | "reject":
                id = decision.get("id") or ""
                member = self.members.get(id.partition("/")[2].partition("/")[0])
                if member and id == member.join_id:
                    member.answered(decision)
                elif decision["type"] == "reject" and decision.get("node") in self.members:
                    logger.warning("an event was rejected", node=decision["node"], cause=decision["message"])
            case "assignments" if member := self.members.get(decision["node"]):
                for task in decision["tasks"]:
                    self._nodes_of.setdefault(task["uid"], set()).add(member.name)
                member.hear(decision)
            case "finish":
                self._nodes_of.pop(decision["uid"], None)
            case _ if decision.get("start") or decision.get("stop") or decision["type"] == "resize":
                self._hand_out(decision)

    def _hand_out(self, decision: Json) -> None:
        nodes = self._nodes_of.setdefault(decision["uid"], set())
        parts: dict[str, Json] = {name: {} for name in nodes} if decision["type"] == "resize" else {}
        for field in "stop", "start":
            for task in decision.get(field) or ():
                parts.setdefault(task["node"], {}).setdefault(field, []).append(task)
        for name, part in parts.items():
            if member := self.members.get(name):
                nodes.add(name)
                member.hear(decision | {"start": None, "stop": None} | part)

    def _member(self, name: str) -> Member:
        if name not in self.members:
            self.members[name] = Member(name, PodBackend(self._pods, self._start), self._pods, self._outbox)
        return self.members[name]

    async def _start(self, task: Assignment, marks: Json, size: Mapping[str, int]) -> Json:
        if task.id in self._started:
            raise Gone("the pod was deleted while no executor ran")
        if "pods" in task.run:
            return await self._pods.bind(self.desk.pod_for(task), task.node, marks)
        return await self._pods.create(task, marks, size, self.mirror.nodes.get(task.node, {}))
