"""The gangs that more nodes of any kind would let start. The engine is given nodes that are made to measure."""

from collections import Counter
from collections.abc import Iterator
from typing import TypedDict

from moorage_engine import facts
from moorage_engine.decide import Engine
from moorage_engine.index import Index
from moorage_engine.state import Job, State
from moorage_schemas import limits
from moorage_views.demand.kinds import Kind, labels_of_single_nodes
from moorage_views.demand.starting import lines_for_any_node, new_names, started
from moorage_views.rehearsal import steps_after

_GPUS_ON_A_NODE = 128  # The engine looks through a node's devices at each start.
_TASKS_ON_A_NODE = 1024


class Gangs(TypedDict):
    uids: list[int]  # in the order in which they would start
    more: bool


def gangs_in_want_of_nodes(engine: Engine, among: dict[int, Job]) -> Gangs:
    """It changes the state. Jobs may take the nodes that were meant for others, so it goes on while any starts."""
    own, names = labels_of_single_nodes(engine.state), new_names()
    uids: list[int] = []
    tasks = 0
    while True:
        kinds = [*_made_to_measure(engine.index, own), *_for_what_is_kept(engine.state)]
        before = len(uids)
        for step in steps_after(engine, [kind.node(next(names)) for kind in kinds]):
            for admit in started(step, among):
                uids.append(admit.uid)
                tasks += len(admit.start)
            if len(uids) > limits.DEMAND_GANGS or tasks > limits.DEMAND_TASKS:
                return Gangs(uids=uids[: limits.DEMAND_GANGS], more=True)
        if len(uids) == before:
            return Gangs(uids=[uid for uid in uids if among[uid].runs_on], more=False)


def _made_to_measure(index: Index, labels_of_single_nodes: set[str]) -> Iterator[Kind]:
    """One for each node. Groups that want the same labels and resources share nodes, sized for the largest task."""
    tasks: Counter[object] = Counter()
    largest: dict[object, Kind] = {}
    for line in lines_for_any_node(index):
        jobs = sum(1 for _ in line)
        for group in line.kind.shape.groups.values():
            labels = {label: values[0] for label, values in group.constraint.selector}
            if labels_of_single_nodes.isdisjoint(labels):
                key: object = tuple(labels.items()), tuple(group.resources)
                tasks[key] += jobs * group.count
                task = largest.setdefault(key, Kind({}, labels)).resources
                task.update({name: max(amount, task.get(name, 0)) for name, amount in group.resources.items()})
    for key, one in largest.items():
        gpus = one.resources.get("gpu", 0) // 1000
        each = max(_GPUS_ON_A_NODE // gpus, 1) if gpus else _TASKS_ON_A_NODE
        kind = Kind({name: amount * each for name, amount in one.resources.items()}, one.labels)
        yield from [kind] * -(-min(tasks[key], limits.DEMAND_TASKS) // each)


def _for_what_is_kept(state: State) -> Iterator[Kind]:
    """Jobs get only as much of the cluster as no other queue keeps."""
    kept: facts.Amounts = Counter()
    for queue in state.queues.values():
        kept.update(queue.spec.keep)
    if kept:
        yield Kind(kept, taints=[""])
