"""One queue's use of one resource, and how much of that was above its quota."""

from collections import defaultdict
from typing import NamedTuple

from moorage_engine import facts
from moorage_replay.report.meter import Meter


class Quota(NamedTuple):
    in_all: int | None  # None: it is owed only what it names by flavor
    by_flavor: dict[str, int]


def quota_in(amounts: facts.Amounts, resource: str) -> Quota:
    prefix = f"{resource}@"
    by_flavor = {name.removeprefix(prefix): amount for name, amount in amounts.items() if name.startswith(prefix)}
    return Quota(amounts.get(resource), by_flavor)


class Account:
    """Its tasks share what is above a quota, in proportion to their size. What is above two quotas counts once."""

    __slots__ = ("_levels", "_quota", "_time_borrowed", "meter")

    def __init__(self, quota: Quota | None) -> None:
        self.meter = Meter()
        self._quota = quota  # None: no queue has one, so there is nothing to borrow
        self._levels: defaultdict[str, int] = defaultdict(int)  # by flavor
        self._time_borrowed: defaultdict[str, float] = defaultdict(float)

    def add(self, now: int, flavor: str, amount: int) -> float:
        """Returns for how long a task on that flavor would have borrowed, had it run from the start."""
        self._catch_up(now)
        self.meter.add(now, amount)
        self._levels[flavor] += amount
        return self._time_borrowed[flavor]

    def set_quota(self, now: int, quota: Quota | None) -> None:
        self._catch_up(now)
        self.meter.add(now, 0)
        self._quota = quota

    def _catch_up(self, now: int) -> None:
        if self._quota is None or not (time := now - self.meter.since):
            return
        in_all, by_flavor = self._quota
        within = {
            flavor: min(level, by_flavor.get(flavor, 0 if in_all is None else level))
            for flavor, level in self._levels.items()
            if level
        }
        total = sum(within.values())
        for flavor, amount in within.items():
            level = self._levels[flavor]
            owed = amount if in_all is None or total <= in_all else amount * in_all / total
            self._time_borrowed[flavor] += time * (level - owed) / level
