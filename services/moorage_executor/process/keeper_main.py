"""The keeper: the parent of all tasks that one executor launches. It outlives the executor, and keeps exit codes.

Only a parent learns how a process ended. The keeper starts what its executor asks for on standard input, and writes
what became of each task to the task's record before it answers. It ends when the executor and all its tasks have.

It runs as a script, and imports only a little of the standard library, so that it starts at once and stays small.
"""

# Paths come as bytes, and pathlib is slow to load.
# ruff: noqa: PTH108, PTH116, PTH123

import marshal
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import cache
from typing import Any

HEADER_BYTES = 4

INHERIT, LAUNCH = "inherit", "launch"
STARTED, EXITED = "started", "exited"
BAD_FOLDER, BAD_WORKDIR, BAD_COMMAND = "bad folder", "bad workdir", "bad command"

_EXECUTOR = 0  # a socket, as standard input
_READ_BYTES = 1 << 16

User = tuple[int, int, list[int]]  # uid, gid and further groups


def framed(message: tuple[Any, ...]) -> bytes:
    data = marshal.dumps(message)
    return len(data).to_bytes(HEADER_BYTES) + data


def unframed(buffer: bytearray) -> tuple[Any, ...] | None:
    """Takes the first message out of the buffer, if it is whole."""
    end = HEADER_BYTES + int.from_bytes(buffer[:HEADER_BYTES])
    if len(buffer) < end:
        return None
    message: tuple[Any, ...] = marshal.loads(buffer[HEADER_BYTES:end])
    del buffer[:end]
    return message


@cache
def boot_id() -> str | None:
    with suppress(OSError), open("/proc/sys/kernel/random/boot_id") as file:
        return file.read().strip()
    return None


def uptime() -> float:
    """Seconds on the clock that births are told by. Unlike `time.monotonic`, it runs on while the machine sleeps."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


def birth_of(pid: int) -> str | None:
    """The boot, and clock ticks since: unlike a time of day, they do not move when the clock is set. Linux only."""
    with suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb", 0) as file:
        return f"{boot_id()}+{file.read().rpartition(b')')[2].split()[19].decode()}"
    return None


class _Keeper:
    def __init__(self, launching_lock: int) -> None:
        self._launching_lock = launching_lock
        self._tasks: dict[int, tuple[int, bytes]] = {}  # by pid: the id and the record
        self._inherited: dict[bytes, bytes] = {}  # Python may have added to its own environment.
        self._requests = bytearray()
        self._has_executor = True
        self._signals, wakeup = os.pipe()
        os.set_blocking(wakeup, False)
        signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
        # What ends an executor must not end its keeper. Tasks would inherit SIG_IGN, but not a handler.
        for number in signal.SIGCHLD, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM:
            signal.signal(number, lambda *_: None)
        self._poll = select.poll()
        self._poll.register(self._signals, select.POLLIN)
        self._poll.register(_EXECUTOR, select.POLLIN)

    def run(self) -> None:
        request = None
        while self._has_executor or self._tasks:
            ready = dict(self._poll.poll(0 if request else None))
            if self._signals in ready:
                os.read(self._signals, _READ_BYTES)
                self._reap()
            if ready.get(_EXECUTOR, 0) & ~select.POLLIN:
                self._lose_executor()
            elif request:
                self._obey(*request)
            elif _EXECUTOR in ready:
                self._receive()
            request = unframed(self._requests)

    def _obey(self, kind: str, *details: Any) -> None:
        if kind == INHERIT:
            (self._inherited,) = details
        else:
            self._answer(*self._launch(*details))

    def _receive(self) -> None:
        with suppress(OSError):
            if data := os.read(_EXECUTOR, _READ_BYTES):
                self._requests += data
                return
        self._lose_executor()

    def _lose_executor(self) -> None:
        """The next executor waits for the lock, and then launches the tasks that have no record."""
        self._has_executor = False
        self._requests.clear()
        self._poll.unregister(_EXECUTOR)
        os.close(self._launching_lock)

    def _launch(
        self,
        task: int,
        record: bytes,
        log: bytes,
        arguments: list[bytes],
        workdir: bytes | None,
        variables: dict[bytes, bytes],
        user: User | None,
    ) -> tuple[Any, ...]:
        fault = BAD_FOLDER
        try:
            _write(record, f'{{"keeper":{os.getpid()}}}\n', os.O_TRUNC)
            # Appending lets an operator truncate the file under a running task.
            with open(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND, 0o666), "wb", 0) as output:
                if user:
                    with suppress(OSError):  # It only lets the task open /dev/stdout, and root may lack the right.
                        os.fchown(output.fileno(), *user[:2])
                fault = BAD_WORKDIR
                if workdir:
                    _try_to_enter(workdir, user)
                fault = BAD_COMMAND
                pid = _start(arguments, workdir, self._inherited | variables, user, output.fileno())
        except OSError as error:
            with suppress(OSError):
                os.unlink(record)
            return fault, task, error.errno
        self._tasks[pid] = task, record
        if born := birth_of(pid):
            with suppress(OSError):
                _write(record, f'{{"pid":{pid},"born":"{born}"}}\n')
        return STARTED, task, pid, born

    def _reap(self) -> None:
        while self._tasks and (ended := _next_ended()):
            pid, status = ended
            task, record = self._tasks.pop(pid)
            now = uptime()
            with suppress(OSError):
                _write(record, f'{{"status":{status},"at":{now:.3f}}}\n')
            with suppress(ChildProcessError):
                os.waitpid(pid, 0)
            self._answer(EXITED, task, status, now)

    def _answer(self, *message: Any) -> None:
        data = framed(message)
        with suppress(OSError):  # The executor is gone, and the record tells the next one.
            while data and self._has_executor:
                data = data[os.write(_EXECUTOR, data) :]


def _start(
    arguments: list[bytes], workdir: bytes | None, environment: dict[bytes, bytes], user: User | None, output: int
) -> int:
    uid, gid, groups = user or (None, None, None)
    process = subprocess.Popen(
        arguments,
        cwd=workdir,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        start_new_session=True,
        user=uid,
        group=gid,
        extra_groups=groups,
    )
    process.returncode = 0  # Or `subprocess` would reap it.
    return process.pid


def _try_to_enter(folder: bytes, user: User | None) -> None:
    """`subprocess` enters it while it is still root, and would take the user past closed folders above it."""
    if user is None:
        os.stat(folder + b"/.")
        return
    uid, gid, groups = user
    own_uid, own_gid = os.geteuid(), os.getegid()
    try:
        os.setgroups(groups)
        os.setegid(gid)
        os.seteuid(uid)
        os.stat(folder + b"/.")
    finally:
        os.seteuid(own_uid)
        os.setegid(own_gid)


def _next_ended() -> tuple[int, int] | None:
    """A pid, with its exit code or minus its signal. It stays a zombie: once it is gone, its record must be whole."""
    if not hasattr(os, "waitid"):
        pid, status = os.waitpid(-1, os.WNOHANG)
        return (pid, os.waitstatus_to_exitcode(status)) if pid else None
    if ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        return ended.si_pid, ended.si_status if ended.si_code == os.CLD_EXITED else -ended.si_status
    return None


def _write(path: bytes, line: str, flags: int = 0) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND | flags, 0o600), "wb", 0) as file:
        file.write(line.encode())


if __name__ == "__main__":
    _Keeper(int(sys.argv[1])).run()
