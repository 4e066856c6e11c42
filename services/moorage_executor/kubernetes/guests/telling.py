"""Why a pod waits: in its condition, and in an event, which is what `kubectl describe` prints."""

from datetime import UTC, datetime

import structlog

from moorage_executor.kubernetes.api import Api, Json, Refused
from moorage_executor.kubernetes.options import SCHEDULER_NAME
from moorage_executor.kubernetes.phases import path_of

_MESSAGE_CHARACTERS = 1000

logger = structlog.get_logger("moorage.executor")


async def tell(api: Api, pod: Json, text: str) -> None:
    metadata, message = pod["metadata"], text[:_MESSAGE_CHARACTERS]
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    condition = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message}
    event = {
        "metadata": {"generateName": f"{metadata['name'][:200]}-"},
        "involvedObject": {"kind": "Pod", "apiVersion": "v1"}
        | {it: metadata[it] for it in ("namespace", "name", "uid")},
        "type": "Warning",
        "reason": "FailedScheduling",
        "message": message,
        "source": {"component": SCHEDULER_NAME},
        "firstTimestamp": now,
        "lastTimestamp": now,
    }
    # With its version, a pod that has been bound meanwhile is left alone.
    patch = {
        "metadata": {"resourceVersion": metadata["resourceVersion"]},
        "status": {"conditions": [condition | {"lastTransitionTime": now}]},
    }
    try:
        await api.raw("POST", f"/api/v1/namespaces/{metadata['namespace']}/events", event)
        await api.raw("PATCH", f"{path_of(pod)}/status", patch)
    except Refused as error:
        if error.status not in (404, 409):
            logger.warning("cannot tell a pod why it waits", pod=metadata["name"], cause=str(error))
