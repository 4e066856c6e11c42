"""`replay report`."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from moorage.cli.errors import Failure, Status
from moorage.cli.options import DEFAULT_CLUSTER, ClusterOption, JournalOption, JsonOption, LogOption, moment_option
from moorage.cli.output import print_json, print_table
from moorage.cli.reading import EMPTY_JOURNAL, percent_bar, warn, with_log
from moorage.cli.writing import refuse_to_overwrite, written_whole

if TYPE_CHECKING:
    from moorage_journal.ranges import Progress
    from moorage_journal.timeline import Timeline
    from moorage_log.interface import Log
    from moorage_replay.period import Period
    from moorage_replay.report import Figures

T = TypeVar("T")

FromOption = Annotated[str | None, moment_option("--from", "Begin then: a time, -2h or step:N.")]
UntilOption = Annotated[str | None, moment_option("--until", "End then. Default: with the journal's last step.")]
ResourceOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The resource to show. Default: gpu if any was used, else cpu.")
]
HtmlOption = Annotated[str | None, typer.Option(metavar="PATH", help="Write a report with charts, as one HTML file.")]


def report(
    since: FromOption = None,
    until: UntilOption = None,
    resource: ResourceOption = None,
    csv: Annotated[str | None, typer.Option(metavar="PATH", help="Write it as CSV; - is standard output.")] = None,
    html: HtmlOption = None,
    as_json: JsonOption = False,
    journal: JournalOption = None,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Hours used, borrowed and lost to eviction, and waits, by queue and by user."""
    from moorage_replay.report import report_of
    from moorage_replay.report.page import as_html
    from moorage_replay.report.spreadsheet import as_csv

    refuse_to_overwrite([str(journal)] if journal else [], [path for path in (csv, html) if path])
    made, figures = read_period(log, cluster, journal, since, until, report_of)
    choose_resource(resource, figures)
    if csv:
        with written_whole(csv) as file:
            file.write(as_csv(figures))
    if html:
        with written_whole(html) as file:
            file.write(as_html(made, figures))
    if "-" not in (csv, html):
        (print_json if as_json else _print_report)(figures)


def read_period(
    log: str | None,
    cluster: str,
    journal: Path | None,
    since: str | None,
    until: str | None,
    read: Callable[["Timeline", "Period", "Progress"], Awaitable[T]],
) -> T:
    from moorage_journal.moments import parse_moment
    from moorage_journal.timeline import Timeline
    from moorage_replay.period import EmptyJournal, period_of

    async def work(source: "Log") -> T:
        timeline = Timeline(source, warn)
        try:
            period = await period_of(timeline, *(parse_moment(text) if text else None for text in (since, until)))
        except EmptyJournal:
            raise Failure(EMPTY_JOURNAL) from None
        return await read(timeline, period, show)

    with percent_bar("Reading the journal") as show:
        return with_log(log, cluster, work, journal)


def choose_resource(resource: str | None, *runs: "Figures") -> None:
    if resource is None:
        return
    if resource not in (offered := sorted({name for figures in runs for name in figures["utilization"]})):
        raise Failure(
            f'--resource: no node has "{resource}"; they have {", ".join(offered) or "nothing"}', Status.USAGE
        )
    for figures in runs:
        figures["resource"] = resource


def _print_report(figures: "Figures") -> None:
    from moorage_replay.report.columns import by_use, columns_for, names_users
    from moorage_replay.report.words import show_period

    columns = columns_for(figures["resource"])
    print(f"Period: {show_period(figures['start'], figures['end'])}")
    for key, heading in (("queues", "QUEUE"), ("users", "USER"))[: 1 + names_users(figures)]:
        parts = by_use(figures, key)
        parts += [("(all)", figures)] if len(parts) != 1 and key == "queues" else []
        rows = [[name, *(column.cell(part) for column in columns)] for name, part in parts]
        print()
        print_table([heading, *(column.heading for column in columns)], rows)
