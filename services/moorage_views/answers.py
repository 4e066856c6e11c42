"""Views of a log's journal, kept so that the next question about the present or a nearby moment is quick."""

import asyncio
import sys
from typing import NoReturn

from moorage_engine.state import State
from moorage_journal.history import History
from moorage_journal.moments import BadMoment, Moment, parse_moment
from moorage_journal.ranges import Progress
from moorage_journal.sources import PassedOver, catch_up, from_a_snapshot, ignore
from moorage_journal.timeline import Point, Timeline
from moorage_log.interface import Log
from moorage_schemas.topics import Topic
from moorage_views.errors import BadQuestion
from moorage_views.view import View

_PAST_VIEWS_KEPT = 2


class Answers:
    """A view that it gives out moves on with later calls: use it only until the next `await`."""

    def __init__(self, log: Log, passed_over: PassedOver = ignore, progress: Progress | None = None) -> None:
        self.log = log
        self.timeline = Timeline(log, passed_over, progress)
        self.present: View | None = None  # as far as it has been read
        self._past: list[View] = []  # the last used comes last
        self._reading_on = asyncio.Lock()
        self._going_back = asyncio.Lock()

    async def view(self, at: Moment | str | None = None) -> View:
        """Without a moment, it has all that was committed when the call began."""
        if at is None:
            view = await self._caught_up()
            view.move_to(self.timeline.present(view.history.chain.time))
            return view
        point = await self.locate(at)
        view = await self._at(point.step)
        view.move_to(point.time)
        return view

    async def view_with_all_finished(self, at: Moment | str | None = None) -> View:
        """It reads the journal from its start, since a snapshot has only the latest of the finished jobs."""
        point = await self.locate(at or Moment("ago", 0))
        history = History(State(finished_remembered=sys.maxsize))
        await self.timeline.read_on(history, point.step)
        view = View(history)
        view.move_to(point.time)
        return view

    async def locate(self, at: Moment | str) -> Point:
        try:
            return await self.timeline.locate(parse_moment(at) if isinstance(at, str) else at)
        except BadMoment as error:
            raise BadQuestion(f"at: {error}") from None

    async def follow(self) -> NoReturn:
        """Keep the present up to date. After an outage, call it again."""
        reader = await self.log.reader(Topic.JOURNAL, (await self._caught_up()).history.position)
        try:
            while True:
                if records := await reader.read(timeout=1):
                    async with self._reading_on:
                        assert self.present
                        history = self.present.history
                        for record in records:
                            if record.offset >= history.position:
                                history.take(record.value)
                                history.position = record.offset + 1
                                await asyncio.sleep(0)
        finally:
            await reader.close()

    async def _caught_up(self) -> View:
        timeline = self.timeline
        async with self._reading_on:
            if self.present is None:
                self.present = View(await from_a_snapshot(self.log, timeline.passed_over, with_ids=False) or History())
            await catch_up(self.log, self.present.history, timeline.progress)
            self.present.history.chain.expect_end()
            return self.present

    async def _at(self, step: int) -> View:
        async with self._going_back:
            near = max((view for view in self._past if view.step <= step), key=lambda view: view.step, default=None)
            if near:
                self._past.remove(near)  # If reading on fails, it is in no state to be used again.
            if near is None or near.step != step:
                near = View(await self.timeline.history_at(step, near.history if near else None))
            self._past = [*self._past, near][-_PAST_VIEWS_KEPT:]
            return near
