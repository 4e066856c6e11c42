"""The steps that name one job. They are searched for backwards, as bytes, so the cost is that of reading its life."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any, NamedTuple

import orjson

from moorage_journal.chain import Chain, StoredStep, is_whole_step, step_of
from moorage_journal.ranges import batches
from moorage_journal.seeking import last_before, steps_between
from moorage_log.interface import Log
from moorage_schemas.topics import Topic

_FIRST_WINDOW = 4096  # offsets


class Life(NamedTuple):
    uid: int
    steps: list[StoredStep]  # whole, so the first and the last may also name another job of this name

    def facts(self, *types: str) -> list[dict[str, Any]]:
        """Those of these types that carry its uid."""
        facts = (fact for step in self.steps for fact in step.facts)
        return [fact for fact in facts if fact["type"] in types and fact.get("uid") == self.uid]


async def life_of(log: Log, name: str, until_step: int, uid: int | None = None) -> Life | None:
    """Without a uid, that of the last job that had the name by then."""
    later: list[StoredStep] = []
    async with aclosing(steps_naming(log, name, until_step)) as steps:
        async for step in steps:
            later.append(step)
            submitted = [fact["uid"] for fact in _about(step, name) if fact["type"] == "job.submitted"]
            if submitted and (uid is None or uid in submitted):
                found = submitted[-1] if uid is None else uid
                return Life(found, _until_its_finish(later[::-1], name, found))
            if submitted:
                if uid is not None and submitted[0] < uid:
                    return None
                later = [step]
    return None


async def steps_naming(log: Log, name: str, until_step: int) -> AsyncGenerator[StoredStep, None]:
    """The newest first."""
    start, size = await log.start(Topic.JOURNAL), _FIRST_WINDOW
    end = (await last_before(log, lambda step, _: step > until_step)).position
    newer = until_step + 1  # A step of several records may lie in two windows.
    while end > start:
        for number, step in reversed((await _in_window(log, name, max(start, end - size), end)).items()):
            if number < newer:
                newer = number
                whole = step or await _whole(log, number)
                if any(name in (fact.get("job"), fact.get("for")) for fact in whole.facts):
                    yield whole
        end, size = end - size, size * 2


async def _in_window(log: Log, name: str, start: int, end: int) -> dict[int, StoredStep | None]:
    """None for a step that cannot be read from the records at hand."""
    # A name that is not UTF-8 is no job's.
    value = orjson.dumps(name.encode(errors="replace").decode())
    as_job, as_cause = b'"job":' + value, b'"for":' + value
    found: dict[int, StoredStep | None] = {}
    previous = None
    async with aclosing(batches(log, Topic.JOURNAL, start, end)) as some:
        async for records in some:
            for *_, record in records:
                if value in record and (as_job in record or as_cause in record) and (number := step_of(record)):
                    is_at_hand = previous is not None and is_whole_step(record, previous)
                    found[number] = Chain.after(previous).read(record) if is_at_hand else None
                previous = record
    return found


async def _whole(log: Log, number: int) -> StoredStep:
    async with aclosing(steps_between(log, number, number)) as steps:
        return await anext(steps)


def _until_its_finish(steps: list[StoredStep], name: str, uid: int) -> list[StoredStep]:
    for count, step in enumerate(steps, 1):
        if any(fact["type"] == "finish" and fact["uid"] == uid for fact in _about(step, name)):
            return steps[:count]
    return steps


def _about(step: StoredStep, name: str) -> list[dict[str, Any]]:
    return [fact for fact in step.facts if fact.get("job") == name]
