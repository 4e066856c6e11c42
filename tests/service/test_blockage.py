"""On Kafka, `nodes` can be read to its end while no heartbeat gets through. No node counts as silent then."""

import asyncio
import time

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import NewTopic

from moorage_log.address import open_log
from moorage_scheduler.blockage import Blockage
from moorage_scheduler.faust_feed import FaustFeed
from moorage_schemas.topics import INPUTS
from tests.log.outside import Outsider
from tests.service.talking import until

# A dead broker stays among the replicas in sync until it has lagged for too long.
SETTINGS = "broker.session.timeout.ms=600000\nreplica.lag.time.max.ms=15000\n"


@pytest.fixture
def three_brokers(local_kafka, tmp_path):
    (settings := tmp_path / "settings").write_text(SETTINGS)
    try:
        started = local_kafka("start", "--dir", tmp_path, "--brokers", 3, "--port", 0, "--settings", settings)
        assert started.returncode == 0, started.stderr
        yield started.stdout.strip()
    finally:
        local_kafka("kill", "--dir", tmp_path)


async def test_a_stalled_replica_and_too_few_replicas_are_noticed(three_brokers, local_kafka, tmp_path, cluster, said):
    outsider, name = Outsider(three_brokers), f"{cluster}.nodes"
    topic = NewTopic(name, 1, replica_assignment=[[1, 2, 3]], config={"min.insync.replicas": "3"})
    outsider.admin.create_topics([topic])[name].result(60)
    producer = Producer(outsider.settings | {"acks": 1})

    def beat():
        producer.produce(name, b"a heartbeat")
        assert producer.flush(60) == 0

    beat()
    log = open_log(three_brokers, cluster)
    blockage = Blockage(log)
    blockage.holds = True
    watching = asyncio.create_task(blockage.watch())
    try:
        await until(lambda: not blockage.holds, "the sound topic to be seen as that", 60)
        said.clear()
        local_kafka("kill", "--dir", tmp_path, "--broker", 3)
        beat()
        for cause in "has stalled", "min.insync.replicas":
            await until(lambda cause=cause: any(cause in line["cause"] for line in said), cause, 90)
            assert blockage.holds
    finally:
        watching.cancel()
        await log.close()


async def test_the_feed_does_not_vouch_for_the_nodes_topic_while_it_is_blocked(kafka_log, monkeypatch, said):
    async def lacks_replicas(_topic):
        return is_blocked

    async def is_vouched_for(seconds):
        since = time.monotonic()
        while time.monotonic() < since + seconds:
            if ((await feed.poll(0.2)).nodes_read_at or 0) > since:
                return True
        return False

    monkeypatch.setattr(kafka_log, "lacks_replicas", lacks_replicas)
    feed, is_blocked = FaustFeed(kafka_log), False
    try:
        assert await feed.join()
        await feed.resume(dict.fromkeys(INPUTS, 0))
        assert await is_vouched_for(60)
        is_blocked = True
        await until(lambda: said, "the warning")
        assert not await is_vouched_for(2)
        is_blocked = False
        assert await is_vouched_for(60)
    finally:
        await feed.close()
