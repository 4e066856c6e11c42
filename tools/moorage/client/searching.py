"""Looking back through the decisions. One pass serves any number of searches."""

from collections import defaultdict
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

import orjson

from moorage.client.reading import read_range, windows_backwards
from moorage_log.interface import Log
from moorage_schemas.decisions import Accept, Finish, Reject
from moorage_schemas.topics import Topic


@dataclass
class JobSearch:
    job: str
    uid: int | None  # None asks for the last job of that name, and is filled in.
    last_step: int | None = None  # None if no decision names the job
    finish: Finish | None = None


@dataclass
class AnswerSearch:
    id: str
    answer: Accept | Reject | None = None


def answer_in(decision: dict[str, Any]) -> Accept | Reject:
    return Accept.model_validate(decision) if decision["type"] == "accept" else Reject.model_validate(decision)


async def search_jobs(log: Log, searches: list[JobSearch]) -> None:
    open_searches = defaultdict(list)
    for search in searches:
        open_searches[search.job].append(search)
    async for start, end in windows_backwards(log, Topic.DECISIONS):
        first_step, found = None, []
        async for decision in _decisions(log, start, end):
            first_step = decision["step"] if first_step is None else first_step
            if decision.get("job") in open_searches and decision.get("uid") is not None:
                found.append(decision)
        for decision in reversed(found):
            for search in open_searches[decision["job"]]:
                _take_note(search, decision)
        # Within a step, an answer about a job may follow its finish.
        for job, same_name in list(open_searches.items()):
            if all(search.finish or _is_before(first_step, search.last_step) for search in same_name):
                del open_searches[job]
        if not open_searches:
            return


async def search_answers(log: Log, searches: list[AnswerSearch]) -> None:
    wanted, answers = {search.id for search in searches}, {}
    async for start, end in windows_backwards(log, Topic.DECISIONS):
        async for decision in _decisions(log, start, end):
            if decision["type"] in ("accept", "reject") and decision.get("id") in wanted:
                wanted.remove(decision["id"])
                answers[decision["id"]] = answer_in(decision)
        if not wanted:
            break
    for search in searches:
        search.answer = answers.get(search.id)


def _take_note(search: JobSearch, decision: dict[str, Any]) -> None:
    if search.uid in (None, decision["uid"]):
        search.uid = decision["uid"]
        search.last_step = max(search.last_step or 0, decision["step"])
        if decision["type"] == "finish":
            search.finish = Finish.model_validate(decision)


def _is_before(step: int | None, other: int | None) -> bool:
    return step is not None and other is not None and step < other


async def _decisions(log: Log, start: int, end: int) -> AsyncGenerator[dict[str, Any], None]:
    async with aclosing(read_range(log, Topic.DECISIONS, start, end)) as batches:
        async for records in batches:
            for record in records:
                yield orjson.loads(record.value)
