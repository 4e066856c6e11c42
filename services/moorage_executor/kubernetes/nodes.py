"""A Kubernetes node, in the contract's words."""

from collections.abc import Mapping

from moorage_executor.kubernetes.api import Json
from moorage_executor.kubernetes.options import EXECUTOR, Options
from moorage_schemas import limits
from moorage_schemas.pods import resource_name
from moorage_schemas.values import parse_quantity, written

CORDONED, NOT_READY = "cordoned in Kubernetes", "not ready in Kubernetes"
OF_A_FAILING_NODE = "node.kubernetes.io/"  # how the keys of such taints begin
PODS = "pods"  # as a resource

_MIRRORED_AS_A_CORDON = "node.kubernetes.io/unschedulable"
_DISCOVERED = "feature.node.kubernetes.io/"


def description_of(node: Json, used_by_others: Mapping[str, int], options: Options) -> Json:
    """Raises ValueError for a quantity past the limit."""
    offered = {resource_name(name): amount for name, amount in (node["status"].get("allocatable") or {}).items()}
    amounts = {name: parse_quantity(amount) for name, amount in offered.items()}
    pods = max(amounts.pop(PODS) - used_by_others.get(PODS, 0), 0) // 1000 if PODS in amounts else None
    labels = node["metadata"].get("labels") or {}
    addresses = [it["address"] for it in node["status"].get("addresses") or () if it["type"] == "InternalIP"]
    first = sorted(labels, key=lambda label: (label.startswith(_DISCOVERED), label))[: limits.LABELS_PER_EVENT]
    description = {
        "type": "node.set",
        "node": node["metadata"]["name"],
        "resources": {name: written(max(n - used_by_others.get(name, 0), 0)) for name, n in amounts.items() if n},
        "labels": {label: labels[label] for label in first},
        "taints": sorted({taint["key"] for taint in taints_of(node)} - {_MIRRORED_AS_A_CORDON}),
        "flavor": labels.get(options.flavor_label) or None,
        "address": addresses[0] if addresses else None,
        "whole_gpus": True,
        "max_tasks": pods and min(pods, limits.TASKS_PER_NODE),
        "output": options.output,
        "executor": EXECUTOR,
        "by": f"{EXECUTOR}:/{','.join(options.namespaces)}"[: limits.NAME_BYTES],  # where `moorage logs` looks
    }
    return {field: value for field, value in description.items() if value is not None}


def taints_of(node: Json) -> list[Json]:
    return [taint for taint in node["spec"].get("taints") or () if taint["effect"] != "PreferNoSchedule"]


def why_cordoned(node: Json) -> str | None:
    if node["spec"].get("unschedulable"):
        return CORDONED
    conditions = node["status"].get("conditions") or ()
    return NOT_READY if any(it["type"] == "Ready" and it["status"] != "True" for it in conditions) else None


def tolerates(spec: Json, taint: Json) -> bool:
    return any(
        it.get("key") in (None, "", taint["key"])
        and it.get("effect") in (None, "", taint["effect"])
        and (it.get("operator") == "Exists" or it.get("value", "") == taint.get("value", ""))
        for it in spec.get("tolerations") or ()
    )
