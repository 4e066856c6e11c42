"""All that a what-if takes from the journal."""

from contextlib import aclosing

from moorage_engine.state import State
from moorage_journal.history import Step
from moorage_journal.ranges import Progress
from moorage_journal.timeline import Timeline
from moorage_replay.opening import opening_steps
from moorage_replay.period import Period, steps_of, unstarted_at_the_end
from moorage_replay.report import Figures, Report
from moorage_replay.what_if.fates import Fates
from moorage_replay.what_if.observing import Observer


class Recording:
    """Its fields are set by `read`."""

    period: Period
    start: int
    state: State  # at the start
    opening: list[Step]
    figures: Figures
    is_simulated: bool

    def __init__(self, checkpoints: bool = False) -> None:
        """With `checkpoints`, every job is taken to keep its progress."""
        self.checkpoints = checkpoints
        self.observer = Observer()
        self.fates = Fates()

    async def read(self, timeline: Timeline, period: Period, progress: Progress | None = None) -> None:
        """It reads on after the period, for the ends of the jobs that had not finished by then."""
        span, report = await timeline.span(), Report(period.start, self.checkpoints)
        self.period, self.start = period, span.first_time if period.start is None else period.start
        self.is_simulated = not [step async for step in timeline.steps(1, 1) if step.offsets]
        self.state = (await timeline.history_at(period.first_step - 1)).state
        self.opening = list(opening_steps(self.state, self.start))
        readers = self.observer, self.fates, report
        for step in self.opening:
            for reader in readers:
                reader.see(step)
        async for step in steps_of(timeline, period.first_step, period.last_step, progress):
            for reader in readers:
                reader.see(step)
        self.observer.end_period()
        async with aclosing(steps_of(timeline, period.last_step + 1, span.last_step, progress)) as later:
            while self.observer.has_live_jobs() and (next_step := await anext(later, None)):
                self.observer.see(next_step)
        self.observer.close(max(span.last_time, period.end))
        self.figures = report.close(period.end, {}, await unstarted_at_the_end(timeline, period, report))
