"""The moments inside a step, as plain data.

The journal has only a step's net result, so it does not show which reservations stood when a choice was made, nor the
starts that were withdrawn. This is the only part of the checker that looks into the engine.
"""

from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple
from unittest.mock import patch

from moorage_engine import evicting, facts
from moorage_engine.draft import Draft


class Snapshot(NamedTuple):
    tasks: list  # (id, job, group, rank, node, devices, whether it was told to stop)
    reservations: dict
    displaced: set


@dataclass
class Choice:
    """An admission, a growth or a reservation, whether or not it lasted until the end of the step."""

    before: Snapshot
    decision: facts.Admit | facts.Resize | facts.Reserve


@dataclass
class Clearance:
    before: Snapshot
    job: str
    counts: dict
    flavors: dict
    placement: dict  # {node: {group: tasks}}
    start_by: int
    victims: list  # (job, the task's id or None for the whole job, rule)
    cut_down: list  # the starts that take the place of this step's earlier ones


def snapshot(state):
    return Snapshot(
        [
            (
                t.id,
                t.job.name,
                t.group.name,
                t.rank,
                t.node.name,
                tuple(t.devices or ()),
                bool(t.leaving) or t.job.phase == "stopping",
            )
            for t in state.tasks.values()
        ],
        {job.name: copy(job.reservation.announcement) for job in state.holders},
        {job.name for job in state.jobs.values() if job.displaced},
    )


def usage(state):
    return {name: state.lanes.amounts(queue.used) for name, queue in state.queues.items()}


def unplaceable(index):
    """Only the search for several groups may miss a place on empty nodes."""
    parked = (job for job, place in index.places.items() if place.line.parked == "exceeds_nodes")
    return {job.name for job in parked if len(job.shape.groups) > 1}


@contextmanager
def watching(moments):
    """Appends to the list while an engine decides."""
    start, change_reservation, carry_out = Draft.start, Draft.change_reservation, evicting.carry_out

    def on_start(draft, job, decision, *instead_of):
        moments.append(Choice(snapshot(draft.state), copy(decision)))
        return start(draft, job, decision, *instead_of)

    def on_change(draft, job, change):
        if isinstance(change, facts.Reserve):
            moments.append(Choice(snapshot(draft.state), copy(change)))
        return change_reservation(draft, job, change)

    def on_carry_out(index, draft, job, clearance):
        placement = {}
        for group, nodes in clearance.placement.items():
            for node, count in nodes.items():
                placement.setdefault(node.name, {})[getattr(group, "name", group)] = count
        victims = [(victim.job.name, victim.task and victim.task.id, str(rule)) for victim, rule in clearance.victims]
        size = dict(clearance.size.counts), clearance.size.shape.flavors
        moments.append(Clearance(snapshot(index.state), job.name, *size, placement, clearance.start_by, victims, []))
        first = len(moments)
        carry_out(index, draft, job, clearance)
        moments[first - 1].cut_down = [each.decision for each in moments[first:] if each.decision.type != "reserve"]
        del moments[first:]

    with (
        patch.object(Draft, "start", on_start),
        patch.object(Draft, "change_reservation", on_change),
        patch.object(evicting, "carry_out", on_carry_out),
    ):
        yield
