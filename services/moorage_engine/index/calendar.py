"""At most one time for each job or shrink, in order."""

from bisect import bisect_left, insort
from collections.abc import Iterable
from typing import Generic, TypeVar

from moorage_engine.accounting import NEVER
from moorage_engine.state import Holding

Item = TypeVar("Item", bound=Holding)


class Calendar(Generic[Item]):
    __slots__ = ("_by_item", "entries")

    def __init__(self) -> None:
        self.entries: list[tuple[int, int, Item]] = []  # the uid in the middle breaks ties
        self._by_item: dict[Item, tuple[int, int, Item]] = {}

    def set(self, item: Item, time: int) -> None:
        """`NEVER` takes it out."""
        if old := self._by_item.get(item):
            if old[0] == time:
                return
            del self.entries[bisect_left(self.entries, old)], self._by_item[item]
        if time < NEVER:
            entry = self._by_item[item] = (time, item.uid, item)
            insort(self.entries, entry)

    def entries_of(self, items: Iterable[Item]) -> list[tuple[int, int, Item]]:
        return sorted(filter(None, map(self._by_item.get, items)))

    def first_time(self) -> int:
        return self.entries[0][0] if self.entries else NEVER

    def take_due(self, now: int, most: int = NEVER) -> list[Item]:
        if not self.entries or self.entries[0][0] > now:
            return []
        count = min(bisect_left(self.entries, (now + 1,)), most)
        items = [item for _, _, item in self.entries[:count]]
        del self.entries[:count]
        for item in items:
            del self._by_item[item]
        return items
