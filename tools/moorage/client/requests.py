"""From a caller's arguments to the record of an event."""

import getpass
import json
import os
import re
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, TypedDict

from moorage.client.errors import Rejected
from moorage_log.interface import Outgoing
from moorage_schemas.events import Event
from moorage_schemas.fields import check_name
from moorage_schemas.parsing import InvalidEvent, dump_event, load_record
from moorage_schemas.reasons import Reason
from moorage_schemas.topics import topic_of
from moorage_schemas.values import shown

AnyEvent = Event | Mapping[str, Any]
Command = str | Sequence[str | os.PathLike[str]]


@dataclass(frozen=True)
class Submission:
    """One accepted job. Its name may pass to another job; its uid never does."""

    job: str
    uid: int
    seq: int = 1
    """No decision about it comes before this one."""


class JobOptions(TypedDict, total=False):
    """The fields of `job.submitted`, and `env` and `workdir` for its `run`."""

    resources: Mapping[str, float | str]
    count: int
    min_count: int
    elastic: bool
    groups: Sequence[Mapping[str, Any]]
    queue: str
    user: str
    priority: int
    preemptible: bool
    required_node: str
    held: bool
    time_limit: float | str
    grace: float | str
    retries: int
    selector: Mapping[str, str | Sequence[str]]
    tolerations: Sequence[str]
    flavors: str | Sequence[str]
    topology: Mapping[str, str]
    labels: Mapping[str, Any]
    env: Mapping[str, str]
    workdir: str | os.PathLike[str]
    run: Mapping[str, Any]
    id: str


class Request(NamedTuple):
    id: str
    may_be_repeat: bool  # The caller chose the id.
    record: Outgoing


def request_for(event: AnyEvent) -> Request:
    """The scheduler judges the event. Only one whose answer could not carry its id is rejected here."""
    data = json.loads(dump_event(event)) if isinstance(event, Event) else dict(event)
    may_be_repeat = data.get("id") is not None
    if not may_be_repeat:
        data["id"] = str(uuid.uuid4())
    if data.get("by") is None and login_name():
        data["by"] = login_name()
    try:
        # orjson would write NaN as null, which means absent.
        value = json.dumps(data, ensure_ascii=False, separators=(",", ":"), default=_plain).encode()
    except UnicodeEncodeError:
        raise Rejected(Reason.MALFORMED, "the event holds text that is not UTF-8") from None
    except (TypeError, ValueError, RecursionError) as error:
        raise Rejected(Reason.MALFORMED, f"the event is not JSON: {error}") from None
    try:
        load_record(value)
    except InvalidEvent as error:
        raise Rejected(error.reason, error.message) from None
    return Request(_checked_id(data["id"]), may_be_repeat, Outgoing(topic_of(data.get("type")), None, value))


def submission_event(command: Command | None, name: str | None, options: Mapping[str, Any]) -> dict[str, Any]:
    fields = dict(options)
    run = dict(fields.pop("run", None) or {})
    for key, value in ("command", command), ("env", fields.pop("env", None)), ("workdir", fields.pop("workdir", None)):
        if value is not None:
            run[key] = value
    if fields.get("groups") is None:
        fields.setdefault("resources", {"cpu": 1})
    job = _name_after(command) if name is None else name
    return {"type": "job.submitted", "job": job, "user": login_name(), "run": run} | fields


def job_event(event_type: str, job: str | Submission, **fields: object) -> dict[str, Any]:
    which = {"job": job} if isinstance(job, str) else {"job": job.job, "uid": job.uid}
    return {"type": event_type, **which, **fields}


@cache
def login_name() -> str | None:
    with suppress(KeyError, OSError, ValueError):  # A container's user may have no name.
        return check_name(getpass.getuser())
    return None


def _checked_id(id: object) -> str:
    if not isinstance(id, str):
        raise Rejected(Reason.INVALID_VALUE, f"id: should be a string, not {shown(id)}")
    try:
        return check_name(id)
    except ValueError as error:
        raise Rejected(Reason.INVALID_VALUE, f"id: {error}") from None


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"it holds a value of type {type(value).__name__}")


def _name_after(command: Command | None) -> str:
    words = command.split() if isinstance(command, str) else command
    program = str(words[0]).rpartition("/")[2] if words else ""
    stem = re.sub(r"[^A-Za-z0-9_.]+", "-", program)[:32].strip("-")
    return f"{stem or 'job'}-{uuid.uuid4().hex[:10]}"
