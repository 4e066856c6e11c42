"""The part of a journal that `--from` and `--until` name, as steps of facts."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import NamedTuple

from moorage_engine.accounting import NEVER
from moorage_engine.decide import Engine
from moorage_journal.chain import JournalError
from moorage_journal.codec import decode
from moorage_journal.history import Step
from moorage_journal.moments import BadMoment, Moment
from moorage_journal.ranges import Progress
from moorage_journal.timeline import Timeline
from moorage_simulator.simulation import unstarted_in
from moorage_simulator.summary import Summary

_STEPS_BETWEEN_PROGRESS = 512


class EmptyJournal(Exception):
    pass


class Period(NamedTuple):
    """Both ends are included."""

    first_step: int
    last_step: int
    start: int | None  # None: it begins with the journal
    end: int
    latest_end: int  # as it was asked for, which may be after the journal's


async def period_of(timeline: Timeline, since: Moment | None, until: Moment | None) -> Period:
    span = await timeline.span()
    if not span.last_step:
        raise EmptyJournal
    last_step, end, latest_end = span.last_step, span.last_time, NEVER
    if until:
        last_step, end = await timeline.locate(until)
        latest_end = until.value if until.kind == "time" else end
        if not last_step:
            raise BadMoment("--until is before the journal's first step")
    if since is None:
        return Period(1, last_step, None, end, latest_end)
    first_step, start = await timeline.locate(since)
    if since.kind == "time":
        start = since.value
    if since.kind != "step":
        first_step = (await timeline.locate(Moment("time", start - 1))).step + 1 if start else 1
    if until is None and timeline.is_live and end < start <= timeline.present(end):
        end = timeline.present(end)  # nothing has happened since, which is an answer too
    if start > end or (since.kind == "step" and first_step > last_step):
        raise BadMoment(f"--from is after {'--until' if start > latest_end else 'the last step of the journal'}")
    return Period(max(first_step, 1), last_step, max(start, span.first_time), end, latest_end)


async def steps_of(
    timeline: Timeline, first: int, last: int, progress: Progress | None = None
) -> AsyncGenerator[Step, None]:
    async with aclosing(timeline.steps(first, last)) as stored_steps:
        async for stored in stored_steps:
            try:
                facts = [decode(data) for data in stored.facts]
            except Exception as error:
                raise JournalError(stored.number, f"it holds what this release cannot read: {error}") from None
            yield Step(stored.number, stored.time, stored.rules, facts)
            if progress and not stored.number % _STEPS_BETWEEN_PROGRESS:
                progress(stored.number - first, last - first)


async def unstarted_at_the_end(timeline: Timeline, period: Period, summary: Summary) -> dict[int, str]:
    """Why each job that was never admitted still waits. Only the state can tell."""
    if not summary.has_unstarted():
        return {}
    state = (await timeline.history_at(period.last_step)).state
    state.time = period.end
    return unstarted_in(Engine(state))
