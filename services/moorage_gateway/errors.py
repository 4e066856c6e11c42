"""How a request fails: every expected error becomes a status, a reason and a sentence."""

from collections.abc import Mapping
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from moorage.client.errors import HistoryCut, Rejected
from moorage_gateway.responses import json_response
from moorage_journal.chain import JournalError
from moorage_journal.moments import BadMoment
from moorage_log.interface import LogError, OutOfRange
from moorage_schemas.parsing import InvalidEvent
from moorage_schemas.reasons import Reason
from moorage_schemas.values import shown
from moorage_views.errors import BadQuestion, NotFound, Unavailable


class Refused(Exception):
    def __init__(self, status: int, reason: str, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason
        self.message = message
        self.headers = {**_HEADERS.get(status, {}), **(headers or {})}

    def response(self) -> Response:
        # What a caller wrote can hold half a surrogate pair, which no JSON may.
        text = self.message.encode(errors="replace").decode()
        return json_response({"error": text, "reason": self.reason}, self.status, self.headers)


class Error(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    error: str
    """The cause, in a sentence."""
    reason: str
    """A code: one of the gateway's, or the reason of the scheduler's reject."""


def documented(meanings: Mapping[int, str]) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Error, "description": meaning} for status, meaning in meanings.items()}


ERRORS = documented(
    {
        401: "The token is missing or not valid.",
        403: "The caller may not do this, or the request is from a foreign page.",
        404: "There is no such job or route.",
        413: "The body is too large.",
        422: "A parameter or the body is not valid.",
        503: "The log cannot be used now, or the gateway is too busy.",
    }
)

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}
_OF_ERRORS: dict[type[Exception], tuple[int, str]] = {
    NotFound: (404, "not_found"),
    BadQuestion: (422, "bad_request"),
    BadMoment: (422, "bad_request"),
    ClientDisconnect: (400, "bad_request"),
    HistoryCut: (410, "history_cut"),
    OutOfRange: (410, "history_cut"),
    Unavailable: (503, "unavailable"),
    JournalError: (503, "bad_journal"),
    LogError: (503, "log_unavailable"),
}
_NOT_PERMITTED = Reason.NOT_OWNER, Reason.USER_NOT_ALLOWED, Reason.EXCEEDS_MAX_PRIORITY, Reason.EXCEEDS_MAX_TIME_LIMIT
EXPECTED: tuple[type[Exception], ...] = (
    Refused,
    InvalidEvent,
    Rejected,
    RequestValidationError,
    HTTPException,
    *_OF_ERRORS,
)


def as_refusal(error: Exception) -> Refused:
    """For one of `EXPECTED`."""
    match error:
        case Refused():
            return error
        case InvalidEvent():
            return Refused(413 if error.reason is Reason.TOO_LARGE else 422, error.reason, error.message)
        case Rejected():
            return Refused(_status_of_reject(error.reason), error.reason, error.message)
        case RequestValidationError():
            first = error.errors()[0]
            given = "" if first["type"] == "missing" else f", not {shown(first.get('input'))}"
            return Refused(422, "bad_request", f"{first['loc'][-1]}: {first['msg'].lower()}{given}")
        case HTTPException(status_code=404):
            return Refused(404, "not_found", "there is nothing at this path; /openapi.json lists the routes")
        case HTTPException():
            return Refused(error.status_code, "bad_request", error.detail.lower(), error.headers)
    status, reason = next(found for kind, found in _OF_ERRORS.items() if isinstance(error, kind))
    return Refused(status, reason, str(error))


def _status_of_reject(reason: str) -> int:
    if reason in (Reason.UNKNOWN_JOB, Reason.UNKNOWN_NODE, Reason.UNKNOWN_QUEUE):
        return 404
    return 403 if reason in _NOT_PERMITTED else 409
