"""`decisions`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from moorage.cli.errors import Failure, Status
from moorage.cli.options import DEFAULT_CLUSTER, ClusterOption, JournalOption, LogOption


def decisions(
    from_seq: Annotated[
        int | None, typer.Option("--from", metavar="SEQ", min=0, help="Default: the oldest that the log keeps.")
    ] = None,
    job: Annotated[str | None, typer.Option(metavar="NAME", help="Only those about jobs of this name.")] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on with new ones, until Ctrl-C.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print each as a line of JSON.")] = False,
    journal: JournalOption = None,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Print the scheduler's decisions, one a line."""
    import asyncio

    if journal is None:
        asyncio.run(_print_from_log(log, cluster, from_seq, job, follow, json))
    elif follow:
        raise Failure("an exported journal does not grow; leave out --follow or --journal", Status.USAGE)
    else:
        _print_from_file(journal, from_seq, job, json)


async def _print_from_log(
    address: str | None, cluster: str, from_seq: int | None, job: str | None, follow: bool, json: bool
) -> None:
    from contextlib import aclosing

    from moorage.client.following import decision_records
    from moorage.client.patience import PatientLog
    from moorage_log.address import open_log

    log = open_log(address, cluster)
    try:
        async with aclosing(decision_records(PatientLog(log) if follow else log, from_seq, job, follow)) as batches:
            async for records in batches:
                _print(records, json)
    finally:
        await log.close()


def _print_from_file(journal: Path, from_seq: int | None, job: str | None, json: bool) -> None:
    from itertools import dropwhile

    import orjson

    from moorage.client.following import is_about
    from moorage_journal.exports import decisions_in_file

    records = dropwhile(lambda record: orjson.loads(record)["seq"] < (from_seq or 0), decisions_in_file(journal))
    _print((record for record in records if job is None or is_about(record, job)), json)


def _print(records: Iterable[bytes], json: bool) -> None:
    import orjson

    from moorage.cli.describing import describe

    for record in records:
        if json:
            sys.stdout.buffer.write(record + b"\n")
        else:
            print(describe(orjson.loads(record)))
    sys.stdout.flush()
