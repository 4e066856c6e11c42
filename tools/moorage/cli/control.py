"""`cancel`, `hold`, `release` and `wait`."""

from typing import TYPE_CHECKING, Annotated, Any

from moorage.cli.errors import Failure, Status
from moorage.cli.options import (
    DEFAULT_CLUSTER,
    DEFAULT_TIMEOUT,
    ClusterOption,
    JobArgument,
    JsonOption,
    LogOption,
    TimeoutOption,
    duration_option,
)
from moorage.cli.sending import send_event

if TYPE_CHECKING:
    from moorage.client import AsyncClient
    from moorage_schemas.decisions import Finish


def cancel(
    job: JobArgument,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """End a job. Its tasks get SIGTERM, and SIGKILL after their grace."""
    send_event({"type": "job.cancelled", "job": job}, log, cluster, timeout)


def hold(
    job: JobArgument,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Keep a waiting job from starting."""
    send_event({"type": "job.updated", "job": job, "held": True}, log, cluster, timeout)


def release(
    job: JobArgument,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Let a held job start."""
    send_event({"type": "job.updated", "job": job, "held": False}, log, cluster, timeout)


def wait(
    job: JobArgument,
    timeout: Annotated[float | None, duration_option("--timeout", "Give up with status 3. Default: never.")] = None,
    json: JsonOption = False,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Wait until a job has finished, and exit as it did."""
    import asyncio

    from moorage.cli.awaiting import exit_as
    from moorage.client import AsyncClient

    async def run() -> "Finish":
        async with AsyncClient(log, cluster) as client:
            return await _finish_of(client, job, timeout)

    exit_as(asyncio.run(run()), json)


async def _finish_of(client: "AsyncClient", name: str, timeout: float | None) -> "Finish":
    import asyncio

    from moorage.cli.awaiting import decisions_until_finish, find_job
    from moorage.client import HistoryCut
    from moorage_schemas.decisions import Finish

    outcome = None
    try:
        async with asyncio.timeout(timeout) as limit:
            job, outcome, last_seq, *_ = await find_job(client.patient_log, name, patient=True)
            if outcome is None:
                *_, last = [decision async for decision in decisions_until_finish(client, job, last_seq + 1)]
                assert isinstance(last, Finish)
                return last
            limit.reschedule(None)
            return await client.wait(job)
    except TimeoutError:
        raise Failure(f"{name} has not finished within {timeout:g} s", Status.NO_ANSWER) from None
    except HistoryCut:
        if outcome is None:
            raise
        known: dict[str, Any] = {"type": "finish", "job": name, "uid": job.uid, "outcome": outcome}
        return Finish.model_construct(**known)
