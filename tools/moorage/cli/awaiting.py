"""Finding a job by its name, staying with it until it ends, and exiting as it did."""

import asyncio
import shlex
import sys
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from pathlib import Path
from typing import NamedTuple

import typer

from moorage.cli.asking import ask_log
from moorage.cli.describing import describe_cause, describe_resize
from moorage.cli.errors import Failure, Status
from moorage.cli.output import note, print_json
from moorage.cli.output_sources import source_for
from moorage.cli.task_output import Relay
from moorage.client import AsyncClient, Submission
from moorage_log.interface import Log
from moorage_schemas.decisions import Admit, Finish, JobDecision, Preempt, Resize, Stop
from moorage_schemas.topics import Topic
from moorage_schemas.values import shown

_PATIENCE_SECONDS = 3.0
_LOOK_SECONDS = 0.2


class FoundJob(NamedTuple):
    job: Submission
    outcome: str | None  # None until it has finished
    last_seq: int  # of the cluster, when the job was looked up
    last_step: int
    groups: Sequence[str]  # of a job that has not finished
    elastic: bool


async def find_job(log: Log, name: str, patient: bool = False) -> FoundJob:
    """The journal also knows a waiting job that no decision has named yet.

    A submission that no scheduler has taken yet is waited for if `patient`, and is otherwise an error.
    """
    while True:
        journal_end = await log.end(Topic.JOURNAL)
        if row := await ask_log(log, "find-job", job=name):
            job = Submission(name, row["uid"])
            return FoundJob(job, row["outcome"], row["seq"], row["step"], row["groups"], row["elastic"])
        if not patient:
            raise Failure(f"{shown(name)} is stored, but no scheduler has taken it up yet", Status.NO_ANSWER)
        while await log.end(Topic.JOURNAL) == journal_end:  # noqa: ASYNC110
            await asyncio.sleep(_LOOK_SECONDS)


async def decisions_until_finish(
    client: AsyncClient, job: Submission, from_seq: int
) -> AsyncGenerator[JobDecision, None]:
    async with aclosing(client.decisions(from_seq, job=job.job, follow=True)) as decisions:
        async for decision in decisions:
            if isinstance(decision, JobDecision) and decision.uid == job.uid:
                yield decision
                if isinstance(decision, Finish):
                    return


async def attend(client: AsyncClient, job: Submission, state_dir: Path | None, show_output: bool) -> Finish:
    """Stay with a job that was just submitted. Its output goes to standard error."""
    name = shlex.quote(job.job)
    hint = asyncio.get_running_loop().call_later(
        _PATIENCE_SECONDS, note, f"moorage: {name} has not started yet; `moorage jobs` says why"
    )
    relay = Relay(source_for(client.patient_log, state_dir), sys.stderr.buffer)
    try:
        async with relay.running():
            async for decision in decisions_until_finish(client, job, job.seq):
                if isinstance(decision, Admit):
                    hint.cancel()
                    if show_output:
                        await relay.switch_to(decision, decision.start)
                elif isinstance(decision, Resize) and show_output:
                    await relay.resize(decision, decision.start or ())
                if news := news_in(decision):
                    note(news)
    except asyncio.CancelledError:
        note(f"moorage: {name} goes on; `moorage cancel {name}` ends it")
        raise
    finally:
        hint.cancel()
    if missing := await relay.missing():
        note(f"moorage: {missing}")
    assert isinstance(decision, Finish)
    return decision


def news_in(decision: JobDecision) -> str | None:
    """What somebody who watches the job's output would otherwise wonder about."""
    name = shlex.quote(decision.job)
    match decision:
        case Admit(attempt=attempt) if attempt > 1:
            return f"moorage: {name} starts again, as attempt {attempt}"
        case Resize():
            return f"moorage: {name} {describe_resize(decision.model_dump())} ({decision.reason})"
        case Preempt():
            return f"moorage: {name} was evicted for {shlex.quote(decision.for_)} ({decision.reason}), and waits again"
        case Stop(requeue=True):
            return f"moorage: {name} was stopped ({decision.reason}), and waits again"
    return None


def exit_as(finish: Finish, json: bool) -> None:
    """Returns if the job succeeded. Otherwise the status is the failed task's exit code, or 1."""
    if json:
        print_json(finish.model_dump(exclude_unset=True))
    if finish.outcome == "succeeded":
        return
    outcome = {"cancelled": "was cancelled", "timed_out": "timed out"}.get(finish.outcome, finish.outcome)
    cause = f": {describe_cause(finish.cause.model_dump())}" if finish.cause else ""
    note(f"moorage: {shlex.quote(finish.job)} {outcome}{cause}")
    code = finish.cause.exit_code if finish.cause and finish.outcome == "failed" else None
    raise typer.Exit(code if code is not None and 0 < code < 256 else Status.FAILED)
