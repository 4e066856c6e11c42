"""Events that are well formed, but impossible in the present state.

A job is never refused for what the cluster lacks at the moment, since the topics have no common order: it is parked.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from moorage_engine import facts, sizes
from moorage_engine.apply.lanes import new_flavored_names
from moorage_engine.state import Job, Phase, Queue, State
from moorage_engine.terms import NO_TERMS
from moorage_engine.vectors import CORE
from moorage_schemas import limits
from moorage_schemas.reasons import Reason


class Refusal(NamedTuple):
    reason: Reason
    message: str


def refusal(state: State, event: facts.Event) -> Refusal | None:
    check = _CHECKS.get(type(event))
    return check(state, event) if check else None


def _submission(state: State, event: facts.JobSubmitted) -> Refusal | None:
    if other := state.jobs.get(event.job):
        return Refusal(Reason.NAME_IN_USE, f'a job named "{event.job}" is still {other.phase}; choose another name')
    if len(state.jobs) >= limits.LIVE_JOBS:
        return _full(limits.LIVE_JOBS, "unfinished jobs")
    if (queue := state.queues.get(event.queue)) and queue.terms is not NO_TERMS:
        return broken_term(queue, event.user, event.priority, event.time_limit or 0)
    return None


def broken_term(queue: Queue, user: str | None, priority: int, time_limit: int) -> Refusal | None:
    reason = queue.terms.broken_by(user, priority, time_limit)
    return _refusal_by_term(queue, reason, user, priority, time_limit) if reason else None


def _refusal_by_term(queue: Queue, reason: Reason, user: str | None, priority: int, time_limit: int) -> Refusal:
    """It names the queue that sets the term."""
    terms = queue.terms
    if reason is Reason.USER_NOT_ALLOWED:
        name = next(one.name for one in queue.path if one.spec.users is not None and user not in one.spec.users)
        who = "the job has no user" if user is None else f'"{user}" is not among them'
        return Refusal(reason, f'the queue "{name}" is only for its users, and {who}')
    if reason is Reason.EXCEEDS_MAX_PRIORITY:
        name = next(one.name for one in queue.path if one.spec.max_priority == terms.max_priority)
        return Refusal(reason, f'the priority {priority} is above the max_priority {terms.max_priority} of "{name}"')
    name = next(one.name for one in queue.path if one.spec.max_time_limit == terms.max_time_limit)
    asked, most = _seconds(time_limit), _seconds(terms.max_time_limit)
    return Refusal(reason, f'the time limit of {asked} s is above the max_time_limit of "{name}", {most} s')


def _seconds(milliseconds: int) -> str:
    return f"{milliseconds // 1000}.{milliseconds % 1000:03}".rstrip("0").rstrip(".")


def _update(state: State, event: facts.JobUpdated) -> Refusal | None:
    """Only what it changes is held to the queue's terms, so that a job can be brought within them bit by bit."""
    if refused := _job(state, event):
        return refused
    job = state.jobs[event.job]
    if (queue := state.queues.get(job.queue)) is None:
        return None
    asked = job.user, -limits.PRIORITY if event.priority is None else event.priority, event.time_limit or 0
    reason = queue.terms._replace(users=None).broken_by(*asked)
    return _refusal_by_term(queue, reason, *asked) if reason else None


def _job(state: State, event: facts.JobUpdated | facts.JobCancelled) -> Refusal | None:
    job = state.jobs.get(event.job)
    if job is None:
        return Refusal(Reason.UNKNOWN_JOB, f'no job is named "{event.job}", or it has finished')
    if event.uid is not None and event.uid != job.uid:
        return Refusal(Reason.UNKNOWN_JOB, f'the name "{event.job}" now belongs to uid {job.uid}, not {event.uid}')
    if event.owner is not None and event.owner != job.user:
        whose = "no user" if job.user is None else f'"{job.user}"'
        return Refusal(Reason.NOT_OWNER, f'the job "{job.name}" belongs to {whose}, not to "{event.owner}"')
    if isinstance(event, facts.JobUpdated) and event.held is not None and job.phase is not Phase.WAITING:
        return Refusal(Reason.NOT_WAITING, f'"{job.name}" is {job.phase}; only a waiting job can be held or released')
    return _new_counts(job, event.counts) if isinstance(event, facts.JobUpdated) and event.counts else None


def _new_counts(job: Job, counts: dict[str, int]) -> Refusal | None:
    groups = job.shape.groups
    if not job.elastic and job.phase is not Phase.WAITING:
        return Refusal(Reason.NOT_ELASTIC, f'"{job.name}" is {job.phase} and not elastic, so it keeps its size')
    for name, count in counts.items():
        if name not in groups:
            return Refusal(Reason.INVALID_VALUE, f'"{job.name}" has no group "{name}", only {", ".join(groups)}')
        if count < (least := groups[name].min_count):
            return Refusal(Reason.INVALID_VALUE, f'the count {count} is below the min_count {least} of "{name}"')
    resized = [
        facts.Group(name, group.resources, counts.get(name, group.count), {}, [], run)
        for (name, group), run in zip(groups.items(), job.runs, strict=True)
    ]
    return Refusal(Reason.TOO_LARGE, excess) if (excess := sizes.excess_of(resized, "")) else None


