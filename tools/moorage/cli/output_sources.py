"""Where the output of tasks comes from: their files or pods, or a gateway that asks their executors."""

import os
import time
from base64 import b64decode
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import orjson

from moorage.cli.asking import ask_log
from moorage.client.reading import read_range, windows_backwards
from moorage_executor.errors import ExecutorError
from moorage_executor.kubernetes.api import connect
from moorage_executor.kubernetes.logs import PodLogs
from moorage_executor.kubernetes.options import EXECUTOR
from moorage_executor.origin import read_origin
from moorage_executor.output.pieces import Piece, read_piece
from moorage_executor.process.folder import Folder, state_dir_or_default
from moorage_log.address import is_gateway
from moorage_log.interface import Denied, Log
from moorage_schemas import limits
from moorage_schemas.decisions import Admit, TaskStart
from moorage_schemas.topics import Topic

_SEARCHED_OFFSETS = 200_000  # The nodes topic is mostly heartbeats, and can be very long.
_QUICKEST_LOOK, _SLOWEST_LOOK = 0.5, 3.0  # seconds; the longer a job is silent, the less often a gateway is asked

Wanted = list[tuple[TaskStart, int]]  # each with the offset to read from


class Source(Protocol):
    look_seconds: float

    async def read(self, admit: Admit, wanted: Wanted) -> Mapping[int, Piece]:
        """By task id, of those that can be read. They share `OUTPUT_BYTES`."""

    def has_failed(self, task: TaskStart) -> bool:
        """The last read of it was lost, so it may have printed more than was read."""

    async def why_missing(self, admit: Admit, tasks: list[TaskStart]) -> str: ...


def source_for(log: Log, state_dir: Path | None) -> Source:
    return _Gateway(log) if is_gateway(log.address) else _Files(log, state_dir)


class _Gateway:
    def __init__(self, log: Log) -> None:
        self.look_seconds = _QUICKEST_LOOK
        self._log = log
        self._last_news = time.monotonic()
        self._faults: dict[int, str | None] = {}

    async def read(self, admit: Admit, wanted: Wanted) -> Mapping[int, Piece]:
        tasks = [(task.id, offset) for task, offset in wanted]
        rows = await ask_log(self._log, "output", job=admit.job, uid=admit.uid, tasks=tasks)
        self._faults |= {row["task"]: row.get("fault") for row in rows}
        found = [row for row in rows if "data" in row]
        if any(row["data"] for row in found):
            self._last_news = time.monotonic()
        self.look_seconds = min(max((time.monotonic() - self._last_news) / 10, _QUICKEST_LOOK), _SLOWEST_LOOK)
        return {row["task"]: Piece(row["offset"], row["size"], b64decode(row["data"])) for row in found}

    def has_failed(self, task: TaskStart) -> bool:
        return bool(self._faults.get(task.id))

    async def why_missing(self, admit: Admit, tasks: list[TaskStart]) -> str:
        cause = self._faults.get(tasks[0].id) or "its executor has no file: the task has not started, or it was deleted"
        return f"{_unread(tasks, '')}\n{cause[0].upper()}{cause[1:]}"


class _Files:
    """A log is in this user's state folder, or in the one that its node's executor named when it joined."""

    look_seconds = 0.1

    def __init__(self, log: Log, state_dir: Path | None) -> None:
        self._log = log
        self._state_dir = state_dir_or_default(state_dir)
        self._origin: str | None = None
        self._homes: dict[str, tuple[str, Path] | None] = {}  # node -> host and state folder
        self._paths: dict[int, Path | None] = {}
        self._denied: Denied | None = None
        self._pods: PodLogs | None = None

    async def read(self, admit: Admit, wanted: Wanted) -> Mapping[int, Piece]:
        pieces, in_pods = {}, dict[str, dict[int, int]]()
        for task, offset in wanted:
            path = self._paths[task.id] = self._paths.get(task.id) or await self._find(admit, task)
            if path and (piece := read_piece(path, offset, limits.OUTPUT_BYTES // len(wanted))):
                pieces[task.id] = piece
            elif not path and (home := self._homes.get(task.node)) and home[0] == EXECUTOR:
                self._pods = self._pods or PodLogs(str(self._origin), home[1].name.split(","))
                in_pods.setdefault(task.node, {})[task.id] = offset
        if self._pods and in_pods:
            self.look_seconds = _SLOWEST_LOOK
            pieces |= await _read_from(self._pods, in_pods)
        return pieces

    def has_failed(self, task: TaskStart) -> bool:
        return False

    async def why_missing(self, admit: Admit, tasks: list[TaskStart]) -> str:
        if self._denied:
            return f"the job's output cannot be found: {self._denied}"
        if self._pods and (cause := self._pods.faults.get(tasks[0].id)):
            return f"{_unread(tasks, '')}\n{cause[0].upper()}{cause[1:]}"
        if home := await self._home(admit, tasks[0].node):
            place = f"{home[0]}:{await self._path(home[1], admit, tasks[0])}"
        else:
            place = f"{await self._path(Path(), admit, tasks[0])} in the --state-dir of that node's executor"
        return f"{_unread(tasks, ' here')}\nOnce the task has started, it is in {place}"

    async def _find(self, admit: Admit, task: TaskStart) -> Path | None:
        if self._denied:
            return None
        try:
            if _is_readable(path := await self._path(self._state_dir, admit, task)):
                return path
            home = await self._home(admit, task.node)
            return path if home and _is_readable(path := await self._path(home[1], admit, task)) else None
        except Denied as error:  # A producer may wait for its job without the ACLs of a reader.
            self._denied = error
            return None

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


async def _read_from(pods: PodLogs, by_node: Mapping[str, Mapping[int, int]]) -> dict[int, Piece]:
    pieces: dict[int, Piece] = {}
    try:
        async with connect(None) as api:
            for node, offsets in by_node.items():
                pieces |= await pods.read(api, node, offsets)
    except ExecutorError as error:
        pods.faults |= {task: str(error) for offsets in by_node.values() for task in offsets}
    return pieces


def _unread(tasks: list[TaskStart], where: str) -> str:
    others = f", nor that of {len(tasks) - 1} more" if len(tasks) > 1 else ""
    return f"the output of task {tasks[0].id} on {tasks[0].node} cannot be read{where}{others}"


def _is_readable(path: Path) -> bool:
    try:
        return path.is_file() and os.access(path, os.R_OK)
    except OSError:  # in another user's folder
        return False


async def _signatures(log: Log, nodes: set[str]) -> dict[str, str]:
    """The `by` of each node's last `node.set` that names a folder. An operator's does not."""
    found: dict[str, str] = {}
    searched = 0
    async for start, end in windows_backwards(log, Topic.NODES):
        older = {}
        async for records in read_range(log, Topic.NODES, start, end):
            for record in records:
                if b'"node.set"' in record.value:
                    with suppress(orjson.JSONDecodeError):
                        match orjson.loads(record.value):
                            case {"type": "node.set", "node": str(node), "by": str(by)} if node in nodes and ":/" in by:
                                older[node] = by
        found = older | found
        if len(found) == len(nodes) or (searched := searched + end - start) > _SEARCHED_OFFSETS:
            break
    return found
