"""A report's figures, for people."""

from datetime import UTC, datetime
from itertools import pairwise
from typing import NamedTuple

from moorage_simulator.summary import NO_USER

_UNITS = (("d", 86_400), ("h", 3600), ("m", 60), ("s", 1))
_FIRST_DATE = 10**8  # Scenarios and some traces count from 0, and 1970 would mean nothing to their reader.


class Unit(NamedTuple):
    """How a resource is counted."""

    name: str
    size: int = 1

    @staticmethod
    def of(resource: str) -> "Unit":
        return {"gpu": Unit("GPU"), "cpu": Unit("CPU"), "memory": Unit("GiB", 2**30)}.get(resource, Unit(resource))

    def number(self, amount: float) -> str:
        return show_number(amount / self.size)


def show_number(number: float) -> str:
    if number >= 100 or not number:
        return f"{number:,.0f}"
    return f"{number:.3g}" if number >= 0.001 else "<0.001"


def show_duration(seconds: float | None) -> str:
    """In its two largest units."""
    if seconds is None:
        return "-"
    if seconds < 9.995:
        return f"{round(seconds, 3):.3g}s"
    for (unit, size), (smaller, part) in pairwise(_UNITS):
        large, small = divmod(round(seconds / part), size // part)
        if large and seconds >= size - 0.5:
            return f"{large}{unit}{small}{smaller}" if small else f"{large}{unit}"
    return f"{seconds:.0f}s" if seconds < 59.5 else "1m"


def is_a_date(seconds: float) -> bool:
    return seconds >= _FIRST_DATE


def show_time(seconds: float, pattern: str = "%Y-%m-%d %H:%M:%S UTC") -> str:
    if not is_a_date(seconds) or seconds > datetime.max.replace(tzinfo=UTC).timestamp() - 1:
        return show_duration(seconds)
    return datetime.fromtimestamp(seconds, UTC).strftime(pattern)


def show_period(start: float | None, end: float) -> str:
    if start is None:
        return f"no job was submitted until {show_time(end)}"
    if not is_a_date(start):
        return f"{show_time(start)} to {show_time(end)} after the clock's start"
    return f"{show_time(start, '%Y-%m-%d %H:%M:%S')} to {show_time(end)} ({show_duration(end - start)})"


def show_user(user: str) -> str:
    return "(no user)" if user == NO_USER else user
