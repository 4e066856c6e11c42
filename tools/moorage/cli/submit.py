"""`submit`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from moorage.cli.dry_run import try_submission
from moorage.cli.errors import Failure, Status
from moorage.cli.options import (
    DEFAULT_CLUSTER,
    DEFAULT_TIMEOUT,
    ClusterOption,
    JsonOption,
    LogOption,
    StateDirOption,
    TimeoutOption,
    parse_list,
    parse_pair,
    parse_pairs,
    parse_resources,
)
from moorage.cli.output import print_json


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


def submit(
    command: Annotated[
        list[str], typer.Argument(metavar="COMMAND", help="What each task runs. For a shell: sh -c '...'")
    ],
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="Default: after the command.")] = None,
    queue: Annotated[str | None, _option("NAME", "Default: the queue named default.")] = None,
    count: Annotated[int, _option("N", "The number of tasks, which start together.")] = 1,
    min_count: Annotated[int | None, _option("N", "Start with as few as this, if no more fit.")] = None,
    elastic: Annotated[
        bool, typer.Option("--elastic", help="Let it grow and shrink while it runs, from --min-count to --count.")
    ] = False,
    cpu: Annotated[str | None, _option("AMOUNT", "For each task, like 4 or 500m. Default: 1.")] = None,
    memory: Annotated[str | None, _option("AMOUNT", "For each task, like 16Gi.")] = None,
    gpu: Annotated[str | None, _option("N", "For each task: whole GPUs, or a part of one like 0.5.")] = None,
    flavor: Annotated[
        list[str] | None, _option("NAME,...", "The flavors of node that it accepts, the best first. Default: any.")
    ] = None,
    resources: Annotated[list[str] | None, _option("NAME=AMOUNT,...", "Any resources, for each task.")] = None,
    priority: Annotated[int | None, _option("N", "Higher goes first. Default: 0.")] = None,
    preemptible: Annotated[
        bool, typer.Option(help="With --no-preemptible it is never evicted, and cannot borrow beyond its quota.")
    ] = True,
    time_limit: Annotated[str | None, _option("DURATION", "Like 90s or 1h30m. It lets the job backfill.")] = None,
    grace: Annotated[str | None, _option("DURATION", "From SIGTERM to SIGKILL. Default: 30s.")] = None,
    retries: Annotated[int | None, _option("N", "How often to try again after a failure. Default: 0.")] = None,
    node: Annotated[str | None, _option("NAME", "The node that it requires. Its queue must allow this.")] = None,
    required_topology: Annotated[
        str | None, _option("LABEL", "All tasks run on nodes with one value of this label, like rack.")
    ] = None,
    preferred_topology: Annotated[
        str | None, _option("LABEL", "The same, unless that costs size, waiting or an eviction.")
    ] = None,
    selector: Annotated[list[str] | None, _option("KEY=VALUE", "A label that nodes must have.")] = None,
    toleration: Annotated[list[str] | None, _option("TAINT", "A taint that the job accepts.")] = None,
    label: Annotated[list[str] | None, _option("KEY=VALUE", "A label of the job.")] = None,
    env: Annotated[list[str] | None, _option("NAME=VALUE", "A variable. The journal keeps it: no secrets.")] = None,
    workdir: Annotated[Path | None, _option("FOLDER", "Where tasks run. Default: the present folder.")] = None,
    image: Annotated[
        str | None, _option("NAME", "On Kubernetes, the image. Its own folder is then the default.")
    ] = None,
    held: Annotated[bool, typer.Option("--held", help="Do not start before `moorage release`.")] = False,
    wait: Annotated[
        bool, typer.Option("--wait", help="Copy the job's output to standard error, and exit as the job did.")
    ] = False,
    quiet: Annotated[bool, typer.Option("--quiet", help="With --wait, do not copy the output.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would happen now, and who would be evicted. Nothing is stored.")
    ] = False,
    json: JsonOption = False,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    state_dir: StateDirOption = None,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Submit a job, and print its name.

    For example: moorage submit --gpu 2 --time-limit 4h -- python train.py
    """
    import asyncio

    from moorage.cli.awaiting import attend, exit_as
    from moorage.client import AsyncClient, NoAnswer, Submission
    from moorage.client.requests import submission_event

    if required_topology is not None and preferred_topology is not None:
        raise Failure("give --required-topology or --preferred-topology, not both", Status.USAGE)
    named = {"cpu": cpu, "memory": memory, "gpu": gpu}
    amounts = {"cpu": 1} | parse_resources(resources, "--resources") | _given(named)
    selected: dict[str, list[str]] = {}
    for text in selector or ():
        for key, value in parse_pairs([text], "--selector").items():
            selected.setdefault(key, []).append(value)
    options = {
        "queue": queue,
        "count": count,
        "min_count": min_count,
        "elastic": elastic or None,
        "resources": amounts,
        "priority": priority,
        "preemptible": None if preemptible else False,
        "time_limit": time_limit,
        "grace": grace,
        "retries": retries,
        "required_node": node,
        "flavors": parse_list(flavor, "--flavor") or None,
        "topology": _given({"required": required_topology, "preferred": preferred_topology}) or None,
        "selector": selected or None,
        "tolerations": toleration or None,
        "labels": parse_pairs(label, "--label") or None,
        "env": dict(parse_pair(text, "--env") for text in env or ()) or None,
        "workdir": workdir if image else (workdir or Path()).absolute(),
        "run": {"image": image} if image else None,
        "held": held or None,
    }
    event = submission_event(command, name, _given(options))
    if dry_run:
        try_submission(event, json, log, cluster)
        return

    def announce(uid: int | None) -> None:
        if not json:
            print(event["job"], flush=True)
        elif not wait or uid is None:
            print_json({"job": event["job"], "uid": uid})

    async def run() -> None:
        async with AsyncClient(log, cluster, timeout=timeout) as client:
            try:
                answer = await client.send(event)
            except NoAnswer:
                announce(None)  # The job will run, and nothing else tells its name.
                raise
            assert answer.uid is not None
            announce(answer.uid)
            if wait:
                job = Submission(event["job"], answer.uid, answer.seq)
                exit_as(await attend(client, job, state_dir, show_output=not quiet), json)

    asyncio.run(run())


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
