"""Making steps. There is no I/O or clock here: the service and the simulator bring their own."""

from collections.abc import Iterable, Sequence

from moorage_engine import facts
from moorage_engine.accounting import NEVER
from moorage_engine.decide import RULES, Engine
from moorage_engine.state import State
from moorage_journal.codec import encode
from moorage_journal.history import History
from moorage_log.interface import Outgoing, Record
from moorage_scheduler.intake import intake
from moorage_scheduler.watchdog import Watchdog
from moorage_schemas import limits
from moorage_schemas.topics import INPUTS, Topic

Input = tuple[facts.Event | facts.Reject, facts.Source]

# Heartbeats and repeats make no step. The offsets are still recorded now and then, so that a restart has little to
# read again, and retention never passes them.
_QUIET_RECORDS = 100_000
_QUIET_MILLISECONDS = 3_600_000

_NO_SOURCE = facts.Source()
_RENEWS_LEASE = (facts.NodeHeartbeat, facts.NodeSet)


class Decider:
    """The engine, with the timers that are kept outside it."""

    def __init__(self, state: State, now: int) -> None:
        self.state = state
        self.engine = Engine(state)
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
            if isinstance(item, facts.Reject):
                engine.reject(item)
                continue
            engine.take(item, source)
            if isinstance(item, _RENEWS_LEASE) and (node := state.nodes.get(item.node)):
                self._watchdog.renew(node, now)
        if nodes_caught_up:
            for event in self._watchdog.fire(now, limits.INPUTS_PER_STEP):
                engine.take(event, _NO_SOURCE)
        step = engine.conclude(nodes_caught_up)
        self._watchdog.see(step)
        return step


class Sequencer:
    """Continues a history: input records in, the records of one transaction out.

    Its state runs ahead of the journal until that transaction is committed, so it is spent if the commit fails.
    """

    def __init__(self, history: History, now: int) -> None:
        history.chain.expect_end()
        self._chain = history.chain
        self._decider = Decider(history.state, now)
        self.offsets = {topic: history.offsets.get(topic, 0) for topic in INPUTS}
        self._quiet_records = 0

    def next_due(self) -> int | None:
        due = self._decider.next_due()
        return None if due == NEVER else due

    def restart_watchdog(self, now_ms: int) -> None:
        """Leases and start timeouts begin afresh."""
        self._decider.restart_watchdog(now_ms)

    def step(self, records: Sequence[Record], now_ms: int, nodes_caught_up: bool) -> list[Outgoing]:
        inputs: list[Input] = []
        for record in records:
            source = facts.Source(record.topic, record.offset)
            inputs.append((intake(record.value, source), source))
            self.offsets[record.topic] = record.offset + 1
        number = self._chain.step + 1
        step = self._decider.step(number, now_ms, inputs, nodes_caught_up)
        time = self._decider.state.time
        self._quiet_records += len(records)
        if not step and not self._offsets_are_due(time):
            return []
        self._quiet_records = 0
        encoded = [encode(fact, number, time) for fact in step]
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
