"""What it costs to put a task on a node: under `pack`, the use that its GPUs lose for the tasks to come.

A node's room is worth, for each kind of task in the workload's mix and by that kind's frequency, the number of such
tasks that it would still hold, plus, if that is any, the GPU on the devices that could take one, counted in such tasks.
The first shuns leftovers that fit nothing and GPUs without CPU or memory; the second keeps a device's last part usable.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from moorage_engine.devices import DeviceAsk
from moorage_engine.shapes import Constraint
from moorage_engine.state import Node, State
from moorage_engine.vectors import DEVICE, GPU, Ask, Vector, amount_in, amounts_from, amounts_in, least, vector_of
from moorage_engine.workload import commonest

_KINDS = 64  # the commonest; the others hardly change a choice
_TASKS_COUNTED = 128  # of one kind on one node
_WHOLE_MIX = 1 << 16
_REMEMBERED = 1 << 15
# A figure for each kind is packed into one int, as in a vector, so that all kinds are worked out at once.
_WIDTH = 50
_FIELD = (1 << _WIDTH) - 1
_PLENTY = (1 << _WIDTH - 1) - 1
ENTERED_LAST = 1 << _KINDS * _WIDTH  # A trait: the node is empty, and may be the only place for a task yet unseen.


class Cost(NamedTuple):
    loss: int
    device: int | None  # what is free on the best device for a part of one


class _Kind(NamedTuple):
    amounts: dict[int, int]  # by lane, beside the GPU
    devices: int
    each: int
    weight: int  # of a thousandth of a GPU


class _Leftover(NamedTuple):
    """A node's free room, taken apart."""

    amounts: tuple[int, ...]  # in the lanes that bound any kind
    parts: tuple[int, ...]  # what is free on the devices that are shared, in order
    empty: int  # devices


