"""Facts that start and end tasks."""

from collections.abc import Iterable

from moorage_engine import facts
from moorage_engine.accounting import NEVER, Ledger
from moorage_engine.apply import reservations
from moorage_engine.state import Attempt, Job, Node, Phase, State, Task
from moorage_engine.vectors import Vector
from moorage_schemas.reasons import Reason


def admit(state: State, decision: facts.Admit) -> None:
    job = state.jobs[decision.job]
    job.enter(Phase.STARTING)
    reservations.drop(state, job)
    job.attempts = decision.attempt
    job.end = deadline = NEVER if decision.deadline is None else decision.deadline
    late = decision.late_since is not None and decision.deadline is not None
    job.attempt = attempt = Attempt(
        admitted=state.time,
        queue=state.queues[job.queue],
        leader=decision.leader,
        leader_node=state.nodes[decision.start[0].node],
        port=decision.port,
        deadline=deadline,
        promised_end=deadline - (state.time - (decision.late_since or 0) if late else 0),
        unstarted=len(decision.start),
    )
    attempt.leader_node.ports.add(decision.port)
    taken: dict[Node, Vector] = {}
    for start in decision.start:
        node, group = state.nodes[start.node], job.shape.groups[start.group]
        task = Task(start.id, job, group, start.rank, node, start.devices)
        state.tasks[task.id] = attempt.tasks[task.id] = node.tasks[task.id] = task
        taken[node] = taken.get(node, 0) + group.ask.vector
        if task.devices:
            node.devices.update(task.devices)
    state.last_task = decision.start[-1].id
    attempt.nodes = dict.fromkeys(taken)
    for ledger, vector in _with_queues(taken, attempt):
        ledger.charge(job, vector)
        state.changes.losses[ledger] = None
    state.changes.jobs[job] = None


def started(state: State, event: facts.TasksStarted) -> None:
    for task_id in event.tasks:
        task = state.tasks.get(task_id)
        if task and not task.started and task.job.attempt:
            task.started = True
            task.job.attempt.unstarted -= 1


def ended(state: State, event: facts.TasksEnded) -> None:
    release(state, event.tasks)


def release(state: State, task_ids: Iterable[int]) -> None:
    freed: dict[Job, dict[Node, Vector]] = {}
    for task_id in task_ids:
        task = state.tasks.pop(task_id, None)
        if task and (attempt := task.job.attempt):
            del attempt.tasks[task_id], task.node.tasks[task_id]
            attempt.unstarted -= not task.started
            if task.devices:
                task.node.devices.difference_update(task.devices)
            by_node = freed.setdefault(task.job, {})
            by_node[task.node] = by_node.get(task.node, 0) + task.group.ask.vector
    for job, by_node in freed.items():
        assert job.attempt
        for ledger, vector in _with_queues(by_node, job.attempt):
            ledger.charge(job, -vector)
            state.changes.gains[ledger] = None
        for node in by_node:
            if job not in node.held:
                del job.attempt.nodes[node]
        _wait_again_if_due(state, job, job.attempt)


def stop(state: State, decision: facts.Stop) -> None:
    job = state.jobs[decision.job]
    assert job.attempt
    job.enter(Phase.STOPPING)
    job.failures += decision.reason == Reason.TASK_FAILED
    job.back_offs += decision.retry_at is not None
    job.attempt.stop = decision
    job.attempt.killed_at = state.time + decision.grace
    set_end(state, job, job.attempt)
    state.changes.jobs[job] = None
    _wait_again_if_due(state, job, job.attempt)


def set_end(state: State, job: Job, attempt: Attempt) -> None:
    ledgers: list[Ledger] = [*attempt.nodes, *attempt.queue.path] if attempt.tasks else []
    holdings = [(ledger, ledger.held[job]) for ledger in ledgers]
    for ledger, vector in holdings:
        ledger.charge(job, -vector)
    job.end = min(attempt.deadline, attempt.killed_at)
    for ledger, vector in holdings:
        ledger.charge(job, vector)
        state.changes.losses[ledger] = state.changes.gains[ledger] = None


def close_attempt(job: Job, attempt: Attempt) -> None:
    assert not attempt.tasks, f"{job.name} still has tasks"
    attempt.leader_node.ports.discard(attempt.port)
    job.attempt = None
    job.end = NEVER


def _wait_again_if_due(state: State, job: Job, attempt: Attempt) -> None:
    if not attempt.tasks and attempt.stop and attempt.stop.requeue and not job.cancelled:
        job.enter(Phase.WAITING)
        job.waiting_since = max(state.time, attempt.stop.retry_at or 0)
        close_attempt(job, attempt)
        state.changes.jobs[job] = None


def _with_queues(by_node: dict[Node, Vector], attempt: Attempt) -> list[tuple[Ledger, Vector]]:
    total = sum(by_node.values())
    return [*by_node.items(), *[(queue, total) for queue in attempt.queue.path]]
