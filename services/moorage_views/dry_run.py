"""What would become of a submission now. The scheduler's own intake and engine decide it, on a copy of the state."""

from collections import Counter
from functools import partial
from typing import Any

import orjson

from moorage_engine import facts
from moorage_engine.decide import Engine
from moorage_engine.index.levels import levels_for
from moorage_engine.state import Attempt, Job, State
from moorage_scheduler.intake import intake
from moorage_schemas.values import written
from moorage_views.answers import Answers
from moorage_views.copies import on_a_copy
from moorage_views.errors import BadQuestion
from moorage_views.explaining import standing_of
from moorage_views.explaining.hardware import devices_of, of_a_place
from moorage_views.explaining.obstacles import because
from moorage_views.explaining.phrases import Row, count, moment, some
from moorage_views.explaining.whereabouts import of_its_place, of_its_preference
from moorage_views.rehearsal import rehearse, settled
from moorage_views.view import View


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
    fate = _start(view.state, job, job.attempt, decided) if job.attempt else _wait(engine, job)
    evicted = [_victim(view, fact) for fact in decided if isinstance(fact, facts.Preempt)]
    shrunk = [_victim(view, fact) for fact in decided if isinstance(fact, facts.Resize) and fact.stop]
    fate["summary"].append(_of_victims(evicted, shrunk))
    return _answer(view, job.name, **fate, evicted=evicted, shrunk=shrunk)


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
        "flavors": {},
        "domain": None,
        "devices": {},
        "start_by": None,
        "blocked_by": [],
        "other_flavors": [],
        "evicted": [],
        "shrunk": [],
        "summary": [],
    } | more


def _rejected(view: View, rejection: facts.Reject) -> Row:
    reason, message = rejection.reason, rejection.message
    summary = [f"It would be rejected: {message}"]
    return _answer(view, rejection.job, outcome="rejected", reason=reason, message=message, summary=summary)


def _start(state: State, job: Job, attempt: Attempt, decided: list[facts.Fact]) -> Row:
    admit = next(fact for fact in decided if isinstance(fact, facts.Admit) and fact.uid == job.uid)
    nodes = dict(Counter(task.node.name for task in attempt.tasks.values() if not task.leaving))
    start = f"It would start now, with {_tasks(job, nodes)}{of_its_place(job, attempt)}."
    return {
        "outcome": "starts",
        "reason": admit.reason,
        "counts": attempt.counts,
        "nodes": nodes,
        "flavors": job.shape.flavors,
        "domain": admit.domain,
        "devices": devices_of((task.node.name, task.devices) for task in attempt.tasks.values() if not task.leaving),
        "summary": [start, *of_its_preference(state, job, attempt)],
    }


def _wait(engine: Engine, job: Job) -> Row:
    standing, place = standing_of(engine.index, job), engine.index.places.get(job)
    fate = {key: standing[key] for key in ("reason", "start_by", "blocked_by", "flavors", "other_flavors")}
    if reservation := job.reservation:
        fate["counts"] = reservation.size.counts
        fate["nodes"] = {node.name: sum(counts.values()) for node, counts in reservation.plan.items()}
        fate["devices"] = devices_of((node.name, devices) for (_, node), devices in reservation.devices.items())
        if reservation.plan and (topology := job.shape.topology) and topology.required:
            levels = levels_for(topology, engine.state.policy.topology_levels)
            fate["domain"] = dict(levels.domain_of(next(iter(reservation.plan))))
    if job.claimed:
        start_by = moment(fate["start_by"], written(engine.state.time))
        where = of_a_place(fate["flavors"], fate.get("domain"), {})
        summary = [f"It would make room for {_tasks(job, fate['nodes'])}{where}, and start by {start_by}."]
        return fate | {"outcome": "makes_room", "summary": summary}
    outcome, would = ("parked", "be parked") if place and place.line.parked else ("waits", "wait")
    summary = [f"It would {would}, because {because(standing)}.", *standing["summary"][1:]]
    return fate | {"outcome": outcome, "summary": summary}


def _tasks(job: Job, nodes: dict[str, int]) -> str:
    size, full = sum(nodes.values()), sum(job.shape.counts.values())
    tasks = f"{size:,} of its {count(full, 'task')}" if size < full else count(size, "task")
    return f"{tasks} on {some(sorted(nodes))}"


def _of_victims(evicted: list[Row], shrunk: list[Row]) -> str:
    kinds = ("evict", evicted), ("shrink", shrunk)
    losses = [f"{verb} {some([victim['job'] for victim in victims])}" for verb, victims in kinds if victims]
    return f"That would {', and '.join(losses)}." if losses else "Nobody would be evicted."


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
