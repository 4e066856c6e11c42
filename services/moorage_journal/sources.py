"""A journal in a log: its records, and the history that they add up to."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from moorage_journal.chain import step_of
from moorage_journal.history import History
from moorage_journal.ranges import Progress, last_record, position_after, read_topic
from moorage_journal.shelf import Entry, Shelf
from moorage_journal.snapshots import BadSnapshot, restore_in_turns, unpack
from moorage_log.interface import Log, LogError, Unreachable, Unsafe
from moorage_schemas.topics import Topic

PassedOver = Callable[[str], None]  # is told of each snapshot that cannot be used


def ignore(_: str) -> None:
    """A snapshot that is passed over costs only time."""


async def records_in_log(
    log: Log, progress: Progress | None = None, topic: Topic = Topic.JOURNAL, first: int = 0
) -> AsyncGenerator[bytes, None]:
    """All that was committed when the call began."""
    async with aclosing(read_topic(log, topic, first, progress)) as records:
        async for record in records:
            yield record.value


async def contents_of_log(
    log: Log, progress: Progress | None = None, passed_over: PassedOver = ignore
) -> AsyncGenerator[bytes | list[bytes], None]:
    """The journal's records, and after its step the parts of each snapshot."""
    shelf = await _shelf_of(log, passed_over)
    to_come = shelf.whole

    async def parts_of(entry: Entry) -> list[bytes]:
        try:
            return await shelf.parts_of(entry)
        except Unsafe:
            return []

    async with aclosing(records_in_log(log, progress)) as records:
        async for record in records:
            while to_come and to_come[0].step < (step_of(record) or 0):
                yield await parts_of(to_come.pop(0))
            yield record
    for entry in to_come:
        yield await parts_of(entry)


async def history_of(log: Log, progress: Progress | None = None, passed_over: PassedOver = ignore) -> History:
    """From the newest good snapshot and the rest of the journal. `catch_up` reads on later."""
    history = await from_a_snapshot(log, passed_over) or History()
    await catch_up(log, history, progress)
    return history


async def catch_up(log: Log, history: History, progress: Progress | None = None) -> None:
    """Take all that was committed when the call began. After an outage or a cancellation, call it again."""
    async with aclosing(read_topic(log, Topic.JOURNAL, history.position, progress)) as records:
        async for record in records:
            history.take(record.value)
            history.position = record.offset + 1
            await asyncio.sleep(0)  # An executor may share this loop, and has heartbeats to send.


async def _shelf_of(log: Log, passed_over: PassedOver) -> Shelf:
    """The journal must stay within reach when only its snapshots are not."""
    try:
        shelf = await Shelf.read(log)
    except Unreachable:
        raise
    except LogError as error:
        await last_record(
            log, Topic.JOURNAL
        )  # If the fault is the whole log's, it is to be raised, and said only once.
        passed_over(f"the snapshots cannot be read: {error}")
        return Shelf(log, [])
    shelf.expect_no_import()
    return shelf


async def from_a_snapshot(
    log: Log, passed_over: PassedOver, steps: range | None = None, with_ids: bool = True
) -> History | None:
    """The newest good one, or the newest of these steps."""
    shelf = await _shelf_of(log, passed_over)
    for entry in reversed([entry for entry in shelf.whole if steps is None or entry.step in steps]):
        try:
            return await _restore(log, shelf, entry, with_ids)
        except Unreachable:
            raise
        except (BadSnapshot, LogError) as error:
            passed_over(f"the snapshot of step {entry.step} is passed over: {error}")
    return None


async def _restore(log: Log, shelf: Shelf, entry: Entry, with_ids: bool) -> History:
    snapshot = unpack(await shelf.parts_of(entry))
    position = await position_after(log, snapshot.step, snapshot.head)
    if position is None:
        raise BadSnapshot("it is not of this journal")
    turns = restore_in_turns(snapshot, with_ids)
    while (history := next(turns)) is None:  # noqa: ASYNC110 - It waits for nothing: it only lets others run.
        await asyncio.sleep(0)
    history.position = position
    return history
