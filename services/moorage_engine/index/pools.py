"""Nodes, indexed by who may use them and by their room."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from moorage_engine.index.levels import levels_for
from moorage_engine.index.order import Order
from moorage_engine.shapes import Constraint, Group
from moorage_engine.state import Node, State
from moorage_engine.vectors import Ask, Vector, ask_for, core_of

if TYPE_CHECKING:
    from moorage_engine.index.backlog import Backlog
    from moorage_engine.index.demand import Choice
    from moorage_engine.index.dozing import Dozing

_NUMBER_BITS = 48
# A pool takes a walk over the nodes to build, so some outlive their last waiting job.
_IDLE_POOLS = 32


class Shelf:
    """Nodes in order of a room of theirs: fewest GPUs first, then CPUs, then memory, then the oldest."""

    __slots__ = ("_key_of", "_keys", "_nodes", "_others")

    def __init__(self, rooms: Iterable[tuple[Node, Vector]], others: Vector = 0) -> None:
        """A node that has run out of one of the `others`, which are outside the core lanes, counts as full."""
        self._others = ask_for(others) if others else None
        self._key_of = {node: self._key(node, room) for node, room in rooms}
        self._nodes = {key: node for node, key in self._key_of.items()}
        self._keys = sorted(self._nodes)

    def _key(self, node: Node, room: Vector) -> int:
        return (core_of(room) if self._others is None or self._others.fits(room) else 0) << _NUMBER_BITS | node.number

    def __contains__(self, node: object) -> bool:
        return node in self._key_of

    def __len__(self) -> int:
        return len(self._keys)

    def put(self, node: Node, room: Vector) -> None:
        key, old = self._key(node, room), self._key_of.get(node)
        if old == key:
            return
        if old is not None:
            del self._keys[bisect_left(self._keys, old)], self._nodes[old]
        self._key_of[node] = key
        self._nodes[key] = node
        insort(self._keys, key)

    def discard(self, node: Node) -> None:
        key = self._key_of.pop(node, None)
        if key is not None:
            del self._keys[bisect_left(self._keys, key)], self._nodes[key]

    def fitting(self, ask: Ask) -> Iterator[Node]:
        """The nodes with enough in the core lanes, tightest first. Runs of those with too little are jumped over."""
        keys, (offset, lanes) = self._keys, ask.core_test
        position = bisect_left(keys, ask.core << _NUMBER_BITS)
        while position < len(keys):
            core = keys[position] >> _NUMBER_BITS
            if (core + offset) & lanes == lanes:
                yield self._nodes[keys[position]]
                position += 1
            else:
                position = bisect_left(keys, ask.next_core(core) << _NUMBER_BITS, position + 1)

    def has_room_for(self, ask: Ask) -> bool:
        """In the core lanes."""
        return next(self.fitting(ask), None) is not None

    def fitting_among(self, nodes: Iterable[Node], ask: Ask) -> list[Node]:
        """Those that have room for it now, in the shelf's order."""
        keys = [self._key_of[node] for node in nodes if ask.fits(node.free) and node in self._key_of]
        return [self._nodes[key] for key in sorted(keys)]

    def roomiest(self) -> Node | None:
        return self._nodes[self._keys[-1]] if self._keys else None

    def roomiest_first(self) -> Iterator[Node]:
        return (self._nodes[key] for key in reversed(self._keys))


class Pool:
    """The present nodes that a constraint allows, for tasks that ask for the same resources."""

    __slots__ = (
        *("awaited", "by_free", "by_size", "choices", "constraint", "dozing", "levels", "order", "others"),
        "required_levels",
    )

    def __init__(self, constraint: Constraint, others: Vector, nodes: list[Node], state: State, order: Order) -> None:
        self.constraint = constraint
        self.order = order
        self.levels = levels_for(constraint.topology, state.policy.topology_levels) if constraint.topology else None
        self.required_levels = self.levels if self.levels and self.levels.required else None
        self.others = others
        self.by_free = Shelf(((node, node.free) for node in nodes), others)
        self.by_size = Shelf(((node, node.size) for node in nodes), others)
        self.choices: dict[Choice, None] = {}
        self.awaited: dict[Choice, None] = {}  # at least those that are crowded out, or have sleepers in their beds
        self.dozing: dict[Backlog, Dozing] = {}


def may_use(constraint: Constraint, node: Node) -> bool:
    is_open = node.name == constraint.required_node if constraint.required_node else node.cordon is None
    return node.present and is_open and constraint.allows(node.spec)


class Pools:
    def __init__(self, state: State) -> None:
        self._state = state
        self.order = Order(state)
        self._pools: dict[tuple[Constraint, Vector], Pool] = {}
        self._idle: dict[Pool, None] = {}
        self._labels: dict[Node, dict[str, str]] = {}
        self._by_label: dict[tuple[str, str], dict[Node, None]] = {}
        self.of_node: dict[Node, dict[Pool, None]] = {}
        for node in state.nodes.values():
            self.describe(node)

    def join(self, group: Group, choice: Choice) -> Pool:
        constraint, others = group.constraint, group.ask.others
        pool = self._pools.get((constraint, others))
        if pool is None:
            nodes = [node for node in self._candidates(constraint) if may_use(constraint, node)]
            pool = self._pools[constraint, others] = Pool(constraint, others, nodes, self._state, self.order)
            for node in nodes:
                self.of_node[node][pool] = None
        self._idle.pop(pool, None)
        pool.choices[choice] = None
        return pool

    def leave(self, pool: Pool, choice: Choice) -> None:
        pool.choices.pop(choice, None)
        pool.awaited.pop(choice, None)
        if not pool.choices:
            self._idle[pool] = None
        if len(self._idle) > _IDLE_POOLS:
            oldest = next(iter(self._idle))
            del self._idle[oldest], self._pools[oldest.constraint, oldest.others]
            self.order.forget(oldest)
            for node in oldest.by_free.roomiest_first():
                del self.of_node[node][oldest]

    def describe(self, node: Node) -> list[Pool]:
        """Take in a change to the node itself. Returns the pools that it was in, or is in now."""
        old = self.of_node.pop(node, {})
        for pool in old:
            pool.by_free.discard(node)
            pool.by_size.discard(node)
        for label in self._labels.pop(node, {}).items():
            del self._by_label[label][node]
            if not self._by_label[label]:
                del self._by_label[label]
        if not node.present:
            self.order.describe(node, old, ())
            return list(old)
        self._labels[node] = node.spec.labels
        for label in node.spec.labels.items():
            self._by_label.setdefault(label, {})[node] = None
        new = self.of_node[node] = {pool: None for pool in self._pools.values() if may_use(pool.constraint, node)}
        for pool in new:
            pool.by_free.put(node, node.free)
            pool.by_size.put(node, node.size)
        self.order.describe(node, old, new)
        return [*old, *new]

    def reshelve(self, node: Node) -> None:
        pools = self.of_node.get(node, ())
        for pool in pools:
            pool.by_free.put(node, node.free)
        self.order.reshelve(node, pools)

    def _candidates(self, constraint: Constraint) -> Iterable[Node]:
        if constraint.required_node:
            return [node] if (node := self._state.nodes.get(constraint.required_node)) else []
        wanted = [*constraint.selector, *((label, (value,)) for label, value in constraint.domain if value is not None)]
        if not wanted:
            return self._state.nodes.values()
        matches = [[self._by_label.get((label, value), {}) for value in values] for label, values in wanted]
        fewest = min(matches, key=lambda parts: sum(map(len, parts)))
        return [node for part in fewest for node in part]
