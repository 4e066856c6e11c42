"""The client for plain code: an `AsyncClient` on a thread of its own, so it also works where a loop is running."""

import asyncio
import os
import threading
import weakref
from collections.abc import Coroutine, Generator, Iterable, Mapping
from contextlib import suppress
from typing import Any, Self, TypeVar, Unpack

from moorage.client.asynchronous import AsyncClient
from moorage.client.errors import ClientError
from moorage.client.following import decision_records
from moorage.client.requests import AnyEvent, Command, JobOptions, Submission
from moorage_log.security import Security
from moorage_schemas.decisions import Accept, Decision, Finish, read_decision

T = TypeVar("T")


class Client:
    """One cluster. Threads may share it. Each method is described at its twin in `AsyncClient`."""

    def __init__(
        self,
        log: str | os.PathLike[str] | None = None,
        cluster: str | None = None,
        *,
        timeout: float = 10.0,
        security: Security | None = None,
        token: str | None = None,
    ) -> None:
        self._client = AsyncClient(log, cluster, timeout=timeout, security=security, token=token)
        self._pid = os.getpid()
        self._loop = asyncio.new_event_loop()
        closed = asyncio.Event()
        self._thread = threading.Thread(
            target=_serve, args=(self._loop, self._client, closed), name="moorage-client", daemon=True
        )
        self._thread.start()
        self._let_go = weakref.finalize(self, self._loop.call_soon_threadsafe, closed.set)
        self._let_go.atexit = False  # By then the log can start no thread, and the end of the process does as well.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if os.getpid() == self._pid:
            self._let_go()
            self._thread.join()

    def send(self, event: AnyEvent) -> Accept:
        return self._call(self._client.send(event))

    def post(self, events: Iterable[AnyEvent]) -> list[str]:
        return self._call(self._client.post(list(events)))

    def submit(
        self, command: Command | None = None, *, name: str | None = None, **options: Unpack[JobOptions]
    ) -> Submission:
        return self._call(self._client.submit(command, name=name, **options))

    def cancel(self, job: str | Submission) -> Accept:
        return self._call(self._client.cancel(job))

    def hold(self, job: str | Submission) -> Accept:
        return self._call(self._client.hold(job))

    def release(self, job: str | Submission) -> Accept:
        return self._call(self._client.release(job))

    def resize(self, job: str | Submission, counts: int | Mapping[str, int]) -> Accept:
        return self._call(self._client.resize(job, counts))

    def wait(self, job: str | Submission, timeout: float | None = None) -> Finish:
        return self._call(self._client.wait(job, timeout))

    def decisions(
        self, from_seq: int | None = None, *, job: str | None = None, follow: bool = False
    ) -> Generator[Decision, None, None]:
        # Whole batches cross between the threads, since a crossing costs more than reading a decision.
        batches = decision_records(self._client.patient_log if follow else self._client.log, from_seq, job, follow)

        async def next_batch() -> list[bytes] | None:
            return await anext(batches, None)

        try:
            while records := self._call(next_batch()):
                yield from map(read_decision, records)
        finally:
            if self._let_go.alive:
                asyncio.run_coroutine_threadsafe(_close(batches.aclose()), self._loop)

    def _call(self, call: Coroutine[Any, Any, T]) -> T:
        if not self._let_go.alive:
            call.close()
            raise ClientError("the client is closed; make a new one")
        if os.getpid() != self._pid:
            call.close()
            raise ClientError("the client's thread does not survive a fork; make a new client in this process")
        future = asyncio.run_coroutine_threadsafe(call, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # After Ctrl-C the call must not go on behind the caller's back.


async def _close(closing: Coroutine[Any, Any, None]) -> None:
    with suppress(RuntimeError):  # The generator is still running, and its cancellation closes it.
        await closing


def _serve(loop: asyncio.AbstractEventLoop, client: AsyncClient, closed: asyncio.Event) -> None:
    async def until_closed() -> None:
        await closed.wait()
        await client.close()

    try:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(until_closed())
    except RuntimeError as error:
        # A client that is dropped as the program ends gets no more threads to close with, and needs none.
        if not str(error).endswith("shutdown"):
            raise
