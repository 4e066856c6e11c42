"""The order in which a start tries the nodes with room: by its cost there, and so that whole domains stay free.

Nodes with the same room and traits cost the same, so they are ranked together, and once for each ask.
"""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator
from functools import reduce
from heapq import heapify, heappop, heappush
from itertools import repeat
from typing import TYPE_CHECKING

from moorage_engine.devices import DeviceAsk
from moorage_engine.index.largest import Largest
from moorage_engine.index.levels import Occupancy, Path
from moorage_engine.packing import ENTERED_LAST, Packer, Spreader
from moorage_engine.shapes import Group
from moorage_engine.state import Node, State
from moorage_engine.vectors import Ask, Vector, amounts_from, core_of, greatest, least

if TYPE_CHECKING:
    from moorage_engine.index.pools import Pool

_RANKINGS = 256  # that are kept for a pool
_BATCH_SIZE = 4  # on average, for batches to pay


class _Alike:
    __slots__ = ("core", "nodes", "room", "serial", "traits", "useful")

    def __init__(self, room: Vector, traits: int, serial: int) -> None:
        self.room, self.traits, self.serial = room, traits, serial
        self.core = core_of(room)
        self.useful: Vector | None = None  # of the room, once it has been priced
        self.nodes: dict[Path, list[tuple[int, Node]]] = {}  # by lowest domain, the oldest first; none once it is gone


_Entry = tuple[int, Vector, Vector, int, int, _Alike]


class _Batch:
    """Rooms with the same traits and useful part, as on nodes of nearly one size. Most asks price them as one."""

    __slots__ = ("alikes", "columns", "floor", "roof")

    def __init__(self, alikes: list[_Alike]) -> None:
        self.alikes, rooms = alikes, [it.room for it in alikes]
        self.floor, self.roof = reduce(least, rooms), reduce(greatest, rooms)
        entries = ((it.core, it.room, it.traits, it.serial, it) for it in alikes)  # but for the cost
        self.columns = list(zip(*entries, strict=True))


class _Ranking:
    """The cheapest, then the tightest. Most searches want only the first few, so the rest are sorted on demand."""

    __slots__ = ("_first", "_rest", "seen")

    def __init__(self, entries: list[_Entry], seen: int) -> None:
        self.seen = seen  # the serial up to which it has them
        self._first: list[_Entry] = []
        self._rest = entries
        heapify(entries)

    def __iter__(self) -> Iterator[_Alike]:
        first, rest, position = self._first, self._rest, 0
        while position < len(first) or rest:
            if position == len(first):
                first.append(heappop(rest))
            if (alike := first[position][-1]).nodes:
                yield alike
            position += 1

    def add(self, entry: _Entry) -> None:
        if self._first and entry < self._first[-1]:
            insort(self._first, entry)
        else:
            heappush(self._rest, entry)

    def tidy(self, present: int) -> None:
        """Let go of those that are gone."""
        first, rest = self._first, self._rest
        if len(first) + len(rest) > 2 * present:
            first[:], rest[:] = ([entry for entry in entries if entry[-1].nodes] for entries in (first, rest))
            heapify(rest)
        while first and not first[0][-1].nodes:
            del first[0]


class _Sorting:
    """The nodes of one pool."""

    def __init__(self) -> None:
        self.rankings: dict[Ask, _Ranking] = {}
        self.alike: dict[tuple[Vector, int], _Alike] = {}  # in order of their serials
        self._filed: dict[Node, tuple[_Alike, Path, int]] = {}
        self.last_serial = 0
        self.batches: dict[tuple[Vector, int], _Batch] = {}  # of the first alikes, by useful part and traits
        self.batched = 0  # the last serial in them

    def put(self, node: Node, traits: int, domain: Path) -> None:
        if (filed := self._filed.get(node)) and filed[0].room == node.free:
            return
        self.discard(node)
        if (alike := self.alike.get((node.free, traits))) is None:
            self.last_serial += 1
            alike = self.alike[node.free, traits] = _Alike(node.free, traits, self.last_serial)
        insort(alike.nodes.setdefault(domain, []), (node.number, node))
        self._filed[node] = alike, domain, node.number

    def discard(self, node: Node) -> None:
        if filed := self._filed.pop(node, None):
            alike, domain, number = filed
            nodes = alike.nodes[domain]
            del nodes[bisect_left(nodes, (number,))]
            if not nodes:
                del alike.nodes[domain]
            if not alike.nodes:
                del self.alike[alike.room, alike.traits]


