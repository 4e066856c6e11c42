"""The output of a job's tasks, for its owner and for admins."""

import asyncio
from base64 import b64encode
from collections import defaultdict
from typing import Any

from fastapi import APIRouter, Request
from pydantic import TypeAdapter
from starlette.responses import Response

from moorage_gateway.access import ReaderDep, answers_in_turn
from moorage_gateway.callers import no_token
from moorage_gateway.context import GatewayDep
from moorage_gateway.errors import Refused
from moorage_gateway.log_models import Output, OutputWanted, body_schema, parsed_body
from moorage_gateway.relay import Unanswered
from moorage_gateway.responses import json_response
from moorage_schemas import limits
from moorage_schemas.values import shown

_WANTED = TypeAdapter(OutputWanted)

router = APIRouter()


@router.post("/output", response_model=list[Output], openapi_extra=body_schema(_WANTED))
async def output(request: Request, caller: ReaderDep, gateway: GatewayDep) -> Response:
    """What tasks of one job have printed. Each of `tasks` is a task's id, and the offset to read from."""
    if caller.user is None:
        raise no_token()
    wanted = await parsed_body(request, _WANTED)
    job, uid, offsets = wanted.job, wanted.uid, dict(wanted.tasks)
    if gateway.read_only:
        raise Refused(404, "not_found", "this gateway serves an exported journal, which has no output of tasks")
    if (placed := gateway.placements.known(job, uid, offsets)) is None:
        async with answers_in_turn(gateway):
            placed = await gateway.placements.look_up(job, uid, offsets)
    if not caller.owns(placed.user):
        message = (
            f"the output of {shown(job)} is for its owner and for admins, and the token is of {shown(caller.user)}"
        )
        raise Refused(403, "not_owner", message)
    by_node: dict[str | None, dict[int, int]] = defaultdict(dict)
    for task, offset in offsets.items():
        by_node[placed.nodes.get(task)][task] = offset

    async def rows_from(node: str | None) -> list[dict[str, Any]]:
        try:
            if node is None:
                raise Unanswered("the job has had no such task")
            pieces = await gateway.relay.read(node, job, uid, by_node[node], limits.OUTPUT_BYTES // len(offsets))
        except Unanswered as error:
            return [{"task": task, "fault": str(error)} for task in by_node[node]]
        found = {task: piece._asdict() | {"data": b64encode(piece.data).decode()} for task, piece in pieces.items()}
        return [{"task": task, **found.get(task, {})} for task in by_node[node]]

    return json_response([row for rows in await asyncio.gather(*map(rows_from, by_node)) for row in rows])
