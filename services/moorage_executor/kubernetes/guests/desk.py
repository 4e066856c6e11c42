"""Gives each waiting guest a job. A job is for certain pods: those that replace them get a new one."""

import asyncio
import time
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn

from moorage_executor.errors import CannotRun
from moorage_executor.kubernetes.api import Api, Json
from moorage_executor.kubernetes.backend import Gone
from moorage_executor.kubernetes.guests.submissions import is_outdated_by, submission_of
from moorage_executor.kubernetes.guests.telling import tell
from moorage_executor.kubernetes.guests.wishes import DAEMONS, Gang, Unhonoured, Wishes, controller_of, gang_of
from moorage_executor.kubernetes.inquiry import Inquiry, Known
from moorage_executor.kubernetes.mirror import requests_in
from moorage_executor.kubernetes.nodes import OF_A_FAILING_NODE, taints_of, tolerates
from moorage_executor.kubernetes.phases import is_being_deleted, is_finished
from moorage_executor.outbox import Outbox
from moorage_schemas.decisions import Assignment
from moorage_schemas.reasons import Reason
from moorage_schemas.values import held

_GATHER_SECONDS = 0.05
_LOOK_AGAIN_SECONDS = 5
_AFTER_A_REJECTION_SECONDS = 30
_EXPLAIN_SECONDS = 1
_REPEAT_SECONDS = 1800  # An API server keeps an event for an hour.
_REST_FACTOR = 10  # so that explaining takes a tenth of the time at most


@dataclass
class _Job:
    pods: list[str]
    user: str | None
    is_admitted: bool = False
    is_cancelled: bool = False
    event_id: str = ""  # of its submission, or of its cancellation
    reason: str | None = None  # that its pods were told


