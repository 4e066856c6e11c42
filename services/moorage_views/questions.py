"""The questions that the command line and the gateway both answer. Parameters and answers are JSON values."""

from collections.abc import Awaitable, Callable
from typing import Any

from moorage_views import lookups
from moorage_views.answers import Answers
from moorage_views.demand import demand
from moorage_views.dry_run import dry_run
from moorage_views.explaining import explain
from moorage_views.listings import Row, list_jobs, list_nodes, list_queues
from moorage_views.node_settings import node_settings


async def jobs(answers: Answers, at: str | None = None, all: bool = False) -> list[Row]:
    return list_jobs(await (answers.view_with_all_finished(at) if all else answers.view(at)), finished_too=all)


async def nodes(answers: Answers, at: str | None = None) -> list[Row]:
    return list_nodes(await answers.view(at))


async def queues(answers: Answers, at: str | None = None) -> list[Row]:
    return list_queues(await answers.view(at))


QUESTIONS: dict[str, Callable[..., Awaitable[Any]]] = {
    "jobs": jobs,
    "nodes": nodes,
    "queues": queues,
    "explain": explain,
    "demand": demand,
    "dry-run": dry_run,
    "find-job": lookups.find_job,
    "moment": lookups.moment,
    "starts": lookups.starts,
    "queue-settings": lookups.queue_settings,
    "node-settings": node_settings,
}
