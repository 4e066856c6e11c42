"""GPUs, device by device. Until some job asks for a part of one, they are only counted, and none of this is used.

From then on every task and every reservation holds named devices, each of which is a lane of its node. So room at a
later time, beside reservations or with victims gone is the same arithmetic as ever, and only fitting has a choice.
"""

from collections.abc import Sequence
from functools import lru_cache

from moorage_engine.vectors import DEVICE, GPU, Ask, LaneSet, Vector, amount_in, amounts_from, ask_for, vector_on

_GPU_LANE = ask_for(vector_on(GPU, [0], 1)).lanes


class DeviceAsk(Ask):
    """What one task asks of a node: the same amount on each of so many devices."""

    __slots__ = ("devices", "each", "first")

    def __init__(self, vector: Vector, first: int) -> None:
        super().__init__(vector)
        gpu = amount_in(vector, GPU)
        self.first = first  # the lane of device 0
        self.devices, self.each = max(gpu // DEVICE, 1), min(gpu, DEVICE)

    def fits(self, room: Vector) -> bool:
        return super().fits(room) and self._tasks_in(room) > 0

    def lacking(self, room: Vector) -> LaneSet:
        return super().lacking(room) | (0 if self._tasks_in(room) else _GPU_LANE)

    def times(self, room: Vector, most: int) -> int:
        most = super().times(room, most)
        return most and min(most, self._tasks_in(room))

    def shortfall(self, room: Vector, count: int) -> int:
        frees, wanted = [max(free, 0) for free in amounts_from(room, self.first)], count * self.devices
        missing = max(wanted - sum([free // self.each for free in frees]), 0)
        nearest = sorted([free % self.each for free in frees], reverse=True)[:missing]
        on_devices = (missing * self.each - sum(nearest)) * 10**6 // (self.each * self.devices)
        return max(super().shortfall(room, count), on_devices)

    def on(self, devices: Sequence[int]) -> Vector:
        """What tasks take of these devices, each of which is listed once for every task on it."""
        return vector_on(self.first, devices, self.each)

    def tightest(self, room: Vector, count: int, free_now: Vector) -> list[int]:
        """The devices for so many tasks, which must fit. For a later start, those that are still busy come first."""
        frees, idle = amounts_from(room, self.first), dict(enumerate(amounts_from(free_now, self.first)))
        order = sorted((idle.get(device, 0), free, device) for device, free in enumerate(frees) if free >= self.each)
        devices: list[int] = []
        for _, free, device in order:
            devices += [device] * min(free // self.each, count * self.devices - len(devices))
        return devices

    def least_to_drain(self, room: Vector, size: Vector) -> list[int]:
        """The devices for one task, which must fit the size."""
        frees = dict(enumerate(amounts_from(room, self.first)))
        large_enough = [device for device, amount in enumerate(amounts_from(size, self.first)) if amount >= self.each]
        lack = {device: self.each - frees.get(device, 0) for device in large_enough}
        return sorted(large_enough, key=lambda device: (max(lack[device], 0), -lack[device]))[: self.devices]

    def _tasks_in(self, room: Vector) -> int:
        return sum([free // self.each for free in amounts_from(room, self.first) if free > 0]) // self.devices


@lru_cache(maxsize=4096)
def device_ask_for(vector: Vector, first: int) -> DeviceAsk:
    return DeviceAsk(vector, first)
