"""Running services until a signal ends them."""

import asyncio
import shlex
import signal

from moorage.cli.options import DEFAULT_CLUSTER
from moorage.cli.output import printable
from moorage.cli.service_logs import set_up_logging
from moorage_executor.process.node import NodeOptions, process_executor
from moorage_executor.service import Executor
from moorage_log.address import default_path, open_log
from moorage_log.interface import Log


class Signals:
    """The first asks for an orderly end, and the second for a quick one."""

    def __init__(self) -> None:
        self.stop = asyncio.Event()
        self.hurry = asyncio.Event()
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGINT, self._count)
        loop.add_signal_handler(signal.SIGTERM, self._count)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
            loop.add_signal_handler(signal.SIGHUP, self.stop.set)

    def _count(self) -> None:
        (self.hurry if self.stop.is_set() else self.stop).set()


async def serve_scheduler(address: str | None, cluster: str) -> None:
    signals = _begin()
    from moorage_scheduler.service import run_scheduler

    log = open_log(address, cluster)
    try:
        await run_scheduler(log, signals.stop, None)
    finally:
        await log.close()


async def serve_executor(address: str | None, cluster: str, options: NodeOptions) -> None:
    signals = _begin()
    log = open_log(address, cluster)
    try:
        await _executor(log, options).run(signals.stop, signals.hurry)
    finally:
        await log.close()


async def serve_both(address: str | None, cluster: str, options: NodeOptions) -> None:
    signals = _begin()
    log, schedulers_log = open_log(address, cluster), open_log(address, cluster)
    try:
        executor = _executor(log, options)
        # A second `moorage up` is refused here, before its scheduler can disturb the election.
        await executor.claim()
        await _run_together(executor, schedulers_log, signals)
    finally:
        await log.close()
        await schedulers_log.close()


async def _run_together(executor: Executor, log: Log, signals: Signals) -> None:
    from moorage_scheduler.service import run_scheduler

    executor_has_left = asyncio.Event()
    scheduling = asyncio.create_task(run_scheduler(log, executor_has_left, None))
    scheduling.add_done_callback(lambda _: executor.detach())  # A scheduler's failure is no reason to stop tasks.
    greeting = asyncio.create_task(_greet(executor, log))
    try:
        await executor.run(signals.stop, signals.hurry)
    finally:
        greeting.cancel()
        executor_has_left.set()
        await scheduling


async def _greet(executor: Executor, log: Log) -> None:
    await executor.ready.wait()
    options = [] if log.address == str(default_path()) else ["--log", log.address]
    options += [] if log.cluster == DEFAULT_CLUSTER else ["--cluster", log.cluster]
    command = printable(shlex.join(["moorage", "submit", *options, "--wait", "--", "echo", "hello"]))
    print(f"Moorage is up, until Ctrl-C. Submit a job from another terminal:\n\n    {command}\n", flush=True)


def _executor(log: Log, options: NodeOptions) -> Executor:
    executor = process_executor(log, options)
    asyncio.get_running_loop().add_signal_handler(signal.SIGQUIT, executor.detach)
    return executor


def _begin() -> Signals:
    set_up_logging()
    return Signals()
