"""What a new leader does before its first step: read the journal, and find where each input goes on."""

from collections.abc import Mapping
from contextlib import aclosing

import structlog

from moorage_journal.history import History
from moorage_journal.shelf import Shelf
from moorage_journal.sources import catch_up, history_of, records_in_log
from moorage_log.interface import Log, Unsafe
from moorage_schemas.topics import INPUTS, Topic

logger = structlog.get_logger()


async def load_history(log: Log) -> History:
    """From the newest good snapshot and the rest of the journal. A standby reads on from its `position`."""
    return await history_of(log, passed_over=lambda cause: logger.warning("snapshot not used", cause=cause))


async def read_history(log: Log, history: History | None = None) -> History:
    """The history to lead from: a standby's brought to the journal's end, or else a new one.

    The predecessor must be fenced already, or the journal could grow after its end was found.
    """
    if history is None:
        history = await load_history(log)
    else:
        (await Shelf.read(log)).expect_no_import()
        await catch_up(log, history)
    if history.step == 0:
        async with aclosing(records_in_log(log, topic=Topic.DECISIONS)) as decisions:
            if await anext(decisions, None) is not None:
                # Starting afresh would take every input again, and use each seq and task id a second time.
                raise Unsafe(
                    f"{log.cluster}.decisions at {log.address} has records, but the journal is empty; "
                    "restore the journal, or choose another --cluster"
                )
    return history


async def input_offsets(log: Log, journaled: Mapping[Topic, int]) -> dict[Topic, int]:
    offsets = {}
    for topic in INPUTS:
        name, offset = f"{log.cluster}.{topic}", journaled[topic]
        start, end = await log.start(topic), await log.end(topic)
        if offset > end:
            raise Unsafe(
                f"{name} at {log.address} ends at offset {end}, but the journal has taken it up to {offset}: "
                "the topic was deleted or has lost records; restore it, or choose another --cluster"
            )
        if offset < start:
            # Refusing would bring nothing back, and what is gone may be only heartbeats, which are not journaled.
            logger.error(
                "inputs lost",
                topic=name,
                first_offset=offset,
                last_offset=start - 1,
                cause="retention cut them before the journal took them; send again the events that got no answer",
            )
        offsets[topic] = max(offset, start)
    return offsets
