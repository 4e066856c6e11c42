"""Facts about nodes."""

from moorage_engine import facts
from moorage_engine.apply import queues, tasks
from moorage_engine.apply.recounting import recounted
from moorage_engine.shapes import NO_FLAVOR
from moorage_engine.state import Job, Node, State
from moorage_engine.vectors import DEVICE, vector_on
from moorage_schemas import limits
from moorage_schemas.reasons import LEASE_EXPIRED, LEASE_RELEASED


def describe(state: State, event: facts.NodeSet) -> None:
    """Its resources and its flavor must have their lanes."""
    node = state.nodes.get(event.node)
    if node is None:
        # A node that returns is the same object, for its cordon and for a reservation that still names it.
        node = state.nodes[event.node] = state.absent_nodes.pop(event.node, Node(event))
        node.number = state.last_node = state.last_node + 1
        node.present, node.lapsed = True, False
    bad = node.bad_devices if event.bad_devices is None else frozenset(event.bad_devices)
    is_reflavored = event.flavor != node.spec.flavor
    jobs = {task.job: None for task in node.tasks.values()} if is_reflavored or bad != node.bad_devices else {}
    with recounted(state, jobs):
        node.spec, node.bad_devices = event, bad
        for job in jobs if is_reflavored else ():
            _follow_the_flavors(job)
    measure(state, node)


def cordon(state: State, event: facts.NodeCordoned | facts.NodeUncordoned) -> None:
    node = state.nodes.get(event.node) or state.absent_nodes[event.node]
    node.cordon = event if isinstance(event, facts.NodeCordoned) else None
    state.changes.nodes[node] = state.changes.losses[node] = state.changes.gains[node] = None


def remove(state: State, event: facts.NodeRemoved) -> None:
    node = state.nodes.pop(event.node, None) or state.absent_nodes[event.node]
    tasks.release(state, sorted(node.tasks))
    _resize(state, node, 0, 0)
    node.present = False
    node.lapsed = event.reason in (LEASE_EXPIRED, LEASE_RELEASED)
    if not node.lapsed:
        node.cordon, node.bad_devices = None, frozenset()
    state.absent_nodes[node.name] = node
    if len(state.absent_nodes) > limits.NODES:
        state.absent_nodes.popitem(last=False)


def measure(state: State, node: Node) -> None:
    """Its size, to which bad devices add nothing."""
    lanes, resources = state.lanes, node.spec.resources
    good = node.good_devices() if node.bad_devices or lanes.shares_gpus else ()
    if node.bad_devices:
        resources = resources | {"gpu": len(good) * DEVICE}
    size = lanes.vector(resources, slots=limits.TASKS_PER_NODE if (most := node.spec.max_tasks) is None else most)
    devices = vector_on(len(lanes.names), good, DEVICE) if lanes.shares_gpus else 0
    _resize(state, node, size + devices, size + lanes.vector(lanes.on_flavor(resources, node.spec.flavor)))


def _resize(state: State, node: Node, size: int, counted: int) -> None:
    state.total += counted - node.counted
    node.counted = counted
    node.resize(size)
    if state.cluster.keepers:
        queues.measure_cluster(state)
    state.changes.nodes[node] = state.changes.losses[node] = state.changes.gains[node] = None


def _follow_the_flavors(job: Job) -> None:
    """A group has one flavor. It takes a new one when all the nodes that it is on have that."""
    assert job.attempt
    found: dict[str, set[str]] = {}
    for task in job.attempt.tasks.values():
        found.setdefault(task.group.name, set()).add(task.node.spec.flavor or NO_FLAVOR)
    new = {name: flavors.pop() for name, flavors in found.items() if len(flavors) == 1}
    job.shape = job.shape.running_on(job.shape.flavors | new, job.shape.domain)
