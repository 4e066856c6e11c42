"""The virtual clock."""

from collections.abc import Iterator, Sequence

from moorage_engine import facts
from moorage_engine.accounting import NEVER
from moorage_engine.decide import RULES, Engine
from moorage_engine.state import State
from moorage_engine.waiting import why_it_waits
from moorage_journal.history import Step
from moorage_scheduler.intake import Input
from moorage_scheduler.steps import Decider
from moorage_simulator.executor import SimulatedExecutor
from moorage_simulator.workload import Timed

_EXECUTOR = facts.Source(file="<simulated executor>")


class Simulation:
    def __init__(self, inputs: Sequence[Timed]) -> None:
        self._inputs = inputs
        self.taken = 0  # of the inputs
        self.decider = Decider(State(), 0)
        self._executor = SimulatedExecutor()
        self._steps = 0

    def run(self, until: int | None = None) -> Iterator[Step]:
        """Everything due at one time is one step. Reports that follow from it at once make another, at that time."""
        last = NEVER - 1 if until is None else until
        while (now := self._next_time()) <= last:
            inputs: list[Input] = [(report, _EXECUTOR) for report in self._executor.reports_due(now)]
            while self.taken < len(self._inputs) and self._inputs[self.taken].time <= now:
                inputs.append(self._inputs[self.taken][1:])
                self.taken += 1
            if step := self.decider.step(self._steps + 1, now, inputs):
                self._steps += 1
                self._executor.see(now, step)
                yield Step(self._steps, now, RULES, step)

    def unstarted(self) -> dict[int, str]:
        return unstarted_in(self.decider.engine)

    def _next_time(self) -> int:
        from_files = self._inputs[self.taken].time if self.taken < len(self._inputs) else NEVER
        return max(min(from_files, self._executor.next_due(), self.decider.next_due()), self.decider.state.time)


def unstarted_in(engine: Engine) -> dict[int, str]:
    """Why each job that was never admitted still waits, by uid."""
    engine.catch_up()
    return {job.uid: why_it_waits(engine.index, job) for job in engine.state.jobs.values() if not job.attempts}
