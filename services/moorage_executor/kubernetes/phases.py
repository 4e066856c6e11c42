"""What a pod's status says of its task."""

import re

from moorage_executor.backend import Ending, Launched
from moorage_executor.kubernetes.api import Json
from moorage_executor.kubernetes.options import GRACE, JOB, ORIGIN, SIZE, TASK, UID

_REGULAR = ("containerStatuses",)
_ALL = *_REGULAR, "initContainerStatuses"
_HOPELESS = {"InvalidImageName", "ErrImageNeverPull"}
_HINDERED = {"ErrImagePull", "ImagePullBackOff", "CreateContainerConfigError", "CreateContainerError"}


def path_of(pod: Json) -> str:
    return f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}"


def annotations_of(pod: Json) -> dict[str, str]:
    return pod["metadata"].get("annotations") or {}


def marks_of(task: Launched, origin: str) -> dict[str, str]:
    return {ORIGIN: origin, TASK: str(task.id), JOB: task.job, UID: str(task.uid), GRACE: str(task.grace)}


def task_of(pod: Json, origin: str) -> Launched | None:
    marks = annotations_of(pod)
    if marks.get(ORIGIN) != origin or not pod["spec"].get("nodeName"):
        return None
    try:
        is_pending = pod["status"].get("phase") in (None, "Pending") and not _containers(pod, "running")
        return Launched(int(marks[TASK]), marks[JOB], int(marks[UID]), float(marks[GRACE]), pending=is_pending)
    except (KeyError, ValueError):
        return None


def is_made_here(pod: Json) -> bool:
    return SIZE in annotations_of(pod)


def is_finished(pod: Json) -> bool:
    return pod["status"].get("phase") in ("Succeeded", "Failed")


def is_being_deleted(pod: Json) -> bool:
    return "deletionTimestamp" in pod["metadata"]


def ending_of(pod: Json) -> Ending:
    """Of one that has finished. What the cluster did to it is not its fault, and costs its job no retry."""
    status = pod["status"]
    if disruption := _disruption_of(pod):  # even if it has exited with 0, as a program may on SIGTERM
        return Ending("stopped", message=disruption)
    if status["phase"] == "Succeeded":
        return Ending("succeeded", 0)
    if (reason := status.get("reason")) and reason != "OOMKilled":
        is_over_its_limit = reason == "Evicted" and re.search("exceed.* limit", status.get("message", ""))
        is_to_blame = is_over_its_limit or reason == "DeadlineExceeded"
        return Ending("failed" if is_to_blame else "stopped", message=_told(status))
    return _failure_among(_containers(pod, "terminated")) or Ending("failed", message=_told(status) or None)


def ending_by_deletion(pod: Json) -> Ending:
    return Ending("stopped", message=_disruption_of(pod) or "the pod was deleted")


def is_hindered(pod: Json) -> bool:
    """By something that the kubelet tries again, and that often passes."""
    return any(waiting.get("reason") in _HINDERED for _, waiting in _containers(pod, "waiting"))


def why_it_is_lost(pod: Json, is_out_of_patience: bool) -> Ending | None:
    """Of one that would never finish by itself: a container cannot start, or has failed beside one that runs on."""
    for name, waiting in _containers(pod, "waiting"):
        if waiting.get("reason") in (_HOPELESS | _HINDERED if is_out_of_patience else _HOPELESS):
            return Ending("failed", message=f"container {name}: {_told(waiting)}")
    if _containers(pod, "running", _REGULAR) and not _disruption_of(pod):
        return _failure_among(_containers(pod, "terminated", _REGULAR))
    return None


def _failure_among(terminated: list[tuple[str, Json]]) -> Ending | None:
    for name, ended in terminated:
        if code := ended.get("exitCode"):
            is_plain = ended.get("reason") in (None, "Error")  # Its own message may be a piece of its log.
            return Ending("failed", code, None if is_plain else f"container {name}: {_told(ended)}")
    return None


def _disruption_of(pod: Json) -> str | None:
    for condition in pod["status"].get("conditions") or ():
        if condition["type"] == "DisruptionTarget" and condition["status"] == "True":
            return _told(condition)
    return None


def _containers(pod: Json, state: str, kinds: tuple[str, ...] = _ALL) -> list[tuple[str, Json]]:
    statuses = [status for kind in kinds for status in pod["status"].get(kind, ())]
    return [(status["name"], status["state"][state]) for status in statuses if state in status.get("state", {})]


def _told(what: Json) -> str:
    return ": ".join(filter(None, [what.get("reason"), what.get("message")]))
