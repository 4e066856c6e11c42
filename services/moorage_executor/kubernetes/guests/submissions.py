"""From pods to their job. Each group lists its pods in `run.pods`, by rank."""

from collections.abc import Collection, Sequence

import orjson

from moorage_executor.kubernetes.api import Json
from moorage_executor.kubernetes.guests.wishes import Unhonoured, topology_of
from moorage_executor.kubernetes.nodes import tolerates
from moorage_schemas.parsing import InvalidEvent, parse_event
from moorage_schemas.pods import constraints_of, requests_of
from moorage_schemas.values import written


def submission_of(name: str, pods: Sequence[Json], queue: str, taints: Collection[Json]) -> Json:
    """`taints` are all that nodes have."""
    groups: dict[bytes, Json] = {}
    for pod in pods:
        shape = _shape_of(pod["spec"], taints)
        group = groups.setdefault(orjson.dumps(shape, option=orjson.OPT_SORT_KEYS), shape | {"run": {"pods": []}})
        group["run"]["pods"].append(pod["metadata"]["uid"])
    nodes = {constraints_of(pod["spec"]).node for pod in pods}
    if len(nodes) > 1:
        raise Unhonoured("Moorage cannot honour a gang whose pods are pinned to different nodes")
    topologies = set(filter(None, map(topology_of, pods)))
    if len(topologies) > 1:
        raise Unhonoured("Moorage cannot honour a gang whose pods ask for different topologies")
    event = {
        "type": "job.submitted",
        "job": name,
        "queue": queue,
        "user": f"namespace:{pods[0]['metadata']['namespace']}",
        "priority": max(pod["spec"].get("priority", 0) for pod in pods),
        "grace": max(pod["spec"].get("terminationGracePeriodSeconds", 0) for pod in pods),
        "required_node": nodes.pop(),
        "topology": dict(topologies) or None,
        "groups": [
            group | {"name": f"group-{number}" if number else "main", "count": len(group["run"]["pods"])}
            for number, group in enumerate(groups.values())
        ],
    }
    try:
        parse_event(orjson.dumps(event))
    except InvalidEvent as error:
        raise Unhonoured(f"it makes no valid job: {error.message}") from None
    return event


def is_outdated_by(taint: Json, spec: Json) -> bool:
    """Whether the pod tolerates this new taint, though a job that was made of it before does not."""
    return tolerates(spec, taint) and taint["key"] not in _named_keys(spec)


def _named_keys(spec: Json) -> set[str]:
    """Every pod tolerates for a while that its node is not ready, but does not want to start there."""
    return {it["key"] for it in spec.get("tolerations") or () if it.get("key") and it.get("effect") != "NoExecute"}


def _shape_of(spec: Json, taints: Collection[Json]) -> Json:
    try:
        resources = {name: written(amount) for name, amount in requests_of(spec).items()}
    except ValueError as error:
        raise Unhonoured(str(error)) from None
    # A job tolerates a key with any value and effect, so it must not name one of which the pod tolerates only some.
    keys = _named_keys(spec) | {taint["key"] for taint in taints}
    keys -= {taint["key"] for taint in taints if not tolerates(spec, taint)}
    return {"resources": resources, "selector": constraints_of(spec).selector, "tolerations": sorted(keys)}