def _new_node(state: State, event: facts.NodeSet) -> Refusal | None:
    if event.node not in state.nodes and len(state.nodes) >= limits.NODES:
        return _full(limits.NODES, "nodes")
    lanes = state.lanes
    if (
        len(lanes.names) - len(CORE) - lanes.flavored.bit_count() + len(lanes.unknown(event.resources))
        > limits.RESOURCE_NAMES
    ):
        return _full(limits.RESOURCE_NAMES, "resource names beside cpu, memory and gpu")
    if event.flavor and event.flavor not in lanes.flavors and len(lanes.flavors) >= limits.FLAVORS:
        return _full(limits.FLAVORS, "flavors")
    return _other_executor(state, event)


def _node_removal(state: State, event: facts.NodeRemoved) -> Refusal | None:
    return _node(state, event) or _other_executor(state, event)


def _other_executor(state: State, event: facts.NodeSet | facts.NodeRemoved) -> Refusal | None:
    node = state.nodes.get(event.node)
    if node is None or event.executor is None or node.spec.executor in (None, event.executor):
        return None
    return Refusal(Reason.NODE_TAKEN, f'"{event.node}" already has an executor ({node.spec.by or node.spec.executor})')


def _node(state: State, event: facts.NodeCordoned | facts.NodeUncordoned | facts.NodeRemoved) -> Refusal | None:
    if event.node in state.nodes or _has_lapsed(state, event.node):
        return None
    return Refusal(Reason.UNKNOWN_NODE, f'no node is named "{event.node}"')


def _heartbeat(state: State, event: facts.NodeHeartbeat) -> Refusal | None:
    if event.node in state.nodes:
        return None
    if _has_lapsed(state, event.node):
        return Refusal(Reason.LEASE_EXPIRED, f'the lease of "{event.node}" has ended; send node.set to return')
    return Refusal(Reason.UNKNOWN_NODE, f'no node is named "{event.node}"')


def _queue(state: State, event: facts.QueueSet) -> Refusal | None:
    queue = state.queues.get(event.queue)
    if queue is None and len(state.queues) >= limits.QUEUES:
        return _full(limits.QUEUES, "queues")
    if state.lanes.flavored.bit_count() + len(new_flavored_names(state, event)) > limits.FLAVORED_NAMES:
        return _full(limits.FLAVORED_NAMES, "names of a resource on a flavor")
    if event.parent is None:
        return None
    parent = state.queues.get(event.parent)
    if event.parent == event.queue or (parent and queue in parent.path):
        return Refusal(Reason.QUEUE_CYCLE, f'"{event.queue}" would be its own ancestor under "{event.parent}"')
    if parent is None:
        return Refusal(Reason.UNKNOWN_QUEUE, f'the parent "{event.parent}" is not a queue; set it first')
    if parent.held and not parent.children:
        return Refusal(Reason.QUEUE_IN_USE, f'the parent "{parent.name}" has running jobs, and only leaves may')
    height = max(len(below.path) - len(queue.path) for below in queue.subtree()) if queue else 0
    if len(parent.path) + 1 + height > limits.QUEUE_DEPTH:
        return _full(limits.QUEUE_DEPTH, "levels of queues")
    return None


def _queue_removal(state: State, event: facts.QueueRemoved) -> Refusal | None:
    queue = state.queues.get(event.queue)
    if queue is None:
        return Refusal(Reason.UNKNOWN_QUEUE, f'no queue is named "{event.queue}"')
    if queue.children:
        return Refusal(Reason.QUEUE_IN_USE, f'"{queue.name}" has children, such as "{min(queue.children)}"')
    if jobs := state.jobs_by_queue[queue.name]:
        return Refusal(Reason.QUEUE_IN_USE, f'"{queue.name}" has unfinished jobs ({jobs}); wait for or cancel them')
    return None


def _has_lapsed(state: State, name: str) -> bool:
    return name in state.absent_nodes and state.absent_nodes[name].lapsed


def _full(limit: int, what: str) -> Refusal:
    return Refusal(Reason.TOO_LARGE, f"the cluster would pass its limit of {limit:,} {what}")


_CHECKS: dict[type[facts.Event], Callable[[State, Any], Refusal | None]] = {
    facts.JobSubmitted: _submission,
    facts.JobUpdated: _update,
    facts.JobCancelled: _job,
    facts.NodeSet: _new_node,
    facts.NodeCordoned: _node,
    facts.NodeUncordoned: _node,
    facts.NodeRemoved: _node_removal,
    facts.NodeHeartbeat: _heartbeat,
    facts.QueueSet: _queue,
    facts.QueueRemoved: _queue_removal,
}
