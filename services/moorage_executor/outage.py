"""Waiting for the log. Reading and writing fail together, and the operator is told once."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

import structlog

from moorage_log.interface import BadAddress, Denied, LogError, Unsafe

_FIRST_RETRY_SECONDS = 0.1
_LAST_RETRY_SECONDS = 1.0

logger = structlog.get_logger("moorage.executor")

T = TypeVar("T")


class Outage:
    def __init__(self) -> None:
        self.outlasts_denials = False
        """Credentials that have worked are being renewed, or will be. Others are a mistake in the set-up."""
        self._waiting = 0

    @property
    def is_on(self) -> bool:
        return self._waiting > 0

    async def outlast(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """Repeat the attempt until the log takes it."""
        pause = 0.0
        try:
            while True:
                try:
                    result = await attempt()
                    break
                except LogError as error:
                    is_denial = isinstance(error, Denied | BadAddress)
                    if isinstance(error, Unsafe) or (is_denial and not self.outlasts_denials):
                        raise
                    if not self._waiting:
                        logger.warning("waiting for the log; tasks run on", cause=str(error))
                self._waiting += not pause
                pause = min(max(pause * 2, _FIRST_RETRY_SECONDS), _LAST_RETRY_SECONDS)
                await asyncio.sleep(pause)
        finally:
            self._waiting -= bool(pause)
        if pause and not self._waiting:
            logger.info("the log is back")
        return result
