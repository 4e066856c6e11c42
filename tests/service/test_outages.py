"""An outage of the log holds up heartbeats and reports too, so no lease may lapse and no job time out for it."""

import asyncio
import sqlite3
from contextlib import closing

import psutil
import pytest

from moorage_log.sqlite import file
from moorage_scheduler import leader, plain_feed, service
from moorage_schemas.topics import Topic
from tests.service.leading import leading
from tests.service.talking import answered, decisions_until, job, node, of_type, send

LEASE = 60


@pytest.fixture(params=[False, True], ids=["within the term", "ending the term"])
def ends_the_term(request):
    return request.param


@pytest.fixture
def outage(sqlite_log, monkeypatch, ends_the_term):
    """Keeps the file locked for two leases. They are long, so the scheduler's clocks are put forward instead."""
    log, clock, skipped = sqlite_log, leader.time, 0
    monkeypatch.setattr(file, "LOCK_SECONDS", 0.1 if ends_the_term else 120)

    class Clocks:
        monotonic = staticmethod(lambda: clock.monotonic() + skipped)
        time_ns = staticmethod(lambda: clock.time_ns() + skipped * 10**9)

    for module in leader, plain_feed, service:
        monkeypatch.setattr(module, "time", Clocks)

    async def outage():
        nonlocal skipped
        prepare, attempts = log.prepare, asyncio.Semaphore(0)
        with closing(sqlite3.connect(log.path, 30, isolation_level=None)) as db:
            db.execute("BEGIN IMMEDIATE")
            monkeypatch.setattr(log, "prepare", lambda: attempts.release() or prepare())
            for _ in range(3 if ends_the_term else 1):
                await asyncio.wait_for(attempts.acquire(), 30)
            skipped = 2 * LEASE

    return outage


async def after_two_more_steps(log):
    await send(log, job("b"))
    await answered(log, "b")
    await send(log, job("c"))
    return await answered(log, "c")


async def test_a_lease_begins_afresh_once_a_locked_file_can_be_written_again(
    sqlite_log, said, monkeypatch, outage, ends_the_term
):
    log = sqlite_log
    monkeypatch.setattr(leader, "_SETTLE", 0)  # It would keep an old lease from lapsing too, for a while.
    await send(log, node("n", lease=LEASE), job("a"))
    async with leading(log):
        await answered(log, "a")
        await outage()
        assert of_type(await after_two_more_steps(log), "stop", "reason") == []
    events = ["leading", "waiting for the log", "leading"] if ends_the_term else ["leading"]
    assert [line["event"] for line in said] == events


async def test_a_job_that_ended_in_time_during_an_outage_does_not_time_out_before_its_report_comes(
    sqlite_log, monkeypatch, outage
):
    log = sqlite_log
    monkeypatch.setattr(leader, "_SETTLE", 600)
    await send(log, node("n"), job("prompt", time_limit=LEASE), job("overdue", time_limit=LEASE))
    async with leading(log):
        await answered(log, "overdue")
        await outage()
        await after_two_more_steps(log)
        await send(log, {"type": "tasks.ended", "tasks": [1], "outcome": "succeeded", "exit_code": 0})
        decisions = await decisions_until(log, lambda seen: of_type(seen, "finish", "job"))
        assert of_type(decisions, "finish", "outcome") == ["succeeded"]
        monkeypatch.setattr(leader, "_SETTLE", 0)
        decisions = await decisions_until(log, lambda seen: of_type(seen, "stop", "job"))
        assert of_type(decisions, "stop", "job") == ["overdue"]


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
