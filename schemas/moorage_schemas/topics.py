"""The topics of a cluster. Each has one partition, and is named `<cluster>.<topic>` on a broker."""

from enum import StrEnum


class Topic(StrEnum):
    JOBS = "jobs"
    NODES = "nodes"
    QUOTAS = "quotas"
    JOURNAL = "journal"
    DECISIONS = "decisions"
    SNAPSHOTS = "snapshots"


INPUTS = (Topic.QUOTAS, Topic.NODES, Topic.JOBS)
OUTPUTS = (Topic.JOURNAL, Topic.DECISIONS, Topic.SNAPSHOTS)

_BY_SUBJECT = {
    "job": Topic.JOBS,
    "node": Topic.NODES,
    # Reports share a topic with `node.removed`, so that a node's last report is never overtaken by its removal.
    "tasks": Topic.NODES,
    "queue": Topic.QUOTAS,
    "policy": Topic.QUOTAS,
}


def topic_of(event_type: object) -> Topic:
    """The topic for an event's `type`. One that belongs nowhere goes to `jobs`, where it is rejected."""
    return _BY_SUBJECT.get(str(event_type).partition(".")[0], Topic.JOBS)
