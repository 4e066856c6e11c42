"""Telling at a glance that a job can neither start nor make room.

A job that may take room from others can be helped by almost any change, so it is tried again in every pass. Nearly all
those tries fail, and these bounds show that without a search. They never rule out what a search would find.
"""

from collections.abc import Sequence
from itertools import chain

from moorage_engine.accounting import NEVER
from moorage_engine.admission import Obstacle, limits_are_ample
from moorage_engine.index.demand import Choice, Part
from moorage_engine.index.exposure import Exposure
from moorage_engine.index.openings import Layer, Reach, taken_of
from moorage_engine.index.tenants import NOBODY, above_minimum
from moorage_engine.index.views import Hope, View, Views
from moorage_engine.index.whole import Index
from moorage_engine.quotas import entitles
from moorage_engine.state import Job, Node, Queue
from moorage_engine.vectors import Ask, Vector, greatest
from moorage_engine.victims import reclaim_allows
from moorage_engine.waking import is_no_richer_than_some, may_take_in_its_queue

# How a job stands at a side.
_OUT_OF_REACH, _POORER, _ENTITLED = range(3)


def obstacle_at_a_glance(index: Index, job: Job, queue: Queue, choices: Sequence[Choice]) -> Obstacle | None:
    """None if it takes a search to tell."""
    own = job.reservation
    if job.required_node or (own and (own.claim or 0 <= own.start <= index.state.time or index.open_ended)):
        return None
    views, now, takes = index.views(), index.state.time, may_take_in_its_queue(index, job, queue)
    inside, reclaims = _reach_in_its_queue(index, job, queue, takes), reclaim_allows(job, queue)
    end, latest = min(now + job.time_limit, NEVER), 0  # With a later end than the latest, it finds no room.
    for choice in choices:
        view = _view_of(index, views, inside, reclaims, queue, choice.shape.least.ask)
        latest, takes = max(latest, _latest_in(view.layers, choice.parts)), takes or len(view.reaches) > 1
        for hope in view.hopes:
            if latest < end and not all(map(Layer.is_empty, hope.below)):
                latest = max(latest, _latest_by_hope(views.exposure, job, queue, choice, view, hope))
    return Obstacle(None, False, latest - now, takes) if latest < end else None


def _latest_in(layers: list[Layer], parts: Sequence[Part]) -> int:
    latest = NEVER
    for part in parts:
        if part.count == 1:
            its = max([layer.openings_for(part).latest for layer in layers])
        else:
            ends = sorted(chain.from_iterable(_ends_by_node(layers, part).values()))
            its = ends[-part.count] if len(ends) >= part.count else 0
        latest = min(latest, its)
    return latest


def _ends_by_node(layers: list[Layer], part: Part) -> dict[Node, list[int]]:
    ends: dict[Node, list[int]] = {}
    for layer in reversed(layers):
        ends.update(layer.openings_for(part).ends)
    return ends


def _latest_by_hope(exposure: Exposure, job: Job, queue: Queue, choice: Choice, view: View, hope: Hope) -> int:
    """No victim is taken only to entitle the job, so those that do so are on the nodes that it would run on."""
    part, side, ask = choice.parts[0], hope.side, choice.shape.least.ask
    if not entitles(side, ask, ask.vector):
        return 0
    if len(choice.parts) > 1 or part.pool.levels or not limits_are_ample(exposure.state, job, queue, choice.shape.full):
        return _latest_in(hope.layers, choice.parts)
    usage, reaches = side.committed + ask.vector, view.reaches[: len(hope.below)]
    ends = _ends_by_node(hope.layers[: len(hope.below)], part)
    reliefs = [(node, _relief_on(exposure, node, side, reaches)) for node in ends]
    if part.group.count == 1:
        return max([ends[node][-1] for node, relief in reliefs if entitles(side, ask, usage - relief)], default=0)
    most = total = 0
    for _, relief in reliefs:
        most, total = greatest(most, relief), total + relief
    is_enough = entitles(side, ask, usage - total) and entitles(side, ask, usage - most * part.group.count)
    return _latest_in(hope.layers, choice.parts) if is_enough else 0


def _relief_on(exposure: Exposure, node: Node, side: Queue, reaches: Sequence[Reach]) -> Vector:
    """The most by which victims on this node could lessen the side's usage."""
    relief = 0
    for stake in exposure.on[node].jobs:
        if (taken := taken_of(stake, reaches)) and stake.job in side.held:
            relief += side.held[stake.job] if taken == stake.whole else above_minimum(stake.job)
    return relief


def _reach_in_its_queue(index: Index, job: Job, queue: Queue, takes: bool) -> Reach:
    """A priority that makes no difference is left out, so that more jobs share a view."""
    tenants, holder = index.tenancy.of.get(queue), index.places[job].line.backlog.holder
    claim_is_lower = tenants and tenants.claims and tenants.claims[0][0] < job.priority
    outranks = job.priority - 1 if claim_is_lower or (holder and holder.priority < job.priority) else NOBODY
    evicts = job.priority - 1 if takes and queue.spec.preempt != "never" else NOBODY
    return Reach(queue, evicts, job.priority if takes else NOBODY, outranks, job.reservation is not None)


def _view_of(index: Index, views: Views, own: Reach, reclaims: int, queue: Queue, ask: Ask) -> View:
    standing = []
    for side in queue.path:
        usage = side.committed + ask.vector
        if side.named and entitles(side, ask, usage):
            standing.append(_ENTITLED)
        else:
            standing.append(_POORER if is_no_richer_than_some(index, side, usage) else _OUT_OF_REACH)
    if (view := views.known.get(key := (own, reclaims, *standing))) is None:
        view = views.known[key] = _new_view(views, own, reclaims, list(zip(queue.path, standing, strict=True)))
    return view


def _new_view(views: Views, own: Reach, reclaims: int, sides: list[tuple[Queue, int]]) -> View:
    def reach_at(side: Queue, standing: int, hopes: bool) -> tuple[Reach, ...]:
        if standing == _OUT_OF_REACH and not hopes:
            return ()
        evicts = reclaims if hopes or standing == _ENTITLED or views.exposure.state.policy.rebalance else NOBODY
        return (Reach(side.parent, evicts, NEVER, NEVER if standing == _ENTITLED else NOBODY),)

    sure = [reach_at(side, standing, False) for side, standing in sides]
    hoped = [reach_at(side, standing, bool(side.named)) for side, standing in sides]
    reaches = own, *chain(*sure)
    view = View(reaches, views.layers_for(reaches), [])
    for level, (side, standing) in enumerate(sides):
        if side.named and standing != _ENTITLED:
            below = own, *chain(*sure[:level])
            view.hopes.append(Hope(side, view.layers[: len(below)], views.layers_for((*below, *chain(*hoped[level:])))))
    return view
