"""The routes that send an event and wait for the scheduler's answer."""

from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Depends, Query, Request
from starlette.responses import Response

from moorage.client.errors import NoAnswer
from moorage_gateway import models
from moorage_gateway.access import SubmitterDep
from moorage_gateway.bodies import read_body
from moorage_gateway.context import Gateway, GatewayDep
from moorage_gateway.errors import ERRORS, Refused, documented
from moorage_gateway.ids import given_id
from moorage_gateway.openapi import body_of
from moorage_gateway.parameters import JobInPath, Uid
from moorage_gateway.responses import json_response
from moorage_gateway.stamping import stamp
from moorage_gateway.tokens import Caller
from moorage_schemas import limits
from moorage_schemas.decisions import Accept
from moorage_schemas.parsing import load_record, parse_event
from moorage_schemas.reasons import Reason
from moorage_schemas.values import shown

router = APIRouter(
    prefix="/v1",
    tags=["writes"],
    responses={
        200: {"model": Accept, "description": "The event took effect."},
        202: {"model": models.Stored, "description": "The event is stored, and a scheduler will take it up."},
        **documented({408: "The body came too slowly.", 409: "The scheduler rejected the event."}),
        **ERRORS,
    },
)


class _Sender:
    def __init__(self, request: Request, gateway: Gateway, caller: Caller, wait: bool) -> None:
        self._request = request
        self._client = gateway.client
        self._caller = caller
        self._waits = wait

    async def body(self, **fixed: object) -> dict[str, Any]:
        """With the fields that the route fixes, which the body may repeat but not contradict."""
        event = load_record(await read_body(self._request, limits.EVENT_BYTES))
        for name, value in fixed.items():
            if event.get(name) not in (None, value):
                message = f"{name}: this route is for {shown(value)}, not {shown(event[name])}; see /v1/events"
                raise Refused(422, Reason.INVALID_VALUE, message)
        return event | fixed

    async def send(self, event: dict[str, Any]) -> Response:
        event = stamp(event, self._caller)
        parse_event(orjson.dumps(event))  # What is not even valid need not stay in the log for ever.
        if not self._waits:
            return self._stored(*await self._client.post([event]))
        try:
            accept = await self._client.send(event)
        except NoAnswer as silence:
            return self._stored(silence.id)
        id = given_id(accept.id, self._caller)
        if accept.job != event.get("job"):
            raise Refused(409, "id_in_use", f"the id {shown(id)} was used for another event, so this one was dropped")
        return json_response(accept.model_dump(exclude_none=True) | {"id": id})

    def _stored(self, id: str) -> Response:
        return json_response({"id": given_id(id, self._caller)}, 202)


async def _sender(
    request: Request,
    gateway: GatewayDep,
    caller: SubmitterDep,
    wait: Annotated[bool, Query(description="Whether to wait up to 10 s for the scheduler's answer.")] = True,
) -> _Sender:
    return _Sender(request, gateway, caller, wait)


_SenderDep = Annotated[_Sender, Depends(_sender)]


@router.post("/jobs", openapi_extra=body_of("JobSubmitted"))
async def submit(sender: _SenderDep) -> Response:
    """Submit a job. Its `user` is the token's, unless an admin names another."""
    return await sender.send(await sender.body(type="job.submitted"))


@router.patch("/jobs/{job:path}", openapi_extra=body_of("JobChange"))
async def update(job: JobInPath, sender: _SenderDep) -> Response:
    """Hold, release or resize a job, or change its priority or time limit. Another user's job takes an admin."""
    return await sender.send(await sender.body(type="job.updated", job=job))


@router.delete("/jobs/{job:path}")
async def cancel(job: JobInPath, sender: _SenderDep, uid: Uid = None) -> Response:
    """Cancel a job. Its tasks may still be stopping afterwards. Another user's job takes an admin."""
    return await sender.send({"type": "job.cancelled", "job": job} | ({} if uid is None else {"uid": uid}))


@router.post("/events", openapi_extra=body_of("Event"))
async def send(sender: _SenderDep) -> Response:
    """Send any event. Those about nodes, tasks, queues and the policy take an admin."""
    return await sender.send(await sender.body())
