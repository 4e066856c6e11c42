"""`queue set` and `queue remove`."""

from typing import Annotated, Any

import typer

from moorage.cli.options import (
    DEFAULT_CLUSTER,
    DEFAULT_TIMEOUT,
    ClusterOption,
    LogOption,
    TimeoutOption,
    parse_pairs,
    parse_resources,
)
from moorage.cli.sending import send_event

app = typer.Typer(help="Add, change or remove a queue.", no_args_is_help=True, rich_markup_mode=None)

QueueArgument = Annotated[str, typer.Argument(metavar="NAME", help="The queue's name.")]
# The contract has these, so they get its rejection rather than "no such option".
UnsupportedOption = Annotated[list[str] | None, typer.Option(hidden=True)]

_NO_LIMIT = ("", "none")


@app.command("set")
def set_queue(
    name: QueueArgument,
    limit: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=AMOUNT,...", help="Limits on usage. Others stay; gpu=none lifts one."),
    ] = None,
    parent: Annotated[str | None, typer.Option(metavar="QUEUE", help="The queue above it; '' for none.")] = None,
    weight: Annotated[float | None, typer.Option(help="Its part of the room, against its siblings.")] = None,
    order: Annotated[str | None, typer.Option(metavar="backfill|fifo|greedy", help="Who may overtake.")] = None,
    preempt: Annotated[str | None, typer.Option(hidden=True)] = None,
    reclaim: Annotated[str | None, typer.Option(hidden=True)] = None,
    quota: UnsupportedOption = None,
    keep: UnsupportedOption = None,
    user_limit: UnsupportedOption = None,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Add a queue, or change the settings given and keep the others."""
    import asyncio

    amounts = parse_pairs(limit, "--limit")
    lifted = [resource for resource, amount in amounts.items() if amount.lower() in _NO_LIMIT]
    limits = parse_resources([f"{key}={value}" for key, value in amounts.items() if key not in lifted], "--limit")
    given: dict[str, Any] = {"parent": parent, "weight": weight, "order": order, "preempt": preempt, "reclaim": reclaim}
    for field, values in (("quota", quota), ("keep", keep), ("user_limit", user_limit)):
        given[field] = parse_resources(values, f"--{field.replace('_', '-')}") or None

    event = asyncio.run(_present_settings(name, log, cluster))  # The event replaces every setting.
    event["limit"] = {key: value for key, value in event["limit"].items() if key not in lifted} | limits
    event |= {field: value for field, value in given.items() if value is not None}
    event = {field: value for field, value in event.items() if value is not None and (field, value) != ("parent", "")}
    send_event({"type": "queue.set", **event}, log, cluster, timeout)


async def _present_settings(name: str, address: str | None, cluster: str) -> dict[str, Any]:
    from moorage.cli.pending import pending_events
    from moorage_journal.sources import history_of
    from moorage_log.address import open_log
    from moorage_replay.listings import settings_of
    from moorage_schemas.events import QueueRemoved, QueueSet
    from moorage_schemas.topics import Topic

    log = open_log(address, cluster)
    try:
        history = await history_of(log)
        pending = await pending_events(log, history, Topic.QUOTAS)
    finally:
        await log.close()
    for event in reversed(pending):
        if isinstance(event, QueueSet) and event.queue == name:
            return event.model_dump(exclude={"type", "id", "by", "v", "time"})
        if isinstance(event, QueueRemoved) and event.queue == name:
            return {"queue": name, "limit": {}}
    queue = history.state.queues.get(name)
    return settings_of(queue) if queue else {"queue": name, "limit": {}}


@app.command()
def remove(
    name: QueueArgument,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Remove a queue that has no jobs and no children."""
    send_event({"type": "queue.removed", "queue": name}, log, cluster, timeout)
