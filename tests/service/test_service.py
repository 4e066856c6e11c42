"""`run_scheduler`, in the test's own event loop."""

import asyncio
import sqlite3
import time
from contextlib import closing

import pytest

from moorage_journal.chain import JournalError
from moorage_log.interface import LogError, Outgoing, Unsafe
from moorage_scheduler.service import run_scheduler
from moorage_scheduler.steps import Sequencer
from moorage_schemas.topics import Topic
from tests.service.leading import leading
from tests.service.talking import answered, assert_whole, decisions_until, job, node, of_type, send, until


async def refusal(log):
    await asyncio.wait_for(run_scheduler(log, asyncio.Event()), 60)


async def test_a_restart_takes_up_where_the_journal_ends(log):
    await send(log, node("n"), job("before"))
    async with leading(log):
        await answered(log, "before")
    await send(log, job("between"))
    async with leading(log):
        decisions = await decisions_until(log, lambda seen: "between" in of_type(seen, "admit", "job"))
    assert of_type(decisions, "accept", "id") == ["set n", "before", "between"]
    assert of_type(decisions, "admit", "job") == ["before", "between"]
    assert_whole(decisions)


@pytest.mark.parametrize("was_stored", [False, True])
async def test_after_a_failed_commit_the_journal_says_what_happened(log, monkeypatch, was_stored):
    take_writer, failures = log.writer, []

    async def writer_that_fails_once():
        writer = await take_writer()
        commit = writer.commit

        async def fail(records):
            if was_stored:
                await commit(records)
            failures.append(records)
            raise LogError("planted")

        writer.commit = commit if failures else fail
        return writer

    monkeypatch.setattr(log, "writer", writer_that_fails_once)
    # Without ids, so that nothing but the offsets keeps an event from being taken twice.
    await send(log, node("n", id=None), job("a", id=None))
    async with leading(log):
        await until(lambda: failures, "the commit to fail")
        await send(log, job("b"))
        decisions = await decisions_until(log, lambda seen: "b" in of_type(seen, "admit", "job"))
    assert (of_type(decisions, "admit", "job"), of_type(decisions, "reject", "message")) == (["a", "b"], [])
    assert_whole(decisions)


async def test_a_leader_that_was_fenced_but_is_still_elected_leads_again(log, said):
    async with leading(log):
        await (await log.writer()).close()
        await send(log, node("n"))
        assert_whole(await answered(log, "set n"))
    assert [line["event"] for line in said] == ["leading", "no longer leading", "leading"]


async def test_a_timer_fires_with_no_input(log):
    async with leading(log):
        await send(log, node("n", lease=1))
        await answered(log, "set n")
        await send(log, job("a"))
        decisions = await decisions_until(log, lambda seen: of_type(seen, "stop", "reason"))
    assert of_type(decisions, "stop", "reason") == ["node_lost"]


async def test_no_lease_lapses_while_heartbeats_may_be_hidden(kafka_log, outsider, monkeypatch):
    steps, step = [], Sequencer.step
    monkeypatch.setattr(Sequencer, "step", lambda *arguments: steps.append(1) or step(*arguments))
    await send(kafka_log, node("n", lease=1), job("a"))
    transaction = outsider.begin(kafka_log.names[Topic.NODES], [b"open"], kafka_log.cluster)
    async with leading(kafka_log):
        await answered(kafka_log, "a")
        began = time.monotonic()
        await until(lambda: len(steps) > 20, "the lease to be overdue")
        assert len(steps) < 30 * (time.monotonic() - began), "the loop spins"
        await send(kafka_log, job("b"))
        assert of_type(await answered(kafka_log, "b"), "stop", "reason") == []
        transaction.abort_transaction(30)
        await decisions_until(kafka_log, lambda seen: "node_lost" in of_type(seen, "stop", "reason"))


async def test_a_journal_with_a_changed_byte_is_refused(sqlite_log):
    await send(sqlite_log, node("honest"))
    async with leading(sqlite_log):
        await answered(sqlite_log, "set honest")
    with closing(sqlite3.connect(sqlite_log.path, isolation_level=None)) as db:
        db.execute("UPDATE records SET value = replace(value, 'honest', 'honesT') WHERE topic = 'journal'")
    with pytest.raises(JournalError, match="step 1"):
        await refusal(sqlite_log)


async def test_decisions_without_their_journal_are_refused(log):
    writer = await log.writer()
    await writer.commit([Outgoing(Topic.DECISIONS, None, b'{"seq": 1}')])
    await writer.close()
    with pytest.raises(Unsafe, match="has records, but the journal is empty"):
        await refusal(log)


async def test_inputs_cut_by_retention_are_reported_and_the_rest_is_served(kafka_log, outsider, said):
    await send(kafka_log, job("taken"))
    async with leading(kafka_log):
        await answered(kafka_log, "taken")
    await send(kafka_log, job("lost-1"), job("lost-2"), job("kept"))
    outsider.cut(kafka_log.names[Topic.JOBS], 3)
    async with leading(kafka_log):
        assert of_type(await answered(kafka_log, "kept"), "accept", "id") == ["taken", "kept"]
    (loss,) = (line for line in said if line["event"] == "inputs lost")
    wanted = {"log_level": "error", "topic": kafka_log.names[Topic.JOBS], "first_offset": 1, "last_offset": 2}
    assert wanted.items() <= loss.items()


async def test_an_input_that_is_made_anew_stops_the_scheduler_and_its_restart(kafka_log, outsider):
    name = kafka_log.names[Topic.JOBS]
    await send(kafka_log, job("a"), job("b"))
    running = asyncio.create_task(refusal(kafka_log))
    await answered(kafka_log, "b")
    outsider.delete(name)
    outsider.create(name)
    with pytest.raises(LogError, match=name):
        await running
    with pytest.raises(Unsafe, match=f"{name} .* ends at offset 0, but the journal has taken it up to 2"):
        await refusal(kafka_log)
