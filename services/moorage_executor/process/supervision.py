"""Watching one task until its last process is gone."""

import asyncio
import os
import signal
import subprocess
from collections.abc import Collection
from contextlib import suppress

from moorage_executor.backend import Ending
from moorage_executor.process import groups

_FIRST_LOOK_SECONDS = 0.005
_LAST_LOOK_SECONDS = 0.2
_HIGHEST_WATCHED_DESCRIPTOR = 768  # Launching must not run out of them, and a process often may have only 1,024.


class Termination:
    """SIGTERM once, and SIGKILL at the earliest deadline that was set."""

    def __init__(self, process_groups: Collection[int]) -> None:
        self._groups = set(process_groups)
        self._timer: asyncio.TimerHandle | None = None
        self.killed = False

    @property
    def begun(self) -> bool:
        return self._timer is not None

    def begin(self, grace: float) -> None:
        loop = asyncio.get_running_loop()
        deadline = loop.time() + grace
        if self._timer is None:
            for group in self._groups:
                groups.ask_to_end(group)
        else:
            deadline = min(deadline, self._timer.when())
            self._timer.cancel()
        self._timer = loop.call_at(deadline, self._kill)

    async def clear(self, grace: float) -> None:
        """End whatever is in the groups, and return when they are empty."""
        pause = _FIRST_LOOK_SECONDS
        while self._drop_empty_groups():
            if not self.begun:
                self.begin(grace)
            await asyncio.sleep(pause)
            pause = min(pause * 2, _LAST_LOOK_SECONDS)
        if self._timer is not None:
            self._timer.cancel()

    def _drop_empty_groups(self) -> set[int]:
        """The id of an empty group is free for a stranger, and must get no more signals."""
        for group in list(self._groups):
            empty = groups.is_empty(group)
            groups.reap_orphans(group)
            if empty:
                self._groups.remove(group)
        return self._groups

    def _kill(self) -> None:
        self.killed = True
        for group in self._groups:
            groups.kill(group)


async def supervise(process: subprocess.Popen[bytes], termination: Termination, grace: float) -> Ending:
    status = await _exit_of(process)
    was_told, was_killed = termination.begun, termination.killed
    await termination.clear(grace)
    exit_code = status if status >= 0 else 128 - status
    if was_told:
        return Ending("stopped", exit_code, "killed when its grace had passed" if was_killed and status < 0 else None)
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
