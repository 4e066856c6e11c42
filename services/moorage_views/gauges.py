"""The cluster's gauges, from a view."""

from collections import Counter
from collections.abc import Mapping

from moorage_engine.index import Index
from moorage_engine.state import Job, Phase, Queue, State
from moorage_engine.waiting import why_it_waits
from moorage_metrics.labels import REST, Bounded, Samples, Sums
from moorage_schemas import limits
from moorage_views.demand import demand_in
from moorage_views.view import View

_LIVE_PHASES = (Phase.WAITING, Phase.STARTING, Phase.RUNNING, Phase.STOPPING)

HELPS = {
    "moorage_cluster_step": "The last step that these gauges include.",
    "moorage_cluster_timestamp_seconds": "When the gauges of the cluster and its queues were measured.",
    "moorage_cluster_nodes": "Nodes, by state. A lost one's lease has lapsed or was given back.",
    "moorage_cluster_size": "The size of the present nodes.",
    "moorage_cluster_used": "What tasks hold.",
    "moorage_cluster_waiting_jobs": "Waiting jobs, by why they wait.",
    "moorage_cluster_overdue_seconds": "By how much the reservation that is most overdue has passed its start_by.",
    "moorage_queue_jobs": "Unfinished jobs of a leaf, by state.",
    "moorage_queue_longest_wait_seconds": "The longest that a job waits now. Parked and held jobs do not count.",
    "moorage_queue_usage": "What the queue's tasks hold, with those of the queues below it.",
    "moorage_queue_quota": "What the queue is owed.",
    "moorage_queue_limit": "The queue's limit.",
    "moorage_demand_timestamp_seconds": "When the demand was measured.",
    "moorage_demand_gangs": "Gangs that more nodes, of whatever kind, would let start.",
    "moorage_demand_resources": "What those gangs ask for, at their minimum.",
    "moorage_demand_capped": "1 if a limit has cut one of the demand's figures short.",
    "moorage_demand_nodes": "Nodes of this kind to add. Kinds are alternatives.",
    "moorage_demand_starts": "Gangs that those nodes would start.",
    "moorage_demand_present_nodes": "Nodes of this kind that are present.",
}


def cluster_gauges(view: View) -> Samples:
    state, sums = view.state, Sums()
    sums.add("moorage_cluster_step", view.step)
    sums.add("moorage_cluster_timestamp_seconds", view.time / 1000)
    resources = _resources(state)
    # Chosen by place, not by usage, so that a queue does not come and go.
    names = sorted(state.queues, key=lambda name: (len(state.queues[name].path), name))
    queues = Bounded(names, limits.METRIC_QUEUES)
    _nodes(sums, state, resources)
    _jobs(sums, state, queues)
    _waits(sums, view.index, queues)
    for queue in state.queues.values():
        _queue(sums, state, queue, queues[queue.name], resources)
    return sums.plain()


def demand_gauges(view: View) -> Samples:
    """It changes the state."""
    demand, sums, resources = demand_in(view), Sums(), _resources(view.state)
    is_capped = demand["more_gangs"] or demand["more_kinds"] or any(row["more"] for row in demand["kinds"])
    sums.add("moorage_demand_timestamp_seconds", demand["time"])
    sums.add("moorage_demand_gangs", len(demand["gangs"]))
    sums.add("moorage_demand_capped", is_capped)
    for name, amount in (dict.fromkeys(resources.kept, 0) | demand["resources"]).items():
        sums.add("moorage_demand_resources", amount, resource=resources[name])
    texts = (row["kind"] for row in demand["kinds"] if len(row["kind"]) <= limits.METRIC_KIND_CHARACTERS)
    kinds = Bounded(texts, limits.METRIC_KINDS)
    for row in demand["kinds"]:
        sums.add("moorage_demand_nodes", row["add"], kind=kinds[row["kind"]])
        sums.add("moorage_demand_starts", len(row["starts"]), kind=kinds[row["kind"]])
        sums.add("moorage_demand_present_nodes", row["present"], kind=kinds[row["kind"]])
    return sums.plain()


def _resources(state: State) -> Bounded:
    """Only those that nodes have declared, since a job may ask for any name."""
    return Bounded(filter(None, state.lanes.names), limits.METRIC_RESOURCES)


def _add_amounts(sums: Sums, name: str, amounts: Mapping[str, int], resources: Bounded, **labels: str) -> None:
    for resource, amount in amounts.items():
        sums.add(name, amount / 1000, **labels, resource=resources[resource])


def _nodes(sums: Sums, state: State, resources: Bounded) -> None:
    nodes = Counter(dict.fromkeys(("ready", "cordoned", "draining"), 0))
    for node in state.nodes.values():
        nodes[("draining" if node.cordon.drain else "cordoned") if node.cordon else "ready"] += 1
    nodes["lost"] = sum(node.lapsed for node in state.absent_nodes.values())
    for name, number in nodes.items():
        sums.add("moorage_cluster_nodes", number, state=name)
    size, used = state.lanes.amounts(state.total), sum(node.used for node in state.nodes.values())
    _add_amounts(sums, "moorage_cluster_size", size, resources)
    _add_amounts(sums, "moorage_cluster_used", dict.fromkeys(size, 0) | state.lanes.amounts(used), resources)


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


def _queue(sums: Sums, state: State, queue: Queue, label: str, resources: Bounded) -> None:
    if label == REST and queue.children:
        return  # Its leaves are in the sum already.
    labels = {"queue": label, "leaf": "false" if queue.children else "true"}
    unused = dict.fromkeys(state.lanes.amounts(state.total), 0)
    _add_amounts(sums, "moorage_queue_usage", unused | state.lanes.amounts(queue.used), resources, **labels)
    _add_amounts(sums, "moorage_queue_quota", queue.quota, resources, **labels)
    # What has no limit cannot be added to what has one.
    limit = {name: amount for name, amount in queue.spec.limit.items() if REST not in (label, resources[name])}
    _add_amounts(sums, "moorage_queue_limit", limit, resources, **labels)
