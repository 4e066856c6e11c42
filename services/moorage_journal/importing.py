"""Restoring an export into an empty log: the journal byte for byte, its decisions, and its snapshots.

That takes many commits. The first marks the log as being imported into and the last takes the mark away, so that no
scheduler goes on from half a journal, and an import that was cut short can be finished.
"""

from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import NamedTuple

import orjson

from moorage_journal.chain import NO_RULES, Chain, JournalError, StoredStep, step_of
from moorage_journal.exports import contents_of_file
from moorage_journal.history import History
from moorage_journal.ranges import Progress, last_record
from moorage_journal.shelf import Shelf
from moorage_journal.snapshots import BadSnapshot, unpack
from moorage_log.interface import Log, Outgoing, Unsafe, Writer, check_sizes
from moorage_schemas.topics import INPUTS, Topic

COMMIT_BYTES = 2 * 1024 * 1024


class Imported(NamedTuple):
    steps: int  # with the one that records the import
    head: str
    snapshots: int


def checked_head(path: Path, progress: Progress | None = None) -> str:
    """Raises unless this release can read and store the whole journal."""
    history = History()
    for content in contents_of_file(path, progress):
        if isinstance(content, bytes):
            history.take(content)
            check_sizes([Outgoing(Topic.JOURNAL, None, content)])
    history.chain.expect_end()
    if not history.step:
        raise JournalError(1, f"{path} does not have it, so it is no export")
    return history.head


async def import_file(
    log: Log, path: Path, head: str, passed_over: Callable[[str], None], progress: Progress | None = None
) -> Imported:
    """`head` is the file's `checked_head`."""
    await _expect_room(log, head)  # before the writer is taken, which would fence a scheduler at work
    await log.prepare()
    async with AsyncExitStack() as stack:
        writer = await log.writer()
        stack.push_async_callback(writer.close)
        shelf = await _expect_room(log, head)
        shelf.importing = head
        await writer.commit([shelf.listing()])
        copy = _Copy(writer, shelf, await _last_step(log))
        for content in contents_of_file(path, progress):
            try:
                await (copy.record(content) if isinstance(content, bytes) else copy.snapshot(content))
            except BadSnapshot as error:
                passed_over(f"the snapshot after step {copy.chain.step} is left out: {error}")
        await copy.flush()
        chain = copy.chain
        if chain.head != head:
            raise JournalError(chain.step, f"{path} changed while it was imported; import the file as it was")
        offsets = {str(topic): await log.start(topic) for topic in INPUTS}
        (record,) = chain.write(chain.time, NO_RULES, offsets, [], afresh=True)
        shelf.importing = None
        await writer.commit([Outgoing(Topic.JOURNAL, None, record), shelf.listing()])
    return Imported(chain.step, chain.head, len(shelf.whole))


class _Copy:
    def __init__(self, writer: Writer, shelf: Shelf, stored_step: int) -> None:
        self.chain = Chain()
        self._writer = writer
        self._shelf = shelf
        self._stored_step = stored_step  # by an earlier try
        self._batch: list[Outgoing] = []
        self._size = 0

    async def record(self, record: bytes) -> None:
        is_new = self.chain.step >= self._stored_step
        step = self.chain.read(record)
        if is_new:
            self._batch.append(Outgoing(Topic.JOURNAL, None, record))
            self._size += len(record)
            if step:
                self._batch += _decisions_of(step)
                if self._size >= COMMIT_BYTES:
                    await self.flush()

    async def snapshot(self, parts: list[bytes]) -> None:
        unpack(parts).expect_at(self.chain)
        await self.flush()
        if all(entry.step < self.chain.step for entry in self._shelf.whole):
            await self._shelf.store(self.chain.step, parts, self._writer.commit)

    async def flush(self) -> None:
        if self._batch:
            await self._writer.commit(self._batch)
        self._batch, self._size = [], 0


def _decisions_of(step: StoredStep) -> list[Outgoing]:
    return [
        Outgoing(Topic.DECISIONS, fact["job"].encode() if fact.get("job") else None, orjson.dumps(fact))
        for fact in step.facts
        if "seq" in fact
    ]


async def _expect_room(log: Log, head: str) -> Shelf:
    shelf = await Shelf.read(log)
    if shelf.importing == head:
        return shelf
    where = f"the cluster {log.cluster} at {log.address}"
    if shelf.importing:
        raise Unsafe(f"{where} holds a part of another export, with the head {shelf.importing}; import that one")
    # Old inputs would be taken again, since the offsets begin afresh.
    if used := [str(topic) for topic in Topic if await last_record(log, topic)]:
        raise Unsafe(f"{where} is not empty: it has records in {', '.join(used)}; import into a new log")
    return shelf


async def _last_step(log: Log) -> int:
    last = await last_record(log, Topic.JOURNAL)
    return (last and step_of(last.value)) or 0
