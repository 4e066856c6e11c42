"""Who holds the room that a job lacks."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest

from moorage_engine.accounting import NEVER, Ledger
from moorage_engine.devices import DeviceAsk, device_ask_for
from moorage_engine.explain.census import Census
from moorage_engine.explain.findings import Findings, Holder, Holders, Protection
from moorage_engine.explain.listing import amounts, names_of, note
from moorage_engine.explain.protection import Judge, Verdict
from moorage_engine.facts import Preempt
from moorage_engine.state import Holding, Job, Node, State
from moorage_engine.vectors import (
    GPU,
    LaneSet,
    Vector,
    amount_in,
    amounts_from,
    ask_for,
    greatest,
    least,
    vector_of,
    where,
)
from moorage_schemas.reasons import Reason

Held = dict[Holding, Vector]  # the most telling first


def under_limits(lacking: Iterable[tuple[Ledger, LaneSet]]) -> Held:
    """Those that hold the most come first."""
    held: Held = {}
    for ledger, lanes in lacking:
        for holding, part in _parts_of(ledger, lanes):
            held[holding] = greatest(held[holding], part) if holding in held else part
    return dict(sorted(held.items(), key=lambda entry: (-entry[1], entry[0].uid)))


def on_nodes(state: State, groups: Sequence[Census], job: Job) -> Held:
    """Those in the roomiest domain come first, and then those on the nodes nearest to holding one more task."""
    wanted: dict[Node, Vector] = {}
    distance: dict[Node, tuple[int, int]] = {}
    lack_devices: set[Node] = set()
    for group, nodes, usable in groups:
        ask = group.ask
        for node, domain in usable.items():
            tasks = ask.times(node.size - node.held.get(job, 0), nodes.tasks)
            wanted[node] = wanted.get(node, 0) + ask.vector * tasks
            one_more = domain, ask.shortfall(node.free, ask.times(node.free, nodes.tasks) + 1)
            distance[node] = min(one_more, distance.get(node, one_more))
            if isinstance(ask, DeviceAsk) and (nodes.together or _on_devices(ask, node, tasks) < tasks):
                lack_devices.add(node)
    gpus = state.lanes.set_of(["gpu"])

    def lacking(node: Node) -> LaneSet:
        return ask_for(least(wanted[node], node.size)).lacking(node.free) | (gpus if node in lack_devices else 0)

    nearest = sorted(wanted, key=lambda node: (distance[node], len(node.held), node.number))
    return added_up(state, ((node, lacking(node)) for node in nearest))


def added_up(state: State, lacking: Iterable[tuple[Node, LaneSet]]) -> Held:
    held: Held = {}
    for node, lanes in lacking:
        parts = [(holding, _as_resources(state, part)) for holding, part in _parts_of(node, lanes)]
        for holding, part in sorted(parts, key=lambda entry: (-entry[1], entry[0].uid)):
            held[holding] = held.get(holding, 0) + part
    return held


def report(findings: Findings, state: State, held: Held, judge: Judge | None, most: int) -> None:
    """Without a judge, the job wants the room for growth, or has claimed it already."""
    unjudged = Verdict(Protection.WENT_FIRST if findings.reason == Reason.MAKING_ROOM else Protection.GROWTH)
    kinds: dict[Verdict, list[Holding]] = {}
    for holding in held:
        if isinstance(holding, Job) and holding.killed_at == NEVER:
            verdict = judge.verdict(holding) if judge else unjudged
        else:
            verdict = Verdict(Protection.STOPPING)
        kinds.setdefault(verdict, []).append(holding)
    told = list(islice(kinds.items(), most))
    findings.holders = [_together(state, held, verdict, holdings, judge, most) for verdict, holdings in told]
    # One of each protection before a second of any, so that a short list still shows them all.
    holders = (
        _holder(state, held, holding, told[alike][0], alike, most)
        for turn in zip_longest(*(holdings for _, holdings in told))
        for alike, holding in enumerate(turn)
        if holding
    )
    note(findings, Holder, holders, len(held), most)
    if judge and any(verdict.protection is Protection.NONE or verdict.shrinkable for verdict in kinds):
        findings.eviction = judge.why_nobody_goes()


def _on_devices(ask: DeviceAsk, node: Node, most: int) -> int:
    """For how many tasks the devices have room, whatever else the node lacks."""
    return device_ask_for(vector_of([(GPU, amount_in(ask.vector, GPU))]), ask.first).times(node.free, most)


def _as_resources(state: State, part: Vector) -> Vector:
    """A claim lacks named devices. What a job holds of those is told as GPUs."""
    lanes = state.lanes
    if not lanes.shares_gpus:
        return part
    on_devices = vector_of([(GPU, sum(amounts_from(part, len(lanes.names))))])
    return greatest(least(part, lanes.plenty), on_devices)


def _parts_of(ledger: Ledger, lanes: LaneSet) -> Iterator[tuple[Holding, Vector]]:
    parts = {vector: where(lanes, vector, 0) for vector in set(ledger.held.values())} if lanes else {}
    return ((holding, part) for holding, vector in ledger.held.items() if (part := parts.get(vector)))


def _holder(state: State, held: Held, holding: Holding, verdict: Verdict, alike: int, most: int) -> Holder:
    job = _job_of(holding)
    assert job.attempt
    nodes = job.attempt.nodes if isinstance(holding, Job) else holding.nodes
    eviction = _eviction_of(holding)
    return Holder(
        **names_of(job),
        holds=_amounts(state, held[holding]),
        nodes=[node.name for node in islice(nodes, most)],
        node_count=len(nodes),
        ends_by=None if holding.end == NEVER else holding.end,
        protection=verdict.protection,
        alike=alike,
        safe_until=_safe_until(job) if verdict.protection is Protection.MIN_RUNTIME else None,
        spare=_spare(holding),
        shrinkable=verdict.shrinkable,
        for_=eviction.for_ if eviction else None,
        for_uid=eviction.for_uid if eviction else None,
    )


def _together(
    state: State, held: Held, verdict: Verdict, holdings: list[Holding], judge: Judge | None, most: int
) -> Holders:
    jobs = [_job_of(holding) for holding in holdings]
    queues = list({job.queue: None for job in jobs})
    until, first_end = None, min(holding.end for holding in holdings)
    if verdict.protection is Protection.STOPPING:
        until = max(holding.killed_at for holding in holdings)
    elif verdict.protection is Protection.MIN_RUNTIME:
        until = min(map(_safe_until, jobs))
    return Holders(
        protection=verdict.protection,
        shrinkable=verdict.shrinkable,
        count=len(holdings),
        holds=_amounts(state, sum([held[holding] for holding in holdings])),
        jobs=[job.name for job in jobs[:most]],
        queues=queues[:most],
        queue_count=len(queues),
        spare=sum(map(_spare, holdings)),
        lowest_priority=min(job.priority for job in jobs),
        highest_priority=max(job.priority for job in jobs),
        first_end=None if first_end == NEVER else first_end,
        evicted_for=list({eviction.for_: None for eviction in map(_eviction_of, holdings) if eviction})[:most],
        until=until,
        figures=judge.figures(verdict, jobs[0]) if judge else None,
        share_with_job=judge.share_with_job(jobs[0]) if judge and verdict.protection is Protection.EVEN_SHARE else None,
    )


def _amounts(state: State, vector: Vector) -> dict[str, int]:
    return amounts(state, vector, ask_for(vector).lanes)


def _job_of(holding: Holding) -> Job:
    return holding if isinstance(holding, Job) else holding.job


def _eviction_of(holding: Holding) -> Preempt | None:
    stop = holding.attempt.stop if isinstance(holding, Job) and holding.attempt else None
    return stop if isinstance(stop, Preempt) else None


def _safe_until(job: Job) -> int:
    assert job.attempt
    return job.attempt.admitted + job.attempt.queue.spec.min_runtime


def _spare(holding: Holding) -> int:
    if not isinstance(holding, Job) or not holding.elastic or not holding.runs_on or not holding.attempt:
        return 0
    return sum([max(holding.attempt.live[name] - fewest, 0) for name, fewest in holding.shape.min_counts.items()])
