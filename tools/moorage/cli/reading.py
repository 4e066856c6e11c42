"""Reading a journal for a command, from the log or from an exported file, under a progress bar."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from moorage.cli.output import note, progress

if TYPE_CHECKING:
    from moorage_engine.state import State

EMPTY_JOURNAL = "the journal is empty; has a scheduler run on this --log and --cluster?"


def read_journal(
    log: str | None, cluster: str, journal: Path | None, doing: str, take: Callable[[bytes], object]
) -> None:
    """Give `take` each record, until it returns False."""
    import asyncio
    from contextlib import aclosing

    from moorage_journal.sources import records_in_file, records_in_log
    from moorage_log.address import open_log

    async def from_log() -> None:
        source = open_log(log, cluster)
        try:
            async with aclosing(records_in_log(source, show)) as records:
                async for record in records:
                    if take(record) is False:
                        break
        finally:
            await source.close()

    def show(done: int, total: int) -> None:
        advance(100 * done // max(total, 1))

    with progress(f"{doing} (%)", total=100) as advance:
        if journal is None:
            asyncio.run(from_log())
        else:
            for record in records_in_file(journal, show):
                if take(record) is False:
                    break


def read_state(log: str | None, cluster: str, journal: Path | None, all_finished: bool = False) -> "State":
    import sys

    from moorage_engine.state import State
    from moorage_journal.history import History

    history = History(State(finished_remembered=sys.maxsize) if all_finished else None)
    read_journal(log, cluster, journal, "Reading the journal", history.take)
    history.chain.expect_end()
    if not history.step:
        note(f"moorage: {EMPTY_JOURNAL}")
    return history.state
