"""`run.env` is shown only to a job's owner and to admins."""

import asyncio
import sys
from collections.abc import Iterator
from contextlib import aclosing
from typing import Any

import orjson

from moorage_gateway.ids import given_id, mark_of
from moorage_gateway.tokens import Caller
from moorage_journal.ranges import read_topic
from moorage_schemas.topics import Topic
from moorage_views.answers import Answers
from moorage_views.quoting import without_quoted_env


def without_env(value: Any) -> Any:
    """At any depth, since the `run` of another executor may nest it."""
    if isinstance(value, dict):
        return {key: without_env(inner) for key, inner in value.items() if key != "env"}
    return [without_env(inner) for inner in value] if isinstance(value, list) else value


class Privacy:
    def __init__(self, answers: Answers) -> None:
        self._answers = answers
        self._users: list[str | None] = []  # by uid, as far as the journal has been searched
        self._position = 0
        self._searching = asyncio.Lock()

    async def shown(self, record: bytes, caller: Caller) -> bytes:
        """A decision as this caller may see it."""
        mark = mark_of(caller).encode()
        if caller.is_admin or not (b"env" in record or (mark and mark in record)):
            return record
        decision = orjson.loads(record)
        for holder, about in _holders_of_run(decision, decision):
            if (hidden := without_env(holder["run"])) != holder["run"] and not await self._is_of(about, caller):
                holder["run"] = hidden
        if decision["type"] == "reject":
            decision["message"] = without_quoted_env(decision["message"])
        if isinstance(decision.get("id"), str):
            decision["id"] = given_id(decision["id"], caller)
        return orjson.dumps(decision)

    async def owner_of(self, job: str, uid: int) -> str | None:
        """None also for a job that there never was."""
        if uid >= len(self._users):
            view = self._answers.present
            if view and (found := view.state.find(job)) and found.uid == uid:
                return found.user
            if view and uid > view.state.last_uid:  # A decision can be here sooner than its step.
                found = (await self._answers.view()).state.find(job)
                if found and found.uid == uid:
                    return found.user
            await self._search_on()
        return self._users[uid] if 0 <= uid < len(self._users) else None

    async def _is_of(self, about: dict[str, Any], caller: Caller) -> bool:
        if caller.user is None or "job" not in about or "uid" not in about:
            return False
        return caller.owns(await self.owner_of(about["job"], about["uid"]))

    async def _search_on(self) -> None:
        """The state has forgotten the job. Who asks for one such job asks for many, so all are noted in one pass."""
        async with self._searching, aclosing(read_topic(self._answers.log, Topic.JOURNAL, self._position)) as records:
            async for record in records:
                if b'"job.submitted"' in record.value:
                    for fact in orjson.loads(record.value)["facts"]:
                        if fact["type"] == "job.submitted":
                            self._users += [None] * (fact["uid"] + 1 - len(self._users))
                            self._users[fact["uid"]] = sys.intern(user) if (user := fact.get("user")) else None
                self._position = record.offset + 1


def _holders_of_run(value: Any, about: dict[str, Any]) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Each object that has a `run`, with the nearest object around it that names a job.

    It knows no type of decision, so that one of a later release is covered too.
    """
    if isinstance(value, dict):
        about = value if isinstance(value.get("uid"), int) and isinstance(value.get("job"), str) else about
        if "run" in value:
            yield value, about
        value = [inner for key, inner in value.items() if key != "run"]
    if isinstance(value, list):
        for inner in value:
            yield from _holders_of_run(inner, about)
