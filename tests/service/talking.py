"""Events in and decisions out, as plain JSON on the log."""

import asyncio
import json
import time

from moorage_log.interface import Outgoing
from moorage_schemas.topics import Topic, topic_of


def node(name, **fields):
    return {"type": "node.set", "id": f"set {name}", "node": name, "resources": {"cpu": 1_000_000}} | fields


def job(name, **fields):
    return {"type": "job.submitted", "id": name, "job": name, "resources": {"cpu": 1}} | fields


async def send(log, *events):
    return await log.append([Outgoing(topic_of(event["type"]), None, json.dumps(event).encode()) for event in events])


async def decisions_until(log, condition, timeout=60):
    """All decisions from the first, read until they meet the condition."""
    reader, decisions = await log.reader(Topic.DECISIONS, 0), []
    deadline = time.monotonic() + timeout
    try:
        while not condition(decisions):
            assert time.monotonic() < deadline, f"waited in vain, after {len(decisions)} decisions: {decisions[-3:]}"
            decisions += [json.loads(record.value) for record in await reader.read(1)]
    finally:
        await reader.close()
    return decisions


async def answered(log, *ids):
    return await decisions_until(log, lambda decisions: set(ids) <= {decision.get("id") for decision in decisions})


def of_type(decisions, kind, field):
    return [decision[field] for decision in decisions if decision["type"] == kind]


def assert_whole(decisions):
    assert [decision["seq"] for decision in decisions] == list(range(1, len(decisions) + 1))


async def until(condition, what, timeout=30):
    """As `wait_until`, for a test whose scheduler runs in its own event loop."""
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"waited {timeout} s in vain for {what}"
        await asyncio.sleep(0.02)
