"""All that is behind the reason that a job waits."""

from itertools import takewhile

from moorage_engine.explain import parked, reservations, turn
from moorage_engine.explain.findings import Ahead, Findings, Pause, Wait
from moorage_engine.explain.flavors import reason_for, worth_telling
from moorage_engine.explain.listing import names_of, note
from moorage_engine.explain.protection import Judge
from moorage_engine.explain.room import Room
from moorage_engine.index.demand import Choice
from moorage_engine.index.whole import Index
from moorage_engine.limiting import needs_of
from moorage_engine.outlook import Outlook
from moorage_engine.placement import is_crowded_out, place, with_free_room
from moorage_engine.state import Job
from moorage_engine.waiting import choice_of, why_it_waits
from moorage_schemas.reasons import Reason

_ON_ANY_FLAVOR = {
    Reason.UNKNOWN_QUEUE: parked.in_the_wrong_queue,
    Reason.QUEUE_NOT_LEAF: parked.in_the_wrong_queue,
    Reason.REQUIRED_NODE_NOT_ALLOWED: parked.in_the_wrong_queue,
    Reason.USER_NOT_ALLOWED: parked.against_its_terms,
    Reason.EXCEEDS_MAX_PRIORITY: parked.against_its_terms,
    Reason.EXCEEDS_MAX_TIME_LIMIT: parked.against_its_terms,
    Reason.UNKNOWN_NODE: parked.without_its_node,
}


def explain_wait(index: Index, job: Job, most: int) -> Wait:
    """No list in it is longer than `most`."""
    reason = why_it_waits(index, job)
    wait = Wait(reason=reason)
    if job not in index.places:
        until = job.waiting_since if reason is Reason.BACKING_OFF else None
        wait.blocked_by.append(Pause(cause=reason, until=until))
    elif reason in _ON_ANY_FLAVOR:
        _ON_ANY_FLAVOR[reason](wait, index.state, job, most)
    else:
        _on_each_flavor(wait, index, job, most)
        if not index.places[job].line.parked:
            wait.place = turn.place_of(index, job)
            is_undecided = any(isinstance(blocker, Pause) for blocker in wait.blocked_by)
            wait.promise = None if is_undecided and not job.reservation else turn.promise_to(index, job, most)
    return wait


def ahead(index: Index, job: Job) -> Ahead:
    return Ahead(**names_of(job), reason=why_it_waits(index, job))


def _on_each_flavor(wait: Wait, index: Index, job: Job, most: int) -> None:
    """The holder of a claim waits for that room, so other flavors are left out."""
    own, choices = choice_of(index, job), [] if job.claimed else worth_telling(index, job)
    if own not in choices:
        own = next((choice for choice in choices if reason_for(choice, index, job) == wait.reason), own)
    _note_obstacles(wait, index, job, own, most)
    others = [choice for choice in choices if choice is not own]
    for choice in others[:most]:
        wait.other_flavors.append(findings := Findings(reason=reason_for(choice, index, job)))
        _note_obstacles(findings, index, job, choice, most)
    wait.other_flavors_omitted = len(others[most:])
    wait.fits_until = max([one.fits_until for one in (wait, *wait.other_flavors) if one.fits_until], default=None)


def _note_obstacles(findings: Findings, index: Index, job: Job, choice: Choice, most: int) -> None:
    findings.flavors = choice.shape.flavors
    match findings.reason:
        case Reason.EXCEEDS_LIMIT | Reason.EXCEEDS_QUOTA:
            parked.above_a_limit(findings, index.state, job, choice.shape, most)
        case Reason.EXCEEDS_NODES:
            parked.above_the_nodes(findings, index.state, choice.shape, most)
        case Reason.BEHIND_IN_QUEUE:
            _note_its_turn(findings, index, job, most)
            findings.also_no_room = is_crowded_out(choice)
        case _:
            _note_its_room(findings, index, job, choice, most)


def _note_its_room(findings: Findings, index: Index, job: Job, choice: Choice, most: int) -> None:
    state, queue = index.state, index.state.queues[job.queue]
    size = job.reservation.size if job.reservation and job.claimed else choice.shape.least
    outlook, needs, parts = Outlook(state, job, queue, size), needs_of(state, job, queue, size), choice.at(size)
    room = Room(findings, outlook, size.counts, needs, most)
    match findings.reason:
        case Reason.AT_LIMIT | Reason.AT_USER_LIMIT | Reason.AT_QUOTA:
            room.used_up(Judge(index, job, choice))
            findings.also_no_room = is_crowded_out(choice)
        case Reason.ROOM_KEPT:
            room.kept(Judge(index, job, choice))
        case Reason.NO_ROOM:
            room.crowded(Judge(index, job, choice))
        case Reason.ROOM_RESERVED:
            room.reserved(on_nodes=not isinstance(place(parts, outlook.on, with_free_room), dict))
            findings.fits_until = reservations.fits_until(outlook, parts, needs)
        case Reason.MAKING_ROOM:
            assert job.reservation
            room.claimed(job.reservation)


def _note_its_turn(findings: Findings, index: Index, job: Job, most: int) -> None:
    own = turn.place_of(index, job)
    if own.order == "fifo" and own.position > 1:
        before = takewhile(lambda other: other is not job, turn.in_order(index, job))
        note(findings, Ahead, (ahead(index, other) for other in before), own.position - 1, most)
    else:
        findings.blocked_by.append(Pause(cause="undecided"))
