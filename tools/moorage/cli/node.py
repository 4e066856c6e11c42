"""`node cordon`, `uncordon`, `drain`, `remove`, `mark-bad` and `mark-good`."""

from collections.abc import Callable
from typing import Annotated

import typer

from moorage.cli.asking import ask_log
from moorage.cli.errors import Failure, Status
from moorage.cli.options import DEFAULT_CLUSTER, DEFAULT_TIMEOUT, ClusterOption, LogOption, TimeoutOption, parse_devices
from moorage.cli.reading import with_log
from moorage.cli.sending import send_event

NodeArgument = Annotated[str, typer.Argument(metavar="NODE", help="The node's name.")]
ReasonOption = Annotated[str | None, typer.Option("--reason", metavar="TEXT", help="For the journal.")]

app = typer.Typer(help="Take nodes or their GPUs out of service, and back.", no_args_is_help=True)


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


@app.command("mark-bad")
def mark_bad(
    node: NodeArgument,
    devices: Annotated[list[str], typer.Argument(metavar="GPU...", help="The indexes of its GPUs, from 0.")],
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Give these GPUs to no new task. Tasks that have them run on.

    The marks outlive a restart of the node's executor, but not `node remove`.
    """
    named = parse_devices(devices, "GPU")
    _mark(node, named, lambda bad: bad.union(named), log, cluster, timeout)


@app.command("mark-good")
def mark_good(
    node: NodeArgument,
    devices: Annotated[list[str], typer.Argument(metavar="GPU...", help="The indexes of its GPUs, or all.")],
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Give these GPUs out again."""
    named = [] if devices == ["all"] else parse_devices(devices, "GPU")
    _mark(node, named, lambda bad: bad.difference(named or bad), log, cluster, timeout)


def _mark(
    node: str, named: list[int], change: Callable[[set[int]], set[int]], log: str | None, cluster: str, timeout: float
) -> None:
    # The event replaces the whole description.
    event = with_log(log, cluster, lambda source: ask_log(source, "node-settings", node=node))
    bad, gpus = set(event["bad_devices"]), int(event["resources"].get("gpu", 0))
    if unknown := [device for device in named if device >= gpus and device not in bad]:
        present = f"its GPUs are numbered 0 to {gpus - 1}" if gpus else "it has none"
        raise Failure(f'the node "{node}" has no GPU {unknown[0]}; {present}', Status.FAILED)
    send_event({"type": "node.set", **event, "bad_devices": sorted(change(bad))}, log, cluster, timeout)
