"""`logs`."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from moorage.cli.errors import Failure
from moorage.cli.options import DEFAULT_CLUSTER, ClusterOption, JobArgument, LogOption, StateDirOption
from moorage.cli.output import note

if TYPE_CHECKING:
    from moorage.client import AsyncClient
    from moorage_schemas.decisions import Admit, TaskStart


@dataclass(frozen=True)
class _Choice:
    attempt: int | None
    group: str | None
    rank: int | None

    def tasks_of(self, admit: "Admit") -> list["TaskStart"]:
        tasks = [task for task in admit.start if self.group in (None, task.group) and self.rank in (None, task.rank)]
        if not tasks:
            groups = ", ".join(f"{group} (ranks 0 to {count - 1})" for group, count in admit.counts.items())
            raise Failure(f"{admit.job} has no such task; its groups are: {groups}")
        return tasks


def logs(
    job: JobArgument,
    rank: Annotated[int | None, typer.Option(metavar="N", help="Only the task of this rank in its group.")] = None,
    group: Annotated[str | None, typer.Option(metavar="NAME", help="Only the tasks of this group.")] = None,
    attempt: Annotated[int | None, typer.Option(metavar="N", min=1, help="Default: the last.")] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on until the job has finished.")] = False,
    state_dir: StateDirOption = None,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Print what a job's tasks have printed.

    Of several tasks, each line begins with its task's rank.
    """
    import asyncio

    from moorage.client import AsyncClient

    async def run() -> None:
        async with AsyncClient(log, cluster) as client:
            await _show(client, job, _Choice(attempt, group, rank), follow, state_dir)

    asyncio.run(run())


async def _show(client: "AsyncClient", name: str, choice: _Choice, follow: bool, state_dir: Path | None) -> None:
    from moorage.cli.awaiting import decisions_until_finish, find_job
    from moorage.cli.task_output import OutputFiles, Relay
    from moorage_schemas.decisions import Admit
    from moorage_schemas.topics import Topic

    job, outcome, last_seq = await find_job(client.log, name)
    follow = follow and outcome is None
    admits = {
        decision.attempt: decision
        async for decision in client.decisions(job=name)
        if isinstance(decision, Admit) and decision.uid == job.uid and decision.seq <= last_seq
    }
    last = max(admits, default=0)
    admit = admits.get(choice.attempt or last)
    if admit is None and not (follow and (choice.attempt or last + 1) > last):
        which = f"had no attempt {choice.attempt}" if choice.attempt and admits else "not started"
        cut = ", or retention has cut the decision" if await client.log.start(Topic.DECISIONS) else ""
        raise Failure(f"{name} has {which}{cut}; `moorage jobs --all` shows its state")
    if choice.attempt is None and last > 1:
        note(f"moorage: this is attempt {last}; --attempt shows an earlier one")

    relay = Relay(OutputFiles(client.log, state_dir), sys.stdout.buffer)
    async with relay.running():
        if admit is not None:
            await relay.switch_to(admit, choice.tasks_of(admit))
        if follow and (choice.attempt or last) >= last:
            async for decision in decisions_until_finish(client, job, last_seq + 1):
                if isinstance(decision, Admit) and choice.attempt in (None, decision.attempt):
                    await relay.switch_to(decision, choice.tasks_of(decision))
    if missing := await relay.missing():
        raise Failure(missing)
