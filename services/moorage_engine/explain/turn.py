"""A waiting job's place in its queue, and what it has been promised."""

from collections.abc import Iterator
from heapq import merge

from moorage_engine.draining import open_ended
from moorage_engine.explain.findings import Place, Promise, Prospect, Share
from moorage_engine.figures import in_millionths
from moorage_engine.index.line import Line
from moorage_engine.index.whole import Index
from moorage_engine.keeping import has_waited_long_enough
from moorage_engine.quotas import past_share, share
from moorage_engine.state import Job, Queue, State, order_of


def place_of(index: Index, job: Job) -> Place:
    own, orders = order_of(job), [place.order for line in _rivals(index, job) for place in line]
    first = next(in_order(index, job))
    found = Place(
        position=1 + sum([order < own for order in orders]),
        of=len(orders),
        order="required_node" if job.required_node else index.state.queues[job.queue].spec.order,
        first=first.name,
        first_uid=first.uid,
        shortest_first=(backlog := index.places[job].line.backlog).shortest and not (backlog.fifo or backlog.pinned),
    )
    has_first = found.order != "greedy"
    if found.shortest_first and not (has_first and job is first):
        turn = job.time_limit, own
        others = (place for line in _rivals(index, job) for place in line)
        before = [(it.time_limit, it.order) < turn or (has_first and it.job is first) for it in others]
        found.tried_as = 1 + sum(before)
    state = index.state
    if state.policy.usage_half_life and not job.required_node and (shares := _shares(state, job)):
        found.usage_half_life, found.shares = state.policy.usage_half_life, shares
    return found


def in_order(index: Index, job: Job) -> Iterator[Job]:
    """The jobs among which it has its place, itself too."""
    return (place.job for place in merge(*_rivals(index, job)))


def promise_to(index: Index, job: Job, most: int) -> Promise:
    state = index.state
    if own := job.reservation:
        prospect = Prospect.CLAIM if own.claim else Prospect.OPEN_ENDED if own.start_by is None else Prospect.GUARANTEED
        nodes = [node.name for node in own.plan]
        may_be_passed = bool(state.policy.usage_half_life) and not own.claim and not job.required_node
        return Promise(
            prospect=prospect,
            start_by=own.start_by,
            nodes=nodes[:most],
            node_count=len(nodes),
            by_fair_share=may_be_passed,
        )
    if not job.required_node:
        if state.queues[job.queue].spec.order == "greedy":
            return Promise(prospect=Prospect.GREEDY)
        if job is not index.places[job].line.backlog.first():
            return Promise(prospect=Prospect.NOT_FIRST)
    if not has_waited_long_enough(index, job):
        return Promise(prospect=Prospect.TOO_EARLY, reserves_at=job.waiting_since + state.policy.reserve_after)
    plan = open_ended(state, job, index.places[job].line.choices, state.queues[job.queue])
    return Promise(prospect=Prospect.DUE if plan else Prospect.NODES_REQUIRED)


def _shares(state: State, job: Job) -> list[Share]:
    def has_siblings(queue: Queue) -> bool:
        return any(other.parent is queue.parent and other is not queue for other in state.queues.values())

    return [
        Share(
            queue=queue.name,
            share=in_millionths(share(queue, queue.committed - job.claimed, state.total)),
            past_share=in_millionths(past_share(state, queue)),
        )
        for queue in filter(has_siblings, state.queues[job.queue].path)
    ]


def _rivals(index: Index, job: Job) -> list[Line]:
    if job.required_node:
        pinned = (line for backlog in index.backlogs.values() if backlog.pinned for line in backlog.lines.values())
        lines = [line for line in pinned if line.kind.alone and line.kind.alone.required_node == job.required_node]
    else:
        lines = list(index.places[job].line.backlog.lines.values())
    return [line for line in lines if not line.parked]
