"""What would become of a submission now. The scheduler's own intake and engine decide it, on a copy of the state."""

from collections import Counter
from functools import partial
from typing import Any

import orjson

from moorage_engine import facts
from moorage_engine.decide import Engine
from moorage_engine.state import Job
from moorage_engine.waiting import why_it_waits
from moorage_scheduler.intake import intake
from moorage_schemas.values import written
from moorage_views.answers import Answers
from moorage_views.copies import on_a_copy
from moorage_views.errors import BadQuestion
from moorage_views.rehearsal import rehearse, settled
from moorage_views.view import View

Row = dict[str, Any]


async def dry_run(answers: Answers, event: Any) -> Row:
    if not isinstance(event, dict) or event.get("type") != facts.JobSubmitted.type:
        raise BadQuestion(f'event: only an object whose type is "{facts.JobSubmitted.type}" can be tried')
    try:
        record = orjson.dumps(event)
    except orjson.JSONEncodeError as error:
        raise BadQuestion(f"event: it is not JSON: {error}") from None
    return await on_a_copy(answers, None, partial(dry_run_in, record=record))


def dry_run_in(view: View, record: bytes) -> Row:
    """It changes the state."""
    event = intake(record, facts.Source())
    if isinstance(event, facts.Reject):
        return _rejected(view, event)
    assert isinstance(event, facts.JobSubmitted)
    event.id = None  # Or it would be dropped as a repeat by a view that happens to remember ids.
    engine = settled(view.state)
    decided = rehearse(engine, [event])
    if isinstance(decided[0], facts.Reject):
        return _rejected(view, decided[0])
    job = view.state.jobs[event.job]
    return _answer(
        view,
        job.name,
        **_fate(engine, job, decided),
        evicted=[_victim(view, fact) for fact in decided if isinstance(fact, facts.Preempt)],
        shrunk=[_victim(view, fact) for fact in decided if isinstance(fact, facts.Resize) and fact.stop],
    )


def _answer(view: View, job: str | None, **more: Any) -> Row:
    return {
        "job": job,
        "step": view.step,
        "time": written(view.time),
        "outcome": None,
        "reason": None,
        "message": None,
        "counts": None,
        "nodes": {},
        "start_by": None,
        "evicted": [],
        "shrunk": [],
        "summary": [],
    } | more


def _rejected(view: View, rejection: facts.Reject) -> Row:
    return _answer(view, rejection.job, outcome="rejected", reason=rejection.reason, message=rejection.message)


def _fate(engine: Engine, job: Job, decided: list[facts.Fact]) -> Row:
    if attempt := job.attempt:
        admit = next(fact for fact in decided if isinstance(fact, facts.Admit) and fact.uid == job.uid)
        nodes = Counter(task.node.name for task in attempt.tasks.values() if not task.leaving)
        return {"outcome": "starts", "reason": admit.reason, "counts": attempt.counts, "nodes": dict(nodes)}
    place = engine.index.places.get(job)
    fate: Row = {
        "outcome": "makes_room" if job.claimed else "parked" if place and place.line.parked else "waits",
        "reason": why_it_waits(engine.index, job),
    }
    if reservation := job.reservation:
        fate["counts"] = reservation.size.counts
        fate["nodes"] = {node.name: sum(counts.values()) for node, counts in reservation.plan.items()}
        fate["start_by"] = None if reservation.start_by is None else written(reservation.start_by)
    return fate


def _victim(view: View, decision: facts.Preempt | facts.Resize) -> Row:
    job = view.state.jobs[decision.job]
    return {
        "job": job.name,
        "uid": job.uid,
        "queue": job.queue,
        "user": job.user,
        "priority": job.priority,
        "reason": decision.reason,
        "for": decision.for_,
        "nodes": dict(Counter(task.node for task in decision.stop or ())),
        "counts": decision.counts if isinstance(decision, facts.Resize) else None,
    }
