"""The parts of the benchmark, each of which gives rows."""

import subprocess
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack
from functools import cached_property
from math import log
from pathlib import Path
from statistics import median

from . import adverse, churning, peers, processes, service
from .busy import BusyCluster
from .rows import Row
from .sites import Site, local_kafka

PARTS = "engine", "growth", "service", "busy", "processes"


class Suite:
    def __init__(self, folder: Path, stack: ExitStack, scale: float, rounds: int, peer: str | None, kafka: str | None):
        self.curves: dict[str, list[tuple[int, float]]] = {}
        self._folder, self._stack = folder, stack
        self._scale, self._rounds, self._peer, self._given_kafka = scale, rounds, peer, kafka

    async def engine(self) -> AsyncIterator[Row]:
        for name, (run, peer, goal) in peers.WORKLOADS.items():
            turns = [(self._peers_seconds(name), run(self._scale)) for _ in range(self._rounds)]
            theirs, ours = map(median, zip(*turns, strict=True))
            yield Row(name, 1000 * ours, "ms", peer, 1000 * theirs or None, at_least=goal, is_speed=True)

    async def growth(self) -> AsyncIterator[Row]:
        for name, (run, full) in adverse.WORKLOADS.items():
            sizes = [max(round(full * self._scale), 40) // part for part in (4, 2, 1)]
            curve = self.curves[name] = self._in_turns(run, sizes)
            yield _grown(name, curve, round(log(sizes[-1]) / log(sizes[0]), 2))
        for name, is_plain, nodes, steps, each in ("busy", False, 1000, 8, 60), ("plain", True, 10_000, 8, 2000):
            sizes = [max(round(nodes * self._scale / part), 50) for part in (10, 3, 1)]
            curve = self.curves[f"{name} cluster, an event by nodes"] = [
                (size, churning.seconds_for_an_event(BusyCluster(size, is_plain), steps, min(each, 2 * size)))
                for size in dict.fromkeys(sizes)
            ]
            yield _grown(f"{name} cluster, an event", curve, 1.5)

    async def service(self) -> AsyncIterator[Row]:
        for name, new_site in ("SQLite", self._on_sqlite), ("Kafka", self._on_kafka):
            turns = [
                (self._peers_seconds("small jobs"), await service.backlog_seconds(new_site(), self._scale))
                for _ in range(self._rounds)
            ]
            theirs, ours = map(median, zip(*turns, strict=True))
            yield Row(f"small jobs, committed, {name}", ours, "s", "Armada in memory", theirs or None, at_most=1)
            yield await service.burst(new_site(), name, self._scale)
            async for row in service.at_rest(new_site(), name, self._scale):
                yield row
        async for row in service.latencies(self._on_kafka, self._scale):
            yield row

    async def busy(self) -> AsyncIterator[Row]:
        bare = await service.rate_with_no_engine(self._on_kafka(), self._scale)
        cluster = BusyCluster(max(round(10_000 * self._scale), 50), plain=True)
        served = await churning.served(self._on_kafka(), cluster, max(round(20 * self._scale), 3))
        name = f"plain cluster of {cluster.nodes:,} nodes, Kafka"
        yield Row(name, served.events_a_second, "events/s", "no engine", bare, at_least=0.4)
        yield Row(f"{name}: memory", served.gigabytes, "GB", at_most=1.5)
        yield Row(f"{name}: longest step", served.longest_step, "s", at_most=0.5)

    async def processes(self) -> AsyncIterator[Row]:
        runs: dict[str, list[processes.Speed | None]] = {"ours": [], "Slurm": [], "HyperQueue": []}
        for _ in range(self._rounds):
            runs["ours"].append(await processes.of_moorage(self._on_sqlite(), self._scale))
            for peer in ("Slurm", "HyperQueue") if self._scale == 1 else ():
                runs[peer].append(processes.of_a_peer(peer, self._folder, self._scale))
        ours, slurm, hyperqueue = (
            [*map(median, zip(*filter(None, speeds), strict=True))] or [0, 0] for speeds in runs.values()
        )
        yield Row("real processes", ours[0], "jobs/s", "Slurm", slurm[0] or None, at_least=5)
        yield Row("real processes", ours[0], "jobs/s", "HyperQueue", hyperqueue[0] or None, at_least=1)
        yield Row("submission to a process's start", ours[1], "ms", "HyperQueue", hyperqueue[1] or None, at_most=3)

    @cached_property
    def _kafka(self) -> str:
        return self._given_kafka or self._stack.enter_context(local_kafka(self._folder / "kafka"))

    def _on_kafka(self) -> Site:
        return Site(self._folder, self._kafka)

    def _on_sqlite(self) -> Site:
        return Site(self._folder, None)

    def _in_turns(self, run: Callable[[int], float], sizes: list[int]) -> list[tuple[int, float]]:
        rounds = [[run(size) for size in sizes] for _ in range(self._rounds)]
        return list(zip(sizes, map(median, zip(*rounds, strict=True)), strict=True))

    def _peers_seconds(self, workload: str) -> float:
        return float(subprocess.check_output([self._peer, workload])) if self._peer else 0


def _grown(name: str, curve: list[tuple[int, float]], at_most: float) -> Row:
    (small, at_small), (large, at_large) = curve[0], curve[-1]
    return Row(f"{name}, at {large:,}", at_large * 1e3, "ms", f"at {small:,}", at_small * 1e3, at_most=at_most)
