"""What a snapshot costs a cluster with many live jobs, and what it saves a restart.

usage: python -m tools.bench.snapshots [--log kafka://host:port] [--jobs N] [--ids N] [--rounds N]

The scheduler runs as a real process. Submissions are sent one at a time, and the time to each answer is counted apart
while a snapshot is under way, from its step until its last part is stored.
"""

import argparse
import asyncio
import json
import os
import statistics
import tempfile
import time
import uuid
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from moorage_journal.history import History
from moorage_journal.sources import catch_up, history_of
from moorage_log.address import open_log
from moorage_log.interface import Log, Reader
from moorage_scheduler.forking import Fork
from moorage_schemas.topics import Topic

from .take_over import Event, Scheduler, ask, fill, spread, submissions

Span = tuple[float, float]


async def start(log: Log, folder: Path, snapshot_bytes: int) -> Scheduler:
    os.environ["MOORAGE_SNAPSHOT_BYTES"] = str(snapshot_bytes)
    await asyncio.to_thread(folder.mkdir)
    scheduler = Scheduler(log, folder)
    try:
        await scheduler.says("leading")
    except BaseException:
        scheduler.end()
        raise
    return scheduler


def stored_snapshot(folder: Path) -> tuple[Span, int] | None:
    for line in next(folder.iterdir()).read_text().splitlines(keepends=True):
        if '"snapshot stored"' in line and line.endswith("\n"):
            said = json.loads(line)
            end = datetime.fromisoformat(said["timestamp"]).timestamp()
            return (end - said["seconds"] - 0.01, end), said["bytes"]
    return None


async def answer_times(log: Log, decisions: Reader, jobs: Iterator[Event], folder: Path) -> list[Span]:
    """Until a snapshot is stored, and then as many again."""
    spans: list[Span] = []
    wanted = None
    while wanted is None or len(spans) < wanted:
        began = time.time()
        await ask(log, decisions, [next(jobs)])
        spans.append((began, time.time()))
        if wanted is None and stored_snapshot(folder):
            wanted = 2 * len(spans)
    return spans


async def measure(log: Log, folder: Path, options: argparse.Namespace) -> None:
    jobs = submissions()
    scheduler = await start(log, folder / "filling", 0)
    during: list[float] = []
    otherwise: list[float] = []
    storing = []
    try:
        decisions = await log.reader(Topic.DECISIONS, 0)
        await fill(log, decisions, jobs, options.jobs)
        beat = {"type": "node.heartbeat", "node": "n0"}
        for _ in range(0, options.ids, 10_000):
            await ask(log, decisions, [beat | {"id": str(uuid.uuid4())} for _ in range(10_000)])
        for turn in range(options.rounds):
            scheduler.process.terminate()
            scheduler.process.wait()
            # A snapshot is due some tens of steps after its start.
            scheduler = await start(log, folder / str(turn), (await history_of(log)).chain.size + 30_000)
            spans = await answer_times(log, decisions, jobs, folder / str(turn))
            (first, last), size = stored_snapshot(folder / str(turn)) or ((0, 0), 0)
            storing.append(last - first)
            for began, ended in spans[1:]:  # The first waits for the passes that follow a start.
                (during if began < last and ended > first else otherwise).append(ended - began)
        await decisions.close()
    finally:
        scheduler.end()
    print(f"a snapshot of {size / 1e6:.1f} MB, stored in {spread(storing)}")
    for name, times in (("during a snapshot", during), ("otherwise", otherwise)):
        cuts = statistics.quantiles(times, n=100, method="inclusive")
        print(f"answers {name}: {cuts[49] * 1e3:.1f} ms, p99 {cuts[98] * 1e3:.1f}, worst {max(times) * 1e3:.1f}")


async def measure_reading(log: Log) -> None:
    began, processor = time.monotonic(), time.process_time()
    history = await history_of(log)
    print(f"reading from the snapshot: {time.monotonic() - began:.2f} s, {time.process_time() - processor:.2f} of CPU")
    pauses = []
    for _ in range(9):
        began = time.monotonic()
        fork = Fork(list)
        pauses.append((time.monotonic() - began) * 1e3)
        await fork.lines()
        await fork.close()
    print(f"the pause to fork with {len(history.state.jobs):,} jobs: {statistics.median(pauses):.1f} ms")
    began, processor, history = time.monotonic(), time.process_time(), History()
    await catch_up(log, history)
    whole = f"{time.monotonic() - began:.2f} s, {time.process_time() - processor:.2f} of CPU"
    print(f"reading all {history.chain.size / 1e6:.0f} MB of the journal: {whole}")


async def run(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        log = open_log(options.log or f"{folder}/log.sqlite", f"snapshots-{uuid.uuid4().hex[:8]}")
        try:
            await measure(log, Path(folder), options)
            await measure_reading(log)
        finally:
            await log.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--log", help="default: a temporary SQLite file. On Kafka, a cluster's topics are left behind")
    parser.add_argument("--jobs", type=int, default=100_000)
    parser.add_argument("--ids", type=int, default=0, help="how many more ids to remember; a busy cluster has 1000000")
    parser.add_argument("--rounds", type=int, default=3)
    asyncio.run(run(parser.parse_args()))


if __name__ == "__main__":
    main()
