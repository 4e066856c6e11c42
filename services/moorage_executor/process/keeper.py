"""The executor's side of its keeper, the process in `keeper_main.py`."""

import asyncio
import fcntl
import os
import socket
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import structlog

from moorage_executor.errors import ExecutorError
from moorage_executor.process import keeper_main
from moorage_executor.process.invocation import Invocation
from moorage_executor.process.records import Exit

_HAND_OVER_SECONDS = 10.0
_END_SECONDS = 5.0
_READ_BYTES = 1 << 16

logger = structlog.get_logger("moorage.executor")


class Started(NamedTuple):
    pid: int
    born: str | None
    exit: asyncio.Future[Exit | None]  # None if the keeper has died


class NotStarted(NamedTuple):
    fault: str
    errno: int


class Keeper:
    def __init__(self, lock: int, environment: Mapping[str, str]) -> None:
        """Its tasks inherit `environment`."""
        self._socket, theirs = socket.socketpair()
        with theirs:
            # In a session of its own and with none of our streams, nothing that ends us or waits for us involves it.
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", keeper_main.__file__, str(lock)],
                env=environment,
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[lock],
                start_new_session=True,
            )
        self._socket.setblocking(False)
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(self._socket, self._receive)
        self._unsent = bytearray(keeper_main.framed((keeper_main.INHERIT, _encoded(environment))))
        self._received = bytearray()
        self._launches: dict[int, asyncio.Future[Started | NotStarted | None]] = {}
        self._exits: dict[int, asyncio.Future[Exit | None]] = {}
        self.is_alive = True

    def launch(
        self, task: int, invocation: Invocation, record: Path, log: Path, user: keeper_main.User | None
    ) -> asyncio.Future[Started | NotStarted | None]:
        """None if the keeper has died. Raises `ValueError` for text that the node's locale cannot encode."""
        arguments = [os.fsencode(word) for word in invocation.arguments]
        workdir = None if invocation.workdir is None else os.fsencode(invocation.workdir)
        details = task, bytes(record), bytes(log), arguments, workdir, _encoded(invocation.variables), user
        self._unsent += keeper_main.framed((keeper_main.LAUNCH, *details))
        self._launches[task] = self._loop.create_future()
        self._send()
        return self._launches[task]

    def close(self) -> None:
        """The keeper stays for as long as it has tasks."""
        if self.is_alive:
            self._disconnect()
        if not self._exits and not self._launches:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_END_SECONDS)
        self._process.returncode = 0  # `subprocess` warns of a process that is left to run.

    def _send(self) -> None:
        try:
            del self._unsent[: self._socket.send(self._unsent)]
        except BlockingIOError:
            pass
        except OSError:  # It has died, which `_receive` is about to learn.
            self._unsent.clear()
        if self._unsent:
            self._loop.add_writer(self._socket, self._send)
        else:
            self._loop.remove_writer(self._socket)

    def _receive(self) -> None:
        try:
            data = self._socket.recv(_READ_BYTES)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            self._mourn()
        self._received += data
        while message := keeper_main.unframed(self._received):
            match message:
                case keeper_main.STARTED, task, pid, born:
                    self._exits[task] = self._loop.create_future()
                    self._launches.pop(task).set_result(Started(pid, born, self._exits[task]))
                case keeper_main.EXITED, task, status, at:
                    self._exits.pop(task).set_result(Exit(status, at))
                case fault, task, errno:
                    self._launches.pop(task).set_result(NotStarted(fault, errno))

    def _mourn(self) -> None:
        self._disconnect()
        logger.error(
            "the keeper has died; its tasks run on, but their exit codes are lost",
            status=self._process.wait(),
            tasks=len(self._exits),
        )
        while self._launches:
            self._launches.popitem()[1].set_result(None)
        while self._exits:
            self._exits.popitem()[1].set_result(None)

    def _disconnect(self) -> None:
        self.is_alive = False
        self._loop.remove_reader(self._socket)
        self._loop.remove_writer(self._socket)
        self._socket.close()


def _encoded(variables: Mapping[str, str]) -> dict[bytes, bytes]:
    """As `os.fsencode` would, but faster."""
    codec = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()
    return {name.encode(*codec): value.encode(*codec) for name, value in variables.items()}


def take_launching_lock(path: Path) -> int:
    """An executor shares it with its keeper, which lets go once it has seen that it must launch no more."""
    lock = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    deadline = time.monotonic() + _HAND_OVER_SECONDS
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return lock
        time.sleep(0.005)
    os.close(lock)
    raise ExecutorError(
        f"the keeper of an earlier executor still holds {path}\n"
        "It is suspended or waits for a disk. Let it go on, as with `kill -CONT`, and start the executor again."
    )
