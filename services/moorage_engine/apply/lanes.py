"""Facts that bring something new to count: a resource, a flavor, a resource on a flavor, or parts of a GPU."""

from collections.abc import Iterable, Sequence

from moorage_engine import facts
from moorage_engine.apply import nodes, queues, reservations
from moorage_engine.apply.recounting import recounted
from moorage_engine.state import State
from moorage_engine.vectors import DEVICE


def for_node(state: State, event: facts.NodeSet) -> None:
    lanes = state.lanes
    names, is_new = sorted(lanes.unknown(event.resources)), bool(event.flavor) and event.flavor not in lanes.flavors
    if is_new or (names and lanes.shares_gpus):  # The lanes of devices come after all others, so they move.
        _change(state, names, flavors=[event.flavor] if is_new and event.flavor else [])
    elif names:
        _add(state, names, known_too=False)
    nodes.describe(state, event)


def for_queue(state: State, event: facts.QueueSet) -> None:
    if names := new_flavored_names(state, event):
        _change(state, names)
    queues.describe(state, event)


def for_job(state: State, event: facts.JobSubmitted) -> None:
    for group in event.groups:
        if group.resources.get("gpu", 0) % DEVICE and not state.lanes.shares_gpus:
            _change(state, [], shares_gpus=True)


def new_flavored_names(state: State, event: facts.QueueSet) -> list[str]:
    names = {*event.quota, *event.limit, *event.keep, *event.user_limit}
    return sorted(name for name in names if "@" in name and name not in state.lanes)


def _change(state: State, names: Sequence[str], flavors: Iterable[str] = (), shares_gpus: bool = False) -> None:
    with recounted(state, state.jobs.values()):
        state.lanes.flavors += flavors
        state.lanes.shares_gpus |= shares_gpus
        _add(state, names, known_too=True)
    for holder in list(state.holders):
        reservations.enter_again(state, holder)


def _add(state: State, names: Sequence[str], known_too: bool) -> None:
    for name in names:
        state.lanes.add(name)
    state.shapes.measure(known_too)
    for node in state.nodes.values() if known_too else ():
        nodes.measure(state, node)
    for queue in state.queues.values():
        queues.measure(state, queue)
    queues.measure_cluster(state)
    state.changes.layout = True
