"""Where in the network new nodes are taken to be, for the gangs that require a topology."""

from dataclasses import replace
from itertools import chain, count

from moorage_engine.index.levels import levels_for
from moorage_engine.index.whole import Index
from moorage_engine.shapes import Shape
from moorage_engine.state import State
from moorage_views.demand.kinds import Kind, labels_of_single_nodes
from moorage_views.demand.starting import shapes_for_any_node


def levels_of(state: State, shape: Shape) -> tuple[str, ...]:
    """The labels that make the domain which it requires, the widest first."""
    if not shape.topology or not shape.topology.required:
        return ()
    levels = levels_for(shape.topology, state.policy.topology_levels)
    return levels.labels[: levels.depth]


def unused_value(state: State) -> str:
    used = {value for node in state.nodes.values() for value in node.spec.labels.values()}
    return next(value for value in chain(["new"], (f"new-{number}" for number in count(2))) if value not in used)


def in_a_new_domain(index: Index, kinds: list[Kind]) -> list[Kind]:
    """At each level that a kind does not name. A present kind stays without a label that all its nodes lack."""
    state = index.state
    required = sorted({label for shape in shapes_for_any_node(index) for label in levels_of(state, shape)})
    if not required:
        return kinds
    own, value = labels_of_single_nodes(state), unused_value(state)

    def placed(kind: Kind) -> Kind:
        labels = [label for label in required if label not in kind.labels]
        if kind.present:
            labels = [label for label in labels if any(label in state.nodes[name].spec.labels for name in kind.present)]
        shared = {label: value for label in labels if label not in own}
        return replace(kind, domain=shared, own_labels=[label for label in labels if label in own])

    return list(map(placed, kinds))
