"""Finding and signalling a task's processes, and nobody else's.

A task is a session. It begins as one process group, but `timeout` and shells with job control make more within it.
"""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import suppress

import psutil

from moorage_executor.process.keeper_main import birth_of, boot_id
from moorage_executor.process.ledger import Leader


class _Tree:
    """Who started whom. Reading that is slow, so the tasks of a gang, which are killed together, share one reading."""

    _FRESH_SECONDS = 0.2

    def __init__(self) -> None:
        self._members: dict[int, list[psutil.Process]] = {}
        self._children: dict[int, list[psutil.Process]] = {}
        self._stale_at = 0.0

    def descendants_of(self, group: int) -> list[psutil.Process]:
        if time.monotonic() >= self._stale_at:
            self._read()
        found = list(self._members.get(group, ()))
        members, seen = len(found), set(found)
        for process in found:
            children = [child for child in self._children.get(process.pid, ()) if child not in seen]
            seen.update(children)
            found.extend(children)
        return found[members:]

    def _read(self) -> None:
        self._members, self._children = {}, {}
        for group, process in _processes(None):
            with suppress(psutil.Error):
                self._children.setdefault(process.ppid(), []).append(process)
                self._members.setdefault(group, []).append(process)
        self._stale_at = time.monotonic() + self._FRESH_SECONDS


class _Census:
    """The processes of each session. Only a walk over all processes tells, so tasks that end together share one."""

    def __init__(self) -> None:
        self._members: dict[int | None, list[int]] = {}
        self._taken_at = float("-inf")

    def members_of(self, session: int, since: float) -> list[int]:
        if self._taken_at < since:
            self._members, self._taken_at = {}, time.monotonic()
            for pid in psutil.pids():
                self._members.setdefault(session_of(pid), []).append(pid)
        return self._members.get(session, [])


_TREE = _Tree()
_CENSUS = _Census()


def groups_in(session: int, since: float) -> set[int]:
    """As seen at this time of `time.monotonic`, or later. The first group is always among them."""
    members = (pid for pid in _CENSUS.members_of(session, since) if session_of(pid) == session)
    return {session, *filter(None, map(_group_of, members))}


def members_of(session: int, since: float) -> list[int]:
    return _CENSUS.members_of(session, since)


def leader_of(pid: int) -> Leader | None:
    """None if no process has this pid."""
    if boot_id():
        return Leader(pid, born) if (born := birth_of(pid)) else None
    with suppress(OSError, psutil.Error):
        return Leader(pid, repr(psutil.Process(pid).create_time()))
    return None


def is_awaited(leader: Leader, keeper: int | None) -> bool:
    """It still runs, or its keeper has yet to see its end."""
    with suppress(psutil.Error):
        process = psutil.Process(leader.pid)
        return leader_of(leader.pid) == leader and (_runs(process) or process.ppid() == keeper)
    return False


def is_empty(group: int) -> bool:
    try:
        os.killpg(group, 0)
    except ProcessLookupError:
        return True
    except PermissionError:
        pass
    # Zombies hold no room, and where nothing reaps orphans, as in many containers, they stay for ever.
    return not any(_runs(process) for _, process in _processes(group))


def ask_to_end(group: int) -> None:
    _signal(group, signal.SIGTERM)
    _signal(group, signal.SIGCONT)  # A suspended process cannot act on the request.


def kill(group: int) -> None:
    # A launcher such as torchrun gives its workers groups of their own, and once killed it cannot end them.
    descendants = _TREE.descendants_of(group)
    _signal(group, signal.SIGKILL)
    for process in descendants:
        with suppress(psutil.Error):  # psutil makes sure that the pid is still that process's.
            process.kill()


def reap_orphans(group: int) -> None:
    """They are ours when the executor is the first process of a container. The leader must have been reaped."""
    with suppress(ChildProcessError):
        while os.waitpid(-group, os.WNOHANG)[0]:
            pass


def _signal(group: int, number: signal.Signals) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)


def _processes(group: int | None) -> Iterator[tuple[int, psutil.Process]]:
    """The members of a group, or without one all processes, each with its group."""
    for pid in psutil.pids():
        if pid and (found := _group_of(pid)) and group in (None, found):
            with suppress(psutil.Error):
                yield found, psutil.Process(pid)


def _group_of(pid: int) -> int | None:
    try:
        return os.getpgid(pid)
    except OSError:
        return None


def session_of(pid: int) -> int | None:
    try:
        return os.getsid(pid) if pid else None
    except OSError:
        return None


def _runs(process: psutil.Process) -> bool:
    try:
        # A process whose first thread has ended looks like a zombie while its other threads run.
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    except psutil.Error:
        return False
