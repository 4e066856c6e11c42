"""`up`, `scheduler`, `gateway` and `executor`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from moorage.cli.gateway_options import (
    AllowHostOption,
    CertificateOption,
    HostOption,
    KeyOption,
    PortOption,
    RequireTokenOption,
    TokensOption,
    gateway_options,
)
from moorage.cli.metering import DEFAULT_METRICS_HOST, MetricsHostOption, MetricsPortOption
from moorage.cli.options import (
    DEFAULT_CLUSTER,
    ClusterOption,
    JournalOption,
    LogOption,
    StateDirOption,
    duration_option,
    is_none,
    parse_devices,
    parse_pairs,
    parse_resources,
)
from moorage_gateway.options import LOOPBACK

if TYPE_CHECKING:
    from moorage_executor.process.node import NodeOptions

_DEFAULT_LEASE = 30.0

NodeOption = Annotated[str | None, typer.Option("--node", metavar="NAME", help="Default: the machine's name.")]
ResourcesOption = Annotated[
    list[str] | None,
    typer.Option("--resources", metavar="NAME=AMOUNT,...", help="Replaces what is found, name by name: cpu=8,gpu=4."),
]
LabelOption = Annotated[list[str] | None, typer.Option("--label", metavar="KEY=VALUE", help="For jobs' selectors.")]
TaintOption = Annotated[
    list[str] | None, typer.Option("--taint", metavar="NAME", help="Only jobs that tolerate it run here.")
]
FlavorOption = Annotated[
    str | None,
    typer.Option("--flavor", metavar="NAME|auto", help="Its kind of hardware. auto names it after its model of GPU."),
]
BadDevicesOption = Annotated[
    list[str] | None,
    typer.Option(
        "--bad-devices",
        metavar="GPU,...|none",
        help="The indexes of GPUs not to give out. It replaces the marks of `moorage node mark-bad`.",
    ),
]
AddressOption = Annotated[
    str | None,
    typer.Option("--address", metavar="HOST", help="Where other nodes reach this one. Default: as the brokers do."),
]
LeaseOption = Annotated[float, duration_option("--lease", "The node counts as lost after this long in silence.")]
UserOption = Annotated[
    str | None, typer.Option("--user", metavar="NAME", help="Run tasks as this user. Only root may give another.")
]
AllowRootOption = Annotated[
    bool,
    typer.Option("--allow-root", envvar="MOORAGE_ALLOW_ROOT", help="On Kafka, let tasks run as root without --user."),
]
SecretsDirOption = Annotated[
    Path | None,
    typer.Option(
        "--secrets-dir",
        envvar="MOORAGE_SECRETS_DIR",
        metavar="FOLDER",
        help="Has a file for each secret that run.secrets may name. Every submitter can read them all.",
    ),
]
ServeOutputOption = Annotated[
    str | None,
    typer.Option(
        "--serve-output",
        envvar="MOORAGE_SERVE_OUTPUT",
        metavar="[HOST:]PORT",
        help="Serve the output of tasks to a gateway that has the same MOORAGE_OUTPUT_SECRET. Default host: loopback.",
    ),
]

executor = typer.Typer(help="Run an executor, which carries out the decisions for its nodes.", no_args_is_help=True)


def up(
    node: NodeOption = None,
    resources: ResourcesOption = None,
    label: LabelOption = None,
    taint: TaintOption = None,
    flavor: FlavorOption = None,
    bad_devices: BadDevicesOption = None,
    address: AddressOption = None,
    state_dir: StateDirOption = None,
    lease: LeaseOption = _DEFAULT_LEASE,
    user: UserOption = None,
    allow_root: AllowRootOption = False,
    secrets_dir: SecretsDirOption = None,
    serve_output: ServeOutputOption = None,
    port: PortOption = None,
    host: HostOption = LOOPBACK,
    tokens: TokensOption = None,
    require_token: RequireTokenOption = False,
    allow_host: AllowHostOption = None,
    certificate: CertificateOption = None,
    key: KeyOption = None,
    no_gateway: Annotated[bool, typer.Option("--no-gateway", help="Serve no dashboard and no HTTP API.")] = False,
    metrics_port: MetricsPortOption = None,
    metrics_host: MetricsHostOption = DEFAULT_METRICS_HOST,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Run a scheduler, an executor for this machine and a gateway with the dashboard, until Ctrl-C."""
    import asyncio

    from moorage.cli.serving import serve_all

    options = _node_options(
        node,
        resources,
        label,
        taint,
        flavor,
        bad_devices,
        address,
        state_dir,
        lease,
        user,
        allow_root,
        secrets_dir,
        serve_output,
    )
    served = None if no_gateway else gateway_options(port, host, tokens, require_token, allow_host, certificate, key)
    asyncio.run(serve_all(log, cluster, options, served, (metrics_host, metrics_port)))


