"""Checking one step after another."""

from collections import Counter
from dataclasses import dataclass

from moorage_engine import facts
from tests.engine.checker import completeness, net_result, promises, standing, starts, witness
from tests.engine.checker.books import Books
from tests.engine.checker.decisions import check_decision
from tests.engine.checker.faults import require
from tests.engine.checker.lawful import tasks_taken
from tests.engine.checker.moments import clearing_of, scene_of
from tests.engine.checker.scene import Scene
from tests.engine.checker.victims import check_clearing

_OF_A_PASS = (facts.Admit, facts.Preempt, facts.Reserve, facts.Unreserve, facts.Revised, facts.Displaced)


@dataclass
class Record:
    """A step, with what was witnessed inside it and after it."""

    time: int
    facts: list
    moments: list
    usage: dict
    unplaceable: set
    unfinished: bool  # it has left an eviction to the next step, at the same time


def _is_of_a_pass(fact):
    return isinstance(fact, _OF_A_PASS) or (isinstance(fact, facts.Resize) and bool(fact.start or fact.for_))


class Checker:
    def __init__(self, tally=None):
        self.books = Books()
        self.scene = Scene.of(self.books)
        self._unfinished = None
        self.tally = Counter() if tally is None else tally

    def take(self, record):
        books, step = self.books, record.facts
        if record.time > books.now:
            self.wait_until(record.time)
        books.pass_time(record.time)
        before = dict(books.reservations)
        net_result.check_announcements(step)
        first = next((place for place, fact in enumerate(step) if _is_of_a_pass(fact)), len(step))
        require(all(map(_is_of_a_pass, step[first:])), "events and timers come before the passes", step)
        self._enter(step[:first])
        clearings, proved, outranked, evictors = self._judge_moments(record)
        self._enter(step[first:])
        net_result.check_starts_were_proved(step, proved)
        net_result.check_victims_were_proved(step, clearings)

        scene = self.scene = Scene.of(books)
        standing.check_running_jobs(scene)
        standing.check_usage(scene, record.usage)
        standing.check_reservations(scene)
        net_result.check_victims_served(scene, clearings, outranked, self.tally)
        net_result.check_displaced(scene, clearings)
        promises.check_none_put_off(before, scene, step, outranked, evictors)
        self._unfinished = record if record.unfinished else None
        if not record.unfinished:
            self._check_complete(record)
        self.tally["steps"] += 1

    def wait_until(self, time):
        """No step comes before then."""
        if self._unfinished:
            self._check_complete(self._unfinished)
        promises.check_none_late(self.scene, time)

    def _check_complete(self, record):
        self._unfinished = None
        self.scene.as_it_is()
        completeness.check_waiting_jobs(self.scene, record.unplaceable, self.tally)
        completeness.check_elastic_jobs(self.scene, record.unplaceable)

    def _enter(self, some_facts):
        for fact in some_facts:
            if isinstance(fact, facts.JobDecision):
                check_decision(self.books, fact)
            if isinstance(fact, facts.Decision):
                self.tally[fact.type, str(fact.reason)] += 1
            self.books.take(fact)

    def _judge_moments(self, record):
        books, holders = self.books, dict(self.books.reservations)
        clearings, proved, outranked, evictors, taken = [], {}, set(), set(), set()
        for moment in record.moments:
            scene = scene_of(books, moment.before, taken)
            holders |= {job: hold.announcement for job, hold in scene.holds.items()}
            if isinstance(moment, witness.Clearance):
                clearings.append(clearing := clearing_of(scene, moment))
                check_clearing(clearing, self.tally)
                taken |= {task.id for task in tasks_taken(scene, clearing.victims)} - clearing.fresh_tasks
                proved |= net_result.proved_by_cutting_down(clearing, moment.cut_down)
                outranked |= {victim.job for victim in clearing.victims}
                evictors |= {clearing.job for _ in clearing.victims}
                job, counts = clearing.job, clearing.counts
                self.tally["sets of victims"] += bool(clearing.victims)
                self.tally["victims started in the same step"] += len(clearing.fresh)
            elif (decision := moment.decision).type == "reserve":
                promises.check_reserving(scene, decision)
                job, counts = books.jobs[decision.job], decision.counts or books.jobs[decision.job].minimum
            else:
                starts.check_start(scene, decision, record.unplaceable)
                proved |= {task.id: (decision.job, task.group, task.node) for task in decision.start}
                job, counts = books.jobs[decision.job], starts.counts_started(books.jobs[decision.job], decision)
            outranked |= promises.outranked_by(scene, job, counts, holders)
        return clearings, proved, outranked, evictors
