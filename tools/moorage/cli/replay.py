"""`replay verify`, `replay export` and `replay import`."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from moorage.cli.errors import Failure, Status
from moorage.cli.options import DEFAULT_CLUSTER, ClusterOption, JournalOption, JsonOption, LogOption
from moorage.cli.output import note, print_json, print_table
from moorage.cli.reading import EMPTY_JOURNAL, percent_bar, read_journal, warn, with_log
from moorage.cli.report import report
from moorage.cli.what_if import what_if
from moorage.cli.writing import written_whole

app = typer.Typer(
    help="Verify, export or import the journal, report on it, or run it again with changes.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
app.command()(report)
app.command()(what_if)


@app.command()
def verify(
    expect_head: Annotated[
        str | None,
        typer.Option(
            metavar="HASH", help="A head noted earlier. It must be in the chain, so a cut or a rewrite shows."
        ),
    ] = None,
    as_json: JsonOption = False,
    journal: JournalOption = None,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Check the hash chain, the invariants and the snapshots, and decide every step again."""
    from moorage_replay.verify import Verifier

    verifier = Verifier(_parse_head(expect_head))
    read_journal(log, cluster, journal, "Verifying", verifier.take, verifier.take_snapshot)
    verdict = verifier.verdict()
    for message in verdict["snapshots_passed_over"]:
        warn(message)
    if as_json:
        print_json(verdict)
    else:
        figures = [verdict[key] for key in ("steps", "decided_again", "decisions", "head")]
        print_table(
            ["RESULT", "STEPS", "DECIDED_AGAIN", "DECISIONS", "HEAD"], [["ok" if verdict["ok"] else "failed", *figures]]
        )
    if not verdict["ok"]:
        raise Failure(f"not verified: {verdict['first_difference']['message']}")
    if not verdict["steps"]:
        warn(EMPTY_JOURNAL)


@app.command()
def export(
    path: Annotated[str, typer.Argument(metavar="PATH", help="The file to write; - is standard output.")],
    as_json: JsonOption = False,
    journal: JournalOption = None,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Back up the journal and its snapshots to a file, for `replay import` and for --journal."""
    from moorage_journal.chain import Chain
    from moorage_journal.snapshots import BadSnapshot, unpack
    from moorage_simulator.text import name_of

    chain, snapshots = Chain(), []
    with written_whole(path) as file:

        def copy(record: bytes) -> None:
            chain.read(record)
            file.write(record + b"\n")

        def copy_snapshot(parts: list[bytes]) -> None:
            try:
                unpack(parts).expect_at(chain)
            except BadSnapshot as error:
                warn(f"the snapshot after step {chain.step} is left out: {error}")
            else:
                file.writelines(part + b"\n" for part in parts)
                snapshots.append(chain.step)

        read_journal(log, cluster, journal, "Exporting", copy, copy_snapshot)
        chain.expect_end()
        if not chain.step:
            raise Failure("the journal is empty, so nothing was written; is this the right --log and --cluster?")
    if journal is None:
        _warn_of_pending_events(log, cluster, chain.offsets)
    if as_json and path != "-":
        print_json({"path": name_of(path), "steps": chain.step, "head": chain.head, "snapshots": len(snapshots)})
    else:
        note(f"Exported {chain.step:,} steps, with the head {chain.head}")


@app.command("import")
def import_(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A file that `replay export` wrote.")],
    expect_head: Annotated[
        str | None, typer.Option(metavar="HASH", help="The head that the export printed, so that a cut file shows.")
    ] = None,
    as_json: JsonOption = False,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Restore an export into an empty log, of either kind."""
    from moorage_journal.importing import checked_head, import_file
    from moorage_log.address import refuse_gateway

    refuse_gateway(log, "replay import")
    expected = _parse_head(expect_head)
    if str(path) == "-" or (path.exists() and not path.is_file()):
        raise Failure(f"{path} must be a plain file, since it is checked whole before it is imported", Status.USAGE)
    with percent_bar("Checking") as show:
        head = checked_head(path, show)
    if expected not in (None, head):
        raise Failure(f"{path} ends with the head {head}, so it was cut or is another export; nothing was imported")
    with percent_bar("Importing") as show:
        imported = with_log(log, cluster, lambda target: import_file(target, path, head, warn, show))
    if as_json:
        print_json(imported._asdict())
    else:
        note(f"Imported {imported.steps - 1:,} steps. With the step that records this, the head is {imported.head}")


def _parse_head(text: str | None) -> str | None:
    head = None if text is None else text.strip().lower()
    if head is not None and not re.fullmatch("[0-9a-f]{64}", head):
        raise Failure("--expect-head: a head is 64 hexadecimal digits, as `replay verify` prints it", Status.USAGE)
    return head


def _warn_of_pending_events(address: str | None, cluster: str, offsets: Mapping[str, int]) -> None:
    """Reports are left out, because executors send those again."""
    from moorage_journal.ranges import read_topic
    from moorage_log.interface import Log, LogError
    from moorage_schemas.topics import Topic

    async def count(log: Log) -> None:
        for topic in (Topic.JOBS, Topic.QUOTAS):
            with suppress(LogError):  # The export is whole, and whoever makes it need not be allowed to read inputs.
                if pending := sum([1 async for _ in read_topic(log, topic, offsets.get(topic, 0))]):
                    warn(f"the export lacks what no scheduler had taken yet: {pending:,} of the events in {topic}")

    with_log(address, cluster, count)
