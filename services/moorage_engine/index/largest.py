"""The nodes with the most GPUs and, of those, the most CPUs. Memory plays no part: equal machines differ in it."""

from collections import Counter

from moorage_engine.state import Node

_Size = tuple[int, int]


class Largest:
    def __init__(self) -> None:
        self._sizes: dict[Node, _Size] = {}  # of those with GPUs
        self._counts: Counter[_Size] = Counter()
        self._top: _Size = 0, 0

    @property
    def if_rare(self) -> _Size | None:
        """Their size, if they are fewer than a tenth of the nodes with GPUs."""
        return self._top if 10 * self._counts[self._top] < len(self._sizes) else None

    def is_rare(self, node: Node) -> bool:
        return node in self._sizes and self._sizes[node] == self.if_rare

    def note(self, node: Node) -> None:
        old, resources = self._sizes.pop(node, None), node.spec.resources
        if node.present and resources.get("gpu"):
            size = self._sizes[node] = resources["gpu"], resources.get("cpu", 0)
            self._counts[size] += 1
            self._top = max(self._top, size)
        if old:
            self._counts[old] -= 1
            if not self._counts[old]:
                del self._counts[old]
                self._top = max(self._counts, default=(0, 0)) if old == self._top else self._top
