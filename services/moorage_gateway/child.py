"""A gateway beside a scheduler. It is a process of its own, so that no request can hold the scheduler up."""

import asyncio
import os
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

import structlog

_RESTART_SECONDS = 1.0
_LEAVING_SECONDS = 5.0

logger = structlog.get_logger("moorage.gateway")


async def keep_serving(listener: socket.socket, command: Sequence[str]) -> NoReturn:
    """Run the command whenever a connection waits and it is not running, until cancelled.

    The socket stays ours, so a gateway that nobody uses costs nothing, and its restart refuses no connection.
    """
    while True:
        await _until_a_connection_waits(listener)
        try:
            status = await _run(listener, command)
            logger.warning("the gateway ended; the next request starts it again", status=status)
        except OSError as error:
            status = 1
            logger.warning("the gateway cannot be started", cause=str(error))
        if status > 0:  # It may be unable to start. Those who wait would wait, and have it started, for ever.
            _turn_away(listener)
        await asyncio.sleep(_RESTART_SECONDS)


def end_with_parent() -> None:
    """In the child. Its standard input closes when the parent ends, however that ends."""

    def watch() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(_LEAVING_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


async def _until_a_connection_waits(listener: socket.socket) -> None:
    loop, waits = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(listener, waits.set)
    try:
        await waits.wait()
    finally:
        loop.remove_reader(listener)


def _turn_away(listener: socket.socket) -> None:
    listener.setblocking(False)
    with suppress(OSError):
        while True:
            listener.accept()[0].close()


async def _run(listener: socket.socket, command: Sequence[str]) -> int:
    # In a session of its own Ctrl-C does not reach it, so it still answers while the tasks are being stopped.
    child = await asyncio.create_subprocess_exec(
        *command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, pass_fds=[listener.fileno()], start_new_session=True
    )
    try:
        return await child.wait()
    finally:
        with suppress(ProcessLookupError):
            child.kill()  # It keeps nothing, and what it has acknowledged is in the log.
        await child.wait()
