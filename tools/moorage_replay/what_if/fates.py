"""When each job started and finished in a run, and which jobs differ most between two runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from moorage_engine import facts
from moorage_journal.history import Step
from moorage_replay.what_if.scripts import RecordedJob
from moorage_schemas.values import written
from moorage_simulator.summary import EARLIER


@dataclass(slots=True)
class Fate:
    submitted: int
    started: int | None = None
    ran_earlier: bool = False  # than the period, so that its first start is not known
    finished: int | None = None
    outcome: str | None = None
    preemptions: int = 0

    def figures(self) -> dict[str, Any]:
        started = None if self.ran_earlier else self.started
        return {
            "started": None if started is None else written(started),
            "wait": None if started is None else written(started - self.submitted),
            "ran_earlier": self.ran_earlier,
            "finished": None if self.finished is None else written(self.finished),
            "outcome": self.outcome,
            "preemptions": self.preemptions,
        }


class Fates(dict[int, Fate]):
    """By uid."""

    def see(self, step: Step) -> None:
        for fact in step.facts:
            match fact:
                case facts.JobSubmitted():
                    self[fact.uid] = Fate(step.time)
                case facts.Admit() if self[fact.uid].started is None:
                    self[fact.uid].started, self[fact.uid].ran_earlier = step.time, step.number == EARLIER
                case facts.Preempt():
                    self[fact.uid].preemptions += 1
                case facts.Finish():
                    self[fact.uid].finished, self[fact.uid].outcome = step.time, fact.outcome


class _Shift(NamedTuple):
    runs: int  # -1 if it runs only in the changed run, and 1 if only in the recorded one
    delay: int
    uid: int


def compare(jobs: Mapping[int, RecordedJob], recorded: Fates, changed: Fates, end: int, most: int) -> dict[str, Any]:
    """What has not happened by the `end` counts as happening then."""
    fates = {
        uid: (fate, changed.get(uid) or Fate(fate.submitted, outcome="rejected")) for uid, fate in recorded.items()
    }
    shifts = [_shift(uid, *pair, end) for uid, pair in fates.items()]
    gains = sorted(shift for shift in shifts if shift[:2] < (0, 0))
    losses = sorted((shift for shift in shifts if shift[:2] > (0, 0)), key=lambda each: (-each.runs, -each.delay))

    def row(shift: _Shift) -> dict[str, Any]:
        submission, (before, after) = jobs[shift.uid].submission, fates[shift.uid]
        return {
            "job": submission.job,
            "uid": shift.uid,
            "queue": submission.queue,
            "user": submission.user,
            "submitted": written(before.submitted),
            "delay": written(shift.delay) if shift.delay >= 0 else -written(-shift.delay),
            "recorded": before.figures(),
            "changed": after.figures(),
        }

    return {
        "compared": {
            "earlier": len(gains),
            "later": len(losses),
            "same": len(shifts) - len(gains) - len(losses),
            "other_start": sum(before.started != after.started for before, after in fates.values()),
        },
        "gain_most": [row(shift) for shift in gains[:most]],
        "lose_most": [row(shift) for shift in losses[:most]],
    }


def _shift(uid: int, before: Fate, after: Fate, end: int) -> _Shift:
    """By its finish, which also shows evictions and sizes. By its start, if there is no finish to compare."""
    runs = (before.started is not None) - (after.started is not None)
    if before.started is None and not runs:
        return _Shift(0, 0, uid)
    if before.finished is not None and not runs:
        return _Shift(0, _first_known(after.finished, end) - before.finished, uid)
    started = [_first_known(fate.started, fate.finished, end) for fate in (before, after)]
    return _Shift(runs, started[1] - started[0], uid)


def _first_known(*times: int | None) -> int:
    return next(time for time in times if time is not None)
