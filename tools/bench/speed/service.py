"""The scheduler as a process, with every default on, from outside."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterable
from itertools import count

import orjson
import psutil

from moorage_log.address import open_log

from .driving import Event, expect, job, node
from .peers import SMALL, cpu_cluster, in_two_queues
from .rows import Row
from .sites import NO_ENGINE, SCHEDULER, Site, records_of

NewSite = Callable[[], Site]

_TICK_SECONDS = 0.01
_LEASE_SECONDS = 3


async def backlog_seconds(site: Site, scale: float) -> float:
    """From the moment that a new scheduler leads."""
    nodes = round(1000 * scale)
    async with site:
        async with site.running(*SCHEDULER):
            await site.settle(cpu_cluster(nodes))
        await site.append(in_two_queues(10 * nodes))
        async with site.running(*SCHEDULER):
            began = time.monotonic()
            await site.count("admit", 10 * nodes)
            return time.monotonic() - began


async def rate_with_no_engine(site: Site, scale: float) -> float:
    events = round(100_000 * scale)
    async with site:
        await site.append(in_two_queues(events))
        async with site.running(*NO_ENGINE):
            began = time.monotonic()
            await site.count("accept", events)
            return events / (time.monotonic() - began)


async def latencies(on_kafka: NewSite, scale: float) -> AsyncIterator[Row]:
    """From the call that appends a submission until its answer is read. An admission is in the same transaction."""
    p99s: dict[int, list[float]] = {50: [], 5000: []}
    for program in SCHEDULER, NO_ENGINE:
        async with on_kafka() as site, site.running(*program):
            if program is SCHEDULER:
                await site.settle(cpu_cluster(round(1000 * scale)))
            for rate, found in p99s.items():
                jobs = [job(f"j{rate}-{n}", "ab"[n % 2], SMALL) for n in range(round(6 * rate * scale))]
                delays = await _delays(site, jobs, rate, "admit" if program is SCHEDULER else None)
                warm = sorted(delays[len(delays) // 6 :])
                found.append(1000 * warm[len(warm) * 99 // 100])
    for name, (ours, theirs) in zip(("idle", "at 5,000 a second"), p99s.values(), strict=True):
        yield Row(f"submission to decision, {name}, p99", ours, "ms", "no engine", theirs, at_most=2)


async def burst(site: Site, name: str, scale: float) -> Row:
    """A node with a short lease beats ten times a second, until all submissions are answered."""
    async with site, site.running(*SCHEDULER):
        await site.settle([*cpu_cluster(round(1000 * scale)), node(0, cpu=1) | {"lease": _LEASE_SECONDS}])
        jobs = in_two_queues(round(100_000 * scale))
        jobs[-1]["id"] = "last"
        sent: dict[str, float] = {}

        async def beat() -> None:
            for id in map(str, count()):
                sent[id] = time.monotonic()
                await own_log.append(records_of([{"type": "node.heartbeat", "node": "n0", "id": id}]))
                await asyncio.sleep(0.1)

        longest, is_over, own_log = 0.0, False, open_log(site.log.address, site.cluster)
        await own_log.append(records_of([{"type": "node.heartbeat", "node": "n0"}]))
        async with asyncio.TaskGroup() as group:
            beating = group.create_task(beat())
            group.create_task(site.append(jobs))
            while not is_over or not longest:
                for answer in _answers_in(await site.decisions()):
                    expect(answer["type"], "accept", "the answer to a heartbeat")
                    is_over |= answer["id"] == "last"
                    longest = max(longest, time.monotonic() - sent.get(answer["id"], float("inf")))
            beating.cancel()
        await own_log.close()
    return Row(f"a node's report in a burst of {len(jobs):,} submissions, {name}", longest, "s", at_most=0.5)


async def at_rest(site: Site, name: str, scale: float) -> AsyncIterator[Row]:
    """And then an executor, while jobs start on other nodes."""
    executing = "moorage", "executor", "process", "--node", "mine", "--taint", "mine", "--resources", "cpu=1"
    seconds = 10 * scale
    async with site, site.running(*SCHEDULER) as scheduler, site.running(*executing, says="node joined") as executor:
        await site.settle(cpu_cluster(round(1000 * scale)))
        before = _cpu_seconds(scheduler)
        await asyncio.sleep(seconds)
        yield Row(f"an idle scheduler, {name}", 100 * (_cpu_seconds(scheduler) - before) / seconds, "% CPU", at_most=2)
        before, began = _cpu_seconds(executor), time.monotonic()
        async with asyncio.TaskGroup() as group:
            group.create_task(_send(site, in_two_queues(round(1000 * seconds)), 1000, {}))
            await site.count("admit", round(1000 * seconds))
        used = 100 * (_cpu_seconds(executor) - before) / (time.monotonic() - began)
        yield Row(f"an executor at 1,000 decisions a second for others, {name}", used, "% CPU", at_most=5)


async def _delays(site: Site, jobs: list[Event], rate: int, outcome: str | None) -> list[float]:
    sent: dict[str, float] = {}
    delays: list[float] = []
    owed, opening = len(jobs) if outcome else 0, b'{"type":"%b"' % (outcome or "").encode()
    async with asyncio.TaskGroup() as group:
        group.create_task(_send(site, [one | {"id": one["job"]} for one in jobs], rate, sent))
        while len(delays) < len(jobs) or owed:
            decisions = await site.decisions()
            now = time.monotonic()
            delays += [now - sent[answer["id"]] for answer in _answers_in(decisions)]
            owed -= sum(decision.startswith(opening) for decision in decisions)
    return delays


async def _send(site: Site, events: list[Event], rate: int, sent: dict[str, float]) -> None:
    """By the clock, however long an append takes."""
    each, began = max(round(rate * _TICK_SECONDS), 1), time.monotonic()
    async with asyncio.TaskGroup() as group:
        for first in range(0, len(events), each):
            await asyncio.sleep(began + first / rate - time.monotonic())
            some = events[first : first + each]
            sent |= dict.fromkeys([event["job"] for event in some], time.monotonic())
            group.create_task(site.append(some))


def _answers_in(decisions: Iterable[bytes]) -> list[Event]:
    return [orjson.loads(one) for one in decisions if one.startswith((b'{"type":"accept"', b'{"type":"reject"'))]


def _cpu_seconds(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])
