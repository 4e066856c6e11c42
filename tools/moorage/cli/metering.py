"""The options of a service's metrics port."""

from typing import Annotated

import typer

DEFAULT_METRICS_HOST = "127.0.0.1"

MetricsPortOption = Annotated[
    int | None,
    typer.Option(
        "--metrics-port", min=0, max=65_535, metavar="N", help="Serve Prometheus metrics here. 0 picks a free port."
    ),
]
MetricsHostOption = Annotated[
    str, typer.Option("--metrics-host", metavar="HOST", help="The address of that port, which asks for no token.")
]
