"""The words for flavors, domains and devices."""

from collections.abc import Iterable, Mapping

from moorage_views.explaining.phrases import Row, count, some

Devices = Mapping[str, list[int]]  # by node

_NODES_NAMED = 3


def on_flavors(flavors: Mapping[str, str]) -> str:
    """Like "on flavor a100". Groups are named only if they differ."""
    groups: dict[str, list[str]] = {}
    for group, flavor in flavors.items():
        groups.setdefault(f"on flavor {flavor}" if flavor else "on nodes without a flavor", []).append(group)
    if len(groups) == 1:
        return next(iter(groups))
    return "with " + some([f"{some(names)} {where}" for where, names in groups.items()])


def of_domain(domain: Mapping[str, str | None]) -> str:
    """Like "rack r1 of zone a"."""
    return " of ".join(f"{label} {value}" for label, value in [*domain.items()][::-1] if value is not None)


def of_devices(devices: Devices, node_count: int) -> str:
    """Like "devices 0 and 2 of n1"."""
    each = [f"device{'s' * (len(it) > 1)} {some([*map(str, it)])} of {node}" for node, it in devices.items()]
    more = node_count - len(each[:_NODES_NAMED])
    return ", ".join(each[:_NODES_NAMED] + [f"and others of {count(more, 'more node')}"] * bool(more))


def devices_of(tasks: Iterable[tuple[str, list[int] | None]]) -> Devices:
    """From each task's node and devices."""
    found: dict[str, set[int]] = {}
    for node, devices in tasks:
        if devices:
            found.setdefault(node, set()).update(devices)
    return {node: sorted(devices) for node, devices in found.items()}


def of_a_place(flavors: Mapping[str, str] | None, domain: Mapping[str, str | None] | None, shared: Devices) -> str:
    """What follows the nodes of a start. Devices are named only where a task has a part of one."""
    parts = [
        on_flavors(flavors) if flavors else "",
        f"in {of_domain(domain)}" if domain else "",
        f"using part of {of_devices(shared, len(shared))}" if shared else "",
    ]
    return f" ({', '.join(filter(None, parts))})" if any(parts) else ""


def of_a_start(decision: Row) -> str:
    """`of_a_place`, for an admission or growth as the journal has it."""
    groups = decision.get("groups", {})
    in_part = [task for task in decision["start"] if groups[task["group"]]["resources"].get("gpu", 0) % 1]
    shared = devices_of((task["node"], task.get("devices")) for task in in_part)
    flavors = decision.get("flavors") and dict.fromkeys(groups, "") | decision["flavors"]
    return of_a_place(flavors, decision.get("domain"), shared)
