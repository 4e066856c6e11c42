"""From a state, between two steps, to its items. Equal states give equal items."""

from collections.abc import Iterator
from itertools import islice

from moorage_engine import facts
from moorage_engine.accounting import NEVER
from moorage_engine.shapes import Shape
from moorage_engine.snapshot import items
from moorage_engine.state import Attempt, FinishedJob, Job, Node, Queue, State, Task
from moorage_engine.vectors import CORE
from moorage_engine.workload import Workload

_IDS_IN_AN_ITEM = 2000


def capture(state: State) -> Iterator[items.Item]:
    """The items share lists and dicts with the state, so it must not change until they are written."""
    yield items.Cluster(
        seq=state.seq,
        last_uid=state.last_uid,
        last_task=state.last_task,
        last_node=state.last_node,
        resources=state.lanes.names[len(CORE) :],
        reserve_after=state.policy.reserve_after,
        start_timeout=state.policy.start_timeout,
        resize_cooldown=state.policy.resize_cooldown,
        rebalance=state.policy.rebalance or None,
        usage_half_life=state.policy.usage_half_life or None,
        topology_levels=list(state.policy.topology_levels) or None,
        placement=None if state.policy.placement == "pack" else state.policy.placement,
        flavors=state.lanes.flavors or None,
        shares_gpus=state.lanes.shares_gpus or None,
    )
    if state.workload:
        yield from _workload(state.workload)
    yield from map(_node, (*state.nodes.values(), *state.absent_nodes.values()))
    for queue in sorted(state.queues.values(), key=lambda queue: (len(queue.path), queue.name)):
        yield items.Queue(spec=queue.spec, past=_past(state, queue))
    numbers: dict[Shape, int] = {}
    for job in state.jobs.values():
        if job.shape.base not in numbers:
            numbers[job.shape.base] = len(numbers)
            yield _shape(job.shape.base, job.required_node)
    for job in state.jobs.values():
        yield _job(state, job, numbers[job.shape.base])
    for job in sorted(state.holders, key=lambda job: job.uid):
        assert job.reservation
        yield items.Reservation(reserve=job.reservation.announcement)
    yield from map(_finished, state.finished)
    ids = iter(state.ids_by_age)
    while some := list(islice(ids, _IDS_IN_AN_ITEM)):
        yield items.Ids(ids=some)


def _workload(workload: Workload) -> Iterator[items.Item]:
    yield items.Workload(submissions=workload.submissions, due=workload.due)
    for kind in sorted(workload.counts | workload.mix):
        resources, constraint = kind
        yield items.TaskKind(
            resources=dict(resources),
            selector={label: list(values) for label, values in constraint.selector},
            tolerations=list(constraint.tolerations),
            flavors=list(constraint.flavors),
            count=workload.counts.get(kind, 0),
            in_mix=workload.mix.get(kind, 0),
        )


def _past(state: State, queue: Queue) -> dict[str, str] | None:
    sums = queue.past.sums and queue.past.sums_at(state.time, state.policy.usage_half_life)
    return {state.lanes.names[lane]: str(total) for lane, total in sorted(sums.items())} or None


def _node(node: Node) -> items.Node:
    return items.Node(
        spec=node.spec,
        number=node.number,
        present=node.present,
        lapsed=node.lapsed,
        cordon=node.cordon,
        ports=sorted(node.ports),
        bad_devices=sorted(node.bad_devices) or None,
    )


def _shape(shape: Shape, required_node: str | None) -> items.Shape:
    groups = [
        items.Group(
            name=group.name,
            resources=group.resources,
            count=group.count,
            min_count=group.min_count,
            selector={label: list(values) for label, values in group.constraint.selector},
            tolerations=list(group.constraint.tolerations),
            flavors=list(group.constraint.flavors) or None,
        )
        for group in shape.groups.values()
    ]
    return items.Shape(
        groups=groups, required_node=required_node, topology=shape.topology.as_fact() if shape.topology else None
    )


def _job(state: State, job: Job, shape: int) -> items.Job:
    return items.Job(
        job=job.name,
        uid=job.uid,
        queue=job.queue,
        user=job.user,
        shape=shape,
        runs=list(job.runs),
        priority=job.priority,
        held=job.held,
        held_for_error=job.held_for_error,
        time_limit=_unless_never(job.time_limit),
        grace=job.grace,
        retries=job.retries,
        elastic=job.elastic,
        preemptible=job.preemptible,
        submitted=job.submitted,
        waiting_since=job.waiting_since,
        phase=job.phase.value,
        cancelled=job.cancelled,
        displaced=job.displaced,
        attempts=job.attempts,
        failures=job.failures,
        back_offs=job.back_offs,
        attempt=_attempt(state, job, job.attempt) if job.attempt else None,
    )


def _attempt(state: State, job: Job, attempt: Attempt) -> items.Attempt:
    led_from = attempt.leader_node
    is_known = led_from.present or state.absent_nodes.get(led_from.name) is led_from
    return items.Attempt(
        admitted=attempt.admitted,
        first_task=attempt.admitted_tasks.start,
        last_task=attempt.admitted_tasks.stop - 1,
        leader=attempt.leader,
        leader_node=led_from.name if is_known else None,
        port=attempt.port,
        counts=attempt.counts,
        resized=attempt.resized,
        grows_from=attempt.grows_from,
        succeeded=attempt.succeeded,
        deadline=_unless_never(attempt.deadline),
        promised_end=_unless_never(attempt.promised_end),
        killed_at=_unless_never(job.killed_at),
        tasks=[_task(task) for task in attempt.tasks.values()],
        shrinks=[items.Shrink(id=-each.uid, end=each.end, killed_at=each.killed_at) for each in attempt.leaving]
        or None,
        stop=attempt.stop if isinstance(attempt.stop, facts.Stop) else None,
        preempt=attempt.stop if isinstance(attempt.stop, facts.Preempt) else None,
        flavors={name: flavor for name, flavor in job.shape.flavors.items() if flavor} or None,
        domain=dict(job.shape.domain) or None,
    )


def _task(task: Task) -> items.Task:
    return items.Task(
        id=task.id,
        group=task.group.name,
        rank=task.rank,
        node=task.node.name,
        devices=task.devices,
        started=task.started,
        shrink=-task.leaving.uid if task.leaving else None,
    )


def _finished(job: FinishedJob) -> items.Finished:
    fields = job._asdict()
    return items.Finished(job=fields.pop("name"), **fields)


def _unless_never(time: int) -> int | None:
    return None if time == NEVER else time
