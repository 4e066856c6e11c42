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
    from moorage.cli.task_output import Relay
    from moorage.client import AsyncClient
    from moorage_schemas.decisions import Admit, Resize, TaskStart


@dataclass(frozen=True)
class _Choice:
    attempt: int | None
    group: str | None
    rank: int | None

    def tasks_of(self, decision: "Admit | Resize") -> list["TaskStart"]:
        started = decision.start or ()
        return [task for task in started if self.group in (None, task.group) and self.rank in (None, task.rank)]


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
    from moorage.cli.asking import ask_log
    from moorage.cli.awaiting import decisions_until_finish, find_job, news_in
    from moorage.cli.output_sources import source_for
    from moorage.cli.task_output import Relay
    from moorage_log.address import is_gateway
    from moorage_schemas.decisions import Admit, Resize

    log = client.patient_log if follow else client.log
    found = await find_job(log, name)
    starts = await ask_log(log, "starts", job=name, uid=found.job.uid, step=found.last_step)
    past = [Admit.model_validate(row) if row["type"] == "admit" else Resize.model_validate(row) for row in starts]
    attempts = {decision.attempt for decision in past if isinstance(decision, Admit)}
    last = max(attempts, default=0)
    attempt = choice.attempt or last
    follow = follow and found.outcome is None and attempt >= last
    if attempt not in attempts and not follow:
        which = f"had no attempt {choice.attempt}" if choice.attempt and attempts else "not started"
        raise Failure(f"{name} has {which}; `moorage jobs --all` shows its state")
    if not attempts and is_gateway(log.address):  # Another's job is refused now, and not when it starts.
        await ask_log(log, "output", job=name, uid=found.job.uid, tasks=[])
    if choice.attempt is None and last > 1:
        note(f"moorage: this is attempt {last}; --attempt shows an earlier one")

    relay = Relay(source_for(log, state_dir), sys.stdout.buffer)
    viewer = _Viewer(relay, choice)
    async with relay.running():
        for decision in past:
            if decision.attempt == attempt:
                await viewer.see(decision)
        if follow:
            may_come = found.elastic and choice.group in (None, *found.groups)  # Growth may yet start the task.
            viewer.expect_a_task(unless=may_come)
            async for later in decisions_until_finish(client, found.job, found.last_seq + 1):
                if news := news_in(later):
                    note(news)
                if isinstance(later, Admit | Resize) and choice.attempt in (None, later.attempt):
                    await viewer.see(later)
                    viewer.expect_a_task(unless=may_come)
        viewer.expect_a_task()
    if missing := await relay.missing():
        raise Failure(missing)


class _Viewer:
    """Has the relay copy the chosen tasks of the admissions and resizes that it sees."""

    def __init__(self, relay: "Relay", choice: _Choice) -> None:
        self._relay = relay
        self._choice = choice
        self._job: str | None = None  # once it has been admitted
        self._highest_ranks: dict[str, int] = {}
        self._has_a_task = False

    async def see(self, decision: "Admit | Resize") -> None:
        tasks = self._choice.tasks_of(decision)
        if decision.type == "admit":
            self._job = decision.job
            await self._relay.switch_to(decision, tasks)
        else:
            await self._relay.resize(decision, tasks)
        self._has_a_task |= bool(tasks)
        for task in decision.start or ():
            self._highest_ranks[task.group] = max(task.rank, self._highest_ranks.get(task.group, 0))

    def expect_a_task(self, unless: bool = False) -> None:
        if self._job is not None and not self._has_a_task and not unless:
            groups = ", ".join(f"{group} (ranks 0 to {rank})" for group, rank in self._highest_ranks.items())
            raise Failure(f"{self._job} has no such task; its groups are: {groups}")
