"""Who holds what on each node. The map is lists and not objects, since it has an entry for every job on every node."""

import re
from collections import Counter
from itertools import groupby
from typing import Any

from moorage_engine.state import Job, Node, Phase, Task
from moorage_engine.vectors import DEVICE
from moorage_schemas import limits
from moorage_schemas.values import shown, written
from moorage_views.dashboard.search import Search, searchable
from moorage_views.dashboard.tasks import phase_of, size_of
from moorage_views.errors import NotFound
from moorage_views.hardware import bad_devices, part_of
from moorage_views.listings import Row, node_row, state_of
from moorage_views.view import View

_PHASES = {Phase.RUNNING: 0, Phase.STARTING: 1, Phase.STOPPING: 2}
_DIGITS = re.compile(r"[0-9]+")


def node_map(view: View, resource: str, search: Search) -> Row:
    """A job is `[name, uid, queue]`, and a node `[name, state, resource, size, held, reserved, flavor, bad]`.

    `held` has `[job, phase, amount]`, or for GPUs `[job, phase, devices, the part of each]`, and `reserved` has jobs.
    Jobs and queues are given by their place in the answer's own lists. A domain is `[its label for each of the levels,
    its number of nodes]`, and the nodes are in their order. A resource like `gpu@a100` leaves other flavors out.
    """
    resource, _, flavor = resource.partition("@")
    nodes = [node for node in view.state.nodes.values() if not flavor or node.spec.flavor == flavor]
    nodes = [node for node in nodes if not search or _matches(node, search)]
    levels = view.state.policy.topology_levels
    paths = {node: tuple([node.spec.labels.get(label) for label in levels]) for node in nodes}
    ranks = {path: [(value is None, _natural(value or ""), value) for value in path] for path in set(paths.values())}
    nodes.sort(key=lambda node: (ranks[paths[node]], _natural(node.name)))
    jobs: dict[Job, int] = {}
    rows = [_row(node, main_resource(node.spec.resources, resource), jobs) for node in nodes]
    queues = {name: place for place, name in enumerate(dict.fromkeys(job.queue for job in jobs))}
    return {
        "resource": resource,
        "total": len(view.state.nodes),
        "nodes": rows,
        "levels": levels,
        "domains": [(path, len(list(its))) for path, its in groupby(nodes, paths.get)] if levels else [],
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
            | {"resources": size_of(job, Counter(task.group.name for task in tasks))}
            | {"devices": [(devices, written(part)) for part, devices in _devices_by_part(tasks).items()]}
            for (job, phase), tasks in holders[: limits.DASHBOARD_PAGE]
        ],
        "jobs_left_out": max(len(holders) - limits.DASHBOARD_PAGE, 0),
    }


def main_resource(amounts: dict[str, int], wanted: str = "gpu") -> str:
    """The first that there is any of."""
    return next((name for name in (wanted, "gpu", "cpu", *amounts) if amounts.get(name)), wanted)


def _natural(name: str) -> str:
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), name)


def _matches(node: Node, search: Search) -> bool:
    flavors = [node.spec.flavor] if node.spec.flavor else []
    if not search.accepts(flavors):
        return False
    jobs = {task.job for task in node.tasks.values()} | {reservation.job for reservation in node.reserved}
    marks = [state_of(node), "reserved" if node.reserved else "", *node.spec.taints, *flavors]
    marks += ["bad"] if bad_devices(node) else []
    marks += ["shared"] if any(0 < part_of(task) < DEVICE for task in node.tasks.values()) else []
    text = "\n".join([node.name, *marks, *(job.name for job in jobs)])
    labels = searchable(node.spec.labels)
    return any(search.matches(text, labels, job) for job in (None, *jobs))


def _row(node: Node, resource: str, jobs: dict[Job, int]) -> tuple[Any, ...]:
    held: list[tuple[Any, ...]] = []
    for (job, phase), tasks in _holders(node).items():
        if resource == "gpu":
            for part, devices in _devices_by_part(tasks).items():
                held.append((jobs.setdefault(job, len(jobs)), _PHASES[phase], devices, written(part)))
        elif amount := sum(task.group.resources.get(resource, 0) for task in tasks):
            held.append((jobs.setdefault(job, len(jobs)), _PHASES[phase], written(amount)))
    reserved = [jobs.setdefault(reservation.job, len(jobs)) for reservation in node.reserved]
    size = written(node.spec.resources.get(resource, 0))
    return node.name, state_of(node), resource, size, held, reserved, node.spec.flavor, bad_devices(node)


def _holders(node: Node) -> dict[tuple[Job, Phase], list[Task]]:
    holders: dict[tuple[Job, Phase], list[Task]] = {}
    for task in node.tasks.values():
        holders.setdefault((task.job, phase_of(task)), []).append(task)
    return holders


def _devices_by_part(tasks: list[Task]) -> dict[int, list[int]]:
    """By what these tasks together hold of each."""
    parts: dict[int, int] = {}
    for task in tasks:
        part = part_of(task)
        for device in task.devices or ():
            parts[device] = parts.get(device, 0) + part
    devices: dict[int, list[int]] = {}
    for device, part in sorted(parts.items()):
        devices.setdefault(part, []).append(device)
    return devices
