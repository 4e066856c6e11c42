"""What only a broker can get wrong."""

import asyncio
import os
import signal
import socket
import subprocess
import sys

import pytest

from moorage_log.interface import Fenced, Outgoing, OutOfRange, TooLarge, Unreachable, Unsafe
from moorage_schemas import limits
from moorage_schemas.topics import Topic
from tests.log.outside import Outsider
from tests.log.reading import values
from tests.waiting import wait_until

SAFE_JOURNAL = {"retention.ms": "-1", "max.message.bytes": str(limits.RECORD_BYTES)}


@pytest.fixture
def log(opened, kafka_address):
    return opened(kafka_address)


@pytest.fixture
def outsider(kafka_address):
    return Outsider(kafka_address)


async def test_the_journal_is_created_to_keep_everything(log, outsider, cluster):
    await log.prepare()
    assert outsider.topics(cluster) == {f"{cluster}.{topic}" for topic in Topic}
    wanted = {"retention.ms": "-1", "retention.bytes": "-1", "cleanup.policy": "delete", "max.message.bytes": "8388608"}
    assert wanted.items() <= outsider.settings_of(f"{cluster}.journal").items()


@pytest.mark.parametrize(
    ("topic", "setting", "value", "fix"),
    [
        ("journal", "retention.ms", "86400000", "-1"),
        ("journal", "retention.bytes", "1000000000", "-1"),
        ("journal", "cleanup.policy", "compact", "delete"),
        ("journal", "unclean.leader.election.enable", "true", "false"),
        ("journal", "max.message.bytes", "1000000", "8388608"),
        ("decisions", "cleanup.policy", "compact,delete", "delete"),
        ("decisions", "max.message.bytes", "2000000", "8388608"),
        ("jobs", "cleanup.policy", "compact", "delete"),
        ("nodes", "max.message.bytes", "1000", "1001024"),
    ],
)
async def test_an_unsafe_setting_is_refused_with_its_fix(log, outsider, cluster, topic, setting, value, fix):
    name = f"{cluster}.{topic}"
    outsider.create(name, settings=SAFE_JOURNAL | {setting: value})
    with pytest.raises(Unsafe, match=f"{name} has {setting}={value}, .*; set {setting}={fix} on it$"):
        await log.prepare()
    assert outsider.topics(cluster) == {name}


async def test_a_topic_with_two_partitions_is_refused(log, outsider, cluster):
    outsider.create(f"{cluster}.quotas", partitions=2)
    with pytest.raises(Unsafe, match=f"{cluster}.quotas has 2 partitions"):
        await log.prepare()
    assert outsider.topics(cluster) == {f"{cluster}.quotas"}


async def test_a_journal_with_the_brokers_default_retention_is_refused(log, outsider, cluster):
    outsider.create(f"{cluster}.journal")
    with pytest.raises(Unsafe, match=r"retention\.ms=604800000"):
        await log.prepare()


async def test_a_journal_whose_start_was_cut_is_refused(log, outsider, cluster):
    await log.prepare()
    outsider.produce(f"{cluster}.journal", [b"1", b"2"])
    outsider.cut(f"{cluster}.journal", 1)
    with pytest.raises(Unsafe, match="has lost its records below offset 1"):
        await log.prepare()


async def test_topics_that_outside_clients_created_with_defaults_are_adopted(log, outsider, cluster):
    outsider.produce(f"{cluster}.jobs", [b"early", None])
    outsider.create(f"{cluster}.decisions", settings={"retention.ms": "3600000"})
    await log.prepare()
    wanted = {"max.message.bytes": "8388608", "retention.ms": "3600000"}
    wait_until(lambda: wanted.items() <= outsider.settings_of(f"{cluster}.decisions").items(), "the new limit")
    assert await values(log, Topic.JOBS) == [b"early", b""]


async def test_reading_creates_no_topic_and_appending_only_its_own(log, outsider, cluster):
    for topic in Topic:
        reader = await log.reader(topic, await log.end(topic))
        assert await reader.read(0) == []
        await reader.close()
    await log.append([Outgoing(Topic.JOBS, None, b"a")])
    assert outsider.topics(cluster) == {f"{cluster}.jobs"}
    assert outsider.settings_of(f"{cluster}.jobs")["max.message.bytes"] == "1001024"


async def test_a_writer_does_not_make_the_broker_create_a_deleted_journal(log, outsider, cluster):
    writer = await log.writer()
    outsider.delete(f"{cluster}.journal")
    with pytest.raises(Unreachable):
        await writer.commit([Outgoing(Topic.JOURNAL, None, b"1")])
    await writer.close()
    assert f"{cluster}.journal" not in outsider.topics(cluster)


async def test_a_record_that_the_broker_refuses_does_not_stop_the_next(log, outsider, cluster):
    outsider.create(f"{cluster}.jobs", settings={"max.message.bytes": "1000"})
    with pytest.raises(TooLarge, match=rf"{cluster}\.jobs.*max\.message\.bytes"):
        await log.append([Outgoing(Topic.JOBS, None, b"x" * 2000)])
    await log.append([Outgoing(Topic.JOBS, None, b"next")])
    assert await values(log, Topic.JOBS) == [b"next"]


