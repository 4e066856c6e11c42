"""How long a cluster with many live jobs goes unanswered when its leader is stopped, killed or frozen.

usage: python tools/bench/take_over.py [--log kafka://host:port] [--jobs N] [--rounds N]

Two schedulers run as real processes. The time runs from the signal until the standby has answered a submission. At the
end the journal must verify, and no job may have finished.
"""

import argparse
import asyncio
import json
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

import psutil

from moorage_log.address import open_log
from moorage_log.interface import Log, Outgoing, Reader
from moorage_scheduler.feed import SESSION_SECONDS
from moorage_schemas.topics import Topic, topic_of

QUEUES = 20
JOBS_PER_NODE = 100
TARGETS = {signal.SIGTERM: 2.0, signal.SIGKILL: SESSION_SECONDS + 2, signal.SIGSTOP: SESSION_SECONDS + 2}
PATIENCE = 600

Event = dict[str, Any]


def command(log: Log, *arguments: str) -> list[str]:
    return [sys.executable, "-m", "moorage", *arguments, "--log", log.address, "--cluster", log.cluster]


class Scheduler:
    def __init__(self, log: Log, folder: Path) -> None:
        self._output = folder / f"{uuid.uuid4().hex}.log"
        with self._output.open("wb") as file:
            self.process = subprocess.Popen(command(log, "scheduler"), stderr=file)

    async def says(self, event: str) -> None:
        async with asyncio.timeout(PATIENCE):
            while f'"event": "{event}"' not in self._output.read_text():
                if self.process.poll() is not None:
                    raise SystemExit(self._output.read_text())
                await asyncio.sleep(0.01)

    def end(self) -> None:
        self.process.kill()
        self.process.wait()


def submissions() -> Iterator[Event]:
    """Of 40 shapes."""
    rng = random.Random(1)
    for number in count():
        gpus = rng.choice([1, 2, 4, 8])
        resources = {
            "gpu": gpus,
            "cpu": gpus * rng.choice([1, 2, 3, 4, 8]),
            "memory": f"{gpus * rng.choice([8, 32])}Gi",
        }
        yield {
            "type": "job.submitted",
            "job": f"j{number}",
            "queue": f"q{rng.randrange(QUEUES)}",
            "resources": resources,
            "time_limit": rng.randrange(3600, 86_400),
        }


async def ask(log: Log, decisions: Reader, events: list[Event]) -> None:
    """Send events of one topic, and wait until the last is accepted."""
    events[-1]["id"] = last = uuid.uuid4().hex
    await log.append([Outgoing(topic_of(event["type"]), None, json.dumps(event).encode()) for event in events])
    async with asyncio.timeout(PATIENCE):
        while True:
            for record in await decisions.read(1):
                decision = json.loads(record.value)
                if decision["type"] in ("reject", "finish"):
                    raise SystemExit(f"unexpected decision: {decision}")
                if decision.get("id") == last:
                    return


async def fill(log: Log, decisions: Reader, jobs: Iterator[Event], number: int) -> None:
    size = {"cpu": 64, "memory": "512Gi", "gpu": 8}
    nodes = [{"type": "node.set", "node": f"n{n}", "resources": size} for n in range(number // JOBS_PER_NODE + 1)]
    await ask(log, decisions, [{"type": "queue.set", "queue": f"q{n}"} for n in range(QUEUES)])
    await ask(log, decisions, [{"type": "policy.set", "start_timeout": "1d"}])  # There is no executor.
    await ask(log, decisions, nodes)
    for done in range(0, number, 10_000):
        await ask(log, decisions, list(islice(jobs, min(10_000, number - done))))


async def measure(log: Log, folder: Path, number: int, rounds: int) -> bool:
    jobs, met = submissions(), True
    schedulers = [Scheduler(log, folder)]
    try:
        await schedulers[0].says("leading")
        decisions = await log.reader(Topic.DECISIONS, 0)
        await fill(log, decisions, jobs, number)
        starts = []
        for sent, target in TARGETS.items():
            times = []
            for _ in range(rounds):
                leader, began = schedulers[-1], time.monotonic()
                schedulers.append(standby := Scheduler(log, folder))
                await standby.says("standing by")
                starts.append(time.monotonic() - began)
                await ask(log, decisions, list(islice(jobs, 100)))  # so that the standby has steps to follow
                began = time.monotonic()
                leader.process.send_signal(sent)
                await standby.says("leading")
                await ask(log, decisions, [next(jobs)])
                times.append(time.monotonic() - began)
                leader.end()
            met = met and max(times) < target
            print(f"{sent.name:24}{spread(times)}   target: under {target:g} s", flush=True)
        print(f"{'a start, to standing by':24}{spread(starts)}")
        print(f"the leader's memory: {psutil.Process(schedulers[-1].process.pid).memory_info().rss / 2**20:.0f} MiB")
        await decisions.close()
    finally:
        for scheduler in schedulers:
            scheduler.end()
        await log.close()
    return met


def spread(times: list[float]) -> str:
    return f"{statistics.median(times):6.2f} s ({min(times):.2f} to {max(times):.2f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--log", help="default: a temporary SQLite file. On Kafka, a cluster's topics are left behind")
    parser.add_argument("--jobs", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        log = open_log(options.log or f"{folder}/log.sqlite", f"take-over-{uuid.uuid4().hex[:8]}")
        met = asyncio.run(measure(log, Path(folder), options.jobs, options.rounds))
        subprocess.run(command(log, "replay", "verify"), check=True)
    sys.exit(0 if met else "a target was missed")


if __name__ == "__main__":
    main()
