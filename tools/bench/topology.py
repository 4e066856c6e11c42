"""Philly's jobs on the Lingjun network, under load: how close together gangs run, and what that costs in waiting.

usage: python -m tools.bench.topology [--only SETTING] [--speed-up 20] [--jobs N]

Each host has 8 GPUs. Jobs run as long as they did, and arrive so many times faster. A gang is a job of several hosts.
"""

import argparse
import csv
import os
import statistics
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from moorage_engine import facts
from moorage_simulator.cluster import GPUS_PER_TENANT_NODE, Nodes
from moorage_simulator.simulation import Simulation
from moorage_simulator.workload import Options, Timed, load_workload

LEVELS = ["DSW", "PSW", "ASW"]
SETTINGS = {
    "blind": "No levels",
    "levels": "`topology_levels` alone",
    "preferred": "Gangs have `preferred: ASW`",
    "required": "Gangs have `required: ASW`",
}
_GPUS = GPUS_PER_TENANT_NODE * 1000
_SOURCE = facts.Source()

Network = dict[str, tuple[str, ...]]  # each host's switches, the widest first


@dataclass
class Result:
    switches: list[int] = field(default_factory=list)  # of the lowest level, for each gang
    gang_waits: list[float] = field(default_factory=list)  # in minutes
    other_waits: list[float] = field(default_factory=list)
    busy: float = 0  # the share of GPUs in use, on average, as gangs are submitted
    seconds: float = 0


def read_network(path: Path) -> Network:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {f"host-{n}": tuple(row[level] for level in LEVELS) for n, row in enumerate(csv.DictReader(file))}


def read_jobs(path: Path, hosts: int, speed_up: int) -> list[Timed]:
    """With their tenants' queues, which have no quotas."""
    inputs = load_workload([str(path)], Options(nodes=[Nodes(hosts, {"gpu": GPUS_PER_TENANT_NODE})])).inputs
    first = min(when for when, item, _ in inputs if isinstance(item, facts.JobSubmitted))
    kept = (timed for timed in inputs if not isinstance(timed.item, facts.NodeSet))
    return [timed._replace(time=max(timed.time - first, 0) // speed_up) for timed in kept]


def _inputs(setting: str, network: Network, jobs: Sequence[Timed]) -> Iterator[Timed]:
    if setting != "blind":
        yield Timed(0, facts.PolicySet(topology_levels=LEVELS), _SOURCE)
    for host, path in network.items():
        labels = dict(zip(LEVELS, path, strict=True))
        yield Timed(0, facts.NodeSet(node=host, resources={"gpu": _GPUS}, labels=labels, taints=[]), _SOURCE)
    largest = max(Counter(network.values()).values())
    for when, item, source in jobs:
        if isinstance(item, facts.JobSubmitted):
            wish = None
            if _is_gang(item) and setting in ("preferred", "required"):
                can_require = setting == "required" and item.groups[0].count <= largest
                wish = facts.Topology(required="ASW") if can_require else facts.Topology(preferred="ASW")
            item = replace(item, topology=wish)
        yield Timed(when, item, source)


def _gpus_of(job: facts.JobSubmitted) -> int:
    return sum(group.count * group.resources["gpu"] for group in job.groups)


def _is_gang(job: facts.JobSubmitted) -> bool:
    return _gpus_of(job) > _GPUS


def measure(setting: str, network: Network, jobs: Sequence[Timed]) -> Result:
    result, started = Result(), time.process_time()
    submitted: dict[str, tuple[int, facts.JobSubmitted]] = {}
    in_use, samples = 0, []
    for step in Simulation(list(_inputs(setting, network, jobs))).run():
        for fact in step.facts:
            if isinstance(fact, facts.JobSubmitted):
                submitted[fact.job] = step.time, fact
                samples += [in_use] * _is_gang(fact)
            elif isinstance(fact, facts.Admit):
                since, job = submitted[fact.job]
                in_use += _gpus_of(job)
                (result.gang_waits if _is_gang(job) else result.other_waits).append((step.time - since) / 60_000)
                result.switches += [len({network[task.node] for task in fact.start})] * _is_gang(job)
            elif isinstance(fact, facts.Finish):
                in_use -= _gpus_of(submitted.pop(fact.job)[1])
    if submitted:
        raise SystemExit(f"{len(submitted):,} jobs never finished")
    result.busy = statistics.mean(samples) / (len(network) * _GPUS)
    result.seconds = time.process_time() - started
    return result


def main() -> None:
    data = Path(os.environ.get("MOORAGE_TEST_DATA") or Path(__file__).resolve().parents[3] / "shared" / "data")
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", choices=SETTINGS, action="append", help="run this setting alone; repeatable")
    parser.add_argument("--speed-up", type=int, default=20)
    parser.add_argument("--jobs", type=int, help="only the first so many")
    arguments = parser.parse_args()
    network = read_network(data / "lingjun" / "topo.csv")
    jobs = read_jobs(data / "philly" / "philly.csv.gz", len(network), arguments.speed_up)[: arguments.jobs]
    print("| | Gangs | Under one ASW | ASWs for each | Mean wait of gangs (min) | Of the others | GPUs in use | CPU |")
    print(f"|---|{'---:|' * 7}")
    for setting in arguments.only or SETTINGS:
        it = measure(setting, network, jobs)
        print(
            f"| {SETTINGS[setting]} | {len(it.switches):,} | {it.switches.count(1) / len(it.switches):.1%} "
            f"| {statistics.mean(it.switches):.2f} | {statistics.mean(it.gang_waits):.1f} "
            f"| {statistics.mean(it.other_waits):.1f} | {it.busy:.1%} | {it.seconds:.0f} s |",
            flush=True,
        )


if __name__ == "__main__":
    main()
