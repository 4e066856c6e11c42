"""The list of commands."""

import os
from typing import Annotated

import typer

from moorage.cli.options import ClusterOption, LogOption

app = typer.Typer(
    name="moorage",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # Loading Rich would take longer than all the rest of --help.
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"moorage {version('moorage')}")
        raise typer.Exit


@app.callback()
def moorage(
    log: LogOption = None,
    cluster: ClusterOption = "moorage",
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """An event-sourced scheduler for shared GPU and batch clusters."""
    # Options that stand before the command reach it as its defaults.
    if log is not None:
        os.environ["MOORAGE_LOG"] = log
    os.environ["MOORAGE_CLUSTER"] = cluster
