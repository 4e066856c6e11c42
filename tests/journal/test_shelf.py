"""Snapshots in a log: storing, finding, passing over, thinning out, and the scheduler that writes them."""

import asyncio
import os
import signal
from itertools import pairwise

import psutil
import pytest

from moorage_engine.snapshot.capture import capture
from moorage_journal import ranges, snapshots
from moorage_journal.chain import Chain, JournalError, sealed
from moorage_journal.ranges import position_after, read_topic
from moorage_journal.shelf import Shelf, thinned
from moorage_journal.snapshots import pack
from moorage_journal.sources import history_of
from moorage_log.interface import Outgoing, Unreachable
from moorage_scheduler import snapshotting
from moorage_scheduler.forking import Fork, ForkFailed
from moorage_schemas.topics import Topic
from tests.journal.storing import damage, journal_of, query, store
from tests.service.leading import leading
from tests.service.talking import answered, assert_whole, job, node, send, until

JOURNAL = journal_of(12)


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(snapshots, "PART_BYTES", 300)


async def expect_start_after(log, step, whole):
    """Returns what was said of the snapshots passed over."""
    passed_over = []
    history = await history_of(log, passed_over=passed_over.append)
    assert history.chain.size == sum(map(len, JOURNAL[step:]))
    assert (history.head, list(capture(history.state))) == (whole.head, list(capture(whole.state)))
    return passed_over


async def test_reading_starts_from_the_newest_snapshot(log):
    assert await expect_start_after(log, 9, await store(log, JOURNAL, (4, 9))) == []


async def test_a_damaged_snapshot_is_passed_over_for_the_one_before(sqlite_log):
    whole = await store(sqlite_log, JOURNAL, (4, 8, 12))
    await expect_start_after(sqlite_log, 12, whole)
    damage(sqlite_log.path, b"12/1")
    assert await expect_start_after(sqlite_log, 8, whole) == [
        "the snapshot of step 12 is passed over: its part 1 is damaged or missing"
    ]
    query(sqlite_log.path, "DELETE FROM records WHERE key = ?", b"8/1")
    await expect_start_after(sqlite_log, 4, whole)
    damage(sqlite_log.path, b"list")
    await expect_start_after(sqlite_log, 4, whole)
    damage(sqlite_log.path, b"4/0")
    assert len(await expect_start_after(sqlite_log, 0, whole)) == 3


async def test_a_sound_snapshot_of_another_journal_is_passed_over(log, opened, tmp_path):
    whole = await store(log, JOURNAL, (4,))
    writer = await log.writer()
    for steps in (9, 20):
        other = await store(opened(tmp_path / f"other-{steps}"), journal_of(steps, "other"))
        await (await Shelf.read(log)).store(steps, pack(other.state, other.chain), writer.commit)
    await writer.close()
    assert await expect_start_after(log, 4, whole) == [
        f"the snapshot of step {step} is passed over: it is not of this journal" for step in (20, 9)
    ]


async def test_a_snapshot_does_not_hide_a_journal_of_a_newer_format(sqlite_log):
    history = await store(sqlite_log, JOURNAL)
    chain, writer = history.chain, await sqlite_log.writer()
    record, chain.head = sealed(chain.head, b'{"format":2,"step":13,"time":12,"rules":1,"offsets":{},"facts":[]')
    chain.step = 13
    await writer.commit([Outgoing(Topic.JOURNAL, None, record)])
    await (await Shelf.read(sqlite_log)).store(13, pack(history.state, chain), writer.commit)
    before = [query(sqlite_log.path, f"SELECT * FROM {table}") for table in ("records", "writers")]
    with pytest.raises(JournalError, match=r"^step 13 of the journal: it has format 2, .* use a newer release$"):
        async with leading(sqlite_log):
            pass
    assert [query(sqlite_log.path, f"SELECT * FROM {table}") for table in ("records", "writers")] == before


async def test_half_a_snapshot_is_never_used_and_goes_with_the_next(log):
    whole = await store(log, JOURNAL, (4,))
    writer, commits = await log.writer(), []

    async def commit_only_once(records):
        if commits:
            raise Unreachable
        commits.append(await writer.commit(records))

    with pytest.raises(Unreachable):
        await (await Shelf.read(log)).store(11, pack(whole.state, whole.chain), commit_only_once)
    assert await expect_start_after(log, 4, whole) == []
    await (await Shelf.read(log)).store(12, pack(whole.state, whole.chain), writer.commit)
    await writer.close()
    assert await steps_kept(log) == {4, 12}
    await expect_start_after(log, 12, whole)


async def steps_kept(log):
    """Once the topic is compacted."""
    last = {record.key: record.value async for record in read_topic(log, Topic.SNAPSHOTS)}
    return {int(key.split(b"/")[0]) for key, value in last.items() if value and key != b"list"}


