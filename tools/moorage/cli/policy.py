"""`policy set`."""

from typing import Annotated

import typer

from moorage.cli.errors import Failure, Status
from moorage.cli.options import (
    DEFAULT_CLUSTER,
    DEFAULT_TIMEOUT,
    ClusterOption,
    LogOption,
    TimeoutOption,
    is_none,
    parse_list,
)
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
    resize_cooldown: Annotated[
        str | None,
        typer.Option(metavar="DURATION", help="How long after its start or last resize an elastic job does not grow."),
    ] = None,
    rebalance: Annotated[
        bool | None, typer.Option(help="Whether jobs evict borrowers of queues with a higher share, up to an even one.")
    ] = None,
    usage_half_life: Annotated[
        str | None,
        typer.Option(
            metavar="DURATION", help="Queue order counts past borrowing, which fades so fast. 0 for not at all."
        ),
    ] = None,
    topology_levels: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL,...|none", help="The labels of a node's place in the network, the widest first."),
    ] = None,
    placement: Annotated[
        str | None,
        typer.Option(metavar="pack|spread", help="Tasks go where they strand the least room, or to the least loaded."),
    ] = None,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Change the settings that are given, and no others."""
    timers = {"reserve_after": reserve_after, "start_timeout": start_timeout, "resize_cooldown": resize_cooldown}
    fair_share = {"rebalance": rebalance, "usage_half_life": usage_half_life}
    settings = {**timers, **fair_share, "topology_levels": _levels(topology_levels), "placement": placement}
    if all(value is None for value in settings.values()):
        raise Failure(
            "nothing to set; give --reserve-after, or another option of `moorage policy set --help`", Status.USAGE
        )
    send_event({"type": "policy.set", **settings}, log, cluster, timeout)


def _levels(values: list[str] | None) -> list[str] | None:
    if values is None:
        return None
    return [] if is_none(values) else parse_list(values, "--topology-levels")
