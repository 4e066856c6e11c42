"""Running services until a signal ends them."""

import asyncio
import os
import secrets
import shlex
import signal
from dataclasses import replace

from moorage.cli.options import DEFAULT_CLUSTER
from moorage.cli.output import printable
from moorage.cli.serving_http import gateway_beside
from moorage.cli.signals import Signals, begin_service
from moorage_executor.output.messages import SECRET_VARIABLE, output_secret
from moorage_executor.process.node import NodeOptions, process_executor
from moorage_executor.service import Executor
from moorage_gateway.options import GatewayOptions
from moorage_log.address import default_path, open_log, refuse_gateway
from moorage_log.interface import Log
from moorage_metrics import executor as executor_metrics
from moorage_metrics import scheduler as scheduler_metrics
from moorage_metrics.server import metrics_served

MetricsAt = tuple[str, int | None]


async def serve_scheduler(address: str | None, cluster: str, metrics: MetricsAt) -> None:
    refuse_gateway(address, "scheduler")
    signals = begin_service()
    from moorage_scheduler.service import run_scheduler

    log = open_log(address, cluster)
    try:
        with metrics_served(*metrics, scheduler_metrics.REGISTRY):
            await run_scheduler(log, signals.stop, None)
    finally:
        await log.close()


async def serve_executor(address: str | None, cluster: str, options: NodeOptions, metrics: MetricsAt) -> None:
    refuse_gateway(address, "executor")
    signals = begin_service()
    log = open_log(address, cluster)
    try:
        with metrics_served(*metrics, executor_metrics.REGISTRY):
            await _executor(log, options).run(signals.stop, signals.hurry)
    finally:
        await log.close()


async def serve_all(
    address: str | None, cluster: str, options: NodeOptions, gateway: GatewayOptions | None, metrics: MetricsAt
) -> None:
    refuse_gateway(address, "up")
    signals = begin_service()
    if gateway:
        options = _serving_output(options)
    log, schedulers_log = open_log(address, cluster), open_log(address, cluster)
    try:
        executor = _executor(log, options)
        # A second `moorage up` is refused here, before its scheduler can disturb the election.
        await executor.claim()
        with metrics_served(*metrics, scheduler_metrics.REGISTRY, executor_metrics.REGISTRY):
            async with gateway_beside(log, gateway) as dashboard:
                await _run_together(executor, schedulers_log, signals, dashboard)
    finally:
        await log.close()
        await schedulers_log.close()


async def _run_together(executor: Executor, log: Log, signals: Signals, dashboard: str | None) -> None:
    from moorage_scheduler.service import run_scheduler

    executor_has_left = asyncio.Event()
    scheduling = asyncio.create_task(run_scheduler(log, executor_has_left, None))
    scheduling.add_done_callback(lambda _: executor.detach())  # A scheduler's failure is no reason to stop tasks.
    greeting = asyncio.create_task(_greet(executor, log, dashboard))
    try:
        await executor.run(signals.stop, signals.hurry)
    finally:
        greeting.cancel()
        executor_has_left.set()
        await scheduling


async def _greet(executor: Executor, log: Log, dashboard: str | None) -> None:
    await executor.ready.wait()
    options = [] if log.address == str(default_path()) else ["--log", log.address]
    options += [] if log.cluster == DEFAULT_CLUSTER else ["--cluster", log.cluster]
    command = printable(shlex.join(["moorage", "submit", *options, "--wait", "--", "echo", "hello"]))
    greeting = f"Moorage is up, until Ctrl-C. Submit a job from another terminal:\n\n    {command}\n"
    if dashboard:
        greeting += f"\nThe dashboard, with an admin's token that is for you alone:\n\n    {dashboard}\n"
    print(greeting, flush=True)


def _serving_output(options: NodeOptions) -> NodeOptions:
    """To the gateway of `up`, which inherits the secret. Tasks inherit no such variable."""
    if options.serve_output is None and output_secret() is None:
        os.environ[SECRET_VARIABLE] = secrets.token_hex(32)
    return replace(options, serve_output=options.serve_output or "0")


def _executor(log: Log, options: NodeOptions) -> Executor:
    executor = process_executor(log, options)
    asyncio.get_running_loop().add_signal_handler(signal.SIGQUIT, executor.detach)
    return executor
