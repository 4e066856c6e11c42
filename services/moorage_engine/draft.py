"""The step that is being decided. Each fact is applied as it is noted, so that the next choice sees it.

Only the net result is announced: reservations come and go within a step, and a start can be withdrawn.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

from moorage_engine import facts
from moorage_engine.apply import apply, reservations, tasks
from moorage_engine.figures import usage_beside
from moorage_engine.state import Job, Node, Phase, State, Task
from moorage_engine.vectors import Vector
from moorage_schemas.reasons import Reason

Starting = facts.Admit | facts.Resize

_OFTEN = 4


@dataclass(slots=True)
class _Admitted:
    """What an admission overwrote."""

    displaced: bool
    reservation: facts.Reserve | None


class _Grown(NamedTuple):
    counts: dict[str, int]
    resized: int
    leader: tuple[str, Node, int]


@dataclass(slots=True)
class Fresh:
    decision: Starting
    position: int  # among the step's facts
    usage: Vector  # of its queue before it, as in its figures
    before: _Admitted | _Grown


class Loss(NamedTuple):
    """Tasks that events took from an elastic job. They may be gone already."""

    tasks: list[Task]
    cause: facts.Cause


class Draft:
    def __init__(self, state: State) -> None:
        self.state = state
        self.facts: list[facts.Fact] = []
        self.version = 0  # rises with every decision, announced or not
        self.given_back = 0  # rises when a start is withdrawn, or a reservation ends or moves; but not for a claim met
        self.gave_way: dict[Job, int] = {}  # how often each holder has
        self.earlier_tasks = state.last_task  # higher ids are of this step
        self.settled_tasks = state.last_task  # higher ids are fresh: their start can still be withdrawn
        self.fresh: dict[Job, list[Fresh]] = {}
        self.losses: dict[Job, dict[Reason, Loss]] = {}  # announced after the step's last event
        self._token = object()  # unlike the draft itself, it keeps no facts alive
        self._seq = state.seq
        self._withdrawn: set[int] = set()  # positions
        self._is_out_of_order = False
        self._announced: dict[Job, facts.Reserve | None] = {}
        self._last_change: dict[Job, facts.Reserve | facts.Unreserve] = {}

    def note(self, fact: facts.Fact) -> None:
        apply(self.state, fact)
        self.facts.append(fact)

    def announce(self, decision: facts.Decision) -> None:
        self.version += 1
        decision.seq = self.state.seq + 1
        apply(self.state, decision)
        self.facts.append(decision)

    def start(self, job: Job, decision: Starting, instead_of: Fresh | None = None) -> None:
        before: _Admitted | _Grown
        if attempt := job.attempt:
            before = _Grown(attempt.counts, attempt.resized, (attempt.leader, attempt.leader_node, attempt.port))
        else:
            before = _Admitted(job.displaced, self.announced_for(job))
            self.given_back += job.reservation is not None and not job.reservation.claim
        if instead_of is None:
            record = Fresh(decision, len(self.facts), usage_beside(self.state.queues[job.queue], job), before)
            self.announce(decision)
        else:
            record, last_task = replace(instead_of, decision=decision, before=before), self.state.last_task
            apply(self.state, decision)
            self.state.last_task = max(last_task, self.state.last_task)
            self.facts[record.position] = decision
            self._withdrawn.remove(record.position)
        self.fresh.setdefault(job, []).append(record)

    def settle(self) -> None:
        """Before an eviction. It rests on the starts so far, so none of them may be withdrawn after it."""
        self.settled_tasks = self.state.last_task
        self.fresh.clear()

    def withdraw(self, job: Job, needed_by: Job) -> list[Fresh]:
        """Undo the job's fresh starts, as if they had never been decided."""
        state, attempt, records = self.state, job.attempt, self.fresh.pop(job)
        assert attempt
        self.version += 1
        self.given_back += 1
        self._is_out_of_order = True
        for fresh in reversed(records):
            decision, record = fresh.decision, fresh.before
            self._withdrawn.add(fresh.position)
            tasks.release(state, [start.id for start in decision.start or ()])
            if isinstance(record, _Grown):
                attempt.counts, attempt.resized = record.counts, record.resized
                tasks.lead(attempt, *record.leader)
                continue
            tasks.close_attempt(job, attempt)
            job.phase, job.attempts, job.displaced = Phase.WAITING, job.attempts - 1, record.displaced
            self._announced[job] = record.reservation
            self._last_change[job] = unreserve(job, Reason.OUTRANKED, needed_by)
        state.changes.jobs[job] = None
        while state.last_task > self.settled_tasks and state.last_task not in state.tasks:
            state.last_task -= 1
        return records

    def mark(self) -> tuple[object, int]:
        """During the passes, it is the same only while the state is."""
        return self._token, self.version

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

    def has_given_way_often(self, job: Job) -> bool:
        """Ranks depend on the jobs compared and on claims, so holders can pass each other in a circle."""
        return self.gave_way.get(job, 0) >= _OFTEN

    def change_reservation(self, job: Job, change: facts.Reserve | facts.Unreserve) -> None:
        self.version += 1
        self.given_back += job.reservation is not None
        self._announced[job] = self.announced_for(job)
        self._last_change[job] = change
        if isinstance(change, facts.Reserve):
            reservations.reserve(self.state, change)
        else:
            reservations.drop(self.state, job)

    def close(self) -> list[facts.Fact]:
        if self._is_out_of_order:
            self._renumber()
        for job, change in self._last_change.items():
            before = self._announced[job]
            if job.phase is not Phase.WAITING or (before is None and isinstance(change, facts.Unreserve)):
                continue
            if before and isinstance(change, facts.Reserve) and _looks_the_same(before, change):
                change.seq = before.seq
                self.facts.append(facts.Revised(reservation=change))
            else:
                change.seq = self.state.seq = self.state.seq + 1
                self.facts.append(change)
        return self.facts

    def _renumber(self) -> None:
        self.facts = [fact for position, fact in enumerate(self.facts) if position not in self._withdrawn]
        self.state.seq = self._seq
        for fact in self.facts:
            if isinstance(fact, facts.Decision):
                fact.seq = self.state.seq = self.state.seq + 1


def unreserve(job: Job, reason: Reason, needed_by: Job | None = None) -> facts.Unreserve:
    name, uid = (needed_by.name, needed_by.uid) if needed_by else (None, None)
    return facts.Unreserve(reason=reason, job=job.name, uid=job.uid, for_=name, for_uid=uid)


def _looks_the_same(one: facts.Reserve, other: facts.Reserve) -> bool:
    return one.start_by == other.start_by and one.nodes == other.nodes
