"""An average over the past that decays with a half-life, in integers. Applying a journal uses it: it must not change.

The average of a level is the level less each of its changes, weighed by 2 ** (-age / half_life). Weights count
from the start of an era, so a change and its undoing at one time cancel exactly, and leave no trace of a withdrawal.
"""

from functools import lru_cache
from itertools import accumulate
from math import isqrt

from moorage_engine.vectors import Vector, amounts_in, vector_of

_BITS = 64  # of a weight of 1
_ERA = 32  # half-lives
_STEPS = 40  # A half-life is cut into 2 ** _STEPS moments, which is finer than a millisecond.
_ROOTS = list(accumulate(range(_STEPS), lambda root, _: isqrt(root << _BITS), initial=2 << _BITS))[1:]


class Average:
    __slots__ = ("era", "level", "sums")

    def __init__(self) -> None:
        self.level: Vector = 0
        self.era = 0
        self.sums: dict[int, int] = {}  # of the weighed changes in each lane

    def set_level(self, level: Vector, now: int, half_life: int) -> None:
        if level != self.level:
            self._add(level - self.level, now, half_life)
            self.level = level

    def restart(self, average: Vector, now: int, half_life: int) -> None:
        """Go on from this average, with another half-life."""
        self.era, self.sums = era_of(now, half_life), {}
        self._add(self.level - average, now, half_life)

    def at(self, now: int, half_life: int) -> Vector:
        if not self.sums:
            return self.level
        weight, sums = _weight(now, half_life), self.sums_at(now, half_life)
        return self.level - vector_of((lane, (2 * total + weight) // (2 * weight)) for lane, total in sums.items())

    def sums_at(self, now: int, half_life: int) -> dict[int, int]:
        shift = min((era_of(now, half_life) - self.era) * _ERA, 1024)
        return {lane: shifted for lane, total in self.sums.items() if (shifted := total >> shift)}

    def _add(self, change: Vector, now: int, half_life: int) -> None:
        self.sums, self.era = self.sums_at(now, half_life), era_of(now, half_life)
        for lane, amount in amounts_in(change):
            self.sums[lane] = self.sums.get(lane, 0) + amount * _weight(now, half_life)


def era_of(time: int, half_life: int) -> int:
    return time // (half_life * _ERA)


@lru_cache(maxsize=8)
def _weight(time: int, half_life: int) -> int:
    whole, rest = divmod(time % (half_life * _ERA), half_life)
    moment, weight = (rest << _STEPS) // half_life, 1 << _BITS
    for place, root in enumerate(_ROOTS, 1):
        if moment >> _STEPS - place & 1:
            weight = weight * root >> _BITS
    return weight << whole
