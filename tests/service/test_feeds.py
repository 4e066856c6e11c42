"""What the step loop is promised by both feeds, and each way in which we bend Faust to keep that promise."""

import asyncio
import threading
import time

import psutil
import pytest
from aiokafka import AIOKafkaConsumer
from aiokafka import TopicPartition as Partition
from confluent_kafka import Consumer, Producer, TopicPartition

from moorage_log.interface import LogError, Outgoing
from moorage_log.sqlite.log import SqliteLog
from moorage_scheduler.chunks import Cutter, Run
from moorage_scheduler.faust_feed import FaustFeed
from moorage_scheduler.feed import Deposed
from moorage_scheduler.plain_feed import PlainFeed
from moorage_schemas.limits import INPUTS_PER_STEP
from moorage_schemas.topics import INPUTS, Topic

pytestmark = pytest.mark.timeout(90)


@pytest.fixture
async def new_feed():
    feeds = []

    def make(log):
        feeds.append(PlainFeed(log) if isinstance(log, SqliteLog) else FaustFeed(log))
        return feeds[-1]

    yield make
    for feed in feeds:
        await feed.close()


async def lead(feed, **offsets):
    assert await feed.join()
    await feed.resume({topic: offsets.get(topic, 0) for topic in INPUTS})
    return feed


async def send(log, topic, numbers, size=0):
    values = [(b"%d" % number).ljust(size) for number in numbers]
    await log.append([Outgoing(topic, None, value) for value in values])
    return values


async def take(feed, count):
    values = []
    while len(values) < count:
        values += [record.value for record in (await feed.poll(1)).records]
    return values


async def quiet_batch(feed, since):
    """The first batch that has seen the end of the nodes topic after that time. No record may come before it."""
    while True:
        batch = await feed.poll(0.2)
        assert batch.records == []
        if batch.nodes_read_at is not None and batch.nodes_read_at > since:
            return batch


async def test_a_backlog_comes_whole_in_bounded_steps_and_starves_no_topic(log, new_feed):
    await log.prepare()
    sent = {
        Topic.JOBS: (await send(log, Topic.JOBS, range(30_000), size=200))[7:],
        Topic.NODES: await send(log, Topic.NODES, range(2500)),
        Topic.QUOTAS: await send(log, Topic.QUOTAS, range(3)),
    }
    feed, got = await lead(new_feed(log), jobs=7), {topic: [] for topic in INPUTS}
    while len(got[Topic.JOBS]) < len(sent[Topic.JOBS]):
        batch = await feed.poll(1)
        assert len(batch.records) <= INPUTS_PER_STEP
        for record in batch.records:
            assert record.topic is Topic.QUOTAS or len(got[Topic.QUOTAS]) == 3
            got[record.topic].append(record.value)
        assert batch.nodes_read_at is None or len(got[Topic.NODES]) >= 2500
        if len(got[Topic.JOBS]) > 5000 and len(sent[Topic.NODES]) == 2500:
            sent[Topic.NODES] += await send(log, Topic.NODES, [-1])
        await asyncio.sleep(0.02)  # as a step would
    assert got == sent
    await quiet_batch(feed, time.monotonic())


async def test_what_comes_in_several_parts_during_a_step_is_fetched_for_the_next(kafka_log, new_feed):
    sent = await send(kafka_log, Topic.JOBS, [0])
    feed = await lead(new_feed(kafka_log))
    assert await take(feed, 1) == sent
    producer = Producer({"bootstrap.servers": kafka_log.address.removeprefix("kafka://")})
    for number in range(6):
        producer.produce(kafka_log.names[Topic.JOBS], b"%d" % number, partition=0)
        producer.flush()
        time.sleep(0.2)  # noqa: ASYNC251 - A step holds the loop.
    assert [record.value for record in (await feed.poll(10)).records][:3] == [b"0", b"1", b"2"]


async def test_a_cut_that_ends_after_closing_reads_no_further(kafka_log):
    await send(kafka_log, Topic.JOBS, [1])
    async with AIOKafkaConsumer(bootstrap_servers=kafka_log.address.removeprefix("kafka://")) as consumer:
        consumer.assign([Partition(kafka_log.names[topic], 0) for topic in INPUTS])
        cutter = Cutter(consumer, kafka_log.names, Run(dict.fromkeys(INPUTS, 0)))
        await cutter.close()
        while not (await cutter.cut()).batch.records:
            pass
        assert not [task for task in asyncio.all_tasks() if task.get_coro().__name__ == "_read_ahead"]


async def test_a_second_scheduler_waits_its_turn_and_the_first_misses_nothing(log, new_feed):
    await log.prepare()
    first, second = await lead(new_feed(log)), new_feed(log)
    joining, count = asyncio.create_task(second.join()), 0
    while not joining.done() or count < 3:
        sent = await send(log, Topic.JOBS, [count])
        assert await take(first, 1) == sent
        count += 1
    assert await joining is False
    sent = await send(log, Topic.JOBS, [count])
    assert await take(first, 1) == sent
    await first.close()
    await second.elected()
    await second.resume({Topic.JOBS: count, Topic.NODES: 0, Topic.QUOTAS: 0})
    assert await take(second, 1) == sent


