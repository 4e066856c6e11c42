"""All that is behind the reason that a job waits."""

from itertools import takewhile

from moorage_engine.explain import parked, reservations, turn
from moorage_engine.explain.findings import Ahead, Findings, Pause
from moorage_engine.explain.listing import names_of, note
from moorage_engine.explain.protection import Judge
from moorage_engine.explain.room import Room
from moorage_engine.index import Index
from moorage_engine.limiting import needs_of
from moorage_engine.outlook import Outlook
from moorage_engine.placement import is_crowded_out, place, with_free_room
from moorage_engine.state import Job
from moorage_engine.waiting import choice_of, why_it_waits
from moorage_schemas.reasons import Reason

_PARKED = {
    Reason.UNKNOWN_QUEUE: parked.in_the_wrong_queue,
    Reason.QUEUE_NOT_LEAF: parked.in_the_wrong_queue,
    Reason.REQUIRED_NODE_NOT_ALLOWED: parked.in_the_wrong_queue,
    Reason.USER_NOT_ALLOWED: parked.against_its_terms,
    Reason.EXCEEDS_MAX_PRIORITY: parked.against_its_terms,
    Reason.EXCEEDS_MAX_TIME_LIMIT: parked.against_its_terms,
    Reason.UNKNOWN_NODE: parked.without_its_node,
    Reason.EXCEEDS_LIMIT: parked.above_a_limit,
    Reason.EXCEEDS_QUOTA: parked.above_a_limit,
    Reason.EXCEEDS_NODES: parked.above_the_nodes,
}


def explain_wait(index: Index, job: Job, most: int) -> Findings:
    """No list in it is longer than `most`."""
    reason = why_it_waits(index, job)
    findings = Findings(reason=reason)
    if job not in index.places:
        until = job.waiting_since if reason is Reason.BACKING_OFF else None
        findings.blocked_by.append(Pause(cause=reason, until=until))
    elif reason in _PARKED:
        _PARKED[reason](findings, index.state, job, most)
    else:
        if not index.places[job].line.parked:
            findings.place, findings.promise = turn.place_of(index, job), turn.promise_to(index, job, most)
        _note_obstacles(findings, index, job, most)
    return findings


def ahead(index: Index, job: Job) -> Ahead:
    return Ahead(**names_of(job), reason=why_it_waits(index, job))


def _note_obstacles(findings: Findings, index: Index, job: Job, most: int) -> None:
    state, choice, queue = index.state, choice_of(index, job), index.state.queues[job.queue]
    size = job.reservation.size if job.reservation else choice.shape.least
    outlook, needs, parts = Outlook(state, job, queue, size), needs_of(state, job, queue, size), choice.at(size)
    room = Room(findings, outlook, size.counts, needs, most)
    match findings.reason:
        case Reason.AT_LIMIT | Reason.AT_USER_LIMIT | Reason.AT_QUOTA:
            room.used_up(Judge(index, job))
            findings.also_no_room = is_crowded_out(choice)
        case Reason.ROOM_KEPT:
            room.kept(Judge(index, job))
        case Reason.NO_ROOM:
            room.crowded(Judge(index, job))
        case Reason.ROOM_RESERVED:
            room.reserved(on_nodes=not isinstance(place(parts, outlook.on, with_free_room), dict))
            findings.fits_until = reservations.fits_until(outlook, parts, needs)
        case Reason.MAKING_ROOM:
            assert job.reservation
            room.claimed(job.reservation)
        case _:
            _note_its_turn(findings, index, job, most)
            findings.also_no_room = is_crowded_out(choice)


def _note_its_turn(findings: Findings, index: Index, job: Job, most: int) -> None:
    assert findings.place
    if findings.place.order == "fifo" and findings.place.position > 1:
        before = takewhile(lambda other: other is not job, turn.in_order(index, job))
        note(findings, Ahead, (ahead(index, other) for other in before), findings.place.position - 1, most)
    else:
        findings.blocked_by.append(Pause(cause="undecided"))
        findings.promise = findings.promise if job.reservation else None
