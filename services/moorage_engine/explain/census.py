"""How many nodes fail a group for which cause."""

from collections.abc import Iterable
from typing import NamedTuple

from moorage_engine.devices import DeviceAsk
from moorage_engine.explain.domains import Domains, Seats
from moorage_engine.explain.findings import TASK_SLOTS, BadDevices, NodeCause, NodeCount, Nodes
from moorage_engine.explain.listing import amounts, lanes_in
from moorage_engine.explain.reservations import in_the_way
from moorage_engine.index.levels import levels_for
from moorage_engine.index.pools import may_use
from moorage_engine.outlook import Outlook
from moorage_engine.shapes import NO_FLAVOR, Group
from moorage_engine.state import Node, State
from moorage_engine.vectors import DEVICE, GPU, LaneSet, amount_in, amounts_from, ask_for

_Cause = tuple[NodeCause, str | LaneSet]  # with its label, taint or resource


class Census(NamedTuple):
    group: Group
    nodes: Nodes
    # Those that could be part of its place if they were empty, each with the rank of its domain, the roomiest first.
    usable: dict[Node, int]


def take(
    state: State, group: Group, tasks: int, outlook: Outlook | None, most: int, beside_reservations: bool = False
) -> Census:
    """Without an outlook, the nodes are taken to be empty. `beside_reservations` is how domains are compared."""
    ask, in_sum = group.ask, ask_for(group.ask.vector)
    by_cause: dict[_Cause, list[Node]] = {}
    seats: dict[Node, Seats] = {}
    for node in _considered(state, group):
        if may_use(group.constraint, node) and ask.fits(node.size):
            if_empty = ask.times(node.size, tasks)
            free = ask.times(node.free, tasks) if outlook else if_empty
            room = ask.times(outlook.on(node), tasks) if outlook and free else free
            seats[node] = Seats(room, free, if_empty)
            cause = (NodeCause.HAS_ROOM if room else NodeCause.RESERVED, 0) if free else _why_full(group, node)
            by_cause.setdefault(cause, []).append(node)
        else:
            ruled_out = _why_not(state, group, node)
            if node.present or ruled_out[0] is NodeCause.LEASE_ENDED:
                by_cause.setdefault(ruled_out, []).append(node)
    counts = [_count(state, group, *key, nodes, outlook, most) for key, nodes in by_cause.items()]
    room_for = sum([it.beside_reservations for it in seats.values()])
    free_room_for = sum([it.free for it in seats.values()])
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
    if isinstance(ask, DeviceAsk):
        pooled = sum([in_sum.times(node.free if outlook else node.size, tasks) for node in seats])
        found.room_in_sum_for = pooled if pooled > free_room_for else None
    if group.gpus:
        found.bad_devices = _bad_devices([*by_cause.get((NodeCause.BAD_DEVICES, 0), ()), *seats], most)
    topology = group.constraint.topology
    if not topology or not topology.required or group.constraint.domain or not seats:
        return Census(group, found, dict.fromkeys(seats, 0))
    domains = Domains(levels_for(topology, state.policy.topology_levels), seats, beside_reservations)
    found.roomiest = domains.roomiest(most)
    return Census(group, found, domains.that_could_hold(tasks))


def _considered(state: State, group: Group) -> Iterable[Node]:
    """A node whose lease has ended is expected back, so it is counted if the group could use it."""
    if name := group.constraint.required_node:
        return [state.nodes[name]] if name in state.nodes else []
    return [*state.nodes.values(), *(node for node in state.absent_nodes.values() if node.lapsed)]


