"""The quota, limit and keep of a ClusterQueue or a Cohort."""

from collections import Counter
from typing import NamedTuple

from moorage_importers.fields import Amounts, Fields
from moorage_importers.kueue.flavors import Flavors, quotas_in
from moorage_importers.result import Result

Pair = tuple[str, str]  # a resource and a flavor


class Owned(NamedTuple):
    nominal: Counter[Pair]
    borrowing: dict[Pair, int]
    lending: dict[Pair, int]


def owned_by(owner: Fields) -> Owned:
    owned = Owned(Counter(), {}, {})
    for _, flavor, resource, quota in quotas_in(owner):
        owned.nominal[resource, flavor] = quota.quantity("nominalQuota") or 0
        for key, amounts in ("borrowingLimit", owned.borrowing), ("lendingLimit", owned.lending):
            if (amount := quota.quantity(key)) is not None:
                amounts[resource, flavor] = amount
    return owned


def settings_of(owner: Fields, owned: Owned, has_parent: bool, flavors: Flavors, result: Result) -> dict[str, Amounts]:
    """Without a parent, it neither borrows nor lends. It gets nothing of a resource or flavor that it does not list."""
    if not has_parent:
        owned = Owned(owned.nominal, dict.fromkeys(owned.nominal, 0), dict.fromkeys(owned.nominal, 0))
    quota: Amounts = {}
    limit: Amounts = {}
    keep: Amounts = {}
    for resource in flavors.of_resource:
        pairs = [pair for pair in owned.nominal if pair[0] == resource]
        kept = flavors.kept_for(resource)
        names = {resource: pairs}
        if pairs and all(flavor in kept for _, flavor in pairs):
            names = {f"{resource}@{pair[1]}": [pair] for pair in pairs}
            limit |= {f"{resource}@{flavor}": 0 for flavor in kept if (resource, flavor) not in pairs}
        elif len(pairs) > 1 and kept:
            result.note(owner, f"one of its flavors is for any node, so it counts {resource} without them")
        for name, some in names.items():
            if some:
                quota[name] = sum(owned.nominal[pair] for pair in some)
            if amount := sum(max(owned.nominal[it] - owned.lending[it], 0) for it in some if it in owned.lending):
                keep[name] = amount
        # The sum binds it on nodes that have no flavor yet, too.
        for name, some in (names | {resource: pairs}).items():
            if all(pair in owned.borrowing for pair in some):
                limit[name] = sum(owned.nominal[pair] + owned.borrowing[pair] for pair in some)
    return {"quota": quota, "limit": limit, "keep": keep}
