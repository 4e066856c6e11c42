"""Inputs that have been read, and which of them the next step gets."""

from collections import deque
from collections.abc import Iterable

from moorage_log.interface import Record
from moorage_schemas.limits import INPUTS_PER_STEP, JOB_INPUTS_PER_STEP
from moorage_schemas.topics import INPUTS, Topic


class Inbox:
    def __init__(self) -> None:
        self._waiting: dict[Topic, deque[Record]] = {topic: deque() for topic in INPUTS}

    def __bool__(self) -> bool:
        return any(self._waiting.values())

    def has(self, topic: Topic) -> bool:
        return bool(self._waiting[topic])

    def is_short_of(self, topic: Topic) -> bool:
        return len(self._waiting[topic]) < 2 * INPUTS_PER_STEP

    def add(self, records: Iterable[Record]) -> None:
        for record in records:
            self._waiting[record.topic].append(record)

    def take(self) -> list[Record]:
        """Quotas go first, or a job could slip past a limit that was set before it. Nodes and jobs share the rest."""
        quotas, nodes, jobs = (self._waiting[topic] for topic in (Topic.QUOTAS, Topic.NODES, Topic.JOBS))
        taken = _pop(quotas, INPUTS_PER_STEP)
        room = INPUTS_PER_STEP - len(taken)
        taken += _pop(nodes, room - min(len(jobs), room // 2, JOB_INPUTS_PER_STEP))
        return taken + _pop(jobs, min(INPUTS_PER_STEP - len(taken), JOB_INPUTS_PER_STEP))


def _pop(records: deque[Record], most: int) -> list[Record]:
    return [records.popleft() for _ in range(min(most, len(records)))]
