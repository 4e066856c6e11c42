"""The words for where a running job is: its flavors, its domains and the devices that it shares."""

from moorage_engine.index.levels import levels_for
from moorage_engine.state import Attempt, Job, State
from moorage_engine.vectors import DEVICE
from moorage_views.explaining.hardware import devices_of, of_a_place, of_domain, on_flavors


def of_its_place(job: Job, attempt: Attempt) -> str:
    """What follows its nodes."""
    in_part = [task for task in attempt.tasks.values() if task.group.resources.get("gpu", 0) % DEVICE]
    shared = devices_of((task.node.name, task.devices) for task in in_part if not task.leaving)
    flavors = job.shape.flavors
    return of_a_place(flavors if any(flavors.values()) else None, dict(job.shape.domain), shared)


def of_its_preference(state: State, job: Job, attempt: Attempt) -> list[str]:
    topology = job.shape.topology
    if not topology or topology.required:
        return []
    levels, label = levels_for(topology, state.policy.topology_levels), topology.label
    nodes = (task.node for task in attempt.tasks.values() if not task.leaving)
    domains = {levels.path_of(node)[: levels.depth]: node for node in nodes}
    if len(domains) > 1:
        return [f"It prefers one {label}, and is spread over {len(domains):,}: a preference never makes a job wait."]
    inside = [levels.domain_of(node) for node in domains.values() if label in node.spec.labels]
    return [f"It prefers one {label}, and is all in {of_domain(dict(domain))}." for domain in inside]


def of_its_bounds(job: Job, group: str) -> list[str]:
    """For growth."""
    flavor, domain = job.shape.groups[group].flavor, dict(job.shape.domain)
    bounds = [on_flavors({group: flavor})] if flavor is not None else []
    bounds += [f"in {of_domain(domain)}"] if domain else []
    return [f"It grows only where it runs: {', '.join(bounds)}."] if bounds else []
