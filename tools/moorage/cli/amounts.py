"""Amounts of resources, for people."""

from collections.abc import Mapping

_BINARY_UNITS = [(1024**power, f"{letter}i") for power, letter in enumerate("KMGTPE", 1)][::-1]


def show_amounts(amounts: Mapping[str, float], of: Mapping[str, float] | None = None) -> str:
    if of is None:
        return ",".join(f"{name}={_amount(name, amount)}" for name, amount in amounts.items())
    return ",".join(f"{name}={_amount(name, amounts.get(name, 0))}/{_amount(name, size)}" for name, size in of.items())


def _amount(resource: str, amount: float) -> str:
    for size, suffix in _BINARY_UNITS if resource.partition("@")[0] == "memory" or amount >= 1024**2 else ():
        if amount >= size:
            return f"{round(amount / size, 1):g}{suffix}"
    return str(amount)
