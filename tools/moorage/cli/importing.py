"""`import`."""

import sys
from typing import Annotated

import typer

from moorage.cli.output import note


def import_files(
    files: Annotated[list[str], typer.Argument(metavar="FILE", help="YAML or JSON. A dash is standard input.")],
    partition: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which of YuniKorn's partitions. Default: default, or the first.")
    ] = None,
) -> None:
    """Print Kueue, Volcano or YuniKorn files as events, for `moorage publish -`.

    Give all files together, since they refer to each other. What has no equivalent is named on standard error.
    """
    from moorage_simulator.foreign import imported, read_foreign
    from moorage_simulator.text import read_lines

    events, notes = imported([read_foreign(file, read_lines(file)) for file in files], partition)
    for text in notes:
        note(text)
    sys.stdout.buffer.write(b"".join(event.record + b"\n" for event in events))
