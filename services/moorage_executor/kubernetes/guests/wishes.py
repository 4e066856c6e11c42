"""What a guest's labels, annotations and volumes say, as far as the API server has to be asked."""

import re
import time
from typing import NamedTuple

from moorage_executor.kubernetes.api import Api, Json, Refused
from moorage_executor.kubernetes.phases import annotations_of
from moorage_schemas.pods import KUEUE, constraints_of
from moorage_schemas.values import shown

DAEMONS = "daemons"

_GANG = "moorage/gang", f"{KUEUE}pod-group-name", "pod-group.scheduling.sigs.k8s.io/name"
_POD_GROUP = "scheduling.x-k8s.io/pod-group"
_SIZE = "moorage/gang-size", f"{KUEUE}pod-group-total-count", "pod-group.scheduling.sigs.k8s.io/min-available"
_NAME = re.compile(r"[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?")
_REMEMBERED_SECONDS = 5


class Unhonoured(Exception):
    """Why a pod stays pending without a job."""


class Gang(NamedTuple):
    namespace: str
    name: str


def gang_of(pod: Json) -> Gang | None:
    name = _said(pod, *_GANG, _POD_GROUP)
    return Gang(pod["metadata"]["namespace"], name) if name else None


def topology_of(pod: Json) -> tuple[str, str] | None:
    """Whether it is required or preferred, and the label."""
    said = ((kind, _said(pod, f"{KUEUE}podset-{kind}-topology")) for kind in ("required", "preferred"))
    return next(((kind, label) for kind, label in said if label), None)


def controller_of(pod: Json) -> str | None:
    return next((it["uid"] for it in pod["metadata"].get("ownerReferences") or () if it.get("controller")), None)


def _said(pod: Json, *keys: str) -> str | None:
    said = annotations_of(pod) | (pod["metadata"].get("labels") or {})
    return next((said[key].strip() for key in keys if said.get(key)), None)


class Wishes:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._found: dict[str, Json | None] = {}
        self._since = time.monotonic()

    async def size_of(self, pod: Json) -> int:
        if (size := _said(pod, *_SIZE)) is not None:
            if not (size.isascii() and size.isdecimal() and len(size) < 9 and int(size)):
                raise Unhonoured(f"the size of its gang, {shown(size)}, is not a whole number above 0")
            return int(size)
        name = _said(pod, _POD_GROUP)
        if name and (group := await self._beside(pod, "/apis/scheduling.x-k8s.io/v1alpha1", "podgroups", name)):
            return int(group.get("spec", {}).get("minMember") or 1)
        raise Unhonoured(f"its gang has no size; give it {f'the PodGroup {name}, or ' if name else ''}{_SIZE[0]}")

    async def queue_of(self, pod: Json) -> str:
        if queue := _said(pod, "moorage/queue"):
            return queue
        if name := _said(pod, f"{KUEUE}queue-name"):
            for version in "v1beta2", "v1beta1":
                if local := await self._beside(pod, f"/apis/{KUEUE}{version}", "localqueues", name):
                    return str(local.get("spec", {}).get("clusterQueue", name))
            return name
        is_daemon = any(owner["kind"] == "DaemonSet" for owner in pod["metadata"].get("ownerReferences") or ())
        return DAEMONS if is_daemon else "default"

    async def check(self, pod: Json) -> None:
        constraints = constraints_of(pod["spec"])
        # With one node to choose from, it is for its kubelet to say whether a port is free.
        if unhonoured := [what for what in constraints.unhonoured if not (constraints.node and what == "a host port")]:
            raise Unhonoured(f"Moorage cannot honour {unhonoured[0]}")
        if pod["spec"].get("preemptionPolicy") == "Never":
            raise Unhonoured("Moorage cannot honour preemptionPolicy; a queue's preempt and reclaim decide that")
        for volume in pod["spec"].get("volumes") or ():
            if "ephemeral" in volume:
                await self._check_claim(pod, f"{pod['metadata']['name']}-{volume['name']}")
            elif "persistentVolumeClaim" in volume:
                await self._check_claim(pod, volume["persistentVolumeClaim"]["claimName"])

    async def _check_claim(self, pod: Json, name: str) -> None:
        claim = await self._beside(pod, "/api/v1", "persistentvolumeclaims", name)
        bound = claim and claim["spec"].get("volumeName")
        if not (volume := bound and _NAME.fullmatch(bound) and await self._find(f"/api/v1/persistentvolumes/{bound}")):
            raise Unhonoured(f"its claim {name} has no volume yet, and Moorage cannot have one made for a node")
        labels = volume["metadata"].get("labels") or {}
        if volume["spec"].get("nodeAffinity") or any(label.endswith(("/zone", "/region")) for label in labels):
            raise Unhonoured(f"Moorage cannot honour the zone or node affinity of the volume {bound}")

    async def _beside(self, pod: Json, group: str, kind: str, name: str) -> Json | None:
        path = f"{group}/namespaces/{pod['metadata']['namespace']}/{kind}/{name}"
        return await self._find(path) if _NAME.fullmatch(name) else None

    async def _find(self, path: str) -> Json | None:
        if time.monotonic() > self._since + _REMEMBERED_SECONDS:
            self._found, self._since = {}, time.monotonic()
        if path not in self._found:
            try:
                self._found[path] = await self._api.find(path)
            except Refused as error:
                raise Unhonoured(str(error)) from None
        return self._found[path]
