"""Facts that start and end tasks."""

from collections.abc import Iterable, Sequence

from moorage_engine import facts
from moorage_engine.accounting import NEVER, Ledger
from moorage_engine.apply import history, reservations
from moorage_engine.devices import DeviceAsk
from moorage_engine.limiting import books_of
from moorage_engine.shapes import Group
from moorage_engine.state import Attempt, Holding, Job, Leaving, Node, Phase, State, Task
from moorage_engine.vectors import GPU, Vector, vector_of
from moorage_schemas.reasons import Reason


def admit(state: State, decision: facts.Admit) -> None:
    job = state.jobs[decision.job]
    job.enter(Phase.STARTING)
    if job.reservation:
        reservations.drop(state, job)
    job.shape = job.shape.running_on(decision.flavors, tuple(decision.domain.items()) if decision.domain else ())
    job.attempts = decision.attempt
    job.displaced = False
    job.end = deadline = NEVER if decision.deadline is None else decision.deadline
    late = decision.late_since is not None and decision.deadline is not None
    promised_end = deadline - (state.time - (decision.late_since or 0)) if late else deadline
    queue, starts = state.queues[job.queue], decision.start
    admitted = resized = state.time
    leader_node, admitted_tasks = state.nodes[starts[0].node], range(starts[0].id, starts[-1].id + 1)
    unstarted, live = len(starts), dict.fromkeys(job.shape.groups, 0)
    job.attempt = attempt = Attempt(  # By position, which takes half the time.
        admitted,
        queue,
        decision.leader,
        leader_node,
        decision.port,
        deadline,
        promised_end,
        unstarted,
        admitted_tasks,
        books_of(state, job, queue),
        decision.counts,
        live,
        resized,
    )
    leader_node.ports.add(decision.port)
    _start(state, job, attempt, starts)


def resize(state: State, decision: facts.Resize) -> None:
    job = state.jobs[decision.job]
    attempt = job.attempt
    assert attempt
    assert job.runs_on, f"{job.name} is {job.phase}"
    attempt.counts, attempt.resized = decision.counts, state.time
    if decision.retry_at is not None:
        job.back_offs += 1
        attempt.grows_from = decision.retry_at
    if decision.start:
        first = decision.start[0]
        if first.rank == 0 and first.group == next(iter(job.shape.groups)):
            assert decision.leader is not None
            assert decision.port is not None
            lead(attempt, decision.leader, state.nodes[first.node], decision.port)
        _start(state, job, attempt, decision.start)
    if tasks := [attempt.tasks[stop.id] for stop in decision.stop or () if stop.id in attempt.tasks]:
        _shrink(state, job, attempt, tasks, decision.grace)
    state.changes.jobs[job] = None


def lead(attempt: Attempt, leader: str, node: Node, port: int) -> None:
    attempt.leader_node.ports.discard(attempt.port)
    attempt.leader, attempt.leader_node, attempt.port = leader, node, port
    node.ports.add(port)


def started(state: State, event: facts.TasksStarted) -> None:
    for task_id in event.tasks:
        if (task := state.tasks.get(task_id)) and task.job.attempt:
            _await_no_longer(task, task.job.attempt)


def ended(state: State, event: facts.TasksEnded) -> None:
    release(state, event.tasks, event.outcome == "succeeded")


def release(state: State, task_ids: Iterable[int], succeeded: bool = False) -> None:
    freed: dict[Holding, list[Task]] = {}
    for task_id in task_ids:
        task = state.tasks.pop(task_id, None)
        if task and (attempt := task.job.attempt):
            del attempt.tasks[task_id], task.node.tasks[task_id]
            _await_no_longer(task, attempt)
            if task.devices:
                use_devices(task, -1)
            if not task.leaving:
                attempt.live[task.group.name] -= 1
                attempt.succeeded |= succeeded
            freed.setdefault(task.leaving or task.job, []).append(task)
    for holding, tasks in freed.items():
        charge(state, holding, tasks, -1)
    for job in {tasks[0].job: None for tasks in freed.values()}:
        assert job.attempt
        if job.elastic:
            state.changes.jobs[job] = None
        _wait_again_if_due(state, job, job.attempt)


def stop(state: State, decision: facts.Stop | facts.Preempt) -> None:
    job = state.jobs[decision.job]
    assert job.attempt
    job.enter(Phase.STOPPING)
    job.failures += decision.reason == Reason.TASK_FAILED
    job.back_offs += decision.retry_at is not None
    job.displaced = decision.reason in (Reason.RECLAIM, Reason.REBALANCE)
    job.attempt.stop = decision
    set_end(state, job, job.attempt, state.time + decision.grace)
    state.changes.jobs[job] = None
    _wait_again_if_due(state, job, job.attempt)