class Desk:
    def __init__(self, api: Api, outbox: Outbox, nodes: Mapping[str, Json], known: Known) -> None:
        self._api, self._outbox, self._nodes = api, outbox, nodes
        self._wishes = Wishes(api)
        self._has_daemons_queue = DAEMONS in known.queues
        self._jobs = {name: _Job(*job) for name, job in known.guests.items()}
        self._job_of = {uid: name for name, job in self._jobs.items() for uid in job.pods}
        self._waiting: dict[str, Json] = {}  # by uid
        self._placed: dict[Gang, dict[str, Json]] = {}  # by uid
        self._taint_keys: set[str] | None = None  # all that nodes have had
        self._told: dict[str, str] = {}
        self._rejected: dict[str, tuple[float, str]] = {}  # until when, and why
        self._changed = asyncio.Event()
        self._changed.set()

    def see(self, old: Json | None, new: Json | None) -> None:
        if old and (gang := gang_of(old)) in self._placed:
            self._placed[gang].pop(old["metadata"]["uid"], None)
            if not self._placed[gang]:
                del self._placed[gang]
        uid = (new or old or {})["metadata"]["uid"]
        pod = new if new and not is_being_deleted(new) and new["status"].get("phase") != "Failed" else None
        if pod and not pod["spec"].get("nodeName") and not pod["spec"].get("schedulingGates"):
            self._waiting[uid] = pod
        else:
            for table in self._waiting, self._told, self._rejected:
                table.pop(uid, None)
        if pod and pod["spec"].get("nodeName") and (gang := gang_of(pod)):
            self._placed.setdefault(gang, {})[uid] = pod
        self._changed.set()

    def hear(self, decision: Json) -> None:
        if not (job := self._jobs.get(decision.get("job", ""))):
            return
        match decision["type"]:
            case "admit" | "preempt" | "stop":
                job.is_admitted, job.reason = decision["type"] == "admit", None
            case "finish":
                self._forget(decision["job"])
            # If the name is in use, the pods are submitted again once that job has finished.
            case "reject" if decision["reason"] in (Reason.NAME_IN_USE, Reason.NOT_OWNER):
                pass
            case "reject" if decision.get("id") == job.event_id:
                if not job.is_cancelled:
                    until = time.monotonic() + _AFTER_A_REJECTION_SECONDS
                    why = f"its job was rejected: {decision['message']}"
                    self._rejected |= {uid: (until, why) for uid in job.pods if uid in self._waiting}
                self._forget(decision["job"])
        self._changed.set()

    def pod_for(self, task: Assignment) -> Json:
        """Anybody can submit a job that names a pod, so it must be the job that was made for it."""
        listed = task.run["pods"]
        uid = str(listed[task.rank]) if isinstance(listed, list) and task.rank < len(listed) else ""
        if self._job_of.get(uid) != task.job:
            raise CannotRun("run.pods is only for the jobs that the executor makes of pods")
        if not (pod := self._waiting.get(uid)):
            raise Gone("the pod is gone, or has been bound")
        if requests_in(pod) != {name: held(amount) for name, amount in task.resources.items() if amount}:
            raise CannotRun("the pod asks for other resources than its task has")
        for taint in taints_of(self._nodes[task.node]) if task.node in self._nodes else ():
            if not tolerates(pod["spec"], taint):
                raise CannotRun(f"the pod does not tolerate the taint {taint['key']} that its node now has")
        return pod

    async def serve(self) -> NoReturn:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), _LOOK_AGAIN_SECONDS)
            await asyncio.sleep(_GATHER_SECONDS)
            self._changed.clear()
            taints = self._taints() if self._waiting else []
            self._cancel_the_broken(self._new_among(taints) if self._waiting else [])
            await self._submit_the_complete(taints)

    async def explain(self, inquiry: Inquiry) -> NoReturn:
        repeat_at = time.monotonic() + _REPEAT_SECONDS
        while True:
            if time.monotonic() > repeat_at:
                repeat_at, self._told = time.monotonic() + _REPEAT_SECONDS, {}
                for each in self._jobs.values():
                    each.reason = None
            began = time.process_time()
            told = {name: job.reason for name, job in self._jobs.items() if not job.is_admitted}
            for name, wait in (await inquiry.waits(told) if told else {}).items():
                if (job := self._jobs.get(name)) and not job.is_admitted:
                    job.reason = wait.reason
                    await self._tell(job.pods, f"{wait.text} [{wait.reason}]")
            await asyncio.sleep(max(_EXPLAIN_SECONDS, min(_REST_FACTOR * (time.process_time() - began), 60)))

    def _forget(self, name: str) -> None:
        for uid in self._jobs.pop(name).pods:
            self._job_of.pop(uid, None)

    def _taints(self) -> list[Json]:
        found = (it for node in self._nodes.values() for it in taints_of(node))
        return list({(it["key"], it.get("value"), it["effect"]): it for it in found}.values())

    def _new_among(self, taints: list[Json]) -> list[Json]:
        known, keys = self._taint_keys, {it["key"] for it in taints if not it["key"].startswith(OF_A_FAILING_NODE)}
        self._taint_keys = keys | (known or set())
        return [it for it in taints if known is not None and it["key"] in keys - known]

    def _cancel_the_broken(self, new_taints: list[Json]) -> None:
        def is_sound(uid: str) -> bool:
            return uid in self._waiting and not any(is_outdated_by(it, self._waiting[uid]["spec"]) for it in new_taints)

        for name, job in self._jobs.items():
            if not (job.is_admitted or job.is_cancelled or all(map(is_sound, job.pods))):
                job.is_cancelled = True
                self._send(job, {"type": "job.cancelled", "job": name, "owner": job.user})

    async def _submit_the_complete(self, taints: list[Json]) -> None:
        gangs: dict[Gang | str, list[Json]] = {}
        for uid, pod in self._waiting.items():
            if uid not in self._job_of:
                gangs.setdefault(gang_of(pod) or uid, []).append(pod)
        for gang, pods in gangs.items():
            pods.sort(key=lambda pod: (pod["metadata"]["creationTimestamp"], pod["metadata"]["name"]))
            try:
                jobs = await self._jobs_for(gang, pods) if isinstance(gang, Gang) else {_name_of(pods[0]): pods}
            except Unhonoured as error:
                jobs = {}
                await self._tell(map(_uid_of, pods), str(error))
            for name, members in jobs.items():
                try:
                    await self._submit(name, members, taints)
                except Unhonoured as error:
                    await self._tell(map(_uid_of, members), str(error))

    async def _jobs_for(self, gang: Gang, pods: list[Json]) -> dict[str, list[Json]]:
        """Its minimum goes together, less the pods that run or have succeeded. Then each other pod goes by itself."""
        size, placed, name = await self._wishes.size_of(pods[0]), self._placed_beside(gang, pods), "/".join(gang)
        if placed >= size:
            return {_name_of(pod): [pod] for pod in pods}
        if name in self._jobs:
            return {}
        if placed + len(pods) < size:
            raise Unhonoured(f"its gang {gang.name} waits until it has {size} pods")
        return {name: pods[: size - placed]}

    def _placed_beside(self, gang: Gang, pods: list[Json]) -> int:
        """Those that have succeeded under another controller are of an earlier run."""
        placed = self._placed.get(gang, {}).values()
        controllers = {controller_of(pod) for pod in (*pods, *placed) if not is_finished(pod)}
        return sum(controller_of(pod) in controllers for pod in placed)

    async def _submit(self, name: str, pods: list[Json], taints: list[Json]) -> None:
        for pod in pods:
            await self._wishes.check(pod)
            until, why = self._rejected.get(_uid_of(pod), (0, ""))
            if until > time.monotonic():
                raise Unhonoured(why)
        event = submission_of(name, pods, await self._wishes.queue_of(pods[0]), taints)
        if name in self._jobs:  # that of the pods which these replace
            return
        if event["queue"] == DAEMONS and not self._has_daemons_queue:
            self._outbox.send({"type": "queue.set", "queue": DAEMONS, "allow_required_node": True})
            self._has_daemons_queue = True
        self._jobs[name] = _Job(list(map(_uid_of, pods)), event["user"])
        self._job_of |= dict.fromkeys(self._jobs[name].pods, name)
        self._send(self._jobs[name], event)

    def _send(self, job: _Job, event: Json) -> None:
        job.event_id = str(uuid.uuid4())
        self._outbox.send(event | {"id": job.event_id})

    async def _tell(self, uids: Iterable[str], text: str) -> None:
        news = [uid for uid in uids if uid in self._waiting and self._told.get(uid) != text]
        self._told |= dict.fromkeys(news, text)
        await asyncio.gather(*[tell(self._api, self._waiting[uid], text) for uid in news])


def _uid_of(pod: Json) -> str:
    return str(pod["metadata"]["uid"])


def _name_of(pod: Json) -> str:
    return f"{pod['metadata']['namespace']}/{pod['metadata']['name']}"