def scheduler(
    metrics_port: MetricsPortOption = None,
    metrics_host: MetricsHostOption = DEFAULT_METRICS_HOST,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Run the scheduler, until Ctrl-C."""
    import asyncio

    from moorage.cli.serving import serve_scheduler

    asyncio.run(serve_scheduler(log, cluster, (metrics_host, metrics_port)))


def gateway(
    port: PortOption = None,
    host: HostOption = LOOPBACK,
    tokens: TokensOption = None,
    require_token: RequireTokenOption = False,
    allow_host: AllowHostOption = None,
    certificate: CertificateOption = None,
    key: KeyOption = None,
    journal: JournalOption = None,
    socket_of_up: Annotated[int | None, typer.Option("--socket-of-up", hidden=True)] = None,
    metrics_port: MetricsPortOption = None,
    metrics_host: MetricsHostOption = DEFAULT_METRICS_HOST,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Serve the HTTP API and the dashboard, until Ctrl-C.

    Every write needs a token from `moorage token create`. Off loopback, so does every read.
    """
    import asyncio
    from dataclasses import replace

    from moorage.cli.serving_http import serve_gateway

    options = gateway_options(port, host, tokens, require_token, allow_host, certificate, key)
    options = replace(options, metrics_host=metrics_host, metrics_port=metrics_port)
    asyncio.run(serve_gateway(log, cluster, journal, options, socket_of_up))


@executor.command()
def process(
    node: NodeOption = None,
    resources: ResourcesOption = None,
    label: LabelOption = None,
    taint: TaintOption = None,
    flavor: FlavorOption = None,
    bad_devices: BadDevicesOption = None,
    address: AddressOption = None,
    state_dir: StateDirOption = None,
    lease: LeaseOption = _DEFAULT_LEASE,
    user: UserOption = None,
    allow_root: AllowRootOption = False,
    secrets_dir: SecretsDirOption = None,
    serve_output: ServeOutputOption = None,
    metrics_port: MetricsPortOption = None,
    metrics_host: MetricsHostOption = DEFAULT_METRICS_HOST,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Run tasks as processes of this machine, until Ctrl-C.

    It runs whatever is submitted to the cluster, as --user or else as the user who started it.
    SIGQUIT ends it alone, and the next executor adopts its tasks.
    """
    import asyncio

    from moorage.cli.serving import serve_executor

    options = _node_options(
        node,
        resources,
        label,
        taint,
        flavor,
        bad_devices,
        address,
        state_dir,
        lease,
        user,
        allow_root,
        secrets_dir,
        serve_output,
    )
    asyncio.run(serve_executor(log, cluster, options, (metrics_host, metrics_port)))


@executor.command()
def kubernetes(
    kubeconfig: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: as kubectl does, or else the pod's own account.")
    ] = None,
    namespace: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Where it may touch pods. Tasks run in the first. Default: default."),
    ] = None,
    flavor_label: Annotated[
        str, typer.Option(metavar="LABEL", help="The label of nodes that gives their flavor.")
    ] = "moorage/flavor",
    keep_finished: Annotated[
        float, duration_option("--keep-finished", "How long the pod of a task that has ended is kept, for its log.")
    ] = 3600,
    patience: Annotated[
        float, duration_option("--patience", "How long the kubelet may fail to get an image or a Secret.")
    ] = 120,
    serve_output: ServeOutputOption = None,
    address: Annotated[
        str | None, typer.Option(metavar="HOST", help="By which a gateway reaches that. Default: the host's name.")
    ] = None,
    metrics_port: MetricsPortOption = None,
    metrics_host: MetricsHostOption = DEFAULT_METRICS_HOST,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Mirror the nodes of a Kubernetes cluster, and run tasks there as pods, until Ctrl-C.

    It also schedules the pods that have `schedulerName: moorage`. When it ends, all pods run on.
    """
    import asyncio

    from moorage.cli.serving_pods import serve_pods
    from moorage_executor.kubernetes.options import Options

    namespaces = [name.strip() for value in namespace or ["default"] for name in value.split(",")]
    options = Options(kubeconfig, list(dict.fromkeys(namespaces)), flavor_label, keep_finished, patience)
    asyncio.run(serve_pods(log, cluster, options, (metrics_host, metrics_port), (serve_output, address)))


def _node_options(
    node: str | None,
    resources: list[str] | None,
    labels: list[str] | None,
    taints: list[str] | None,
    flavor: str | None,
    bad_devices: list[str] | None,
    address: str | None,
    state_dir: Path | None,
    lease: float,
    user: str | None,
    allow_root: bool,
    secrets_dir: Path | None,
    serve_output: str | None,
) -> "NodeOptions":
    from moorage_executor.process.node import NodeOptions

    return NodeOptions(
        name=node,
        resources=parse_resources(resources, "--resources"),
        labels=parse_pairs(labels, "--label"),
        taints=taints or (),
        flavor=flavor,
        bad_devices=_marks(bad_devices),
        address=address,
        state_dir=state_dir,
        lease=lease,
        user=user,
        allow_root=allow_root,
        secrets_dir=secrets_dir,
        serve_output=serve_output,
    )


def _marks(values: list[str] | None) -> list[int] | None:
    if values is None:
        return None
    return [] if is_none(values) else parse_devices(values, "--bad-devices")
