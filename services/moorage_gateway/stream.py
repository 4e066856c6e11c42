"""Decisions as server-sent events. A stream reads only as fast as its peer does, so nothing piles up for a slow one."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Annotated

import orjson
from fastapi import APIRouter, Header, Query
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from moorage.client.following import decision_records
from moorage.client.patience import PatientLog
from moorage.client.reading import first_record
from moorage_executor.racing import until_first
from moorage_gateway.access import ReaderDep
from moorage_gateway.context import Gateway, GatewayDep
from moorage_gateway.errors import ERRORS, EXPECTED, Refused, as_refusal, documented
from moorage_gateway.openapi import EVENT_STREAM
from moorage_journal.ranges import last_record
from moorage_log.interface import Log
from moorage_schemas import limits
from moorage_schemas.topics import Topic

_LOOK_SECONDS = 1.0
_KEEP_ALIVE_SECONDS = 15.0  # well within the minute after which proxies close a silent connection

router = APIRouter(prefix="/v1", tags=["reads"], responses=ERRORS)


@router.get(
    "/decisions",
    response_class=Response,
    responses={200: EVENT_STREAM, **documented({410: "The broker's retention has deleted that decision."})},
)
async def decisions(
    gateway: GatewayDep,
    _: ReaderDep,
    first: Annotated[
        int | None,
        Query(alias="from", ge=0, le=limits.IDENTIFIER, description="The first `seq`. Absent: the next decision."),
    ] = None,
    job: Annotated[str | None, Query(max_length=limits.NAME_BYTES, description="Only those about this name.")] = None,
    follow: Annotated[
        bool,
        Query(description="False ends with the last decision there is. Without `from`, it begins with the oldest."),
    ] = True,
    last_event_id: Annotated[
        int | None, Header(ge=0, le=limits.IDENTIFIER, description="Resumes after this `seq`, whatever `from` says.")
    ] = None,
) -> Response:
    """The decisions in order, each as a server-sent event whose id is its `seq`."""
    log, opening = gateway.log, b""
    if last_event_id is not None:
        first = last_event_id + 1
    if first is not None:
        await _check_kept(log, first)
    elif follow:
        last = await last_record(log, Topic.DECISIONS)
        first = (_seq(last.value) if last else 0) + 1
        opening = b"id: %d\n\n" % (first - 1)  # So nothing is lost if it breaks before its first decision.
    return _Stream(gateway, opening, decision_records(PatientLog(log) if follow else log, first, job, follow))


async def _check_kept(log: Log, seq: int) -> None:
    if start := await log.start(Topic.DECISIONS):
        oldest = await first_record(log, Topic.DECISIONS, start, await log.end(Topic.DECISIONS))
        if oldest and _seq(oldest.value) > max(seq, 1):
            message = f"decision {seq} is gone: the oldest that the brokers keep is {_seq(oldest.value)}"
            raise Refused(410, "history_cut", message)


def _seq(record: bytes) -> int:
    return int(orjson.loads(record)["seq"])


class _Stream(Response):
    def __init__(self, gateway: Gateway, opening: bytes, batches: AsyncGenerator[list[bytes], None]) -> None:
        self.background = None
        self.media_type = "text/event-stream"
        self.status_code = 200
        self.init_headers({"X-Accel-Buffering": "no"})  # for nginx
        self._gateway = gateway
        self._opening = opening
        self._batches = batches

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._send, self._request_headers = send, Headers(scope=scope)
        with self._gateway.stream():
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            await self._write(self._opening)
            try:
                await until_first(self._pump(), self._watch(), _until_gone(receive))
            except EXPECTED as error:
                await self._write(b"event: error\ndata: %b\n\n" % bytes(as_refusal(error).response().body))
            await send({"type": "http.response.body"})

    async def _pump(self) -> None:
        privacy = self._gateway.privacy
        async with aclosing(self._batches):
            async for records in self._batches:
                caller = self._gateway.callers.of(self._request_headers)
                shown = [await privacy.shown(record, caller) for record in records]
                await self._write(b"".join(b"id: %d\ndata: %b\n\n" % (_seq(record), record) for record in shown))

    async def _watch(self) -> None:
        """Ends when the gateway does, and raises when the token is revoked."""
        while not self._gateway.stopping.is_set():
            await asyncio.sleep(_LOOK_SECONDS)
            self._gateway.callers.of(self._request_headers)
            if time.monotonic() > self._last_written + _KEEP_ALIVE_SECONDS:
                await self._write(b":\n\n")

    async def _write(self, text: bytes) -> None:
        self._last_written = time.monotonic()
        await self._send({"type": "http.response.body", "body": text, "more_body": True})


async def _until_gone(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
