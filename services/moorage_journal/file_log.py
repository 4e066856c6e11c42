"""An exported journal as a log that can only be read, so that all that reads a log reads such a file too.

A record's offset is where its line begins. Those of its decisions count up from there.
"""

import asyncio
import os
import re
import tempfile
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, NoReturn

import orjson

from moorage_journal.chain import Chain, JournalError, step_of
from moorage_journal.codec import decisions_among
from moorage_journal.exports import BYTE_ORDER_MARK, contents_of_file, empty_file
from moorage_journal.snapshots import OPENING, is_part
from moorage_log.interface import LogError, Outgoing, Reader, Record
from moorage_schemas import limits
from moorage_schemas.topics import Topic

_BLOCK = 256 * 1024
_PART = re.compile(re.escape(OPENING) + rb'\d{1,9},"step":(\d{1,18}),')

Batch = tuple[list[Record], int]  # and the position after it


class FileLog:
    """The file must not change while it is open."""

    def __init__(self, path: Path, cluster: str = "moorage") -> None:
        self.address = str(path)
        self.cluster = cluster
        self._file = path.open("rb") if path.is_file() else _copy_of_pipe(path)
        self._size = os.fstat(self._file.fileno()).st_size
        if not self._size:
            self._file.close()
            raise empty_file(path)

    async def start(self, topic: Topic) -> int:
        return 0

    async def end(self, topic: Topic) -> int:
        if topic is Topic.SNAPSHOTS:
            return len(self._parts)
        return self._size if topic in (Topic.JOURNAL, Topic.DECISIONS) else 0

    async def reader(self, topic: Topic, offset: int) -> Reader:
        batch = {Topic.JOURNAL: self._records, Topic.DECISIONS: self._decisions}.get(topic, self._part)
        return _Reader(batch, offset, await self.end(topic))

    async def prepare(self) -> None:
        """There is nothing to create."""

    async def append(self, records: Sequence[Outgoing]) -> NoReturn:
        await self.writer()

    async def writer(self) -> NoReturn:
        raise LogError(f"{self.address} is an exported journal, which can only be read")

    async def close(self) -> None:
        self._file.close()

    def _records(self, offset: int) -> Batch:
        lines, end = self._lines_around(offset)
        return [Record(Topic.JOURNAL, at, None, line) for at, line in lines if at >= offset and not is_part(line)], end

    def _decisions(self, offset: int) -> Batch:
        lines, end = self._lines_around(offset)
        return [
            Record(Topic.DECISIONS, start + place, key, value)
            for start, line in lines
            if not is_part(line)
            for place, key, value in _decisions_in(line)
            if start + place >= offset
        ], end

    def _part(self, offset: int) -> Batch:
        key, start = self._parts[offset]
        lines, _ = self._lines_around(start)
        return [Record(Topic.SNAPSHOTS, offset, key, lines[0][1])], offset + 1

    @cached_property
    def _parts(self) -> list[tuple[bytes, int]]:
        """The key that each part of a snapshot would have in a log, and where its line begins."""
        if b'{"format":' not in self._read(0, _BLOCK):
            return []  # Another kind of file may be huge, and its first line will be refused.
        parts, mark, step, number = [], b"\n" + OPENING, b"", 0
        for start in range(0, self._size, _BLOCK):
            block, found = self._read(start, _BLOCK + len(mark) - 1), -1
            while (found := block.find(mark, found + 1)) >= 0:
                if opening := _PART.match(self._read(start + found + 1, 64)):
                    step, number = opening[1], number + 1 if opening[1] == step else 0
                    parts.append((b"%b/%d" % (step, number), start + found + 1))
        return parts

    def _lines_around(self, offset: int) -> tuple[list[tuple[int, bytes]], int]:
        """The line that holds this offset and some that follow, with where each begins, and where the last ends."""
        start = self._start_of_line(offset)
        size = _BLOCK
        while b"\n" not in (block := self._read(start, size)) and len(block) == size < limits.RECORD_BYTES:
            size *= 2
        if start + len(block) < self._size and (cut := block.rfind(b"\n") + 1):
            block = block[:cut]
        lines, at = [], start
        for line in block.split(b"\n"):
            if record := (line if at else line.removeprefix(BYTE_ORDER_MARK)).removesuffix(b"\r"):
                lines.append((at, record))
            at += len(line) + 1
        return lines, max(start + len(block), offset + 1)

    def _start_of_line(self, offset: int) -> int:
        end, size = offset, 1024
        while end > 0 and offset - end < limits.RECORD_BYTES:
            start = max(end - size, 0)
            if (found := self._read(start, end - start).rfind(b"\n")) >= 0:
                return start + found + 1
            end, size = start, size * 2
        return offset if end else 0  # No record is that long: whoever checks the chain will say so.

    def _read(self, start: int, size: int) -> bytes:
        return os.pread(self._file.fileno(), size, start)


class _Reader:
    def __init__(self, batch: Callable[[int], Batch], position: int, end: int) -> None:
        self.position = position
        self._batch = batch
        self._end = end

    async def read(self, timeout: float) -> list[Record]:
        await asyncio.sleep(timeout if self.position >= self._end else 0)
        if self.position >= self._end:
            return []
        records, self.position = self._batch(self.position)
        return records

    async def close(self) -> None:
        """The file is the log's."""


def _decisions_in(record: bytes) -> list[tuple[int, bytes | None, bytes]]:
    try:
        return list(decisions_among(orjson.loads(record)["facts"]))
    except Exception:  # Nothing has checked the record, so it can hold anything.
        raise JournalError(
            step_of(record) or 1, "its record is damaged or cut short, or this is not a journal"
        ) from None


def _copy_of_pipe(path: Path) -> BinaryIO:
    """It is checked on the way, so that an endless stream of something else cannot fill the disk."""
    chain, copy = Chain(), tempfile.TemporaryFile()  # noqa: SIM115 - The log closes it.
    try:
        for content in contents_of_file(path):
            if isinstance(content, bytes):  # Its snapshots would save less time than copying has taken.
                chain.read(content)
                copy.write(content + b"\n")
        copy.flush()
    except BaseException:
        copy.close()
        raise
    return copy
