"""Growth: last in the pass, elastic jobs take idle room, task by task. It evicts nobody."""

from collections import deque
from collections.abc import Iterable, Iterator
from heapq import heapify, heappop, heappush, heapreplace
from typing import NamedTuple

from moorage_engine import starts
from moorage_engine.accounting import Ledger
from moorage_engine.admission import Obstacle
from moorage_engine.draft import Draft
from moorage_engine.fitting import Placement
from moorage_engine.index.demand import Part
from moorage_engine.index.growers import Growers, wanted_by
from moorage_engine.index.whole import Index
from moorage_engine.keeping import give_way
from moorage_engine.limiting import limits_of
from moorage_engine.outlook import Outlook, Passed, limit_in_the_way
from moorage_engine.placement import best_first
from moorage_engine.queue_order import in_queue_order
from moorage_engine.quotas import Usage, entitles
from moorage_engine.shapes import Group, Size
from moorage_engine.sizing import turn_of
from moorage_engine.state import Job, Node, Queue, State
from moorage_engine.topology import nearest_first
from moorage_engine.vectors import Ask, Vector
from moorage_engine.waking import let_sleep, may_reach_across


class _Beside(Outlook):
    """For one more task, beside those that this round of growth has handed out."""

    yields_to_claims = True

    def more_by(self, ledger: Ledger, time: int) -> Vector:
        return self.released.get(ledger, 0)


class _Grower:
    def __init__(self, kin: Growers, position: int) -> None:
        self.kin = kin
        self.position = position
        self.size, _, self.job = kin.entries[position]
        assert self.job.attempt
        self.attempt = self.job.attempt
        self.wanted = wanted_by(self.job)
        self.gained = 0
        self.counts = dict(self.attempt.live)
        self.placement = Placement()
        self.passed: Passed = {}

    def next_group(self) -> Group:
        groups = [self.job.shape.groups[name] for name in self.wanted]
        return min(groups, key=lambda group: turn_of(group, self.counts[group.name])) if groups[1:] else groups[0]

    def turn(self) -> tuple[int, int, int, int, "_Grower"]:
        """Higher priority first, and equals in turn, beginning with the smaller."""
        return -self.job.priority, self.gained, self.size, self.job.uid, self


class _Nodes:
    """Those that are left for a kind of task in a round, in order."""

    def __init__(self, grower: _Grower, part: Part) -> None:
        nodes, levels = best_first(part), part.pool.levels
        self.present: Node | None = None
        self._untried = nearest_first(nodes, grower.attempt.nodes, levels) if levels else iter(nodes)
        self._later: deque[Node] = deque()

    def move_on(self) -> bool:
        self.present = next(self._untried, None) or (self._later.popleft() if self._later else None)
        return self.present is not None

    def come_back_later(self) -> None:
        if self.present:
            self._later.append(self.present)
        self.present = None


class _Wish(NamedTuple):
    job: Job
    adds: Vector
    grower: _Grower
    group: Group
    node: Node

    @property
    def options(self) -> list[tuple[Ask, Vector]]:
        return [(self.job.shape.least.ask, self.adds)]


def one_more(job: Job, group: Group) -> Size:
    return Size({group.name: 1}, group.counted, job.shape)


def grow(index: Index, draft: Draft, budget: int) -> int:
    """Returns the number of jobs that grew."""
    state = index.state
    eager = {state.queues[name]: list(kin) for name, kin in index.eager.items() if not index.anybody_waits_in(name)}
    if not eager:
        return 0
    handing_out = _Round(state)
    grown = handing_out.share_out(eager, budget)
    for queue, its_growers in eager.items():
        for growers in its_growers:
            obstacles = handing_out.obstacles.get(growers, [])
            # On paper, the tasks handed out count as if they never ended. Only a lack of free room is then certain.
            if not grown or (obstacles == [Obstacle()] and not growers.appetite.alone):
                _let_sleep(index, growers, queue, obstacles)
    for grower in grown:
        draft.start(grower.job, starts.grow(state, grower.job, grower.placement))
    index.refresh()
    for grower in grown:
        give_way(index, draft, grower.job, grower.passed)
    return len(grown)


def _let_sleep(index: Index, growers: Growers, queue: Queue, obstacles: list[Obstacle]) -> None:
    asks = [growers.demand.shape.least.ask]
    is_reserved = any(obstacle.reserved for obstacle in obstacles)
    if is_reserved and (growers.appetite.alone or may_reach_across(index, queue, asks)):
        obstacles = [*obstacles, Obstacle(by_change=True)]
    index.calm(growers)
    growers.demand.await_room()
    let_sleep(index, growers, queue, asks if is_reserved else (), growers.demand.for_free, obstacles)


