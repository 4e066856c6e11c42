"""The bodies of the routes that the command line uses."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from starlette.requests import Request

from moorage_executor.output.messages import Number
from moorage_gateway.bodies import read_body
from moorage_gateway.errors import Refused
from moorage_gateway.models import Model
from moorage_schemas import limits
from moorage_schemas.fields import Name

T = TypeVar("T")


class Cluster(Model):
    cluster: str


class Offset(Model):
    offset: int


class Appended(Model):
    offset: int | None = None
    """In the topic of the event's type. Absent if it was refused."""
    error: str | None = None
    reason: str | None = None


class Records(Model):
    records: list[tuple[int, str | None, str]]
    """Each has its offset, and its key and value in base64."""
    position: int
    """The offset to read on from."""


class Moment(Model):
    step: int
    """0 before the first."""
    time: float


class FoundJob(Model):
    job: str
    uid: int
    outcome: str | None
    groups: list[str]
    """Empty once it has finished."""
    elastic: bool
    step: int
    """The cluster's last, as is `seq`."""
    seq: int


class OutputWanted(BaseModel):
    job: Name
    uid: Number
    tasks: Annotated[list[tuple[Number, Number]], Field(max_length=limits.OUTPUT_TASKS)]  # the id, and an offset


class Output(Model):
    task: int
    offset: int | None = None
    """Where `data` begins: 0 in place of the offset asked for, if the file was truncated."""
    size: int | None = None
    """Of the whole file. Absent if there is none, as before the task has started."""
    data: str | None = None
    """In base64."""
    fault: str | None = None
    """Why the task's executor could not be asked."""


def body_schema(body: TypeAdapter[Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": body.json_schema()}}}}


async def parsed_body(request: Request, body: TypeAdapter[T]) -> T:
    try:
        return body.validate_json(await read_body(request, limits.GATEWAY_BODY_BYTES), strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the body"
        raise Refused(422, "bad_request", f"{place}: {first['msg']}") from None
