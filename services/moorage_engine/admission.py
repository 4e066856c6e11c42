"""Admission: a job starts whole or not at all, on named nodes and under every limit."""

from typing import NamedTuple

from moorage_engine import facts
from moorage_engine.accounting import NEVER
from moorage_engine.index.backlog import Demand
from moorage_engine.outlook import Outlook, standing_of
from moorage_engine.placement import Clash, Placement, Shortage, place, with_free_room
from moorage_engine.state import PORTS, Job, Node, Queue, State
from moorage_schemas.reasons import Reason

# Below the ports that Linux and Kubernetes hand out by themselves.
_PREFERRED_PORTS = range(20_000, 30_000)
_PORT_STRIDE = 7919  # prime to the number of all ports, so the search reaches each


class Obstacle(NamedTuple):
    """Why a job cannot start now."""

    limit: Queue | None  # the queue whose limit is in the way; None: the nodes are
    reserved: bool  # whether a reservation played a part
    longest: int  # no job of its line fares better unless its time limit is at most this
    clash: bool = False  # see `placement.Clash`


_CROWDED_OUT = Obstacle(None, False, 0)


def find_start(job: Job, demand: Demand, queue: Queue, now: int) -> Placement | Obstacle:
    if demand.crowded_out:
        return _CROWDED_OUT
    outlook = Outlook(job, standing_of(job), now)
    for limit in queue.limits:
        if not job.shape.total.fits(limit.free):
            return Obstacle(limit, False, 0)
        if not job.shape.total.fits(outlook.room(limit)):
            return Obstacle(limit, True, outlook.last_check - now)
    outlook.reserved, outlook.last_check = False, -1
    found = place(demand.parts, outlook.room, with_free_room)
    if isinstance(found, Shortage):
        demand.crowded_out = not outlook.reserved
        return Obstacle(None, outlook.reserved, outlook.last_check - now)
    if isinstance(found, Clash):
        return _as_reserved(job, outlook) or Obstacle(None, outlook.reserved, outlook.last_check - now, clash=True)
    return found


def _as_reserved(job: Job, outlook: Outlook) -> Placement | None:
    """The search for several groups is not exhaustive, and must not miss the place that a holder was promised."""
    reservation = job.reservation
    if not reservation or not reservation.plan:
        return None
    placement: Placement = {name: {} for name in job.shape.groups}
    for node, counts in reservation.plan.items():
        room = outlook.room(node)
        for name, count in counts.items():
            group = job.shape.groups[name]
            if group.ask.times(room, count) < count:
                return None
            room -= group.ask.vector * count
            placement[name][node] = count
    return placement


def admit(state: State, job: Job, placement: Placement, reason: Reason) -> facts.Admit:
    starts: list[facts.TaskStart] = []
    next_device: dict[Node, int] = {}
    task_id = state.last_task
    for name, group in job.shape.groups.items():
        first = task_id + 1
        for node, count in placement[name].items():
            for _ in range(count):
                task_id += 1
                devices = _free_devices(node, group.gpus, next_device) if group.gpus else None
                starts.append(facts.TaskStart(task_id, name, task_id - first, node.name, devices))
    leader = state.nodes[starts[0].node]
    start_by = job.reservation.start_by if job.reservation else None
    return facts.Admit(
        reason=reason,
        job=job.name,
        uid=job.uid,
        attempt=job.attempts + 1,
        queue=job.queue,
        start=starts,
        counts=job.shape.counts,
        groups={
            name: facts.GroupSpec(group.resources, run)
            for (name, group), run in zip(job.shape.groups.items(), job.runs, strict=True)
        },
        leader=leader.spec.address or leader.name,
        port=_free_port(leader, starts[0].id),
        grace=job.grace,
        deadline=None if job.time_limit == NEVER else state.time + job.time_limit,
        late_since=start_by if start_by is not None and start_by < state.time else None,
    )


def _free_devices(node: Node, count: int, next_device: dict[Node, int]) -> list[int]:
    devices: list[int] = []
    device = next_device.get(node, 0)
    while len(devices) < count:
        if device not in node.devices:
            devices.append(device)
        device += 1
    next_device[node] = device
    return devices


def _free_port(leader: Node, seed: int) -> int:
    """Ports rotate, since one that was just closed may linger, and two nodes may be one machine."""
    port = _PREFERRED_PORTS[seed % len(_PREFERRED_PORTS)]
    while port in leader.ports and len(leader.ports) < len(PORTS):
        port = PORTS[(port - PORTS.start + _PORT_STRIDE) % len(PORTS)]
    return port
