"""`jobs`, `nodes` and `queues`."""

from typing import Annotated

import typer

from moorage.cli.amounts import show_amounts
from moorage.cli.asking import ask
from moorage.cli.options import DEFAULT_CLUSTER, AtOption, ClusterOption, JournalOption, JsonOption, LogOption
from moorage.cli.output import print_json, print_table


def jobs(
    finished_too: Annotated[bool, typer.Option("--all", "-a", help="Finished jobs too.")] = False,
    at: AtOption = None,
    as_json: JsonOption = False,
    journal: JournalOption = None,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """List the jobs, and why each one waits."""
    rows = ask(log, cluster, journal, "jobs", at=at, all=finished_too)
    if as_json:
        print_json(rows)
        return
    print_table(
        ["JOB", "STATE", "QUEUE", "USER", "PRIORITY", "TASKS", "REASON", "START_BY", "OUTCOME"],
        (
            [
                *(row[key] for key in ("job", "state", "queue", "user", "priority")),
                _tasks(row["counts"], row["full_counts"]),
                row["reason"],
                show_time(row["start_by"]),
                row["outcome"],
            ]
            for row in rows
        ),
    )


def nodes(
    at: AtOption = None,
    as_json: JsonOption = False,
    journal: JournalOption = None,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """List the nodes, and what is in use on each."""
    rows = ask(log, cluster, journal, "nodes", at=at)
    if as_json:
        print_json(rows)
        return
    print_table(
        ["NODE", "STATE", "TASKS", "USED/SIZE", "LABELS", "TAINTS"],
        (
            [
                *(row[key] for key in ("node", "state", "tasks")),
                show_amounts(row["used"], of=row["resources"]),
                ",".join(f"{label}={value}" for label, value in row["labels"].items()),
                ",".join(row["taints"]),
            ]
            for row in rows
        ),
    )


def queues(
    at: AtOption = None,
    as_json: JsonOption = False,
    journal: JournalOption = None,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """List the queues, with their usage, quotas and limits."""
    rows = ask(log, cluster, journal, "queues", at=at)
    if as_json:
        print_json(rows)
        return
    keys = ("queue", "parent", "order", "weight", "waiting", "running")
    amounts = ("usage", "quota", "limit")
    print_table(
        [*map(str.upper, keys + amounts)],
        ([*(row[key] for key in keys), *(show_amounts(row[key]) for key in amounts)] for row in rows),
    )


def _tasks(counts: dict[str, int], full_counts: dict[str, int] | None) -> str:
    """Like 2/4 for a job that runs below its full size."""
    present, full = sum(counts.values()), sum((full_counts or counts).values())
    return f"{present}/{full}" if present < full else str(present)


def show_time(seconds: float | None) -> str | None:
    from datetime import UTC, datetime

    try:
        return None if seconds is None else datetime.fromtimestamp(seconds, UTC).astimezone().isoformat("T", "seconds")
    except (OverflowError, ValueError, OSError):
        return str(seconds)
