"""`resize`."""

from typing import Annotated

import typer

from moorage.cli.errors import Failure, Status
from moorage.cli.options import (
    DEFAULT_CLUSTER,
    DEFAULT_TIMEOUT,
    ClusterOption,
    JobArgument,
    LogOption,
    TimeoutOption,
    parse_pairs,
)


def resize(
    job: JobArgument,
    size: Annotated[
        list[str], typer.Argument(metavar="COUNT", help="The number of tasks, or GROUP=COUNT for each group to change.")
    ],
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Change the full size of an elastic or a waiting job.

    A running job shrinks at once, and grows as room allows. It cannot go below its --min-count.
    """
    import asyncio

    from moorage.cli.awaiting import find_job
    from moorage.client import AsyncClient

    wanted = _parse_size(size)

    async def run() -> None:
        async with AsyncClient(log, cluster, timeout=timeout) as client:
            if isinstance(wanted, dict):
                await client.resize(job, wanted)
                return
            found = await find_job(client.log, job)  # A job's only group may have any name.
            if found.outcome is not None:
                raise Failure(f"{job} has finished")
            if len(found.groups) > 1:
                way = f"name those to change, like {found.groups[-1]}={wanted}"
                raise Failure(f"{job} has the groups {', '.join(found.groups)}; {way}", Status.USAGE)
            await client.resize(found.job, {found.groups[0]: wanted})

    asyncio.run(run())


def _parse_size(words: list[str]) -> int | dict[str, int]:
    if len(words) == 1 and "=" not in words[0]:
        return _parse_count(words[0])
    return {group: _parse_count(count) for group, count in parse_pairs(words, "COUNT").items()}


def _parse_count(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise Failure(f'COUNT: "{text}" is not a whole number', Status.USAGE) from None
