"""What always holds, checked against books of its own that share no code with the engine's search or accounting."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from moorage_engine import facts
from moorage_engine.state import PORTS, Job, Phase, State


class _Task(NamedTuple):
    job: str
    queue: str
    node: str
    resources: facts.Amounts
    devices: list[int]


class Auditor:
    """Show it each fact just before that is applied to the state, and ask for `faults` after each step."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._faults: list[str] = []
        self._tasks: dict[int, _Task] = {}
        self._last_task = 0
        self._tasks_on: defaultdict[str, dict[int, None]] = defaultdict(dict)
        self._on_node: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._in_queue: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._devices: set[tuple[str, int]] = set()
        self._parents: dict[str, str | None] = {}
        self._touched_queues: dict[str, None] = {}
        self._touched_jobs: dict[str, None] = {}

    def see(self, fact: facts.Fact) -> None:
        match fact:
            case facts.Admit():
                self._faults += (f'job "{fact.job}" {fault}' for fault in self._admit(fact))
            case facts.TasksEnded():
                self._end(fact.tasks)
            case facts.NodeRemoved():
                self._end(list(self._tasks_on[fact.node]))
                self._touched_jobs.update(dict.fromkeys(job.name for job in self._state.holders))
            case facts.QueueSet() if self._parents.get(fact.queue) != fact.parent:
                self._move_queue(fact.queue, fact.parent)
            case facts.QueueRemoved():
                self._parents.pop(fact.queue, None)
            case facts.Reserve() | facts.JobUpdated():
                self._touched_jobs[fact.job] = None

    def faults(self) -> list[str]:
        state, faults = self._state, self._faults
        for name in self._touched_queues:
            counted = {resource: amount for resource, amount in self._in_queue[name].items() if amount}
            if name in state.queues and state.lanes.amounts(state.queues[name].used) != counted:
                faults.append(f'the usage of queue "{name}" is not the sum of its tasks')
        for name in self._touched_jobs:
            if (job := state.jobs.get(name)) and job.reservation:
                if job.phase is not Phase.WAITING or job.held:
                    faults.append(f'job "{name}" holds a reservation, but does not wait for room')
                absent = (node for node in job.reservation.announcement.nodes if node not in state.nodes)
                faults += (f'job "{name}" holds a reservation on "{node}", which is not there' for node in absent)
        self._faults, self._touched_queues, self._touched_jobs = [], {}, {}
        return faults

    def _admit(self, admit: facts.Admit) -> Iterator[str]:
        state = self._state
        job = state.jobs[admit.job]
        if job.held or job.waiting_since > state.time:
            yield "is admitted while it is held or backs off"
        wanted = [(name, rank) for name, count in job.shape.counts.items() for rank in range(count)]
        if [(task.group, task.rank) for task in admit.start] != wanted:
            yield "does not start whole, with one task for each rank"
        ports = state.nodes[admit.start[0].node].ports
        if admit.port in ports and len(ports) < len(PORTS):
            yield f"gets port {admit.port}, which another job on its leader has"
        for start in admit.start:
            yield from self._start(job, start)
        asked = {name for group in job.shape.groups.values() for name, amount in group.resources.items() if amount}
        for queue in self._lineage(job.queue):
            for resource, limit in state.queues[queue].spec.limit.items():
                if resource in asked and self._in_queue[queue][resource] > limit:
                    yield f'takes queue "{queue}" above its limit on {resource}'

    def _start(self, job: Job, start: facts.TaskStart) -> Iterator[str]:
        node, group = self._state.nodes[start.node], job.shape.groups[start.group]
        size, devices = node.spec.resources, start.devices or []
        if start.id <= self._last_task:
            yield f"gets the task id {start.id}, which was used before"
        self._last_task = start.id
        if node.cordon or not group.constraint.allows(node.spec.labels, node.spec.taints):
            yield f'is placed on "{node.name}", which it may not use'
        if len(set(devices)) * 1000 != group.resources.get("gpu", 0):
            yield f"gets the devices {devices}, which are not what it asked for"
        for device in devices:
            if (node.name, device) in self._devices or not 0 <= device * 1000 < size.get("gpu", 0):
                yield f'gets device {device} of "{node.name}", which is in use or is not there'
            self._devices.add((node.name, device))
        task = self._tasks[start.id] = _Task(job.name, job.queue, node.name, group.resources, devices)
        self._tasks_on[node.name][start.id] = None
        self._count(task, 1)
        for resource, amount in group.resources.items():
            if amount and self._on_node[node.name][resource] > size.get(resource, 0):
                yield f'overfills {resource} on "{node.name}"'

    def _end(self, task_ids: Iterable[int]) -> None:
        for task_id in task_ids:
            if task := self._tasks.pop(task_id, None):
                del self._tasks_on[task.node][task_id]
                self._devices.difference_update((task.node, device) for device in task.devices)
                self._count(task, -1)

    def _count(self, task: _Task, sign: int) -> None:
        queues = list(self._lineage(task.queue))
        self._touched_queues.update(dict.fromkeys(queues))
        for books in (self._on_node[task.node], *(self._in_queue[queue] for queue in queues)):
            for resource, amount in task.resources.items():
                books[resource] += sign * amount

    def _move_queue(self, name: str, parent: str | None) -> None:
        below = (
            [task for task in self._tasks.values() if name in self._lineage(task.queue)] if self._in_queue[name] else []
        )
        for task in below:
            self._count(task, -1)
        self._parents[name] = parent
        for task in below:
            self._count(task, 1)

    def _lineage(self, name: str | None) -> Iterator[str]:
        for _ in range(len(self._parents) + 1):  # a forged journal may hold a cycle
            if name is None:
                return
            yield name
            name = self._parents.get(name)
