"""What a what-if takes for granted, and for how many jobs or events."""

from collections import Counter, defaultdict
from enum import Enum
from typing import Any


class Assumption(Enum):
    """Each says what is counted, and what is assumed of it."""

    NEVER_ENDED = "jobs that were never seen to end: each runs until its time limit, or for ever"
    NEVER_STARTED = "jobs that start only in the changed run: each runs for the median run time of its queue"
    DECLARED_RUN_TIME = "jobs that were not seen to run to their end: each runs for the duration in its `run`"
    CANCELLED = "cancelled jobs: they are cancelled after the same run time if they ran then, or else at the same time"
    TIMED_OUT = "jobs that timed out: each runs until its time limit in the changed run, or for ever"
    FAILED = "failed jobs: they fail again, after the same work"
    LINEAR_SPEED = "jobs that can run at several sizes: their speed is proportional to their tasks"
    OTHER_FLAVOR = "jobs that run on a flavor on which they were not recorded: they run as fast there"
    PROGRESS_LOST = "jobs that start again, as after an eviction: they begin afresh (see --checkpoints)"
    CHECKPOINT = "jobs that start again from a checkpoint: they keep all their progress"
    PROGRESS_INFERRED = "jobs that ended sooner after a restart than they had run before it: they keep their progress"
    STOP_TIME = "jobs that are stopped only in the changed run: that takes the median time of the recorded stops"
    CARRIED_OVER = "jobs that were there at --from: they go on from where they were"
    SUBMISSIONS_REFUSED = "submissions that the changed run rejects: they are missing from its figures"
    REJECTED_BEFORE = "events that were rejected for a name in use or a queue's terms: they stay rejected"
    EVENTS_OVERRIDDEN = "recorded events for a queue, a node or the policy: they give way to a change"
    EVENTS_REFUSED = "recorded events that no longer apply, such as a hold of a job that runs: they are left out"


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
