"""The state that a journal adds up to. Reading only applies facts: it never decides."""

from collections.abc import Callable
from typing import NamedTuple

from moorage_engine.apply import apply, begin_step
from moorage_engine.facts import Decision, Fact
from moorage_engine.state import Changes, State
from moorage_journal.chain import Chain, JournalError
from moorage_journal.codec import decode


class Step(NamedTuple):
    number: int
    time: int
    rules: int
    facts: list[Fact]


class History:
    def __init__(self, state: State | None = None) -> None:
        self.state = state or State()
        self.chain = Chain()
        self.offsets: dict[str, int] = {}
        self.position = 0  # in the journal topic: where to read on, if it was read from a log

    @property
    def step(self) -> int:
        return self.chain.step

    @property
    def head(self) -> str:
        return self.chain.head

    def take(self, record: bytes) -> None:
        if step := self.read(record):
            self.fold(step)

    def read(self, record: bytes) -> Step | None:
        """Check a record against the chain, and return its step once that is whole."""
        stored = self.chain.read(record)
        if stored is None:
            return None
        try:
            facts = [decode(data) for data in stored.facts]
        except Exception as error:
            raise JournalError(stored.number, f"it holds what this release cannot read: {error}") from None
        self.offsets = stored.offsets
        return Step(stored.number, stored.time, stored.rules, facts)

    def fold(self, step: Step, before_each: Callable[[Fact], None] | None = None) -> None:
        state = self.state
        state.changes = Changes()  # no index takes them, and they must not pile up
        begin_step(state, step.number, step.time)
        for fact in step.facts:
            if isinstance(fact, Decision) and fact.seq != state.seq + 1:
                raise JournalError(step.number, f"decision {fact.seq} follows decision {state.seq}")
            try:
                if before_each:
                    before_each(fact)
                apply(state, fact)
            except Exception as error:
                raise JournalError(
                    step.number, f"its {fact.type} does not fit the steps before it: {error!r}"
                ) from None
