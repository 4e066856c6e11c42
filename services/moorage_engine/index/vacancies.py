"""The nodes of a pool, by how soon each could have room for one task, for a job that every reservation binds.

The times are lower bounds, since they leave out how long the job would run. With them, a search for a start_by need
not pass all the nodes that others have reserved already.
"""

from bisect import bisect_left, insort

from moorage_engine.accounting import NEVER
from moorage_engine.index.pools import Pool
from moorage_engine.index.recent import Recent
from moorage_engine.state import Node
from moorage_engine.vectors import Ask, Vector, core_of

Vacancy = tuple[int, bool, Vector, int, Node]


def vacancy_at(time: int, node: Node) -> Vacancy:
    """They sort as a search prefers them: by time, then busy nodes before idle ones, and the tightest first."""
    freed = node.freed_by(time)
    return time, not freed, core_of(node.free + freed), node.number, node


class Vacancies:
    __slots__ = ("_ask", "_changed", "_entries", "_of_node", "_pool", "_seen")

    def __init__(self, ask: Ask, pool: Pool, changed: Recent) -> None:
        self._ask, self._pool = ask, pool
        self._changed, self._seen = changed, 0
        self._entries: list[Vacancy] = []
        self._of_node: dict[Node, Vacancy] = {}

    def in_order(self, now: int) -> list[Vacancy]:
        past = self._entries[: bisect_left(self._entries, (now,))]
        for node in (*self._changed.since(self._seen), *(entry[-1] for entry in past)):
            if old := self._of_node.pop(node, None):
                del self._entries[bisect_left(self._entries, old)]
            if node in self._pool.by_size and (time := self._soonest_on(node, now)) < NEVER:
                self._of_node[node] = vacancy_at(time, node)
                insort(self._entries, self._of_node[node])
        self._seen = self._changed.count
        return self._entries

    def _soonest_on(self, node: Node, now: int) -> int:
        changes = [(holding.end, vector) for holding, vector in node.held.items()]
        for one, vector in node.reserved.items():
            if one.start_by is not None:
                changes += (one.start, -vector), (one.end, vector)
        time, room = now, node.free
        for at, more in sorted(changes):
            if at > time:
                if self._ask.fits(room):
                    break
                time = at
            room += more
        return time if self._ask.fits(room) else NEVER
