"""What a pod's status says of its task."""

from moorage_executor.backend import Ending, Launched
from moorage_executor.kubernetes.api import Json
from moorage_executor.kubernetes.options import GRACE, JOB, ORIGIN, SIZE, TASK, UID

_CANNOT_START = {
    *("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"),
    *("CreateContainerConfigError", "CreateContainerError"),
}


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
        is_pending = pod["status"].get("phase") in (None, "Pending")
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
    if status["phase"] == "Succeeded":
        return Ending("succeeded", 0)
    reason = status.get("reason")
    if disruption := _disruption_of(pod):
        return Ending("stopped", message=disruption)
    if reason and reason != "OOMKilled":
        return Ending("failed" if reason == "DeadlineExceeded" else "stopped", message=_told(status))
    for name, ended in _containers(pod, "terminated"):
        if code := ended.get("exitCode"):
            is_plain = ended.get("reason") in (None, "Error")  # Its own message may be a piece of its log.
            return Ending("failed", code, None if is_plain else f"container {name}: {_told(ended)}")
    return Ending("failed", message=_told(status) or None)


def ending_by_deletion(pod: Json) -> Ending:
    return Ending("stopped", message=_disruption_of(pod) or "the pod was deleted")


def why_it_cannot_start(pod: Json) -> Ending | None:
    for name, waiting in _containers(pod, "waiting"):
        if waiting.get("reason") in _CANNOT_START:
            return Ending("failed", message=f"container {name}: {_told(waiting)}")
    return None


def _disruption_of(pod: Json) -> str | None:
    for condition in pod["status"].get("conditions") or ():
        if condition["type"] == "DisruptionTarget" and condition["status"] == "True":
            return _told(condition)
    return None


def _containers(pod: Json, state: str) -> list[tuple[str, Json]]:
    statuses = [*pod["status"].get("containerStatuses", ()), *pod["status"].get("initContainerStatuses", ())]
    return [(status["name"], status["state"][state]) for status in statuses if state in status.get("state", {})]


def _told(what: Json) -> str:
    return ": ".join(filter(None, [what.get("reason"), what.get("message")]))
