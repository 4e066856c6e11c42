"""Watching one task until its last process is gone."""

import asyncio
import os
import signal
import time
from contextlib import suppress
from pathlib import Path

from moorage_executor.backend import Ending
from moorage_executor.process import groups
from moorage_executor.process.keeper_main import uptime
from moorage_executor.process.ledger import Leader
from moorage_executor.process.records import Exit, read_record
from moorage_executor.process.sessions import Sessions

_FIRST_LOOK_SECONDS = 0.005
_LAST_LOOK_SECONDS = 0.2
_RECENT_SECONDS = 0.05
_HIGHEST_WATCHED_DESCRIPTOR = 768  # Launching must not run out of them, and a process often may have only 1,024.

_UNKNOWN_END = Ending("stopped", message="how it ended is not known: its machine was restarted, or its keeper killed")


class Termination:
    """SIGTERM once, and SIGKILL at the earliest deadline that was set."""

    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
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

    def resume(self, grace: float) -> None:
        """An earlier executor has sent the SIGTERM, and many programs take a second one as an order to drop all."""
        self._asked = self._recent_groups()
        self.begin(grace)

    def abandon(self) -> None:
        if self._timer is not None:
            self._timer.cancel()

    async def clear(self, grace: float, exit: Exit | None) -> None:
        """End whatever is in the sessions, and return when they are empty."""
        if exit:
            self._sessions.were_held(exit.at)
        pause = _FIRST_LOOK_SECONDS
        while left := await self._groups_left():
            if not self.begun:
                self.begin(grace)
            self._signal(left)
            await asyncio.sleep(pause)
            pause = min(pause * 2, _LAST_LOOK_SECONDS)
        self.abandon()

    async def _groups_left(self) -> set[int]:
        """The id of an empty session is free for a stranger, and must get no more signals."""
        since, looked_at = time.monotonic(), uptime()
        await asyncio.sleep(0)  # Others that look now can then share one walk over the processes.
        left: set[int] = set()
        held: set[int] = set()
        for session in self._sessions.ids():
            found = groups.groups_in(session, since)
            running = {group for group in found if not groups.is_empty(group)}
            for group in found:
                groups.reap_orphans(group)
            if running:
                held.add(session)
            left |= running
        self._sessions.were_held(looked_at, held)
        return left

    def _recent_groups(self) -> set[int]:
        """One that is newer is found by `clear`."""
        since = time.monotonic() - _RECENT_SECONDS
        return {group for session in self._sessions.ids() for group in groups.groups_in(session, since)}

    def _kill(self) -> None:
        self.killed = True
        self._signal(self._recent_groups())

    def _signal(self, process_groups: set[int]) -> None:
        for group in process_groups if self.killed else process_groups - self._asked:
            (groups.kill if self.killed else groups.ask_to_end)(group)
        self._asked |= process_groups


def ending_of(exit: Exit | None, was_told: bool, was_killed: bool) -> Ending:
    if exit is None:
        return Ending("stopped") if was_told else _UNKNOWN_END
    status = exit.status
    exit_code = status if status >= 0 else 128 - status
    if was_told:
        return Ending(
            "stopped", exit_code, "killed, since it had not ended on SIGTERM" if was_killed and status < 0 else None
        )
    if status == 0:
        return Ending("succeeded", 0)
    return Ending("failed", exit_code, f"ended by {_signal_name(-status)}" if status < 0 else None)


async def recorded_exit(leader: Leader | None, record: Path) -> Exit | None:
    """Wait for a task whose keeper does not talk to this executor. None if nobody saw how it ended."""
    keeper = read_record(record).keeper
    if leader is not None:
        await _until_it_exits(leader)
        pause = _FIRST_LOOK_SECONDS
        while groups.is_awaited(leader, keeper):
            await asyncio.sleep(pause)
            pause = min(pause * 2, _LAST_LOOK_SECONDS)
    return read_record(record).exit


async def _until_it_exits(leader: Leader) -> None:
    """Returns at once where that has to be polled."""
    if (descriptor := _descriptor_of(leader.pid)) is None:
        return
    loop, exited = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor, exited.set)
    try:
        if groups.leader_of(leader.pid) == leader:  # Only now is it sure whose the descriptor is.
            await exited.wait()
    finally:
        loop.remove_reader(descriptor)
        os.close(descriptor)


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
