"""The flavors on which a waiting job is explained, and its reason on each."""

from collections.abc import Iterable
from functools import cache

from moorage_engine.index.demand import Choice
from moorage_engine.index.whole import Index
from moorage_engine.parking import reason_on
from moorage_engine.shapes import NO_FLAVOR
from moorage_engine.state import Job, Node
from moorage_engine.waiting import why_it_waits_on
from moorage_schemas.reasons import Reason


def worth_telling(index: Index, job: Job) -> list[Choice]:
    """The best first. A group that names no flavor is tried on all, but those that lack its resources tell nothing."""
    choices, nodes = index.places[job].line.demand.choices, index.state.nodes
    if len(choices) == 1:
        return choices

    @cache
    def flavors_of(name: str) -> Iterable[str]:
        group, own = job.shape.groups[name], nodes.get(job.required_node or "")
        asked = [resource for resource, amount in group.resources.items() if amount]
        return group.constraint.flavors or flavors_with([own] if own else nodes.values(), asked)

    return [one for one in choices if all(flavor in flavors_of(name) for name, flavor in one.shape.flavors.items())]


def flavors_with(nodes: Iterable[Node], resources: list[str]) -> list[str]:
    """Of those nodes that have some of each resource."""
    having = (node.spec for node in nodes if all(map(node.spec.resources.get, resources)))
    return sorted({spec.flavor or NO_FLAVOR for spec in having})


def reason_for(choice: Choice, index: Index, job: Job) -> Reason:
    """For a job whose queue takes it."""
    state, line = index.state, index.places[job].line
    if choice not in line.choices and (parked := reason_on(choice, state, state.queues[job.queue], line)):
        return parked
    return why_it_waits_on(choice, index, job)
