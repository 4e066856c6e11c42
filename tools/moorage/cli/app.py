"""The list of commands."""

import os
from typing import Annotated

import typer

from moorage.cli import (
    control,
    decisions,
    demand,
    explain,
    importing,
    listings,
    logs,
    node,
    policy,
    publish,
    queue,
    replay,
    resize,
    services,
    simulate,
    submit,
    token,
)
from moorage.cli.options import DEFAULT_CLUSTER, ClusterOption, LogOption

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
    cluster: ClusterOption = DEFAULT_CLUSTER,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """An event-sourced scheduler for shared GPU and batch clusters."""
    # Options that stand before the command reach it as its defaults.
    if log is not None:
        os.environ["MOORAGE_LOG"] = log
    os.environ["MOORAGE_CLUSTER"] = cluster


app.command()(services.up)
app.command()(services.scheduler)
app.command()(services.gateway)
app.add_typer(services.executor, name="executor")

# What follows the command's first word is the command's, even without `--`.
app.command(context_settings={"allow_interspersed_args": False})(submit.submit)
app.command()(publish.publish)
app.command("import")(importing.import_files)
app.command()(control.cancel)
app.command()(control.hold)
app.command()(control.release)
app.command()(resize.resize)
app.command()(control.wait)
app.command()(logs.logs)
app.command()(explain.explain)
app.command()(listings.jobs)
app.command()(listings.nodes)
app.command()(listings.queues)
app.command()(demand.demand)
app.command()(decisions.decisions)
app.command()(simulate.simulate)

app.add_typer(queue.app, name="queue")
app.add_typer(node.app, name="node")
app.add_typer(policy.app, name="policy")
app.add_typer(token.app, name="token")
app.add_typer(replay.app, name="replay")
