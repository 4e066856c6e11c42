"""What a Kubernetes pod asks for, in the contract's words. The importers and the executor must agree on it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from moorage_schemas.values import parse_quantity

Json = Mapping[str, Any]

GPU = "nvidia.com/gpu"
KUEUE = "kueue.x-k8s.io/"


def resource_name(name: str) -> str:
    return "gpu" if name == GPU else name


def requests_of(spec: Json) -> dict[str, int]:
    """In thousandths, as the kubelet counts them. Raises ValueError for a bad quantity."""
    running: Counter[str] = Counter()
    peak: Counter[str] = Counter()
    for container in spec.get("initContainers") or ():
        asked = _asked_by(container)
        peak |= running + asked
        if container.get("restartPolicy") == "Always":  # a sidecar
            running += asked
    for container in spec.get("containers") or ():
        running += _asked_by(container)
    whole = dict(peak | running) | _amounts((spec.get("resources") or {}).get("requests"))
    return dict(Counter(whole) + _amounts(spec.get("overhead")))


def _asked_by(container: Json) -> Counter[str]:
    resources = container.get("resources") or {}
    return _amounts({**(resources.get("limits") or {}), **(resources.get("requests") or {})})


def _amounts(quantities: Json | None) -> Counter[str]:
    return Counter({resource_name(name): parse_quantity(value) for name, value in (quantities or {}).items()})


@dataclass
class Constraints:
    selector: dict[str, list[str]] = field(default_factory=dict)
    tolerations: list[str] = field(default_factory=list)  # A taint is known by its key.
    tolerates_all: bool = False
    node: str | None = None
    unhonoured: list[str] = field(default_factory=list)  # what it requires, and no job can

    def narrow(self, label: str, values: list[str]) -> None:
        if both := [value for value in values if value in self.selector.get(label, values)]:
            self.selector[label] = both
        else:
            self.unhonoured.append(f"values of the label {label} that exclude each other")


def constraints_of(spec: Json) -> Constraints:
    """Preferences are no constraints, and are left out."""
    keys = [toleration.get("key") for toleration in spec.get("tolerations") or ()]
    found = Constraints(tolerations=list(dict.fromkeys(filter(None, keys))), tolerates_all=not all(keys))
    found.node = spec.get("nodeName")
    for label, value in (spec.get("nodeSelector") or {}).items():
        found.narrow(label, [value])
    required = _required(spec, "nodeAffinity") or {}
    terms = required.get("nodeSelectorTerms") or []
    if len(terms) > 1:
        found.unhonoured.append("node affinity with several terms")
    elif terms:
        _take_term(terms[0], found)
    found.unhonoured += _between_pods(spec)
    return found


def _required(spec: Json, affinity: str) -> Any:
    return ((spec.get("affinity") or {}).get(affinity) or {}).get("requiredDuringSchedulingIgnoredDuringExecution")


def _take_term(term: Json, found: Constraints) -> None:
    for match in term.get("matchExpressions") or ():
        if match["operator"] == "In":
            found.narrow(match["key"], list(match["values"]))
        else:
            found.unhonoured.append(f"node affinity with the operator {match['operator']}")
    for match in term.get("matchFields") or ():
        if match["operator"] == "In" and len(match["values"]) == 1:
            (found.node,) = match["values"]
        else:
            found.unhonoured.append("node affinity that names other than one node")


def _between_pods(spec: Json) -> Iterator[str]:
    if _required(spec, "podAffinity"):
        yield "pod affinity"
    if _required(spec, "podAntiAffinity"):
        yield "pod anti-affinity"
    if any(one.get("whenUnsatisfiable") != "ScheduleAnyway" for one in spec.get("topologySpreadConstraints") or ()):
        yield "a topology spread constraint"
    if spec.get("resourceClaims"):
        yield "a resource claim"
    containers = [*(spec.get("containers") or ()), *(spec.get("initContainers") or ())]
    if any(port.get("hostPort") for container in containers for port in container.get("ports") or ()):
        yield "a host port"
