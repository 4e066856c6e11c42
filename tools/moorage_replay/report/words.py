"""A report's figures, for people."""

from datetime import UTC, datetime
from typing import NamedTuple

from moorage_simulator.summary import NO_USER
from moorage_views.explaining.phrases import duration

_FIRST_DATE = 10**8  # Scenarios and some traces count from 0, and 1970 would mean nothing to their reader.


class Unit(NamedTuple):
    """How a resource is counted."""

    name: str
    plural: str
    size: int = 1

    @staticmethod
    def of(resource: str) -> "Unit":
        known = {"gpu": Unit("GPU", "GPUs"), "cpu": Unit("CPU", "CPUs"), "memory": Unit("GiB", "GiB of memory", 2**30)}
        return known.get(resource, Unit(resource, resource))

    def number(self, amount: float) -> str:
        return show_number(amount / self.size)


def show_number(number: float) -> str:
    if number >= 100 or not number:
        return f"{number:,.0f}"
    return f"{number:.3g}" if number >= 0.001 else "<0.001"


def show_duration(seconds: float | None) -> str:
    return "-" if seconds is None else duration(seconds, units=2)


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
