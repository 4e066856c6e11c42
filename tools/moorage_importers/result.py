"""The events that an import makes, and what it has to say."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from moorage_importers.fields import Amounts, Fields, Place
from moorage_schemas import limits
from moorage_schemas.parsing import InvalidEvent, parse_event
from moorage_schemas.values import Number, shown, written

NEVER_EVICTED = 10 * 365 * 86400  # as a min_runtime


class Imported(NamedTuple):
    place: Place
    record: bytes


class Result:
    def __init__(self) -> None:
        self.notes: dict[str, None] = {}
        self._policies: list[Imported] = []
        self._queues: dict[str, tuple[Fields, str | None, Imported]] = {}
        self._jobs: list[Imported] = []

    def note(self, about: Fields, text: str) -> None:
        self.notes[f"{about.place.file}:{about.place.line}: {about.subject}: {text}"] = None

    def policy(self, source: Fields, **settings: Any) -> None:
        self._policies.append(_event(source, "policy.set", settings))

    def queue(self, source: Fields, name: str, parent: str | None, **settings: Any) -> None:
        if name in self._queues:
            other = self._queues[name][0]
            source.refuse(f"{other.subject} at {other.place.file}:{other.place.line} is the queue {shown(name)} too")
        for key in "quota", "limit", "keep", "user_limit":
            settings[key] = as_written(settings.get(key, {}))
        self._queues[name] = source, parent, _event(source, "queue.set", {"queue": name, "parent": parent} | settings)

    def job(self, source: Fields, **fields: Any) -> None:
        self._jobs.append(_event(source, "job.submitted", fields))

    def events(self) -> list[Imported]:
        """Each queue comes after its parent, and before the jobs."""
        return [*self._policies, *self._parents_first(), *self._jobs]

    def _parents_first(self) -> Iterator[Imported]:
        for name in sorted(self._queues, key=self._depth):
            yield self._queues[name][2]

    def _depth(self, name: str) -> int:
        source, parent, _ = self._queues[name]
        depth = 1
        while parent is not None and parent in self._queues:
            parent, depth = self._queues[parent][1], depth + 1
            if depth > limits.QUEUE_DEPTH:
                source.refuse(f"its parents form a circle, or more than {limits.QUEUE_DEPTH} levels")
        return depth


def as_written(amounts: Amounts) -> dict[str, Number]:
    return {name: written(amount) for name, amount in amounts.items()}


def given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None and value not in ({}, [])}


def _event(source: Fields, kind: str, fields: dict[str, Any]) -> Imported:
    try:
        record = orjson.dumps({"type": kind} | given(fields))
        parse_event(record)
    except (InvalidEvent, orjson.JSONEncodeError) as error:
        source.refuse(f"as {kind}, {error}")
    return Imported(source.place, record)
