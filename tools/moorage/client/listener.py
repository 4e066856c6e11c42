"""One reader of new decisions, which serves every call that waits for an answer or for the end of a job."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import aclosing, contextmanager

import orjson

from moorage.client.patience import PatientLog
from moorage.client.reading import read_on
from moorage_log.interface import Log
from moorage_schemas.topics import Topic

# A client that nobody uses must not read a busy cluster's decisions, but a new reader for each call would be slow.
_LINGER_SECONDS = 5.0

Subject = tuple[str, str]  # ("answer", id) or ("finish", job)
Inbox = asyncio.Queue[bytes | BaseException]


class Listener:
    def __init__(self, log: Log, patient_log: PatientLog) -> None:
        self._log = log
        self._patient_log = patient_log
        self._inboxes: dict[Subject, list[Inbox]] = {}
        self._reading: asyncio.Task[None] | None = None
        self._readers: set[asyncio.Task[None]] = set()
        self._starting = asyncio.Lock()
        self._last_used = 0.0

    @contextmanager
    def subscription(self, subject: Subject) -> Iterator[Inbox]:
        """Gets every such decision that is committed after the next `start` has returned."""
        inbox: Inbox = asyncio.Queue()
        self._inboxes.setdefault(subject, []).append(inbox)
        try:
            yield inbox
        finally:
            self._inboxes[subject].remove(inbox)
            if not self._inboxes[subject]:
                del self._inboxes[subject]
            self._last_used = time.monotonic()

    async def start(self) -> None:
        async with self._starting:
            if self._reading is None:
                end = await self._patient_log.watch(self._log.end(Topic.DECISIONS))
                self._reading = asyncio.create_task(self._read(end))
                self._readers.add(self._reading)
                self._reading.add_done_callback(self._readers.discard)

    async def close(self) -> None:
        for task in self._readers:
            task.cancel()
        await asyncio.gather(*self._readers, return_exceptions=True)
        self._fail(asyncio.CancelledError())

    async def _read(self, offset: int) -> None:
        try:
            async with aclosing(read_on(self._patient_log, Topic.DECISIONS, offset)) as batches:
                async for records in batches:
                    for record in records:
                        self._deliver(record.value)
                    if not self._inboxes and time.monotonic() > self._last_used + _LINGER_SECONDS:
                        self._reading = None  # Now, since a call may come while the reader closes.
                        return
        except Exception as error:
            if self._reading is asyncio.current_task():
                self._fail(error)

    def _deliver(self, record: bytes) -> None:
        if b'"accept"' in record or b'"reject"' in record or b'"finish"' in record:
            decision = orjson.loads(record)
            subject = ("finish", decision["job"]) if decision["type"] == "finish" else ("answer", decision.get("id"))
            for inbox in self._inboxes.get(subject, ()):
                inbox.put_nowait(record)

    def _fail(self, error: BaseException) -> None:
        self._reading = None
        for inboxes in self._inboxes.values():
            for inbox in inboxes:
                inbox.put_nowait(error)


async def next_record(inbox: Inbox) -> bytes:
    if isinstance(item := await inbox.get(), BaseException):
        raise item
    return item
