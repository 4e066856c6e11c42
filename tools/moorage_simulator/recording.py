"""Writing a simulated run as the service would: its decisions, its journal, or both."""

from typing import BinaryIO

from moorage_engine.facts import Decision
from moorage_journal.chain import Chain
from moorage_journal.codec import encode
from moorage_journal.history import Step


class Recorder:
    def __init__(self, decisions: BinaryIO | None, journal: BinaryIO | None) -> None:
        self._decisions = decisions
        self._journal = journal
        self._chain = Chain()

    def see(self, step: Step) -> None:
        if self._decisions:
            for fact in step.facts:
                if isinstance(fact, Decision):
                    self._decisions.write(encode(fact, step.number, step.time) + b"\n")
        if self._journal:
            encoded = [encode(fact, step.number, step.time) for fact in step.facts]
            for record in self._chain.write(step.time, step.rules, {}, encoded):
                self._journal.write(record + b"\n")
