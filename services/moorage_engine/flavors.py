"""Flavors: the ways in which a waiting job's groups can each be given one."""

from collections.abc import Iterator
from itertools import chain, islice, product
from typing import NamedTuple

from moorage_engine.shapes import NO_FLAVOR, Group, Shape
from moorage_engine.vectors import Lanes
from moorage_schemas import limits


class Variant(NamedTuple):
    shape: Shape
    rank: tuple[int, ...]  # each group's place in its own list; lower is better, and 0 for a group without one


def variants(shape: Shape, lanes: Lanes) -> list[Variant]:
    """The best first. A job without a choice has one: its own shape."""
    groups = list(shape.groups.values())
    options = [_options_of(group, lanes) for group in groups]
    if not shape.known or all(len(some) == 1 for some in options):
        return [Variant(shape, ())]
    found = []
    for way in islice(dict.fromkeys(chain(_alike(options), _every_way(options))), limits.FLAVOR_CHOICES):
        pairs = [(group, flavor) for group, flavor in zip(groups, way, strict=True) if flavor is not None]
        rank = tuple([group.constraint.flavors.index(one) if group.constraint.flavors else 0 for group, one in pairs])
        found.append(Variant(shape.bound_to({group.name: flavor for group, flavor in pairs}), rank))
    return sorted(found, key=lambda variant: variant.rank)


def _options_of(group: Group, lanes: Lanes) -> tuple[str | None, ...]:
    """None leaves it to the placement, since one task has one flavor, and no queue would count it apart."""
    if group.constraint.flavors:
        return group.constraint.flavors
    if not lanes.flavors or (group.count == 1 and not any(lanes.on_flavor(group.resources, f) for f in lanes.flavors)):
        return (None,)
    return (NO_FLAVOR, *lanes.flavors)


def _alike(options: list[tuple[str | None, ...]]) -> Iterator[tuple[str | None, ...]]:
    """Each flavor for all the groups that accept it. These are kept if there are too many ways to try them all."""
    for flavor in dict.fromkeys(chain.from_iterable(options)):
        yield tuple([flavor if flavor in some else some[0] for some in options])


def _every_way(options: list[tuple[str | None, ...]]) -> Iterator[tuple[str | None, ...]]:
    return islice(product(*options), limits.FLAVOR_CHOICES)
