"""Watching one task until its last process is gone."""

import asyncio
import os
import signal
import subprocess
import time
from collections.abc import Collection
from contextlib import suppress

from moorage_executor.backend import Ending
from moorage_executor.process import groups

_FIRST_LOOK_SECONDS = 0.005
_LAST_LOOK_SECONDS = 0.2
_RECENT_SECONDS = 0.05
_HIGHEST_WATCHED_DESCRIPTOR = 768  # Launching must not run out of them, and a process often may have only 1,024.


class Termination:
    """SIGTERM once, and SIGKILL at the earliest deadline that was set."""

    def __init__(self, sessions: Collection[int]) -> None:
        self._sessions = set(sessions)
        self._asked: set[int] = set()  # process groups
        self._timer: asyncio.TimerHandle | None = None
        self.killed = False

    @property
    def begun(self) -> bool:
        return self._timer is not None

    def begin(self, grace: float) -> None:
        loop = asyncio.get_running_loop()
        deadline = loop.time() + grace
        if self._timer is None:
            self._signal(self._recent_groups())
        else:
            deadline = min(deadline, self._timer.when())
            self._timer.cancel()
        self._timer = loop.call_at(deadline, self._kill)

    async def clear(self, grace: float) -> None:
        """End whatever is in the sessions, and return when they are empty."""
        pause = _FIRST_LOOK_SECONDS
        while left := await self._groups_left():
            if not self.begun:
                self.begin(grace)
            self._signal(left)
            await asyncio.sleep(pause)
            pause = min(pause * 2, _LAST_LOOK_SECONDS)
        if self._timer is not None:
            self._timer.cancel()

    async def _groups_left(self) -> set[int]:
        """The id of an empty session is free for a stranger, and must get no more signals."""
        since = time.monotonic()
        await asyncio.sleep(0)  # Others that look now can then share one walk over the processes.
        left: set[int] = set()
        for session in list(self._sessions):
            found = groups.groups_in(session, since)
            running = {group for group in found if not groups.is_empty(group)}
            for group in found:
                groups.reap_orphans(group)
            if not running:
                self._sessions.remove(session)
            left |= running
        return left

    def _recent_groups(self) -> set[int]:
        """One that is newer is found by `clear`."""
        since = time.monotonic() - _RECENT_SECONDS
        return {group for session in self._sessions for group in groups.groups_in(session, since)}

    def _kill(self) -> None:
        self.killed = True
        self._signal(self._recent_groups())

    def _signal(self, process_groups: set[int]) -> None:
        for group in process_groups if self.killed else process_groups - self._asked:
            (groups.kill if self.killed else groups.ask_to_end)(group)
        self._asked |= process_groups


async def supervise(process: subprocess.Popen[bytes], termination: Termination, grace: float) -> Ending:
    status = await _exit_of(process)
    was_told, was_killed = termination.begun, termination.killed
    await termination.clear(grace)
    exit_code = status if status >= 0 else 128 - status
    if was_told:
        return Ending(
            "stopped", exit_code, "killed, since it had not ended on SIGTERM" if was_killed and status < 0 else None
        )
    if status == 0:
        return Ending("succeeded", 0)
    return Ending("failed", exit_code, f"ended by {_signal_name(-status)}" if status < 0 else None)


async def _exit_of(process: subprocess.Popen[bytes]) -> int:
    if (descriptor := _descriptor_of(process.pid)) is not None:
        loop, exited = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(descriptor, exited.set)
        try:
            await exited.wait()
        finally:
            loop.remove_reader(descriptor)
            os.close(descriptor)
    pause = _FIRST_LOOK_SECONDS
    while (status := process.poll()) is None:
        await asyncio.sleep(pause)
        pause = min(pause * 2, _LAST_LOOK_SECONDS)
    return status


def _descriptor_of(pid: int) -> int | None:
    """One that becomes readable when the process exits. Only Linux has them."""
    with suppress(AttributeError, OSError):
        if (descriptor := os.pidfd_open(pid)) <= _HIGHEST_WATCHED_DESCRIPTOR:
            return descriptor
        os.close(descriptor)
    return None


def _signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"signal {number}"
