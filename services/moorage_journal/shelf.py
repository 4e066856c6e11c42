"""The snapshots topic: which snapshots it has, storing one, and thinning them out.

Every commit to it ends with the list of its snapshots. So a reader needs only the last record to find them all, and
what a killed writer left half stored is known, and removed by the next.
"""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing, suppress
from itertools import pairwise
from typing import NamedTuple

import orjson

from moorage_journal.chain import FIRST_HASH, seal_of, sealed
from moorage_journal.ranges import last_record, read_topic
from moorage_log.interface import Log, Outgoing, Unsafe
from moorage_schemas.topics import Topic

Commit = Callable[[Sequence[Outgoing]], Awaitable[None]]

NEWEST_KEPT = 3
DENSITY = 16  # A past step is at most this fraction of its age away from a snapshot, which bounds the cost of `--at`.

_FORMAT = 1
_LIST = b"list"


class Entry(NamedTuple):
    step: int
    offset: int  # at or before its first part
    parts: int
    whole: bool


class Shelf:
    """What the topic held when it was read. Only the log's one writer may change it."""

    def __init__(self, log: Log, entries: list[Entry], importing: str | None = None) -> None:
        self._log = log
        self._entries = entries
        self.importing = importing  # the head of an export whose import has begun, and not ended

    @classmethod
    async def read(cls, log: Log) -> "Shelf":
        while end := await log.end(Topic.SNAPSHOTS):
            last = await last_record(log, Topic.SNAPSHOTS)
            if last and seal_of(FIRST_HASH, last.value):
                with suppress(ValueError, KeyError, TypeError):
                    data = orjson.loads(last.value)
                    if data["list"] == _FORMAT:
                        return cls(log, [Entry(**entry) for entry in data["snapshots"]], data["importing"])
            if await log.end(Topic.SNAPSHOTS) == end:  # or else a newer list has just replaced it
                return cls(log, await _found_by_their_keys(log))
        return cls(log, [])

    @property
    def whole(self) -> list[Entry]:
        """The oldest first. They were stored to their end, but may have been damaged since."""
        return [entry for entry in self._entries if entry.whole]

    def expect_no_import(self) -> None:
        if self.importing:
            raise Unsafe(
                f"an import into the cluster {self._log.cluster} at {self._log.address} has not ended; "
                "wait for it, or run the same `moorage replay import` again"
            )

    async def parts_of(self, entry: Entry) -> list[bytes]:
        parts = []
        async with aclosing(read_topic(self._log, Topic.SNAPSHOTS, entry.offset)) as records:
            async for record in records:
                if record.value and (place := _place_of(record.key)):
                    if place[0] != entry.step:
                        break
                    parts.append(record.value)
                    if len(parts) == entry.parts:
                        break
        return parts

    async def store(self, step: int, parts: Sequence[bytes], commit: Commit) -> None:
        """One part in each commit. Older snapshots are thinned out only with the last."""
        entry = Entry(step, await self._log.end(Topic.SNAPSHOTS), len(parts), whole=False)
        removals = self._keep([each for each in self.whole if each.step < step])
        self._entries.append(entry)
        for number, part in enumerate(parts):
            records = [*removals, Outgoing(Topic.SNAPSHOTS, _key(step, number), part)]
            removals = []
            if number == len(parts) - 1:
                self._entries[-1] = entry._replace(whole=True)
                kept = thinned([each.step for each in self._entries])
                records += self._keep([each for each in self._entries if each.step in kept])
            await commit([*records, self.listing()])

    def listing(self) -> Outgoing:
        data = {"list": _FORMAT, "importing": self.importing, "snapshots": [each._asdict() for each in self._entries]}
        return Outgoing(Topic.SNAPSHOTS, _LIST, sealed(FIRST_HASH, orjson.dumps(data)[:-1])[0])

    def _keep(self, kept: list[Entry]) -> list[Outgoing]:
        """Returns the records that remove the others."""
        others, self._entries = [entry for entry in self._entries if entry not in kept], kept
        return [Outgoing(Topic.SNAPSHOTS, _key(each.step, part), b"") for each in others for part in range(each.parts)]


def thinned(steps: Sequence[int]) -> list[int]:
    """The newest few stay. An older one goes if the gap that it leaves is small beside the way from there to the end.

    So their number grows with the logarithm of the journal's length, and recent steps stay the quickest to reach.
    """
    kept: list[int] = []
    for step, following in pairwise(steps[: 1 - NEWEST_KEPT]):
        if (following - (kept[-1] if kept else 0)) * DENSITY > steps[-1] - following:
            kept.append(step)
    return [*kept, *steps[-NEWEST_KEPT:]]


def _key(step: int, part: int) -> bytes:
    return b"%d/%d" % (step, part)


def _place_of(key: bytes | None) -> tuple[int, int] | None:
    step, _, part = (key or b"").partition(b"/")
    return (int(step), int(part)) if step.isdigit() and part.isdigit() and len(step + part) < 30 else None


async def _found_by_their_keys(log: Log) -> list[Entry]:
    """For when the list is damaged. It reads the whole topic, and leaves it to a reader to notice a missing part."""
    found: dict[int, Entry] = {}
    async with aclosing(read_topic(log, Topic.SNAPSHOTS)) as records:
        async for record in records:
            if place := _place_of(record.key):
                step = place[0]
                if record.value:
                    entry = found.get(step, Entry(step, record.offset, 0, whole=True))
                    found[step] = entry._replace(parts=entry.parts + 1)
                else:
                    found.pop(step, None)
    return sorted(found.values())
