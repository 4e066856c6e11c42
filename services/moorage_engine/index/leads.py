"""What a search for a start_by has learned, so that the next one need look only at a few nodes."""

from moorage_engine.index.demand import Choice
from moorage_engine.index.recent import Recent
from moorage_engine.quotas import entitles
from moorage_engine.state import Job, Node

Nodes = dict[Node, None]

_MOST = 64  # With more nodes, a search over all, which stops at the first moment with room, is mostly faster.


class Leads:
    __slots__ = ("_seen", "_terms", "before", "has_news", "nodes", "planned")

    def __init__(self) -> None:
        self.planned: Nodes = {}  # of the last plan that was found
        self.nodes: Nodes = {}  # No other has room for a task before that time.
        self.before = 0
        self.has_news = False  # whether they may have room for all
        self._terms: tuple[object, ...] = ()
        self._seen = 0

    def begin(self, nodes: Nodes, before: int) -> None:
        """Once it is known that there is no start before this time, and that only these have room for a task."""
        self.nodes, self.before, self.has_news = nodes, before, False

    def follow(self, improved: Recent, holder: Job, choice: Choice, before: int) -> bool:
        """Take in the nodes that have gained room. If this returns False, they must `begin` anew."""
        assert holder.reservation
        least, (group, pool, _) = choice.shape.least.ask, choice.parts[0]
        entitled = [entitles(side, least, side.committed + least.vector) for side in holder.reservation.queue.path]
        terms = improved, holder.time_limit, holder.reservation.announcement.made, entitled
        seen, self._seen = self._seen, improved.count
        if terms != self._terms or not self.before:
            self._terms = terms
            return False
        self.before = min(self.before, before)
        for node in improved.since(seen):
            if group.ask.fits(node.free + node.freed_by(self.before - 1)) and node in pool.by_size:
                self.nodes[node], self.has_news = None, True
        return len(self.nodes) <= _MOST + group.min_count
