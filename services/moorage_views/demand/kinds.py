"""Kinds of node: those that are present, and one that is given as text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from moorage_engine import facts
from moorage_engine.index.whole import Index
from moorage_engine.shapes import Group
from moorage_engine.state import Node, State
from moorage_engine.vectors import DEVICE
from moorage_schemas import limits
from moorage_schemas.events import NodeSet
from moorage_schemas.parsing import InvalidEvent, validate_event
from moorage_schemas.reasons import LEAVING_TAINT
from moorage_schemas.values import held, shown, written
from moorage_views.demand.starting import shapes_for_any_node
from moorage_views.errors import BadQuestion

_FLAVOR, _LABEL, _TAINT = "flavor:", "label:", "taint:"
_WHOLE_GPUS = "whole_gpus"
_EXAMPLE = f"cpu=96,gpu=8,{_FLAVOR}a100,{_LABEL}zone=a,{_TAINT}spot"
_WITH_A_NUMBER = re.compile(r"\s*[0-9]+\s*[xX*\N{MULTIPLICATION SIGN}]\s*[A-Za-z]")
_HOST_LABELS = ("host", "hostname")
_NODES_TO_TELL = 8  # Among fewer, a label that none shares may still be a model or a zone.
_BINARY_UNITS = [(1024**power * 1000, f"{letter}i") for power, letter in enumerate("KMGTP", 1)][::-1]


@dataclass
class Kind:
    resources: facts.Amounts
    labels: dict[str, str] = field(default_factory=dict)
    taints: list[str] = field(default_factory=list)
    flavor: str | None = None
    whole_gpus: bool = False
    present: list[str] = field(default_factory=list)
    # What is assumed of new nodes: the labels that all of them share, and those of which each has a value of its own.
    domain: dict[str, str] = field(default_factory=dict)
    own_labels: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        """As `parse_kind` reads it."""
        parts = [f"{name}={_quantity(name, amount)}" for name, amount in sorted(self.resources.items())]
        parts += [_FLAVOR + self.flavor] if self.flavor else []
        parts += [_WHOLE_GPUS] if self.whole_gpus else []
        parts += [f"{_LABEL}{label}={value}" for label, value in sorted(self.labels.items())]
        return ",".join(parts + [_TAINT + taint for taint in self.taints])

    def node(self, name: str) -> facts.NodeSet:
        labels = self.labels | self.domain | dict.fromkeys(self.own_labels, name)
        node = facts.NodeSet(node=name, resources=self.resources, labels=labels, taints=self.taints, flavor=self.flavor)
        node.whole_gpus = self.whole_gpus
        return node

    def holds(self, group: Group) -> int:
        """How many of the group's tasks an empty node holds."""
        if not group.constraint.allows(self.node("")):
            return 0
        times = [self.resources.get(name, 0) // amount for name, amount in group.resources.items() if amount]
        if part := group.resources.get("gpu", 0) % DEVICE:
            times.append(self.resources.get("gpu", 0) // DEVICE * (DEVICE // part))
        return min([*times, limits.TASKS_PER_NODE])


def parse_kind(text: str) -> Kind:
    if _WITH_A_NUMBER.match(text):
        raise BadQuestion(f"node: the number of nodes is the answer; describe only one, like {_EXAMPLE}")
    resources, labels, taints, flavors = {}, {}, [], set()
    parts = [part for part in map(str.strip, text.split(",")) if part]
    for part in (part for part in parts if part != _WHOLE_GPUS):
        name, equals, value = map(str.strip, part.partition("="))
        if part.startswith(_TAINT):
            taints.append(part.removeprefix(_TAINT))
        elif part.startswith(_FLAVOR):
            flavors.add(part.removeprefix(_FLAVOR).strip())
        elif name == "flavor":
            raise BadQuestion(f"node: write a flavor with a colon, like {_EXAMPLE}")
        elif not equals:
            raise BadQuestion(f"node: {shown(part)} is not NAME=VALUE; write a kind like {_EXAMPLE}")
        elif name.startswith(_LABEL):
            labels[name.removeprefix(_LABEL)] = value
        else:
            resources[name] = value
    if not resources:
        raise BadQuestion(f"node: it has no resources; write a kind like {_EXAMPLE}")
    if len(flavors) > 1:
        raise BadQuestion("node: a node has one flavor; ask for each by itself")
    fields = {"resources": resources, "labels": labels, "taints": taints, "flavor": min(flavors, default=None)}
    try:
        node = validate_event({"type": "node.set", "node": "new"} | fields)
    except InvalidEvent as error:
        raise BadQuestion(f"node: {error.message}") from None
    assert isinstance(node, NodeSet)
    amounts = {name: held(amount) for name, amount in node.resources.items()}
    return Kind(amounts, labels, sorted(set(taints)), node.flavor, _WHOLE_GPUS in parts)


def present_kinds(index: Index) -> list[Kind]:
    """The most common first. A label tells kinds apart only where a waiting job selects it, with that value."""
    state, own = index.state, labels_of_single_nodes(index.state)
    shapes = shapes_for_any_node(index)
    selectors = {group.constraint.selector for shape in shapes for group in shape.groups.values()}
    selected = {(label, value) for one in selectors for label, values in one if label not in own for value in values}
    kinds: dict[object, list[Kind]] = {}
    for node in sorted(state.nodes.values(), key=lambda node: (_memory(node.spec.resources), node.name)):
        resources = {name: amount for name, amount in node.spec.resources.items() if amount}
        labels = {label: value for label, value in node.spec.labels.items() if (label, value) in selected}
        taints = sorted(set(node.spec.taints) - {LEAVING_TAINT})
        key = frozenset((resources | {"memory": 0}).items()), frozenset(labels.items()), tuple(taints)
        whole_gpus = bool(node.spec.whole_gpus) and "gpu" in resources
        alike = kinds.setdefault((*key, node.spec.flavor, whole_gpus), [])
        # Equal machines report slightly different memory. Their kind has the least of it.
        if not alike or _memory(resources) * 100 > _memory(alike[-1].resources) * 101:
            alike.append(Kind(resources, labels, taints, node.spec.flavor, whole_gpus))
        alike[-1].present.append(node.name)
    return sorted(
        (kind for alike in kinds.values() for kind in alike), key=lambda kind: (-len(kind.present), str(kind))
    )


def labels_of_single_nodes(state: State) -> set[str]:
    """Those like a host's name, whose present values no new node would have."""
    nodes: dict[str, list[Node]] = {}
    for node in state.nodes.values():
        for label in node.spec.labels:
            nodes.setdefault(label, []).append(node)
    return {label for label, having in nodes.items() if _names_each(label, having)}


def _names_each(label: str, nodes: list[Node]) -> bool:
    if len({node.spec.labels[label] for node in nodes}) < len(nodes):
        return False
    is_the_name = all(node.spec.labels[label] == node.name for node in nodes)
    return is_the_name or label.rpartition("/")[2] in _HOST_LABELS or len(nodes) >= _NODES_TO_TELL


def _memory(resources: Mapping[str, int]) -> int:
    return resources.get("memory", 0)


def _quantity(name: str, amount: int) -> str:
    units = _BINARY_UNITS if name == "memory" and amount else ()
    return next((f"{amount // size}{suffix}" for size, suffix in units if not amount % size), str(written(amount)))
