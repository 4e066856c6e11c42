"""`simulate`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from moorage.cli.errors import Failure, Status
from moorage.cli.options import DEFAULT_CLUSTER, ClusterOption, JsonOption, LogOption
from moorage.cli.output import note, print_json, print_table, progress
from moorage.cli.writing import written_whole

_PROBLEMS_SHOWN = 20


def simulate(
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="Events (JSON Lines, JSON, YAML) or SWF traces; plain or gzip."),
    ],
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Stop after all that is due at this time.")] = None,
    decisions: Annotated[
        str | None, typer.Option(metavar="PATH", help="Write the decisions, one a line; - is standard output.")
    ] = None,
    journal: Annotated[str | None, typer.Option(metavar="PATH", help="Write the journal of the run.")] = None,
    file_format: Annotated[
        str | None, typer.Option("--format", metavar="events|swf", help="For files that their content does not tell.")
    ] = None,
    as_json: JsonOption = False,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Run events or traces on a virtual clock.

    It is the real engine, with a simulated executor. No log is used.
    """
    from moorage_simulator.recording import Recorder
    from moorage_simulator.simulation import Simulation
    from moorage_simulator.summary import Summary
    from moorage_simulator.workload import EVENTS, TRACES, load_workload

    end = None if until is None else _time(until)
    if file_format is not None and file_format.lower() not in (EVENTS, *TRACES):
        raise Failure(f"--format: use one of {', '.join((EVENTS, *TRACES))}", Status.USAGE)
    _refuse_to_overwrite(files, [path for path in (decisions, journal) if path])
    with progress("Reading"):
        workload = load_workload(files, file_format and file_format.lower())
    simulation, summary = Simulation(workload.inputs), Summary()
    with ExitStack() as stack:
        recorder = Recorder(
            *(stack.enter_context(written_whole(path)) if path else None for path in (decisions, journal))
        )
        advance = stack.enter_context(progress("Simulating", total=len(workload.inputs)))
        for step in simulation.run(end):
            summary.see(step)
            recorder.see(step)
            if not step.number % 256:
                advance(simulation.taken)
    problems = summary.problems
    for problem in problems[:_PROBLEMS_SHOWN]:
        note(problem)
    if len(problems) > _PROBLEMS_SHOWN:
        note(f"... and {len(problems) - _PROBLEMS_SHOWN:,} more; --decisions writes them all")
    figures = summary.close(end, workload.skipped)
    if "-" in (decisions, journal):
        return
    if as_json:
        print_json(figures)
    else:
        _print_summary(figures)


def _time(text: str) -> int:
    from moorage_schemas.values import parse_duration, parse_time

    try:
        return parse_time(text)
    except ValueError as error:
        try:
            return parse_duration(text)
        except ValueError:
            raise Failure(f"--until: {error}", Status.USAGE) from None


def _refuse_to_overwrite(inputs: list[str], outputs: list[str]) -> None:
    taken = {Path(path).resolve() for path in inputs if path != "-"}
    for path in outputs:
        if Path(path).resolve() in taken:
            raise Failure(f"{path} is given twice, and would be overwritten", Status.USAGE)
        taken.add(Path(path).resolve())


def _print_summary(figures: dict[str, Any]) -> None:
    def row(name: str, part: dict[str, Any]) -> list[object]:
        means = (part["mean_wait"], part["mean_bounded_slowdown"])
        return [
            name,
            *(part[key] for key in ("jobs", "admitted", "finished")),
            *(None if mean is None else f"{mean:.2f}" for mean in means),
            ",".join(f"{resource}={share:.1%}" for resource, share in part["utilization"].items()),
        ]

    rows = [row(name, part) for name, part in figures["queues"].items()]
    print_table(
        ["QUEUE", "JOBS", "ADMITTED", "FINISHED", "MEAN_WAIT_S", "MEAN_SLOWDOWN", "UTILIZATION"],
        rows if len(rows) == 1 else [*rows, row("(all)", figures)],
    )
    if figures["skipped"]:
        print("Rows skipped:", ", ".join(f"{rows} {cause}" for cause, rows in figures["skipped"].items()))
