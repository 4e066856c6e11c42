"""Filling in what a journal does not show of a job, and counting each time that this is done."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import median_low

from moorage_engine import facts
from moorage_replay.declared import declared_in
from moorage_replay.what_if.assumptions import Assumption, Assumptions
from moorage_replay.what_if.recording import Recording
from moorage_replay.what_if.scripts import End, RecordedJob, Script
from moorage_simulator.executor import Behaviour, behaviour_of

_UNSEEN_ENDS = {
    None: Assumption.NEVER_ENDED,
    "cancelled": Assumption.CANCELLED,
    "timed_out": Assumption.TIMED_OUT,
    "failed": Assumption.FAILED,
}


class Guesser:
    def __init__(self, recording: Recording, assumptions: Assumptions) -> None:
        by_queue = defaultdict(list)
        for job in recording.observer.jobs.values():
            if job.ran and job.outcome:
                by_queue[job.submission.queue].append(job.ran)
        self._run_times = {queue: median_low(times) for queue, times in by_queue.items()}
        self._run_time = median_low([time for times in by_queue.values() for time in times]) if by_queue else None
        self._stop_time = median_low(recording.observer.stop_times or [0])
        self._assumptions = assumptions
        self._simulated = (
            recording.is_simulated
        )  # Then a key that `run` lacks has its default. Otherwise it tells nothing.
        self._checkpoints = recording.checkpoints

    def script(self, job: RecordedJob, group: facts.Group) -> Script:
        """For a group that starts in the changed run."""
        record, declared, uid = job.groups[group.name], self._declared(group), job.submission.uid
        duration, source = declared.duration, Assumption.DECLARED_RUN_TIME
        if duration is None and not job.starts and not self._simulated:
            duration, source = self._run_times.get(job.submission.queue, self._run_time), Assumption.NEVER_STARTED
        assumed_end = None if duration is None else End(duration * group.count, declared.outcome)
        script = record.script(self._checkpoints or declared.checkpoint, assumed_end)
        if not record.was_seen_to_end and script.blocks[-1]:
            self._assumptions.note(source, uid)
        if job.outcome in _UNSEEN_ENDS and (job.starts if job.outcome else not script.blocks[-1]):
            self._assumptions.note(_UNSEEN_ENDS[job.outcome], uid)
        if group.min_count not in (None, group.count):
            self._assumptions.note(Assumption.LINEAR_SPEED, uid)
        return script

    def note_restart(self, job: RecordedJob, group: facts.Group, script: Script) -> None:
        said_so = self._checkpoints or self._declared(group).checkpoint
        kept = Assumption.CHECKPOINT if said_so else Assumption.PROGRESS_INFERRED
        self._assumptions.note(kept if script.keeps_progress else Assumption.PROGRESS_LOST, job.submission.uid)

    def note_flavors(self, job: RecordedJob, flavors: Mapping[str, str]) -> None:
        if any(group.flavors and flavors.get(name) not in group.flavors for name, group in job.groups.items()):
            self._assumptions.note(Assumption.OTHER_FLAVOR, job.submission.uid)

    def stop_times(self, job: RecordedJob, group: facts.Group, nth: int) -> list[int]:
        """How long each task takes, the `nth` time that some are told to stop. The last goes for all further tasks."""
        stops = job.groups[group.name].stops
        if nth < len(stops):
            return stops[nth]
        declared = self._declared(group).stop_time
        if self._simulated or declared:
            return [min(declared, job.submission.grace)]
        if stops:
            return stops[-1]
        self._assumptions.note(Assumption.STOP_TIME, job.submission.uid)
        return [min(self._stop_time, job.submission.grace)]

    def _declared(self, group: facts.Group) -> Behaviour:
        return behaviour_of(group.run) if self._simulated else declared_in(group.run)
