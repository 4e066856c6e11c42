"""The columns of a report, as the terminal and the page both show them."""

from collections.abc import Callable
from typing import Any, NamedTuple

from moorage_replay.report.words import Unit, show_duration, show_user

Part = dict[str, Any]  # the figures of the cluster, a queue or a user


class Column(NamedTuple):
    heading: str  # in a terminal
    title: str  # on the page
    cell: Callable[[Part], str]


def columns_for(resource: str) -> list[Column]:
    unit = Unit.of(resource)

    def count(key: str) -> Callable[[Part], str]:
        return lambda part: f"{part[key]:,}"

    def hours(key: str) -> Callable[[Part], str]:
        return lambda part: unit.number(part[key].get(resource, 0))

    def wait(key: str) -> Callable[[Part], str]:
        return lambda part: show_duration(part[key])

    return [
        Column("JOBS", "Jobs", count("jobs")),
        Column("STARTED", "Started", count("admitted")),
        Column("FINISHED", "Finished", count("finished")),
        Column(f"{unit.name.upper()}_HOURS", f"{unit.name}-hours", hours("used_hours")),
        Column("BORROWED", "Borrowed", hours("borrowed_hours")),
        Column("LOST", "Lost", hours("lost_hours")),
        Column("EVICTIONS", "Evictions", count("preemptions")),
        Column("UTILIZATION", "Utilization", lambda part: f"{part['utilization'].get(resource, 0):.1%}"),
        Column("MEAN_WAIT", "Mean wait", wait("mean_wait")),
        Column("P50", "Median", wait("median_wait")),
        Column("P90", "90th", wait("p90_wait")),
        Column("P95", "95th", wait("p95_wait")),
        Column("P99", "99th", wait("p99_wait")),
        Column("MAX", "Longest", wait("max_wait")),
    ]


def by_use(figures: Part, key: str) -> list[tuple[str, Part]]:
    """The "queues" or the "users", largest first."""
    parts = sorted(figures[key].items(), key=lambda pair: -pair[1]["used_hours"].get(figures["resource"], 0))
    return [(show_user(name), part) for name, part in parts]


def names_users(figures: Part) -> bool:
    return any(figures["users"])
