"""Work on a frozen copy of this process's memory. The kernel copies a page only when one of the two changes it."""

import asyncio
import gc
import os
import signal
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NoReturn

from moorage_schemas import limits

_DONE = b"done"
_FAILED = b"failed: "
_YIELDING = 5  # niceness: on a busy machine, decisions go first


class ForkFailed(Exception):
    pass


class Fork:
    """`work` sees the memory as it is now. Other threads are not copied, so it must take no lock, and log nothing."""

    def __init__(self, work: Callable[[], Iterable[bytes]]) -> None:
        reading, writing = os.pipe()
        # Until the child has dropped them, a signal to it would run this process's handlers.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # about those threads
                self._pid = os.fork()
            if not self._pid:
                _run_child(work, writing)
        except OSError:
            os.close(reading)
            raise
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            os.close(writing)
        self._pipe = os.fdopen(reading, "rb", buffering=0)

    async def lines(self) -> list[bytes]:
        """All that `work` gave, each without a line break in it."""
        reader = asyncio.StreamReader(limit=limits.RECORD_BYTES)
        loop = asyncio.get_running_loop()
        transport, _ = await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), self._pipe)
        try:
            lines = [line.removesuffix(b"\n") async for line in reader]
        finally:
            transport.close()
        last = lines.pop() if lines else b""
        if last != _DONE:
            raise ForkFailed(last.decode(errors="replace") if last.startswith(_FAILED) else "its process was killed")
        return lines

    async def close(self) -> None:
        """Its id stays its own until it is waited for here, even if it has ended."""
        with suppress(ProcessLookupError, ChildProcessError):
            os.kill(self._pid, signal.SIGKILL)
            await asyncio.to_thread(os.waitpid, self._pid, 0)
        self._pipe.close()


def _run_child(work: Callable[[], Iterable[bytes]], pipe: int) -> NoReturn:
    try:
        gc.disable()  # A collection would touch, and so copy, every page, and finalise what is the parent's.
        # Above all the election's lock and sockets, which must end with the parent.
        os.dup2(pipe, 1)
        os.closerange(2, max(map(int, os.listdir("/dev/fd"))) + 1)  # noqa: PTH208
        signal.set_wakeup_fd(-1)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        os.nice(_YIELDING)
        with os.fdopen(1, "wb") as out:
            try:
                out.writelines([*(line + b"\n" for line in work()), _DONE])
            except Exception as error:
                out.write(_FAILED + ascii(error).encode()[:1000])
    finally:
        os._exit(0)