async def test_faust_binds_no_port_makes_no_folder_and_leaves_nothing_running(
    kafka_log, new_feed, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BROKER_URL", "kafka://127.0.0.1:1")
    sent = await send(kafka_log, Topic.JOBS, [1])

    def listening():
        return {each.laddr for each in psutil.Process().net_connections() if each.status == psutil.CONN_LISTEN}

    ports, threads, tasks = listening(), set(threading.enumerate()), asyncio.all_tasks()
    feed = await lead(new_feed(kafka_log))
    assert await take(feed, 1) == sent
    assert listening() <= ports
    await feed.close()
    assert list(tmp_path.iterdir()) == []
    for thread in set(threading.enumerate()) - threads:
        if not thread.name.startswith("asyncio"):
            thread.join(10)
            assert not thread.is_alive()
    if left := asyncio.all_tasks() - tasks:
        assert (await asyncio.wait(left, timeout=5))[1] == set()


async def test_aborted_inputs_are_not_fed_and_an_open_transaction_is_not_the_end(kafka_log, new_feed, outsider):
    name = kafka_log.names[Topic.NODES]
    transaction = outsider.begin(name, [b"aborted"], kafka_log.cluster)
    hidden = await send(kafka_log, Topic.NODES, [1])
    feed = await lead(new_feed(kafka_log))
    for number in range(3):
        await send(kafka_log, Topic.JOBS, [number])
        while not (batch := await feed.poll(1)).records:
            assert batch.nodes_read_at is None
        assert ([record.topic for record in batch.records], batch.nodes_read_at) == ([Topic.JOBS], None)
    transaction.abort_transaction(30)
    assert await take(feed, 1) == hidden
    await quiet_batch(feed, time.monotonic())


async def test_offsets_that_somebody_gave_the_group_are_ignored(kafka_log, new_feed, outsider):
    sent = await send(kafka_log, Topic.JOBS, range(10))
    consumer = Consumer(outsider.settings | {"group.id": kafka_log.scheduler_id})
    consumer.commit(offsets=[TopicPartition(kafka_log.names[Topic.JOBS], 0, 8)], asynchronous=False)
    consumer.close()
    feed = await lead(new_feed(kafka_log), jobs=2)
    assert await take(feed, 8) == sent[2:]
    await feed._app.consumer.perform_seek()  # as Faust does after each rebalance
    await quiet_batch(feed, time.monotonic())


async def test_a_chunk_that_faust_drops_is_read_again(kafka_log, new_feed):
    sent = await send(kafka_log, Topic.JOBS, range(7000))
    feed, full = new_feed(kafka_log), []
    deliver = feed.deliver

    def drop_some(chunk):
        full.extend([chunk] if chunk.batch.records else [])
        if not chunk.batch.records or len(full) not in (1, 3, 8):
            deliver(chunk)

    feed.deliver = drop_some
    assert await take(await lead(feed), 7000) == sent
    assert len(full) > 8
    await quiet_batch(feed, time.monotonic())


async def test_a_chunk_can_be_passed_on_after_a_rebalance_took_its_partition(kafka_log, new_feed):
    feed = new_feed(kafka_log)
    assert await feed.join()
    assert feed._app.consumer.highwater(TopicPartition("taken away", 0)) > 0


async def test_a_partition_that_is_twice_found_without_an_offset_is_still_read(kafka_log, new_feed):
    feed, sent = new_feed(kafka_log), await send(kafka_log, Topic.JOBS, range(3))
    assert await feed.join()
    thread = feed._app.consumer._thread

    async def look_for_offsets():  # as the fetcher does again when a partition's leader has moved
        assignment = thread._consumer._subscription.subscription.assignment
        await thread._consumer._fetcher._update_fetch_positions(assignment, 1, list(assignment.tps))

    for _ in range(2):
        await thread.call_thread(look_for_offsets)
    await feed.resume(dict.fromkeys(INPUTS, 0))
    assert await take(feed, 3) == sent


async def test_a_rebalance_during_a_stop_does_not_keep_the_scheduler_in_the_group(kafka_log, new_feed, outsider):
    feed = await lead(new_feed(kafka_log))
    feed._app._on_rebalance_when_stopped()
    await feed.close()
    (group,) = outsider.admin.describe_consumer_groups([kafka_log.scheduler_id]).values()
    assert group.result(30).members == []


async def test_an_offset_that_is_gone_ends_the_term_instead_of_being_skipped(kafka_log, new_feed, outsider):
    await send(kafka_log, Topic.JOBS, range(3))
    outsider.cut(kafka_log.names[Topic.JOBS], 2)
    feed = await lead(new_feed(kafka_log))
    with pytest.raises(Deposed, match="no longer has the offset"):
        await take(feed, 1)


async def test_nobody_leads_without_one_of_the_inputs(kafka_log, new_feed, outsider):
    name = kafka_log.names[Topic.QUOTAS]
    outsider.delete(name)
    with pytest.raises(LogError, match=f"cannot read {name}"):
        await new_feed(kafka_log).join()
    assert name not in outsider.topics(kafka_log.cluster)


async def test_a_crash_of_the_app_ends_the_term(kafka_log, new_feed):
    feed = await lead(new_feed(kafka_log))
    await feed._app.consumer.crash(RuntimeError("planted"))
    with pytest.raises(Deposed, match="planted"):
        await take(feed, 1)
