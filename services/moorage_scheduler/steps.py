"""Making steps. There is no I/O or clock here: the service and the simulator bring their own."""

from collections.abc import Iterable, Sequence

import structlog

from moorage_engine import facts
from moorage_engine.accounting import NEVER
from moorage_engine.decide import RULES, Engine
from moorage_engine.pausing import PausedEngine
from moorage_engine.state import State
from moorage_journal.codec import encode
from moorage_journal.history import History
from moorage_log.interface import Outgoing, Record
from moorage_scheduler.intake import Input, intake
from moorage_scheduler.precautions import EngineFault, Precautions, rejection
from moorage_scheduler.watchdog import Watchdog
from moorage_schemas import limits
from moorage_schemas.topics import INPUTS, Topic

# Heartbeats and repeats make no step. The offsets are still recorded now and then, so that a restart has little to
# read again, and retention never passes them.
_QUIET_RECORDS = 100_000
_QUIET_MILLISECONDS = 3_600_000

_NO_SOURCE = facts.Source()
_RENEWS_LEASE = (facts.NodeHeartbeat, facts.NodeSet)

logger = structlog.get_logger()


class Decider:
    """The engine, with the timers that are kept outside it."""

    def __init__(self, state: State, now: int, engine: Engine | None = None) -> None:
        self.state = state
        self.engine = engine or Engine(state)
        self.precautions = Precautions()
        self.taking: Input | None = None  # to blame, if a step raises
        self.restart_watchdog(now)

    def restart_watchdog(self, now: int) -> None:
        self._watchdog = Watchdog(self.state, max(now, self.state.time))

    def next_due(self) -> int:
        return min(self.engine.next_due(), self._watchdog.next_due())

    def step(self, number: int, now: int, inputs: Iterable[Input], nodes_caught_up: bool = True) -> list[facts.Fact]:
        """With no facts, the state is as it was, and the number may be used again."""
        engine, state = self.engine, self.state
        now = max(now, state.time)
        engine.begin(number, now)
        for item, source in inputs:
            self.taking = item, source
            if isinstance(item, facts.Reject):
                engine.reject(item)
                continue
            engine.take(item, source)
            if isinstance(item, _RENEWS_LEASE) and (node := state.nodes.get(item.node)):
                self._watchdog.renew(node, now)
        self.taking = None
        if nodes_caught_up:
            for event in self._watchdog.fire(now, limits.INPUTS_PER_STEP):
                if event not in self.precautions.muted:
                    self.taking = event, _NO_SOURCE
                    engine.take(event, _NO_SOURCE)
                    self.taking = None
        for name, message in self.precautions.holds.items():
            if job := state.jobs.get(name):
                engine.take(facts.HeldForError(job=name, uid=job.uid, message=message), _NO_SOURCE)
        step = engine.conclude(nodes_caught_up)
        self._watchdog.see(step)
        return step


class Sequencer:
    """Continues a history: input records in, the records of one transaction out.

    Its state runs ahead of the journal until that transaction is committed, so it is spent if the commit fails, or if
    a step raises `EngineFault`.
    """

    def __init__(
        self, history: History, now: int, engine: Engine | None = None, precautions: Precautions | None = None
    ) -> None:
        """Without a standby's `engine`, the first step builds one: that can raise too."""
        history.chain.expect_end()
        self._chain = history.chain
        self._decider = Decider(history.state, now, engine or PausedEngine(history.state))
        self._precautions = self._decider.precautions = precautions or Precautions()
        self.offsets = {topic: history.offsets.get(topic, 0) for topic in INPUTS}
        self.last_step: list[facts.Fact] = []
        self._quiet_records = 0
        self._has_stepped = False

    def next_due(self) -> int | None:
        if not self._has_stepped:
            return 0  # The predecessor's last step may have spent its budget.
        due = self._decider.next_due()
        if isinstance(self._decider.engine, PausedEngine):
            due = min(due, self._precautions.paused_until)
        return None if due == NEVER else due

    def restart_watchdog(self, now_ms: int) -> None:
        """Leases and start timeouts begin afresh."""
        self._decider.restart_watchdog(now_ms)

    def step(self, records: Sequence[Record], now_ms: int, nodes_caught_up: bool) -> list[Outgoing]:
        inputs = [self._input_of(record) for record in records]
        self.offsets.update((record.topic, record.offset + 1) for record in records)
        try:
            self._choose_engine(now_ms)
            outgoing = self._step(inputs, now_ms, nodes_caught_up)
        except Exception as error:
            raise EngineFault(error, self._decider.taking) from error
        self._precautions.after_step(now_ms)
        self._has_stepped = True
        return outgoing

    def _input_of(self, record: Record) -> Input:
        source = facts.Source(record.topic, record.offset)
        if rejected := self._precautions.rejections.get((record.topic, record.offset)):
            return rejected, source
        try:
            return intake(record.value, source), source
        except Exception as error:  # No state is touched yet, so there is nothing to redo.
            logger.exception("engine error", action="the event is rejected", topic=record.topic, offset=record.offset)
            return rejection(error, source), source

    def _choose_engine(self, now: int) -> None:
        decider, is_paused = self._decider, self._precautions.is_paused(now)
        if is_paused != isinstance(decider.engine, PausedEngine):
            decider.engine = PausedEngine(decider.state) if is_paused else Engine(decider.state)

    def _step(self, inputs: list[Input], now_ms: int, nodes_caught_up: bool) -> list[Outgoing]:
        number = self._chain.step + 1
        step = self.last_step = self._decider.step(number, now_ms, inputs, nodes_caught_up)
        time = self._decider.state.time
        self._quiet_records += len(inputs)
        if not step and not self._offsets_are_due(time):
            return []
        self._quiet_records = 0
        encoded: list[bytes] = []
        try:
            for fact in step:
                encoded.append(encode(fact, number, time))
        except Exception:
            self._decider.taking = next((each for each in inputs if each[0] is step[len(encoded)]), None)
            raise
        offsets = {str(topic): offset for topic, offset in self.offsets.items()}
        journal = self._chain.write(time, RULES, offsets, encoded)
        return [Outgoing(Topic.JOURNAL, None, record) for record in journal] + [
            Outgoing(Topic.DECISIONS, _key_of(fact), value)
            for fact, value in zip(step, encoded, strict=True)
            if isinstance(fact, facts.Decision)
        ]

    def _offsets_are_due(self, time: int) -> bool:
        overdue = time - self._chain.time >= _QUIET_MILLISECONDS
        return self._quiet_records >= (1 if overdue else _QUIET_RECORDS)


def _key_of(decision: facts.Decision) -> bytes | None:
    job: str | None = getattr(decision, "job", None)
    return None if job is None else job.encode()
