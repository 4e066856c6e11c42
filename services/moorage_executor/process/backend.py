"""Launches tasks, each with a process group and a log file of its own."""

import asyncio
import os
import subprocess
from collections.abc import Awaitable, Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import structlog

from moorage_executor.backend import Ending, Launched, Observer, Size
from moorage_executor.errors import ExecutorError
from moorage_executor.process import groups
from moorage_executor.process.folder import Folder
from moorage_executor.process.invocation import CannotRun, Invocation, invocation_of
from moorage_executor.process.ledger import Ledger
from moorage_executor.process.size_files import SizeFiles
from moorage_executor.process.supervision import Termination, supervise
from moorage_schemas.decisions import Assignment
from moorage_schemas.values import shown

# As in a shell.
_NOT_EXECUTABLE = 126
_NOT_FOUND = 127

_LAUNCHES_AT_A_STRETCH = 32

logger = structlog.get_logger("moorage.executor")


class ProcessBackend:
    _folder: Folder
    _ledger: Ledger
    _observer: Observer
    _size_files: SizeFiles

    def __init__(self, node: str, state_dir: Path, gpus: Sequence[str], environment: Mapping[str, str]) -> None:
        """`gpus` has what CUDA calls each of the node's devices. Tasks inherit `environment`."""
        self._node = node
        self._state_dir = state_dir.resolve()
        self._gpus = gpus
        self._environment = environment
        self._is_open = False
        self._terminations: dict[int, Termination] = {}
        self._watching: set[asyncio.Task[None]] = set()

    def open(self, origin: str, observer: Observer) -> list[Launched]:
        self._folder, self._observer = Folder(self._state_dir, origin), observer
        try:
            self._folder.create()
            self._ledger = Ledger(self._folder.ledger(self._node), self._folder.lock(self._node))
        except OSError as error:
            raise ExecutorError(
                f"cannot keep state in {self._state_dir}: {error.strerror}; choose another folder with --state-dir"
            ) from None
        self._is_open = True
        logger.info("keeping the output of tasks", folder=str(self._folder.logs))
        launched = [entry.task for entry in self._ledger.entries.values()]
        self._size_files = SizeFiles(self._folder, self._node, [task for task in launched if task.ending is None])
        return launched

    async def launch(self, tasks: Sequence[Assignment], sizes: Mapping[int, Size]) -> None:
        records = [Launched(task.id, task.job, task.uid, task.grace) for task in tasks]
        try:
            if not self._folder.ledger(self._node).exists():  # Somebody has deleted the state folder.
                self._folder.create()
                self._ledger.restore(self._folder.lock(self._node))
            await self._ledger.record_launches(records)
        except OSError as error:
            for record in records:
                self._observer.ended(record._replace(ending=self._node_fault(error)))
            return
        for count, (task, record) in enumerate(zip(tasks, records, strict=True), 1):
            if ending := self._spawn(task, record, sizes[task.uid]):
                self._end(task.id, ending)
            if count % _LAUNCHES_AT_A_STRETCH == 0:
                await asyncio.sleep(0)  # Heartbeats must get through a large gang.

    def resize(self, size: Size) -> None:
        self._size_files.update(size)

    def stop(self, task: int, grace: float) -> None:
        if task not in self._terminations:
            entry = self._ledger.entries[task]
            left = groups.sessions_left_by(entry.leader, self._log_of(entry.task))
            termination = Termination(left)
            self._watch(task, termination, _clear_inherited(termination, grace))
        self._terminations[task].begin(grace)

    def retain(self, tasks: Collection[int]) -> None:
        self._ledger.retain(tasks)

    def close(self) -> None:
        if self._is_open:
            self._ledger.close()
            self._is_open = False

    def _spawn(self, task: Assignment, record: Launched, size: Size) -> Ending | None:
        """Returns the ending of a task that could not start."""
        path = self._log_of(record)
        try:
            size_file = self._size_files.provide(record, size.counts)
            self._folder.logs.mkdir(exist_ok=True)  # Deleting it is a fair way to be rid of old output.
            # Appending lets an operator truncate the file under a running task.
            log = os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND, 0o666), "wb", 0)
        except OSError as error:
            return self._node_fault(error)
        with log:
            try:
                process = _start(invocation_of(task, self._environment, self._gpus, path, size_file), log)
            except CannotRun as error:
                message = str(error).encode(errors="replace").decode()
                with suppress(OSError):
                    log.write(f"moorage: {message}\n".encode())
                return Ending("failed", error.exit_code, message)
        if leader := groups.leader_of(process.pid):
            self._ledger.record_leader(task.id, leader)
        termination = Termination([process.pid])
        self._watch(task.id, termination, supervise(process, termination, task.grace))
        self._observer.started(record)
        return None

    def _watch(self, task: int, termination: Termination, ending: Awaitable[Ending]) -> None:
        async def tell() -> None:
            self._end(task, await ending)

        self._terminations[task] = termination
        watching = asyncio.create_task(tell())
        self._watching.add(watching)
        watching.add_done_callback(self._watching.discard)

    def _end(self, task: int, ending: Ending) -> None:
        record = self._ledger.record_end(task, ending)
        self._terminations.pop(task, None)
        self._size_files.release(record)
        self._observer.ended(record)

    def _log_of(self, task: Launched) -> Path:
        return self._folder.log(task.id, task.job, task.uid)

    def _node_fault(self, error: OSError) -> Ending:
        """The job is not to blame, so it waits again instead of failing."""
        logger.error("cannot write to the state folder", folder=str(self._state_dir), cause=error.strerror)
        return Ending("stopped", message=f"the executor of {self._node} cannot write its state: {error.strerror}")


def _start(invocation: Invocation, log: BinaryIO) -> subprocess.Popen[bytes]:
    try:
        # With these arguments Python uses vfork, whose cost does not grow with the executor's memory.
        return subprocess.Popen(
            invocation.arguments,
            cwd=invocation.workdir,
            env=invocation.environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    except FileNotFoundError:
        program = shown(invocation.arguments[0])
        hint = "; give each word by itself, or use sh -c" if " " in invocation.arguments[0] else ""
        raise CannotRun(f"cannot run {program}: no such command on this node{hint}", _NOT_FOUND) from None
    except (OSError, ValueError) as error:  # ValueError: text that the node's locale cannot encode
        cause = error.strerror if isinstance(error, OSError) else error
        raise CannotRun(f"cannot run {shown(invocation.arguments[0])}: {cause}", _NOT_EXECUTABLE) from None


async def _clear_inherited(termination: Termination, grace: float) -> Ending:
    await termination.clear(grace)
    return Ending("stopped", message="its executor was restarted")
