"""Finding the log files of tasks, and copying them as they grow."""

import asyncio
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import orjson

from moorage.client.reading import read_range, windows_backwards
from moorage_executor.origin import read_origin
from moorage_executor.process.folder import Folder, state_dir_or_default
from moorage_log.interface import Denied, Log
from moorage_schemas.decisions import Admit, Resize, TaskStart
from moorage_schemas.topics import Topic

_LOOK_SECONDS = 0.1
_CHUNK_BYTES = 1024 * 1024
_SEARCHED_OFFSETS = 200_000  # The nodes topic is mostly heartbeats, and can be very long.


class OutputFiles:
    """A log is in this user's state folder, or in the one that its node's executor named when it joined."""

    def __init__(self, log: Log, state_dir: Path | None) -> None:
        self._log = log
        self._state_dir = state_dir_or_default(state_dir)
        self._origin: str | None = None
        self._homes: dict[str, tuple[str, Path] | None] = {}  # node -> host and state folder

    async def find(self, admit: Admit, task: TaskStart) -> Path | None:
        if _is_readable(path := await self._path(self._state_dir, admit, task)):
            return path
        home = await self._home(admit, task.node)
        return path if home and _is_readable(path := await self._path(home[1], admit, task)) else None

    async def whereabouts(self, admit: Admit, task: TaskStart) -> str:
        if home := await self._home(admit, task.node):
            return f"{home[0]}:{await self._path(home[1], admit, task)}"
        return f"{await self._path(Path(), admit, task)} in the --state-dir of that node's executor"

    async def _path(self, state_dir: Path, admit: Admit, task: TaskStart) -> Path:
        self._origin = self._origin or await read_origin(self._log, wait=True)
        return Folder(state_dir, str(self._origin)).log(task.id, admit.job, admit.uid)

    async def _home(self, admit: Admit, node: str) -> tuple[str, Path] | None:
        if node not in self._homes:
            nodes = {node, *(task.node for task in admit.start)} - self._homes.keys()
            signatures = await _signatures(self._log, nodes)
            for name in nodes:
                host, found, folder = signatures.get(name, "").partition(":/")
                self._homes[name] = (host, Path(f"/{folder}")) if found else None
        return self._homes[node]


class _Tail:
    """One task's log. Among several, each of its lines is marked with the task."""

    def __init__(self, task: TaskStart) -> None:
        self.task = task
        self.path: Path | None = None
        self._mark = b""
        self._position = 0
        self._in_a_line = False

    def mark_with(self, mark: bytes, sink: BinaryIO) -> None:
        self._mark = mark
        self.end_line(sink)

    def end_line(self, sink: BinaryIO) -> None:
        """Another task's output follows."""
        if self._in_a_line:
            sink.write(b"\n")
            self._in_a_line = False

    def copy(self, sink: BinaryIO, to_the_end: bool) -> None:
        if self.path is None:
            return
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            size = file.seek(0, 2)
            self._position = 0 if size < self._position else self._position  # It was truncated.
            while self._position < size:
                file.seek(self._position)
                chunk = file.read(_CHUNK_BYTES)
                if self._mark and (len(chunk) == _CHUNK_BYTES or not to_the_end):
                    whole_lines = chunk[: chunk.rfind(b"\n") + 1]
                    chunk = whole_lines or (chunk if len(chunk) == _CHUNK_BYTES else b"")
                if not chunk:
                    break
                self._position += len(chunk)
                sink.write(self._marked(chunk) if self._mark else chunk)
                self._in_a_line = not self._mark and not chunk.endswith(b"\n")

    def _marked(self, chunk: bytes) -> bytes:
        return b"".join(self._mark + line + b"\n" for line in chunk.removesuffix(b"\n").split(b"\n"))


class Relay:
    """Copies the output of one attempt at a time: as it comes while `running`, and then all that is left."""

    def __init__(self, files: OutputFiles, sink: BinaryIO) -> None:
        self._files = files
        self._sink = sink
        self._admit: Admit | None = None
        self._tails: list[_Tail] = []
        self._taken: set[int] = set()  # the tasks that shrinks have stopped
        self._copying = asyncio.Lock()
        self._denied: Denied | None = None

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
            tail.end_line(self._sink)
        self._admit, self._tails, self._taken = admit, [], set()
        self._add(tasks)

    async def resize(self, resize: Resize, tasks: Sequence[TaskStart]) -> None:
        """Also copy these of the tasks that it starts. Those that it stops have their grace to say more."""
        async with self._copying:
            self._taken.update(task.id for task in resize.stop or ())
            self._add(tasks)

    async def missing(self) -> str | None:
        """Says where the output is that could not be read."""
        readable = {tail.task.node for tail in self._tails if tail.path}
        unread = [tail.task for tail in self._tails if tail.path is None]
        # A task that is stopped before its launch never has a log.
        tasks = [task for task in unread if task.id not in self._taken or task.node not in readable]
        if self._admit is None or not tasks:
            return None
        if self._denied:
            return f"the job's output cannot be found: {self._denied}"
        others = f", nor that of {len(tasks) - 1} more" if len(tasks) > 1 else ""
        return (
            f"the output of task {tasks[0].id} on {tasks[0].node} cannot be read here{others}\n"
            f"Once the task has started, it is in {await self._files.whereabouts(self._admit, tasks[0])}"
        )

    def _add(self, tasks: Sequence[TaskStart]) -> None:
        assert self._admit is not None
        self._tails += map(_Tail, tasks)
        if len(self._tails) > 1:
            for tail in self._tails:
                tail.mark_with(_mark(self._admit, tail.task), self._sink)

    async def _keep_looking(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            await self._copy(to_the_end=False)

    async def _copy(self, to_the_end: bool) -> None:
        async with self._copying:
            admit = self._admit
            for tail in self._tails:
                assert admit is not None
                tail.path = tail.path or await self._find(admit, tail.task)
                tail.copy(self._sink, to_the_end)
            self._sink.flush()

    async def _find(self, admit: Admit, task: TaskStart) -> Path | None:
        try:
            return None if self._denied else await self._files.find(admit, task)
        except Denied as error:  # A producer may wait for its job without the ACLs of a reader.
            self._denied = error
            return None


def _mark(admit: Admit, task: TaskStart) -> bytes:
    return (f"[{task.group}/{task.rank}] " if len(admit.counts) > 1 else f"[{task.rank}] ").encode()


def _is_readable(path: Path) -> bool:
    try:
        return path.is_file() and os.access(path, os.R_OK)
    except OSError:  # in another user's folder
        return False


async def _signatures(log: Log, nodes: set[str]) -> dict[str, str]:
    """The `by` of each node's last `node.set`."""
    found: dict[str, str] = {}
    searched = 0
    async for start, end in windows_backwards(log, Topic.NODES):
        older = {}
        async for records in read_range(log, Topic.NODES, start, end):
            for record in records:
                if b'"node.set"' in record.value:
                    with suppress(orjson.JSONDecodeError):
                        match orjson.loads(record.value):
                            case {"type": "node.set", "node": str(node), "by": str(by)} if node in nodes:
                                older[node] = by
        found = older | found
        if len(found) == len(nodes) or (searched := searched + end - start) > _SEARCHED_OFFSETS:
            break
    return found
