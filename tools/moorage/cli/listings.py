"""`jobs`, `nodes` and `queues`."""

from collections.abc import Mapping
from typing import Annotated

import typer

from moorage.cli.options import DEFAULT_CLUSTER, ClusterOption, JournalOption, JsonOption, LogOption
from moorage.cli.output import print_json, print_table
from moorage.cli.reading import read_state

_BINARY_UNITS = [(1024**power, f"{letter}i") for power, letter in enumerate("KMGTPE", 1)][::-1]


def jobs(
    finished_too: Annotated[bool, typer.Option("--all", "-a", help="Finished jobs too.")] = False,
    as_json: JsonOption = False,
    journal: JournalOption = None,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """List the jobs, and why each one waits."""
    from moorage_replay.listings import list_jobs

    rows = list_jobs(read_state(log, cluster, journal, all_finished=finished_too), finished_too)
    if as_json:
        print_json(rows)
        return
    print_table(
        ["JOB", "STATE", "QUEUE", "USER", "PRIORITY", "TASKS", "REASON", "START_BY", "OUTCOME"],
        (
            [
                *(row[key] for key in ("job", "state", "queue", "user", "priority")),
                sum(row["counts"].values()),
                row["reason"],
                _moment(row["start_by"]),
                row["outcome"],
            ]
            for row in rows
        ),
    )


def nodes(
    as_json: JsonOption = False,
    journal: JournalOption = None,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """List the nodes, and what is in use on each."""
    from moorage_replay.listings import list_nodes

    rows = list_nodes(read_state(log, cluster, journal))
    if as_json:
        print_json(rows)
        return
    print_table(
        ["NODE", "STATE", "TASKS", "USED/SIZE", "LABELS", "TAINTS"],
        (
            [
                *(row[key] for key in ("node", "state", "tasks")),
                _amounts(row["used"], of=row["resources"]),
                ",".join(f"{label}={value}" for label, value in row["labels"].items()),
                ",".join(row["taints"]),
            ]
            for row in rows
        ),
    )


def queues(
    as_json: JsonOption = False,
    journal: JournalOption = None,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """List the queues, with their usage and limits."""
    from moorage_replay.listings import list_queues

    rows = list_queues(read_state(log, cluster, journal))
    if as_json:
        print_json(rows)
        return
    keys = ("queue", "parent", "order", "weight", "waiting", "running")
    print_table(
        [*map(str.upper, keys), "USAGE", "LIMIT"],
        ([*(row[key] for key in keys), _amounts(row["usage"]), _amounts(row["limit"])] for row in rows),
    )


def _amounts(amounts: Mapping[str, float], of: Mapping[str, float] | None = None) -> str:
    if of is None:
        return ",".join(f"{name}={_amount(name, amount)}" for name, amount in amounts.items())
    return ",".join(f"{name}={_amount(name, amounts.get(name, 0))}/{_amount(name, size)}" for name, size in of.items())


def _amount(resource: str, amount: float) -> str:
    for size, suffix in _BINARY_UNITS if resource == "memory" or amount >= 1024**2 else ():
        if amount >= size:
            return f"{round(amount / size, 1):g}{suffix}"
    return str(amount)


def _moment(seconds: float | None) -> str | None:
    from datetime import UTC, datetime

    try:
        return None if seconds is None else datetime.fromtimestamp(seconds, UTC).astimezone().isoformat("T", "seconds")
    except (OverflowError, ValueError):
        return str(seconds)