async def test_old_snapshots_are_thinned_out_and_sqlite_frees_their_rows(log, monkeypatch):
    monkeypatch.setattr("moorage_journal.shelf.DENSITY", 1)
    await store(log, JOURNAL, range(1, 13))
    entries = (await Shelf.read(log)).whole
    assert [entry.step for entry in entries] == [6, 9, 10, 11, 12]
    assert await steps_kept(log) == {6, 9, 10, 11, 12}
    if not log.address.startswith("kafka:"):
        ((rows,),) = query(log.path, "SELECT count(*) FROM records WHERE topic = 'snapshots'")
        assert rows == sum(entry.parts for entry in entries) + 1


def test_thinning_keeps_few_snapshots_and_one_near_every_step():
    kept = []
    for newest in range(1, 10_001):
        kept = thinned([*kept, newest])
        assert len(kept) <= 16 * newest.bit_length()
        assert all(later - earlier <= max((newest - later) / 16, 1) for earlier, later in pairwise([0, *kept]))
    assert kept[-3:] == [9998, 9999, 10_000]


async def test_a_step_is_found_in_a_journal_whose_steps_take_uneven_room(sqlite_log, monkeypatch):
    monkeypatch.setattr("moorage_log.sqlite.log.READ_RECORDS", 2)
    monkeypatch.setattr("moorage_schemas.limits.DECISION_BYTES", 1)
    chain, records, ends = Chain(), [], {}
    for step in range(1, 41):
        records += chain.write(0, 1, {}, [b"{}"] * (30 if step in (3, 4, 35) else 1))
        ends[step, chain.head] = len(records)
    await (await sqlite_log.writer()).commit([Outgoing(Topic.JOURNAL, None, record) for record in records])
    for estimates in (0, ranges._ESTIMATES):
        monkeypatch.setattr(ranges, "_ESTIMATES", estimates)
        assert {end: await position_after(sqlite_log, *end) for end in ends} == ends
        assert [await position_after(sqlite_log, step, "0" * 64) for step in (1, 4, 20, 40, 41)] == [None] * 5


def told(said, event):
    return [line for line in said if line["event"] == event]


async def test_the_scheduler_writes_snapshots_and_its_successor_starts_from_one(log, said, monkeypatch):
    monkeypatch.setenv("MOORAGE_SNAPSHOT_BYTES", "1")
    async with leading(log):
        await send(log, node("n"))
        await until(lambda: told(said, "snapshot stored"), "a snapshot")
        await send(log, job("a"))
        await answered(log, "a")
    monkeypatch.setenv("MOORAGE_SNAPSHOT_BYTES", "0")
    journal = [record.value async for record in read_topic(log, Topic.JOURNAL)]
    assert (await history_of(log)).chain.size <= sum(map(len, journal[1:]))
    async with leading(log):
        await send(log, job("a"), job("b"))
        decisions = await answered(log, "b")
    assert [decision["id"] for decision in decisions if "id" in decision] == ["set n", "a", "b"]
    assert_whole(decisions)
    assert not told(said, "snapshot not used")


async def test_decisions_go_on_while_a_snapshot_hangs_and_after_it_is_killed(sqlite_log, said, monkeypatch, tmp_path):
    def hang(*_):
        (tmp_path / "draft").write_text(str(os.getpid()))
        (tmp_path / "draft").rename(tmp_path / "pid")
        signal.pause()

    monkeypatch.setenv("MOORAGE_SNAPSHOT_BYTES", "1")
    monkeypatch.setattr(snapshotting, "pack", hang)
    monkeypatch.setattr(snapshotting, "_REST", 0)
    async with leading(sqlite_log):
        for name in "ab":
            await send(sqlite_log, node(name))
            await until((tmp_path / "pid").exists, "the fork")
            fork = psutil.Process(int((tmp_path / "pid").read_text()))
            assert fork.open_files() == []  # such as the election's lock
            await send(sqlite_log, job(name))
            await answered(sqlite_log, name)
            if name == "a":
                (tmp_path / "pid").unlink()
                fork.terminate()
                await until(lambda fork=fork: not fork.is_running(), "the fork to be waited for")
                assert [line["cause"] for line in told(said, "no snapshot")] == ["its process was killed"]
    assert not fork.is_running()


async def test_a_fork_sees_the_memory_as_it_was_and_reports_its_error():
    lines = [b"before"]
    forks = Fork(lambda: lines), Fork(lambda: [lines[5]])
    lines[0] = b"after"
    assert await forks[0].lines() == [b"before"]
    with pytest.raises(ForkFailed, match="IndexError"):
        await forks[1].lines()
    await asyncio.gather(*(fork.close() for fork in forks))


def test_a_bad_snapshot_setting_is_refused(embedded):
    refused = embedded.run("scheduler", env={"MOORAGE_SNAPSHOT_BYTES": "often"}, status=2)
    assert "MOORAGE_SNAPSHOT_BYTES: " in refused.stderr
