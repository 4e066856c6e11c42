"""Reading a journal for a command, from the log or from an exported file, under a progress bar."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from moorage.cli.output import note, progress

if TYPE_CHECKING:
    from moorage_journal.ranges import Progress
    from moorage_log.interface import Log

EMPTY_JOURNAL = "the journal is empty; has a scheduler run on this --log and --cluster?"

T = TypeVar("T")


@contextmanager
def percent_bar(doing: str) -> Iterator["Progress"]:
    with progress(f"{doing} (%)", total=100) as advance:
        yield lambda done, total: advance(100 * done // max(total, 1))


def warn(message: str) -> None:
    note(f"moorage: {message}")


def with_log(
    address: str | None, cluster: str, work: Callable[["Log"], Awaitable[T]], journal: Path | None = None
) -> T:
    """An exported `journal` stands in for the log."""
    import asyncio

    async def run() -> T:
        log = _open(address, cluster, journal)
        try:
            return await work(log)
        finally:
            await log.close()

    return asyncio.run(run())


def _open(address: str | None, cluster: str, journal: Path | None) -> "Log":
    if journal is not None:
        from moorage_journal.file_log import FileLog

        return FileLog(journal, cluster)
    from moorage_log.address import open_log

    return open_log(address, cluster)


def read_journal(
    log: str | None,
    cluster: str,
    journal: Path | None,
    doing: str,
    take: Callable[[bytes], object],
    take_snapshot: Callable[[list[bytes]], object] | None = None,
) -> None:
    """Give `take` each record, and `take_snapshot` the parts of each snapshot after its step, until one says False."""
    from contextlib import aclosing

    from moorage_journal.exports import contents_of_file
    from moorage_journal.sources import contents_of_log, records_in_log

    def goes_on(content: bytes | list[bytes]) -> bool:
        if isinstance(content, bytes):
            return take(content) is not False
        return take_snapshot is None or take_snapshot(content) is not False

    async def from_log(source: "Log") -> None:
        contents = contents_of_log(source, show, warn) if take_snapshot else records_in_log(source, show)
        async with aclosing(contents):
            async for content in contents:
                if not goes_on(content):
                    break

    with percent_bar(doing) as show:
        if journal is None:
            with_log(log, cluster, from_log)
        else:
            all(map(goes_on, contents_of_file(journal, show)))
