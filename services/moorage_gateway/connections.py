"""Dropping peers that hold a connection without using it. Uvicorn would keep them, and all that they have not read."""

import asyncio
from typing import ClassVar

from uvicorn.protocols.http.h11_impl import H11Protocol

from moorage_schemas import limits


class Connection(H11Protocol):
    _behind: ClassVar[dict["Connection", None]] = {}  # whose peers have much left to read, the longest behind first

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._look_again(self._standing())

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        self._behind.pop(self, None)
        super().connection_lost(exc)

    def pause_writing(self) -> None:
        super().pause_writing()
        unsent = self._unsent + sum(other._unsent for other in self._behind)
        while unsent > limits.GATEWAY_UNSENT_BYTES and self._behind:
            del self._behind[slowest := next(iter(self._behind))]
            unsent -= slowest._unsent
            slowest.transport.abort()
        self._behind[self] = None

    def resume_writing(self) -> None:
        self._behind.pop(self, None)
        super().resume_writing()

    @property
    def _unsent(self) -> int:
        return self.transport.get_write_buffer_size()

    def _standing(self) -> tuple[object, int] | None:
        """What changes when the peer does its part. None while the next move is ours."""
        is_being_answered = self.cycle is not None and not self.cycle.response_complete
        return None if is_being_answered and not self._unsent else (self.cycle, self._unsent)

    def _look_again(self, before: tuple[object, int] | None) -> None:
        def look() -> None:
            if (now := self._standing()) is not None and now == before:
                self.transport.abort()
            else:
                self._look_again(now)

        self._timer = self.loop.call_later(limits.GATEWAY_PATIENCE_SECONDS, look)
