"""The cluster's gauges, from a view."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from moorage_engine.figures import in_millionths
from moorage_engine.index.whole import Index
from moorage_engine.quotas import past_share, share
from moorage_engine.state import Job, Phase, Queue, State
from moorage_engine.waiting import why_it_waits
from moorage_metrics.labels import REST, Bounded, Samples, Sums
from moorage_schemas import limits
from moorage_views.demand import demand_in
from moorage_views.hardware import device_states, stock_by_flavor, stock_of
from moorage_views.view import View

_LIVE_PHASES = (Phase.WAITING, Phase.STARTING, Phase.RUNNING, Phase.STOPPING)

HELPS = {
    "moorage_cluster_step": "The last step that these gauges include.",
    "moorage_cluster_timestamp_seconds": "When the gauges of the cluster and its queues were measured.",
    "moorage_cluster_nodes": "Nodes, by state. A lost one's lease has lapsed or was given back.",
    "moorage_cluster_size": "The size of the present nodes, without their bad devices.",
    "moorage_cluster_used": "What tasks hold of that.",
    "moorage_cluster_flavor_size": "The part of the cluster's size that is on nodes of this flavor.",
    "moorage_cluster_flavor_used": "What tasks hold of that.",
    "moorage_cluster_devices": "The GPUs of the present nodes: free, partial (partly used), full or bad.",
    "moorage_cluster_waiting_jobs": "Waiting jobs, by why they wait.",
    "moorage_cluster_overdue_seconds": "By how much the reservation that is most overdue has passed its start_by.",
    "moorage_queue_jobs": "Unfinished jobs of a leaf, by state.",
    "moorage_queue_longest_wait_seconds": "The longest that a job waits now. Parked and held jobs do not count.",
    "moorage_queue_usage": "What the queue's tasks hold, with those of the queues below it.",
    "moorage_queue_quota": "What the queue is owed.",
    "moorage_queue_limit": "The queue's limit.",
    "moorage_queue_flavor_usage": "The part of the queue's usage that is on this flavor, if any queue names the two.",
    "moorage_queue_flavor_quota": "What the queue is owed on this flavor.",
    "moorage_queue_flavor_limit": "The queue's limit on this flavor.",
    "moorage_queue_share": "What the queue borrows, as a part of the cluster, over its weight.",
    "moorage_queue_past_share": "The decaying average of its share, under usage_half_life.",
    "moorage_demand_timestamp_seconds": "When the demand was measured.",
    "moorage_demand_gangs": "Gangs that more nodes, of whatever kind, would let start.",
    "moorage_demand_resources": "What those gangs ask for, at their minimum.",
    "moorage_demand_capped": "1 if a limit has cut one of the demand's figures short.",
    "moorage_demand_nodes": "Nodes of this kind to add. Kinds are alternatives.",
    "moorage_demand_starts": "Gangs that those nodes would start.",
    "moorage_demand_present_nodes": "Nodes of this kind that are present.",
}


class _Names(NamedTuple):
    """Only those that nodes have declared, since a job or a queue may name any."""

    resources: Bounded
    flavors: Bounded

    def labels(self, name: str) -> dict[str, str]:
        resource, _, flavor = name.partition("@")
        return {"resource": self.resources[resource]} | ({"flavor": self.flavors[flavor]} if flavor else {})


def cluster_gauges(view: View) -> Samples:
    state, sums = view.state, Sums()
    sums.add("moorage_cluster_step", view.step)
    sums.add("moorage_cluster_timestamp_seconds", view.time / 1000)
    names = _names_in(state)
    # Chosen by place, not by usage, so that a queue does not come and go.
    by_place = sorted(state.queues, key=lambda name: (len(state.queues[name].path), name))
    queues = Bounded(by_place, limits.METRIC_QUEUES)
    _nodes(sums, state)
    _hardware(sums, state, names)
    _jobs(sums, state, queues)
    _waits(sums, view.index, queues)
    for queue in state.queues.values():
        _queue(sums, state, queue, queues[queue.name], names)
    return sums.plain()


def demand_gauges(view: View) -> Samples:
    """It changes the state."""
    demand, sums, resources = demand_in(view), Sums(), _names_in(view.state).resources
    is_capped = demand["more_gangs"] or demand["more_kinds"] or any(row["more"] for row in demand["kinds"])
    sums.add("moorage_demand_timestamp_seconds", demand["time"])
    sums.add("moorage_demand_gangs", len(demand["gangs"]))
    sums.add("moorage_demand_capped", is_capped)
    for name, amount in (dict.fromkeys(resources.kept, 0) | demand["resources"]).items():
        if "@" not in name:
            sums.add("moorage_demand_resources", amount, resource=resources[name])
    texts = (row["kind"] for row in demand["kinds"] if len(row["kind"]) <= limits.METRIC_KIND_CHARACTERS)
    kinds = Bounded(texts, limits.METRIC_KINDS)
    for row in demand["kinds"]:
        sums.add("moorage_demand_nodes", row["add"], kind=kinds[row["kind"]])
        sums.add("moorage_demand_starts", len(row["starts"]), kind=kinds[row["kind"]])
        sums.add("moorage_demand_present_nodes", row["present"], kind=kinds[row["kind"]])
    return sums.plain()


def _names_in(state: State) -> _Names:
    resources = (name for name in state.lanes.names if name and "@" not in name)
    return _Names(Bounded(resources, limits.METRIC_RESOURCES), Bounded(state.lanes.flavors, limits.METRIC_FLAVORS))


def _add_amounts(sums: Sums, metric: str, amounts: Mapping[str, int], names: _Names, **labels: str) -> None:
    """What is on a flavor is also in the plain resource, so it has a metric of its own, and no sum counts it twice."""
    subject, _, figure = metric.rpartition("_")
    for name, amount in amounts.items():
        sums.add(f"{subject}_flavor_{figure}" if "@" in name else metric, amount / 1000, **labels, **names.labels(name))


def _nodes(sums: Sums, state: State) -> None:
    nodes = Counter(dict.fromkeys(("ready", "cordoned", "draining"), 0))
    for node in state.nodes.values():
        nodes[("draining" if node.cordon.drain else "cordoned") if node.cordon else "ready"] += 1
    nodes["lost"] = sum(node.lapsed for node in state.absent_nodes.values())
    for name, number in nodes.items():
        sums.add("moorage_cluster_nodes", number, state=name)


def _hardware(sums: Sums, state: State, names: _Names) -> None:
    stocks = {f"@{flavor}": stock for flavor, stock in stock_by_flavor(state).items()}
    for suffix, stock in ({"": stock_of(state, list(state.nodes.values()))} | stocks).items():
        used = dict.fromkeys(stock.size, 0) | stock.used
        _add_amounts(sums, "moorage_cluster_size", {name + suffix: each for name, each in stock.size.items()}, names)
        _add_amounts(sums, "moorage_cluster_used", {name + suffix: each for name, each in used.items()}, names)
    for name, number in device_states(state).items():
        sums.add("moorage_cluster_devices", number, state=name)


def _jobs(sums: Sums, state: State, queues: Bounded) -> None:
    leaves = [queues[queue.name] for queue in state.queues.values() if not queue.children]
    jobs = Counter({(leaf, phase): 0 for leaf in leaves for phase in _LIVE_PHASES})
    jobs.update((queues[job.queue], job.phase) for job in state.jobs.values())
    for (queue, phase), number in jobs.items():
        sums.add("moorage_queue_jobs", number, queue=queue, state=phase)


def _waits(sums: Sums, index: Index, queues: Bounded) -> None:
    state = index.state
    waiting = [job for job in state.jobs.values() if job.phase is Phase.WAITING]
    for reason, number in Counter(why_it_waits(index, job) for job in waiting).items():
        sums.add("moorage_cluster_waiting_jobs", number, reason=reason)
    since = {queues[queue.name]: state.time for queue in state.queues.values() if not queue.children}
    for job, place in index.places.items():
        if not place.line.parked:
            since[queues[job.queue]] = min(since[queues[job.queue]], job.waiting_since)
    for queue, time in since.items():
        sums.add("moorage_queue_longest_wait_seconds", (state.time - time) / 1000, queue=queue)
    sums.add("moorage_cluster_overdue_seconds", max([0, *(_overdue(state, job) for job in state.holders)]) / 1000)


def _overdue(state: State, holder: Job) -> int:
    start_by = holder.reservation.start_by if holder.reservation else None
    return 0 if start_by is None else state.time - start_by


def _queue(sums: Sums, state: State, queue: Queue, label: str, names: _Names) -> None:
    if label == REST and queue.children:
        return  # Its leaves are in the sum already.
    labels = {"queue": label, "leaf": "false" if queue.children else "true"}
    unused = dict.fromkeys(state.lanes.amounts(state.total), 0)
    _add_amounts(sums, "moorage_queue_usage", unused | state.lanes.amounts(queue.used), names, **labels)
    _add_amounts(sums, "moorage_queue_quota", queue.quota, names, **labels)
    if label == REST:
        return  # Shares and limits cannot be added up.
    limit = {name: amount for name, amount in queue.spec.limit.items() if REST not in names.labels(name).values()}
    _add_amounts(sums, "moorage_queue_limit", limit, names, **labels)
    sums.add("moorage_queue_share", in_millionths(share(queue, queue.committed, state.total)) / 10**6, **labels)
    if state.policy.usage_half_life:
        sums.add("moorage_queue_past_share", in_millionths(past_share(state, queue)) / 10**6, **labels)
