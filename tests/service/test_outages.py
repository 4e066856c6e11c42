"""An outage of the log holds up heartbeats too, so no lease may lapse for it."""

import asyncio
import sqlite3
from contextlib import closing

import psutil
import pytest

from moorage_log.sqlite import file
from moorage_scheduler import leader
from moorage_schemas.topics import Topic
from tests.service.leading import leading
from tests.service.talking import answered, decisions_until, job, node, of_type, send

LEASE = 60


@pytest.mark.parametrize("ends_the_term", [False, True])
async def test_a_lease_begins_afresh_once_a_locked_file_can_be_written_again(
    sqlite_log, said, monkeypatch, ends_the_term
):
    log, skipped = sqlite_log, 0
    monkeypatch.setattr(file, "LOCK_SECONDS", 0.1 if ends_the_term else 120)
    # The lease is long, so that a busy machine cannot end it. The scheduler's clocks are put forward instead.
    clock = leader.time

    class Clocks:
        monotonic = staticmethod(lambda: clock.monotonic() + skipped)
        time_ns = staticmethod(lambda: clock.time_ns() + skipped * 10**9)

    monkeypatch.setattr(leader, "time", Clocks)
    monkeypatch.setattr("moorage_scheduler.plain_feed.time", Clocks)
    prepare, attempts = log.prepare, asyncio.Semaphore(0)
    await send(log, node("n", lease=LEASE), job("a"))
    async with leading(log):
        await answered(log, "a")
        with closing(sqlite3.connect(log.path, 30, isolation_level=None)) as db:
            db.execute("BEGIN IMMEDIATE")
            monkeypatch.setattr(log, "prepare", lambda: attempts.release() or prepare())
            for _ in range(3 if ends_the_term else 1):
                await asyncio.wait_for(attempts.acquire(), 30)
            skipped = 2 * LEASE
        await send(log, job("b"))
        await decisions_until(log, lambda seen: "b" in of_type(seen, "accept", "id"))
        await send(log, job("c"))
        assert of_type(await answered(log, "c"), "stop", "reason") == []
    events = ["leading", "waiting for the log", "leading"] if ends_the_term else ["leading"]
    assert [line["event"] for line in said] == events


async def test_a_scheduler_whose_file_cannot_grow_says_so_and_ends_and_its_restart_loses_nothing(sqlite_log, commands):
    log = sqlite_log
    scheduler = commands.start(log, "scheduler").wait_for("leading")
    psutil.Process(scheduler.process.pid).rlimit(psutil.RLIMIT_FSIZE, (200_000, 200_000))
    await send(log, job("a", run={"command": ["x" * 200_000]}))
    assert scheduler.process.wait(60) == 1
    _leading, refusal = scheduler.output.read_text().splitlines()
    assert f"cannot read or write the log {log.path}" in refusal
    assert await log.end(Topic.JOURNAL) == 0
    async with leading(log):
        assert of_type(await answered(log, "a"), "accept", "seq") == [1]
