"""Making room: the largest size that a job can have after lawful evictions, and the victims for exactly that size."""

from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from moorage_engine.accounting import Ledger
from moorage_engine.admission import Obstacle
from moorage_engine.clearing import Candidates, Clearing
from moorage_engine.clearing_domains import clear_a_domain
from moorage_engine.draft import Draft
from moorage_engine.fitting import Placement
from moorage_engine.index.demand import Choice, Part
from moorage_engine.index.whole import Index
from moorage_engine.limiting import needs_of
from moorage_engine.outlook import Passed
from moorage_engine.placement import with_free_room
from moorage_engine.quotas import AS_IT_IS, Usage, entitles
from moorage_engine.shapes import Size
from moorage_engine.sizing import downward, largest
from moorage_engine.state import Job, Node, Queue, promised_to
from moorage_engine.trial import Trial
from moorage_engine.vectors import ask_for, core_of
from moorage_engine.victims import Law, Victim, where_entitled
from moorage_schemas.reasons import Reason

_SIZES_TRIED = 32
_NODES_TRIED_FIRST = 4


class Clearance(NamedTuple):
    size: Size
    placement: Placement
    start_by: int
    victims: list[tuple[Victim, Reason]]
    passed: Passed


def best_clearance(
    index: Index, draft: Draft, job: Job, queue: Queue, fits_now: Size | None, any_size: bool = False
) -> Clearance | list[Obstacle]:
    """The largest. At equal size: without victims, then on the earlier flavor, then with victims that come sooner.

    With `any_size`, it only tells whether there is one, and may stop at the minimum.
    """
    found, obstacles = [], []
    for choice in index.places[job].line.choices:
        maker = RoomMaker(index, draft, job, queue, choice)
        if clearance := maker.clearance(fits_now, any_size):
            victims = [victim.order for victim, _ in reversed(clearance.victims)]
            found.append(((-sum(clearance.size.counts.values()), bool(victims), choice.rank, victims), clearance))
        obstacles += maker.obstacles
    return min(found, key=lambda entry: entry[0])[1] if found else obstacles


