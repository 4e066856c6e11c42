"""What to do differently when a step is redone, after the engine raised an error in it."""

from typing import NamedTuple

from moorage_engine import facts
from moorage_scheduler.blame import job_behind, place_of
from moorage_scheduler.intake import Input
from moorage_schemas.reasons import Reason

# Each costs a reload. More than so many suggest that the fault is no job's, and inputs must not wait for them all.
HOLDS_PER_STEP = 8
FIRST_PAUSE = 2000  # milliseconds
LONGEST_PAUSE = 60_000


class EngineFault(Exception):
    """A step has failed halfway, so the state in memory is spent."""

    def __init__(self, error: Exception, taking: Input | None) -> None:
        super().__init__(place_of(error))
        self.error = error
        self.taking = taking


class Remedy(NamedTuple):
    action: str
    about: dict[str, object]


class Precautions:
    """They last for a term. What they lead to is journaled, so that standbys and `replay verify` need none."""

    def __init__(self) -> None:
        self.rejections: dict[tuple[str | None, int | None], facts.Reject] = {}  # by topic and offset
        self.holds: dict[str, str] = {}  # jobs, with the error
        self.muted: list[facts.Event] = []  # the watchdog's events that cannot be taken
        self.paused_until = 0
        self._must_pause = False
        self._pause = 0

    def is_paused(self, now: int) -> bool:
        return self._must_pause or now < self.paused_until

    def learn(self, fault: EngineFault) -> Remedy:
        """Raises the engine's error if nothing is left to try."""
        if fault.taking:
            item, source = fault.taking
            if isinstance(item, facts.Reject):
                raise fault.error
            if source.topic is None:
                self.muted.append(item)
                return Remedy("the timer is ignored", {"timer": item.type} | _subject_of(item))
            self.rejections[source.topic, source.offset] = rejection(fault.error, source, item)
            return Remedy("the event is rejected", {"topic": source.topic, "offset": source.offset} | _subject_of(item))
        job = job_behind(fault.error)
        if job is not None and job not in self.holds and len(self.holds) < HOLDS_PER_STEP:
            self.holds[job] = str(fault)
            return Remedy("the job is held", {"job": job})
        if self._must_pause:
            raise fault.error
        self._must_pause = True
        is_gaining = len(self.holds) == HOLDS_PER_STEP
        self._pause = FIRST_PAUSE if is_gaining or not self._pause else min(2 * self._pause, LONGEST_PAUSE)
        return Remedy("deciding is paused", {"seconds": self._pause // 1000, "job": job})

    def after_step(self, now: int) -> None:
        if self._must_pause:
            self.paused_until, self._must_pause = now + self._pause, False
        elif now >= self.paused_until:
            self._pause = 0
        self.rejections.clear()
        self.holds.clear()


def rejection(error: Exception, source: facts.Source, event: facts.Event | None = None) -> facts.Reject:
    return facts.Reject(
        reason=Reason.ENGINE_ERROR,
        source=source,
        message=f"the scheduler failed on this event ({place_of(error)}); report it, with the scheduler's log",
        id=event.id if event else None,
        job=getattr(event, "job", None),
        node=getattr(event, "node", None),
    )


def _subject_of(event: facts.Event) -> dict[str, object]:
    return {name: getattr(event, name) for name in ("job", "node", "queue") if hasattr(event, name)}
