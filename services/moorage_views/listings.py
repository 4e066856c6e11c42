"""The jobs, nodes and queues of a state, as JSON values."""

from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from moorage_engine.accounting import NEVER
from moorage_engine.figures import in_millionths
from moorage_engine.index.levels import levels_for
from moorage_engine.quotas import past_share, share
from moorage_engine.shapes import Domain, Shape
from moorage_engine.state import FinishedJob, Job, Node, Phase, Queue, State
from moorage_engine.waiting import why_it_waits
from moorage_schemas.values import Number, written
from moorage_views.hardware import bad_devices, device_use
from moorage_views.view import View

Row = dict[str, Any]


def list_jobs(view: View, finished_too: bool) -> list[Row]:
    """In order of submission."""
    jobs = [*view.state.jobs.values(), *(view.state.finished if finished_too else ())]
    return sorted((job_row(view, job) for job in jobs), key=lambda row: row["uid"])


def job_row(view: View, job: Job | FinishedJob) -> Row:
    return _live_job(view, job) if isinstance(job, Job) else _finished_job(job)


def list_nodes(view: View) -> list[Row]:
    return [node_row(view.state, node) for _, node in sorted(view.state.nodes.items())]


def list_queues(view: View) -> list[Row]:
    """Each queue comes before those below it, and counts their jobs too."""
    state = view.state
    waiting: Counter[Queue] = Counter()
    for job in state.jobs.values():
        if job.phase is Phase.WAITING and job.queue in state.queues:
            waiting.update(state.queues[job.queue].path)
    return [
        settings_of(queue)
        | {
            "owed": _written(queue.quota),
            "usage": _written(state.lanes.amounts(queue.used)),
            "share": in_millionths(share(queue, queue.committed, state.total)) / 10**6,
            "past_share": in_millionths(past_share(state, queue)) / 10**6 if state.policy.usage_half_life else None,
            "waiting": waiting[queue],
            "running": len({holding if isinstance(holding, Job) else holding.job for holding in queue.held}),
        }
        for queue in sorted(state.queues.values(), key=lambda queue: [above.name for above in reversed(queue.path)])
    ]


def settings_of(queue: Queue) -> Row:
    """The fields of the `queue.set` that would leave it as it is."""
    spec = queue.spec
    return {
        "queue": spec.queue,
        "parent": spec.parent,
        "quota": _written(spec.quota),
        "limit": _written(spec.limit),
        "keep": _written(spec.keep),
        "user_limit": _written(spec.user_limit),
        "weight": written(spec.weight),
        "order": spec.order,
        "backfill_order": spec.backfill_order or "queue",
        "preempt": spec.preempt,
        "reclaim": spec.reclaim,
        "min_runtime": written(spec.min_runtime),
        "allow_required_node": spec.allow_required_node,
        "users": spec.users,
        "max_priority": spec.max_priority,
        "default_time_limit": spec.default_time_limit and written(spec.default_time_limit),
        "max_time_limit": spec.max_time_limit and written(spec.max_time_limit),
    }


def _job(job: Job | FinishedJob, **more: Any) -> Row:
    return {
        "job": job.name,
        "uid": job.uid,
        "state": Phase.FINISHED,
        "queue": job.queue,
        "user": job.user,
        "priority": job.priority,
        "counts": {},
        "min_counts": None,
        "full_counts": None,
        "elastic": None,
        "attempts": job.attempts,
        "submitted": written(job.submitted),
        "task_resources": None,
        "flavors_asked": None,
        "topology": None,
        "nodes": [],
        "flavors": {},
        "domain": None,
        "domain_count": None,
        "reason": None,
        "start_by": None,
        "deadline": None,
        "finished": None,
        "outcome": None,
    } | more


def _live_job(view: View, job: Job) -> Row:
    shape = job.shape
    row = _job(job, state=job.phase, counts=shape.counts, min_counts=shape.min_counts, full_counts=shape.counts)
    row["elastic"] = job.elastic
    row |= _request(shape.base)
    if attempt := job.attempt:
        row |= placement_of(view.state, job)
        row["counts"] = attempt.counts
        row["nodes"] = sorted(node.name for node in attempt.nodes)
        row["reason"] = attempt.stop.reason if attempt.stop else None
        row["deadline"] = None if attempt.deadline == NEVER else written(attempt.deadline)
    else:
        row["reason"] = why_it_waits(view.index, job)
        if job.reservation and job.reservation.start_by is not None:
            row["start_by"] = written(job.reservation.start_by)
    return row


@lru_cache(maxsize=1024)
def _request(shape: Shape) -> Row:
    groups, topology = shape.groups.values(), shape.topology
    return {
        "task_resources": {group.name: _written(group.resources) for group in groups},
        "flavors_asked": {group.name: list(group.constraint.flavors) for group in groups if group.constraint.flavors},
        "topology": topology and {"required" if topology.required else "preferred": topology.label},
    }


def placement_of(state: State, job: Job) -> Row:
    """Of a job with tasks. One that only prefers a level has a `domain` while they are all in one."""
    assert job.attempt
    shape = job.shape
    domains: list[Domain] = [shape.domain] if shape.domain else []
    if shape.topology and not domains:
        levels = levels_for(shape.topology, state.policy.topology_levels)
        one_of_each = {levels.path_of(node)[: levels.depth]: node for node in job.attempt.nodes}
        domains = [levels.domain_of(node) for node in one_of_each.values()]
    return {
        "flavors": {group: flavor for group, flavor in shape.flavors.items() if flavor},
        "domain": dict(domains[0]) if len(domains) == 1 else None,
        "domain_count": len(domains) if shape.topology else None,
    }


def _finished_job(job: FinishedJob) -> Row:
    return _job(job, counts=job.counts, reason=job.reason, finished=written(job.finished), outcome=job.outcome)


def node_row(state: State, node: Node) -> Row:
    spec = node.spec
    return {
        "node": node.name,
        "state": state_of(node),
        "cordoned": node.cordon is not None,
        "reason": node.cordon.reason if node.cordon else None,
        "resources": _written(spec.resources),
        "usable": _written(dict.fromkeys(spec.resources, 0) | state.lanes.amounts(node.size)),
        "used": _written(state.lanes.amounts(node.used)),
        "flavor": spec.flavor,
        "devices": [written(amount) for amount in device_use(node)],
        "bad_devices": bad_devices(node),
        "domain": {label: spec.labels.get(label) for label in state.policy.topology_levels},
        "tasks": len(node.tasks),
        "labels": spec.labels,
        "taints": spec.taints,
        "address": spec.address,
        "lease": None if spec.lease is None else written(spec.lease),
        "reserved_for": sorted(reservation.job.name for reservation in node.reserved),
    }


def state_of(node: Node) -> str:
    return ("draining" if node.cordon.drain else "cordoned") if node.cordon else "ready"


def _written(amounts: Mapping[str, int]) -> dict[str, Number]:
    return {name: written(amount) for name, amount in sorted(amounts.items())}
