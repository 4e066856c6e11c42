"""The step that is being decided. Each fact is applied as it is noted, so that the next choice sees it."""

from moorage_engine import facts
from moorage_engine.apply import apply, reservations
from moorage_engine.state import Job, Phase, State


class Draft:
    def __init__(self, state: State) -> None:
        self.state = state
        self.facts: list[facts.Fact] = []
        self.version = 0  # rises with every decision, announced or not
        # Reservations come and go within a step, and only the net result is announced.
        self._announced: dict[Job, facts.Reserve | None] = {}
        self._last_change: dict[Job, facts.Reserve | facts.Unreserve] = {}

    def note(self, event: facts.Event) -> None:
        apply(self.state, event)
        self.facts.append(event)

    def announce(self, decision: facts.Decision) -> None:
        self.version += 1
        decision.seq = self.state.seq + 1
        apply(self.state, decision)
        self.facts.append(decision)

    def moment(self) -> list[int]:
        """Later than every decision so far."""
        return [self.state.step, self.version + 1]

    def age_of(self, job: Job) -> list[int]:
        """For a new reservation of the job. One that it holds, or held when the step began, passes its age on."""
        earlier = job.reservation.announcement if job.reservation else self._announced.get(job)
        return earlier.made if earlier else self.moment()

    def announced_for(self, job: Job) -> facts.Reserve | None:
        """The job's reservation as consumers know it, which is as it was when the step began."""
        return self._announced.get(job, job.reservation.announcement if job.reservation else None)

    def change_reservation(self, job: Job, change: facts.Reserve | facts.Unreserve) -> None:
        self.version += 1
        self._announced[job] = self.announced_for(job)
        self._last_change[job] = change
        if isinstance(change, facts.Reserve):
            reservations.reserve(self.state, change)
        else:
            reservations.drop(self.state, job)

    def close(self) -> list[facts.Fact]:
        for job, change in self._last_change.items():
            before = self._announced[job]
            if job.phase is not Phase.WAITING or (before is None and isinstance(change, facts.Unreserve)):
                continue
            if before and isinstance(change, facts.Reserve) and _holds_the_same(before, change):
                reservations.reserve(self.state, before)
                continue
            change.seq = self.state.seq = self.state.seq + 1
            self.facts.append(change)
        return self.facts


def _holds_the_same(one: facts.Reserve, other: facts.Reserve) -> bool:
    return one.start_by == other.start_by and one.nodes == other.nodes and one.plan == other.plan
