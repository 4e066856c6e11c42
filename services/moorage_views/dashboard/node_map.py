"""Who holds what on each node. The map is lists and not objects, since it has an entry for every job on every node."""

import re
from collections import Counter
from typing import Any

from moorage_engine.state import Job, Node, Phase, Task
from moorage_schemas import limits
from moorage_schemas.values import shown, written
from moorage_views.dashboard.search import Search, searchable
from moorage_views.dashboard.tasks import phase_of, size_of
from moorage_views.errors import NotFound
from moorage_views.listings import Row, node_row, state_of
from moorage_views.view import View

_PHASES = {Phase.RUNNING: 0, Phase.STARTING: 1, Phase.STOPPING: 2}
_DIGITS = re.compile(r"[0-9]+")


def node_map(view: View, resource: str, search: Search) -> Row:
    """A job is `[name, uid, queue]`, and a node `[name, state, resource, size, held, reserved]`.

    `held` has `[job, phase, part]`, where the part is a list of GPUs or else an amount, and `reserved` has jobs. Jobs
    and queues are given by their place in the answer's own lists.
    """
    nodes = [node for node in view.state.nodes.values() if not search or _matches(node, search)]
    nodes.sort(key=lambda node: _DIGITS.sub(lambda digits: digits[0].zfill(20), node.name))
    jobs: dict[Job, int] = {}
    rows = [_row(node, main_resource(node.spec.resources, resource), jobs) for node in nodes]
    queues = {name: place for place, name in enumerate(dict.fromkeys(job.queue for job in jobs))}
    return {
        "resource": resource,
        "total": len(view.state.nodes),
        "nodes": rows,
        "jobs": [(job.name, job.uid, queues[job.queue]) for job in jobs],
        "queues": list(queues),
    }


def node_details(view: View, name: str) -> Row:
    node = view.state.nodes.get(name)
    if node is None:
        raise NotFound(f"there is no node {shown(name)} at this moment")
    holders = list(_holders(node).items())
    return node_row(view.state, node) | {
        "reserved": [{"job": one.job.name, "uid": one.job.uid} for one in list(node.reserved)[: limits.DASHBOARD_PAGE]],
        "jobs": [
            {"job": job.name, "uid": job.uid, "queue": job.queue, "state": phase, "tasks": len(tasks)}
            | {"resources": size_of(job, Counter(task.group.name for task in tasks)), "devices": _devices(tasks)}
            for (job, phase), tasks in holders[: limits.DASHBOARD_PAGE]
        ],
        "jobs_left_out": max(len(holders) - limits.DASHBOARD_PAGE, 0),
    }


def main_resource(amounts: dict[str, int], wanted: str = "gpu") -> str:
    """The first that there is any of."""
    return next((name for name in (wanted, "gpu", "cpu", *amounts) if amounts.get(name)), wanted)


def _matches(node: Node, search: Search) -> bool:
    jobs = {task.job for task in node.tasks.values()} | {reservation.job for reservation in node.reserved}
    marks = [state_of(node), "reserved" if node.reserved else "", *node.spec.taints]
    text = "\n".join([node.name, *marks, *(job.name for job in jobs)])
    labels = searchable(node.spec.labels)
    return any(search.matches(text, labels, job) for job in (None, *jobs))


def _row(node: Node, resource: str, jobs: dict[Job, int]) -> tuple[Any, ...]:
    held = []
    for (job, phase), tasks in _holders(node).items():
        part = _devices(tasks) if resource == "gpu" else written(sum(t.group.resources.get(resource, 0) for t in tasks))
        if part:
            held.append((jobs.setdefault(job, len(jobs)), _PHASES[phase], part))
    reserved = [jobs.setdefault(reservation.job, len(jobs)) for reservation in node.reserved]
    return node.name, state_of(node), resource, written(node.spec.resources.get(resource, 0)), held, reserved


def _holders(node: Node) -> dict[tuple[Job, Phase], list[Task]]:
    holders: dict[tuple[Job, Phase], list[Task]] = {}
    for task in node.tasks.values():
        holders.setdefault((task.job, phase_of(task)), []).append(task)
    return holders


def _devices(tasks: list[Task]) -> list[int]:
    return [device for task in tasks for device in task.devices or ()]