class _Round:
    """Hands tasks out on paper, so that each job gets all of its own in one decision."""

    def __init__(self, state: State) -> None:
        self.obstacles: dict[Growers, list[Obstacle]] = {}
        self._state = state
        self._usage = Usage()
        self._released: dict[Ledger, Vector] = {}  # less than nothing
        self._nodes: dict[tuple[Growers, int], _Nodes] = {}
        self._met_reservations: set[Growers] = set()

    def share_out(self, eager: dict[Queue, list[Growers]], budget: int) -> list[_Grower]:
        grown: dict[_Grower, None] = {}
        wishes = {queue: self._wishes(its_growers) for queue, its_growers in eager.items()}
        for _, adds, grower, group, node in in_queue_order(wishes, self._state, self._usage, {}):
            outlook = self._outlook(grower, group)
            if not group.ask.fits(outlook.on(node)) or self._limit_in_the_way(outlook):
                continue  # another queue was first
            if grower not in grown and len(grown) >= budget:
                break
            passed = outlook.passed([node])
            if grown and not self._goes_with(grown, grower, adds, passed):
                break
            grown[grower] = None
            grower.passed.update(passed)
            self._give(grower, group, node, outlook.on(node))
            self._usage.add(grower.attempt.queue, adds)
        return list(grown)

    def _goes_with(self, grown: dict[_Grower, None], grower: _Grower, adds: Vector, passed: Passed) -> bool:
        """A decision that takes reserved room rests on the job's entitlement, which nothing in its round may end."""
        first = next(iter(grown))
        if not passed and not first.passed:
            return True
        ask, path = grower.job.shape.least.ask, grower.attempt.queue.path
        now, then = ([entitles(queue, ask, self._usage.of(queue) + more) for queue in path] for more in (0, adds))
        return first is grower and len(grown) == 1 and now == then

    def _give(self, grower: _Grower, group: Group, node: Node, room: Vector) -> None:
        number = list(grower.counts).index(group.name)
        order = grower.kin.demand.choices[0].parts[number].pool.order
        taken = grower.placement.put(group, node, 1, order.devices_for(group, node, 1, room))
        self._released[node] = self._released.get(node, 0) - taken
        if order.spreads and not grower.job.shape.topology:
            self._nodes[grower.kin, number].come_back_later()
        grower.counts[group.name] += 1
        grower.gained += 1
        grower.wanted[group.name] -= 1
        if not grower.wanted[group.name]:
            del grower.wanted[group.name]
        for ledger in grower.attempt.books:
            self._released[ledger] = self._released.get(ledger, 0) - group.counted.vector

    def _wishes(self, its_growers: Iterable[Growers]) -> Iterator[_Wish]:
        """Of jobs with one appetite, the next is looked at only once the one before it has got a task."""
        turns = [_Grower(growers, 0).turn() for growers in its_growers]
        heapify(turns)
        while turns:
            grower = turns[0][-1]
            if not grower.wanted:
                heappop(turns)
            elif node := self._node_for(grower, group := grower.next_group()):
                gained = grower.gained
                yield _Wish(grower.job, group.counted.vector, grower, group, node)
                heapreplace(turns, grower.turn())
                if grower.gained and not gained and grower.position + 1 < len(grower.kin.entries):
                    heappush(turns, _Grower(grower.kin, grower.position + 1).turn())
            else:
                del grower.wanted[group.name]

    def _node_for(self, grower: _Grower, group: Group) -> Node | None:
        """Room only shrinks in a round, so a node that was passed over stays so."""
        kin, outlook = grower.kin, self._outlook(grower, group)
        if kin in self.obstacles and not kin.appetite.alone:
            return None
        if limit := self._limit_in_the_way(outlook):
            self.obstacles.setdefault(kin, []).append(Obstacle(limit, outlook.reserved))
            return None
        number = list(grower.counts).index(group.name)
        if (nodes := self._nodes.get((kin, number))) is None:
            nodes = self._nodes[kin, number] = _Nodes(grower, kin.demand.choices[0].parts[number])
        while (node := nodes.present) is None or node.required_by or not group.ask.fits(outlook.on(node)):
            if not nodes.move_on():
                was_reserved = outlook.reserved or kin in self._met_reservations
                self.obstacles.setdefault(kin, []).append(Obstacle(None, was_reserved))
                return None
        if outlook.reserved:
            self._met_reservations.add(kin)
        return node

    def _outlook(self, grower: _Grower, group: Group) -> Outlook:
        outlook = _Beside(self._state, grower.job, grower.attempt.queue, one_more(grower.job, group))
        outlook.end, outlook.released, outlook.usage = grower.job.end, self._released, self._usage
        return outlook

    def _limit_in_the_way(self, outlook: Outlook) -> Ledger | None:
        limits = limits_of(self._state, outlook.job, outlook.queue)
        return limit_in_the_way(outlook, [(limit, outlook.ask) for limit in limits])
