"""The packing test of Weng et al. (ATC'23) on the openb trace: the share of all GPUs that is given out in the end.

usage: python -m tools.bench.packing [POD_LIST ...] [--seeds 10]

Pods drawn at random are added to the list until it asks for 130% of the GPUs. It is shuffled, and offered one pod at a
time to a greedy queue of the real engine. None leaves, and one that does not start at once is cancelled. Every start is
checked against books of this file's own, on which first fit and best fit get the same pods.
"""

import argparse
import csv
import os
import random
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from moorage_engine import facts
from moorage_engine.state import State
from moorage_scheduler.steps import Decider

ASKED_FOR = 1.3
NODES = "openb_node_list_gpu_node.csv"
_DEVICE = 1000


class Pod(NamedTuple):
    cpu: int  # thousandths, as all amounts here
    memory: int
    devices: int
    each: int  # of each device
    models: tuple[str, ...]  # none: any


@dataclass
class Machine:
    """What is free on it."""

    name: str
    model: str
    cpu: int
    memory: int
    devices: list[int]

    def tightest_for(self, pod: Pod) -> list[int] | None:
        if pod.cpu > self.cpu or pod.memory > self.memory or (pod.models and self.model not in pod.models):
            return None
        fitting = sorted((free, device) for device, free in enumerate(self.devices) if free >= pod.each)
        return [device for _, device in fitting[: pod.devices]] if len(fitting) >= pod.devices else None

    def take(self, pod: Pod, devices: Sequence[int]) -> None:
        self.cpu, self.memory = self.cpu - pod.cpu, self.memory - pod.memory
        for device in devices:
            self.devices[device] -= pod.each
        is_allowed = len(devices) == pod.devices and (not pod.models or self.model in pod.models)
        if not is_allowed or min(self.cpu, self.memory, *self.devices) < 0:
            raise SystemExit(f"{pod} does not belong on {self.name}")


def read_machines(path: Path) -> list[Machine]:
    return [
        Machine(row["sn"], row["model"], int(row["cpu_milli"]), _memory(row), [_DEVICE] * int(row["gpu"]))
        for row in _rows(path)
    ]


def read_pods(path: Path) -> list[Pod]:
    pods = []
    for row in _rows(path):
        models = tuple(sorted(set(row.get("gpu_spec", "").split("|")) - {""}))
        pods.append(Pod(int(row["cpu_milli"]), _memory(row), int(row["num_gpu"]), int(row["gpu_milli"]), models))
    return pods


