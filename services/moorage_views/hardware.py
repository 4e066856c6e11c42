"""What nodes have and what is in use of it, by device and by flavor."""

from collections import Counter
from typing import NamedTuple

from moorage_engine.facts import Amounts
from moorage_engine.state import Node, State, Task
from moorage_engine.vectors import DEVICE, Vector
from moorage_schemas import limits


class Stock(NamedTuple):
    """Of some nodes. Bad devices are no part of `size` and `used`, and neither has a flavored name."""

    nodes: int
    size: Amounts
    used: Amounts
    bad_devices: int


def part_of(task: Task) -> int:
    """What it holds of each of its devices."""
    return min(task.group.resources.get("gpu", 0), DEVICE)


def device_use(node: Node) -> list[int]:
    """By index. A node may have shrunk under its tasks, so there can be more than it has."""
    devices = max(node.spec.resources.get("gpu", 0) // DEVICE, max(node.devices, default=-1) + 1)
    use = [0] * min(devices, limits.GPUS_PER_NODE)  # Only a forged journal has others.
    for task in node.tasks.values():
        for device in task.devices or ():
            if 0 <= device < len(use):
                use[device] += part_of(task)
    return use


def bad_devices(node: Node) -> list[int]:
    """An index that the node does not have takes nothing from it."""
    return sorted(device for device in node.bad_devices if device * DEVICE < node.spec.resources.get("gpu", 0))


def device_states(state: State) -> dict[str, int]:
    """How many of the present nodes' GPUs are free, partly used, full and bad."""
    states = Counter(dict.fromkeys(("free", "partial", "full", "bad"), 0))
    for node in state.nodes.values():
        use, good = device_use(node), node.good_devices()
        states.update("full" if use[device] >= DEVICE else "partial" if use[device] else "free" for device in good)
        states["bad"] += len(bad_devices(node))
    return states


def stock_of(state: State, nodes: list[Node]) -> Stock:
    size: Vector = sum(node.size for node in nodes)
    used = size - sum(node.free for node in nodes)
    bad = sum(len(bad_devices(node)) for node in nodes if node.bad_devices)
    return Stock(len(nodes), state.lanes.amounts(size), state.lanes.amounts(used), bad)


def stock_by_flavor(state: State) -> dict[str, Stock]:
    """In order of their names, and without the nodes that have none."""
    nodes: dict[str, list[Node]] = {}
    for node in state.nodes.values():
        if node.spec.flavor:
            nodes.setdefault(node.spec.flavor, []).append(node)
    return {flavor: stock_of(state, nodes[flavor]) for flavor in sorted(nodes)}
