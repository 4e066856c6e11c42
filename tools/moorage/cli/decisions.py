"""`decisions`."""

import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from moorage.cli.asking import ask
from moorage.cli.errors import Failure, Status
from moorage.cli.options import DEFAULT_CLUSTER, ClusterOption, JournalOption, LogOption, moment_option


def decisions(
    from_seq: Annotated[
        int | None, typer.Option("--from", metavar="SEQ", min=0, help="Default: the oldest that the log keeps.")
    ] = None,
    job: Annotated[str | None, typer.Option(metavar="NAME", help="Only those about jobs of this name.")] = None,
    at: Annotated[str | None, moment_option("--at", "Only those made by then: a time, -2h or step:N.")] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on with new ones, until Ctrl-C.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print each as a line of JSON.")] = False,
    journal: JournalOption = None,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Print the scheduler's decisions, one a line."""
    import asyncio

    if follow and journal is not None:
        raise Failure("an exported journal does not grow; leave out --follow or --journal", Status.USAGE)
    if follow and at is not None:
        raise Failure("the past does not grow; leave out --follow or --at", Status.USAGE)
    last_step = None if at is None else ask(log, cluster, journal, "moment", at=at)["step"]
    show = partial(_print, last_step=last_step, json=json)
    if journal is None:
        asyncio.run(_print_from_log(log, cluster, from_seq, job, follow, show))
    else:
        show(_in_file(journal, from_seq, job))


async def _print_from_log(
    address: str | None,
    cluster: str,
    from_seq: int | None,
    job: str | None,
    follow: bool,
    show: Callable[[Iterable[bytes]], bool],
) -> None:
    from contextlib import aclosing

    from moorage.client.following import decision_records
    from moorage.client.patience import PatientLog
    from moorage_log.address import open_log

    log = open_log(address, cluster)
    try:
        async with aclosing(decision_records(PatientLog(log) if follow else log, from_seq, job, follow)) as batches:
            async for records in batches:
                if not show(records):
                    return
    finally:
        await log.close()


def _in_file(journal: Path, from_seq: int | None, job: str | None) -> Iterable[bytes]:
    from itertools import dropwhile

    import orjson

    from moorage.client.following import is_about
    from moorage_journal.exports import decisions_in_file

    records = dropwhile(lambda record: orjson.loads(record)["seq"] < (from_seq or 0), decisions_in_file(journal))
    return (record for record in records if job is None or is_about(record, job))


def _print(records: Iterable[bytes], last_step: int | None, json: bool) -> bool:
    """False once it has passed the last step."""
    import orjson

    from moorage.cli.describing import describe

    for record in records:
        if last_step is not None and orjson.loads(record)["step"] > last_step:
            return False
        if json:
            sys.stdout.buffer.write(record + b"\n")
        else:
            print(describe(orjson.loads(record)))
    sys.stdout.flush()
    return True
