"""The pods that are tasks, and the writes that start, resize and stop them."""

import asyncio
import time
from collections.abc import Coroutine, Mapping
from contextlib import suppress
from math import ceil
from typing import Any, NoReturn

import structlog

from moorage_executor.backend import Size
from moorage_executor.errors import CannotRun
from moorage_executor.kubernetes.api import Api, Json, Refused
from moorage_executor.kubernetes.manifests import LEADERS_SERVICE, namespace_of, pod_of
from moorage_executor.kubernetes.options import SIZE, Options
from moorage_executor.kubernetes.phases import annotations_of, is_made_here, path_of
from moorage_executor.outbox import Outbox
from moorage_executor.running import size_text
from moorage_schemas.decisions import Assignment

_GONE = 404, 409  # or replaced by a namesake
_RETRY_SECONDS = 2
_SWEEP_SECONDS = 1

logger = structlog.get_logger("moorage.executor")


class Pods:
    def __init__(self, api: Api, options: Options, origin: str, work: asyncio.TaskGroup) -> None:
        self.origin, self.patience = origin, options.patience
        self._api, self._options, self._work = api, options, work
        self._have_a_service: set[str] = set()
        self._sizes: dict[str, str] = {}  # that are being written, by the pod's uid
        self._finished: dict[str, tuple[float, Json]] = {}  # the oldest first

    def in_background(self, work: Coroutine[Any, Any, object]) -> None:
        self._work.create_task(work)

    async def create(self, task: Assignment, marks: Json, size: Mapping[str, int], node: Json) -> Json:
        """Raises `CannotRun` or `Refused`."""
        namespace = namespace_of(task, self._options.namespaces)
        pod = pod_of(task, namespace, self.origin, marks, size, node)
        await self._serve_leaders(namespace)
        path = f"/api/v1/namespaces/{namespace}/pods"
        try:
            return await self._api.call("POST", path, pod, fieldValidation="Strict")
        except Refused as error:
            if error.status != 409:
                raise
        found = await self._api.call("GET", f"{path}/{pod['metadata']['name']}")  # The answer to a first try was lost.
        if not marks.items() <= annotations_of(found).items():
            raise CannotRun(f"somebody else has made a pod named {pod['metadata']['name']}")
        return found

    async def bind(self, pod: Json, node: str, marks: Json) -> Json:
        """The annotations of a binding go onto the pod in the same write."""
        metadata = {key: pod["metadata"][key] for key in ("name", "uid")} | {"annotations": marks}
        try:
            await self._api.raw("POST", f"{path_of(pod)}/binding", {"metadata": metadata, "target": {"name": node}})
        except Refused as error:
            if (
                error.status != 409
                or not marks.items() <= annotations_of(await self._api.call("GET", path_of(pod))).items()
            ):
                raise
        return pod

    async def delete(self, pod: Json, grace: float) -> bool:
        """Returns whether it was there. With a grace of 0 it would vanish while its containers still run."""
        if not is_made_here(pod):
            await self._mark_as_disrupted(pod)
        options = {"gracePeriodSeconds": max(ceil(grace), 1), "preconditions": {"uid": pod["metadata"]["uid"]}}
        return await self._insist("DELETE", pod, options)

    def resize(self, pod: Json, size: Size) -> None:
        uid, text = pod["metadata"]["uid"], size_text(size.counts)
        if uid in self._sizes:
            self._sizes[uid] = text
        elif is_made_here(pod):
            self._sizes[uid] = text
            self.in_background(self._write_size(pod))

    def keep_for_a_while(self, pod: Json) -> None:
        if is_made_here(pod):
            self._finished.setdefault(pod["metadata"]["uid"], (time.monotonic(), pod))

    async def sweep(self, outbox: Outbox) -> NoReturn:
        """A finished pod is the only record of its outcome until the report is stored."""
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            before = time.monotonic() - self._options.keep_finished
            await outbox.emptied()
            while self._finished and (oldest := next(iter(self._finished.items())))[1][0] <= before:
                self.in_background(self.delete(self._finished.pop(oldest[0])[1], 0))

    async def _write_size(self, pod: Json) -> None:
        """One write at a time, so that an older size cannot overtake a newer."""
        uid, written = pod["metadata"]["uid"], None
        while (text := self._sizes[uid]) != written:
            await self._insist("PATCH", pod, {"metadata": {"annotations": {SIZE: text}}})
            written = text
        del self._sizes[uid]

    async def _mark_as_disrupted(self, pod: Json) -> None:
        """As kube-scheduler does, so that a Job's `podFailurePolicy` can tell this from a failure."""
        condition = {"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}
        patch = {"metadata": {"uid": pod["metadata"]["uid"]}, "status": {"conditions": [condition]}}
        with suppress(Refused):
            await self._api.raw("PATCH", f"{path_of(pod)}/status", patch)

    async def _insist(self, method: str, pod: Json, body: Json) -> bool:
        said = False
        while True:
            try:
                await self._api.raw(method, path_of(pod), body)
                return True
            except Refused as error:
                if error.status in _GONE:
                    return False
                if not said:
                    logger.warning("cannot change a pod; trying on", pod=pod["metadata"]["name"], cause=str(error))
                said = True
            await asyncio.sleep(_RETRY_SECONDS)

    async def _serve_leaders(self, namespace: str) -> None:
        if namespace not in self._have_a_service:
            self._have_a_service.add(namespace)
            try:
                await self._api.raw("POST", f"/api/v1/namespaces/{namespace}/services", LEADERS_SERVICE)
            except Refused as error:
                if error.status != 409:
                    logger.warning("tasks cannot reach their leaders", namespace=namespace, cause=str(error))
