"""Events that are stored, but that no scheduler has taken yet. The journal alone does not show them."""

from contextlib import aclosing, suppress

from moorage_journal.history import History
from moorage_journal.sources import records_in_log
from moorage_log.interface import Log
from moorage_schemas.events import AnyEvent
from moorage_schemas.parsing import InvalidEvent, parse_event
from moorage_schemas.topics import Topic


async def pending_events(log: Log, history: History, topic: Topic) -> list[AnyEvent]:
    """Those that are well formed, and no repeats."""
    events = []
    async with aclosing(records_in_log(log, topic=topic, first=history.offsets.get(topic, 0))) as records:
        async for record in records:
            with suppress(InvalidEvent):
                events.append(parse_event(record))
    return [event for event in events if event.id not in history.state.ids]
