"""The changed run: the real engine on a virtual clock, with the recorded events and the changes."""

from collections.abc import Callable, Iterator
from operator import itemgetter

from moorage_engine import facts
from moorage_engine.accounting import NEVER
from moorage_engine.apply import apply
from moorage_engine.decide import RULES
from moorage_journal.history import Step
from moorage_replay.what_if.assumptions import Assumption, Assumptions
from moorage_replay.what_if.executor import ObservedExecutor
from moorage_replay.what_if.observing import CLUSTER_EVENTS
from moorage_replay.what_if.overriding import Overrides, bare
from moorage_replay.what_if.recording import Recording
from moorage_scheduler.intake import Input
from moorage_scheduler.steps import Decider

_SUBMISSION, _OTHER = facts.Source(file="<recorded submission>"), facts.Source(file="<recorded event>")


class Rerun:
    def __init__(
        self, recording: Recording, executor: ObservedExecutor, overrides: Overrides, assumptions: Assumptions
    ) -> None:
        state = recording.state
        # Heartbeats are not in the journal, but the leases that lapsed are.
        for node in state.nodes.values():
            if node.spec != bare(node.spec):
                apply(state, bare(node.spec))
        state.time = self.time = recording.start  # of the last step
        self.decider = Decider(state, state.time)
        self.taken = 0  # of the events
        self._events = recording.observer.events
        self._executor = executor
        self._overrides = overrides
        self._assumptions = assumptions

    def run(self, allows: Callable[[int], bool]) -> Iterator[Step]:
        number = self.decider.state.step + 1  # Reservations keep their age by it.
        while allows(now := self._next_time()):
            step = self.decider.step(number, now, self._inputs(now))
            self._executor.see(now, step)
            for fact in step:
                if isinstance(fact, facts.Reject):
                    lost = Assumption.SUBMISSIONS_REFUSED if fact.source is _SUBMISSION else Assumption.EVENTS_REFUSED
                    self._assumptions.count(lost)
            if step:
                yield Step(number, now, RULES, step)
                number, self.time = number + 1, now

    def _next_time(self) -> int:
        recorded = self._events[self.taken].time if self.taken < len(self._events) else NEVER
        due = min(recorded, self._executor.next_due(), self._overrides.next_due(), self.decider.next_due())
        return max(due, self.decider.state.time)

    def _inputs(self, now: int) -> Iterator[Input]:
        """What comes at one time keeps its recorded order."""
        due = self._executor.events_due(now)
        while self.taken < len(self._events) and self._events[self.taken].time <= now:
            due.append(self._events[self.taken][1:])
            self.taken += 1
        bears_on_changes = self._overrides.next_due() <= now
        yield from _from_elsewhere(self._overrides.begin_step(now))
        for _, event in sorted(due, key=itemgetter(0)):
            if isinstance(event, facts.JobSubmitted):
                self.decider.state.last_uid = event.uid - 1  # It keeps its uid even if the one before was rejected.
                yield event, _SUBMISSION
            elif isinstance(event, CLUSTER_EVENTS):
                bears_on_changes = True
                yield from _from_elsewhere(self._overrides.instead_of(event))
            else:
                yield event, _OTHER
        if bears_on_changes:
            yield from _from_elsewhere(self._overrides.end_step())


def _from_elsewhere(events: Iterator[facts.Event]) -> Iterator[Input]:
    return ((event, _OTHER) for event in events)
