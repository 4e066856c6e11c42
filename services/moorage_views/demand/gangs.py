"""The gangs that more nodes of any kind would let start. The engine is given nodes that are made to measure."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypedDict

from moorage_engine.decide import Engine
from moorage_engine.explain.flavors import flavors_with
from moorage_engine.index.whole import Index
from moorage_engine.shapes import NO_FLAVOR, Group, Shape
from moorage_engine.state import Job, State
from moorage_engine.vectors import DEVICE
from moorage_schemas import limits
from moorage_views.demand.domains import levels_of, unused_value
from moorage_views.demand.kinds import Kind, labels_of_single_nodes
from moorage_views.demand.starting import lines_for_any_node, new_names, started
from moorage_views.rehearsal import steps_after

_GPUS_ON_A_NODE = 128  # The engine looks through a node's devices at each start.
_TASKS_ON_A_NODE = 1024


class Gangs(TypedDict):
    uids: list[int]  # in the order in which they would start
    more: bool


class _Measures:
    """What the real nodes say about those that can be had."""

    def __init__(self, state: State) -> None:
        self.own_labels = labels_of_single_nodes(state)
        self._state = state
        self._nodes = list(state.nodes.values())
        self._new = unused_value(state)
        self._flavors: dict[tuple[str, ...], list[str]] = {}

    def flavors_for(self, group: Group) -> Sequence[str]:
        """A group that names none gets those that are present, or a made-up one would take it past every limit."""
        asked = tuple([name for name, amount in group.resources.items() if amount])
        if asked not in self._flavors:
            self._flavors[asked] = flavors_with(self._nodes, list(asked)) or [NO_FLAVOR]
        return group.constraint.flavors or self._flavors[asked]

    def domain_for(self, shape: Shape) -> dict[str, str]:
        """A new one, but for the levels at which its groups select a value. That must suit them all."""
        domain = {}
        for label in levels_of(self._state, shape):
            selectors = [dict(group.constraint.selector) for group in shape.groups.values()]
            selected = [set(selector[label]) for selector in selectors if label in selector]
            domain[label] = min(set.intersection(*selected), default=self._new) if selected else self._new
        return domain


def gangs_in_want_of_nodes(engine: Engine, among: dict[int, Job]) -> Gangs:
    """It changes the state. Jobs may take the nodes that were meant for others, so it goes on while any starts."""
    measures, names = _Measures(engine.state), new_names()
    uids: list[int] = []
    tasks = 0
    while True:
        kinds = [*_made_to_measure(engine.index, measures), *_for_what_is_kept(engine.state)]
        before = len(uids)
        for step in steps_after(engine, [kind.node(next(names)) for kind in kinds]):
            for admit in started(step, among):
                uids.append(admit.uid)
                tasks += len(admit.start)
            if len(uids) > limits.DEMAND_GANGS or tasks > limits.DEMAND_TASKS:
                return Gangs(uids=uids[: limits.DEMAND_GANGS], more=True)
        if len(uids) == before:
            return Gangs(uids=[uid for uid in uids if among[uid].runs_on], more=False)


def _made_to_measure(index: Index, measures: _Measures) -> Iterator[Kind]:
    """One for each node. Groups that want the same labels and resources share nodes, sized for the largest task."""
    tasks: Counter[object] = Counter()
    largest: dict[object, Kind] = {}
    for line in lines_for_any_node(index):
        jobs, shape = sum(1 for _ in line), line.kind.shape
        domain = measures.domain_for(shape)
        for group in shape.groups.values():
            labels = {label: values[0] for label, values in group.constraint.selector}
            for flavor in measures.flavors_for(group) if measures.own_labels.isdisjoint(labels) else ():
                key: object = tuple((labels | domain).items()), tuple(group.resources), flavor
                tasks[key] += jobs * group.count
                task = largest.setdefault(key, Kind({}, labels | domain, flavor=flavor or None)).resources
                task.update({name: max(amount, task.get(name, 0)) for name, amount in group.resources.items()})
    for key, one in largest.items():
        gpus = -(-one.resources.get("gpu", 0) // DEVICE)
        each = max(_GPUS_ON_A_NODE // gpus, 1) if gpus else _TASKS_ON_A_NODE
        task = one.resources | ({"gpu": gpus * DEVICE} if gpus else {})
        kind = replace(one, resources={name: amount * each for name, amount in task.items()})
        yield from [kind] * -(-min(tasks[key], limits.DEMAND_TASKS) // each)


def _for_what_is_kept(state: State) -> Iterator[Kind]:
    """Jobs get only as much of the cluster as no other queue keeps."""
    kept: dict[str, Counter[str]] = {}
    for queue in state.queues.values():
        for name, amount in queue.spec.keep.items():
            resource, _, flavor = name.partition("@")
            kept.setdefault(flavor, Counter())[resource] += amount
    for flavor, amounts in kept.items():
        # Shared GPUs are counted one by one, so no node may have very many.
        gpus = -(-amounts.pop("gpu", 0) // DEVICE)
        nodes = min(-(-gpus // limits.GPUS_PER_NODE), limits.DEMAND_NODES)
        yield Kind(amounts, taints=[""], flavor=flavor or None)
        size = min(gpus, limits.GPUS_PER_NODE) * DEVICE
        yield from [Kind({"gpu": size}, taints=[""], flavor=flavor or None)] * nodes
