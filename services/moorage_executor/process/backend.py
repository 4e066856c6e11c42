"""Launches tasks, each with a session and a log file of its own, and adopts those of an earlier executor."""

import asyncio
import errno
import os
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import structlog

from moorage_executor.backend import Ending, Launched, Observer, Size
from moorage_executor.errors import CannotRun
from moorage_executor.origin import HASH_DIGITS
from moorage_executor.output.server import OutputServer, in_files
from moorage_executor.process import groups, keeper_main
from moorage_executor.process.account import Account
from moorage_executor.process.folder import Folder, cannot_keep_state
from moorage_executor.process.invocation import Invocation, Provisions, invocation_of
from moorage_executor.process.keeper import Keeper, NotStarted, Started, take_launching_lock
from moorage_executor.process.ledger import Entry, Leader, Ledger
from moorage_executor.process.records import Exit, read_record
from moorage_executor.process.sessions import Sessions
from moorage_executor.process.size_files import SizeFiles
from moorage_executor.process.supervision import Termination, ending_of, recorded_exit
from moorage_schemas.decisions import Assignment
from moorage_schemas.values import shown

# As in a shell.
_NOT_EXECUTABLE = 126
_NOT_FOUND = 127

_LAUNCHES_AT_A_STRETCH = 32

logger = structlog.get_logger("moorage.executor")


