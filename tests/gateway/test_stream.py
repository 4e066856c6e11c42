import asyncio
import random
from itertools import islice

from moorage_gateway import tail
from moorage_log.address import open_log
from moorage_log.interface import Outgoing
from moorage_schemas.topics import Topic
from tests.gateway.serving import events_in
from tests.gateway.test_writes import answered, job


def submit(gateway, name):
    return answered(gateway.http("alice").post("/v1/jobs", json=job(name)))["seq"]


def test_a_stream_passes_from_old_decisions_to_new_ones_without_a_gap(gateway):
    submit(gateway, "s-old")
    with gateway.http("root", "admin").stream("GET", "/v1/decisions?from=1") as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        last = submit(gateway, "s-new")
        events = list(islice(events_in(stream), last))
    assert [event["id"] for event in events] == [str(seq) for seq in range(1, last + 1)]
    in_the_log = [decision.model_dump(mode="json", exclude_unset=True) for decision in gateway.site.decisions()]
    assert [event["data"] for event in events] == in_the_log[:last]


def test_it_resumes_after_the_last_event_id_whatever_from_says(gateway):
    first, second = submit(gateway, "s-1"), submit(gateway, "s-2")
    with gateway.http().stream("GET", "/v1/decisions?from=1", headers={"Last-Event-ID": str(first)}) as stream:
        assert [int(event["id"]) for event in islice(events_in(stream), second - first)] == [
            *range(first + 1, second + 1)
        ]


def test_without_a_seq_it_begins_now_and_can_be_narrowed_to_a_job(gateway):
    before = submit(gateway, "s-mine")
    with gateway.http().stream("GET", "/v1/decisions?job=s-mine") as stream:
        submit(gateway, "s-other")
        answered(gateway.http("alice").delete("/v1/jobs/s-mine"))
        decisions = [event["data"] for event in islice(events_in(stream), 2)]
    assert [(each["job"], each["type"]) for each in decisions] == [("s-mine", "accept"), ("s-mine", "finish")]
    assert decisions[0]["seq"] > before


def test_a_stream_that_breaks_before_its_first_decision_knows_where_it_was(gateway):
    last = submit(gateway, "s-last")
    with gateway.http().stream("GET", "/v1/decisions") as stream:
        assert int(next(stream.iter_lines()).removeprefix("id: ")) >= last


async def test_readers_of_any_speed_get_every_record_once_from_the_shared_tail(tmp_path, monkeypatch):
    monkeypatch.setattr(tail, "_KEPT_BYTES", 300)
    monkeypatch.setattr(tail, "_READ_BYTES", 50)
    log, chance = tail.TailedLog(open_log(str(tmp_path / "log.sqlite"), "c")), random.Random(1)
    writer, written, following = await log.writer(), [], None
    readers = {await log.reader(Topic.DECISIONS, 0): ([], pace) for pace in (1, 0.6, 0.1, 0.02)}
    for turn in range(300):
        if turn % 100 == 10:
            following = asyncio.create_task(log.follow())
        elif turn % 100 == 90:  # as in an outage
            following.cancel()
        values = [b"%10d" % (len(written) + number) for number in range(chance.randint(1, 9))]
        await writer.commit([Outgoing(Topic.DECISIONS, None, value) for value in values])
        written += values
        for reader, (read, pace) in readers.items():
            while chance.random() < pace and len(read) < len(written):
                read += [record.value for record in await reader.read(5)]
        assert sum(len(record.value) for record in log._records) <= 300 + 2 * 90
    for reader, (read, _) in readers.items():
        while len(read) < len(written):
            read += [record.value for record in await reader.read(5)]
        assert read == written
        await reader.close()
    await log.close()
