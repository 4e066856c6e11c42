"""Lets concurrent callers share one trip to the log."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Batches(Generic[Item]):
    """Hands items to `work` in the order of the calls: all that have gathered while it was busy, at once."""

    def __init__(self, work: Callable[[list[Item]], Awaitable[object]]) -> None:
        self._work = work
        self._gathered: list[tuple[Item, asyncio.Future[None]]] = []
        self._worker: asyncio.Task[None] | None = None

    async def add(self, item: Item) -> None:
        """Return when the item's batch is done, or raise what `work` raised."""
        done: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._gathered.append((item, done))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work_off())
        await done

    async def close(self) -> None:
        if self._worker is not None:
            self._worker.cancel()
            await asyncio.wait([self._worker])
        for _, done in self._gathered:
            done.cancel()
        self._gathered = []

    async def _work_off(self) -> None:
        while batch := [(item, done) for item, done in self._gathered if not done.cancelled()]:
            self._gathered = []
            try:
                await self._work([item for item, _ in batch])
            except Exception as error:
                for _, done in batch:
                    if not done.done():
                        done.set_exception(error)
            else:
                for _, done in batch:
                    if not done.done():
                        done.set_result(None)
            finally:
                for _, done in batch:
                    done.cancel()  # Only after `close` is one still open.
