"""The routes behind `--log URL`: the topics as far as a role may see them, and what commands look up."""

import time
from base64 import b64decode, b64encode
from contextlib import nullcontext
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from pydantic import Field, TypeAdapter
from starlette.responses import Response

from moorage_gateway import log_models, output_routes
from moorage_gateway.access import AdminDep, AnswersDep, ReaderDep, SubmitterDep
from moorage_gateway.context import Gateway, GatewayDep
from moorage_gateway.errors import ERRORS, Refused, documented
from moorage_gateway.log_models import body_schema, parsed_body
from moorage_gateway.parameters import At, JobInQuery
from moorage_gateway.responses import json_response
from moorage_gateway.stamping import stamped
from moorage_gateway.tokens import Caller
from moorage_log.interface import Outgoing, Record
from moorage_schemas import limits
from moorage_schemas.reasons import Reason
from moorage_schemas.topics import Topic
from moorage_views.questions import QUESTIONS

Number = Annotated[int, Query(ge=0, le=limits.IDENTIFIER)]

_EVENTS: TypeAdapter[list[str]] = TypeAdapter(Annotated[list[str], Field(max_length=limits.EVENTS_PER_APPEND)])
_LOOK_SECONDS = 1.0  # for which a waiting read can outlast its caller, or delay the gateway's end

router = APIRouter(prefix="/v1", tags=["the command line"], responses=ERRORS)
router.include_router(output_routes.router)


@router.get("/log", response_model=log_models.Cluster)
async def log_cluster(gateway: GatewayDep, _: ReaderDep) -> Response:
    """The cluster whose log this is."""
    return json_response({"cluster": gateway.log.cluster})


@router.post("/log", response_model=list[log_models.Appended], openapi_extra=body_schema(_EVENTS))
async def log_append(request: Request, caller: SubmitterDep, gateway: GatewayDep) -> Response:
    """Stores events, each in base64, without waiting for the scheduler. One that is refused holds up no other."""
    results: list[dict[str, Any]] = []
    records: list[Outgoing] = []
    for event in await parsed_body(request, _EVENTS):
        try:
            records.append(stamped(_decoded(event), caller))
            results.append({})
        except Refused as refused:
            results.append({"error": refused.message, "reason": refused.reason})
    offsets = iter(await gateway.log.append(records))
    return json_response([result or {"offset": next(offsets)} for result in results])


@router.get("/log/{topic}/start", response_model=log_models.Offset)
async def log_start(topic: Topic, gateway: GatewayDep, _: ReaderDep) -> Response:
    """The lowest offset that can still be read."""
    return json_response({"offset": await gateway.log.start(topic)})


@router.get("/log/{topic}/end", response_model=log_models.Offset)
async def log_end(topic: Topic, gateway: GatewayDep, _: ReaderDep) -> Response:
    """An offset above all that is committed now."""
    return json_response({"offset": await gateway.log.end(topic)})


@router.get("/log/{topic}", response_model=log_models.Records, responses=documented({410: "No such offset."}))
async def log_read(
    topic: Topic,
    offset: Number,
    request: Request,
    caller: ReaderDep,
    gateway: GatewayDep,
    wait: Annotated[
        float, Query(ge=0, le=limits.READ_WAIT_SECONDS, description="The most seconds to wait for one.")
    ] = 0,
) -> Response:
    """The next records. All topics but `decisions` are for admins, since `run.env` cannot be taken out of them."""
    if topic is not Topic.DECISIONS:
        _expect_admin(caller, topic)
    # A crowd of waiting commands must neither use up the streams, nor be turned away: each submission needs a read.
    may_linger = gateway.streams < limits.GATEWAY_STREAMS // 2
    with gateway.stream() if may_linger else nullcontext():
        records, position = await _read(
            gateway, request, topic, offset, wait if may_linger else min(wait, _LOOK_SECONDS)
        )
    rows = []
    for _, at, key, value in records:
        shown = await gateway.privacy.shown(value, caller) if topic is Topic.DECISIONS else value
        rows.append((at, None if key is None else b64encode(key).decode(), b64encode(shown).decode()))
    return json_response({"records": rows, "position": position})


@router.get("/find-job", response_model=log_models.FoundJob | None)
async def find_job(job: Annotated[str, Query(description="The job's name.")], answers: AnswersDep) -> Response:
    """The last job of this name, however old. Null while its submission is stored, but no scheduler has taken it."""
    return json_response(await QUESTIONS["find-job"](answers, job=job))


@router.get("/moment", response_model=log_models.Moment)
async def moment(answers: AnswersDep, at: At = None) -> Response:
    """The last step at or before a moment."""
    return json_response(await QUESTIONS["moment"](answers, at=at or "now"))


@router.get("/starts", response_model=list[dict[str, Any]])
async def starts(job: JobInQuery, uid: Number, step: Number, answers: AnswersDep) -> Response:
    """The job's `admit` and `resize` decisions up to this step, with empty `groups`."""
    return json_response(await QUESTIONS["starts"](answers, job=job, uid=uid, step=step))


@router.get("/queue-settings", response_model=dict[str, Any])
async def queue_settings(_: AdminDep, queue: str, answers: AnswersDep) -> Response:
    """The fields of the `queue.set` that would leave the queue as it is, once all that is stored has been taken."""
    return json_response(await QUESTIONS["queue-settings"](answers, queue=queue))


@router.get("/node-settings", response_model=dict[str, Any])
async def node_settings(_: AdminDep, node: str, answers: AnswersDep) -> Response:
    """The fields of the `node.set` that would leave the node as it is, once all that is stored has been taken."""
    return json_response(await QUESTIONS["node-settings"](answers, node=node))


def _decoded(event: str) -> bytes:
    try:
        return b64decode(event, validate=True)
    except ValueError:
        raise Refused(422, Reason.MALFORMED, "the record is not in base64") from None


def _expect_admin(caller: Caller, topic: Topic) -> None:
    if not caller.is_admin:
        raise Refused(
            403,
            "forbidden",
            f"it takes an admin's token to read the {topic} topic, which holds every job's run.env; "
            "ask an admin for an export, and give that with --journal",
        )


async def _read(gateway: Gateway, request: Request, topic: Topic, offset: int, wait: float) -> tuple[list[Record], int]:
    deadline = time.monotonic() + wait
    reader = await gateway.log.reader(topic, offset)
    try:
        while True:
            records = await reader.read(min(max(deadline - time.monotonic(), 0), _LOOK_SECONDS))
            is_over = reader.position != offset or time.monotonic() >= deadline or gateway.stopping.is_set()
            if is_over or await request.is_disconnected():
                return records, reader.position
    finally:
        await reader.close()
