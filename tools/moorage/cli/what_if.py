"""`replay what-if`."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

from moorage.cli.options import DEFAULT_CLUSTER, ClusterOption, JournalOption, JsonOption, LogOption
from moorage.cli.output import print_json, print_table
from moorage.cli.reading import percent_bar, warn
from moorage.cli.report import FromOption, ResourceOption, UntilOption, choose_resource, read_period
from moorage.cli.simulate import long_lived, parse_nodes

Json = dict[str, Any]

_WARNINGS_SHOWN = 20


def what_if(
    changes: Annotated[
        str,
        typer.Argument(
            metavar="CHANGES", help="A file of queue, node and policy events, as for `publish`; - is standard input."
        ),
    ],
    since: FromOption = None,
    until: UntilOption = None,
    merge: Annotated[
        bool, typer.Option("--merge", help="A queue.set or node.set keeps the recorded fields that it does not name.")
    ] = False,
    nodes: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NxRESOURCES", help="Add equal nodes, like 8xcpu=96,gpu=8,flavor:a100,label:rack=9. Repeatable."
        ),
    ] = None,
    checkpoints: Annotated[
        bool, typer.Option("--checkpoints", help="Assume that every job keeps its progress when it is stopped.")
    ] = False,
    top: Annotated[int, typer.Option(metavar="N", min=0, help="How many jobs to list that gain, and that lose.")] = 5,
    resource: ResourceOption = None,
    as_json: JsonOption = False,
    journal: JournalOption = None,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Run the recorded jobs again under other quotas, policy or nodes, and compare.

    Nothing is sent to the cluster.
    """
    from moorage_replay.what_if import Options, Recording, what_if
    from moorage_replay.what_if.changes import read_changes

    options = Options(merge, [parse_nodes(text) for text in nodes or ()], top)
    wanted, recording = read_changes(changes, warn), Recording(checkpoints)
    if not wanted and not nodes:
        warn("there is no change, so this shows how closely the recording is reproduced")
    with long_lived():
        read_period(log, cluster, journal, since, until, recording.read)
    with percent_bar("Simulating") as show:
        result = what_if(recording, wanted, options, show)
    choose_resource(resource, result["recorded"], result["changed"])
    for warning in result["warnings"][:_WARNINGS_SHOWN]:
        warn(warning)
    if len(result["warnings"]) > _WARNINGS_SHOWN:
        warn(f"... and {len(result['warnings']) - _WARNINGS_SHOWN:,} more, which --json lists")
    (print_json if as_json else _print_result)(result)


def _print_result(result: Json) -> None:
    from moorage_replay.report.words import show_period

    recorded, changed, compared = result["recorded"], result["changed"], result["compared"]
    print(f"Recorded: {show_period(recorded['start'], recorded['end'])}")
    print(f"Changed:  {show_period(changed['start'], changed['end'])}\n")
    _print_queues(recorded, changed)
    print(f"\nJobs: {compared['earlier']:,} gain, {compared['later']:,} lose, {compared['same']:,} fare the same")
    for title, key, delay in (("Gain most:", "gain_most", "EARLIER_BY"), ("Lose most:", "lose_most", "LATER_BY")):
        if result[key]:
            print(f"\n{title}")
            print_table(["JOB", "QUEUE", "USER", delay, "WAIT", "EVICTIONS", "OUTCOME"], map(_job_row, result[key]))
    if result["assumptions"]:
        print()
        print_table(["COUNT", "ASSUMED"], [[f"{each['count']:,}", each["text"]] for each in result["assumptions"]])


def _print_queues(recorded: Json, changed: Json) -> None:
    from moorage_replay.report.columns import columns_for
    from moorage_replay.report.words import show_number

    cells: dict[str, Callable[[Json], str]] = {
        column.heading.replace("P95", "P95_WAIT"): column.cell
        for column in columns_for(recorded["resource"])
        if column.heading not in ("P50", "P90", "P99", "MAX")
    }
    cells["SLOWDOWN"] = lambda part: f"{mean:,.2f}" if (mean := part["mean_bounded_slowdown"]) else "-"
    cells["HOURS_WAITED"] = lambda part: show_number(part["waiting_hours"])
    pairs = [(name, part, changed["queues"].get(name)) for name, part in recorded["queues"].items()]
    pairs += [("(all)", recorded, changed)] if len(pairs) != 1 else []
    rows = [
        [name, run, *(cell(part) if part else None for cell in cells.values())]
        for name, before, after in pairs
        for run, part in (("recorded", before), ("changed", after))
    ]
    print_table(["QUEUE", "RUN", *cells], rows)


def _job_row(job: Json) -> list[object]:
    from moorage_replay.report.words import show_duration

    def both(text: Callable[[Json], object]) -> str:
        before, after = text(job["recorded"]), text(job["changed"])
        return str(before) if before == after else f"{before} -> {after}"

    return [
        *(job["job"], job["queue"], job["user"], show_duration(abs(job["delay"]))),
        both(
            lambda fate: (
                "never starts" if fate["wait"] is None and not fate["ran_earlier"] else show_duration(fate["wait"])
            )
        ),
        both(lambda fate: fate["preemptions"]),
        both(lambda fate: fate["outcome"] or "unfinished"),
    ]
