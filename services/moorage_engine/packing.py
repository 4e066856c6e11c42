"""What it costs to put a task on a node: under `pack`, the use that its GPUs lose for the tasks to come.

A node's room is worth, for each kind of task in the workload's mix and by that kind's frequency, the number of such
tasks that it would still hold, plus, if that is any, the GPU on the devices that could take one, counted in such tasks.
The first shuns leftovers that fit nothing and GPUs without CPU or memory; the second keeps a device's last part usable.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from moorage_engine.devices import DeviceAsk
from moorage_engine.state import Node, State
from moorage_engine.vectors import DEVICE, GPU, Ask, Vector, amount_in, amounts_from, amounts_in, least
from moorage_engine.workload import commonest

_KINDS = 64  # the commonest; the others hardly change a choice
_WHOLE_MIX = 1 << 16
_REMEMBERED = 1 << 15
# A figure for each kind is packed into one int, as in a vector, so that all kinds are worked out at once.
_WIDTH = 50
_FIELD = (1 << _WIDTH) - 1
_PLENTY = (1 << _WIDTH - 1) - 1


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
        lanes, self._kinds, self._constraints = state.lanes, [], []
        mix = commonest(state.workload.mix, _KINDS) if state.workload else {}
        total = sum(mix.values())
        for (resources, constraint), count in mix.items():
            asked = dict(resources)
            if not lanes.unknown(asked):
                gpu = asked.pop("gpu")
                amounts = {lanes.number(name): amount for name, amount in asked.items() if amount}
                weight = count * _WHOLE_MIX * DEVICE // (total * gpu)
                self._kinds.append(_Kind(amounts, max(gpu // DEVICE, 1), min(gpu, DEVICE), weight))
                self._constraints.append(constraint)
        self.key = (*self._kinds, *self._constraints)  # of equal packers
        self._lanes = sorted({lane for kind in self._kinds for lane in kind.amounts})
        self._first_device = len(lanes.names) if lanes.shares_gpus else None
        self._ones = self._packed([1] * len(self._kinds))
        self._tops = self._ones << _WIDTH - 1
        self.cost = lru_cache(_REMEMBERED)(self._cost_of)
        self._leftover = lru_cache(_REMEMBERED)(self._leftover_of)
        self._worth = lru_cache(_REMEMBERED)(self._worth_of)
        self._held = lru_cache(_REMEMBERED)(self._held_by)
        self._on_devices = lru_cache(_REMEMBERED)(self._seats_on)
        self._on_one = lru_cache(_REMEMBERED)(self._seats_in)

    def __bool__(self) -> bool:
        return bool(self._kinds)

    def traits_of(self, node: Node) -> int:
        """All that a cost depends on beside the room: which kinds may use the node."""
        return self._packed([_FIELD * constraint.allows(node.spec) for constraint in self._constraints])

    def _cost_of(self, room: Vector, traits: int, ask: Ask) -> Cost:
        """The task must fit."""
        before = self._leftover(room)
        worth = self._worth(before, traits)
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
        for lane, amount in zip(self._lanes, left.amounts, strict=True):
            gap = held + tops - self._held(lane, amount)
            not_smaller = gap & tops
            held -= gap & not_smaller - (not_smaller >> _WIDTH - 1)
        not_zero = held + tops - self._ones & tops
        total: int = (held + (reachable & not_zero - (not_zero >> _WIDTH - 1)) & traits) % _FIELD
        return total

    def _held_by(self, lane: int, amount: int) -> int:
        """For each kind, the weight of as many of its tasks as this amount holds."""
        return self._packed(
            [
                min(max(amount, 0) // kind.amounts[lane] * kind.devices * kind.each * kind.weight, _PLENTY)
                if lane in kind.amounts
                else _PLENTY
                for kind in self._kinds
            ]
        )

    def _seats_on(self, parts: tuple[int, ...], empty: int) -> tuple[int, int]:
        """The same for devices; and the weight of all that is free on those that could take a task."""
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

    key = ()

    def traits_of(self, node: Node) -> int:
        return node.size

    def cost(self, room: Vector, traits: int, ask: Ask) -> Cost:
        used = traits - room + ask.vector
        lanes = [lane for lane, _ in amounts_in(ask.vector)]
        loss = max([(amount_in(used, lane) << 32) // amount_in(traits, lane) for lane in lanes])
        frees = amounts_from(least(room, traits), ask.first) if isinstance(ask, DeviceAsk) else ()
        return Cost(loss, max(frees, default=None))
