"""How many nodes fail a group for which cause."""

from collections.abc import Iterable
from typing import NamedTuple

from moorage_engine.explain.findings import TASK_SLOTS, NodeCause, NodeCount, Nodes
from moorage_engine.explain.listing import amounts, lanes_in
from moorage_engine.explain.reservations import in_the_way
from moorage_engine.index.pools import may_use
from moorage_engine.outlook import Outlook
from moorage_engine.shapes import Group
from moorage_engine.state import Node, State
from moorage_engine.vectors import LaneSet, amount_in


class Census(NamedTuple):
    group: Group
    nodes: Nodes
    usable: list[Node]  # it may use them, and they would hold a task if they were empty


def take(state: State, group: Group, tasks: int, outlook: Outlook | None, most: int) -> Census:
    """Without an outlook, the nodes are taken to be empty."""
    ask, usable = group.ask, []
    by_cause: dict[tuple[NodeCause, str | LaneSet], list[Node]] = {}
    room_for = free_room_for = 0
    for node in _considered(state, group):
        if may_use(group.constraint, node) and ask.fits(node.size):
            usable.append(node)
            free = ask.times(node.free if outlook else node.size, tasks)
            room = ask.times(outlook.on(node), tasks) if outlook and free else free
            room_for, free_room_for = room_for + room, free_room_for + free
            cause = NodeCause.HAS_ROOM if room else NodeCause.RESERVED if free else NodeCause.TOO_LITTLE_FREE
            by_cause.setdefault((cause, 0 if free else _first(ask.lacking(node.free))), []).append(node)
        else:
            ruled_out = _why_not(state, group, node)
            if node.present or ruled_out[0] is NodeCause.LEASE_ENDED:
                by_cause.setdefault(ruled_out, []).append(node)
    counts = [_count(state, group, *key, nodes, outlook, most) for key, nodes in by_cause.items()]
    found = Nodes(
        group=group.name,
        ask=amounts(state, ask.vector, ask.lanes),
        tasks=tasks,
        if_empty=outlook is None,
        room_for=room_for,
        reserved_room_for=free_room_for - room_for,
        node_count=sum(count.count for count in counts),
        causes=sorted(counts, key=lambda count: (list(NodeCause).index(count.cause), -count.count)),
    )
    return Census(group, found, usable)


def _considered(state: State, group: Group) -> Iterable[Node]:
    """A node whose lease has ended is expected back, so it is counted if the group could use it."""
    if name := group.constraint.required_node:
        return [state.nodes[name]] if name in state.nodes else []
    return [*state.nodes.values(), *(node for node in state.absent_nodes.values() if node.lapsed)]


def _why_not(state: State, group: Group, node: Node) -> tuple[NodeCause, str | LaneSet]:
    constraint, spec = group.constraint, node.spec
    for label, values in constraint.selector:
        if spec.labels.get(label) not in values:
            return NodeCause.SELECTOR, label
    for taint in spec.taints:
        if taint not in constraint.tolerations:
            return NodeCause.TAINT, taint
    if lacking := group.ask.lacking(node.size if node.present else state.lanes.vector(spec.resources, slots=1)):
        return NodeCause.TOO_SMALL, _first(lacking)
    return NodeCause.CORDONED if node.cordon else NodeCause.LEASE_ENDED, 0


def _first(lanes: LaneSet) -> LaneSet:
    return 1 << lanes.bit_length() - 1


def _count(
    state: State,
    group: Group,
    cause: NodeCause,
    what: str | LaneSet,
    nodes: list[Node],
    outlook: Outlook | None,
    most: int,
) -> NodeCount:
    count = NodeCount(cause=cause, count=len(nodes))
    if isinstance(what, str):
        if cause is NodeCause.TAINT:
            count.taint = what
        else:
            count.label, count.values = what, list(dict(group.constraint.selector)[what])
    elif what:
        (lane,) = lanes_in(state, what)
        room = {node: amount_in(node.size if cause is NodeCause.TOO_SMALL else node.free, lane) for node in nodes}
        nodes = sorted(nodes, key=room.__getitem__, reverse=True)
        count.resource = state.lanes.names[lane] or TASK_SLOTS
        count.most = max(room[nodes[0]], 0) if lane else None
    elif outlook and cause is NodeCause.RESERVED:
        holders = (one.job.name for node in nodes[:most] for one in in_the_way(outlook, node, group.ask.lanes))
        count.reserved_for = list(dict.fromkeys(holders))[:most]
    count.nodes = [node.name for node in nodes[:most]]
    return count
