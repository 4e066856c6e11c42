"""From bytes to a valid event, or to the cause why they are none."""

import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import Any

import orjson
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from moorage_schemas import limits
from moorage_schemas.events import EVENTS, SCHEMA_VERSION, AnyEvent, Event, Group, Model, Topology
from moorage_schemas.fields import check_name, check_node_name
from moorage_schemas.reasons import Reason
from moorage_schemas.values import shown

_NOT_A_NUMBER = re.compile(r"-?(NaN|Infinity)")
_TOO_DEEP = f"the event is nested too deeply; the limit is {limits.NESTING} levels"


class InvalidEvent(ValueError):
    """Carries the `id`, `job` and `node` of the event, as far as they can be read."""

    def __init__(self, reason: Reason, message: str, data: object = None) -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message
        self.id = _readable(data, "id", check_name)
        self.job = _readable(data, "job", check_name)
        self.node = _readable(data, "node", check_node_name)


def parse_event(record: bytes) -> AnyEvent:
    return validate_event(load_record(record))


def load_record(record: bytes) -> dict[str, Any]:
    """The JSON object in a record, within the limits on size and nesting."""
    if len(record) > limits.EVENT_BYTES:
        message = f"the record is too large: {len(record):,} bytes, and the limit is {limits.EVENT_BYTES:,}"
        raise InvalidEvent(Reason.TOO_LARGE, message, _load_if_possible(record))
    try:
        data = orjson.loads(record.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        raise _not_json(record, error) from None
    if record.count(b"{") + record.count(b"[") > limits.NESTING and _nested_too_deeply(data):
        raise InvalidEvent(Reason.TOO_LARGE, _TOO_DEEP, data)
    if not isinstance(data, dict):
        raise InvalidEvent(Reason.MALFORMED, f"an event must be a JSON object, not {shown(data)}")
    return data


def validate_event(data: dict[str, Any]) -> AnyEvent:
    version = data.get("v")
    if type(version) is int and version > SCHEMA_VERSION:
        message = f"schema version {version} is newer than this scheduler's {SCHEMA_VERSION}; upgrade the scheduler"
        raise InvalidEvent(Reason.UNSUPPORTED, message, data)
    kind = data.get("type")
    model = EVENTS.get(kind) if isinstance(kind, str) else None
    if model is None:
        message = 'the event has no "type"' if kind is None else f"unknown type {shown(kind)}{_hint(kind, EVENTS)}"
        raise InvalidEvent(Reason.UNKNOWN_TYPE, message, data)
    try:
        return model.model_validate(data)
    except ValidationError as error:
        # A misspelt field also goes missing, and the misspelling is the cause.
        first = min(error.errors(include_url=False), key=lambda found: found["type"] != "extra_forbidden")
        raise InvalidEvent(*_cause(model, first), data) from None


def dump_event(event: Event) -> bytes:
    """The record for an event: its type, and the fields that were given."""
    return orjson.dumps({"type": event.type} | event.model_dump(exclude_unset=True, exclude_none=True))


def _readable(data: object, field: str, check: Callable[[str], str]) -> str | None:
    value = data.get(field) if isinstance(data, dict) else None
    try:
        return check(value) if isinstance(value, str) else None
    except ValueError:
        return None


def _load_if_possible(record: bytes) -> object:
    """An oversized event is still owed an answer to its id."""
    try:
        return orjson.loads(record) if len(record) <= limits.RECORD_BYTES else None
    except orjson.JSONDecodeError:
        return None


def _not_json(record: bytes, error: orjson.JSONDecodeError) -> InvalidEvent:
    try:
        text = record.decode("utf-8-sig")
    except UnicodeDecodeError as cause:
        return InvalidEvent(Reason.MALFORMED, f"the record is not UTF-8: byte {cause.start + 1} is invalid")
    if not text.strip():
        return InvalidEvent(Reason.MALFORMED, "the record is empty")
    if word := _NOT_A_NUMBER.match(text, max(error.pos - 1, 0)) or _NOT_A_NUMBER.match(text, error.pos):
        # Python's json module writes these, so the rest of the record is likely sound.
        rest = _load_if_possible(_NOT_A_NUMBER.sub(_null_if_value, text).encode())
        return InvalidEvent(Reason.MALFORMED, f"the record is not JSON: {word[0]} is not a finite number", rest)
    if "depth" in error.msg or "recursion" in error.msg or _opens_too_many(text[: error.pos]):
        return InvalidEvent(Reason.TOO_LARGE, _TOO_DEEP)
    if "infinity" in error.msg:
        return InvalidEvent(Reason.INVALID_VALUE, f"the number at character {error.pos + 1} is too large")
    return InvalidEvent(Reason.MALFORMED, f"the record is not JSON: {error.msg} at character {error.pos + 1}")


def _null_if_value(word: re.Match[str]) -> str:
    return "null" if word.string[max(word.start() - 8, 0) : word.start()].rstrip()[-1:] in ":,[" else word[0]


def _opens_too_many(text: str) -> bool:
    return text.count("[") + text.count("{") - text.count("]") - text.count("}") > limits.NESTING


def _nested_too_deeply(data: object) -> bool:
    level = [data]
    for _ in range(limits.NESTING):
        level = [
            child
            for value in level
            if isinstance(value, dict | list)
            for child in (value.values() if isinstance(value, dict) else value)
        ]
    return any(isinstance(value, dict | list) for value in level)


def _hint(word: object, known: Iterable[str]) -> str:
    close = get_close_matches(str(word)[:100].lower(), sorted(known), n=1)
    return f'; did you mean "{close[0]}"?' if close else ""


def _cause(model: type[Model], error: ErrorDetails) -> tuple[Reason, str]:
    path = [part for part in error["loc"] if part != "[key]"]
    if error["type"] == "extra_forbidden":
        owner = model if len(path) == 1 else Topology if path[0] == "topology" else Group
        hint = _hint(path[-1], owner.model_fields)
        return Reason.UNKNOWN_FIELD, f"{_place(path[:-1])}unknown field {shown(path[-1])}{hint}"
    if error["type"] == "missing":
        return Reason.INVALID_VALUE, f"{_place(path[:-1])}the field {shown(path[-1])} is missing"
    if error["type"] == "value_error":
        cause = error["ctx"]["error"]
        return Reason.INVALID_VALUE, f"{_place(path)}{cause}"
    message = error["msg"].replace("Input should", "should").replace(" after validation", "")
    given = "" if error["type"] in ("too_long", "too_short") else f", not {shown(error['input'])}"
    return Reason.INVALID_VALUE, f"{_place(path)}{message[0].lower()}{message[1:]}{given}"


def _place(path: list[int | str]) -> str:
    text = "".join(f"[{part}]" if isinstance(part, int) else f".{shown(part)[1:-1]}" for part in path)
    return f"{text[1:]}: " if text else ""
