"""`simulate`."""

import gc
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from moorage.cli.errors import Failure, Status
from moorage.cli.options import DEFAULT_CLUSTER, ClusterOption, JsonOption, LogOption, parse_pairs, parse_resources
from moorage.cli.output import note, print_json, print_table, printable, progress
from moorage.cli.report import HtmlOption
from moorage.cli.writing import refuse_to_overwrite, written_whole

if TYPE_CHECKING:
    from moorage_simulator.cluster import Nodes
    from moorage_simulator.workload import Options, Workload

_PROBLEMS_SHOWN = 20
_FLAVOR, _LABEL = "flavor:", "label:"
_NODES = re.compile(r"\s*(?:([0-9]{1,12})\s*[xX*\N{MULTIPLICATION SIGN}]\s*)?([A-Za-z].*=.*)")


def simulate(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...", help="Events (JSON Lines, JSON, YAML) or traces (SWF, sacct, Philly, openb); or gzipped."
        ),
    ],
    nodes: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NxRESOURCES",
            help="Add equal nodes, like 64xcpu=96,gpu=8 or 8xgpu=8,flavor:a100,label:rack=1, or a file's. Repeatable.",
        ),
    ] = None,
    no_borrowing: Annotated[
        bool, typer.Option("--no-borrowing", help="Fixed partitions: each listed tenant's quota is also its limit.")
    ] = False,
    elastic: Annotated[
        bool, typer.Option("--elastic", help="A trace's jobs of several GPUs may run on as few as one.")
    ] = False,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Stop after all that is due at this time.")] = None,
    decisions: Annotated[
        str | None, typer.Option(metavar="PATH", help="Write the decisions, one a line; - is standard output.")
    ] = None,
    journal: Annotated[str | None, typer.Option(metavar="PATH", help="Write the journal of the run.")] = None,
    html: HtmlOption = None,
    file_format: Annotated[
        str | None,
        typer.Option(
            "--format", metavar="FORMAT", help="events, swf, sacct, philly or openb, where the content does not tell."
        ),
    ] = None,
    fields: Annotated[
        str | None, typer.Option(metavar="NAME,...", help="The fields of sacct output that has no header.")
    ] = None,
    as_json: JsonOption = False,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Run events or traces on a virtual clock.

    It is the real engine, with a simulated executor. No log is used.
    """
    from moorage_replay.report import Report
    from moorage_replay.report.page import as_html
    from moorage_schemas.values import written
    from moorage_simulator.formats import FORMATS
    from moorage_simulator.recording import Recorder
    from moorage_simulator.simulation import Simulation
    from moorage_simulator.summary import Summary
    from moorage_simulator.workload import Options

    end = None if until is None else _time(until)
    if file_format is not None and file_format.lower() not in FORMATS:
        raise Failure(f"--format: use one of {', '.join(FORMATS)}", Status.USAGE)
    node_files = [text for text in nodes or () if text == "-" or Path(text).exists()]
    kinds = [parse_nodes(text, "neither like {} nor a file") for text in nodes or () if text not in node_files]
    files = [*node_files, *files]
    refuse_to_overwrite(files, [path for path in (decisions, journal, html) if path])
    workload = _load(files, Options(file_format and file_format.lower(), fields, kinds, not no_borrowing, elastic))
    simulation, report = Simulation(workload.inputs), Report() if html else None
    summary = report or Summary()
    with ExitStack() as stack:
        recorder = Recorder(
            *(stack.enter_context(written_whole(path)) if path else None for path in (decisions, journal))
        )
        page = stack.enter_context(written_whole(html)) if html else None
        advance = stack.enter_context(progress("Simulating", total=len(workload.inputs)))
        for step in simulation.run(end):
            summary.see(step)
            recorder.see(step, simulation.decider.state)
            if not step.number % 256:
                advance(simulation.taken)
        figures = summary.close(end, workload.skipped, simulation.unstarted())
        if report and page:
            page.write(as_html(report, figures))
    problems = summary.problems
    for problem in problems[:_PROBLEMS_SHOWN]:
        note(problem)
    if len(problems) > _PROBLEMS_SHOWN:
        note(f"... and {len(problems) - _PROBLEMS_SHOWN:,} more; --decisions writes them all")
    if not figures["jobs"] and simulation.taken < len(workload.inputs):
        note(f"no job was submitted by --until; the next event is at {written(workload.inputs[simulation.taken].time)}")
    if "-" in (decisions, journal, html):
        return
    if as_json:
        print_json(figures)
    else:
        _print_summary(figures)


@contextmanager
def long_lived() -> Iterator[None]:
    """For reading inputs that live until the end: the collector would walk over all of them again and again."""
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()


def _load(files: list[str], options: "Options") -> "Workload":
    from moorage_simulator.workload import load_workload

    with long_lived(), progress("Reading"):
        workload = load_workload(files, options)
    for message in workload.notes:
        note(message)
    return workload


def parse_nodes(text: str, complaint: str = "not like {}") -> "Nodes":
    from moorage_simulator.cluster import Nodes

    found = _NODES.fullmatch(text)
    if not found or not int(found[1] or 1):
        raise Failure(f'--nodes: "{text}" is {complaint.format("64xcpu=96,gpu=8")}', Status.USAGE)
    entries = [entry.strip() for entry in found[2].split(",")]
    flavor, *more = [entry.removeprefix(_FLAVOR) for entry in entries if entry.startswith(_FLAVOR)] or [None]
    if more:
        raise Failure(f'--nodes: "{text}" names two flavors, and a node has one', Status.USAGE)
    pairs = parse_pairs([entry for entry in entries if not entry.startswith(_FLAVOR)], "--nodes")
    if "flavor" in pairs and not pairs["flavor"][:1].isdigit():
        raise Failure(f"--nodes: write {_FLAVOR}{pairs['flavor']}, not flavor={pairs['flavor']}", Status.USAGE)
    labels = {name.removeprefix(_LABEL): pairs.pop(name) for name in list(pairs) if name.startswith(_LABEL)}
    if not pairs:
        raise Failure(f'--nodes: "{text}" names no resource', Status.USAGE)
    return Nodes(int(found[1] or 1), parse_resources(map("=".join, pairs.items()), "--nodes"), flavor, labels)


def _time(text: str) -> int:
    from moorage_schemas.values import parse_duration, parse_time

    try:
        return parse_time(text)
    except ValueError as error:
        try:
            return parse_duration(text)
        except ValueError:
            raise Failure(f"--until: {error}", Status.USAGE) from None


def _print_summary(figures: dict[str, Any]) -> None:
    from moorage_simulator.summary import PARKED

    def shares(utilization: dict[str, float]) -> str:
        return ",".join(f"{resource}={share:.1%}" for resource, share in utilization.items())

    def row(name: str, part: dict[str, Any]) -> list[object]:
        means = (part["mean_wait"], part["mean_bounded_slowdown"])
        return [
            name,
            *(part[key] for key in ("jobs", "admitted", "finished")),
            *(None if mean is None else f"{mean:.2f}" for mean in means),
            shares(part["utilization"]),
            *(part[key] for key in ("preemptions", "resizes")),
        ]

    rows = [row(name, part) for name, part in figures["queues"].items()]
    print_table(
        [
            "QUEUE",
            "JOBS",
            "ADMITTED",
            "FINISHED",
            "MEAN_WAIT_S",
            "MEAN_SLOWDOWN",
            "UTILIZATION",
            "PREEMPTIONS",
            "RESIZES",
        ],
        rows if len(rows) == 1 else [*rows, row("(all)", figures)],
    )
    for flavor, utilization in figures["utilization_by_flavor"].items():
        print(printable(f"Utilization of {flavor}: {shares(utilization)}"))
    unstarted = figures["never_started"].items()
    for title, counts in (
        ("Jobs that could never start:", [(reason, jobs) for reason, jobs in unstarted if reason in PARKED]),
        ("Other jobs that did not start:", [(reason, jobs) for reason, jobs in unstarted if reason not in PARKED]),
        ("Rows skipped:", figures["skipped"].items()),
    ):
        if counts:
            print(title, ", ".join(f"{count} {cause}" for cause, count in counts))
