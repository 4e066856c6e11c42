"""The events that remove what an explanation names. They are worked out from its JSON, as a reader would."""

from math import ceil

from moorage_views.listings import settings_of

A_LITTLE = 0.001


def queue_set(state, name, **changes):
    settings = settings_of(state.queues[name]) if name in state.queues else {"queue": name}
    return {"type": "queue.set"} | settings | changes


def node_set(state, name, **changes):
    spec = state.nodes[name].spec if name in state.nodes else state.absent_nodes[name].spec
    resources = {key: amount / 1000 for key, amount in spec.resources.items()}
    described = {"resources": resources, "labels": spec.labels, "taints": spec.taints, "flavor": spec.flavor}
    return {"type": "node.set", "node": name, "whole_gpus": spec.whole_gpus} | described | changes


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
        wanted = {name: round(usage.get(name, 0) + ask, 3) for name, ask in limit["ask"].items()}
        wanted = {name: amount for name, amount in wanted.items() if amount > limit["limit"].get(name, 0)}
        if limit["setting"] != "cluster":
            old = settings_of(state.queues[limit["queue"]])[limit["setting"]]
            new = {name: round(amount - short_by, 3) for name, amount in wanted.items()}
            changes.setdefault(limit["queue"], {})[limit["setting"]] = old | new
        elif wanted:
            for name, amount in wanted.items():
                resource, _, flavor = name.partition("@")
                nodes.append(new_node(f"more-{len(nodes)}", {resource: amount - limit["limit"][name]}, flavor))
    for keep in of_kind(explanation, "keep"):
        changes.setdefault(keep["queue"], {})["keep"] = {}
    return [*nodes, *(queue_set(state, name, **fields) for name, fields in changes.items())]


def in_whole_gpus(resources):
    return {name: ceil(amount) if name == "gpu" else round(amount, 3) for name, amount in resources.items()}


def new_node(name, resources, flavor=None, labels=None):
    described = {"resources": in_whole_gpus(resources), "flavor": flavor or None, "labels": labels}
    return {"type": "node.set", "node": name} | described


def new_nodes(state, job, explanation, short_by=0):
    """The smallest nodes for the tasks that lack room. With a required topology, in the roomiest domain."""
    events = []
    for nodes in of_kind(explanation, "nodes"):
        where, ask = nodes.get("roomiest", nodes), nodes["ask"]
        room = 0 if nodes["together"] else where["room_for"] + where["reserved_room_for"]
        labels = {label: values[0] for label, values in job.shape.groups[nodes["group"]].constraint.selector}
        labels = {
            label: value for label, value in (labels | _domain_for(state, job, nodes)).items() if value is not None
        }
        tasks = nodes["tasks"] - room - short_by
        each = max(1 // ask["gpu"], 1) if list(ask) == ["gpu"] else 1
        for number in range(int(tasks // each) if short_by else ceil(tasks / each)):
            events.append(
                new_node(f"{nodes['group']}-{number}", ask, explanation["flavors"].get(nodes["group"]), labels)
            )
    return events


def selected_domains(state, job):
    """If it requires a topology: for each level that its groups select, the values that they all accept."""
    topology, selected = job.shape.topology, {}
    levels = state.policy.topology_levels
    for group in job.shape.groups.values() if topology and topology.required else ():
        for label, values in group.constraint.selector:
            if label == topology.label or {label, topology.label} <= set(levels):
                selected[label] = selected.get(label, set(values)) & set(values)
    return selected


def _domain_for(state, job, nodes):
    topology = job.shape.topology
    if job.shape.domain or not topology or not topology.required:
        return dict(job.shape.domain)
    if "roomiest" in nodes and not nodes["together"]:
        return nodes["roomiest"]["domain"]
    return {topology.label: "new"} | {label: min(values) for label, values in selected_domains(state, job).items()}


def cause_on_a_node(state, name, cause, ask):
    """None for a cause that is no property of the node."""
    described = node_set(state, name)
    match cause["cause"]:
        case "selector":
            return [described | {"labels": described["labels"] | {cause["label"]: cause["values"][0]}}]
        case "taint":
            return [described | {"taints": [taint for taint in described["taints"] if taint != cause["taint"]]}]
        case "flavor":
            return [described | {"flavor": cause["flavors"][0] or None}]
        case "whole_gpus":
            return [described | {"whole_gpus": False}]
        case "no_domain":
            return [described | {"labels": described["labels"] | {cause["label"]: "any"}}]
        case "other_domain":
            labels = described["labels"] | cause["domain"]
            return [described | {"labels": {label: value for label, value in labels.items() if value is not None}}]
        case "too_small":
            enough = in_whole_gpus({cause["resource"]: ask[cause["resource"]]})
            return [described | {"resources": described["resources"] | enough}]
        case "bad_devices":
            return [described | {"bad_devices": []}]
        case "no_device":
            return [described | {"resources": described["resources"] | {"gpu": 16}}]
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
            quota = {name: round(figures["usage"][name] + size, 3) for name, size in figures["size"].items()}
            return [queue_set(state, figures["queue"], quota=quota)]
        case "entitled":
            names = state.queues[figures["queue"]].quota
            return [queue_set(state, figures["queue"], quota=dict.fromkeys(names, 0), keep={})]
        case "even_share":
            # With a quota that holds the job it reclaims, and shares play no part.
            theirs = state.queues[holder["queue"]].path
            side = next(queue for queue in state.queues[job.queue].path[::-1] if queue not in theirs)
            return [queue_set(state, side.name, quota=dict.fromkeys(["cpu", "gpu", *side.quota], 1000), limit={})]
        case "entitled_at_minimum":
            path = [queue for queue in state.queues[holder["queue"]].path if queue not in state.queues[job.queue].path]
            return [queue_set(state, queue.name, quota=dict.fromkeys(queue.quota, 0), keep={}) for queue in path]
    return None
