"""Copying the output of tasks as it grows."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import BinaryIO

from moorage.cli.output_sources import Source
from moorage_executor.output.pieces import Piece
from moorage_schemas import limits
from moorage_schemas.decisions import Admit, Resize, TaskStart

_LINE_BYTES = 1024 * 1024  # A longer line is not held back for its end.


class _Tail:
    """One task's log. Among several, each of its lines is marked with the task."""

    def __init__(self, task: TaskStart, sink: BinaryIO) -> None:
        self.task = task
        self.offset = 0
        self.was_found = False
        self._sink = sink
        self._mark = b""
        self._held = b""  # the beginning of a line that is to be marked
        self._in_a_line = False

    def mark_with(self, mark: bytes) -> None:
        self._mark = mark
        self.end_line()

    def end_line(self) -> None:
        """Another task's output follows."""
        if self._in_a_line:
            self._sink.write(b"\n")
            self._in_a_line = False

    def take(self, piece: Piece) -> None:
        if piece.offset != self.offset:  # It was truncated.
            self.flush()
        self.offset, self.was_found = piece.offset + len(piece.data), True
        if self._mark:
            *lines, self._held = (self._held + piece.data).split(b"\n")
            self._sink.write(b"".join(self._mark + line + b"\n" for line in lines))
            if len(self._held) >= _LINE_BYTES:
                self.flush()
        elif piece.data:
            self._sink.write(piece.data)
            self._in_a_line = not piece.data.endswith(b"\n")

    def flush(self) -> None:
        if self._held:
            self._sink.write(self._mark + self._held + b"\n")
            self._held = b""


class Relay:
    """Copies the output of one attempt at a time: as it comes while `running`, and then all that is left."""

    def __init__(self, source: Source, sink: BinaryIO) -> None:
        self._source = source
        self._sink = sink
        self._admit: Admit | None = None
        self._tails: list[_Tail] = []
        self._taken: set[int] = set()  # the tasks that shrinks have stopped
        self._copying = asyncio.Lock()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            async with asyncio.TaskGroup() as group:
                looking = group.create_task(self._keep_looking())
                yield
                looking.cancel()
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        await self._copy(to_the_end=True)

    async def switch_to(self, admit: Admit, tasks: Sequence[TaskStart]) -> None:
        await self._copy(to_the_end=True)
        for tail in self._tails:
            tail.end_line()
        self._admit, self._tails, self._taken = admit, [], set()
        self._add(tasks)

    async def resize(self, resize: Resize, tasks: Sequence[TaskStart]) -> None:
        """Also copy these of the tasks that it starts. Those that it stops have their grace to say more."""
        async with self._copying:
            self._taken.update(task.id for task in resize.stop or ())
            self._add(tasks)

    async def missing(self) -> str | None:
        """Says where the output is that could not be read."""
        readable = {tail.task.node for tail in self._tails if tail.was_found}
        tasks = [
            tail.task
            for tail in self._tails
            if self._source.has_failed(tail.task)
            # A task that is stopped before its launch never has a log.
            or not (tail.was_found or (tail.task.id in self._taken and tail.task.node in readable))
        ]
        return await self._source.why_missing(self._admit, tasks) if self._admit and tasks else None

    def _add(self, tasks: Sequence[TaskStart]) -> None:
        assert self._admit is not None
        self._tails += (_Tail(task, self._sink) for task in tasks)
        if len(self._tails) > 1:
            for tail in self._tails:
                tail.mark_with(_mark(self._admit, tail.task))

    async def _keep_looking(self) -> None:
        while True:
            await asyncio.sleep(self._source.look_seconds)
            await self._copy(to_the_end=False)

    async def _copy(self, to_the_end: bool) -> None:
        async with self._copying:
            admit, tails = self._admit, self._tails
            for first in range(0, len(tails), limits.OUTPUT_TASKS):
                assert admit is not None
                some = tails[first : first + limits.OUTPUT_TASKS]
                pieces = await self._source.read(admit, [(tail.task, tail.offset) for tail in some])
                for tail in some:
                    await self._drain(admit, tail, pieces.get(tail.task.id))
                    if to_the_end:
                        tail.flush()
            self._sink.flush()

    async def _drain(self, admit: Admit, tail: _Tail, piece: Piece | None) -> None:
        """Only up to its present size, so that a task that prints without a pause does not hold up the others."""
        size = piece.size if piece else 0
        while piece:
            tail.take(piece)
            if tail.offset >= min(size, piece.size) or not piece.data:
                return
            piece = (await self._source.read(admit, [(tail.task, tail.offset)])).get(tail.task.id)


def _mark(admit: Admit, task: TaskStart) -> bytes:
    return (f"[{task.group}/{task.rank}] " if len(admit.counts) > 1 else f"[{task.rank}] ").encode()
