"""From a snapshot's items to the state. Sums and vectors are worked out again, by the code that applies facts."""

from moorage_engine import facts
from moorage_engine.accounting import NEVER
from moorage_engine.apply import nodes, queues, reservations
from moorage_engine.apply.history import borrowed_by
from moorage_engine.apply.tasks import charge, room_of, use_devices
from moorage_engine.decay import era_of
from moorage_engine.limiting import books_of
from moorage_engine.shapes import Shape, constraint_of
from moorage_engine.snapshot import items
from moorage_engine.state import (
    DEFAULT_QUEUE,
    Attempt,
    Changes,
    FinishedJob,
    Holding,
    Job,
    Leaving,
    Node,
    Phase,
    Policy,
    State,
    Task,
)
from moorage_engine.workload import Workload


class Restorer:
    """Give it the items in order, and then `finish`."""

    def __init__(self) -> None:
        self._state = State()
        self._shapes: list[tuple[Shape, str | None]] = []
        self._last_node = 0
        self._half_life = 0  # It is set last, so that restoring the tasks makes no history.

    def take(self, item: items.Item) -> None:
        state = self._state
        match item:
            case items.Job():
                self._job(item)
            case items.Cluster():
                self._cluster(item)
            case items.Workload():
                state.workload = Workload()
                state.workload.submissions, state.workload.due = item.submissions, item.due
            case items.TaskKind():
                self._task_kind(item)
            case items.Node():
                self._node(item)
            case items.Queue():
                queues.describe(state, item.spec)
                sums = {state.lanes.number(name): int(total) for name, total in (item.past or {}).items()}
                state.queues[item.spec.queue].past.sums = sums
            case items.Shape():
                self._shape(item)
            case items.Reservation():
                reservations.reserve(state, item.reserve)
            case items.Finished():
                state.finished.append(FinishedJob(item.job, *[getattr(item, name) for name in FinishedJob._fields[1:]]))
            case items.Ids():
                state.ids.update(item.ids)
                state.ids_by_age.extend(item.ids)

    def finish(self, step: int, time: int) -> State:
        state = self._state
        state.step, state.time, state.last_node = step, time, self._last_node
        state.tasks = dict(sorted(state.tasks.items()))
        for task in state.tasks.values():
            task.node.tasks[task.id] = task
        state.policy.usage_half_life = self._half_life
        for queue in state.queues.values() if self._half_life else ():
            queue.past.level, queue.past.era = borrowed_by(queue), era_of(time, self._half_life)
        state.changes = Changes()
        return state

    def _cluster(self, item: items.Cluster) -> None:
        state = self._state
        state.seq, state.last_uid, state.last_task = item.seq, item.last_uid, item.last_task
        self._last_node = item.last_node
        state.policy = Policy(item.reserve_after, item.start_timeout, item.resize_cooldown, bool(item.rebalance))
        self._half_life = item.usage_half_life or 0
        state.policy.topology_levels = tuple(item.topology_levels or ())
        state.policy.placement = item.placement or state.policy.placement
        for name in item.resources:
            state.lanes.add(name)
        state.lanes.flavors, state.lanes.shares_gpus = list(item.flavors or ()), bool(item.shares_gpus)
        queues.measure_cluster(state)
        del state.queues[DEFAULT_QUEUE]  # It is an item like any other.

    def _task_kind(self, item: items.TaskKind) -> None:
        workload = self._state.workload
        assert workload
        constraint = constraint_of(item.selector, item.tolerations, item.flavors, item.resources["gpu"])
        kind = tuple(sorted(item.resources.items())), constraint
        for counts, count in ((workload.counts, item.count), (workload.mix, item.in_mix)):
            if count:
                counts[kind] = count

    def _node(self, item: items.Node) -> None:
        state, node = self._state, Node(item.spec)
        (state.nodes if item.present else state.absent_nodes)[node.name] = node
        node.present, node.bad_devices = item.present, frozenset(item.bad_devices or ())
        if item.present:
            nodes.measure(state, node)
        node.number, node.lapsed, node.cordon, node.ports = item.number, item.lapsed, item.cordon, set(item.ports)

    def _shape(self, item: items.Shape) -> None:
        groups = [
            facts.Group(it.name, it.resources, it.count, it.selector, it.tolerations, "{}", it.min_count, it.flavors)
            for it in item.groups
        ]
        shape = self._state.shapes.acquire(groups, item.required_node, item.topology)
        shape.jobs -= 1  # Each of its jobs counts itself.
        self._shapes.append((shape, item.required_node))

    def _job(self, item: items.Job) -> None:
        state = self._state
        shape, required_node = self._shapes[item.shape]
        job = state.jobs[item.job] = Job(
            name=item.job,
            uid=item.uid,
            queue=item.queue,
            user=item.user,
            shape=shape,
            runs=tuple(item.runs),
            priority=item.priority,
            held=item.held,
            held_for_error=item.held_for_error,
            time_limit=_or_never(item.time_limit),
            grace=item.grace,
            retries=item.retries,
            elastic=item.elastic,
            preemptible=item.preemptible,
            required_node=required_node,
            submitted=item.submitted,
            waiting_since=item.waiting_since,
            phase=Phase(item.phase),
            cancelled=item.cancelled,
            displaced=item.displaced,
            attempts=item.attempts,
            failures=item.failures,
            back_offs=item.back_offs,
        )
        shape.jobs += 1
        state.jobs_by_queue[job.queue] += 1
        if item.attempt:
            self._attempt(job, item.attempt)

    def _attempt(self, job: Job, item: items.Attempt) -> None:
        state = self._state
        queue = state.queues[job.queue]
        job.shape = job.shape.running_on(item.flavors, tuple((item.domain or {}).items()))
        attempt = job.attempt = Attempt(
            admitted=item.admitted,
            queue=queue,
            leader=item.leader,
            leader_node=self._leader_node(item.leader_node),
            port=item.port,
            deadline=_or_never(item.deadline),
            promised_end=_or_never(item.promised_end),
            unstarted=0,
            admitted_tasks=range(item.first_task, item.last_task + 1),
            books=books_of(state, job, queue),
            counts=item.counts,
            live=dict.fromkeys(job.shape.groups, 0),
            resized=item.resized,
            grows_from=item.grows_from,
            succeeded=item.succeeded,
            stop=item.stop or item.preempt,
        )
        job.killed_at = _or_never(item.killed_at)
        job.end = min(attempt.deadline, job.killed_at)
        shrinks = {each.id: Leaving(job, -each.id, each.end, each.killed_at) for each in item.shrinks or ()}
        attempt.leaving = dict.fromkeys(shrinks.values())
        held: dict[Holding, list[Task]] = {}
        for each in item.tasks:
            node, leaving = state.nodes[each.node], None if each.shrink is None else shrinks[each.shrink]
            group = job.shape.groups[each.group]
            room = room_of(group, node, each.devices)
            task = Task(each.id, job, group, each.rank, node, each.devices, room, each.started, leaving)
            state.tasks[task.id] = attempt.tasks[task.id] = task
            use_devices(task, 1)
            attempt.live[each.group] += leaving is None
            attempt.unstarted += not task.started and task.id in attempt.admitted_tasks
            held.setdefault(leaving or job, []).append(task)
        for holding, tasks in held.items():
            charge(state, holding, tasks, 1)

    def _leader_node(self, name: str | None) -> Node:
        if name is None:
            return Node(facts.NodeSet(node="", resources={}, labels={}, taints=[]))
        return self._state.nodes.get(name) or self._state.absent_nodes[name]


def _or_never(time: int | None) -> int:
    return NEVER if time is None else time
