"""The words for each thing that is in a job's way, other than running jobs."""

from collections.abc import Callable

from moorage_views.explaining.hardware import on_flavors
from moorage_views.explaining.nodes import of_nodes
from moorage_views.explaining.phrases import (
    Row,
    amounts,
    each,
    joined,
    moment,
    part_of,
    resource,
    sentence,
    some,
)

# What follows "It waits, because" or "It does not grow, because".
_BECAUSE = {
    "held": "it is held",
    "engine_error": "the scheduler failed on it and held it",
    "backing_off": "it is backing off",
    "unknown_queue": "its queue does not exist",
    "queue_not_leaf": "its queue has queues below it",
    "user_not_allowed": "its user may not use its queue",
    "exceeds_max_priority": "its priority is above what its queue allows",
    "exceeds_max_time_limit": "its time limit is above what its queue allows",
    "required_node_not_allowed": "its queue does not let jobs require a node",
    "unknown_node": "the node that it requires is not there",
    "exceeds_limit": "it is larger than a limit allows",
    "exceeds_quota": "it is not preemptible, and its queue's quota could not hold it",
    "exceeds_nodes": "the nodes could not hold it even if they were empty",
    "at_limit": "too little is left under a limit",
    "at_user_limit": "too little is left under its user's limit",
    "at_quota": "it is not preemptible, and too little is left of its queue's quota",
    "making_room": "the room that it has claimed is not free yet",
    "no_room": "the nodes have too little free room",
    "room_reserved": "the free room is reserved for others",
    "room_kept": "the free room is kept by other queues",
    "behind_in_queue": "it is not its turn yet",
    "queue_waits": "a job of its queue is waiting",
    "resize_cooldown": "it was started or resized too recently",
    "task_succeeded": "one of its tasks has succeeded",
    "undecided": "the scheduler has not come to it yet",
}

_PAUSES = {
    "held": "It will not start until it is released, with `moorage release`.",
    "engine_error": "The scheduler's log has the error. `moorage release` lets it try again.",
    "backing_off": "The back-off ends at {until}.",
    "resize_cooldown": "The resize_cooldown ends at {until}.",
    "task_succeeded": "A job that has begun to finish gets no more tasks.",
    "undecided": "Nothing is in its way. The scheduler has more to decide than fits one step, or is paused or down.",
}


def because(findings: Row) -> str:
    """The flavors are named if others are told too."""
    where = f"{on_flavors(findings['flavors'])} " if findings.get("other_flavors") else ""
    return where + reason_of(findings)


def reason_of(findings: Row) -> str:
    first: Row = next(iter(findings["blocked_by"]), {})
    if findings["reason"] == "at_limit" and "queue" in first:
        return f"queue {first['queue']} has too little left under its limit"
    return _BECAUSE[findings["reason"]]


def _pause(pause: Row, now: float) -> str:
    return _PAUSES[pause["cause"]].format(until="until" in pause and moment(pause["until"], now))


def _queue(wrong: Row, now: float) -> str:
    if wrong["cause"] == "unknown_queue":
        guess = f" Did you mean {wrong['nearest']}?" if wrong.get("nearest") else ""
        return f"No queue is named {wrong['queue']}. `moorage queue set` adds one.{guess}"
    if wrong["cause"] == "queue_not_leaf":
        return f"Jobs go to the leaves below queue {wrong['queue']}: {some(wrong['leaves'], wrong['leaf_count'])}."
    return f"Queue {wrong['queue']} does not have allow_required_node."


def _node(missing: Row, now: float) -> str:
    if missing["cause"] == "lease_ended":
        return f"The lease of node {missing['node']} has ended. It returns with its executor."
    if missing["cause"] == "removed":
        return f"Node {missing['node']} was removed."
    guess = f" Did you mean {missing['nearest']}?" if missing.get("nearest") else ""
    return f"No node is named {missing['node']}.{guess}"


def _resource(missing: Row, now: float) -> str:
    guess = f" Did you mean {missing['nearest']}?" if missing.get("nearest") else ""
    return f"No node has the resource {missing['resource']}.{guess}"


def _limit(limit: Row, now: float) -> str:
    setting, size, queue = limit["setting"], limit["limit"], f"queue {limit.get('queue')}"
    needs = f"the job needs {amounts(limit['ask'])}"
    if not size:
        names = joined(map(resource, limit["ask"]))
        return sentence(f"{queue} has no quota of {names}, so the job would have to borrow them")
    if "usage" in limit:
        user = f"user {limit['user']} uses" if "user" in limit else "jobs without a user use"
        used = part_of(limit["usage"], size)
        standing = {
            "limit": f"{queue} uses {used} under its limit",
            "user_limit": f"{user} {used} under the user_limit of {queue}",
            "quota": f"{queue} uses {used} of its quota",
            "cluster": f"the cluster uses {used}",
        }[setting]
    else:
        standing = (
            f"the cluster has {each(size)}" if setting == "cluster" else f"the {setting} of {queue} is {each(size)}"
        )
    kept = [f"other queues keep {amounts(limit['kept'])}{' more' * ('usage' in limit)}"] if limit["kept"] else []
    reserved = ["reservations hold part of the rest"] if limit["reserved"] else []
    return sentence(", ".join([standing, *kept, *reserved, f"and {needs}"]))


def _keep(keep: Row, now: float) -> str:
    uses = f", and uses {amounts(keep['usage'])}" if any(keep["usage"].values()) else ""
    return f"Queue {keep['queue']} keeps {each(keep['keep'])} for itself{uses}."


def _ahead(ahead: Row, now: float) -> str:
    return f"{ahead['job']} (priority {ahead['priority']}) goes first, and waits because {_BECAUSE[ahead['reason']]}."


def _reservation(reserved: Row, now: float) -> str:
    who = f"{reserved['job']} (queue {reserved['queue']})"
    where = f"on {some(reserved['nodes'], reserved['node_count'])}" if reserved["nodes"] else "under its limits"
    room = f"{amounts(reserved['size'])} {where}"
    if "required_node" in reserved and reserved["nodes"]:
        return f"{who} requires node {reserved['required_node']}, so nothing else starts there before it has."
    if reserved["claim"]:
        return f"{who} has claimed {room}, and starts once the tasks there have stopped. A claim is lent to nobody."
    if reserved["start_by"] is None:
        return f"{who} has reserved {room}, and starts once that much is free."
    return f"{who} has reserved {room}, to start by {moment(reserved['start_by'], now)}."


WORDS: dict[str, Callable[[Row, float], str]] = {
    "pause": _pause,
    "queue": _queue,
    "term": lambda term, now: sentence(term["message"]),
    "node": _node,
    "resource": _resource,
    "limit": _limit,
    "keep": _keep,
    "nodes": of_nodes,
    "ahead": _ahead,
    "reservation": _reservation,
}