def _why_not(state: State, group: Group, node: Node) -> _Cause:
    constraint, spec = group.constraint, node.spec
    if constraint.flavors and (spec.flavor or NO_FLAVOR) not in constraint.flavors:
        return NodeCause.FLAVOR, 0
    for label, values in constraint.selector:
        if spec.labels.get(label) not in values:
            return NodeCause.SELECTOR, label
    for taint in spec.taints:
        if taint not in constraint.tolerations:
            return NodeCause.TAINT, taint
    if constraint.in_parts and spec.whole_gpus:
        return NodeCause.WHOLE_GPUS, 0
    if constraint.topology and constraint.topology.required and constraint.topology.label not in spec.labels:
        return NodeCause.NO_DOMAIN, constraint.topology.label
    if any(spec.labels.get(label) != value for label, value in constraint.domain):
        return NodeCause.OTHER_DOMAIN, 0
    if lacking := ask_for(group.ask.vector).lacking(state.lanes.vector(spec.resources, slots=1)):
        return NodeCause.TOO_SMALL, _first(lacking)
    if node.bad_devices and len(node.good_devices()) < group.gpus:
        return NodeCause.BAD_DEVICES, 0
    return NodeCause.CORDONED if node.cordon else NodeCause.LEASE_ENDED, 0


def _why_full(group: Group, node: Node) -> _Cause:
    first = _first(group.ask.lacking(node.free))
    is_short_in_sum = first & ask_for(group.ask.vector).lacking(node.free)
    return (NodeCause.TOO_LITTLE_FREE, first) if is_short_in_sum else (NodeCause.NO_DEVICE, 0)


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
    count, constraint = NodeCount(cause=cause, count=len(nodes)), group.constraint
    room: dict[Node, int] = {}
    match cause, what:
        case NodeCause.FLAVOR, _:
            count.flavors = list(constraint.flavors)
        case NodeCause.SELECTOR, str(label):
            count.label, count.values = label, list(dict(constraint.selector)[label])
        case NodeCause.TAINT, str(taint):
            count.taint = taint
        case NodeCause.NO_DOMAIN, str(label):
            count.label = label
        case NodeCause.OTHER_DOMAIN, _:
            count.domain = dict(constraint.domain)
        case NodeCause.BAD_DEVICES, _:
            count.resource, room = "gpu", {node: amount_in(node.size, GPU) for node in nodes}
        case NodeCause.NO_DEVICE, _:
            count.resource, room = "gpu", {node: _for_one_task(state, group, node) for node in nodes}
            count.whole, count.in_sum = _takes_whole_devices(group), max(amount_in(node.free, GPU) for node in nodes)
        case NodeCause.TOO_SMALL | NodeCause.TOO_LITTLE_FREE, int(lanes):
            (lane,) = lanes_in(state, lanes)
            room = {node: amount_in(node.size if cause is NodeCause.TOO_SMALL else node.free, lane) for node in nodes}
            count.resource = state.lanes.names[lane] or TASK_SLOTS
        case NodeCause.RESERVED, _ if outlook:
            holders = (one.job.name for node in nodes[:most] for one in in_the_way(outlook, node, group.ask.lanes))
            count.reserved_for = list(dict.fromkeys(holders))[:most]
    if room:
        nodes = sorted(nodes, key=room.__getitem__, reverse=True)
        count.most = None if count.resource == TASK_SLOTS else max(room[nodes[0]], 0)
    count.nodes = [node.name for node in nodes[:most]]
    return count


def _takes_whole_devices(group: Group) -> bool:
    return group.resources["gpu"] >= DEVICE


def _for_one_task(state: State, group: Group, node: Node) -> int:
    """The free GPU that one task could have: all devices that are wholly free, or the most on any one."""
    frees = amounts_from(node.free, len(state.lanes.names))
    return frees.count(DEVICE) * DEVICE if _takes_whole_devices(group) else max(frees, default=0)


def _bad_devices(nodes: list[Node], most: int) -> BadDevices | None:
    """An index that the node does not have costs it nothing."""
    bad = {}
    for node in nodes:
        if devices := sorted([it for it in node.bad_devices if it < node.spec.resources["gpu"] // DEVICE]):
            bad[node.name] = devices
    if not bad:
        return None
    listed = {name: devices[:most] for name, devices in list(bad.items())[:most]}
    return BadDevices(count=sum(map(len, bad.values())), nodes=listed, node_count=len(bad))
