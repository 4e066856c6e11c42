"""What a job asks for, apart from who asks. Equal shapes are one object."""

from collections.abc import Sequence
from typing import NamedTuple

from moorage_engine import facts
from moorage_engine.vectors import Ask, Lanes, ask_for


class Constraint(NamedTuple):
    """Which nodes a task may use."""

    selector: tuple[tuple[str, tuple[str, ...]], ...]
    tolerations: tuple[str, ...]

    def allows(self, labels: dict[str, str], taints: Sequence[str]) -> bool:
        return all(labels.get(label) in values for label, values in self.selector) and all(
            taint in self.tolerations for taint in taints
        )


ANYWHERE = Constraint((), ())
GroupKey = tuple[str, int, tuple[tuple[str, int], ...], Constraint]


class Group:
    __slots__ = ("ask", "constraint", "count", "gpus", "name", "resources")

    def __init__(self, key: GroupKey) -> None:
        self.name, self.count, amounts, self.constraint = key
        self.resources = dict(amounts)
        self.gpus = self.resources.get("gpu", 0) // 1000
        self.ask: Ask  # of one task; set once the shape is known


class Shape:
    __slots__ = ("counts", "groups", "jobs", "key", "known", "total")

    def __init__(self, key: tuple[GroupKey, ...], lanes: Lanes) -> None:
        self.key = key
        self.groups = {group_key[0]: Group(group_key) for group_key in key}
        self.counts = {name: group.count for name, group in self.groups.items()}
        self.jobs = 0
        self.known = False  # whether nodes have ever declared every resource that it asks for
        self.total: Ask  # of all tasks; set once the shape is known
        self.learn(lanes)

    def learn(self, lanes: Lanes) -> None:
        groups = self.groups.values()
        if self.known or any(lanes.unknown(group.resources) for group in groups):
            return
        for group in groups:
            group.ask = ask_for(lanes.vector(group.resources, slots=1))
        self.total = ask_for(sum(group.ask.vector * group.count for group in groups))
        self.known = True


class Shapes:
    """The shapes of the jobs that have not finished."""

    def __init__(self, lanes: Lanes) -> None:
        self._lanes = lanes
        self._by_key: dict[tuple[GroupKey, ...], Shape] = {}

    def acquire(self, groups: Sequence[facts.Group]) -> Shape:
        key = tuple([_key_of(group) for group in groups])
        shape = self._by_key.get(key)
        if shape is None:
            shape = self._by_key[key] = Shape(key, self._lanes)
        shape.jobs += 1
        return shape

    def release(self, shape: Shape) -> None:
        shape.jobs -= 1
        if not shape.jobs:
            del self._by_key[shape.key]

    def learn(self) -> None:
        for shape in self._by_key.values():
            shape.learn(self._lanes)


def _key_of(group: facts.Group) -> GroupKey:
    constraint = ANYWHERE
    if group.selector or group.tolerations:
        selector = sorted((label, tuple(sorted(set(values)))) for label, values in group.selector.items())
        constraint = Constraint(tuple(selector), tuple(sorted(set(group.tolerations))))
    return group.name, group.count, tuple(sorted(group.resources.items())), constraint
