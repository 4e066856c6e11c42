"""Growth: last in the pass, elastic jobs take idle room, task by task. It evicts nobody."""

from collections import Counter
from collections.abc import Iterator
from heapq import heapify, heappop, heapreplace
from typing import NamedTuple

from moorage_engine import starts
from moorage_engine.accounting import Ledger
from moorage_engine.admission import Obstacle
from moorage_engine.draft import Draft
from moorage_engine.index import Index
from moorage_engine.index.demand import Part
from moorage_engine.keeping import give_way
from moorage_engine.limiting import limits_of
from moorage_engine.outlook import Outlook, Passed, limit_in_the_way
from moorage_engine.placement import Placement, with_free_room
from moorage_engine.queue_order import in_queue_order
from moorage_engine.quotas import Usage
from moorage_engine.sizing import turn_of
from moorage_engine.state import Job, Node, Queue
from moorage_engine.vectors import Vector
from moorage_engine.waking import let_sleep, may_reach_across


class _Beside(Outlook):
    """For one more task, beside those that this round of growth has handed out."""

    yields_to_claims = True

    def more_by(self, ledger: Ledger, time: int) -> Vector:
        return self.released.get(ledger, 0)


class _Grower:
    def __init__(self, job: Job, parts: list[Part]) -> None:
        assert job.attempt
        self.job = job
        self.attempt = attempt = job.attempt
        self.counts = dict(attempt.live)
        self.gained = 0
        self.placement: Placement = {}
        self.passed: Passed = {}
        self.obstacles: list[Obstacle] = []
        # Tasks that are still stopping keep their ranks.
        there = Counter(task.group.name for task in attempt.tasks.values()) if attempt.leaving else attempt.live
        self.wanted = {part: lack for part in parts if (lack := part.group.count - there[part.group.name]) > 0}
        self.nodes: dict[Part, tuple[Node | None, Iterator[Node]]] = {}

    def next_part(self) -> Part:
        return min(self.wanted, key=lambda part: turn_of(part.group, self.counts[part.group.name]))

    def turn(self) -> tuple[int, int, int, int, "_Grower"]:
        """Higher priority first, and equals in turn, beginning with the smaller."""
        return -self.job.priority, self.gained, sum(self.counts.values()), self.job.uid, self


class _Wish(NamedTuple):
    job: Job
    adds: Vector
    grower: _Grower
    part: Part
    node: Node


def grow(index: Index, draft: Draft, budget: int) -> int:
    """Returns the number of jobs that grew."""
    state = index.state
    growers = {
        state.queues[name]: [_Grower(job, index.growers[job].parts) for job in jobs]
        for name, jobs in index.eager.items()
        if not index.anybody_waits_in(name)
    }
    if not growers:
        return 0
    grown = _Round(index).share_out(growers, budget)
    for grower in grown:
        draft.start(grower.job, starts.grow(state, grower.job, grower.placement))
    index.refresh()
    for grower in grown:
        give_way(index, draft, grower.job, grower.passed)
    for queue, idle in growers.items() if not grown else ():
        for grower in idle:
            _let_sleep(index, grower, queue)
    return len(grown)


def _let_sleep(index: Index, grower: _Grower, queue: Queue) -> None:
    demand, obstacles = index.growers[grower.job], grower.obstacles
    ask = demand.parts[0].group.ask
    is_reserved = any(obstacle.reserved for obstacle in obstacles)
    if is_reserved and (len(demand.parts) > 1 or may_reach_across(index, queue, ask)):
        obstacles.append(Obstacle(by_change=True))
    let_sleep(index, index.watch(grower.job), queue, ask, demand.for_free, obstacles)


class _Round:
    """Hands tasks out on paper, so that each job gets all of its own in one decision."""

    def __init__(self, index: Index) -> None:
        self._state = index.state
        self._usage = Usage()
        self._released: dict[Ledger, Vector] = {}  # less than nothing

    def share_out(self, growers: dict[Queue, list[_Grower]], budget: int) -> list[_Grower]:
        grown: dict[_Grower, None] = {}
        wishes = {queue: self._wishes(its_growers) for queue, its_growers in growers.items()}
        for _, adds, grower, part, node in in_queue_order(wishes, self._state.total, self._usage):
            outlook = self._outlook(grower, part)
            if self._limit_in_the_way(outlook) or not part.group.ask.fits(outlook.on(node)):
                continue  # another queue was first
            if grower not in grown and len(grown) >= budget:
                break
            grown[grower] = None
            grower.passed.update(outlook.passed([node]))
            self._give(grower, part, node)
            self._usage.add(grower.attempt.queue, adds)
        return list(grown)

    def _give(self, grower: _Grower, part: Part, node: Node) -> None:
        counts = grower.placement.setdefault(part.group.name, {})
        counts[node] = counts.get(node, 0) + 1
        grower.counts[part.group.name] += 1
        grower.gained += 1
        grower.wanted[part] -= 1
        if not grower.wanted[part]:
            del grower.wanted[part]
        for ledger in (node, *grower.attempt.books):
            self._released[ledger] = self._released.get(ledger, 0) - part.group.ask.vector

    def _wishes(self, growers: list[_Grower]) -> Iterator[_Wish]:
        turns = [grower.turn() for grower in growers]
        heapify(turns)
        while turns:
            grower = turns[0][-1]
            if not grower.wanted:
                heappop(turns)
            elif node := self._node_for(grower, part := grower.next_part()):
                yield _Wish(grower.job, part.group.ask.vector, grower, part, node)
                heapreplace(turns, grower.turn())
            else:
                del grower.wanted[part]

    def _node_for(self, grower: _Grower, part: Part) -> Node | None:
        """Room only shrinks in a round, so a node that was passed over stays so."""
        outlook = self._outlook(grower, part)
        if limit := self._limit_in_the_way(outlook):
            grower.obstacles.append(Obstacle(limit, outlook.reserved))
            return None
        node, others = grower.nodes.get(part) or (None, iter(with_free_room(part)))
        while node is None or node.required_by or not part.group.ask.fits(outlook.on(node)):
            if (node := next(others, None)) is None:
                grower.obstacles.append(Obstacle(None, outlook.reserved))
                return None
        grower.nodes[part] = node, others
        return node

    def _outlook(self, grower: _Grower, part: Part) -> Outlook:
        outlook = _Beside(self._state, grower.job, grower.attempt.queue, part.group.ask)
        outlook.end, outlook.released, outlook.usage = grower.job.end, self._released, self._usage
        return outlook

    def _limit_in_the_way(self, outlook: Outlook) -> Ledger | None:
        limits = limits_of(self._state, outlook.job, outlook.queue)
        return limit_in_the_way(outlook, [(limit, outlook.ask) for limit in limits])
