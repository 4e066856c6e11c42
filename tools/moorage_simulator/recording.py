"""Writing a simulated run as the service would: its decisions, its journal, or both."""

from typing import BinaryIO

from moorage_engine.facts import Decision
from moorage_engine.state import State
from moorage_journal.chain import Chain
from moorage_journal.codec import encode
from moorage_journal.history import Step
from moorage_journal.snapshots import pack

_SNAPSHOT_BYTES = 4 * 1024 * 1024
_THRIFT = 8  # bytes of journal for each byte of snapshot, at least


class Recorder:
    def __init__(
        self, decisions: BinaryIO | None, journal: BinaryIO | None, *, snapshot_bytes: int = _SNAPSHOT_BYTES
    ) -> None:
        self._decisions = decisions
        self._journal = journal
        self._chain = Chain()
        self._snapshot_due = self._snapshot_bytes = snapshot_bytes

    def see(self, step: Step, state: State | None = None) -> None:
        """With the state after the step, the journal gets snapshots, as an export has them."""
        if self._decisions:
            for fact in step.facts:
                if isinstance(fact, Decision):
                    self._decisions.write(encode(fact, step.number, step.time) + b"\n")
        if self._journal:
            encoded = [encode(fact, step.number, step.time) for fact in step.facts]
            for record in self._chain.write(step.time, step.rules, {}, encoded):
                self._journal.write(record + b"\n")
            if state and self._chain.size >= self._snapshot_due:
                parts = pack(state, self._chain)
                self._journal.writelines(part + b"\n" for part in parts)
                self._snapshot_due = self._chain.size + max(self._snapshot_bytes, _THRIFT * sum(map(len, parts)))
