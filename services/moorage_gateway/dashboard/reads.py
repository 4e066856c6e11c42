"""The routes that the page reads."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from starlette.responses import Response

from moorage_gateway.access import AnswersDep
from moorage_gateway.parameters import At
from moorage_gateway.responses import json_response
from moorage_schemas import limits
from moorage_views.dashboard.job_details import job_details
from moorage_views.dashboard.job_list import Order, Stage, job_list
from moorage_views.dashboard.labels import Labels
from moorage_views.dashboard.node_map import node_details, node_map
from moorage_views.dashboard.overview import beginning, overview
from moorage_views.dashboard.recent import recent_decisions
from moorage_views.dashboard.search import Search

router = APIRouter(prefix="/v1/dashboard")

Name = Annotated[str, Query(max_length=limits.NAME_BYTES)]
Ordinal = Annotated[int, Query(ge=1, le=limits.IDENTIFIER)]


async def _search(q: Annotated[str, Query(max_length=limits.SEARCH_CHARACTERS)] = "") -> Search:
    return Search(q)


SearchDep = Annotated[Search, Depends(_search)]


@router.get("/overview")
async def whole(request: Request, answers: AnswersDep, at: At = None) -> Response:
    kept = request.app.state
    if getattr(kept, "beginning", None) is None:
        kept.beginning = await beginning(answers.timeline)
    return json_response(await overview(answers, at, kept.beginning))


@router.get("/nodes")
async def nodes(answers: AnswersDep, search: SearchDep, resource: Name = "gpu", at: At = None) -> Response:
    return json_response(node_map(await answers.view(at), resource, search))


@router.get("/node")
async def node(answers: AnswersDep, node: Name, at: At = None) -> Response:
    return json_response(node_details(await answers.view(at), node))


@router.get("/jobs")
async def jobs(
    request: Request,
    answers: AnswersDep,
    search: SearchDep,
    state: Stage | None = None,
    queue: Name = "",
    order: Order = "newest",
    page: Ordinal = 1,
    at: At = None,
) -> Response:
    kept = request.app.state
    if not hasattr(kept, "labels"):
        kept.labels = Labels(answers.log)
    return json_response(await job_list(answers, kept.labels, at, search, state, queue or None, order, page))


@router.get("/job")
async def job(answers: AnswersDep, uid: Ordinal, submitted: Ordinal, at: At = None) -> Response:
    return json_response(await job_details(answers, uid, submitted, at))


@router.get("/decisions")
async def decisions(answers: AnswersDep, at: At = None) -> Response:
    return json_response(await recent_decisions(answers, at))
