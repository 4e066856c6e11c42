"""What a job asks for, apart from who asks. Equal shapes are one object."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from moorage_engine import facts
from moorage_engine.vectors import Ask, Lanes, ask_for


class Constraint(NamedTuple):
    """Which nodes a task may use."""

    selector: tuple[tuple[str, tuple[str, ...]], ...]
    tolerations: tuple[str, ...]
    required_node: str | None

    def allows(self, labels: dict[str, str], taints: Sequence[str]) -> bool:
        return all(labels.get(label) in values for label, values in self.selector) and all(
            taint in self.tolerations for taint in taints
        )


ANYWHERE = Constraint((), (), None)
GroupKey = tuple[str, int, int, tuple[tuple[str, int], ...], Constraint]


class Group:
    __slots__ = ("ask", "constraint", "count", "gpus", "min_count", "name", "resources")

    def __init__(self, key: GroupKey) -> None:
        self.name, self.count, self.min_count, amounts, self.constraint = key
        self.resources = dict(amounts)
        self.gpus = self.resources.get("gpu", 0) // 1000
        self.ask: Ask  # of one task; set once the shape is known


class Size(NamedTuple):
    counts: dict[str, int]
    ask: Ask  # of all those tasks


class Shape:
    __slots__ = ("asked", "counts", "full", "groups", "jobs", "key", "known", "least", "min_counts")

    def __init__(self, key: tuple[GroupKey, ...], lanes: Lanes) -> None:
        self.key = key
        self.groups = {group_key[0]: Group(group_key) for group_key in key}
        self.counts = {name: group.count for name, group in self.groups.items()}
        self.min_counts = {name: group.min_count for name, group in self.groups.items()}
        self.jobs = 0
        self.known = False  # whether nodes have ever declared every resource that it asks for
        # These are set once the shape is known.
        self.least: Size
        self.full: Size  # the same object as `least`, if they are equal
        self.asked: dict[str, int]  # the lane of each resource that it asks for
        self.learn(lanes)

    def learn(self, lanes: Lanes) -> None:
        groups = self.groups.values()
        if self.known or any(lanes.unknown(group.resources) for group in groups):
            return
        for group in groups:
            group.ask = ask_for(lanes.vector(group.resources, slots=1))
        names = {name for group in groups for name, amount in group.resources.items() if amount}
        self.asked = {name: lanes.number(name) for name in sorted(names)}
        self.least = Size(self.min_counts, self._total(self.min_counts))
        self.full = self.size(self.counts)
        self.known = True

    def size(self, counts: dict[str, int]) -> Size:
        return self.least if counts == self.min_counts else Size(counts, self._total(counts))

    def _total(self, counts: dict[str, int]) -> Ask:
        return ask_for(sum([self.groups[name].ask.vector * count for name, count in counts.items()]))


class Shapes:
    """The shapes of the jobs that have not finished."""

    def __init__(self, lanes: Lanes) -> None:
        self._lanes = lanes
        self._by_key: dict[tuple[GroupKey, ...], Shape] = {}

    def acquire(self, groups: Sequence[facts.Group], required_node: str | None) -> Shape:
        return self._acquire(tuple([_key_of(group, required_node) for group in groups]))

    def exchange(self, shape: Shape, counts: Mapping[str, int]) -> Shape:
        """For one with another full size."""
        other = self._acquire(tuple([(key[0], counts.get(key[0], key[1]), *key[2:]) for key in shape.key]))
        self.release(shape)
        return other

    def release(self, shape: Shape) -> None:
        shape.jobs -= 1
        if not shape.jobs:
            del self._by_key[shape.key]

    def learn(self) -> None:
        for shape in self._by_key.values():
            shape.learn(self._lanes)

    def _acquire(self, key: tuple[GroupKey, ...]) -> Shape:
        shape = self._by_key.get(key)
        if shape is None:
            shape = self._by_key[key] = Shape(key, self._lanes)
        shape.jobs += 1
        return shape


def _key_of(group: facts.Group, required_node: str | None) -> GroupKey:
    constraint = ANYWHERE
    if group.selector or group.tolerations or required_node:
        selector = sorted((label, tuple(sorted(set(values)))) for label, values in group.selector.items())
        constraint = Constraint(tuple(selector), tuple(sorted(set(group.tolerations))), required_node)
    return group.name, group.count, group.min_count or group.count, tuple(sorted(group.resources.items())), constraint
