"""`policy set`."""

from typing import Annotated

import typer

from moorage.cli.errors import Failure, Status
from moorage.cli.options import DEFAULT_CLUSTER, DEFAULT_TIMEOUT, ClusterOption, LogOption, TimeoutOption
from moorage.cli.sending import send_event

app = typer.Typer(help="Change the settings of the whole cluster.", no_args_is_help=True)


@app.command("set")
def set_policy(
    reserve_after: Annotated[
        str | None,
        typer.Option(metavar="DURATION", help="How long a job waits before room is held for it with no start time."),
    ] = None,
    start_timeout: Annotated[
        str | None, typer.Option(metavar="DURATION", help="How long admitted tasks have to be reported started.")
    ] = None,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Change the settings that are given, and no others."""
    if reserve_after is None and start_timeout is None:
        raise Failure("nothing to set; give --reserve-after or --start-timeout", Status.USAGE)
    event = {"type": "policy.set", "reserve_after": reserve_after, "start_timeout": start_timeout}
    send_event(event, log, cluster, timeout)
