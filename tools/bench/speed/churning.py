"""Running the busy cluster: on an engine in this process, and on the service."""

import time
from collections.abc import Iterable
from itertools import islice, pairwise
from typing import NamedTuple

import orjson

from moorage_engine import facts
from moorage_journal.codec import encode
from moorage_schemas import limits

from .busy import BusyCluster
from .driving import Driver, Event
from .sites import SCHEDULER, Site


class Served(NamedTuple):
    events_a_second: float
    gigabytes: float  # resident at the end, without a snapshot's fork
    longest_step: float  # from the beginning of one to that of the next


def seconds_for_an_event(cluster: BusyCluster, steps: int, in_a_step: int) -> float:
    driver = Driver(cluster.settings())

    def feed(events: Iterable[Event]) -> None:
        for fact in driver.feed(events, milliseconds=200):
            if isinstance(fact, facts.Decision):
                cluster.hear(orjson.loads(encode(fact, 0, 0)))

    backlog = cluster.backlog()
    while some := list(islice(backlog, limits.INPUTS_PER_STEP)):
        feed([*cluster.reports(), *some])
    driver.start_timing()
    taken = 0
    for _ in range(steps):
        feed(events := cluster.events(in_a_step))
        taken += len(events)
    cluster.check()
    return driver.seconds / taken


async def served(site: Site, cluster: BusyCluster, rounds: int) -> Served:
    """In each round, a step's worth of events is appended and answered."""
    begins: dict[int, float] = {}  # by step

    async def settle(events: Iterable[Event]) -> None:
        for decision in await site.settle(events):
            cluster.hear(decision)
            begins[decision["step"]] = decision["time"]

    async with site, site.running(*SCHEDULER) as scheduler:
        await settle(cluster.settings())
        backlog = cluster.backlog()
        while some := list(islice(backlog, 10 * limits.INPUTS_PER_STEP)):
            await settle([*cluster.reports(), *some])
        begins.clear()
        began, taken = time.monotonic(), 0
        for _ in range(rounds):
            await settle(events := cluster.events(limits.INPUTS_PER_STEP))
            taken += len(events)
        seconds, times = time.monotonic() - began, [*begins.values(), time.time()]
        cluster.check()
        longest = max(later - earlier for earlier, later in pairwise(times))
        return Served(taken / seconds, scheduler.memory_info().rss / 1e9, longest)
