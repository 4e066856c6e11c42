"""The routes that answer questions, with the very JSON that the command line prints."""

from collections.abc import AsyncIterator
from contextlib import nullcontext
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Depends, Query, Request
from starlette.responses import Response

from moorage_gateway import models
from moorage_gateway.access import AnswersDep, ReaderDep, turn_at
from moorage_gateway.bodies import read_body
from moorage_gateway.context import GatewayDep
from moorage_gateway.errors import ERRORS, Refused
from moorage_gateway.openapi import body_of
from moorage_gateway.parameters import At, JobInPath, JobInQuery, Uid
from moorage_gateway.privacy import without_env
from moorage_gateway.responses import json_response
from moorage_gateway.stamping import stamp
from moorage_gateway.tokens import Role
from moorage_schemas import limits
from moorage_schemas.parsing import load_record
from moorage_schemas.values import shown, written
from moorage_views.errors import NotFound
from moorage_views.questions import QUESTIONS

router = APIRouter(prefix="/v1", tags=["reads"], responses=ERRORS)


async def _slow_turn(gateway: GatewayDep) -> AsyncIterator[None]:
    async with turn_at(gateway.slow_turns):
        yield


_SlowDep = Annotated[None, Depends(_slow_turn, scope="function")]


async def _all(
    gateway: GatewayDep,
    all: Annotated[bool, Query(description="Finished jobs too. It reads the whole journal.")] = False,
) -> AsyncIterator[bool]:
    async with turn_at(gateway.slow_turns) if all else nullcontext():
        yield all


@router.get("/jobs", response_model=list[models.Job])
async def jobs(all: Annotated[bool, Depends(_all, scope="function")], answers: AnswersDep, at: At = None) -> Response:
    """The jobs in order of submission, and why each one waits."""
    return json_response(await QUESTIONS["jobs"](answers, at=at, all=all))


@router.get("/jobs/{job:path}", response_model=models.Submitted)
async def job(job: JobInPath, caller: ReaderDep, answers: AnswersDep, uid: Uid = None, at: At = None) -> Response:
    """A job as it was submitted, however long ago. Without `uid`, the last that had the name by then."""
    life = await answers.timeline.life_of(job, (await answers.locate(at or "now")).step, uid)
    if life is None:
        which = "" if uid is None else f" with uid {uid}"
        raise NotFound(f"the journal has no job {shown(job)}{which}{' by then' if at else ''}")
    step = life.steps[0]
    fact = next(fact for fact in step.facts if fact["type"] == "job.submitted" and fact["uid"] == life.uid)
    runs = [orjson.loads(group["run"]) for group in fact["groups"]]
    shown_runs = runs if caller.owns(fact.get("user")) else without_env(runs)
    submission = {name: value for name, value in fact.items() if name != "uid"} | {
        "groups": [group | {"run": run} for group, run in zip(fact["groups"], shown_runs, strict=True)],
        "labels": orjson.loads(fact["labels"]),
    }
    when = {"step": step.number, "time": written(step.time)}
    return json_response(
        {"job": job, "uid": life.uid, **when, "submission": submission, "env_hidden": shown_runs != runs}
    )


@router.get("/nodes", response_model=list[models.Node])
async def nodes(answers: AnswersDep, at: At = None) -> Response:
    """The nodes, and what is in use on each."""
    return json_response(await QUESTIONS["nodes"](answers, at=at))


@router.get("/queues", response_model=list[models.Queue])
async def queues(answers: AnswersDep, at: At = None) -> Response:
    """The queues with their settings and usage, each before those below it."""
    return json_response(await QUESTIONS["queues"](answers, at=at))


@router.get("/explain", response_model=models.Explanation)
async def explain(job: JobInQuery, answers: AnswersDep, uid: Uid = None, at: At = None) -> Response:
    """Why a job waits, and what has happened to it."""
    return json_response(await QUESTIONS["explain"](answers, job=job, uid=uid, at=at))


@router.get("/demand", response_model=models.Demand)
async def demand(
    _: _SlowDep,
    answers: AnswersDep,
    at: At = None,
    node: Annotated[
        str | None, Query(description="One kind of node, like cpu=96,gpu=8,label:zone=a,taint:spot.")
    ] = None,
    most: Annotated[int | None, Query(ge=1, le=limits.NODES, description="The most nodes to name for a kind.")] = None,
) -> Response:
    """The whole gangs that more nodes would let start, and how many nodes of each kind they need."""
    return json_response(await QUESTIONS["demand"](answers, at=at, node=node, most=most))


async def _proposal(request: Request, caller: ReaderDep) -> dict[str, Any]:
    body = load_record(await read_body(request, limits.EVENT_BYTES))
    if body.keys() != {"event"} or not isinstance(body["event"], dict):
        raise Refused(422, "bad_request", 'the body must be {"event": {...}}, with a job.submitted')
    event = {"type": "job.submitted"} | body["event"]
    # As it would be sent, so that the answer is about the same user. A reader may ask for any.
    return stamp(event, caller) if caller.role.covers(Role.SUBMIT) else event


@router.post("/dry-run", response_model=models.DryRun, openapi_extra=body_of("Proposal"))
async def dry_run(event: Annotated[dict[str, Any], Depends(_proposal)], _: _SlowDep, answers: AnswersDep) -> Response:
    """What would happen if this job were submitted now, and who would be evicted. Nothing is stored."""
    return json_response(await QUESTIONS["dry-run"](answers, event=event))
