"""What a what-if takes for granted, and for how many jobs or events."""

from collections import Counter, defaultdict
from enum import Enum
from typing import Any


class Assumption(Enum):
    """Each reads on from a number."""

    NEVER_ENDED = "jobs were never seen to end: each runs until its time limit, or for ever"
    NEVER_STARTED = "jobs start only in the changed run: each runs for the median run time of its queue"
    DECLARED_RUN_TIME = "jobs were not seen to run to their end: each runs for the duration in its `run`"
    CANCELLED = "jobs were cancelled: after the same run time if they ran then, or else at the same time"
    TIMED_OUT = "jobs reached their time limit: each runs until its limit in the changed run, or for ever"
    FAILED = "jobs failed: they fail again, after the same work"
    LINEAR_SPEED = "jobs can run at several sizes: their speed is proportional to their tasks"
    PROGRESS_LOST = "jobs start again after an eviction or a stop: they lose their progress, unless with --checkpoints"
    CHECKPOINT = "jobs start again with a checkpoint: they keep all their progress"
    PROGRESS_INFERRED = "jobs ended sooner after a restart than they had run before it: they keep their progress"
    STOP_TIME = "jobs are stopped only in the changed run: that takes the median time of the recorded stops"
    CARRIED_OVER = "jobs were there at --from: they go on from where they were, on the same nodes"
    SUBMISSIONS_REFUSED = "recorded submissions are rejected in the changed run, and are missing from its figures"
    REJECTED_BEFORE = (
        "events were rejected for a name in use or a queue's terms: the journal lacks them, so they stay out"
    )
    EVENTS_OVERRIDDEN = "recorded events for queues, nodes or the policy give way to a change"
    EVENTS_REFUSED = "recorded events no longer apply, such as a hold of a job that runs: they are left out"


class Assumptions:
    def __init__(self) -> None:
        self._jobs: defaultdict[Assumption, set[int]] = defaultdict(set)
        self._counts: Counter[Assumption] = Counter()

    def note(self, assumption: Assumption, uid: int) -> None:
        self._jobs[assumption].add(uid)

    def count(self, assumption: Assumption, times: int = 1) -> None:
        self._counts[assumption] += times

    def listed(self) -> list[dict[str, Any]]:
        return [
            {"assumption": assumption.name.lower(), "count": count, "text": assumption.value}
            for assumption in Assumption
            if (count := len(self._jobs[assumption]) + self._counts[assumption])
        ]
