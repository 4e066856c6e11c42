"""Steps without passes, for while deciding raises an error that holding a job does not end."""

from moorage_engine import facts
from moorage_engine.accounting import NEVER
from moorage_engine.apply import begin_step
from moorage_engine.decide import Engine
from moorage_engine.draft import Draft, unreserve
from moorage_engine.state import State
from moorage_schemas.reasons import Reason


class PausedEngine(Engine):
    """Takes and answers events, so that the cause can be removed. It has no indexes: the error may be theirs."""

    def __init__(self, state: State) -> None:
        self.state = state

    def next_due(self) -> int:
        return NEVER

    def begin(self, step: int, time: int) -> None:
        begin_step(self.state, step, time)
        self._draft = Draft(self.state)

    def conclude(self, nodes_caught_up: bool = True) -> list[facts.Fact]:
        # Nothing would move a reservation that can no longer be kept.
        for job in sorted(self.state.holders, key=lambda job: job.uid):
            self._draft.change_reservation(job, unreserve(job, Reason.ENGINE_ERROR))
        step = self._draft.close()
        return [*step, facts.DecidingPaused()] if step else step
