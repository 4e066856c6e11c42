"""Why an elastic job that runs below its full size does not grow."""

from moorage_engine.explain import census, limits
from moorage_engine.explain.findings import Findings, Pause
from moorage_engine.explain.room import Room
from moorage_engine.explain.waits import ahead
from moorage_engine.growth import one_more
from moorage_engine.index.growers import wanted_by
from moorage_engine.index.whole import Index
from moorage_engine.limiting import limits_of
from moorage_engine.outlook import Outlook, limit_in_the_way
from moorage_engine.shapes import Group
from moorage_engine.state import Attempt, Job, Queue
from moorage_schemas.reasons import Reason


def explain_growth(index: Index, job: Job, most: int) -> Findings | None:
    """None if the job wants no more. Of several groups that would grow, the first is explained."""
    attempt = job.attempt
    if attempt is None or not job.elastic or not job.runs_on or not (wanted := wanted_by(job)):
        return None
    if pause := _pause(index, job, attempt):
        return Findings(reason=pause.cause, blocked_by=[pause])
    if index.anybody_waits_in(job.queue):
        backlogs = [backlog for pinned in (True, False) if (backlog := index.backlogs.get((job.queue, pinned)))]
        firsts = [first for backlog in backlogs if (first := backlog.first())]
        return Findings(reason="queue_waits", blocked_by=[ahead(index, first) for first in firsts])
    return _for_one_more(index, job, attempt, job.shape.groups[next(iter(wanted))], most)


def _pause(index: Index, job: Job, attempt: Attempt) -> Pause | None:
    state = index.state
    if job.held:
        return Pause(cause=Reason.ENGINE_ERROR)
    if attempt.succeeded:
        return Pause(cause="task_succeeded")
    cooled = attempt.resized + state.policy.resize_cooldown
    if (until := max(cooled, attempt.grows_from)) > state.time:
        return Pause(cause="resize_cooldown" if until == cooled else Reason.BACKING_OFF, until=until)
    return None


def _for_one_more(index: Index, job: Job, attempt: Attempt, group: Group, most: int) -> Findings:
    state, queue = index.state, attempt.queue
    outlook = Outlook(state, job, queue, one_more(job, group))
    outlook.end, outlook.yields_to_claims = job.end, True
    needs = [(limit, group.counted) for limit in limits_of(state, job, queue)]
    nodes = census.take(state, group, 1, outlook, most).nodes
    findings = Findings(reason=Reason.NO_ROOM, flavors=job.shape.flavors)
    room = Room(findings, outlook, {group.name: 1}, needs, most)
    is_crowded_out = not nodes.room_for and not nodes.reserved_room_for
    used_up = [
        short.ledger for short in limits.used_up(needs) if short.ledger is not state.cluster or not is_crowded_out
    ]
    if used_up:
        findings.reason = Reason.AT_LIMIT if isinstance(used_up[0], Queue) else Reason.AT_USER_LIMIT
        findings.also_no_room = is_crowded_out
        room.used_up(None)
    elif is_crowded_out:
        room.crowded(None)
    elif limits.kept_by_others(queue, needs):
        findings.reason = Reason.ROOM_KEPT
        room.kept(None)
    elif not nodes.room_for or limit_in_the_way(outlook, needs):
        findings.reason = Reason.ROOM_RESERVED
        room.reserved(on_nodes=not nodes.room_for)
    else:
        return Findings(reason="undecided", blocked_by=[Pause(cause="undecided")])
    return findings
