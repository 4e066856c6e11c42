"""Which session is a task's. Its id is a pid, and passes to a stranger some time after the session has emptied."""

import os
import time
from contextlib import suppress
from pathlib import Path

import psutil

from moorage_executor.process import groups
from moorage_executor.process.invocation import LOG_VARIABLE
from moorage_executor.process.keeper_main import birth_of, boot_id, uptime
from moorage_executor.process.ledger import Leader

_TRUSTED_SECONDS = 1.0  # far less than a machine takes to go through all pids


class Sessions:
    """There is one, unless the task's pid was never written down: then all with its mark count."""

    def __init__(self, leader: Leader | None, log: Path) -> None:
        self._leader = leader
        self._mark = str(log)
        self._ids: set[int] | None = {leader.pid} if leader else None
        self._held_at = float("-inf")

    def were_held(self, at: float, ids: set[int] | None = None) -> None:
        """At this time of `uptime` they, or only these, were still the task's."""
        if self._leader is None or _is_of_this_boot(self._leader):
            self._held_at = max(self._held_at, at)
        if ids is not None:
            self._ids = ids

    def ids(self) -> set[int]:
        now = uptime()
        if self._ids is None:
            self._ids = {groups.session_of(pid) or 0 for pid in psutil.pids() if self._has_mark(pid)}
            self._ids -= {0, os.getsid(0)}
            self._held_at = now
        elif self._leader and (holder := groups.leader_of(self._leader.pid)):
            if holder == self._leader:
                self._held_at = now
            else:
                self._ids = set()
        elif now - self._held_at > _TRUSTED_SECONDS:
            since = time.monotonic()
            self._ids = {id for id in self._ids if any(map(self._proves_it, groups.members_of(id, since)))}
        return self._ids

    def _proves_it(self, member: int) -> bool:
        """A stranger's session, and so each of its members, would have begun after the task's had ended."""
        born = birth_of(member)
        is_older = born is not None and (int(born.rpartition("+")[2]) + 1) / os.sysconf("SC_CLK_TCK") <= self._held_at
        return is_older or self._has_mark(member)

    def _has_mark(self, pid: int) -> bool:
        with suppress(psutil.Error):
            return psutil.Process(pid).environ().get(LOG_VARIABLE) == self._mark
        return False


def _is_of_this_boot(leader: Leader) -> bool:
    return leader.born.startswith(boot_id() or "")