async def test_a_step_of_which_the_broker_refuses_a_part_is_not_committed(log, outsider, cluster):
    outsider.create(f"{cluster}.decisions", settings={"max.message.bytes": "1000"})
    writer = await log.writer()
    with pytest.raises(TooLarge):
        await writer.commit([Outgoing(Topic.JOURNAL, None, b"1"), Outgoing(Topic.DECISIONS, None, b"x" * 2000)])
    await writer.close()
    await (await log.writer()).close()
    assert await values(log, Topic.JOURNAL) == []


async def test_fencing_that_is_learnt_between_two_sends_is_reported_as_fencing(log):
    writer = await log.writer()
    await (await log.writer()).close()
    producer = writer._producer
    send_batch = producer.send_batch

    async def send_and_be_refused(*arguments, **options):
        stored = await send_batch(*arguments, **options)
        await asyncio.wait([producer._sender.sender_task])
        return stored

    producer.send_batch = send_and_be_refused
    with pytest.raises(Fenced):
        await writer.commit([Outgoing(topic, None, b"1") for topic in (Topic.JOURNAL, Topic.DECISIONS)])
    await writer.close()


async def test_open_and_aborted_transactions_are_not_read(log, outsider, cluster):
    await log.append([Outgoing(Topic.JOBS, None, b"before")])
    transaction = outsider.begin(f"{cluster}.jobs", [b"aborted"], cluster)
    assert await log.end(Topic.JOBS) == 1
    transaction.abort_transaction(30)
    await log.append([Outgoing(Topic.JOBS, None, b"after")])
    assert await values(log, Topic.JOBS) == [b"before", b"after"]


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
async def test_compressed_records_are_read(log, outsider, cluster, codec):
    await log.append([Outgoing(Topic.JOBS, None, b"plain")])
    outsider.produce(f"{cluster}.jobs", [b"a" * 5000], **{"compression.type": codec})
    assert await values(log, Topic.JOBS) == [b"plain", b"a" * 5000]


async def test_a_reader_does_not_skip_what_retention_has_cut(log, outsider, cluster):
    await log.append([Outgoing(Topic.JOBS, None, value) for value in (b"a", b"b")])
    outsider.cut(f"{cluster}.jobs", 1)
    assert await log.start(Topic.JOBS) == 1
    with pytest.raises(OutOfRange, match="offset 0 is not in"):
        await values(log, Topic.JOBS)


async def test_one_broker_that_answers_is_enough(opened, kafka_address):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        log = opened(kafka_address.replace("//", f"//127.0.0.1:{silent.getsockname()[1]},"))
        await log.append([Outgoing(Topic.JOBS, None, b"a")])
        assert await values(log, Topic.JOBS) == [b"a"]


EVERY_CALL = """
import asyncio, logging, sys
from moorage_log.address import open_log
from moorage_log.interface import Outgoing
from moorage_schemas.topics import Topic

async def main():
    log = open_log(sys.argv[1], "nobody")
    calls = [log.prepare(), log.append([Outgoing(Topic.JOBS, None, b"")]), log.start(Topic.JOBS), log.end(Topic.JOBS),
             log.reader(Topic.JOBS, 0), log.writer()]
    for error in await asyncio.gather(*calls, return_exceptions=True):
        print(type(error).__name__, error)
    await log.close()

logging.basicConfig()
asyncio.run(main())
"""


@pytest.mark.parametrize("listens", [False, True], ids=["refused", "silent"])
def test_without_a_broker_every_call_says_so_and_nothing_else_is_printed(listens):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if listens:
            server.listen()
        address = f"kafka://127.0.0.1:{server.getsockname()[1]}"
        done = subprocess.run([sys.executable, "-c", EVERY_CALL, address], capture_output=True, text=True, timeout=30)
    assert done.stderr == ""
    said = [line.partition(" (")[0] for line in done.stdout.splitlines()]
    assert said == [f"Unreachable no broker answers at {address}"] * 6


async def test_calls_fail_while_the_broker_is_gone_and_work_when_it_is_back(local_kafka, opened, tmp_path, complaints):
    address = local_kafka("start", "--dir", tmp_path, "--port", 0).stdout.strip()
    try:
        log, record = opened(address), Outgoing(Topic.JOBS, None, b"a")
        await log.append([record])
        writer, reader = await log.writer(), await log.reader(Topic.JOBS, 1)
        await writer.commit([Outgoing(Topic.JOURNAL, None, b"1")])
        os.kill(int((tmp_path / "broker.pid").read_text()), signal.SIGKILL)
        calls = [log.append([record] * 3), writer.commit([Outgoing(Topic.JOURNAL, None, b"2")]), reader.read(60)]
        async with asyncio.timeout(30):
            failures = await asyncio.gather(*calls, log.end(Topic.JOBS), return_exceptions=True)
            await writer.close()
        assert [type(failure) for failure in failures] == [Unreachable] * 4
        del writer, failures, calls
        assert local_kafka("start", "--dir", tmp_path, "--port", address.rpartition(":")[2]).returncode == 0
        await log.append([record._replace(value=b"b")])
        assert [record.value for record in await reader.read(30)] == [b"b"]
        await reader.close()
        assert complaints() == []
    finally:
        local_kafka("stop", "--dir", tmp_path)
