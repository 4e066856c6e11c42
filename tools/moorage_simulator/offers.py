"""What each node offers, for whoever follows facts without a state."""

from typing import NamedTuple

from moorage_engine import facts
from moorage_engine.shapes import NO_FLAVOR
from moorage_engine.vectors import DEVICE
from moorage_schemas.reasons import LEASE_EXPIRED, LEASE_RELEASED


class Offer(NamedTuple):
    resources: facts.Amounts  # without its bad devices
    flavor: str


_NOTHING = Offer({}, NO_FLAVOR)


class Offers:
    def __init__(self) -> None:
        self._offers: dict[str, Offer] = {}
        self._bad_devices: dict[str, list[int]] = {}

    def of(self, node: str) -> Offer:
        return self._offers.get(node, _NOTHING)

    def see(self, fact: facts.NodeSet | facts.NodeRemoved) -> None:
        if isinstance(fact, facts.NodeRemoved):
            self._offers.pop(fact.node, None)
            if fact.reason not in (LEASE_EXPIRED, LEASE_RELEASED):
                self._bad_devices.pop(fact.node, None)
            return
        if fact.bad_devices is not None:
            self._bad_devices[fact.node] = fact.bad_devices
        gpus = fact.resources.get("gpu", 0)
        bad = {device for device in self._bad_devices.get(fact.node, ()) if device * DEVICE < gpus}
        resources = fact.resources | {"gpu": gpus - len(bad) * DEVICE} if bad else fact.resources
        self._offers[fact.node] = Offer(resources, fact.flavor or NO_FLAVOR)
