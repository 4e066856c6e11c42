"""The leader's snapshots. A fork packs the state, and its parts are committed one at a time between steps."""

import asyncio
import os
import time
from collections.abc import Sequence
from functools import partial

import structlog

from moorage_journal.chain import Chain
from moorage_journal.history import History
from moorage_journal.shelf import Shelf
from moorage_journal.snapshots import pack
from moorage_log.interface import Log, LogError, Outgoing, Writer
from moorage_metrics import scheduler as metrics
from moorage_scheduler.forking import Fork, ForkFailed
from moorage_schemas.values import parse_quantity

_VARIABLE = "MOORAGE_SNAPSHOT_BYTES"
_DEFAULT = "8Mi"
_REST = 4  # times as long as the last one took, so that snapshots use at most a fifth of a core
_PACKING_SECONDS = 1800

logger = structlog.get_logger()


class BadSetting(Exception):
    pass


def snapshot_bytes() -> int:
    """By how much the journal grows between snapshots. 0 means none."""
    try:
        return -(-parse_quantity(os.environ.get(_VARIABLE) or _DEFAULT) // 1000)
    except ValueError as error:
        raise BadSetting(f"{_VARIABLE}: {error}") from None


class Snapshotter:
    """Serves one term. It commits only while it holds `committing`."""

    def __init__(self, log: Log, writer: Writer, committing: asyncio.Lock, every_bytes: int) -> None:
        self._log = log
        self._writer = writer
        self._committing = committing
        self._every_bytes = every_bytes
        self._chain: Chain | None = None
        self._size_at_last = 0  # of that chain
        self._last_bytes = 0
        self._rests_until = 0.0
        self._fork: Fork | None = None
        self._storing: asyncio.Task[None] | None = None

    def after_commit(self, history: History) -> None:
        """Begin a snapshot if one is due. The state must be that of the step just committed."""
        chain = history.chain
        if chain is not self._chain:  # A history counts its size from the snapshot that it was loaded from.
            self._chain, self._size_at_last = chain, 0
        # Never more bytes of snapshots than of journal.
        is_due = self._every_bytes > 0 and chain.size - self._size_at_last >= max(self._every_bytes, self._last_bytes)
        if not is_due or self._fork or time.monotonic() < self._rests_until:
            return
        self._size_at_last, began = chain.size, time.monotonic()
        try:
            self._fork = Fork(partial(pack, history.state, chain))
        except OSError as error:
            _fail(chain.step, f"cannot fork: {error.strerror}")
            return
        self._storing = asyncio.create_task(self._store(self._fork, chain.step, began))

    async def close(self) -> None:
        if self._storing:
            self._storing.cancel()
            await asyncio.wait([self._storing])
        await self._end_fork()

    async def _store(self, fork: Fork, step: int, began: float) -> None:
        try:
            parts = await asyncio.wait_for(fork.lines(), _PACKING_SECONDS)
            await (await Shelf.read(self._log)).store(step, parts, self._commit)
            self._last_bytes = sum(map(len, parts))
            metrics.SNAPSHOTS["stored"].inc()
            logger.info(
                "snapshot stored", step=step, bytes=self._last_bytes, seconds=round(time.monotonic() - began, 2)
            )
        except (ForkFailed, LogError, OSError) as error:  # If the writer is spent, the next step will end the term.
            _fail(step, str(error) or "packing the state took too long")
        self._rests_until = time.monotonic() + _REST * (time.monotonic() - began)
        await self._end_fork()

    async def _commit(self, records: Sequence[Outgoing]) -> None:
        async with self._committing:
            await self._writer.commit(records)

    async def _end_fork(self) -> None:
        fork, self._fork = self._fork, None
        if fork:
            await fork.close()


def _fail(step: int, cause: str) -> None:
    metrics.SNAPSHOTS["failed"].inc()
    logger.warning("no snapshot", step=step, cause=cause)
