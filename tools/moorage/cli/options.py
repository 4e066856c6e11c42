"""The options that several commands take, and the parsers of their values."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from moorage.cli.errors import Failure, Status

DEFAULT_CLUSTER = "moorage"
DEFAULT_TIMEOUT = 10.0


def _seconds(text: str) -> float:
    from moorage_schemas.values import parse_duration

    try:
        milliseconds = parse_duration(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None
    if not milliseconds:
        raise typer.BadParameter("it must be longer than 0")
    return milliseconds / 1000


def duration_option(name: str, help: str) -> typer.models.OptionInfo:
    """An option whose value is written like 90, 90s or 1h30m, and arrives in seconds."""
    option: typer.models.OptionInfo = typer.Option(name, parser=_seconds, metavar="DURATION", help=help)
    return option


def _moment(text: str) -> str:
    from moorage_journal.moments import BadMoment, parse_moment

    try:
        parse_moment(text)
    except BadMoment as error:
        raise typer.BadParameter(str(error)) from None
    return text


def moment_option(name: str, help: str) -> typer.models.OptionInfo:
    """An option whose value is a time, -2h or step:N. It arrives as text, for `parse_moment`."""
    option: typer.models.OptionInfo = typer.Option(name, parser=_moment, metavar="MOMENT", help=help)
    return option


AtOption = Annotated[str | None, moment_option("--at", "Show the cluster as it was then: a time, -2h or step:N.")]
LogOption = Annotated[
    str | None,
    typer.Option(
        "--log",
        envvar="MOORAGE_LOG",
        metavar="ADDRESS",
        help="kafka://HOST:PORT, a gateway's URL, or a SQLite file. Default: a file in your state folder.",
    ),
]
ClusterOption = Annotated[
    str, typer.Option("--cluster", envvar="MOORAGE_CLUSTER", metavar="NAME", help="The cluster within the log.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
TimeoutOption = Annotated[float, duration_option("--timeout", "How long to wait for the scheduler's answer.")]
JournalOption = Annotated[
    Path | None, typer.Option("--journal", metavar="PATH", help="Read an exported journal instead of the log.")
]
StateDirOption = Annotated[
    Path | None,
    typer.Option(
        "--state-dir",
        envvar="MOORAGE_STATE_DIR",
        metavar="FOLDER",
        help="Where the executor keeps its state and the output of tasks. Default: in your state folder.",
    ),
]
JobArgument = Annotated[str, typer.Argument(metavar="JOB", help="The job's name.")]


def parse_pair(text: str, option: str) -> tuple[str, str]:
    """`NAME=VALUE`, where the value may hold anything."""
    name, equals, value = text.partition("=")
    if not equals or not name.strip():
        raise Failure(f'{option}: "{text}" is not NAME=VALUE', Status.USAGE)
    return name.strip(), value


def parse_pairs(values: Iterable[str] | None, option: str) -> dict[str, str]:
    """The values of a repeatable option, each like `rack=7` or `rack=7,zone=a`."""
    pairs = (parse_pair(text, option) for value in values or () for text in value.split(",") if text.strip())
    return {name: value.strip() for name, value in pairs}


def parse_list(values: Iterable[str] | None, option: str) -> list[str]:
    """The values of a repeatable option, each like `a100` or `a100,h100`, in their order."""
    words = [word.strip() for value in values or () for word in value.split(",")]
    if "" in words:
        raise Failure(f"{option}: a value is empty", Status.USAGE)
    return words


def parse_devices(values: Iterable[str] | None, option: str) -> list[int]:
    """The indexes of GPUs, each value like `3` or `0,3`."""
    words = parse_list(values, option)
    if bad := [word for word in words if not re.fullmatch("[0-9]{1,9}", word)]:
        raise Failure(f'{option}: "{bad[0]}" is not the index of a GPU, like 0 or 3', Status.USAGE)
    return sorted(set(map(int, words)))


def is_none(values: list[str]) -> bool:
    """Whether a repeatable option was given only to clear its setting."""
    return [value.strip().lower() for value in values] in ([""], ["none"])


def parse_resources(values: Iterable[str] | None, option: str) -> dict[str, int | float]:
    """The values of a repeatable option, each like `gpu=4` or `cpu=8,memory=16Gi`."""
    from moorage_schemas.limits import QUEUE_QUANTITY
    from moorage_schemas.values import parse_quantity, written

    resources = {}
    for name, quantity in parse_pairs(values, option).items():
        try:
            resources[name] = written(parse_quantity(quantity, QUEUE_QUANTITY))
        except ValueError as error:
            raise Failure(f"{option}: {name}: {error}", Status.USAGE) from None
    return resources
