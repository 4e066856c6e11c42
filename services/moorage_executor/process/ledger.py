"""The record on disk of what was launched, so that nothing runs twice.

JSON Lines: the format's version, and then facts about tasks. Only `launch` is synced to the disk. The others serve to
find processes and to repeat reports, and a crash of the machine that loses them has also ended the processes.
"""

import asyncio
import fcntl
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from moorage_executor.backend import Ending, Launched
from moorage_executor.errors import ExecutorError, NodeTaken

FORMAT = 2
_READABLE = (1, FORMAT)  # Format 1 has no `boot` and no `stop`.


class Leader(NamedTuple):
    pid: int
    born: str  # tells it from a later process with the same pid


@dataclass
class Entry:
    task: Launched
    leader: Leader | None = None
    boot: str | None = None  # the machine's, at the launch
    kill_at: float | None = None  # seconds since the epoch, once it was told to stop


class Ledger:
    def __init__(self, path: Path, lock: Path) -> None:
        self._path = path
        self._lock = _take(lock)
        self._file = -1
        self._torn = False
        try:
            self.entries = read_ledger(path)
            self._rewrite()
        except BaseException:
            os.close(self._lock)
            raise

    @property
    def is_behind(self) -> bool:
        """The last fact did not reach the file."""
        return self._torn

    async def record_launches(self, tasks: Sequence[Launched], boot: str | None = None) -> None:
        entries = [Entry(task, boot=boot) for task in tasks]
        self._append([_launch_fact(entry) for entry in entries])
        await asyncio.to_thread(os.fsync, self._file)
        self.entries.update((entry.task.id, entry) for entry in entries)

    def record_leader(self, task: int, leader: Leader) -> None:
        self.entries[task].leader = leader
        with suppress(OSError):  # The task's processes can also be found by their environment.
            self._append([_leader_fact(task, leader)])

    def record_stop(self, task: int, kill_at: float) -> None:
        self.entries[task].kill_at = kill_at
        with suppress(OSError):  # A full disk must not keep a task from being stopped.
            self._append([_stop_fact(task, kill_at)])

    def record_end(self, task: int, ending: Ending) -> Launched:
        entry = self.entries[task]
        entry.task = entry.task._replace(ending=ending)
        with suppress(OSError):  # The report is on its way; this is only its spare.
            self._append([_end_fact(task, ending)])
        return entry.task

    def retain(self, tasks: Collection[int]) -> None:
        if any(id not in tasks for id in self.entries):
            self.entries = {id: entry for id, entry in self.entries.items() if id in tasks}
            with suppress(OSError):  # The longer file is as true.
                self._rewrite()

    def restore(self, lock: Path) -> None:
        """Write the ledger anew from memory, after its file was deleted."""
        if not lock.exists() or not os.path.samestat(lock.stat(), os.fstat(self._lock)):
            old, self._lock = self._lock, _take(lock)
            os.close(old)
        self._rewrite()

    def close(self) -> None:
        os.close(self._file)
        os.close(self._lock)

    def _append(self, facts: list[dict[str, Any]]) -> None:
        data = b"\n" * self._torn + _lines(facts)
        self._torn = True
        while data:
            data = data[os.write(self._file, data) :]
        self._torn = False

    def _rewrite(self) -> None:
        draft = self._path.with_name(f".{self._path.name}")
        with draft.open("wb") as file:
            file.write(_lines([{"format": FORMAT}, *self._facts()]))
            file.flush()
            os.fsync(file.fileno())
        appending = os.open(draft, os.O_WRONLY | os.O_APPEND)
        draft.replace(self._path)
        if self._file >= 0:
            os.close(self._file)
        self._file, self._torn = appending, False
        folder = os.open(self._path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)

    def _facts(self) -> Iterator[dict[str, Any]]:
        for id, entry in self.entries.items():
            yield _launch_fact(entry)
            if entry.leader:
                yield _leader_fact(id, entry.leader)
            if entry.kill_at is not None:
                yield _stop_fact(id, entry.kill_at)
            if entry.task.ending:
                yield _end_fact(id, entry.task.ending)


def read_ledger(path: Path) -> dict[int, Entry]:
    try:
        header, *lines = path.read_bytes().split(b"\n")
    except FileNotFoundError:
        return {}
    if (version := parsed(header).get("format")) not in _READABLE:
        raise ExecutorError(
            f"{path} has format {version}, and this release reads up to format {FORMAT}; upgrade Moorage"
            if isinstance(version, int)
            else f"{path} is damaged; make sure that none of the node's tasks runs, and delete it"
        )
    entries: dict[int, Entry] = {}
    for fact in map(parsed, lines):
        match fact:
            case {"launch": int(id), "job": str(job), "uid": int(uid), "grace": int(grace) | float(grace)}:
                entries[id] = Entry(Launched(id, job, uid, grace), boot=fact.get("boot"))
            case {"stop": int(id), "kill_at": int(kill_at) | float(kill_at)} if id in entries:
                entries[id].kill_at = kill_at
            case {"leader": int(id), "pid": int(pid), "born": str(born)} if id in entries:
                entries[id].leader = Leader(pid, born)
            case {"end": int(id), "outcome": outcome, "exit_code": exit_code, "message": message} if id in entries:
                entries[id].task = entries[id].task._replace(ending=Ending(outcome, exit_code, message))
    return entries


def parsed(line: bytes) -> dict[str, Any]:
    """Empty for a line that a crash or a full disk has torn. Nothing was launched on the strength of such a line."""
    try:
        fact = orjson.loads(line)
    except orjson.JSONDecodeError:
        return {}
    return fact if isinstance(fact, dict) else {}


def _launch_fact(entry: Entry) -> dict[str, Any]:
    task = entry.task
    return {"launch": task.id, "job": task.job, "uid": task.uid, "grace": task.grace, "boot": entry.boot}


def _stop_fact(task: int, kill_at: float) -> dict[str, Any]:
    return {"stop": task, "kill_at": kill_at}


def _leader_fact(task: int, leader: Leader) -> dict[str, Any]:
    return {"leader": task, **leader._asdict()}


def _end_fact(task: int, ending: Ending) -> dict[str, Any]:
    return {"end": task, **ending._asdict()}


def _lines(facts: list[dict[str, Any]]) -> bytes:
    return b"".join(orjson.dumps(fact, option=orjson.OPT_APPEND_NEWLINE) for fact in facts)


def _take(lock: Path) -> int:
    """The kernel gives the lock back when its holder dies, and tasks do not inherit it."""
    file = os.open(lock, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        holder = os.read(file, 32).decode(errors="replace").strip() or "unknown"
        os.close(file)
        raise NodeTaken(
            f"the node {lock.stem} already has an executor (process {holder}, which holds {lock})\n"
            "Stop that one, or give this one another --node."
        ) from None
    os.ftruncate(file, 0)
    os.write(file, b"%d\n" % os.getpid())
    return file
