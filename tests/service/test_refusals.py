"""Bad records get a `reject`, and a log that cannot be used gets a line or two."""

import json
import socket
from types import SimpleNamespace

import pytest

from moorage_log.interface import Outgoing
from moorage_schemas import limits
from moorage_schemas.topics import Topic
from tests.service.talking import answered, assert_whole, job, node, of_type, send


def bad_job(**fields):
    return json.dumps(job("bad", id=None) | fields).encode()


BAD_RECORDS = [
    (b"submit my job, please", "not JSON"),
    (b'{"type": "job.submitted", "job": "caf\xe9"}', "not UTF-8"),
    (b"", "empty"),
    (b"null", "must be a JSON object"),
    (bad_job(type="job.submited"), 'unknown type "job.submited"'),
    (bad_job(prority=1), 'unknown field "prority"'),
    (bad_job(resources={"cpu": -1}), "negative"),
    (bad_job(resources={"cpu": 10**40}), "too large"),
    (bad_job(resources={"cpu": float("nan")}), "NaN"),
    (b'{"type": "job.submitted", "job": "bad", "run": ' + b"[" * 50_000 + b"]" * 50_000 + b"}", "nested too deeply"),
    (bad_job(run={"command": ["x" * limits.EVENT_BYTES]}), "too large"),
    (json.dumps(node("elsewhere")).encode(), 'belongs on the topic "nodes"'),
]


async def test_each_bad_record_is_rejected_with_its_cause_and_the_next_event_is_served(log, commands):
    scheduler = commands.start(log, "scheduler")
    await send(log, node("n"))
    for number, (record, cause) in enumerate(BAD_RECORDS):
        (offset,) = await log.append([Outgoing(Topic.JOBS, None, record)])
        await send(log, job(f"good-{number}"))
        decisions = await answered(log, f"good-{number}")
        *earlier, reject = (decision for decision in decisions if decision["type"] == "reject")
        assert (len(earlier), reject["source"]["offset"]) == (number, offset)
        assert cause in reject["message"]
    assert_whole(decisions)
    assert scheduler.events() == ["leading"]
    commands.verify(log)


async def test_records_that_only_another_client_can_send_are_rejected_too(kafka_log, outsider, commands):
    commands.start(kafka_log, "scheduler")
    # A record without a value, and one that passes the topic's limit only because it is compressed.
    records = [None, b" " * 20_000_000]
    outsider.produce(kafka_log.names[Topic.JOBS], records, **{"compression.type": "zstd", "message.max.bytes": 2**25})
    await send(kafka_log, job("good"))
    empty, large = of_type(await answered(kafka_log, "good"), "reject", "message")
    assert "empty" in empty
    assert "too large" in large


@pytest.mark.parametrize(
    ("topic", "partitions", "cause"), [("jobs", 2, "has 2 partitions"), ("journal", 1, "set retention.ms=-1")]
)
def test_the_scheduler_refuses_an_unsafe_topic(kafka_address, cluster, outsider, commands, topic, partitions, cause):
    outsider.create(f"{cluster}.{topic}", partitions)
    refused = commands.run(SimpleNamespace(address=kafka_address, cluster=cluster), "scheduler")
    assert refused.returncode == 1
    (line,) = refused.stderr.splitlines()
    assert f"{cluster}.{topic}" in line
    assert cause in line


@pytest.mark.parametrize(
    ("command", "listens"),
    [
        ("scheduler", False),
        ("scheduler", True),
        ("up", False),
        ("executor process", False),
        ("submit -- true", False),
        ("decisions", False),
        ("replay verify", False),
    ],
)
def test_a_command_says_that_there_is_no_broker(commands, cluster, command, listens):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if listens:
            server.listen()
        address = f"kafka://127.0.0.1:{server.getsockname()[1]}"
        refused = commands.run(SimpleNamespace(address=address, cluster=cluster), *command.split())
    assert refused.returncode == 3
    (line,) = refused.stderr.splitlines()
    assert f"no broker answers at {address}" in line
