"""Wakes readers in other processes after a commit, which SQLite cannot do.

A waiting reader hangs a named pipe in a folder beside the file, and whoever commits writes a byte to each pipe of the
topics that it wrote. A bell is only a hint: readers also look by themselves, so a lost ring costs time, never a record.
"""

import asyncio
import errno
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from moorage_schemas.topics import Topic


class Bell:
    def __init__(self, path: Path) -> None:
        self._path = path
        # A pipe that nobody holds open is swept away as a dead reader's, so it gets its name only once it is open.
        unnamed = path.with_name(f".{path.name}")
        os.mkfifo(unnamed, 0o600)
        self._pipe = os.open(unnamed, os.O_RDWR | os.O_NONBLOCK)
        unnamed.rename(path)

    async def wait(self, timeout: float) -> None:
        """Return once it has rung since the last wait, or after `timeout` seconds."""
        loop = asyncio.get_running_loop()
        woken = asyncio.Event()
        timer = loop.call_later(timeout, woken.set)
        loop.add_reader(self._pipe, woken.set)
        try:
            await woken.wait()
        finally:
            timer.cancel()
            loop.remove_reader(self._pipe)
        with suppress(BlockingIOError):
            os.read(self._pipe, 65536)

    def take_down(self) -> None:
        with suppress(OSError):
            self._path.unlink()
        os.close(self._pipe)


class Bells:
    """The bells of one cluster."""

    def __init__(self, log_path: Path, cluster: str) -> None:
        self._log_path = log_path
        self._cluster = cluster

    def hang(self, topic: Topic) -> Bell | None:
        """None where the file system has no named pipes, or the folder is not ours to write."""
        try:
            self._folder().mkdir(mode=0o700, exist_ok=True)
            return Bell(self._folder() / f"{self._cluster}.{topic}@{os.urandom(8).hex()}")
        except OSError:
            return None

    def ring(self, topics: Iterable[Topic]) -> None:
        prefixes = tuple(f"{self._cluster}.{topic}@" for topic in topics)
        with suppress(OSError):
            for path in self._folder().iterdir():
                if path.name.startswith(prefixes):
                    _ring(path)

    def _folder(self) -> Path:
        return Path(f"{os.path.realpath(self._log_path)}-bells")


def _ring(path: Path) -> None:
    try:
        pipe = os.open(path, os.O_WRONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
    except OSError as error:
        if error.errno == errno.ENXIO:  # Its reader was killed.
            path.unlink(missing_ok=True)
        return
    with suppress(OSError):  # A full pipe has rung already.
        os.write(pipe, b"\0")
    os.close(pipe)
