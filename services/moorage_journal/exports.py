"""A journal in an exported file: one record on each line, and after its step the parts of each snapshot."""

from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path

import orjson

from moorage_journal.chain import Chain, JournalError, ends_step
from moorage_journal.history import History
from moorage_journal.ranges import Progress
from moorage_journal.snapshots import BadSnapshot, is_part, restore, unpack
from moorage_schemas import limits


def contents_of_file(path: Path, progress: Progress | None = None, start: int = 0) -> Iterator[bytes | list[bytes]]:
    for are_parts, lines in groupby((line for _, line in _lines(path, progress, start)), is_part):
        if are_parts:
            yield list(lines)
        else:
            yield from lines


def records_in_file(path: Path, progress: Progress | None = None) -> Iterator[bytes]:
    """Those of the journal, without the snapshots."""
    return (line for _, line in _lines(path, progress) if not is_part(line))


def decisions_in_file(path: Path) -> Iterator[bytes]:
    chain = Chain()
    for record in records_in_file(path):
        if step := chain.read(record):
            yield from (orjson.dumps(fact) for fact in step.facts if "seq" in fact)
    chain.expect_end()


def history_in_file(path: Path, progress: Progress | None, passed_over: Callable[[str], None]) -> History:
    """From the newest good snapshot and the rest. A pipe can be read only once, and so is read from its start."""
    history, start = History(), None
    for candidate in reversed(_before_snapshots(path) if path.is_file() else []):
        try:
            history, start = _restore(path, candidate), candidate
            break
        except BadSnapshot as error:
            passed_over(f"a snapshot in {path} is passed over: {error}")
    lines = _lines(path, progress, start or 0)
    if start is not None:
        next(lines)  # The snapshot covers this record.
    for _, line in lines:
        if not is_part(line):
            history.take(line)
    return history


def _before_snapshots(path: Path) -> list[int]:
    """Where each record begins that a snapshot follows."""
    starts, last = [], None
    for start, line in _lines(path):
        if is_part(line) and last is not None:
            starts.append(last)
        last = None if is_part(line) else start
    return starts


def _restore(path: Path, start: int) -> History:
    contents = contents_of_file(path, start=start)
    record, parts = next(contents), next(contents)
    assert isinstance(record, bytes)
    assert isinstance(parts, list)
    snapshot = unpack(parts)
    if not ends_step(record, snapshot.step, snapshot.head):
        raise BadSnapshot("it is not of this journal")
    return restore(snapshot)


def _lines(path: Path, progress: Progress | None = None, start: int = 0) -> Iterator[tuple[int, bytes]]:
    """A byte order mark, CRLF and empty lines, which a copy may pick up on its way, are no part of a record."""
    size = path.stat().st_size
    with path.open("rb") as file:
        if not file.peek(1):
            raise JournalError(1, f"{path} is empty, which no export is")
        done = file.seek(start) if start else 0
        while line := file.readline(limits.RECORD_BYTES):
            record = line.removeprefix(b"\xef\xbb\xbf") if not done else line
            record = record[:-2] if record.endswith(b"\r\n") else record.removesuffix(b"\n")
            if record:
                yield done, record
            done += len(line)
            if progress:
                progress(done, max(size, done))