class Order:
    def __init__(self, state: State) -> None:
        self._state = state
        self.spreads = state.policy.placement == "spread"
        self._costs: Packer | Spreader = Spreader() if self.spreads else Packer(state)
        levels = state.policy.topology_levels
        self._occupancy = Occupancy(levels) if levels and not self.spreads else None
        self._sortings: dict[Pool, _Sorting] = {}
        self._traits: dict[Node, int] = {}
        self._largest = Largest()
        # As it is until a job asks for a GPU. The pools' shelves are in that order already.
        self.is_best_fit = not self._costs and not self._occupancy

    def nodes_for(self, pool: Pool, ask: Ask) -> Iterable[Node]:
        if self.is_best_fit:
            return pool.by_free.fitting(ask)
        ranking = self._ranking(pool, ask)
        if self._occupancy:
            return _sparing_whole_domains(ranking, self._occupancy)
        return (node for alike in ranking for _, node in alike.nodes[()])

    def rank_of(self, node: Node, ask: Ask) -> tuple[int, ...]:
        """For a choice between nodes of different pools."""
        domains = self._occupancy.worth(self._occupancy.lowest_of(node))[0] if self._occupancy else 0
        return domains, self._costs.cost(node.free, self._traits_of(node), ask).loss, core_of(node.free)

    def devices_for(self, group: Group, node: Node, tasks: int, room: Vector) -> list[int]:
        """The tasks must fit the room."""
        ask, devices = group.ask, []
        if not isinstance(ask, DeviceAsk):
            return []
        for _ in range(tasks):
            best = self._costs.cost(room, self._traits_of(node), ask).device
            if best is None or ask.devices > 1:
                return ask.tightest(room, tasks, node.free)
            devices.append(amounts_from(room, ask.first).index(best))
            room -= ask.vector + ask.on(devices[-1:])
        return devices

    def take_in_the_mix(self) -> None:
        if isinstance(self._costs, Spreader):
            return
        old, new = self._costs, Packer(self._state)
        if new.key == old.key:
            new.close()
            return
        old.close()
        self._costs, self._sortings, self._traits = new, {}, {}
        self.is_best_fit = not new and not self._occupancy

    def describe(self, node: Node, old: Iterable[Pool], new: Iterable[Pool]) -> None:
        self._traits.pop(node, None)
        rare = self._largest.if_rare
        self._largest.note(node)
        if self._largest.if_rare != rare:
            self._sortings, self._traits = {}, {}
        for pool in old:
            if pool in self._sortings:
                self._sortings[pool].discard(node)
        self.reshelve(node, new)

    def reshelve(self, node: Node, pools: Iterable[Pool]) -> None:
        if self._occupancy:
            self._occupancy.note(node)
        for pool in pools if self._sortings else ():
            if pool in self._sortings:
                self._put(self._sortings[pool], node)

    def forget(self, pool: Pool) -> None:
        self._sortings.pop(pool, None)

    def _put(self, sorting: _Sorting, node: Node) -> None:
        sorting.put(node, self._traits_of(node), self._occupancy.lowest_of(node) if self._occupancy else ())

    def _traits_of(self, node: Node) -> int:
        if node not in self._traits:
            is_spared = not self.spreads and self._largest.is_rare(node)
            self._traits[node] = self._costs.traits_of(node) | ENTERED_LAST * is_spared
        traits = self._traits[node]
        return traits if traits < ENTERED_LAST or self.spreads or node.free == node.size else traits - ENTERED_LAST

    def _ranking(self, pool: Pool, ask: Ask) -> _Ranking:
        """Up to date. Its list is changed only after a node has, so a search may go through it more than once."""
        if (sorting := self._sortings.get(pool)) is None:
            sorting = self._sortings[pool] = _Sorting()
            for node in pool.by_size.roomiest_first():
                self._put(sorting, node)
            self._batch(sorting)
        ranking = sorting.rankings.pop(ask) if ask in sorting.rankings else self._first_ranking(sorting, ask)
        sorting.rankings[ask] = ranking
        if len(sorting.rankings) > _RANKINGS:
            del sorting.rankings[next(iter(sorting.rankings))]
        seen = ranking.seen
        if seen == sorting.last_serial:
            return ranking
        ranking.seen = sorting.last_serial
        ranking.tidy(len(sorting.alike))
        for it in reversed(sorting.alike.values()):
            if it.serial <= seen:
                break
            if ask.fits(it.room):
                ranking.add(self._entry(it, ask))
        return ranking

    def _entry(self, it: _Alike, ask: Ask) -> _Entry:
        if it.useful is None:
            it.useful = self._costs.useful_part(it.room)
        room = it.room if it.useful == it.room else least(it.room, it.useful + ask.vector)
        return self._costs.cost(room, it.traits, ask).loss, it.core, it.room, it.traits, it.serial, it

    def _batch(self, sorting: _Sorting) -> None:
        """Group the rooms once, since after a new mix they must all be priced again for each ask."""
        groups: dict[tuple[Vector, int], list[_Alike]] = {}
        for it in sorting.alike.values():
            it.useful = self._costs.useful_part(it.room)
            groups.setdefault((it.useful, it.traits), []).append(it)
        if len(groups) * _BATCH_SIZE <= len(sorting.alike):
            sorting.batches, sorting.batched = {key: _Batch(each) for key, each in groups.items()}, sorting.last_serial

    def _first_ranking(self, sorting: _Sorting, ask: Ask) -> _Ranking:
        entries: list[_Entry] = []
        if sorting.last_serial > 2 * sorting.batched:  # Most of them may be gone.
            sorting.batches, sorting.batched = {}, 0
        for (useful, traits), batch in sorting.batches.items():
            room = least(batch.floor, useful + ask.vector)
            if ask.fits(room) and room == least(batch.roof, useful + ask.vector):
                entries += zip(repeat(self._costs.cost(room, traits, ask).loss), *batch.columns)
            elif ask.fits(batch.roof):
                entries += [self._entry(it, ask) for it in batch.alikes if ask.fits(it.room)]
        return _Ranking(entries, sorting.batched)


def _sparing_whole_domains(ranked: Iterable[_Alike], occupancy: Occupancy) -> Iterator[Node]:
    """Of nodes that cost the same, those of the tightest domain. A whole domain is broken last, whatever it saves."""
    whole: dict[Path, list[Node]] = {}
    for alike in ranked:
        for domain in sorted(alike.nodes, key=lambda path: (occupancy.worth(path), alike.nodes[path][0][0])):
            nodes = (node for _, node in alike.nodes[domain])
            if occupancy.is_whole(domain):
                whole.setdefault(domain, []).extend(nodes)
            else:
                yield from nodes
    for domain in sorted(whole, key=occupancy.worth):
        yield from whole[domain]
