"""For an autoscaler: the whole gangs that more nodes would let start, and how many nodes of each kind that takes."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any

from moorage_engine.decide import Engine
from moorage_engine.state import Job
from moorage_schemas import limits
from moorage_schemas.values import Number, written
from moorage_views.answers import Answers
from moorage_views.copies import and_undo, on_a_copy
from moorage_views.demand.counting import nodes_for_the_largest, nodes_to_add
from moorage_views.demand.domains import in_a_new_domain
from moorage_views.demand.gangs import gangs_in_want_of_nodes
from moorage_views.demand.kinds import Kind, parse_kind, present_kinds
from moorage_views.demand.starting import candidates
from moorage_views.errors import BadQuestion
from moorage_views.rehearsal import settled
from moorage_views.view import View

Row = dict[str, Any]


async def demand(answers: Answers, at: str | None = None, node: str | None = None, most: int | None = None) -> Row:
    if most is not None and not 1 <= most <= limits.NODES:
        raise BadQuestion(f"most: it must be from 1 to {limits.NODES:,}")
    kind = None if node is None else parse_kind(node)
    return await on_a_copy(answers, at, partial(demand_in, given=kind, most=most))


def demand_in(view: View, given: Kind | None = None, most: int | None = None) -> Row:
    """It changes the state."""
    engine = settled(view.state)
    among = candidates(engine.index)
    found = and_undo(partial(gangs_in_want_of_nodes, engine, among))
    gangs = [among[uid] for uid in found["uids"]]
    kinds = [given] if given else present_kinds(engine.index)
    tried = in_a_new_domain(engine.index, kinds[: limits.DEMAND_KINDS])
    resources: Counter[str] = Counter()
    for job in gangs:
        resources.update(_least(job))
    return {
        "step": view.step,
        "time": written(view.time),
        "gangs": list(map(_gang, gangs)),
        "more_gangs": found["more"],
        "resources": _written(resources),
        "kinds": [_kind(engine, among, gangs, kind, most) for kind in tried],
        "more_kinds": len(kinds) > limits.DEMAND_KINDS,
    }


def _kind(engine: Engine, among: dict[int, Job], gangs: list[Job], kind: Kind, most: int | None) -> Row:
    # Or a gang that is larger than the default would never be asked for.
    most = most or max(limits.DEMAND_NODES, nodes_for_the_largest({job.shape for job in gangs}, kind))
    count = nodes_to_add(engine, among, kind, most)
    return {
        "kind": str(kind),
        "resources": _written(kind.resources),
        "labels": kind.labels,
        "taints": kind.taints,
        "flavor": kind.flavor,
        "whole_gpus": kind.whole_gpus,
        "domain": kind.domain,
        "own_labels": kind.own_labels,
        "present": len(kind.present),
        "like": min(kind.present, default=None),
        "add": count.nodes,
        "starts": [among[uid].name for uid in count.uids],
        "more": count.more,
    }


def _gang(job: Job) -> Row:
    return {
        "job": job.name,
        "uid": job.uid,
        "queue": job.queue,
        "user": job.user,
        "counts": job.shape.min_counts,
        "resources": _written(_least(job)),
    }


def _least(job: Job) -> Counter[str]:
    amounts: Counter[str] = Counter()
    for group in job.shape.groups.values():
        amounts.update({name: amount * group.min_count for name, amount in group.resources.items() if amount})
    return amounts


def _written(amounts: Mapping[str, int]) -> dict[str, Number]:
    return {name: written(amount) for name, amount in sorted(amounts.items())}