def _rows(path: Path) -> Iterator[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        yield from csv.DictReader(file)


def _memory(row: dict[str, str]) -> int:
    return int(row["memory_mib"]) * 2**20 * 1000


def offered(pods: list[Pod], capacity: int, seed: int) -> list[Pod]:
    """A list that asks for too much by itself loses pods at random."""
    chance, drawn, asked = random.Random(seed), list(pods), sum(pod.devices * pod.each for pod in pods)
    while asked > ASKED_FOR * capacity:
        pod = drawn.pop(chance.randrange(len(drawn)))
        asked -= pod.devices * pod.each
    while asked < ASKED_FOR * capacity:
        drawn.append(pod := chance.choice(pods))
        asked += pod.devices * pod.each
    chance.shuffle(drawn)
    return drawn


def by_the_engine(machines: list[Machine], pods: list[Pod]) -> None:
    decider, by_name = Decider(State(), 0), {machine.name: machine for machine in machines}

    def step(*events: facts.Event) -> list[facts.Fact]:
        state = decider.state
        return decider.step(state.step + 1, state.time + 1, [(event, facts.Source()) for event in events])

    step(facts.QueueSet(queue="default", limit={}, weight=1000, order="greedy"), *map(_node, machines))
    for number, pod in enumerate(pods):
        admits = [fact for fact in step(_submission(f"pod-{number}", pod)) if isinstance(fact, facts.Admit)]
        if admits:
            by_name[admits[0].start[0].node].take(pod, admits[0].start[0].devices or ())
        else:
            step(facts.JobCancelled(job=f"pod-{number}"))


def _node(machine: Machine) -> facts.NodeSet:
    resources = {"cpu": machine.cpu, "memory": machine.memory, "gpu": sum(machine.devices)}
    return facts.NodeSet(node=machine.name, resources=resources, labels={"model": machine.model}, taints=[])


def _submission(name: str, pod: Pod) -> facts.JobSubmitted:
    resources = {"cpu": pod.cpu, "memory": pod.memory, "gpu": pod.devices * pod.each}
    group = facts.Group("main", resources, 1, {"model": list(pod.models)} if pod.models else {}, [], "{}")
    return facts.JobSubmitted(
        job=name, queue="default", priority=0, held=False, grace=0, retries=0, groups=[group], labels="{}"
    )


def by_first_fit(machines: list[Machine], pods: list[Pod]) -> None:
    first: dict[Pod, int] = {}  # Room only shrinks, so a machine that a pod did not fit never will.
    for pod in pods:
        for number in range(first.get(pod, 0), len(machines)):
            first[pod] = number
            if (devices := machines[number].tightest_for(pod)) is not None:
                machines[number].take(pod, devices)
                break


def by_best_fit(machines: list[Machine], pods: list[Pod]) -> None:
    """The machine with the least room: the mean of its CPUs and its GPUs, each as a share of the largest machine's."""
    most_cpu, most_gpu = max(it.cpu for it in machines), max(sum(it.devices) for it in machines)
    rooms = {it.name: it.cpu * most_gpu + sum(it.devices) * most_cpu for it in machines}
    usable: dict[Pod, list[Machine]] = {}
    for pod in pods:
        left = usable.setdefault(pod, list(machines))
        left.sort(key=lambda machine: -rooms[machine.name])
        while left and (devices := left[-1].tightest_for(pod)) is None:
            left.pop()
        if left and devices is not None:
            left[-1].take(pod, devices)
            rooms[left[-1].name] -= pod.cpu * most_gpu + pod.devices * pod.each * most_cpu


METHODS: dict[str, Callable[[list[Machine], list[Pod]], None]] = {
    "First fit": by_first_fit,
    "Best fit": by_best_fit,
    "`pack`": by_the_engine,
}


def given_out(method: str, nodes: Path, pods: list[Pod], seed: int, every: int = 1) -> float:
    """In per cent. A smaller run has only every so manieth machine."""
    machines = read_machines(nodes)[::every]
    capacity = sum(sum(machine.devices) for machine in machines)
    METHODS[method](machines, offered(pods, capacity, seed))
    return 100 - 100 * sum(sum(machine.devices) for machine in machines) / capacity


def main() -> None:
    data = (
        Path(os.environ.get("MOORAGE_TEST_DATA") or Path(__file__).resolve().parents[3] / "shared" / "data") / "openb"
    )
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    lists = [data / f"openb_pod_list_{name}.csv" for name in ("default", "gpuspec33")]
    parser.add_argument("lists", nargs="*", type=Path, default=lists, metavar="POD_LIST")
    parser.add_argument("--nodes", type=Path, default=data / NODES)
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    print(f"| Pod list | {' | '.join(METHODS)} | Slowest seed of `pack` |\n|---|{'---:|' * (len(METHODS) + 1)}")
    for path in arguments.lists:
        pods, cells, seconds = read_pods(path), [], [0.0]
        for method in METHODS:
            shares, seconds = [], []
            for seed in range(arguments.seeds):
                started = time.process_time()
                shares.append(given_out(method, arguments.nodes, pods, seed))
                seconds.append(time.process_time() - started)
            cells.append(f"{statistics.mean(shares):.2f}% ({min(shares):.2f} to {max(shares):.2f})")
        name = path.stem.removeprefix("openb_pod_list_")
        print(f"| `{name}` | {' | '.join(cells)} | {max(seconds):.1f} s of CPU time |", flush=True)


if __name__ == "__main__":
    main()
