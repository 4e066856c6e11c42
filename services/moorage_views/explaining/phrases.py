"""Amounts, lists and times, as they stand in a sentence. All arrive in their own unit, as in JSON."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

Row = dict[str, Any]
Amounts = Mapping[str, float]

_NAMED = 3
_BINARY_UNITS = [(1024**power, f"{letter}i") for power, letter in enumerate("KMGTPE", 1)][::-1]
_NOUNS = {"gpu": "GPU", "cpu": "CPU"}
_TIME_UNITS = (("d", 86_400), ("h", 3600), ("m", 60), ("s", 1))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def joined(parts: Iterable[str], word: str = "and") -> str:
    *others, last = [*parts] or ["nothing"]
    return f"{', '.join(others)} {word} {last}" if others else last


def some(names: list[str], total: int | None = None, word: str = "and") -> str:
    """The first few of so many names."""
    total = len(names) if total is None else total
    named = names[: _NAMED + (total == _NAMED + 1)]
    return joined([*named, f"{total - len(named):,} more"] if total > len(named) else named, word)


def sentence(text: str) -> str:
    """For text that does not begin with a name."""
    return f"{text[0].upper()}{text[1:]}."


def resource(name: str) -> str:
    base, _, flavor = name.partition("@")
    return (f"{_NOUNS[base]}s" if base in _NOUNS else base) + f" of flavor {flavor}" * bool(flavor)


def amount(name: str, number: float) -> str:
    base, _, flavor = name.partition("@")
    if flavor:
        return f"{amount(base, number)} of flavor {flavor}"
    if name in _NOUNS:
        return f"{_number(name, number)} {_NOUNS[name]}{'' if number == 1 else 's'}"
    return f"{_number(name, number)} {'of ' if name == 'memory' else ''}{name}"


def amounts(of: Amounts) -> str:
    """What is on a flavor is part of the plain amount, like "6 GPUs (4 of flavor a100)"."""
    by_base: dict[str, dict[str, float]] = {}
    for name in filter(of.get, _in_order(of)):
        by_base.setdefault(name.partition("@")[0], {})[name] = of[name]
    parts = []
    for base, flavored in by_base.items():
        whole = flavored.pop(base, None)
        if whole is None or whole == round(sum(flavored.values()), 3):
            parts += [amount(name, number) for name, number in flavored.items()]
        else:
            some_of = [f"{_number(name, it)} of flavor {name.partition('@')[2]}" for name, it in flavored.items()]
            parts.append(amount(base, whole) + f" ({joined(some_of)})" * bool(some_of))
    return joined(parts)


def part_of(parts: Amounts, wholes: Amounts) -> str:
    """Like "6 of 8 GPUs"."""
    return joined(f"{_number(name, parts.get(name, 0))} of {amount(name, whole)}" for name, whole in wholes.items())


def against_quota(usage: Amounts, quota: Amounts) -> str:
    """Like "6 GPUs against a quota of 4"."""
    parts = [
        f"{amount(name, usage.get(name, 0))} against a quota of {_number(name, quota[name])}"
        for name in _in_order(quota)
    ]
    return ", and ".join(parts) or "nothing"  # The comma keeps "of 4 and 2 GPUs" from reading as one amount.


def each(of: Amounts) -> str:
    """With the zeros too."""
    return joined(amount(name, number) for name, number in of.items())


def duration(seconds: float, units: int = len(_TIME_UNITS)) -> str:
    """As the command line takes it, rounded down to its largest units."""
    if seconds < 60:
        return f"{round(seconds, 3) if units > 2 or seconds < 1 else int(seconds):g}s"
    left, parts = int(seconds), list[str]()
    for unit, size in _TIME_UNITS:
        number, left = divmod(left, size)
        if parts or number:
            parts.append(f"{number}{unit}" if number else "")
    return "".join(parts[:units])


def moment(seconds: float, now: float, ahead: str = "in {}") -> str:
    """In UTC, since a gateway does not know its reader's zone. The day is left out if it is that of `now`."""
    try:
        then = datetime.fromtimestamp(seconds, UTC)
        is_today = then.date() == datetime.fromtimestamp(now, UTC).date()
        clock = then.strftime("%H:%M:%S UTC" if is_today else "%Y-%m-%d %H:%M:%S UTC")
    except (ValueError, OverflowError, OSError):  # past the year 9999, in a simulation
        clock = f"{seconds} s"
    gap = duration(abs(seconds - now), units=2)
    return f"{clock} ({ahead.format(gap) if seconds > now else f'{gap} ago' if seconds < now else 'just now'})"


def _in_order(names: Iterable[str]) -> list[str]:
    order = {"gpu": 0, "cpu": 1, "memory": 2}
    return sorted(names, key=lambda name: (order.get(name.partition("@")[0], 3), name))


def _number(name: str, number: float) -> str:
    for size, suffix in _BINARY_UNITS if name.partition("@")[0] == "memory" or number >= 1024**2 else ():
        if number >= size:
            return f"{number / size:.4g}{suffix}"
    return f"{number:,}".removesuffix(".0")