class ProcessBackend:
    _folder: Folder
    _keeper: Keeper
    _launching_lock: int
    _ledger: Ledger
    _observer: Observer
    _size_files: SizeFiles

    def __init__(
        self, node: str, state_dir: Path, provisions: Provisions, account: Account | None, output: OutputServer | None
    ) -> None:
        """Without an `account`, tasks run as this process does."""
        self._node = node
        self._state_dir = state_dir.resolve()
        self._provisions = provisions
        self._output = output
        self._user = (account.uid, account.gid, account.groups) if account else None
        self._opened = ExitStack()
        self._terminations: dict[int, Termination] = {}
        self._watching: set[asyncio.Task[None]] = set()

    def has_served(self, cluster: str) -> bool:
        return any(self._state_dir.glob(str(Folder(Path(), f"{cluster}-{'?' * HASH_DIGITS}").ledger(self._node))))

    def open(self, origin: str, observer: Observer) -> list[Launched]:
        self._folder = Folder(self._state_dir, origin, self._user[1] if self._user else None)
        self._observer = observer
        with ExitStack() as opened:
            try:
                self._folder.create()
                self._ledger = Ledger(self._folder.ledger(self._node), self._folder.lock(self._node))
                opened.callback(self._ledger.close)
                self._launching_lock = take_launching_lock(self._folder.launching_lock(self._node))
                opened.callback(os.close, self._launching_lock)
                self._sort_out_inheritance()
            except OSError as error:
                raise cannot_keep_state(self._state_dir, error) from None
            self._keeper = Keeper(self._launching_lock, self._provisions.environment)
            opened.callback(lambda: self._keeper.close())  # It may be another keeper by then.
            if self._output:
                opened.enter_context(self._output.serving(origin, in_files(self._folder.log)))
            self._opened = opened.pop_all()
        logger.info("keeping the output of tasks", folder=str(self._folder.logs))
        unended = [entry for entry in self._ledger.entries.values() if entry.task.ending is None]
        self._size_files = SizeFiles(self._folder, self._node, [entry.task for entry in unended])
        for entry in unended:
            self._adopt(entry)
        return [entry.task for entry in self._ledger.entries.values()]

    async def launch(self, tasks: Sequence[Assignment], sizes: Mapping[int, Size]) -> None:
        # To break off would leave tasks running of which the observer has not heard.
        launching = asyncio.create_task(self._launch(tasks, sizes))
        try:
            await asyncio.shield(launching)
        except asyncio.CancelledError:
            await launching
            raise

    def resize(self, size: Size) -> None:
        self._size_files.update(size)

    def stop(self, task: int, grace: float) -> None:
        entry, kill_at = self._ledger.entries[task], time.time() + grace
        # One that has exited already keeps its outcome, though this executor may not have heard of it yet.
        if (entry.kill_at is None or kill_at < entry.kill_at) and not read_record(self._record_of(entry.task)).exit:
            self._ledger.record_stop(task, kill_at)
        self._terminations[task].begin(grace)

    def retain(self, tasks: Collection[int]) -> None:
        self._ledger.retain(tasks)

    def close(self) -> None:
        for watching in self._watching:
            watching.cancel()
        for termination in self._terminations.values():
            termination.abandon()
        self._opened.close()

    def _sort_out_inheritance(self) -> None:
        """Forget the tasks that an earlier executor was about to launch, and the records that it had done with."""
        self._folder.records(self._node).mkdir(exist_ok=True)
        records = set(self._folder.records(self._node).iterdir())
        unended = {self._record_of(each.task): each for each in self._ledger.entries.values() if not each.task.ending}
        # A record is written before the launch, and only a restart of the machine can lose it.
        never_ran = {
            entry.task.id
            for record, entry in unended.items()
            if record not in records and not entry.leader and entry.boot and entry.boot == keeper_main.boot_id()
        }
        self._ledger.retain(self._ledger.entries.keys() - never_ran)
        for record in records - unended.keys():
            record.unlink()

    def _adopt(self, entry: Entry) -> None:
        if not entry.leader and (leader := read_record(self._record_of(entry.task)).leader):
            self._ledger.record_leader(entry.task.id, leader)
        termination = self._watch(entry, None)
        if entry.kill_at is not None:
            termination.resume(min(entry.kill_at - time.time(), entry.task.grace))

    async def _launch(self, tasks: Sequence[Assignment], sizes: Mapping[int, Size]) -> None:
        records = [Launched(task.id, task.job, task.uid, task.grace) for task in tasks]
        try:
            if not self._folder.ledger(self._node).exists():  # Somebody has deleted the state folder.
                self._folder.create()
                self._ledger.restore(self._folder.lock(self._node))
            self._folder.records(self._node).mkdir(exist_ok=True)
            await self._ledger.record_launches(records, keeper_main.boot_id())
        except OSError as error:
            for record in records:
                self._observer.ended(record._replace(ending=self._node_fault(error.strerror)))
            return
        asked = []
        for count, (task, record) in enumerate(zip(tasks, records, strict=True), 1):
            try:
                asked.append((record, *self._ask_keeper(task, record, sizes[task.uid])))
            except CannotRun as error:
                self._fail(record, error)
            except OSError as error:
                self._end(task.id, self._node_fault(error.strerror))
            if count % _LAUNCHES_AT_A_STRETCH == 0:
                await asyncio.sleep(0)  # Heartbeats must get through a large gang.
        for record, invocation, answer in asked:
            self._take_answer(record, invocation, await answer)

    def _ask_keeper(
        self, task: Assignment, record: Launched, size: Size
    ) -> tuple[Invocation, asyncio.Future[Started | NotStarted | None]]:
        log = self._log_of(record)
        size_file = self._size_files.provide(record, size.counts)
        self._folder.logs.mkdir(exist_ok=True)  # Deleting it is a fair way to be rid of old output.
        invocation = invocation_of(task, self._provisions, log, size_file)
        if not self._keeper.is_alive:
            self._keeper = Keeper(self._launching_lock, self._provisions.environment)
        try:
            return invocation, self._keeper.launch(task.id, invocation, self._record_of(record), log, self._user)
        except ValueError:
            raise CannotRun("run holds text that the node's locale cannot encode", _NOT_EXECUTABLE) from None

    def _take_answer(self, task: Launched, invocation: Invocation, answer: Started | NotStarted | None) -> None:
        entry = self._ledger.entries[task.id]
        match answer:
            case Started(pid, born, exit):
                self._ledger.record_leader(task.id, Leader(pid, born) if born else _leader_now(pid))
                self._watch(entry, exit)
                self._observer.started(task)
            case NotStarted(keeper_main.BAD_FOLDER, number):
                self._end(task.id, self._node_fault(os.strerror(number)))
            case NotStarted(fault, number):
                self._fail(task, _cannot_run(invocation, fault, number))
            case None if self._record_of(task).exists():
                self._adopt(entry)
                self._observer.started(task)
            case None:
                self._end(task.id, Ending("stopped", message=f"the keeper on {self._node} died before the launch"))

    def _watch(self, entry: Entry, told_by_keeper: asyncio.Future[Exit | None] | None) -> Termination:
        task = entry.task
        termination = self._terminations[task.id] = Termination(Sessions(entry.leader, self._log_of(task)))

        async def watch() -> None:
            exit = await told_by_keeper if told_by_keeper else None
            exit = exit or await recorded_exit(entry.leader, self._record_of(task))
            ending = ending_of(exit, entry.kill_at is not None, termination.killed)
            await termination.clear(task.grace, exit)
            self._end(task.id, ending)

        watching = asyncio.create_task(watch())
        self._watching.add(watching)
        watching.add_done_callback(self._watching.discard)
        return termination

    def _fail(self, task: Launched, error: CannotRun) -> None:
        message = str(error).encode(errors="replace").decode()
        with suppress(OSError):
            self._log_of(task).write_bytes(f"moorage: {message}\n".encode())
        self._end(task.id, Ending("failed", error.exit_code, message))

    def _end(self, task: int, ending: Ending) -> None:
        record = self._ledger.record_end(task, ending)
        if not self._ledger.is_behind:  # With neither its end nor its record, the task would seem never to have run.
            with suppress(OSError):
                self._record_of(record).unlink()
        self._terminations.pop(task, None)
        self._size_files.release(record)
        self._observer.ended(record)

    def _record_of(self, task: Launched) -> Path:
        return self._folder.record(self._node, task.id, task.job, task.uid)

    def _log_of(self, task: Launched) -> Path:
        return self._folder.log(task.id, task.job, task.uid)

    def _node_fault(self, cause: str | None) -> Ending:
        """The job is not to blame, so it waits again instead of failing."""
        logger.error("cannot write to the state folder", folder=str(self._state_dir), cause=cause)
        return Ending("stopped", message=f"the executor of {self._node} cannot write its state: {cause}")


def _leader_now(pid: int) -> Leader:
    """Where the keeper cannot tell when a process was born."""
    return groups.leader_of(pid) or Leader(pid, "")


def _cannot_run(invocation: Invocation, fault: str, number: int) -> CannotRun:
    if fault == keeper_main.BAD_WORKDIR:
        return CannotRun(f"run.workdir {str(invocation.workdir)[:1000]} is not a folder that the task's user can enter")
    program = invocation.arguments[0]
    if number == errno.ENOENT:
        hint = "; give each word by itself, or use sh -c" if " " in program else ""
        return CannotRun(f"cannot run {shown(program)}: no such command on this node{hint}", _NOT_FOUND)
    return CannotRun(f"cannot run {shown(program)}: {os.strerror(number)}", _NOT_EXECUTABLE)
