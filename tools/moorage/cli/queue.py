"""`queue set` and `queue remove`."""

from typing import Annotated, Any, NamedTuple

import typer

from moorage.cli.asking import ask_log
from moorage.cli.errors import Failure, Status
from moorage.cli.options import (
    DEFAULT_CLUSTER,
    DEFAULT_TIMEOUT,
    ClusterOption,
    LogOption,
    TimeoutOption,
    parse_pairs,
    parse_resources,
)
from moorage.cli.reading import with_log
from moorage.cli.sending import send_event

app = typer.Typer(help="Add, change or remove a queue.", no_args_is_help=True, rich_markup_mode=None)

QueueArgument = Annotated[str, typer.Argument(metavar="NAME", help="The queue's name.")]

_NONE = ("", "none")


def _amounts_option(help: str) -> Any:
    return typer.Option(metavar="NAME=AMOUNT,...", help=help)


@app.command("set")
def set_queue(
    name: QueueArgument,
    quota: Annotated[list[str] | None, _amounts_option("What it is owed. It may borrow more.")] = None,
    limit: Annotated[list[str] | None, _amounts_option("What its usage never goes above.")] = None,
    keep: Annotated[list[str] | None, _amounts_option("The part of the quota that is never lent.")] = None,
    user_limit: Annotated[list[str] | None, _amounts_option("A limit on each user's usage in it.")] = None,
    parent: Annotated[str | None, typer.Option(metavar="QUEUE", help="The queue above it; '' for none.")] = None,
    weight: Annotated[float | None, typer.Option(help="Its part of the room, against its siblings.")] = None,
    order: Annotated[str | None, typer.Option(metavar="backfill|fifo|greedy", help="Who may overtake.")] = None,
    backfill_order: Annotated[
        str | None, typer.Option(metavar="queue|shortest", help="Who may overtake first: shortest is by time limit.")
    ] = None,
    preempt: Annotated[
        str | None, typer.Option(metavar="lower_priority|never", help="Which of its jobs its other jobs may evict.")
    ] = None,
    reclaim: Annotated[
        str | None, typer.Option(metavar="any|lower_priority|never", help="Which borrowers its jobs may evict.")
    ] = None,
    min_runtime: Annotated[
        str | None, typer.Option(metavar="DURATION", help="How long its jobs are safe from eviction; 0 for not at all.")
    ] = None,
    allow_required_node: Annotated[
        bool | None, typer.Option(help="Whether its jobs may require a node, with which they outrank all others.")
    ] = None,
    users: Annotated[
        list[str] | None, typer.Option(metavar="NAME,...", help="Whose jobs it takes; 'any' for all, '' for nobody.")
    ] = None,
    max_priority: Annotated[
        str | None, typer.Option(metavar="N|none", help="The highest that its jobs may have.")
    ] = None,
    default_time_limit: Annotated[
        str | None, typer.Option(metavar="DURATION|none", help="Of its jobs that name none.")
    ] = None,
    max_time_limit: Annotated[
        str | None, typer.Option(metavar="DURATION|none", help="The longest that its jobs may have.")
    ] = None,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Add a queue, or change the settings given and keep the others.

    Amounts change name by name: --quota gpu=none clears one, and --quota none all.
    A name like gpu@a100 counts only what runs on nodes of that flavor.
    """
    amounts = {"quota": quota, "limit": limit, "keep": keep, "user_limit": user_limit}
    changes = {field: _parse_change(values, f"--{field.replace('_', '-')}") for field, values in amounts.items()}
    terms = _terms(users, max_priority, default_time_limit, max_time_limit)
    given = {
        "parent": parent,
        "weight": weight,
        "order": order,
        "backfill_order": backfill_order,
        "preempt": preempt,
        "reclaim": reclaim,
        "min_runtime": min_runtime,
        "allow_required_node": allow_required_node,
    }
    # The event replaces every setting.
    event = with_log(log, cluster, lambda source: ask_log(source, "queue-settings", queue=name))
    event |= {field: change.applied_to(event.get(field, {})) for field, change in changes.items()}
    event |= {field: value for field, value in given.items() if value is not None} | terms
    send_event({"type": "queue.set", **event, "parent": event.get("parent") or None}, log, cluster, timeout)


def _terms(
    users: list[str] | None, max_priority: str | None, default_time_limit: str | None, max_time_limit: str | None
) -> dict[str, Any]:
    """Those that were given. None clears one."""
    given = {"max_priority": max_priority, "default_time_limit": default_time_limit, "max_time_limit": max_time_limit}
    terms: dict[str, Any] = {
        field: None if text.strip().lower() in _NONE else text for field, text in given.items() if text is not None
    }
    if text := terms.get("max_priority"):
        try:
            terms["max_priority"] = int(text)
        except ValueError:
            raise Failure(f'--max-priority: "{text}" is not a whole number', Status.USAGE) from None
    if users is not None:
        names = [name.strip() for value in users for name in value.split(",") if name.strip()]
        terms["users"] = None if names == ["any"] else list(dict.fromkeys(names))
    return terms


class _Change(NamedTuple):
    """Of one setting's amounts."""

    clears_all: bool
    cleared: list[str]
    amounts: dict[str, int | float]

    def applied_to(self, present: dict[str, int | float]) -> dict[str, int | float]:
        kept = {} if self.clears_all else {name: value for name, value in present.items() if name not in self.cleared}
        return kept | self.amounts


def _parse_change(values: list[str] | None, option: str) -> _Change:
    named = [value for value in values or () if value.strip().lower() != "none"]
    pairs = parse_pairs(named, option)
    cleared = [name for name, amount in pairs.items() if amount.lower() in _NONE]
    amounts = parse_resources([f"{name}={amount}" for name, amount in pairs.items() if name not in cleared], option)
    return _Change(len(named) < len(values or ()), cleared, amounts)


@app.command()
def remove(
    name: QueueArgument,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Remove a queue that has no jobs and no children."""
    send_event({"type": "queue.removed", "queue": name}, log, cluster, timeout)
