"""From an input record to a fact with its defaults filled in, or to the rejection that is recorded in its place."""

import re
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any

import orjson

from moorage_engine import facts, sizes
from moorage_journal.codec import decode
from moorage_schemas import events
from moorage_schemas.parsing import InvalidEvent, load_record, validate_event
from moorage_schemas.reasons import Reason
from moorage_schemas.topics import Topic, topic_of
from moorage_schemas.values import held

MAIN_GROUP = "main"

_SHORT = 1024  # characters
_LONGEST = {"": "x" * 4 * _SHORT}
_PLAIN_NAME = re.compile(r"[!-~]{1,200}")

Input = tuple[facts.Event | facts.Reject, facts.Source]


def intake(record: bytes, source: facts.Source) -> facts.Event | facts.Reject:
    try:
        data = load_record(record)
        if source.topic in (None, Topic.JOBS) and (job := _like_an_earlier_one(data)):
            return job
        event = validate_event(data)
        if source.topic is not None and source.topic != (topic := topic_of(event.type)):
            message = f'{event.type} belongs on the topic "{topic}", not on "{source.topic}"'
            raise InvalidEvent(Reason.WRONG_TOPIC, message, vars(event))
        return _submission(event) if isinstance(event, events.JobSubmitted) else _as_it_is(event)
    except InvalidEvent as error:
        return facts.Reject(
            reason=error.reason, source=source, message=error.message, id=error.id, job=error.job, node=error.node
        )


def _like_an_earlier_one(data: dict[str, Any]) -> facts.JobSubmitted | None:
    """Most submissions differ from others only in what is taken out here. None leaves all errors to the long way."""
    if data.get("type") != "job.submitted" or "groups" in data:
        return None
    rest = data.copy()
    name, id, run, labels = rest.pop("job", None), rest.pop("id", None), rest.pop("run", {}), rest.pop("labels", {})
    if not (type(run) is type(labels) is dict and _is_plain(name) and (id is None or _is_plain(id))):
        return None
    run_text, labels_text, text = _json_text(run), _json_text(labels), orjson.dumps(rest)
    if max(len(text), len(run_text), len(labels_text)) > _SHORT or (like := _pattern(text)) is None:
        return None
    of_job, group = like
    if run:
        group = replace(group, run=run_text)
    return facts.JobSubmitted(**of_job, id=id, job=name, groups=[group], labels=labels_text)


def _is_plain(name: object) -> bool:
    return type(name) is str and _PLAIN_NAME.fullmatch(name) is not None


@lru_cache(maxsize=1024)
def _pattern(text: bytes) -> tuple[dict[str, Any], facts.Group] | None:
    """None unless it is valid even with the largest `run` and `labels` that count as short."""
    try:
        event = validate_event(orjson.loads(text) | {"job": "any", "run": _LONGEST, "labels": _LONGEST})
        assert isinstance(event, events.JobSubmitted)
        job = _submission(event)
    except InvalidEvent:
        return None
    shared = {it.name: getattr(job, it.name) for it in fields(job) if it.name not in ("id", "job", "groups", "labels")}
    return shared, replace(job.groups[0], run=_json_text({}))


def _as_it_is(event: events.Event) -> facts.Event:
    data = dict(vars(event))
    del data["v"]
    fact = decode(data)
    assert isinstance(fact, facts.Event)
    return fact


def _submission(event: events.JobSubmitted) -> facts.JobSubmitted:
    if event.groups is None:
        groups = [_group(MAIN_GROUP, event, event.run)]
    else:
        groups = [_group(group.name, group, event.run | group.run) for group in event.groups]
    job = facts.JobSubmitted(
        id=event.id,
        by=event.by,
        time=None if event.time is None else held(event.time),
        job=event.job,
        queue=event.queue,
        user=event.user,
        priority=event.priority,
        held=event.held,
        time_limit=None if event.time_limit is None else held(event.time_limit),
        grace=held(event.grace),
        retries=event.retries,
        groups=groups,
        labels=_json_text(event.labels),
        elastic=event.elastic,
        preemptible=event.preemptible,
        required_node=event.required_node,
        topology=_topology(event.topology),
    )
    if excess := sizes.excess_of(groups, job.labels):
        raise InvalidEvent(Reason.TOO_LARGE, excess, vars(event))
    return job


def _group(name: str, tasks: events.Tasks, run: dict[str, Any]) -> facts.Group:
    resources = {resource: held(amount) for resource, amount in tasks.resources.items()}
    least = tasks.min_count or tasks.count
    text, flavors = _json_text(run), tasks.flavors or None
    return facts.Group(name, resources, tasks.count, tasks.selector, tasks.tolerations, text, least, flavors)


def _topology(given: events.Topology | None) -> facts.Topology | None:
    return facts.Topology(given.required, given.preferred) if given and (given.required or given.preferred) else None


def _json_text(value: dict[str, Any]) -> str:
    return orjson.dumps(value).decode() if value else "{}"
