"""A job's past: each event about it and each decision, with its rule, its figures, and who was behind it."""

from collections.abc import Callable, Collection, Iterator
from itertools import islice
from typing import NamedTuple

from moorage_journal.chain import StoredStep
from moorage_journal.lives import Life
from moorage_journal.timeline import Timeline
from moorage_schemas import limits
from moorage_schemas.values import written
from moorage_views.explaining import happenings
from moorage_views.explaining.causes import Events, told
from moorage_views.explaining.hardware import devices_of
from moorage_views.explaining.phrases import Row, duration

Above = Callable[[str], Collection[str]]  # a queue, with its ancestors

_FIRST_KEPT = 10  # of a history that is too long; the others are its latest
_COPIED = (
    *("seq", "attempt", "counts", "for", "for_uid", "figures", "for_figures", "cause"),
    *("start_by", "claim", "requeue", "retry_at", "outcome", "priority", "held", "time_limit"),
    *("flavors", "domain"),
)
_OF_A_VICTIM = ("job", "uid", "type", "reason", "seq", "figures", "for_figures")


class Happening(NamedTuple):
    step: StoredStep
    fact: Row
    own_event: Row  # the job's latest that bears on it


class Past(NamedTuple):
    submission: Row
    entries: list[Row]
    omitted: int
    evictions: int
    priority: int  # its last


async def past_of(timeline: Timeline, name: str, life: Life, above: Above) -> Past:
    found = list(_happenings(name, life))
    kept = [*found[:_FIRST_KEPT], *found[_FIRST_KEPT:][_FIRST_KEPT - limits.EXPLAINED_HISTORY :]]
    submission, events = found[0].fact, {step.number: Events(step) for step, _, _ in kept}
    takers = await _submissions_of_takers(timeline, kept, events)
    entries = []
    for happening in kept:
        behind = _behind(happening, events[happening.step.number], submission, takers, above)
        entries.append(_entry(happening, behind))
    evictions = sum(fact["type"] == "preempt" for _, fact, _ in found)
    priorities = [fact["priority"] for _, fact, _ in found if "priority" in fact]
    return Past(submission, entries, len(found) - len(kept), evictions, priorities[-1])


def _happenings(name: str, life: Life) -> Iterator[Happening]:
    """The first and the last step may also name another job of this name."""
    latest: dict[str, Row] = {}
    for step in life.steps:
        made: Row | None = None
        for fact in [fact for fact in step.facts if fact.get("job") == name or fact.get("for_uid") == life.uid]:
            kind = fact["type"]
            if not latest and (kind != "job.submitted" or fact["uid"] != life.uid):
                continue
            if fact.get("for_uid") == life.uid:
                if made is None:
                    made = _made_room(step, life.uid)
                    yield Happening(step, made, latest["job.submitted"])
            elif kind in happenings.WORDS:
                if kind in ("job.submitted", "job.updated", "job.cancelled"):
                    latest[kind] = told(fact, step)
                    latest |= {"time_limit": latest[kind]} if "time_limit" in fact else {}
                key = {"cancelled": "job.cancelled", "time_limit": "time_limit"}.get(fact.get("reason", ""), kind)
                yield Happening(step, fact, latest.get(key, latest["job.submitted"]))
                if kind == "finish":
                    return


def _made_room(step: StoredStep, uid: int) -> Row:
    losses = [fact for fact in step.facts if fact.get("for_uid") == uid]
    victims = [{key: loss[key] for key in _OF_A_VICTIM if key in loss} for loss in losses[: limits.EXPLAINED_OF_A_KIND]]
    return {"type": "made_room", "reason": losses[0]["reason"], "victims": victims, "victim_count": len(losses)}


async def _submissions_of_takers(
    timeline: Timeline, kept: list[Happening], events: dict[int, Events]
) -> dict[int, Row]:
    """Each that was not submitted in the step itself takes a search of the journal, so only the latest get one."""
    found: dict[int, Row] = {}
    searches = 0
    for step, fact, _ in reversed(kept):
        if (uid := fact.get("for_uid")) is None or uid in found:
            continue
        submitted = events[step.number].submission(uid)
        if not submitted and searches < limits.EXPLAINED_SEARCHES:
            searches += 1
            if life := await timeline.life_of(fact["for"], step.number, uid):
                submitted = Events(life.steps[0]).submission(uid)
        if submitted:
            found[uid] = submitted[0]
    return found


def _behind(happening: Happening, events: Events, submission: Row, takers: dict[int, Row], above: Above) -> list[Row]:
    """The most immediate first."""
    step, fact, own_event = happening
    kind, queues = fact["type"], {*above(submission["queue"])}
    if "for_uid" in fact:
        taker = takers.get(fact["for_uid"])
        queues.update(above(taker["queue"]) if taker else ())
        queues.update(fact[key]["queue"] for key in ("figures", "for_figures") if key in fact)
        drains = [] if taker and taker["step"] == step.number else events.drains()
        return [*events.changes(fact["for"], queues), *drains, *([taker] if taker else [])]
    if "cause" in fact:
        return events.of_cause(fact)
    if kind in ("admit", "reserve", "unreserve", "resize", "made_room") and own_event["step"] != step.number:
        changes = events.changes(submission["job"], () if fact["reason"] == "count_lowered" else queues)
        return changes if kind == "unreserve" else changes or [own_event]
    is_nobodys = kind in ("running", "reject", "job.displaced", "job.held_for_error")
    return [] if is_nobodys or fact.get("reason") == "tasks_succeeded" else [own_event]


def _entry(happening: Happening, behind: list[Row]) -> Row:
    step, fact, own_event = happening
    time, nodes = written(step.time), happenings.nodes_of(fact)
    entry = {
        "time": time,
        "step": step.number,
        "type": fact["type"].removeprefix("job."),
        "reason": fact.get("reason"),
        "text": happenings.WORDS[fact["type"]](fact, time),
        "by": next((event["by"] for event in behind if event["by"]), None),
        "behind": behind,
    } | {key: fact[key] for key in (*_COPIED, "victims", "victim_count") if key in fact}
    if nodes:
        entry |= {"nodes": nodes[: limits.EXPLAINED_OF_A_KIND], "node_count": len(nodes)}
    if devices := devices_of((task["node"], task.get("devices")) for task in fact.get("start", ())):
        entry["devices"] = dict(islice(devices.items(), limits.EXPLAINED_OF_A_KIND))
    if news := [event for event in behind if event != own_event and _is_news(event, fact, time)]:
        entry["text"] += f" Behind it: {'; '.join(happenings.of_event(event) + _when(event, time) for event in news)}."
    return entry


def _is_news(event: Row, decision: Row, time: float) -> bool:
    """Whether it says more than the decision's own sentence."""
    is_told = "cause" in decision or (event["type"] == "job.submitted" and event["time"] == time)
    return event["type"] != "tasks.ended" and (bool(event["by"]) or not is_told)


def _when(event: Row, time: float) -> str:
    return f", {duration(time - event['time'], units=2)} before" if event["time"] < time else ""
