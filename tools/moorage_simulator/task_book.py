"""The tasks that hold room, by id and by node, for whoever follows facts without a state."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Generic, TypeVar

T = TypeVar("T")


class TaskBook(Generic[T]):
    def __init__(self) -> None:
        self._tasks: dict[int, tuple[str, T]] = {}
        self._on: defaultdict[str, set[int]] = defaultdict(set)

    def add(self, task_id: int, node: str, entry: T) -> None:
        self._tasks[task_id] = node, entry
        self._on[node].add(task_id)

    def take(self, task_ids: Iterable[int]) -> list[T]:
        """Those that are gone are passed over, as a repeated report is."""
        taken = []
        for task_id in task_ids:
            if found := self._tasks.pop(task_id, None):
                self._on[found[0]].remove(task_id)
                taken.append(found[1])
        return taken

    def on(self, node: str) -> list[int]:
        return sorted(self._on.get(node, ()))

    def ids(self) -> list[int]:
        return list(self._tasks)
