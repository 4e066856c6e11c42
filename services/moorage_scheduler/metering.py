"""What the leader tells its metrics."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

from prometheus_client import Counter

from moorage_engine import facts
from moorage_engine.state import State
from moorage_log.interface import Log, LogError, Record
from moorage_metrics import scheduler as metrics
from moorage_metrics.server import is_served
from moorage_schemas.topics import INPUTS, Topic

_UNREAD_SECONDS = 2.0


def count_inputs(records: Iterable[Record]) -> None:
    _add(metrics.TAKEN, [record.topic for record in records])


def count_step(step: Iterable[facts.Fact], state: State) -> None:
    """Once it is committed."""
    metrics.STEP.set(state.step)
    decisions = [fact for fact in step if isinstance(fact, facts.Decision)]
    _add(metrics.DECIDED, [decision.type for decision in decisions])
    for decision in decisions:
        match decision:
            case facts.Admit(attempt=1):
                metrics.WAITS.observe((state.time - state.jobs[decision.job].submitted) / 1000)
            case facts.Stop() | facts.Preempt():
                _add(metrics.STOPS, [decision.reason])
            case facts.Finish():
                _add(metrics.FINISHES, [decision.outcome])


@contextmanager
def leading(log: Log, step: int, offsets: Callable[[], Mapping[Topic, int]]) -> Iterator[None]:
    """For one term."""
    watching = asyncio.create_task(_watch_unread(log, offsets))
    metrics.TERMS.inc()
    metrics.STEP.set(step)
    metrics.POLLED.set_to_current_time()
    metrics.LEADING.set(1)
    try:
        yield
    finally:
        watching.cancel()
        metrics.LEADING.set(0)
        metrics.PAUSED.set(0)
        metrics.UNREAD.clear()


async def _watch_unread(log: Log, offsets: Callable[[], Mapping[Topic, int]]) -> None:
    """It asks the log, and so does nothing unless the metrics are served."""
    while is_served(metrics.REGISTRY):
        with suppress(LogError):  # The step loop meets it too.
            for topic in INPUTS:
                unread = await log.end(topic) - offsets()[topic]
                metrics.UNREAD.labels(topic).set(max(unread, 0))
        await asyncio.sleep(_UNREAD_SECONDS)


def _add(counters: Mapping[str, Counter], values: list[str]) -> None:
    for value in counters.keys() & values:
        counters[value].inc(values.count(value))
