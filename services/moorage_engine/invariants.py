"""What always holds, checked against books of its own that share no code with the engine's search or accounting."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from moorage_engine import facts
from moorage_engine.state import PORTS, Job, Phase, State
from moorage_schemas.reasons import Reason


class _Task(NamedTuple):
    job: str
    queue: str
    user: str | None
    group: str
    node: str
    resources: facts.Amounts
    devices: list[int]
    flavor: str | None  # of its group


class Auditor:
    """Show it each fact just before that is applied to the state, and ask for `faults` after each step."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._faults: list[str] = []
        self._tasks: dict[int, _Task] = {}
        self._last_task = self._last_task_before_the_step = 0
        self._tasks_on: defaultdict[str, dict[int, None]] = defaultdict(dict)
        self._live: dict[str, dict[int, None]] = {}  # the tasks of each job that were not told to stop
        self._on_node: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._in_queue: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._of_user: defaultdict[tuple[str, str | None], Counter[str]] = defaultdict(Counter)
        self._devices: Counter[tuple[str, int]] = Counter()
        self._parents: dict[str, str | None] = {}
        self._touched_queues: dict[str, None] = {}
        self._touched_jobs: dict[str, None] = {}

    def see(self, fact: facts.Fact) -> None:
        match fact:
            case facts.Admit() | facts.Resize() | facts.Preempt() | facts.Stop():
                self._faults += (f'job "{fact.job}" {fault}' for fault in self._decide(fact))
            case facts.TasksEnded():
                self._end(fact.tasks)
            case facts.NodeRemoved():
                self._end(list(self._tasks_on[fact.node]))
                self._touched_jobs.update(dict.fromkeys(job.name for job in self._state.holders))
            case facts.NodeSet() if (node := self._state.nodes.get(fact.node)) and node.spec.flavor != fact.flavor:
                self._reflavor(fact)
            case facts.QueueSet() if self._parents.get(fact.queue) != fact.parent:
                self._move_queue(fact.queue, fact.parent)
            case facts.QueueRemoved():
                self._parents.pop(fact.queue, None)
            case facts.Reserve() | facts.JobUpdated():
                self._touched_jobs[fact.job] = None

    def faults(self) -> list[str]:
        state, faults = self._state, self._faults
        for name in self._touched_queues:
            counted = {
                resource: amount
                for resource, amount in self._in_queue[name].items()
                if amount and resource in state.lanes
            }
            if name in state.queues and state.lanes.amounts(state.queues[name].used) != counted:
                faults.append(f'the usage of queue "{name}" is not the sum of its tasks')
        for name in self._touched_jobs:
            if (job := state.jobs.get(name)) and job.reservation:
                if job.phase is not Phase.WAITING or job.held:
                    faults.append(f'job "{name}" holds a reservation, but does not wait for room')
                absent = (node for node in job.reservation.announcement.nodes if node not in state.nodes)
                faults += (f'job "{name}" holds a reservation on "{node}", which is not there' for node in absent)
        self._faults, self._touched_queues, self._touched_jobs = [], {}, {}
        self._last_task_before_the_step = self._last_task
        return faults

    def _decide(self, decision: facts.Admit | facts.Resize | facts.Preempt | facts.Stop) -> Iterator[str]:
        job = self._state.jobs[decision.job]
        if isinstance(decision, facts.Admit):
            yield from self._admit(job, decision)
        elif decision.stop is not None:
            yield from self._stop(job, decision, decision.stop)
        if isinstance(decision, facts.Resize) and not job.elastic:
            yield "is resized, but is not elastic"
        if isinstance(decision, facts.Admit | facts.Resize) and decision.start:
            for start in decision.start:
                yield from self._start(job, start)
            if any(count > job.shape.counts[name] for name, count in self._sizes(job).items()):
                yield "gets more tasks than it asked for"
            yield from self._limits(job, decision.start)
            yield from self._together(job, decision)

    def _admit(self, job: Job, admit: facts.Admit) -> Iterator[str]:
        state = self._state
        if job.held or job.waiting_since > state.time:
            yield "is admitted while it is held or backs off"
        wanted = [(name, rank) for name, count in admit.counts.items() for rank in range(count)]
        is_whole = all(admit.counts.get(name, 0) >= least for name, least in job.shape.min_counts.items())
        if not is_whole or [(task.group, task.rank) for task in admit.start] != wanted:
            yield "does not start whole, with one task for each rank"
        ports = state.nodes[admit.start[0].node].ports
        if admit.port in ports and len(ports) < len(PORTS):
            yield f"gets port {admit.port}, which another job on its leader has"

    def _together(self, job: Job, decision: facts.Admit | facts.Resize) -> Iterator[str]:
        """Growth keeps to the admission's flavors and domain, since those are among its group's constraints."""
        if isinstance(decision, facts.Resize):
            return
        nodes = [(start.group, self._state.nodes[start.node].spec) for start in decision.start]
        if any(node.flavor != (decision.flavors or {}).get(group) for group, node in nodes):
            yield "has a group that is not all on its flavor"
        if (topology := job.shape.topology) and topology.required:
            levels = self._state.policy.topology_levels
            labels = levels[: levels.index(topology.label) + 1] if topology.label in levels else [topology.label]
            if any({label: node.labels.get(label) for label in labels} != decision.domain for _, node in nodes):
                yield f'is not all in one domain of "{topology.label}"'

    def _limits(self, job: Job, starts: list[facts.TaskStart]) -> Iterator[str]:
        one_of_each = {start.group: self._tasks[start.id] for start in starts}.values()
        asked = {name for task in one_of_each for name, amount in _counted(task).items() if amount}
        for queue in self._lineage(job.queue):
            spec = self._state.queues[queue].spec
            for kind, limit, usage in (
                ("limit", spec.limit, self._in_queue[queue]),
                ("user_limit", spec.user_limit, self._of_user[queue, job.user]),
            ):
                over = (name for name, most in limit.items() if name in asked and usage[name] > most)
                yield from (f'takes queue "{queue}" above its {kind} on {name}' for name in over)

    def _stop(
        self, job: Job, decision: facts.Resize | facts.Preempt | facts.Stop, stops: list[facts.TaskStop]
    ) -> Iterator[str]:
        if any(stop.id > self._last_task_before_the_step for stop in stops):
            yield "has a task stopped in the step that started it"
        groups = {self._tasks[stop.id].group for stop in stops if stop.id in self._tasks}
        for stop in stops:
            self._forget(job.name, stop.id)
        if not isinstance(decision, facts.Resize):
            if job.name in self._live:
                yield "is not stopped whole"
        elif any(self._sizes(job)[name] < job.shape.min_counts[name] for name in groups):
            yield "is shrunk below its minimum"
        if not isinstance(decision, facts.Stop) and decision.for_ is not None:
            taker = self._state.jobs[decision.for_]
            if taker.phase is not Phase.WAITING or not self._may_take(taker, job, decision):
                yield f'loses room to "{taker.name}" by the rule {decision.reason}, which does not allow that'

    def _may_take(self, job: Job, other: Job, decision: facts.Resize | facts.Preempt) -> bool:
        """As far as the journal shows: claims that came and went within the step also bear on entitlement."""
        state, is_whole = self._state, isinstance(decision, facts.Preempt)
        assert other.attempt
        spec, safe_until = state.queues[job.queue].spec, other.attempt.admitted + other.attempt.queue.spec.min_runtime
        if is_whole and (not other.preemptible or state.time < safe_until):
            return False
        mine, its = decision.for_figures, decision.figures
        if mine is None or its is None:
            return False
        is_borrower = job.queue != other.queue and not its.entitled
        if decision.reason == Reason.GIVING_BACK:
            is_equal = job.queue == other.queue and other.priority <= job.priority
            return not is_whole and (is_equal or is_borrower)
        allowed = {
            Reason.REQUIRED_NODE: job.required_node is not None and other.priority <= job.priority,
            Reason.HIGHER_PRIORITY: job.queue == other.queue
            and other.priority < job.priority
            and spec.preempt != "never",
            Reason.RECLAIM: is_borrower and mine.entitled and _may_reclaim(spec.reclaim, job, other),
            Reason.REBALANCE: state.policy.rebalance
            and is_borrower
            and mine.share <= its.share
            and _may_reclaim(spec.reclaim, job, other),
        }
        return other.required_node is None and allowed.get(Reason(decision.reason), False)

    def _sizes(self, job: Job) -> Counter[str]:
        return Counter(self._tasks[task_id].group for task_id in self._live.get(job.name, ()))

    def _start(self, job: Job, start: facts.TaskStart) -> Iterator[str]:
        node, group = self._state.nodes[start.node], job.shape.groups[start.group]
        size, devices = node.spec.resources, start.devices or []
        if start.id <= self._last_task:
            yield f"gets the task id {start.id}, which was used before"
        self._last_task = start.id
        is_open = node.name == job.required_node if job.required_node else not node.cordon
        if not is_open or not group.constraint.allows(node.spec):
            yield f'is placed on "{node.name}", which it may not use'
        each = min(gpu := group.resources.get("gpu", 0), 1000)
        if len(set(devices)) * each != gpu or bool(devices) != bool(gpu):
            yield f"gets the devices {devices}, which are not what it asked for"
        for device in devices:
            is_there = 0 <= device * 1000 < size.get("gpu", 0) and device not in node.bad_devices
            if self._devices[node.name, device] + each > 1000 or not is_there:
                yield f'gets device {device} of "{node.name}", which is in use or is not there'
        task = _Task(job.name, job.queue, job.user, group.name, node.name, group.resources, devices, node.spec.flavor)
        self._tasks[start.id] = task
        self._tasks_on[node.name][start.id] = self._live.setdefault(job.name, {})[start.id] = None
        self._count(task, 1)
        for resource, amount in group.resources.items():
            if amount and resource != "gpu" and self._on_node[node.name][resource] > size.get(resource, 0):
                yield f'overfills {resource} on "{node.name}"'

    def _forget(self, job: str, task_id: int) -> None:
        if live := self._live.get(job):
            live.pop(task_id, None)
            if not live:
                del self._live[job]

    def _end(self, task_ids: Iterable[int]) -> None:
        for task_id in task_ids:
            if task := self._tasks.pop(task_id, None):
                del self._tasks_on[task.node][task_id]
                self._forget(task.job, task_id)
                self._count(task, -1)

    def _count(self, task: _Task, sign: int) -> None:
        for device in task.devices:
            self._devices[task.node, device] += sign * min(task.resources.get("gpu", 0), 1000)
        books, counted = [self._on_node[task.node]], _counted(task)
        for queue in self._lineage(task.queue):
            self._touched_queues[queue] = None
            books += self._in_queue[queue], self._of_user[queue, task.user]
        for usage in books:
            for resource, amount in counted.items():
                usage[resource] += sign * amount

    def _reflavor(self, event: facts.NodeSet) -> None:
        """A group takes a new flavor when all the nodes that it is on have that."""
        jobs = {self._tasks[task_id].job for task_id in self._tasks_on[event.node]}
        groups: defaultdict[tuple[str, str], dict[int, str | None]] = defaultdict(dict)
        for task_id, task in self._tasks.items() if jobs else ():
            if task.job in jobs:
                node = event if task.node == event.node else self._state.nodes[task.node].spec
                groups[task.job, task.group][task_id] = node.flavor
        for flavors in groups.values():
            for task_id, flavor in flavors.items() if len(set(flavors.values())) == 1 else ():
                self._count(self._tasks[task_id], -1)
                self._tasks[task_id] = self._tasks[task_id]._replace(flavor=flavor)
                self._count(self._tasks[task_id], 1)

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


def _counted(task: _Task) -> facts.Amounts:
    if task.flavor is None:
        return task.resources
    return task.resources | {f"{name}@{task.flavor}": amount for name, amount in task.resources.items()}


def _may_reclaim(reclaim: str, job: Job, other: Job) -> bool:
    return reclaim == "any" or (reclaim == "lower_priority" and other.priority < job.priority)
