"""A journal in an exported file: one record on each line, and after its step the parts of each snapshot."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from moorage_journal.chain import Chain, JournalError
from moorage_journal.codec import decisions_among
from moorage_journal.ranges import Progress
from moorage_journal.snapshots import is_part
from moorage_schemas import limits

BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def contents_of_file(path: Path, progress: Progress | None = None) -> Iterator[bytes | list[bytes]]:
    for are_parts, lines in groupby(_lines(path, progress), is_part):
        if are_parts:
            yield list(lines)
        else:
            yield from lines


def records_in_file(path: Path, progress: Progress | None = None) -> Iterator[bytes]:
    """Those of the journal, without the snapshots."""
    return (line for line in _lines(path, progress) if not is_part(line))


def decisions_in_file(path: Path) -> Iterator[bytes]:
    chain = Chain()
    for record in records_in_file(path):
        if step := chain.read(record):
            try:
                values = [value for _, _, value in decisions_among(step.facts)]
            except Exception as error:
                raise JournalError(step.number, f"it holds what this release cannot read: {error}") from None
            yield from values
    chain.expect_end()


def empty_file(path: Path) -> JournalError:
    return JournalError(1, f"{path} is empty, which no export is")


def _lines(path: Path, progress: Progress | None = None) -> Iterator[bytes]:
    """A byte order mark, CRLF and empty lines, which a copy may pick up on its way, are no part of a record."""
    size = path.stat().st_size
    with path.open("rb") as file:
        if not file.peek(1):
            raise empty_file(path)
        done = 0
        while line := file.readline(limits.RECORD_BYTES):
            record = line.removeprefix(BYTE_ORDER_MARK) if not done else line
            record = record[:-2] if record.endswith(b"\r\n") else record.removesuffix(b"\n")
            if record:
                yield record
            done += len(line)
            if progress:
                progress(done, max(size, done))