class Packer:
    """For one mix."""

    def __init__(self, state: State) -> None:
        lanes = state.lanes
        self._kinds: list[_Kind] = []
        self._fields: dict[Constraint, int] = {}  # those of the kinds that have it
        mix = commonest(state.workload.mix, _KINDS) if state.workload else {}
        total = sum(mix.values())
        for (resources, constraint), count in mix.items():
            asked = dict(resources)
            if not lanes.unknown(asked):
                gpu = asked.pop("gpu")
                amounts = {lanes.number(name): amount for name, amount in asked.items() if amount}
                weight = count * _WHOLE_MIX * DEVICE // (total * gpu)
                self._fields[constraint] = self._fields.get(constraint, 0) | _FIELD << len(self._kinds) * _WIDTH
                self._kinds.append(_Kind(amounts, max(gpu // DEVICE, 1), min(gpu, DEVICE), weight))
        self.key = (*self._kinds, *self._fields.items())  # of equal packers
        self._lanes = sorted({lane for kind in self._kinds for lane in kind.amounts})
        self._stairs = [self._stairs_of(lane) for lane in self._lanes]
        self._first_device = len(lanes.names) if lanes.shares_gpus else None
        self._ones = self._packed([1] * len(self._kinds))
        self._tops = self._ones << _WIDTH - 1
        self.cost = lru_cache(_REMEMBERED)(self._cost_of)
        self._leftover = lru_cache(_REMEMBERED)(self._leftover_of)
        self._worth = lru_cache(_REMEMBERED)(self._worth_of)
        self._on_devices = lru_cache(_REMEMBERED)(self._seats_on)
        self._most_beside = lru_cache(_REMEMBERED)(self._most_used_beside)
        self.useful_part = lru_cache(_REMEMBERED)(self._useful_part_of)
        self._on_one = lru_cache(_REMEMBERED)(self._seats_in)

    def __bool__(self) -> bool:
        return bool(self._kinds)

    def close(self) -> None:
        """Its caches refer back to it, so its megabytes would stay until the collector walks over everything."""
        vars(self).clear()

    def traits_of(self, node: Node) -> int:
        """All that a cost depends on beside the room: which kinds may use the node."""
        return sum([fields for constraint, fields in self._fields.items() if constraint.allows(node.spec)])

    def _useful_part_of(self, room: Vector) -> Vector:
        """Without what is more than its GPUs could use. Nodes that differ only in that are priced once."""
        left = self._leftover(room)
        most = self._most_beside(sum(left.parts) + left.empty * DEVICE)
        excess = [(lane, amount - used) for (lane, used), amount in zip(most, left.amounts, strict=True)]
        return room - vector_of([(lane, amount) for lane, amount in excess if amount > 0])

    def _most_used_beside(self, gpu: int) -> list[tuple[int, int]]:
        """In each lane, by the tasks of any kind that so much GPU holds."""
        tasks = [(gpu // (kind.devices * kind.each), kind.amounts) for kind in self._kinds]
        return [(lane, max([count * amounts.get(lane, 0) for count, amounts in tasks])) for lane in self._lanes]

    def _cost_of(self, room: Vector, traits: int, ask: Ask) -> Cost:
        """The task must fit."""
        before = self._leftover(room)
        worth = self._worth(before, traits) + (_FIELD if traits >= ENTERED_LAST else 0)
        taken = self._leftover(ask.vector)
        amounts = tuple([amount - less for amount, less in zip(before.amounts, taken.amounts, strict=True)])
        options = (
            Cost(worth - self._worth(_Leftover(amounts, parts, empty), traits), device)
            for device, parts, empty in _ways(before, amount_in(ask.vector, GPU))
        )
        return min(options)

    def _leftover_of(self, room: Vector) -> _Leftover:
        amounts = tuple([amount_in(room, lane) for lane in self._lanes])
        if self._first_device is None:
            return _Leftover(amounts, (), max(amount_in(room, GPU) // DEVICE, 0))
        frees = amounts_from(room, self._first_device)
        return _Leftover(amounts, tuple(sorted([free for free in frees if 0 < free < DEVICE])), frees.count(DEVICE))

    def _worth_of(self, left: _Leftover, traits: int) -> int:
        held, reachable = self._on_devices(left.parts, left.empty)
        tops = self._tops
        for (steps, weights), amount in zip(self._stairs, left.amounts, strict=True):
            gap = held + tops - weights[bisect_right(steps, amount)]
            not_smaller = gap & tops
            held -= gap & not_smaller - (not_smaller >> _WIDTH - 1)
        not_zero = held + tops - self._ones & tops
        total: int = (held + (reachable & not_zero - (not_zero >> _WIDTH - 1)) & traits) % _FIELD
        return total

    def _stairs_of(self, lane: int) -> tuple[list[int], list[int]]:
        """The amounts at which one more task of some kind fits; and below each, the weight of all that do, by kind."""
        steps = sorted(
            (tasks * kind.amounts[lane], kind.devices * kind.each * kind.weight << position * _WIDTH)
            for position, kind in enumerate(self._kinds)
            for tasks in range(1, _TASKS_COUNTED + 1)
            if lane in kind.amounts
        )
        unbounded = self._packed([0 if lane in kind.amounts else _PLENTY for kind in self._kinds])
        return [amount for amount, _ in steps], list(accumulate((more for _, more in steps), initial=unbounded))

    def _seats_on(self, parts: tuple[int, ...], empty: int) -> tuple[int, int]:
        """By kind, the weight of the tasks that the devices hold, and of all that is free on those that hold any."""
        sums = [self._on_one(DEVICE, empty), *(self._on_one(free, 1) for free in parts)]
        return sum([held for held, _ in sums]), sum([reachable for _, reachable in sums])

    def _seats_in(self, free: int, devices: int) -> tuple[int, int]:
        tasks = [free // kind.each * devices // kind.devices for kind in self._kinds]
        pairs = list(zip(tasks, self._kinds, strict=True))
        held = [count * kind.devices * kind.each * kind.weight for count, kind in pairs]
        return self._packed(held), self._packed([bool(count) * free * devices * kind.weight for count, kind in pairs])

    @staticmethod
    def _packed(figures: Sequence[int]) -> int:
        return sum([figure << position * _WIDTH for position, figure in enumerate(figures)])


def _ways(left: _Leftover, gpu: int) -> Iterator[tuple[int | None, tuple[int, ...], int]]:
    """To take so much GPU: what was free on the device, if there is a choice, and the devices afterwards."""
    parts, empty = left.parts, left.empty
    if not gpu % DEVICE:
        yield None, parts, empty - gpu // DEVICE
        return
    for position, free in enumerate((*parts, DEVICE) if empty else parts):
        if free >= gpu and free not in parts[:position]:
            others = [*parts[:position], *parts[position + 1 :], *([free - gpu] if free > gpu else ())]
            yield free, tuple(sorted(others)), empty - (free == DEVICE)


class Spreader:
    """Under `spread`: how full the node would be, in the resource that the task would fill most."""

    def traits_of(self, node: Node) -> int:
        return node.size

    def useful_part(self, room: Vector) -> Vector:
        return room

    def cost(self, room: Vector, traits: int, ask: Ask) -> Cost:
        used = traits - room + ask.vector
        lanes = [lane for lane, _ in amounts_in(ask.vector)]
        loss = max([(amount_in(used, lane) << 32) // amount_in(traits, lane) for lane in lanes])
        frees = amounts_from(least(room, traits), ask.first) if isinstance(ask, DeviceAsk) else ()
        return Cost(loss, max(frees, default=None))
