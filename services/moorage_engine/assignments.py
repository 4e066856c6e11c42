"""The answer to an executor that asks what should run on its node."""

from collections.abc import Iterator

from moorage_engine import facts, sizes
from moorage_engine.state import Phase, State, Task
from moorage_schemas import limits
from moorage_schemas.reasons import Reason


def assignments(state: State, name: str) -> Iterator[facts.Assignments]:
    """Usually one decision, but as many as it takes for each to fit a record."""
    node = state.nodes.get(name)
    part = _empty(name)
    size = 0
    for _, task in sorted(node.tasks.items()) if node else ():
        assignment = None if task.leaving or task.job.phase is Phase.STOPPING else _assignment(task)
        task_size = sizes.of_assignment(assignment) if assignment else sizes.NUMBER
        if size + task_size > limits.DECISION_BYTES:
            part.more = True
            yield part
            part, size = _empty(name), 0
        size += task_size
        if assignment:
            part.tasks.append(assignment)
        else:
            part.stopping.append(task.id)
    yield part


def _empty(name: str) -> facts.Assignments:
    return facts.Assignments(reason=Reason.SYNC_REQUESTED, node=name, tasks=[], stopping=[], more=False)


def _assignment(task: Task) -> facts.Assignment:
    job = task.job
    assert job.attempt
    return facts.Assignment(
        id=task.id,
        group=task.group.name,
        rank=task.rank,
        node=task.node.name,
        devices=task.devices,
        job=job.name,
        uid=job.uid,
        attempt=job.attempts,
        counts=job.attempt.counts,
        resources=task.group.resources,
        run=job.runs[list(job.shape.groups).index(task.group.name)],
        leader=job.attempt.leader,
        port=job.attempt.port,
        grace=job.grace,
    )
