"""What a route asks for to be given its caller, or the answers to questions."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPBearer

from moorage_gateway.callers import no_token
from moorage_gateway.context import Gateway, GatewayDep
from moorage_gateway.errors import Refused, as_refusal
from moorage_gateway.stamping import require
from moorage_gateway.tokens import Caller, Role
from moorage_schemas import limits
from moorage_views.answers import Answers

_BEARER = HTTPBearer(scheme_name="token", description="From `moorage token create`.", auto_error=False)


async def _reader(request: Request, _for_openapi: Annotated[object, Depends(_BEARER)]) -> Caller:
    caller: Caller = request.scope["user"]  # The guard has turned away whoever may not read.
    return caller


ReaderDep = Annotated[Caller, Depends(_reader)]


def _with_role(caller: Caller, role: Role) -> Caller:
    if caller.user is None:
        raise no_token()
    require(caller, role, "for this")
    return caller


async def _submitter(caller: ReaderDep, gateway: GatewayDep) -> Caller:
    gateway.check_writable()
    return _with_role(caller, Role.SUBMIT)


async def _admin(caller: ReaderDep) -> Caller:
    return _with_role(caller, Role.ADMIN)


SubmitterDep = Annotated[Caller, Depends(_submitter)]
AdminDep = Annotated[Caller, Depends(_admin)]


@asynccontextmanager
async def turn_at(turns: asyncio.Semaphore) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(limits.GATEWAY_PATIENCE_SECONDS):
            await turns.acquire()
    except TimeoutError:
        raise Refused(503, "busy", "the gateway is busy with other reads; try again") from None
    try:
        yield
    finally:
        turns.release()


@asynccontextmanager
async def answers_in_turn(gateway: Gateway) -> AsyncIterator[Answers]:
    if gateway.outage:  # Or each read would find that out anew, one after the other.
        raise as_refusal(gateway.outage)
    async with turn_at(gateway.turns):
        yield gateway.answers


async def _answers(gateway: GatewayDep, _: ReaderDep) -> AsyncIterator[Answers]:
    async with answers_in_turn(gateway) as answers:
        yield answers


# The turn ends with the route, not with the response, which a slow reader can hold up.
AnswersDep = Annotated[Answers, Depends(_answers, scope="function")]