class RoomMaker:
    def __init__(self, index: Index, draft: Draft, job: Job, queue: Queue, choice: Choice) -> None:
        self._index = index
        self._draft = draft
        self._job = job
        self._queue = queue
        self._choice = choice
        self._promised = promised_to(job)
        self._hoped: dict[Queue, None] = {}  # where evictions of its own could have entitled it at a size that failed
        self.obstacles: list[Obstacle] = []

    def clearance(self, fits_now: Size | None, any_size: bool) -> Clearance | None:
        """For more than fits now."""
        shape = self._choice.shape
        now = self._index.state.time
        if self._promised < now or (self._promised == now and not fits_now):
            return None  # It is overdue, or waits only for tasks to stop.
        if fits_now:
            found = largest(shape, fits_now, self._at)
        elif found := self._at(shape.least):
            if any_size:
                return found
            found = largest(shape, shape.least, self._at) or found
        if not self._hoped:
            return found
        # A larger size may need the very victim that entitles the job, where a smaller one has no use for it.
        floor = found.size if found else fits_now or shape.least
        sizes = downward(
            shape, floor, lambda size: any(entitles(side, size.ask, size.ask.vector) for side in self._hoped)
        )
        return next(filter(None, map(self._at, islice(sizes, _SIZES_TRIED))), found)

    def _at(self, size: Size) -> Clearance | None:
        """The job may become entitled by evicting on its own side. That is tried for, but must be a side effect."""
        sure = where_entitled(self._queue, size, AS_IT_IS)
        if self._index.unclaimed and (found := self._without_victims(size, sure)):
            return found
        law = self._law(size, sure)
        if not law.sources and not self._index.clearing and not self._job.displaced:
            return None
        hoped = [side for side in self._queue.path if side not in sure and self._may_become_entitled(side, size, law)]
        if hoped:
            hopeful = self._law(size, sure + hoped)
            if hopeful.sources != law.sources:
                for first in (None, *hoped):
                    if found := self._in_time(size, hopeful, first):
                        return found
                if self._job.displaced or any(source.evicts for source in law.sources.values()):
                    self._hoped.update(dict.fromkeys(hoped))
        return self._in_time(size, law, None) if law.sources or self._index.clearing else None

    def _without_victims(self, size: Size, entitled_at: Collection[Queue]) -> Clearance | None:
        """As any search would begin, but with no look at every queue."""
        obstacles, self.obstacles = self.obstacles, []
        found = self._in_time(size, Law(self._index, self._draft, self._job, size, entitled_at, takes=False), None)
        self.obstacles = obstacles
        return found

    def _law(self, size: Size, entitled_at: Collection[Queue]) -> Law:
        return Law(self._index, self._draft, self._job, size, entitled_at)

    def _may_become_entitled(self, side: Queue, size: Size, law: Law) -> bool:
        has_victims = self._job.displaced or any(side in queue.path for queue in law.sources)
        return has_victims and entitles(side, size.ask, size.ask.vector)

    def _in_time(self, size: Size, law: Law, first: Queue | None) -> Clearance | None:
        """The victims decide when the job starts, and that decides which reservations it runs into."""
        start_by = now = self._index.state.time
        while True:
            trial = Trial(self._index.state, self._job, self._queue, size, law, start_by)
            found = self._try(trial, size, first)
            if not (found and self._is_useful(found) and trial.by_time and start_by < found.start_by):
                break
            start_by = found.start_by
        if found and self._is_useful(found) and start_by > now:
            found = self._irreducible(found, law, start_by)
        if found and self._is_useful(found):
            return found
        is_rough, is_later = bool(found or law.sources) or len(self._choice.parts) > 1, start_by > now
        longest = trial.last_check - now
        limits = [limit for limit, _ in trial.shortages(needs_of(trial.state, self._job, self._queue, size))]
        by_change = (is_rough and not self._job.required_node) or is_later or bool(limits and law.sources)
        # Fresh starts are taken first, so the search goes another way once they no longer are.
        by_time = is_later or (is_rough and (trial.by_time or bool(self._draft.fresh)))
        self.obstacles += [Obstacle(limit, True, longest, by_change, by_time) for limit in (None, *limits)]
        return None

    def _is_useful(self, found: Clearance) -> bool:
        """A holder does not trade the start that it was promised for a later one, unless it evicts."""
        return bool(found.victims) or found.start_by < self._promised

    def _irreducible(self, found: Clearance, law: Law, judged_at: int) -> Clearance | None:
        """Without its slowest victim the job would start and end sooner, and may then fit without that one."""
        victims = [victim for victim, _ in found.victims]
        by_grace = sorted(victims, key=self._killed_at)
        for rest in (by_grace[:-1], victims) if victims else ():
            clearing = self._sooner(rest, found.size, law, judged_at)
            if clearing and len(clearing.trial.victims) < len(victims):
                trial = clearing.trial
                fewer = self._concluded(clearing, found.size)
                if fewer is None or (trial.by_time and trial.start_by < fewer.start_by):
                    return None
                return self._irreducible(fewer, law, trial.start_by)
        return found

    def _sooner(self, victims: list[Victim], size: Size, law: Law, before: int) -> Clearing | None:
        """With no victims but these, if they let the job start before that time."""
        start_by = max(map(self._killed_at, victims), default=self._index.state.time)
        while start_by < before:
            trial = Trial(self._index.state, self._job, self._queue, size, law, start_by)
            for victim in victims:
                trial.add(victim)
            clearing = self._cleared(trial, size, lambda _: iter(()))
            if clearing is None or not trial.by_time or self._start_by(clearing, size) <= start_by:
                return clearing
            start_by = self._start_by(clearing, size)
        return None

    def _try(self, trial: Trial, size: Size, first: Queue | None) -> Clearance | None:
        law = trial.law
        if first and not self._become_entitled(trial, size, first):
            return None
        node = self._index.state.nodes.get(self._job.required_node or "")
        is_plain = len(self._choice.parts) == 1 and not self._choice.parts[0].pool.levels

        def candidates(limit: Ledger | None) -> Iterator[Victim]:
            if limit:
                return law.candidates(limit)
            return law.candidates_on(node) if node else law.candidates(of_use=self._is_of_use if is_plain else None)

        clearing = self._cleared(trial, size, candidates)
        return self._concluded(clearing, size) if clearing else None

    def _is_of_use(self, other: Job) -> bool:
        group, pool, _ = self._choice.parts[0]
        for node in other.attempt.nodes if other.attempt else ():
            if group.ask.fits(node.size) and node in pool.by_size:
                return True
        return False

    def _concluded(self, clearing: Clearing, size: Size) -> Clearance | None:
        """With shrinks in the place of evictions where they would do, if the victims are lawful."""
        trial = clearing.trial
        for victim in [victim for victim in trial.victims if victim.job.elastic and not victim.task][::-1]:
            milder = self._by_shrinking(victim, clearing, size)
            if milder and self._with_rules(milder.trial, size) is not None:
                clearing = milder
            elif milder and self._entitled(milder, size) != self._entitled(clearing, size):
                return None  # the rest of that job would go only to entitle this one
        trial.by_time |= clearing.trial.by_time
        victims = self._with_rules(clearing.trial, size)
        if victims is None:
            return None
        return Clearance(
            size, clearing.placement, self._start_by(clearing, size), victims, trial.passed(clearing.placement.nodes)
        )

    def _cleared(self, trial: Trial, size: Size, candidates: Candidates) -> Clearing | None:
        needs = needs_of(trial.state, self._job, self._queue, size)
        for limit, _ in trial.shortages(needs):
            if next(candidates(limit), None) is None:
                return None
        clearing = Clearing(trial, self._choice.at(size), needs, self._with_room)
        levels = clearing.parts[0].pool.required_levels
        if not (clear_a_domain(clearing, candidates, levels) if levels else clearing.find(candidates)):
            return None
        entitled = where_entitled(self._queue, size, trial.after)
        if entitled != where_entitled(self._queue, size, AS_IT_IS):
            clearing.spare_the_needless(lambda: where_entitled(self._queue, size, trial.after) != entitled)
        clearing.spare_the_needless(lambda: False)
        return clearing

    def _by_shrinking(self, whole: Victim, clearing: Clearing, size: Size) -> Clearing | None:
        """Whether, beside the other victims, some tasks of this elastic job are enough."""
        old = clearing.trial
        tasks = old.law.tasks_of(whole.job, whole.source)
        if not tasks or whole not in old.victims:
            return None
        # It has only so many to give, and those of the highest ranks may not be where they help most.
        nodes = list({node: None for task in tasks for node in task.nodes})[:_NODES_TRIED_FIRST]
        for first in (None, *nodes) if len(nodes) > 1 else (None,):
            trial = Trial(old.state, self._job, self._queue, size, old.law, old.start_by)
            for victim in old.victims:
                if victim is not whole:
                    trial.add(victim)
            if found := self._cleared(trial, size, partial(_beginning_on, first, tasks)):
                return found
        return None

    def _entitled(self, clearing: Clearing, size: Size) -> list[Queue]:
        return where_entitled(self._queue, size, clearing.trial.after)

    def _become_entitled(self, trial: Trial, size: Size, side: Queue) -> bool:
        for victim in trial.law.candidates_below(side):
            lacking = size.ask.lacking(side.owed - trial.after.of(side))
            if not lacking:
                break
            if ask_for(victim.vector).lanes & lacking and not trial.has(victim):
                trial.take(victim)
        return side in where_entitled(self._queue, size, trial.after)

    def _with_rules(self, trial: Trial, size: Size) -> list[tuple[Victim, Reason]] | None:
        """None unless each is lawful in its turn, given where the job really ends up entitled."""
        law, entitled = trial.law, where_entitled(self._queue, size, trial.after)
        if entitled != law.entitled_at and set(entitled) != set(law.entitled_at):
            law = self._law(size, entitled)
        usage, victims = Usage(), []
        for victim in trial.victims:
            if (rule := law.rule(victim, usage)) is None or not law.stays_lawful(victim, rule, trial.after):
                return None
            victims.append((victim, rule))
            usage.add(victim.source.queue, -victim.vector)
        return victims

    def _with_room(self, part: Part) -> Iterator[Node]:
        """Nodes that are being cleared come first, which leaves the idle ones to others."""
        ask, pool = part.group.ask, part.pool.by_size
        claims_count = not self._may_outrank_a_claim()
        nodes: Iterable[Node] = self._index.unclaimed if claims_count else self._index.clearing
        if self._job.required_node:
            nodes = pool.roomiest_first()
        rooms = [(node.free + node.stopping - node.claimed * claims_count, node) for node in nodes if node.stopping]
        if not rooms:
            return iter(with_free_room(part))
        cleared = sorted(
            [(core_of(room), node.number, node) for room, node in rooms if ask.fits(room) and node in pool]
        )
        return chain((node for _, _, node in cleared), with_free_room(part))

    def _may_outrank_a_claim(self) -> bool:
        job, across = self._job, self._queue.path[-1].named  # A quota includes those below it.
        for queue, tenants in self._index.tenancy.of.items():
            if tenants.claims and (
                job.required_node or (tenants.claims[0][0] < job.priority if queue is self._queue else across)
            ):
                return True
        return False

    def _start_by(self, clearing: Clearing, size: Size) -> int:
        """The end of the longest grace among the victims, and the tasks that were stopping where the job needs room."""
        state = self._index.state
        ledgers = [*clearing.placement.nodes, *(limit for limit, _ in needs_of(state, self._job, self._queue, size))]
        ends = [killed_at for ledger in ledgers for _, killed_at in ledger.stops]
        return max([state.time, *ends, *map(self._killed_at, clearing.trial.victims)])

    def _killed_at(self, victim: Victim) -> int:
        return self._index.state.time + (0 if victim.fresh else victim.job.grace)


def _beginning_on(node: Node | None, tasks: list[Victim], _: Ledger | None) -> Iterator[Victim]:
    return iter(sorted(tasks, key=lambda task: node not in task.nodes))
