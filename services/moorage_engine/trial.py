"""A set of victims on trial: lawful at every moment, and undone rather than copied."""

from bisect import bisect_left, insort
from collections import defaultdict

from moorage_engine.accounting import NEVER, Ledger
from moorage_engine.binding import Standing
from moorage_engine.outlook import Outlook
from moorage_engine.quotas import Usage
from moorage_engine.shapes import Size
from moorage_engine.state import Job, Node, Queue, State, Task
from moorage_engine.vectors import Vector
from moorage_engine.victims import Law, Victim


class Trial(Outlook):
    """The job's outlook with the stopping tasks and these victims gone. Whom it outranks is judged with them there."""

    counts_on_stopping = True

    def __init__(self, state: State, job: Job, queue: Queue, size: Size, law: Law, start_by: int) -> None:
        super().__init__(state, job, queue, size)
        self.end = min(start_by + job.time_limit, NEVER)
        self.start_by = start_by
        if self.standing:  # A claim is a new promise, so what an earlier one had to set against others is lost.
            self.standing = Standing(self.standing.made)
        self.law = law
        self.victims: list[Victim] = []  # in order
        self.after = Usage()
        self.touched: dict[Node, None] = {}
        self._of_job: dict[Job, dict[Task | None, Victim]] = {}
        self._shrunk: defaultdict[tuple[Job, str], int] = defaultdict(int)
        self._gone: dict[Ledger, dict[int, Vector]] = {}  # by when time limits would have ended it anyway
        self._kinds: defaultdict[object, int] = defaultdict(int)
        self._samples: dict[object, Victim] = {}

    def has(self, victim: Victim) -> bool:
        taken = self._of_job.get(victim.job)
        return taken is not None and (None in taken or victim.task in taken)

    def take(self, victim: Victim) -> list[Victim] | None:
        """None if that would not be lawful. Else the victims that it replaces: tasks of a job that now goes whole."""
        job, task = victim.job, victim.task
        if task and job.attempt:
            name = task.group.name
            if job.attempt.live[name] - self._shrunk[job, name] <= task.group.min_count:
                return None
        replaced = [] if task else list(self._of_job.get(job, {}).values())
        for part in replaced:
            self.spare(part)
        if self._is_lawful_with(victim):
            self.add(victim)
            return replaced
        for part in replaced:
            self.add(part)
        return None

    def add(self, victim: Victim) -> None:
        """Unchecked: for one that was in the set before."""
        insort(self.victims, victim)
        self._of_job.setdefault(victim.job, {})[victim.task] = victim
        self._count(victim, 1)

    def spare(self, victim: Victim) -> None:
        del self.victims[bisect_left(self.victims, victim)], self._of_job[victim.job][victim.task]
        self._count(victim, -1)

    def go_back_to(self, victims: list[Victim]) -> None:
        for victim in list(self.victims):
            self.spare(victim)
        for victim in victims:
            self.add(victim)

    def starts_before(self, time: int) -> bool:
        self.by_time = self.by_time or self.start_by < time
        return self.start_by < time

    def more_by(self, ledger: Ledger, time: int) -> Vector:
        stopping = sum([vector for (end, _), vector in ledger.stops.items() if end > time])
        return stopping + sum([vector for end, vector in self._gone.get(ledger, {}).items() if end > time])

    def _is_late(self) -> bool:
        """A holder that could start now is not excused a delay that its own victims would cause."""
        return self.start_by <= self.state.time and super()._is_late()

    def _count(self, victim: Victim, sign: int) -> None:
        job, task = victim.job, victim.task
        assert job.attempt
        if task:
            self._shrunk[job, task.group.name] += sign
        self.after.add(victim.source.queue, -sign * victim.vector)
        for node in victim.nodes:
            self.touched[node] = None
            self._release(node, job.end, sign * victim.on(node))
        for ledger in job.attempt.books:
            self._release(ledger, job.end, sign * victim.vector)
        kind = (victim.source.queue, job.shape, job.priority, job.elastic, task is None, victim.vector)
        self._kinds[kind] += sign
        if self._kinds[kind]:
            self._samples[kind] = victim
        else:
            del self._kinds[kind], self._samples[kind]

    def _release(self, ledger: Ledger, end: int, vector: Vector) -> None:
        self.released[ledger] = self.released.get(ledger, 0) + vector
        if ledger.reserved or (self.state.cluster.keepers and isinstance(ledger, Queue)):
            gone = self._gone.setdefault(ledger, {})
            gone[end] = gone.get(end, 0) + vector
            self._profiles.pop(ledger, None)

    def _is_lawful_with(self, victim: Victim) -> bool:
        """A victim bears on those after it. They need no look each if their kinds would be lawful even as the last."""
        usage, rule = self.after, self.law.rule
        later = self.victims[bisect_left(self.victims, victim) :] if self.victims and victim < self.victims[-1] else ()
        if not later:
            return rule(victim, usage) is not None
        usage.add(victim.source.queue, -victim.vector)
        undone: list[Victim] = [victim]
        lawful = all(rule(sample, usage) for sample in (victim, *self._samples.values()))
        if not lawful:
            for other in (*reversed(later), victim):
                usage.add(other.source.queue, other.vector)
                undone.append(other)
                if not (lawful := rule(other, usage) is not None):
                    break
        for other in undone[1:]:
            usage.add(other.source.queue, -other.vector)
        usage.add(victim.source.queue, victim.vector)
        return lawful
