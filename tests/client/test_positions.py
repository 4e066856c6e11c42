"""Finding one's place in a long topic of decisions, which the tests write themselves."""

import asyncio

import orjson
import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import AdminClient

from moorage import AsyncClient, HistoryCut, Submission, UnknownJob
from moorage_log.interface import Outgoing
from moorage_schemas.topics import Topic

LAST = 20_000


def decision(seq, **fields):
    header = {"type": "running", "v": 1, "seq": seq, "step": seq, "time": 0, "reason": "tasks_started", "attempt": 1}
    return Outgoing(Topic.DECISIONS, None, orjson.dumps(header | {"job": f"job-{seq % 1000}", "uid": seq} | fields))


async def write(client, decisions, per_commit):
    """On Kafka each commit leaves a gap in the offsets."""
    writer = await client.log.writer()
    for first in range(0, len(decisions), per_commit):
        await writer.commit(decisions[first : first + per_commit])
    await writer.close()


async def first_seq(decisions):
    try:
        return (await anext(decisions)).seq
    finally:
        await decisions.aclose()


async def test_a_seq_is_found_without_reading_all_that_comes_before(log_address, cluster):
    async with AsyncClient(log_address, cluster) as client:
        await write(client, [decision(seq) for seq in range(1, LAST + 1)], per_commit=333)
        for seq in 1, 2, 333, 334, 9_999, 15_000, LAST:
            assert await first_seq(client.decisions(seq)) == seq
        assert [each.seq async for each in client.decisions(17_500, job="job-7")] == [18_007, 19_007]
        assert [each async for each in client.decisions(LAST + 1)] == []

        open_reader, offsets = client.log.reader, []

        async def noted(topic, offset):
            offsets.append(offset)
            return await open_reader(topic, offset)

        client.log.reader = noted
        await first_seq(client.decisions(19_000))
        assert offsets[-1] > 18_000
        assert len(offsets) < 10


async def test_a_seq_that_is_still_to_come_is_waited_for(log_address, cluster):
    async with AsyncClient(log_address, cluster) as client:
        await write(client, [decision(1)], 1)
        coming = asyncio.create_task(first_seq(client.decisions(4, follow=True)))
        await write(client, [decision(seq) for seq in range(2, 7)], 1)
        assert await coming == 4


async def test_a_finish_is_found_far_back_and_even_behind_an_answer_of_its_step(log_address, cluster):
    early = [decision(1, type="finish", job="old", uid=1, outcome="cancelled")]
    early += [decision(seq, step=1) for seq in range(2, 3000)]
    early += [decision(3000, step=1, type="accept", id="x", job="old", uid=1)]
    async with AsyncClient(log_address, cluster) as client:
        await write(client, early + [decision(seq) for seq in range(3001, 3500)], 3000)
        assert (await client.wait("old", 30)).outcome == "cancelled"


async def test_a_type_that_this_release_does_not_know_passes(tmp_path):
    async with AsyncClient(tmp_path / "log.sqlite", "moorage") as client:
        await write(client, [decision(1, type="teleport", to="mars")], 1)
        assert [(each.type, each.to) async for each in client.decisions()] == [("teleport", "mars")]


async def test_what_retention_has_cut_is_an_error_and_never_a_silent_gap(kafka_address, cluster):
    async with AsyncClient(kafka_address, cluster) as client:
        await write(client, [decision(seq) for seq in range(1, 101)], 100)
        admin = AdminClient({"bootstrap.servers": kafka_address.removeprefix("kafka://")})
        for deletion in admin.delete_records([TopicPartition(f"{cluster}.decisions", 0, 50)]).values():
            deletion.result(30)
        assert await first_seq(client.decisions()) == await first_seq(client.decisions(51)) == 51
        with pytest.raises(HistoryCut, match=r"decision 50 is gone.* begins at 51"):
            await first_seq(client.decisions(50))
        with pytest.raises(HistoryCut):
            await client.wait(Submission("job-7", 7), 30)
        with pytest.raises(UnknownJob, match="that retention has kept"):
            await client.wait("job-7", 30)