def set_end(state: State, job: Job, attempt: Attempt, killed_at: int = NEVER) -> None:
    ledgers: list[Ledger] = [*attempt.nodes, *attempt.books] if attempt.nodes else []
    holdings = [(ledger, ledger.held[job]) for ledger in ledgers]
    for ledger, vector in holdings:
        ledger.charge(job, -vector)
    job.end, job.killed_at = min(attempt.deadline, killed_at), killed_at
    for ledger, vector in holdings:
        ledger.charge(job, vector)
        state.changes.losses[ledger] = state.changes.gains[ledger] = None


def close_attempt(job: Job, attempt: Attempt) -> None:
    assert not attempt.tasks, f"{job.name} still has tasks"
    attempt.leader_node.ports.discard(attempt.port)
    job.attempt, job.shape = None, job.shape.base
    job.end = job.killed_at = NEVER


def _start(state: State, job: Job, attempt: Attempt, starts: Sequence[facts.TaskStart]) -> None:
    tasks = []
    for start in starts:
        node, group = state.nodes[start.node], job.shape.groups[start.group]
        room = room_of(group, node, start.devices) if start.devices else group.ask.vector
        task = Task(start.id, job, group, start.rank, node, start.devices, room)
        state.tasks[task.id] = attempt.tasks[task.id] = node.tasks[task.id] = task
        attempt.live[start.group] += 1
        tasks.append(task)
        if task.devices:
            use_devices(task, 1)
    state.last_task = starts[-1].id
    charge(state, job, tasks, 1)
    state.changes.jobs[job] = None


def room_of(group: Group, node: Node, devices: Sequence[int] | None) -> Vector:
    """What a task holds on its node. A bad device is no part of the node's size, so nothing on it is held."""
    ask = group.ask
    if not devices or not (node.bad_devices or isinstance(ask, DeviceAsk)):
        return ask.vector
    good = [device for device in devices if device not in node.bad_devices]
    on_bad_ones = group.resources["gpu"] // len(devices) * (len(devices) - len(good))
    return ask.vector - vector_of([(GPU, on_bad_ones)]) + (ask.on(good) if isinstance(ask, DeviceAsk) else 0)


def use_devices(task: Task, sign: int) -> None:
    in_use = task.node.devices
    for device in task.devices or ():
        if tasks := in_use.pop(device, 0) + sign:
            in_use[device] = tasks


def _shrink(state: State, job: Job, attempt: Attempt, tasks: list[Task], grace: int) -> None:
    leaving = Leaving(job, -tasks[0].id, min(job.end, state.time + grace), state.time + grace)
    for task in tasks:
        assert not task.leaving, f"task {task.id} was told to stop before"
        task.leaving = leaving
        attempt.live[task.group.name] -= 1
        _await_no_longer(task, attempt)
    attempt.leaving[leaving] = None
    charge(state, job, tasks, -1)
    charge(state, leaving, tasks, 1)


def charge(state: State, holding: Holding, tasks: list[Task], sign: int) -> None:
    attempt = tasks[0].job.attempt
    assert attempt
    changed = state.changes.losses if sign > 0 else state.changes.gains
    nodes = holding.nodes if isinstance(holding, Leaving) else attempt.nodes
    by_node: dict[Node, Vector] = {}
    total = 0
    for task in tasks:
        by_node[task.node] = by_node.get(task.node, 0) + task.room
        total += task.group.counted.vector
    for node, vector in by_node.items():
        node.charge(holding, sign * vector)
        changed[node] = nodes[node] = None
        if holding not in node.held:
            del nodes[node]
    total *= sign
    for ledger in attempt.books:
        ledger.charge(holding, total)
        changed[ledger] = None
    if state.policy.usage_half_life:
        history.note_usage(state, attempt.queue.path)
    if isinstance(holding, Leaving):
        state.changes.leaving[holding] = None
        if not nodes:
            del attempt.leaving[holding]


def _await_no_longer(task: Task, attempt: Attempt) -> None:
    if not task.started:
        task.started = True
        attempt.unstarted -= task.id in attempt.admitted_tasks


def _wait_again_if_due(state: State, job: Job, attempt: Attempt) -> None:
    if not attempt.tasks and attempt.stop and attempt.stop.requeue and not job.cancelled:
        job.enter(Phase.WAITING)
        job.waiting_since = max(state.time, attempt.stop.retry_at or 0)
        close_attempt(job, attempt)
        state.changes.jobs[job] = None
