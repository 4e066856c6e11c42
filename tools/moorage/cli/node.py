"""`node cordon`, `uncordon`, `drain` and `remove`."""

from typing import Annotated

import typer

from moorage.cli.options import DEFAULT_CLUSTER, DEFAULT_TIMEOUT, ClusterOption, LogOption, TimeoutOption
from moorage.cli.sending import send_event

NodeArgument = Annotated[str, typer.Argument(metavar="NODE", help="The node's name.")]
ReasonOption = Annotated[str | None, typer.Option("--reason", metavar="TEXT", help="For the journal.")]

app = typer.Typer(help="Take nodes out of service, and back.", no_args_is_help=True)


@app.command()
def cordon(
    node: NodeArgument,
    reason: ReasonOption = None,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Start nothing new on the node. Its tasks run on."""
    send_event({"type": "node.cordoned", "node": node, "reason": reason}, log, cluster, timeout)


@app.command()
def uncordon(
    node: NodeArgument,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Let tasks start on the node again."""
    send_event({"type": "node.uncordoned", "node": node}, log, cluster, timeout)


@app.command()
def drain(
    node: NodeArgument,
    reason: ReasonOption = None,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Cordon the node and stop its tasks.

    An elastic job that keeps its minimum shrinks, and others wait again. Jobs that require the node stay.
    """
    send_event({"type": "node.cordoned", "node": node, "drain": True, "reason": reason}, log, cluster, timeout)


@app.command()
def remove(
    node: NodeArgument,
    reason: ReasonOption = None,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Remove the node, until its executor is restarted. Its jobs wait again."""
    send_event({"type": "node.removed", "node": node, "reason": reason}, log, cluster, timeout)
