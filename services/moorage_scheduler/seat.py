"""The election on SQLite: whoever has locked the file beside the log leads.

The kernel frees the lock however its holder ends, but not when that is frozen. So the holder keeps touching the file,
and once it has stopped, another puts a new file in its place. This only orders turns: the writer's epoch makes
them safe.
"""

import fcntl
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from moorage_log.interface import LogError
from moorage_scheduler.feed import SESSION_SECONDS

_PULSE_SECONDS = 0.5


class Seat:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._file: int | None = None
        self._pulse: threading.Thread | None = None
        self._leaving = threading.Event()
        self._seen: tuple[int, int] | None = None  # the file, and when it was touched
        self._looked_at = 0.0
        self._silence = 0.0

    def try_to_take(self) -> bool:
        """Call it several times a second: that is also how a frozen holder is noticed."""
        with self._explained():
            if self._lock():
                return True
            if not self._is_holder_frozen():
                return False
            if self._is_in_place():
                self._path.unlink(missing_ok=True)
            return self._lock()

    def is_ours(self) -> bool:
        with self._explained():
            return self._pulse is not None and self._is_in_place()

    def leave(self) -> None:
        if self._pulse is not None:
            self._leaving.set()
            self._pulse.join()
            self._pulse = None
        self._close()

    def _lock(self) -> bool:
        if self._file is None or not self._is_in_place():
            self._close()
            self._file = os.open(self._path, os.O_CREAT | os.O_RDWR, 0o600)
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        if not self._is_in_place():
            return False
        # In a thread, so that a long step or reload does not look like a freeze.
        self._pulse = threading.Thread(target=self._keep_touching, args=(self._file,), name="seat", daemon=True)
        self._pulse.start()
        return True

    def _keep_touching(self, file: int) -> None:
        while True:
            with suppress(OSError):  # Then another takes over, which is safe.
                os.utime(file)
            if self._leaving.wait(_PULSE_SECONDS):
                return

    def _is_holder_frozen(self) -> bool:
        """No clocks are compared, and only time spent watching counts: the whole machine may have stood still."""
        assert self._file is not None
        status, now = os.fstat(self._file), time.monotonic()
        seen = status.st_ino, status.st_mtime_ns
        self._silence = self._silence + min(now - self._looked_at, _PULSE_SECONDS) if seen == self._seen else 0.0
        self._seen, self._looked_at = seen, now
        return self._silence > SESSION_SECONDS

    def _is_in_place(self) -> bool:
        try:
            return self._file is not None and os.path.samestat(os.fstat(self._file), self._path.stat())
        except FileNotFoundError:
            return False

    def _close(self) -> None:
        if self._file is not None:
            os.close(self._file)
            self._file = None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise LogError(
                f"cannot lock {self._path}: {error.strerror}; keep the log in a local folder of yours"
            ) from error
