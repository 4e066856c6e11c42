"""What a job asks for, apart from who asks. Equal shapes are one object.

A *variant* of a shape has its groups bound to flavors and, once it runs, to a domain. A waiting job has the shape that
it was submitted with, and is tried in each of its `flavors.variants`. A job with tasks has the variant that it runs as.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import NamedTuple

from moorage_engine import facts
from moorage_engine.devices import device_ask_for
from moorage_engine.vectors import DEVICE, Ask, Lanes, ask_for

NO_FLAVOR = ""
Domain = tuple[tuple[str, str | None], ...]  # labels and their values, from the widest level down


class Topology(NamedTuple):
    label: str
    required: bool

    def as_fact(self) -> facts.Topology:
        return facts.Topology(required=self.label) if self.required else facts.Topology(preferred=self.label)


class Constraint(NamedTuple):
    """Which nodes a task may use."""

    selector: tuple[tuple[str, tuple[str, ...]], ...]
    tolerations: tuple[str, ...]
    required_node: str | None
    flavors: tuple[str, ...] = ()  # the best first; none means any
    topology: Topology | None = None
    domain: Domain = ()
    in_parts: bool = False  # whether it asks for a part of a GPU

    def allows(self, node: facts.NodeSet) -> bool:
        labels = node.labels
        return (
            all(labels.get(label) in values for label, values in self.selector)
            and all(taint in self.tolerations for taint in node.taints)
            and (not self.flavors or (node.flavor or NO_FLAVOR) in self.flavors)
            and not (self.in_parts and node.whole_gpus)
            and (not self.topology or not self.topology.required or self.topology.label in labels)
            and all(labels.get(label) == value for label, value in self.domain)
        )


ANYWHERE = Constraint((), (), None)
GroupKey = tuple[str, int, int, tuple[tuple[str, int], ...], Constraint]


class Group:
    __slots__ = ("ask", "constraint", "count", "counted", "flavor", "gpus", "min_count", "name", "resources")

    def __init__(self, key: GroupKey) -> None:
        self.name, self.count, self.min_count, amounts, self.constraint = key
        self.resources = dict(amounts)
        self.gpus = -(-self.resources.get("gpu", 0) // DEVICE)  # the devices that a task is on
        self.flavor = self.constraint.flavors[0] if len(self.constraint.flavors) == 1 else None  # if it is bound
        # Of one task, set once the shape is known: what it asks of a node, and what it counts as in its queues.
        self.ask: Ask
        self.counted: Ask


class Size(NamedTuple):
    counts: dict[str, int]
    ask: Ask  # what all those tasks count as in their queues
    shape: Shape


class Shape:
    __slots__ = (
        *("_lanes", "_variants", "asked", "base", "counts", "full", "groups", "jobs", "key", "known", "least"),
        *("min_counts", "topology"),
    )

    def __init__(self, key: tuple[GroupKey, ...], lanes: Lanes, base: Shape | None = None) -> None:
        self.key = key
        self.base = base or self  # as it was submitted
        self.groups = {group_key[0]: Group(group_key) for group_key in key}
        self.counts = {name: group.count for name, group in self.groups.items()}
        self.min_counts = {name: group.min_count for name, group in self.groups.items()}
        self.topology = key[0][4].topology
        self.jobs = 0
        self.known = False  # whether nodes have ever declared every resource that it asks for
        self._lanes = lanes
        self._variants: dict[tuple[tuple[str | None, ...], Domain], Shape] | None = None
        # These are set once the shape is known.
        self.least: Size
        self.full: Size  # the same object as `least`, if they are equal
        self.asked: dict[str, int]  # the lane of each resource that it asks for
        self.measure()

    @property
    def flavors(self) -> dict[str, str]:
        """Of the groups that are bound to one."""
        return {name: group.flavor for name, group in self.groups.items() if group.flavor is not None}

    @property
    def domain(self) -> Domain:
        return self.key[0][4].domain

    def measure(self) -> None:
        """Its asks as vectors. Those of its variants are not measured again: they must be bound anew."""
        groups, lanes = self.groups.values(), self._lanes
        if any(lanes.unknown(group.resources) for group in groups):
            return
        names: set[str] = set()
        for group in groups:
            vector, flavored = lanes.vector(group.resources, slots=1), lanes.on_flavor(group.resources, group.flavor)
            by_device = group.gpus and lanes.shares_gpus
            group.ask = device_ask_for(vector, len(lanes.names)) if by_device else ask_for(vector)
            group.counted = ask_for(vector + lanes.vector(flavored))
            names.update([name for name, amount in group.resources.items() if amount], flavored)
        self.asked = {name: lanes.number(name) for name in sorted(names)}
        self.least = Size(self.min_counts, self._total(self.min_counts), self)
        self.full = self.size(self.counts)
        self.known, self._variants = True, None

    def size(self, counts: dict[str, int]) -> Size:
        return self.least if counts == self.min_counts else Size(counts, self._total(counts), self)

    def bound_to(self, flavors: Mapping[str, str], domain: Domain = ()) -> Shape:
        """The variant of its base. A group that is not named keeps its choice."""
        base = self.base
        if not flavors and not domain:
            return base
        if base._variants is None:
            base._variants = {}
        which = tuple([flavors.get(name) for name in base.groups]), domain
        if (variant := base._variants.get(which)) is None:
            key = tuple([_bound(key, flavors.get(key[0]), domain) for key in base.key])
            variant = base._variants[which] = base if key == base.key else Shape(key, self._lanes, base)
        return variant

    def running_on(self, flavors: Mapping[str, str] | None, domain: Domain) -> Shape:
        """The variant of a job with tasks. A group that is not named is on nodes without a flavor."""
        if not self._lanes.flavors:
            return self.bound_to({}, domain) if domain else self.base
        return self.bound_to(dict.fromkeys(self.groups, NO_FLAVOR) | dict(flavors or {}), domain)

    def _total(self, counts: dict[str, int]) -> Ask:
        return ask_for(sum([self.groups[name].counted.vector * count for name, count in counts.items()]))


class Shapes:
    """The shapes that the jobs which have not finished were submitted with."""

    def __init__(self, lanes: Lanes) -> None:
        self._lanes = lanes
        self._by_key: dict[tuple[GroupKey, ...], Shape] = {}

    def acquire(
        self, groups: Sequence[facts.Group], required_node: str | None, topology: facts.Topology | None = None
    ) -> Shape:
        wish = Topology(topology.required or topology.preferred or "", bool(topology.required)) if topology else None
        if len(groups) == 1:
            return self._acquire((_key_of(groups[0], required_node, wish),))
        return self._acquire(tuple(map(_key_of, groups, repeat(required_node), repeat(wish))))

    def exchange(self, shape: Shape, counts: Mapping[str, int]) -> Shape:
        """For one with another full size, which is bound as this one is."""
        other = self._acquire(tuple([(key[0], counts.get(key[0], key[1]), *key[2:]) for key in shape.base.key]))
        self.release(shape)
        return other if shape is shape.base else other.bound_to(shape.flavors, shape.domain)

    def release(self, shape: Shape) -> None:
        base = shape.base
        base.jobs -= 1
        if not base.jobs:
            del self._by_key[base.key]

    def measure(self, known_too: bool) -> None:
        for shape in self._by_key.values():
            if known_too or not shape.known:
                shape.measure()

    def _acquire(self, key: tuple[GroupKey, ...]) -> Shape:
        shape = self._by_key.get(key)
        if shape is None:
            shape = self._by_key[key] = Shape(key, self._lanes)
        shape.jobs += 1
        return shape


def constraint_of(
    selector: Mapping[str, Sequence[str]], tolerations: Sequence[str], flavors: Sequence[str] | None, gpu: int
) -> Constraint:
    labels = sorted((label, tuple(sorted(set(values)))) for label, values in selector.items())
    return Constraint(
        tuple(labels), tuple(sorted(set(tolerations))), None, tuple(flavors or ()), in_parts=bool(gpu % DEVICE)
    )


def _key_of(group: facts.Group, required_node: str | None, topology: Topology | None) -> GroupKey:
    constraint, gpu = ANYWHERE, group.resources.get("gpu", 0)
    if group.selector or group.tolerations or group.flavors or required_node or topology or gpu % DEVICE:
        constraint = constraint_of(group.selector, group.tolerations, group.flavors, gpu)
        constraint = constraint._replace(required_node=required_node, topology=topology)
    return group.name, group.count, group.min_count or group.count, tuple(sorted(group.resources.items())), constraint


def _bound(key: GroupKey, flavor: str | None, domain: Domain) -> GroupKey:
    constraint = key[4]
    return *key[:4], constraint._replace(flavors=constraint.flavors if flavor is None else (flavor,), domain=domain)
