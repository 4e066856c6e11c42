"""The nodes and queues that a simulation makes up, since traces have no events for them."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import count
from typing import Any, NamedTuple

from moorage_schemas.values import Number

GPUS_PER_TENANT_NODE = 8


class Nodes(NamedTuple):
    """Equal nodes."""

    number: int
    resources: Mapping[str, Number]
    flavor: str | None = None
    labels: Mapping[str, str] | None = None


def node_events(kinds: Collection[Nodes], taken: Collection[str]) -> Iterator[dict[str, Any]]:
    digits = len(str(sum(kind.number for kind in kinds)))
    names = (name for number in count(1) if (name := f"node-{number:0{digits}}") not in taken)
    for kind in kinds:
        description = {"resources": kind.resources, "flavor": kind.flavor, "labels": kind.labels}
        for _ in range(kind.number):
            yield {"type": "node.set", "node": next(names), **description}


def queue_events(names: Iterable[str], quotas: Mapping[str, int], borrowing: bool) -> Iterator[dict[str, Any]]:
    """Where there are quotas, a queue without one is owed nothing."""
    for name in sorted({*names, *quotas}):
        event: dict[str, Any] = {"type": "queue.set", "queue": name}
        if quotas:
            event["quota"] = {"gpu": quotas.get(name, 0)}
            if not borrowing:
                event["limit"] = event["quota"]
        yield event


def scaled_quotas(tenants: Mapping[str, int], gpus: int) -> dict[str, int]:
    """Whole GPUs, in proportion to each tenant's nodes. Those left over go to the largest remainders, then by name."""
    total = sum(tenants.values())
    quotas = {name: nodes * gpus // total for name, nodes in tenants.items()}
    by_remainder = sorted(tenants, key=lambda name: (-(tenants[name] * gpus % total), name))
    for name in by_remainder[: gpus - sum(quotas.values())]:
        quotas[name] += 1
    return quotas
