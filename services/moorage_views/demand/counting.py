"""How many nodes of one kind to add. Each count that is considered is tried on the engine."""

from collections.abc import Iterable, Mapping
from functools import partial
from itertools import islice
from typing import NamedTuple, TypedDict

from moorage_engine.decide import Engine
from moorage_engine.shapes import Shape
from moorage_engine.state import Job
from moorage_schemas import limits
from moorage_views.copies import and_undo
from moorage_views.demand.kinds import Kind
from moorage_views.demand.starting import lacks_room, lines_for_any_node, new_names, shapes_for_any_node, started
from moorage_views.rehearsal import rehearse


class Count(NamedTuple):
    nodes: int
    uids: list[int]  # of the gangs that they start
    more: bool  # whether `most` left gangs without room that could use such nodes


class _Trial(TypedDict):
    uids: list[int]
    used: int  # of the new nodes
    more: bool


def nodes_to_add(engine: Engine, among: dict[int, Job], kind: Kind, most: int) -> Count:
    """A count that starts all that `most` nodes would, and of which no node can be spared."""

    def trial(nodes: int) -> _Trial:
        return and_undo(partial(_try, engine, among, kind, nodes))

    ample = _ample(engine, kind)
    enough = min(ample, most, limits.NODES - len(engine.state.nodes))
    best = trial(enough) if ample else _Trial(uids=[], used=0, more=False)
    wanted, more = set(best["uids"]), best["more"] and enough < ample
    if not wanted:
        return Count(0, [], more)
    # The engine packs, so the nodes that it used are nearly always the answer. The search widens from there.
    too_few, guess, stride = 0, best["used"], 1
    while enough - too_few > 1:
        nodes = min(max(guess, too_few + 1), enough - 1)
        found = trial(nodes)
        if wanted.issubset(found["uids"]):
            enough, best = nodes, found
            guess = max(nodes - stride, (too_few + enough) // 2)
        else:
            too_few = nodes
            guess = min(nodes + stride, (too_few + enough) // 2)
        stride *= 2
    return Count(enough, best["uids"], more)


def nodes_for_the_largest(shapes: Iterable[Shape], kind: Kind) -> int:
    return max([_nodes_for(shape, shape.min_counts, kind) for shape in shapes], default=0)


def _try(engine: Engine, among: dict[int, Job], kind: Kind, nodes: int) -> _Trial:
    new = dict.fromkeys(islice(new_names(), nodes))
    admits = started(rehearse(engine, map(kind.node, new)), among)
    index = engine.index
    return _Trial(
        uids=[admit.uid for admit in admits],
        used=len(new.keys() & {task.node for admit in admits for task in admit.start}),
        more=any(lacks_room(index, line, kind.holds) for line in lines_for_any_node(index)),
    )


def _ample(engine: Engine, kind: Kind) -> int:
    """So many that every job could have nodes of its own, and every queue what it keeps."""
    shapes = shapes_for_any_node(engine.index)
    keeps = [queue.spec.keep for queue in engine.state.queues.values() if queue.spec.keep] if shapes else []
    sizes = kind.resources | {f"{name}@{kind.flavor}": size for name, size in kind.resources.items() if kind.flavor}
    kept = [-(-keep[name] // size) for keep in keeps for name, size in sizes.items() if size and name in keep]
    return sum(kept) + sum(shape.jobs * _nodes_for(shape, shape.counts, kind) for shape in shapes)


def _nodes_for(shape: Shape, counts: Mapping[str, int], kind: Kind) -> int:
    return sum(-(-counts[name] // each) for name, group in shape.groups.items() if (each := kind.holds(group)))
