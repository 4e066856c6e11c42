"""The scheduler's own engine on a state that is thrown away, with the clock stopped."""

from collections.abc import Iterable, Iterator

from moorage_engine import facts
from moorage_engine.decide import Engine
from moorage_engine.state import State


def settled(state: State) -> Engine:
    """An engine that has decided what is due anyway, so that what follows is the work of the next events alone."""
    engine = Engine(state)
    rehearse(engine, ())
    return engine


def rehearse(engine: Engine, events: Iterable[facts.Event]) -> list[facts.Fact]:
    return [fact for step in steps_after(engine, events) for fact in step]


def steps_after(engine: Engine, events: Iterable[facts.Event]) -> Iterator[list[facts.Fact]]:
    """The step that takes the events, and those that finish its work."""
    state = engine.state
    while True:
        engine.begin(state.step + 1, state.time)
        for event in events:
            engine.take(event, facts.Source())
        yield engine.conclude()
        if engine.next_due() > state.time:
            return
        events = ()
