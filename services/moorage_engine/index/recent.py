"""Which nodes have changed since a reader last looked, for any number of readers."""

from moorage_engine.state import Node


class Recent:
    __slots__ = ("_when", "count")

    def __init__(self) -> None:
        self.count = 0  # of the changes so far
        self._when: dict[Node, int] = {}  # the latest last

    def note(self, node: Node) -> None:
        self._when.pop(node, None)
        self._when[node] = self.count = self.count + 1

    def since(self, count: int) -> list[Node]:
        nodes = []
        for node, when in reversed(self._when.items()):
            if when <= count:
                break
            nodes.append(node)
        return nodes
