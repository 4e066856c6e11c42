"""What `moorage_log.interface` promises, on both logs."""

import asyncio

import pytest

from moorage_log.interface import (
    INPUT_RECORD_BYTES,
    OUTPUT_RECORD_BYTES,
    READ_BYTES,
    READ_RECORDS,
    Fenced,
    LogError,
    Outgoing,
    OutOfRange,
    Record,
    TooLarge,
)
from moorage_schemas.topics import Topic
from tests.log.reading import read_all, values


@pytest.fixture
def log(opened, log_address):
    return opened(log_address)


def job(value):
    return Outgoing(Topic.JOBS, None, value)


def step(value):
    return [Outgoing(Topic.JOURNAL, None, value), Outgoing(Topic.DECISIONS, b"job", value)]


async def test_records_come_back_as_they_were_appended_at_the_offsets_returned(log):
    sent = [job(b"a"), Outgoing(Topic.NODES, b"key", b"\xff\x00"), job(b""), Outgoing(Topic.JOBS, b"", b"c")]
    offsets = await log.append(sent)
    stored = [Record(topic, offset, key, value) for (topic, key, value), offset in zip(sent, offsets, strict=True)]
    assert await read_all(log, Topic.JOBS) == [stored[0], stored[2], stored[3]]
    assert await read_all(log, Topic.NODES) == [stored[1]]
    assert await read_all(log, Topic.JOBS, offsets[2]) == stored[2:]
    assert await log.append([]) == []


async def test_a_topic_that_does_not_exist_reads_as_empty_until_it_is_written(log, opened):
    assert (await log.start(Topic.JOBS), await log.end(Topic.JOBS)) == (0, 0)
    reader = await log.reader(Topic.JOBS, 0)
    assert await reader.read(0) == await reader.read(0.05) == []
    waiting = asyncio.create_task(reader.read(60))
    await opened(log.address).append([job(b"first")])
    assert [record.value for record in await waiting] == [b"first"]
    await reader.close()


async def test_a_read_without_time_returns_what_is_there(log):
    await log.append([job(b"a")])
    reader = await log.reader(Topic.JOBS, 0)
    assert [record.value for record in await reader.read(0)] == [b"a"]
    await reader.close()


async def test_a_cancelled_read_loses_nothing(log):
    await log.prepare()
    reader = await log.reader(Topic.JOBS, 0)
    sent, got = [b"%d" % number for number in range(30)], []
    for number, value in enumerate(sent):
        reading = asyncio.create_task(reader.read(60))
        appending = asyncio.create_task(log.append([job(value)]))
        await asyncio.wait([reading], timeout=number / 5000)
        reading.cancel()
        await asyncio.wait([reading, appending])
        got += [] if reading.cancelled() else reading.result()
    while reader.position < await log.end(Topic.JOBS):
        got += await reader.read(1)
    assert [record.value for record in got] == sent
    await reader.close()


@pytest.mark.parametrize(("count", "size"), [(2 * READ_RECORDS + 1, 10), (12, INPUT_RECORD_BYTES)])
async def test_a_read_is_bounded_in_count_and_bytes(log, count, size):
    sent = [(b"%d" % number).ljust(size) for number in range(count)]
    await log.append([job(value) for value in sent])
    reader, got = await log.reader(Topic.JOBS, 0), []
    while len(got) < count:
        records = await reader.read(5)
        assert 0 < len(records) <= READ_RECORDS
        assert sum(len(record.value) for record in records[:-1]) < READ_BYTES
        assert reader.position == records[-1].offset + 1
        got += [record.value for record in records]
    assert got == sent
    await reader.close()


async def test_concurrent_appends_each_get_their_own_offset(log):
    offsets = await asyncio.gather(*(log.append([job(b"%d" % number)]) for number in range(100)))
    stored = {record.offset: record.value for record in await read_all(log, Topic.JOBS)}
    assert stored == {offset: b"%d" % number for number, (offset,) in enumerate(offsets)}


async def test_an_append_with_a_record_too_large_stores_nothing(log):
    with pytest.raises(TooLarge, match="1,000,001 bytes is too large for the jobs topic"):
        await log.append([job(b"small"), job(b"x" * (INPUT_RECORD_BYTES + 1))])
    await log.append([job(b"next")])
    assert await values(log, Topic.JOBS) == [b"next"]


async def test_a_commit_is_covered_by_end_as_soon_as_it_returns(log, opened):
    await log.prepare()
    writer, other, committed = await log.writer(), opened(log.address), []
    for number in range(10):
        committed.append(b"%d" % number)
        await writer.commit(step(committed[-1]))
        assert await values(other, Topic.JOURNAL) == await values(other, Topic.DECISIONS) == committed
    await writer.close()


async def test_outputs_take_the_largest_record_among_small_ones(log):
    await log.prepare()
    writer = await log.writer()
    sent = [b"before", b"x" * OUTPUT_RECORD_BYTES, b"after"]
    await writer.commit([Outgoing(Topic.DECISIONS, None, value) for value in sent])
    await writer.commit([])
    assert await values(log, Topic.DECISIONS) == sent
    await writer.close()


async def test_a_commit_with_a_record_too_large_stores_nothing(log):
    writer = await log.writer()
    with pytest.raises(TooLarge):
        await writer.commit([*step(b"1"), Outgoing(Topic.DECISIONS, None, b"x" * (OUTPUT_RECORD_BYTES + 1))])
    assert await values(log, Topic.JOURNAL) == []
    await writer.close()


async def test_a_new_writer_fences_the_one_before(log, opened, complaints):
    await log.prepare()
    old = await log.writer()
    await old.commit(step(b"1"))
    new = await opened(log.address).writer()
    with pytest.raises(Fenced):
        await old.commit(step(b"stale"))
    await new.commit(step(b"2"))
    with pytest.raises(LogError):
        await old.commit(step(b"stale"))
    assert await values(log, Topic.JOURNAL) == await values(log, Topic.DECISIONS) == [b"1", b"2"]
    await old.close()
    await new.close()
    del old
    assert complaints() == []


async def test_a_commit_that_is_cut_short_is_stored_whole_or_not_at_all(log):
    await log.prepare()
    for number in range(8):
        writer = await log.writer()
        await writer.commit(step(b"whole"))
        committing = asyncio.create_task(writer.commit(step(b"%d" % number)))
        await asyncio.wait([committing], timeout=number / 500)
        committing.cancel()
        await asyncio.wait([committing])
        await writer.close()
    await (await log.writer()).close()
    journal = await values(log, Topic.JOURNAL)
    assert journal == await values(log, Topic.DECISIONS)
    assert journal.count(b"whole") == 8


async def test_clusters_share_nothing(log, opened, cluster):
    other = opened(log.address, f"{cluster}.other")
    writers = [await log.writer(), await other.writer()]
    await writers[0].commit(step(b"ours"))
    await other.append([job(b"theirs")])
    assert (await values(log, Topic.JOBS), await values(other, Topic.JOURNAL)) == ([], [])
    for writer in writers:
        await writer.close()


async def test_an_offset_beyond_the_end_is_refused(log):
    await log.append([job(b"a")])
    reader = await log.reader(Topic.JOBS, 5)
    with pytest.raises(OutOfRange, match=rf"{log.cluster}\.jobs"):
        await reader.read(0)
    await reader.close()


async def test_preparing_again_and_at_once_keeps_what_is_there(log, opened):
    await log.append([job(b"early")])
    await asyncio.gather(*(opened(log.address).prepare() for _ in range(3)))
    await log.prepare()
    assert await values(log, Topic.JOBS) == [b"early"]
