"""`demand`."""

from collections import Counter
from typing import Annotated, Any

import typer

from moorage.cli.amounts import show_amounts
from moorage.cli.asking import ask
from moorage.cli.options import DEFAULT_CLUSTER, AtOption, ClusterOption, JournalOption, JsonOption, LogOption
from moorage.cli.output import print_json, print_table, printable

_GANGS_SHOWN = 20
_NAMES_SHOWN = 3


def demand(
    node: Annotated[
        str | None,
        typer.Option(
            metavar="KIND", help="Instead of the present kinds, like cpu=96,gpu=8,flavor:a100,label:zone=a,taint:spot."
        ),
    ] = None,
    most: Annotated[
        int | None,
        typer.Option(metavar="N", help="The most nodes to add. Default: 1,000, or what the largest gang needs."),
    ] = None,
    at: AtOption = None,
    as_json: JsonOption = False,
    journal: JournalOption = None,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Say which gangs more nodes would let start, and how many nodes that takes.

    Each kind of node is tried alone, so the rows are alternatives.
    """
    answer = ask(log, cluster, journal, "demand", at=at, node=node, most=most)
    if as_json:
        print_json(answer)
        return
    if answer["kinds"]:
        _print_kinds(answer["kinds"], answer["more_kinds"])
    else:
        print("No node is present. Describe a kind with --node, like --node cpu=96,gpu=8.")
    print()
    _print_gangs(answer)


def _print_kinds(kinds: list[dict[str, Any]], more_kinds: bool) -> None:
    print_table(
        ["KIND", "PRESENT", "ADD", "GANGS", "STARTS"],
        (
            [row["kind"], row["present"], f"{row['add']}{'+' * row['more']}", len(row["starts"]), _some(row["starts"])]
            for row in kinds
        ),
    )
    for assumption in dict.fromkeys(_assumed(row) for row in kinds if row["add"]):
        if assumption:
            print(printable(assumption))
    if any(row["more"] for row in kinds):
        print("+: still more nodes would start more gangs; raise --most.")
    if more_kinds:
        print("Rarer kinds were not tried; give one with --node.")


def _assumed(kind: dict[str, Any]) -> str:
    shared = [f"all share one new {' and '.join(kind['domain'])}"] if kind["domain"] else []
    own = [f"each has its own {' and '.join(kind['own_labels'])}"] if kind["own_labels"] else []
    if not shared and not own:
        return ""
    return f"For gangs that require a topology, it is assumed of the new nodes that {', and '.join(shared + own)}."


def _print_gangs(answer: dict[str, Any]) -> None:
    gangs = answer["gangs"]
    if not gangs:
        print("No gang waits for more nodes.")
        return
    served = Counter(name for row in answer["kinds"] for name in row["starts"])
    number = f"{len(gangs):,} gang{'s wait' if len(gangs) > 1 else ' waits'}"
    total = show_amounts(answer["resources"])
    print(printable(f"{'At least ' * answer['more_gangs']}{number} for more nodes, with {total} in all."))
    print_table(
        ["JOB", "QUEUE", "USER", "TASKS", "RESOURCES", "KINDS"],
        (
            [
                *(gang[key] for key in ("job", "queue", "user")),
                sum(gang["counts"].values()),
                show_amounts(gang["resources"]),
                served[gang["job"]],
            ]
            for gang in gangs[:_GANGS_SHOWN]
        ),
    )
    if len(gangs) > _GANGS_SHOWN:
        print(f"... and {len(gangs) - _GANGS_SHOWN:,} more; --json lists them.")


def _some(names: list[str]) -> str:
    return ",".join([*names[:_NAMES_SHOWN], "..."] if len(names) > _NAMES_SHOWN else names)
