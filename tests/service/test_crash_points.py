"""A scheduler that dies or freezes at each point between reading its inputs and committing."""

import asyncio
import signal
from collections import Counter

import psutil

from moorage_log.sqlite.log import SqliteLog
from tests.service.leading import leading
from tests.service.talking import answered, assert_whole, decisions_until, job, node, of_type, send, until


async def test_a_crash_at_any_point_of_a_step_loses_and_repeats_nothing(log, commands):
    points = ["read", "decided", "written", "committing", "committed"]
    points += [] if isinstance(log, SqliteLog) else ["half written"]
    await log.prepare()
    await send(log, node("n"))
    # They stand by together, and each takes over from the one that died before it.
    doomed = [commands.start_crashing(log, "SIGKILL", point, "1") for point in points]
    for scheduler in doomed:
        await until(scheduler.events, "a scheduler to start", timeout=120)
    names, nameless = [], []
    async with asyncio.timeout(180):
        while any(scheduler.process.poll() is None for scheduler in doomed):
            names.append(f"job-{len(names)}")
            # A repeated id is dropped, which would hide an event that is read twice. One without an id shows it.
            nameless.append((await send(log, job(names[-1]), {"type": "job.cancelled", "job": "nobody"}))[-1])
            await asyncio.sleep(0.1)
    assert {scheduler.process.returncode for scheduler in doomed} == {-signal.SIGKILL}

    await send(log, job("last"))
    async with leading(log):
        decisions = await decisions_until(log, lambda seen: "last" in of_type(seen, "admit", "job"))
    assert_whole(decisions)
    assert commands.verify(log)["decisions"] == len(decisions)
    assert Counter(of_type(decisions, "accept", "id")) == Counter(["set n", *names, "last"])
    assert Counter(of_type(decisions, "admit", "job")) == Counter([*names, "last"])
    assert [source["offset"] for source in of_type(decisions, "reject", "source")] == nameless


async def test_a_leader_frozen_just_before_its_commit_is_replaced_and_writes_nothing_when_it_wakes(log, commands):
    first = commands.start_crashing(log, "SIGSTOP", "decided").wait_for("leading")
    second = commands.start(log, "scheduler").wait_for("standing by")
    await send(log, job("a"))
    await answered(log, "a")
    assert psutil.Process(first.process.pid).status() == psutil.STATUS_STOPPED
    first.process.send_signal(signal.SIGCONT)
    first.wait_for("standing by")
    await send(log, job("b"))
    decisions = await answered(log, "b")
    assert [(decision["seq"], decision["id"]) for decision in decisions] == [(1, "a"), (2, "b")]
    assert first.events() == ["leading", "no longer leading", "standing by"]
    assert second.events() == ["standing by", "leading"]
    assert commands.verify(log)["steps"] == 2
