"""`replay verify` and `replay export`."""

import re
from typing import Annotated

import typer

from moorage.cli.errors import Failure, Status
from moorage.cli.options import DEFAULT_CLUSTER, ClusterOption, JournalOption, JsonOption, LogOption
from moorage.cli.output import note, print_json, print_table
from moorage.cli.reading import EMPTY_JOURNAL, read_journal
from moorage.cli.writing import written_whole

app = typer.Typer(help="Verify or export the journal.", no_args_is_help=True, rich_markup_mode=None)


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
    """Check the hash chain and the invariants, and decide every step again."""
    from moorage_replay.verify import Verifier

    head = None if expect_head is None else expect_head.strip().lower()
    if head is not None and not re.fullmatch("[0-9a-f]{64}", head):
        raise Failure("--expect-head: a head is 64 hexadecimal digits, as `replay verify` prints it", Status.USAGE)
    verifier = Verifier(head)
    read_journal(log, cluster, journal, "Verifying", verifier.take)
    verdict = verifier.verdict()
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
        note(f"moorage: {EMPTY_JOURNAL}")


@app.command()
def export(
    path: Annotated[str, typer.Argument(metavar="PATH", help="The file to write; - is standard output.")],
    as_json: JsonOption = False,
    journal: JournalOption = None,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Write the journal to a file, which every reading command takes with --journal."""
    from moorage_journal.chain import Chain
    from moorage_simulator.text import name_of

    chain = Chain()
    with written_whole(path) as file:

        def copy(record: bytes) -> None:
            chain.read(record)
            file.write(record + b"\n")

        read_journal(log, cluster, journal, "Exporting", copy)
        chain.expect_end()
        if not chain.step:
            raise Failure("the journal is empty, so nothing was written; is this the right --log and --cluster?")
    if as_json and path != "-":
        print_json({"path": name_of(path), "steps": chain.step, "head": chain.head})
    else:
        note(f"Exported {chain.step:,} steps, with the head {chain.head}")
