"""Events that are stored, but that no scheduler has taken yet. The journal alone does not show them."""

from collections.abc import Callable
from contextlib import aclosing, suppress

from moorage_journal.history import History
from moorage_journal.sources import history_of, records_in_log
from moorage_log.interface import Log
from moorage_schemas.events import AnyEvent
from moorage_schemas.parsing import InvalidEvent, parse_event
from moorage_schemas.topics import Topic


async def pending_events(
    log: Log, history: History, topic: Topic, is_wanted: Callable[[AnyEvent], bool]
) -> tuple[History, list[AnyEvent]]:
    """Those that are well formed and no repeats, and the history that they follow, which may be a later one."""
    events = await _stored_after(log, history, topic, is_wanted)
    if all(event.id is None for event in events):
        return history, events
    history = await history_of(log)  # That of a view lacks the ids, which tell a repeat.
    events = await _stored_after(log, history, topic, is_wanted)
    return history, [event for event in events if event.id not in history.state.ids]


async def _stored_after(
    log: Log, history: History, topic: Topic, is_wanted: Callable[[AnyEvent], bool]
) -> list[AnyEvent]:
    events = []
    async with aclosing(records_in_log(log, topic=topic, first=history.offsets.get(topic, 0))) as records:
        async for record in records:
            with suppress(InvalidEvent):
                if is_wanted(event := parse_event(record)):
                    events.append(event)
    return events
