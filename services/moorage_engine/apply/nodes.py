"""Facts about nodes."""

from moorage_engine import facts
from moorage_engine.apply import queues, tasks
from moorage_engine.state import Node, State
from moorage_schemas import limits
from moorage_schemas.reasons import LEASE_EXPIRED, LEASE_RELEASED


def describe(state: State, event: facts.NodeSet) -> None:
    if new_names := state.lanes.unknown(event.resources):
        _learn_resources(state, sorted(new_names))
    node = state.nodes.get(event.node)
    if node is None:
        # A node that returns is the same object, for its cordon and for a reservation that still names it.
        node = state.nodes[event.node] = state.absent_nodes.pop(event.node, Node(event))
        node.number = state.last_node = state.last_node + 1
        node.present, node.lapsed = True, False
    node.spec = event
    _resize(state, node, state.lanes.vector(event.resources, slots=limits.TASKS_PER_NODE))


def cordon(state: State, event: facts.NodeCordoned | facts.NodeUncordoned) -> None:
    node = state.nodes.get(event.node) or state.absent_nodes[event.node]
    node.cordon = event if isinstance(event, facts.NodeCordoned) else None
    state.changes.nodes[node] = state.changes.losses[node] = state.changes.gains[node] = None


def remove(state: State, event: facts.NodeRemoved) -> None:
    node = state.nodes.pop(event.node, None) or state.absent_nodes[event.node]
    tasks.release(state, sorted(node.tasks))
    _resize(state, node, 0)
    node.present = False
    node.lapsed = event.reason in (LEASE_EXPIRED, LEASE_RELEASED)
    if not node.lapsed:
        node.cordon = None
    state.absent_nodes[node.name] = node
    if len(state.absent_nodes) > limits.NODES:
        state.absent_nodes.popitem(last=False)


def _resize(state: State, node: Node, size: int) -> None:
    state.total += size - node.size
    node.resize(size)
    if state.cluster.keepers:
        queues.measure_cluster(state)
    state.changes.nodes[node] = state.changes.losses[node] = state.changes.gains[node] = None


def _learn_resources(state: State, names: list[str]) -> None:
    for name in names:
        state.lanes.add(name)
    state.shapes.learn()
    for queue in state.queues.values():
        queues.measure(state, queue)
    queues.measure_cluster(state)
    state.changes.resources = True
