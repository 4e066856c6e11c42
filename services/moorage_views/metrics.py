"""The cluster's metrics. They are measured on a copy of the present view, and only while somebody scrapes them."""

import asyncio
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

import structlog
from prometheus_client import Metric
from prometheus_client.registry import Collector

from moorage_journal.chain import JournalError
from moorage_log.interface import LogError
from moorage_metrics.labels import Samples, gauges
from moorage_metrics.server import Families, exposition
from moorage_views.answers import Answers
from moorage_views.copies import on_a_copy
from moorage_views.errors import Unavailable
from moorage_views.gauges import HELPS, cluster_gauges, demand_gauges
from moorage_views.view import View

_REST = 9  # times as long as the last measuring took, so that each part uses at most a tenth of a core
_PATIENCE = 3.0  # seconds that a scrape waits for new figures, before it takes the last ones

logger = structlog.get_logger()


class ClusterMetrics:
    def __init__(self, answers: Answers) -> None:
        self._loop = asyncio.get_running_loop()
        self._parts = [_Part(answers, measure) for measure in (cluster_gauges, demand_gauges)]

    async def exposition(self, *others: Collector) -> bytes:
        await self._refresh()
        return await asyncio.to_thread(exposition, *others, self._last())

    def collect(self) -> Iterable[Metric]:
        """From a metrics port's thread."""
        with suppress(TimeoutError):
            asyncio.run_coroutine_threadsafe(self._refresh(), self._loop).result(_PATIENCE)
        return self._last()

    async def close(self) -> None:
        tasks = [part.measuring for part in self._parts if part.measuring]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _refresh(self) -> None:
        await asyncio.wait([part.refresh() for part in self._parts], timeout=_PATIENCE)

    def _last(self) -> Families:
        return Families(family for part in self._parts for family in part.families)


class _Part:
    def __init__(self, answers: Answers, measure: Callable[[View], Samples]) -> None:
        self._answers = answers
        self._measure = measure
        self._rests_until = 0.0
        self.measuring: asyncio.Task[None] | None = None
        self.families: list[Metric] = []

    def refresh(self) -> asyncio.Task[None]:
        if self.measuring is None or (self.measuring.done() and time.monotonic() >= self._rests_until):
            self.measuring = asyncio.create_task(self._measure_again())
        return self.measuring

    async def _measure_again(self) -> None:
        try:
            seconds, samples = await on_a_copy(self._answers, None, self._timed)
        except (Unavailable, LogError, JournalError) as error:  # The last figures stay, and their timestamp ages.
            logger.warning("metrics not measured", cause=str(error))
            return
        self.families = gauges(samples, HELPS)
        self._rests_until = time.monotonic() + _REST * seconds

    def _timed(self, view: View) -> tuple[float, Samples]:
        """Without the wait for the log or for a turn, which costs nothing."""
        began = time.monotonic()
        samples = self._measure(view)
        return time.monotonic() - began, samples
