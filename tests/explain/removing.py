"""The events that remove what an explanation names. They are worked out from its JSON, as a reader would."""

from moorage_views.listings import settings_of

A_LITTLE = 0.001


def queue_set(state, name, **changes):
    settings = settings_of(state.queues[name]) if name in state.queues else {"queue": name}
    return {"type": "queue.set"} | settings | changes


def node_set(state, name, **changes):
    spec = state.nodes[name].spec if name in state.nodes else state.absent_nodes[name].spec
    resources = {key: amount / 1000 for key, amount in spec.resources.items()}
    described = {"resources": resources, "labels": spec.labels, "taints": spec.taints}
    return {"type": "node.set", "node": name} | described | changes


def update(job, **changes):
    return {"type": "job.updated", "job": job} | changes


def end(state, names):
    """Cancels the jobs, and reports their tasks stopped."""
    jobs = [state.jobs[name] for name in dict.fromkeys(names)]
    events = [{"type": "job.cancelled", "job": job.name} for job in jobs]
    tasks = [task for job in jobs if job.attempt for task in job.attempt.tasks]
    return events + [{"type": "tasks.ended", "tasks": tasks, "outcome": "stopped"}] * bool(tasks)


def of_kind(explanation, *kinds):
    return [blocker for blocker in explanation["blocked_by"] if blocker["kind"] in kinds]


def jobs_in_the_way(state, job, explanation):
    names = [one["job"] for one in of_kind(explanation, "holder", "reservation", "ahead")]
    events = end(state, [name for name in names if name != job.name])
    if job.name in names:  # for the tasks that a shrink has told to stop
        leaving = [task.id for task in job.attempt.tasks.values() if task.leaving]
        events.append({"type": "tasks.ended", "tasks": leaving, "outcome": "stopped"})
    return events


def limits(state, explanation, short_by=0):
    """Each limit is raised to just what the figures say, and nothing that is named is kept any more."""
    changes, nodes = {}, []
    for limit in of_kind(explanation, "limit"):
        usage = limit.get("usage", {})
        wanted = {name: usage.get(name, 0) + ask for name, ask in limit["ask"].items()}
        wanted = {name: amount for name, amount in wanted.items() if amount > limit["limit"].get(name, 0)}
        if limit["setting"] != "cluster":
            old = settings_of(state.queues[limit["queue"]])[limit["setting"]]
            new = {name: amount - short_by for name, amount in wanted.items()}
            changes.setdefault(limit["queue"], {})[limit["setting"]] = old | new
        elif wanted:
            more = {name: amount - limit["limit"][name] for name, amount in wanted.items()}
            nodes.append({"type": "node.set", "node": "more", "resources": more})
    for keep in of_kind(explanation, "keep"):
        changes.setdefault(keep["queue"], {})["keep"] = {}
    return [*nodes, *(queue_set(state, name, **fields) for name, fields in changes.items())]


def new_nodes(job, explanation, short_by=0):
    """One node for each task that lacks room, and no larger than it."""
    events = []
    for nodes in of_kind(explanation, "nodes"):
        labels = {label: values[0] for label, values in job.shape.groups[nodes["group"]].constraint.selector}
        room = 0 if nodes["together"] else nodes["room_for"] + nodes["reserved_room_for"]
        for number in range(nodes["tasks"] - room - short_by):
            name = f"{nodes['group']}-{number}"
            events.append({"type": "node.set", "node": name, "resources": nodes["ask"], "labels": labels})
    return events


def cause_on_a_node(state, name, cause, ask):
    """None for a cause that is no property of the node."""
    described = node_set(state, name)
    match cause["cause"]:
        case "selector":
            return [described | {"labels": described["labels"] | {cause["label"]: cause["values"][0]}}]
        case "taint":
            return [described | {"taints": [taint for taint in described["taints"] if taint != cause["taint"]]}]
        case "too_small":
            return [described | {"resources": described["resources"] | {cause["resource"]: ask[cause["resource"]]}}]
        case "too_little_free":
            return [described | {"resources": described["resources"] | {cause["resource"]: 1000}}]
        case "cordoned":
            return [{"type": "node.uncordoned", "node": name}]
        case "lease_ended":
            return [described]
    return None


def what_is_missing(state, job, blocker):
    match blocker["kind"], blocker.get("cause"):
        case "pause", _:
            return [update(job.name, held=False)]
        case "queue", "unknown_queue":
            return [queue_set(state, blocker["queue"])]
        case "queue", "queue_not_leaf":
            return [queue_set(state, child, parent=None) for child in state.queues[blocker["queue"]].children]
        case "queue", "required_node_not_allowed":
            return [queue_set(state, blocker["queue"], allow_required_node=True)]
        case "node", _:
            return [{"type": "node.set", "node": blocker["node"], "resources": {"cpu": 1}}]
        case "resource", _:
            return [{"type": "node.set", "node": blocker["resource"], "resources": {blocker["resource"]: 1}}]
    raise AssertionError(f"nothing removes {blocker}")


def protection(state, job, holder, alike):
    """None for one that no event can remove."""
    figures = alike.get("figures")
    match holder["protection"]:
        case "priority" | "reclaim_priority":
            return [update(holder["job"], priority=job.priority - 1)]
        case "preempt_never":
            return [queue_set(state, job.queue, preempt="lower_priority")]
        case "reclaim_never":
            return [queue_set(state, job.queue, reclaim="any")]
        case "not_entitled" | "displaced":
            quota = {name: figures["usage"][name] + size for name, size in figures["size"].items()}
            return [queue_set(state, figures["queue"], quota=quota)]
        case "entitled":
            names = state.queues[figures["queue"]].quota
            return [queue_set(state, figures["queue"], quota=dict.fromkeys(names, 0), keep={})]
        case "entitled_at_minimum":
            path = [queue for queue in state.queues[holder["queue"]].path if queue not in state.queues[job.queue].path]
            return [queue_set(state, queue.name, quota=dict.fromkeys(queue.quota, 0), keep={}) for queue in path]
    return None
