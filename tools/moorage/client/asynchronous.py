"""The client for asyncio."""

import asyncio
import os
from collections.abc import AsyncGenerator, Iterable, Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Self, Unpack

import orjson

from moorage.client.batches import Batches
from moorage.client.errors import HistoryCut, NoAnswer, Rejected, UnknownJob
from moorage.client.following import decision_records
from moorage.client.listener import Inbox, Listener, next_record
from moorage.client.patience import PatientLog
from moorage.client.requests import (
    AnyEvent,
    Command,
    JobOptions,
    Request,
    Submission,
    job_event,
    request_for,
    submission_event,
)
from moorage.client.searching import AnswerSearch, JobSearch, answer_in, search_answers, search_jobs
from moorage_log.address import open_log
from moorage_log.interface import Outgoing, Refusal, Refused
from moorage_log.security import Security
from moorage_schemas.decisions import Accept, Decision, Finish, Reject, read_decision
from moorage_schemas.topics import Topic
from moorage_schemas.values import shown

_SUSPECT_REPEAT_AFTER = 1.0  # seconds without an answer


@dataclass
class _Append:
    record: Outgoing
    refusal: Refusal | None = None  # a gateway's


class AsyncClient:
    """One cluster. Any number of calls may run at once; their events are stored in the order of the calls.

    `log` and `cluster` default to MOORAGE_LOG and MOORAGE_CLUSTER. `timeout` is how long a stored event may go
    unanswered, in seconds. `security` defaults to MOORAGE_TLS* and MOORAGE_SASL_*. `token` is for a gateway, and
    defaults to MOORAGE_TOKEN or MOORAGE_TOKEN_FILE.
    """

    def __init__(
        self,
        log: str | os.PathLike[str] | None = None,
        cluster: str | None = None,
        *,
        timeout: float = 10.0,
        security: Security | None = None,
        token: str | None = None,
    ) -> None:
        if cluster is None or (log is None and "MOORAGE_LOG" in os.environ):
            from moorage.client.settings import Settings  # Slow to load, and a command has read the variables already.

            settings = Settings()
            log, cluster = settings.log if log is None else log, settings.cluster if cluster is None else cluster
        self.log = open_log(None if log is None else os.fspath(log), cluster, security, token)
        self.patient_log = PatientLog(self.log)
        self.timeout = timeout
        self._listener = Listener(self.log, self.patient_log)
        self._appends = Batches(self._append)
        self._job_searches = Batches(self._search_jobs)
        self._answer_searches = Batches(partial(search_answers, self.log))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Calls that are still running are cancelled."""
        for part in self._appends, self._job_searches, self._answer_searches, self._listener, self.log:
            await part.close()

    async def send(self, event: AnyEvent) -> Accept:
        """Store any event and wait for its answer. Raises `Rejected` or `NoAnswer`."""
        request = request_for(event)
        with self._listener.subscription(("answer", request.id)) as inbox:
            await self._appends.add(append := _Append(request.record))
            if append.refusal:
                raise Rejected(*append.refusal)
            try:
                async with asyncio.timeout(self.timeout):
                    answer = await self._answer(request, inbox)
            except TimeoutError:
                if inbox.empty():
                    place = f"{self.log.address}, cluster {self.log.cluster}"
                    raise NoAnswer(request.id, self.timeout, place) from None
                answer = await _next_answer(inbox)
        if isinstance(answer, Reject):
            raise Rejected(answer.reason, answer.message)
        return answer

    async def post(self, events: Iterable[AnyEvent]) -> list[str]:
        """Store events without waiting for a scheduler. Returns the ids that their answers will carry."""
        requests = [request_for(event) for event in events]
        await self.patient_log.append([request.record for request in requests])
        return [request.id for request in requests]

    async def submit(
        self, command: Command | None = None, *, name: str | None = None, **options: Unpack[JobOptions]
    ) -> Submission:
        """By default the job is one task with one CPU, named after its command. A string runs under `sh -c`."""
        answer = await self.send(submission_event(command, name, options))
        if answer.job is None or answer.uid is None:
            raise ValueError(f"the id {shown(answer.id)} was first used for an event that is no submission")
        return Submission(answer.job, answer.uid, answer.seq)

    async def cancel(self, job: str | Submission) -> Accept:
        """The job's tasks may still be stopping when this returns; `wait` tells when they have ended."""
        return await self.send(job_event("job.cancelled", job))

    async def hold(self, job: str | Submission) -> Accept:
        return await self.send(job_event("job.updated", job, held=True))

    async def release(self, job: str | Submission) -> Accept:
        return await self.send(job_event("job.updated", job, held=False))

    async def resize(self, job: str | Submission, counts: int | Mapping[str, int]) -> Accept:
        """Change the full size of an elastic or a waiting job: `{group: tasks}`, or a number for the group `main`.

        A running job shrinks at once, and grows as room allows.
        """
        by_group = counts if isinstance(counts, Mapping) else {"main": counts}
        return await self.send(job_event("job.updated", job, counts=by_group))

    async def wait(self, job: str | Submission, timeout: float | None = None) -> Finish:
        """The job's `finish`, whatever its outcome, and even if it lies in the past. Raises `TimeoutError`.

        A name means the last job that had it.
        """
        search = JobSearch(job, None) if isinstance(job, str) else JobSearch(job.job, job.uid)
        with self._listener.subscription(("finish", search.job)) as inbox:
            async with asyncio.timeout(timeout):
                await self._job_searches.add(search)
                if search.last_step is None:
                    await self._explain_absence(search)
                while search.finish is None:
                    finish = Finish.model_validate(orjson.loads(await next_record(inbox)))
                    search.finish = finish if finish.uid == search.uid else None
        return search.finish

    async def decisions(
        self, from_seq: int | None = None, *, job: str | None = None, follow: bool = False
    ) -> AsyncGenerator[Decision, None]:
        """The decisions from `from_seq` (default: the oldest that is kept) until now, or with `follow` for ever."""
        async with aclosing(
            decision_records(self.patient_log if follow else self.log, from_seq, job, follow)
        ) as batches:
            async for records in batches:
                for record in records:
                    yield read_decision(record)

    async def _append(self, appends: list[_Append]) -> None:
        await self._listener.start()  # First, or an answer could come before the place where it starts to read.
        try:
            await self.log.append([append.record for append in appends])
        except Refused as error:
            for place, refusal in error.refusals.items():
                appends[place].refusal = refusal

    async def _search_jobs(self, searches: list[JobSearch]) -> None:
        await self.patient_log.outlast(self._listener.start)  # First, so that no finish falls between the two.
        await search_jobs(self.patient_log, searches)

    async def _answer(self, request: Request, inbox: Inbox) -> Accept | Reject:
        if request.may_be_repeat:
            with suppress(TimeoutError):
                async with asyncio.timeout(min(_SUSPECT_REPEAT_AFTER, self.timeout / 2)):
                    return await _next_answer(inbox)
            # The scheduler drops a repeat in silence. Its answer is the one that the original got.
            await self._answer_searches.add(search := AnswerSearch(request.id))
            if search.answer is not None:
                return search.answer
        return await _next_answer(inbox)

    async def _explain_absence(self, search: JobSearch) -> None:
        """Returns only for a job that is known to exist and to have had no decision yet."""
        cut = await self.patient_log.start(Topic.DECISIONS) > 0
        if search.uid is None:
            kept = " that retention has kept" if cut else ""
            raise UnknownJob(f"no decision{kept} names a job {shown(search.job)}; `moorage jobs --all` lists the jobs")
        if cut:
            raise HistoryCut(
                f"retention has cut all decisions about the job {shown(search.job)}; `moorage wait` reads the journal"
            )


async def _next_answer(inbox: Inbox) -> Accept | Reject:
    return answer_in(orjson.loads(await next_record(inbox)))
