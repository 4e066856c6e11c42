from collections import Counter

import pytest

from moorage_log.interface import Record
from moorage_scheduler.inbox import Inbox
from moorage_schemas.topics import Topic


def filled(**counts):
    inbox = Inbox()
    for topic, count in counts.items():
        inbox.add(Record(Topic(topic), offset, None, b"") for offset in range(count))
    return inbox


@pytest.mark.parametrize(
    ("waiting", "taken"),
    [
        ({"jobs": 5000}, {"jobs": 600}),
        ({"nodes": 5000}, {"nodes": 2000}),
        ({"jobs": 5000, "nodes": 3}, {"jobs": 600, "nodes": 3}),
        ({"jobs": 5000, "nodes": 5000}, {"jobs": 600, "nodes": 1400}),
        ({"jobs": 3, "nodes": 5000}, {"jobs": 3, "nodes": 1997}),
        ({"jobs": 5000, "nodes": 5000, "quotas": 1000}, {"jobs": 500, "nodes": 500, "quotas": 1000}),
        ({"jobs": 1, "quotas": 2001}, {"quotas": 2000}),
    ],
)
def test_a_step_is_shared_out_between_the_topics(waiting, taken):
    assert Counter(record.topic for record in filled(**waiting).take()) == taken


def test_a_step_has_quotas_then_nodes_then_jobs_each_in_order():
    inbox = filled(jobs=2, nodes=1, quotas=1)
    assert [record[:2] for record in inbox.take()] == [("quotas", 0), ("nodes", 0), ("jobs", 0), ("jobs", 1)]
    assert not inbox
