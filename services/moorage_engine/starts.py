"""The decisions that start tasks: their ids, ranks, devices and leader."""

from collections.abc import Mapping
from functools import lru_cache

from moorage_engine import facts
from moorage_engine.accounting import NEVER
from moorage_engine.draft import Fresh
from moorage_engine.figures import of_getting
from moorage_engine.fitting import Placement
from moorage_engine.index.levels import levels_for
from moorage_engine.shapes import Domain, Shape
from moorage_engine.shrinking import live_tasks
from moorage_engine.state import PORTS, Job, Node, State
from moorage_schemas.reasons import Reason

# Below the ports that Linux and Kubernetes hand out by themselves.
_PREFERRED_PORTS = range(20_000, 30_000)
_PORT_STRIDE = 7919  # prime to the number of all ports, so the search reaches each


def admit(
    state: State, job: Job, placement: Placement, reason: str, late_since: int | None, instead_of: Fresh | None = None
) -> facts.Admit:
    starts = _tasks(state, job, placement, {}, instead_of)
    leader = state.nodes[starts[0].node]
    flavors = _flavors_of(placement) if state.lanes.flavors else None
    domain = _domain_of(state, job, leader) if job.shape.topology else ()
    shape = job.shape.running_on(flavors, domain)
    size = shape.least if shape.least is shape.full else shape.size(_counts_of(placement, shape))
    return facts.Admit(
        reason=reason,
        job=job.name,
        uid=job.uid,
        attempt=job.attempts + 1,
        queue=job.queue,
        start=starts,
        counts=size.counts,
        groups=_groups(job.shape, job.runs),
        leader=leader.spec.address or leader.name,
        port=_free_port(leader, starts[0].id),
        grace=job.grace,
        deadline=None if job.time_limit == NEVER else state.time + job.time_limit,
        late_since=late_since,
        flavors=flavors,
        domain=dict(domain) if domain else None,
        figures=of_getting(state, job, size, instead_of.usage if instead_of else None),
    )


def grow(state: State, job: Job, placement: Placement, instead_of: Fresh | None = None) -> facts.Resize:
    """The rank of a task that was told to stop is free, or the job could be left at full size without a rank 0."""
    attempt = job.attempt
    assert attempt
    ranks: dict[str, set[int]] = {}
    for task in live_tasks(job):
        ranks.setdefault(task.group.name, set()).add(task.rank)
    starts = _tasks(state, job, placement, ranks, instead_of)
    more = _counts_of(placement, job.shape)
    leader, port, node = attempt.leader, attempt.port, state.nodes[starts[0].node]
    if starts[0].rank == 0 and starts[0].group == next(iter(more)) and node is not attempt.leader_node:
        leader, port = node.spec.address or node.name, _free_port(node, starts[0].id)
    return facts.Resize(
        reason=Reason.GROWTH,
        job=job.name,
        uid=job.uid,
        attempt=job.attempts,
        counts={name: attempt.counts[name] + added for name, added in more.items()},
        grace=job.grace,
        start=starts,
        groups=_groups(job.shape, job.runs),
        leader=leader,
        port=port,
        figures=of_getting(state, job, job.shape.size(more), instead_of.usage if instead_of else None),
    )


def _counts_of(placement: Placement, shape: Shape) -> dict[str, int]:
    return {name: sum(placement.get(name, {}).values()) for name in shape.groups}


def _flavors_of(placement: Placement) -> dict[str, str] | None:
    flavors = {name: next(iter(nodes)).spec.flavor for name, nodes in placement.items()}
    return {name: flavor for name, flavor in sorted(flavors.items()) if flavor} or None


def _domain_of(state: State, job: Job, node: Node) -> Domain:
    topology = job.shape.topology
    return levels_for(topology, state.policy.topology_levels).domain_of(node) if topology and topology.required else ()


@lru_cache(maxsize=64)
def _groups(shape: Shape, runs: tuple[str, ...]) -> dict[str, facts.GroupSpec]:
    groups = zip(shape.groups.items(), runs, strict=True)
    return {name: facts.GroupSpec(group.resources, run) for (name, group), run in groups}


def _tasks(
    state: State, job: Job, placement: Placement, ranks_in_use: Mapping[str, set[int]], instead_of: Fresh | None
) -> list[facts.TaskStart]:
    starts: list[facts.TaskStart] = []
    devices: list[int] | None
    next_device: dict[Node, int] = {}
    task_id = instead_of.decision.start[0].id - 1 if instead_of and instead_of.decision.start else state.last_task
    for name, group in job.shape.groups.items():
        rank, in_use, gpus = -1, ranks_in_use.get(name, ()), group.gpus
        for node, tasks in placement[name].items() if name in placement else ():
            chosen = placement.devices and placement.devices.get((name, node))
            for number in range(tasks):
                task_id, rank = task_id + 1, rank + 1
                while rank in in_use:
                    rank += 1
                if chosen:
                    devices = sorted(chosen[number * gpus : (number + 1) * gpus])
                else:
                    devices = _free_devices(node, gpus, next_device) if gpus else None
                starts.append(facts.TaskStart(task_id, name, rank, node.name, devices))
    return starts


def _free_devices(node: Node, wanted: int, next_device: dict[Node, int]) -> list[int]:
    devices: list[int] = []
    device = next_device.get(node, 0)
    while len(devices) < wanted:
        if device not in node.devices and device not in node.bad_devices:
            devices.append(device)
        device += 1
    next_device[node] = device
    return devices


def _free_port(leader: Node, seed: int) -> int:
    """Ports rotate, since one that was just closed may linger, and two nodes may be one machine."""
    port = _PREFERRED_PORTS.start + seed % len(_PREFERRED_PORTS)
    while port in leader.ports and len(leader.ports) < len(PORTS):
        port = PORTS[(port - PORTS.start + _PORT_STRIDE) % len(PORTS)]
    return port
