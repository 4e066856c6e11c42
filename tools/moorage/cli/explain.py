"""`explain`."""

import shutil
import sys
import textwrap
from typing import Annotated, Any

import typer

from moorage.cli.asking import ask
from moorage.cli.options import (
    DEFAULT_CLUSTER,
    AtOption,
    ClusterOption,
    JobArgument,
    JournalOption,
    JsonOption,
    LogOption,
)
from moorage.cli.output import print_json, printable, uses_colour

_WIDEST = 120


def explain(
    job: JobArgument,
    uid: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="An earlier job of this name. Default: the last.")
    ] = None,
    at: AtOption = None,
    as_json: JsonOption = False,
    journal: JournalOption = None,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Say why a job waits, and what has happened to it."""
    answer = ask(log, cluster, journal, "explain", job=job, uid=uid, at=at)
    if as_json:
        print_json(answer)
        return
    headline, *sentences = answer["summary"]
    _print("", headline + (f" [{answer['reason']}]" if answer["state"] == "waiting" else ""), bold=True)
    for sentence in sentences:
        _print("  - ", sentence)
    print()
    _print("", f"History of uid {answer['uid']}, up to {_clock(answer['time'])} UTC (step {answer['step']})", bold=True)
    _print_history(answer["history"], answer["history_omitted"])


def _print_history(history: list[dict[str, Any]], omitted: int) -> None:
    width = len(str(history[-1]["step"]))
    for entry in history:
        _print(f"  {_clock(entry['time'])}  step {entry['step']:<{width}}  ", entry["text"])
    if omitted:
        _print("  ", f"{omitted:,} entries after the first few are left out. `moorage decisions --job` has them all.")


def _print(lead: str, text: str, bold: bool = False) -> None:
    """Only a terminal gets wrapped lines, so that grep finds whole sentences."""
    line = lead + printable(text)
    if sys.stdout.isatty():
        width = max(min(shutil.get_terminal_size().columns, _WIDEST), len(lead) + 30)
        line = textwrap.fill(line, width, subsequent_indent=" " * len(lead), break_on_hyphens=False)
    print(f"\x1b[1m{line}\x1b[0m" if bold and uses_colour() else line)


def _clock(seconds: float) -> str:
    from datetime import UTC, datetime

    try:
        return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M:%S")
    except (ValueError, OverflowError, OSError):  # past the year 9999, in a simulation
        return f"{seconds} s"
