"""Verifying a journal: its chain, the invariants on every step, that the rules decide the same, and its snapshots."""

import dataclasses
from itertools import zip_longest
from typing import Any

import orjson

from moorage_engine import facts
from moorage_engine.apply import apply, begin_step
from moorage_engine.decide import RULES, Engine
from moorage_engine.invariants import Auditor
from moorage_engine.pausing import PausedEngine
from moorage_engine.snapshot.capture import capture
from moorage_engine.state import State
from moorage_journal.chain import FIRST_HASH, JournalError
from moorage_journal.codec import encode
from moorage_journal.history import History, Step
from moorage_journal.snapshots import BadSnapshot, restore, unpack

_SHOWN_BYTES = 2000


class _Difference(JournalError):
    def __init__(self, step: Step, recorded: facts.Fact | None, decided: facts.Fact | None) -> None:
        super().__init__(
            step.number, f"it records {_named(recorded)} where the rules decide {_named(decided, recorded)}"
        )
        self.facts = {"recorded": _as_json(recorded, step), "decided": _as_json(decided, step)}


class Verifier:
    """Give it the records in order, for as long as `take` returns true, and then ask for the `verdict`."""

    def __init__(self, expected_head: str | None = None) -> None:
        self._history = History()
        self._auditor = Auditor(self._history.state)
        self._engine = Engine(State())
        self._missing_head = None if expected_head == FIRST_HASH else expected_head
        self._fault: JournalError | None = None
        self._verified = {"steps": 0, "decided_again": 0, "decisions": 0, "snapshots": 0}
        self._passed_over: list[str] = []
        self._head = FIRST_HASH

    def take(self, record: bytes) -> bool:
        try:
            if step := self._history.read(record):
                self._check(step)
        except JournalError as error:
            self._fault = error
        except Exception as error:  # Under a sound chain, a rewritten journal can hold anything.
            self._fault = JournalError(self._verified["steps"] + 1, f"it cannot be replayed: {error!r}")
        return self._fault is None

    def take_snapshot(self, parts: list[bytes]) -> bool:
        """After its step. A damaged one is no fault, since nobody would use it. A sound one must tell the truth."""
        history = self._history
        try:
            snapshot = unpack(parts)
            snapshot.expect_at(history.chain)
            restored = restore(snapshot).state
        except BadSnapshot as error:
            self._passed_over.append(f"the snapshot after step {history.step} is passed over: {error}")
            return True
        for saved, actual in zip_longest(capture(restored), capture(history.state)):
            if saved != actual:
                item = actual or saved
                name = f' "{item.job}"' if hasattr(item, "job") else ""
                self._fault = JournalError(history.step, f"its snapshot differs from the journal in {item.type}{name}")
                return False
        self._verified["snapshots"] += 1
        return True

    def verdict(self) -> dict[str, Any]:
        """The counts and the head are those of the steps that passed."""
        passed = {**self._verified, "head": self._head, "snapshots_passed_over": self._passed_over}
        try:
            if self._fault:
                raise self._fault
            self._history.chain.expect_end()
            if self._missing_head:
                cause = f"no step before it has the head {self._missing_head}, so the journal was cut or rewritten"
                raise JournalError(self._history.step + 1, cause)
        except JournalError as error:
            difference = {"step": error.step, "message": str(error)}
            if isinstance(error, _Difference):
                difference |= error.facts
            return {"ok": False, **passed, "first_difference": difference}
        return {"ok": True, **passed, "first_difference": None}

    def _check(self, step: Step) -> None:
        self._history.fold(step, before_each=self._auditor.see)
        if faults := self._auditor.faults():
            raise JournalError(step.number, faults[0])
        if step.rules == RULES:
            self._decide_again(step)
            self._verified["decided_again"] += 1
        else:
            begin_step(self._engine.state, step.number, step.time)
            for fact in step.facts:
                apply(self._engine.state, fact)
            self._engine.catch_up()
        self._verified |= {"steps": step.number, "decisions": self._history.state.seq}
        self._head = self._history.head
        if self._head == self._missing_head:
            self._missing_head = None

    def _decide_again(self, step: Step) -> None:
        is_paused = bool(step.facts) and isinstance(step.facts[-1], facts.DecidingPaused)
        engine = PausedEngine(self._engine.state) if is_paused else self._engine
        engine.begin(step.number, step.time)
        deferred = False
        for fact in step.facts:
            if isinstance(fact, facts.TimeLimitsDeferred):
                deferred = True
            elif isinstance(fact, facts.Reject):  # The journal keeps no body of it, so it is taken as given.
                engine.reject(dataclasses.replace(fact))
            elif isinstance(fact, facts.Event) and not isinstance(fact, facts.DecidingPaused):
                engine.take(dataclasses.replace(fact), facts.Source())
        again = engine.conclude(nodes_caught_up=not deferred)
        for recorded, decided in zip_longest(step.facts, again):
            if recorded != decided:
                raise _Difference(step, recorded, decided)


def _named(fact: facts.Fact | None, unlike: facts.Fact | None = None) -> str:
    if fact is None:
        return "nothing"
    job = getattr(fact, "job", None)
    name = f'{fact.type} of "{job}"' if job else fact.type
    if unlike is not None and name == _named(unlike):
        fields = (field.name for field in dataclasses.fields(fact))
        return f"another {next(field for field in fields if getattr(fact, field) != getattr(unlike, field))}"
    return name


def _as_json(fact: facts.Fact | None, step: Step) -> Any:
    if fact is None:
        return None
    record = encode(fact, step.number, step.time)
    return (
        orjson.loads(record) if len(record) <= _SHOWN_BYTES else record[:_SHOWN_BYTES].decode(errors="ignore") + "..."
    )
