"""`moorage scheduler` as a process that is killed, frozen, doubled, or cut off from its broker."""

import asyncio
import os
import signal
from collections import Counter

from moorage_log.address import open_log
from moorage_schemas.topics import Topic
from tests.service.talking import answered, assert_whole, decisions_until, job, node, of_type, send


async def test_after_kills_in_mid_stream_every_event_is_taken_exactly_once(log, commands):
    await send(log, node("n"))
    names, nameless = [], []

    async def stream():
        while True:
            batch = [f"job-{len(names) + number}" for number in range(10)]
            names.extend(batch)
            # A repeated id is dropped, which would hide an event that is read twice. One without an id shows it.
            offsets = await send(log, *map(job, batch), {"type": "job.cancelled", "job": "nobody"})
            nameless.append(offsets[-1])
            if enough.is_set():
                return
            await asyncio.sleep(0.03)

    enough = asyncio.Event()
    streaming = asyncio.create_task(stream())
    for steps in (1, 8, 3):
        scheduler = commands.start(log, "scheduler")
        await asyncio.to_thread(scheduler.wait_for, "leading")
        reader = await log.reader(Topic.JOURNAL, await log.end(Topic.JOURNAL))
        while steps > 0:
            steps -= len(await reader.read(1))
        scheduler.kill()
        await reader.close()
        assert scheduler.events()[-1] == "leading"
    enough.set()
    await streaming
    await send(log, job("last"))
    scheduler = commands.start(log, "scheduler")
    await decisions_until(log, lambda seen: "last" in of_type(seen, "admit", "job"))
    assert scheduler.terminate() == 0

    count = commands.verify(log)["decisions"]
    decisions = await decisions_until(log, lambda seen: len(seen) >= count)
    assert len(decisions) == count
    assert_whole(decisions)
    assert Counter(of_type(decisions, "accept", "id")) == Counter(["set n", *names, "last"])
    assert Counter(of_type(decisions, "admit", "job")) == Counter([*names, "last"])
    assert [source["offset"] for source in of_type(decisions, "reject", "source")] == nameless


async def test_a_second_scheduler_stands_by_until_the_first_ends(log, commands):
    first = commands.start(log, "scheduler").wait_for("leading")
    second = commands.start(log, "scheduler").wait_for("standing by")
    await send(log, node("n"), job("a"))
    await answered(log, "a")
    assert first.terminate() == 0
    await send(log, job("b"))
    assert_whole(await answered(log, "b"))
    assert (first.events(), second.events()) == (["leading"], ["standing by", "leading"])
    assert second.terminate() == 0


async def test_a_frozen_leader_that_wakes_up_stands_by(kafka_log, commands):
    first = commands.start(kafka_log, "scheduler").wait_for("leading")
    second = commands.start(kafka_log, "scheduler").wait_for("standing by")
    first.process.send_signal(signal.SIGSTOP)
    await send(kafka_log, node("n"), job("a"))
    await answered(kafka_log, "a")
    first.process.send_signal(signal.SIGCONT)
    first.wait_for("standing by")
    await send(kafka_log, job("b"))
    decisions = await answered(kafka_log, "b")
    assert_whole(decisions)
    assert Counter(of_type(decisions, "accept", "id")) == Counter(["set n", "a", "b"])
    assert (first.events().count("leading"), second.events()) == (1, ["standing by", "leading"])
    commands.verify(kafka_log)


async def test_the_scheduler_waits_out_a_dead_broker_and_can_be_stopped_without_one(
    local_kafka, commands, cluster, tmp_path
):
    folder = tmp_path / "kafka"
    log = open_log(local_kafka("start", "--dir", folder, "--port", 0).stdout.strip(), cluster)

    def kill_broker():
        os.kill(int((folder / "broker.pid").read_text()), signal.SIGKILL)

    try:
        scheduler = commands.start(log, "scheduler")
        await send(log, node("n"), job("a"))
        await answered(log, "a")
        kill_broker()
        scheduler.wait_for("waiting for the log")
        assert local_kafka("start", "--dir", folder, "--port", log.address.rpartition(":")[2]).returncode == 0
        await send(log, job("b"))
        assert_whole(await answered(log, "b"))
        kill_broker()
        assert scheduler.terminate() == 0
        assert scheduler.events() == ["leading", "waiting for the log", "leading"]
    finally:
        await log.close()
        local_kafka("stop", "--dir", folder)
