"""One run from start to verdict."""

import asyncio
import json
import signal
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from moorage import AsyncClient, Security

from . import audit
from .brokers import LocalKafka
from .faults import Faults, Stuck, sequence
from .load import Load
from .services import Services

_CLUSTER = "chaos"
_EXIT_SECONDS = 15


@dataclass(frozen=True)
class Plan:
    log: str  # sqlite or kafka
    seed: int
    faults: int
    kinds: list[str]
    rate: float


async def run(plan: Plan, folder: Path) -> dict[str, Any]:
    work = folder / "work"
    work.mkdir()
    async with AsyncExitStack() as stack:
        kafka = LocalKafka(folder / "kafka") if plan.log == "kafka" else None
        if kafka:
            stack.push_async_callback(kafka.close)
            await kafka.start()
        address = kafka.address if kafka else str(work / "log.sqlite")
        client = await stack.enter_async_context(AsyncClient(address, _CLUSTER, security=Security()))
        load, services = Load(client, plan.seed, plan.rate, work), Services(address, _CLUSTER, work)
        stack.callback(_end, load, services, signal.SIGKILL)
        services.start()
        faults = Faults(plan.seed, services, load, kafka)
        seconds: dict[str, list[float]] = defaultdict(list)
        findings = await _torment(plan, faults, load, seconds)
        findings += faults.deaths + await asyncio.to_thread(_end, load, services, signal.SIGTERM)

        decisions = [decision.model_dump() async for decision in client.decisions()]
        ran = [int(task) for task in load.ran.read_text().split()] if load.ran.exists() else []
        findings += audit.check_answers(decisions, load.acknowledged)
        findings += audit.check_seq(decisions)
        findings += audit.check_tasks(decisions, ran)
        findings += audit.check_jobs(decisions, load.exit_codes)
        findings += audit.check_output(service.output for service in services.all)
        findings += await asyncio.to_thread(_verify, services, len(decisions))
        findings += await asyncio.to_thread(_leftovers, work)
    return {
        "log": plan.log,
        "seed": plan.seed,
        "faults": sum(map(len, seconds.values())),
        "seconds": round(sum(map(sum, seconds.values())), 1),
        "kinds": {
            kind: {"faults": len(took), "median": round(statistics.median(took), 2), "longest": round(max(took), 2)}
            for kind, took in sorted(seconds.items())
        },
        "events": len(load.acknowledged),
        "decisions": len(decisions),
        "tasks": len(ran),
        "jobs_on_lost_nodes": sum(
            decision["reason"] == "node_lost" for decision in decisions if decision["type"] == "stop"
        ),
        "findings": findings,
    }


async def _torment(plan: Plan, faults: Faults, load: Load, seconds: dict[str, list[float]]) -> list[str]:
    findings = []
    try:
        async with asyncio.TaskGroup() as group:
            await faults.settle()
            watching = group.create_task(load.watch())
            long_jobs = await load.start_long_jobs()
            await faults.until(lambda: load.running.issuperset(long_jobs), "the long jobs to run")
            flowing = group.create_task(load.flow())
            for number, kind in enumerate(islice(sequence(plan.seed, plan.kinds), plan.faults), 1):
                seconds[kind].append(await faults.strike(kind))
                print(
                    f"{time.strftime('%X', time.gmtime())} {number} {kind} {seconds[kind][-1]:.1f} s", file=sys.stderr
                )
            load.stopping = True
            await faults.settle()
            await faults.until(flowing.done, "the last events to be stored")
            load.end_long_jobs()
            await faults.until(lambda: load.finished >= load.exit_codes.keys(), "all jobs to finish")
            await faults.until(lambda: load.answered >= load.acknowledged, "all events to be answered")
            watching.cancel()
    except* Stuck as stuck:
        findings = [str(error) for error in stuck.exceptions]
    return findings


def _end(load: Load, services: Services, number: signal.Signals) -> list[str]:
    """Executors first, since they take leave of a scheduler."""
    load.end_long_jobs()
    findings = []
    for group in services.executors.values(), services.schedulers:
        with ThreadPoolExecutor(len(group) or 1) as threads:
            statuses = list(threads.map(lambda service: service.end(number), group))
        # One that is still loading has no handler yet.
        ended = zip(group, statuses, strict=True)
        findings += [f"{each.name} ended with {status}" for each, status in ended if status not in (0, -number)]
    return findings


def _verify(services: Services, decisions: int) -> list[str]:
    command = [sys.executable, "-m", "moorage", "replay", "verify", "--json"]
    done = subprocess.run(command, env=services.environment, capture_output=True, text=True)
    if done.returncode:
        return [f"replay verify failed: {done.stdout}{done.stderr}"]
    journaled = json.loads(done.stdout)["decisions"]
    return [] if journaled == decisions else [f"the journal has {journaled} decisions, and their topic {decisions}"]


def _leftovers(folder: Path) -> list[str]:
    deadline = time.monotonic() + _EXIT_SECONDS
    while (left := audit.processes_left(folder)) and time.monotonic() < deadline:
        time.sleep(0.1)
    return [f"a process is left over: {process}" for process in left]
