"""Holding an event to its sender's role, and writing into it who the sender is."""

from typing import Any

import orjson

from moorage_gateway.errors import Refused, as_refusal
from moorage_gateway.ids import mark_of, stored_id
from moorage_gateway.tokens import Caller, Role
from moorage_log.interface import Outgoing
from moorage_schemas import limits
from moorage_schemas.events import EVENTS
from moorage_schemas.parsing import InvalidEvent, load_record, validate_event
from moorage_schemas.reasons import Reason
from moorage_schemas.topics import topic_of

# The events that a submitter may send, each with the field that ties it to a user. The scheduler checks `owner` in the
# step that applies the event, so it cannot matter how old the gateway's view is, or to whom a name has passed since.
_TIED_BY = {"job.submitted": "user", "job.updated": "owner", "job.cancelled": "owner"}


def stamped(record: bytes, caller: Caller) -> Outgoing:
    """Raises `Refused`. Whether the event is valid is left to the scheduler."""
    try:
        event = stamp(load_record(record), caller)
        value = orjson.dumps(event)
        load_record(value)  # The stamps count towards the limit.
    except InvalidEvent as error:
        raise as_refusal(error) from None
    return Outgoing(topic_of(event.get("type")), None, value)


def stamp(event: dict[str, Any], caller: Caller) -> dict[str, Any]:
    """Raises `Refused` or `InvalidEvent`."""
    kind = event.get("type")
    if not isinstance(kind, str) or kind not in EVENTS:
        validate_event(event)  # It raises, with the nearest type that is known.
    require(caller, Role.SUBMIT if kind in _TIED_BY else Role.ADMIN, f"to send {kind}")
    stamps: dict[str, Any] = {"by": caller.user}
    if not caller.is_admin:
        stamps[_TIED_BY[event["type"]]] = caller.user
    elif kind == "job.submitted" and event.get("user") is None:
        stamps["user"] = caller.user
    if isinstance(id := event.get("id"), str) and id == id.strip() != "":  # A mark must not make an id valid.
        stamps["id"] = stored_id(id, caller)
        if len(stamps["id"].encode()) > limits.NAME_BYTES:
            most = limits.NAME_BYTES - len(mark_of(caller))
            raise InvalidEvent(Reason.INVALID_VALUE, f"id: it is too long; the limit is {most} bytes")
    return event | stamps


def require(caller: Caller, role: Role, purpose: str) -> None:
    if not caller.role.covers(role):
        message = f'it takes the role {role} {purpose}, and the token of "{caller.user}" has the role {caller.role}'
        raise Refused(403, "forbidden", message)
