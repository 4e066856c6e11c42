"""What parks a job."""

from moorage_engine.explain import census, limits
from moorage_engine.explain.findings import BrokenTerm, Findings, Keep, MissingNode, MissingResource, WrongQueue
from moorage_engine.explain.listing import note
from moorage_engine.explain.room import note_groups
from moorage_engine.refusals import broken_term
from moorage_engine.shapes import Shape
from moorage_engine.state import Job, State
from moorage_schemas.reasons import Reason


def in_the_wrong_queue(findings: Findings, state: State, job: Job, most: int) -> None:
    queue = state.queues.get(job.queue)
    leaves = [below.name for below in queue.subtree()[1:] if not below.children] if queue else []
    wrong = WrongQueue(cause=findings.reason, queue=job.queue, leaves=leaves[:most], leaf_count=len(leaves))
    findings.blocked_by.append(wrong)


def against_its_terms(findings: Findings, state: State, job: Job, most: int) -> None:
    refusal = broken_term(state.queues[job.queue], job.user, job.priority, job.time_limit)
    assert refusal
    findings.blocked_by.append(BrokenTerm(cause=refusal.reason, message=refusal.message))


def without_its_node(findings: Findings, state: State, job: Job, most: int) -> None:
    assert job.required_node
    node = state.absent_nodes.get(job.required_node)
    cause = "unknown" if node is None else "lease_ended" if node.lapsed else "removed"
    findings.blocked_by.append(MissingNode(node=job.required_node, cause=cause))


def above_a_limit(findings: Findings, state: State, job: Job, shape: Shape, most: int) -> None:
    queue, ask = state.queues[job.queue], shape.least.ask
    if findings.reason is Reason.EXCEEDS_QUOTA:
        findings.blocked_by.append(limits.small_quota(state, queue, ask))
        return
    shorts = limits.too_small(state, job, queue, ask)
    findings.blocked_by += [limits.described(state, job, short, if_empty=True) for short in shorts]
    keeps = limits.keepers(state, queue, [short for short in shorts if short.kept], if_empty=True)
    note(findings, Keep, keeps, len(keeps), most)


def above_the_nodes(findings: Findings, state: State, shape: Shape, most: int) -> None:
    groups = shape.groups.values()
    if shape.known:
        counted = [census.take(state, group, group.min_count, None, most) for group in groups]
        note_groups(findings, counted, most)
    else:
        unknown = {name: None for group in groups for name in state.lanes.unknown(group.resources)}
        note(findings, MissingResource, (MissingResource(resource=name) for name in unknown), len(unknown), most)
