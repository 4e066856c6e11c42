"""`jobs`, `nodes` and `queues`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Annotated, Any

import typer

from moorage.cli.amounts import show_amounts
from moorage.cli.asking import ask
from moorage.cli.options import DEFAULT_CLUSTER, AtOption, ClusterOption, JournalOption, JsonOption, LogOption
from moorage.cli.output import print_json, print_table

Row = Mapping[str, Any]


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
    _print_wider(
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
        rows,
        {"GPU/TASK": _gpus_of_a_task, "FLAVOR": _flavors, "TOPOLOGY": _topology, "DOMAIN": _domain},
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
    _print_wider(
        ["NODE", "STATE", "TASKS", "USED/SIZE", "LABELS", "TAINTS"],
        (
            [
                *(row[key] for key in ("node", "state", "tasks")),
                show_amounts(row["used"], of=row.get("usable", row["resources"])),
                ",".join(f"{label}={value}" for label, value in row["labels"].items()),
                ",".join(row["taints"]),
            ]
            for row in rows
        ),
        rows,
        {"FLAVOR": lambda row: row.get("flavor"), "BAD_GPUS": _bad_gpus, "PARTLY_USED_GPUS": _partly_used},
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
    _print_wider(
        [*map(str.upper, keys + amounts)],
        ([*(row[key] for key in keys), *(show_amounts(row[key]) for key in amounts)] for row in rows),
        rows,
        {
            "BACKFILL_ORDER": lambda row: None if row.get("backfill_order") == "queue" else row.get("backfill_order"),
            "SHARE": lambda row: None if row.get("past_share") is None else f"{row['share']:.3f}",
            "PAST_SHARE": lambda row: None if row.get("past_share") is None else f"{row['past_share']:.3f}",
        },
    )


def _print_wider(
    headings: Sequence[str],
    lines: Iterable[Sequence[object]],
    rows: Sequence[Row],
    further: Mapping[str, Callable[[Row], str | None]],
) -> None:
    """A further column is printed only if some row has a value for it. An older gateway's rows lack their keys."""
    columns = {heading: cells for heading, cell in further.items() if any(cells := [cell(row) for row in rows])}
    print_table([*headings, *columns], ([*line, *more] for line, *more in zip(lines, *columns.values(), strict=True)))


def _by_group(row: Row, texts: Mapping[str, str]) -> str:
    return ",".join(text if len(row["counts"]) == 1 else f"{group}={text}" for group, text in texts.items())


def _gpus_of_a_task(row: Row) -> str:
    groups = row.get("task_resources") or {}
    return _by_group(row, {group: str(needs["gpu"]) for group, needs in groups.items() if needs.get("gpu")})


def _flavors(row: Row) -> str:
    """Those that it runs on, else those that it accepts."""
    asked = {group: "|".join(flavors) for group, flavors in (row.get("flavors_asked") or {}).items()}
    return _by_group(row, asked | row.get("flavors", {}))


def _topology(row: Row) -> str:
    return ",".join(f"{wish}:{level}" for wish, level in (row.get("topology") or {}).items())


def _domain(row: Row) -> str | None:
    if row.get("domain"):
        return "/".join(value or "-" for value in row["domain"].values())
    return f"({row['domain_count']})" if row.get("domain_count") else None


def _bad_gpus(row: Row) -> str:
    return ",".join(map(str, row.get("bad_devices", ())))


def _partly_used(row: Row) -> str:
    return ",".join(f"{device}={used}" for device, used in enumerate(row.get("devices", ())) if 0 < used < 1)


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
