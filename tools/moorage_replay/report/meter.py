"""A level over time, such as the GPUs in use, as its means over a bounded number of equal intervals."""

from collections import defaultdict

MOST_INTERVALS = 256
_SHORTEST = 1


def interval_for(length: int) -> int:
    """It only ever doubles, so that the end of a run need not be known at its start."""
    interval = _SHORTEST
    while interval * MOST_INTERVALS < length:
        interval *= 2
    return interval


class Meter:
    """Times count from the start of the period."""

    __slots__ = ("_areas", "_interval", "level", "since")

    def __init__(self) -> None:
        self.level = 0
        self.since = 0
        self._interval = _SHORTEST
        self._areas: defaultdict[int, int] = defaultdict(int)

    def add(self, now: int, amount: int) -> None:
        if now > self._interval * MOST_INTERVALS:
            self._widen(interval_for(now))
        while self.level and self.since < now:
            number = self.since // self._interval
            until = min((number + 1) * self._interval, now)
            self._areas[number] += self.level * (until - self.since)
            self.since = until
        self.since = now
        self.level += amount

    def means(self, end: int) -> list[float]:
        self.add(end, 0)
        starts = range(0, end, self._interval)
        return [self._areas.get(number, 0) / min(self._interval, end - start) for number, start in enumerate(starts)]

    def _widen(self, interval: int) -> None:
        areas: defaultdict[int, int] = defaultdict(int)
        for number, area in self._areas.items():
            areas[number * self._interval // interval] += area
        self._interval, self._areas = interval, areas
