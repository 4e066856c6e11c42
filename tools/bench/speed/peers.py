"""The peers' own benchmarks, on the engine. Each takes the part of its full size to run at, and returns CPU seconds."""

from collections.abc import Callable
from typing import NamedTuple

from moorage_engine import facts

from .driving import Driver, Event, ended, expect, job, node, queue

SMALL = {"cpu": 1, "memory": "4Gi"}
_IDLE_STEPS = 1000


def cpu_cluster(nodes: int) -> list[Event]:
    return [queue("a"), queue("b"), *(node(n, cpu=32, memory="256Gi") for n in range(nodes))]


def in_two_queues(jobs: int) -> list[Event]:
    return [job(f"j{n}", "ab"[n % 2], SMALL) for n in range(jobs)]


def small_jobs(scale: float) -> float:
    return _all_start(cpu_cluster(nodes := round(1000 * scale)), in_two_queues(10 * nodes), 10 * nodes)


def wide_jobs(scale: float) -> float:
    nodes, tasks = round(1000 * scale), round(200 * scale)
    cluster = [queue("a"), queue("b"), *(node(n, cpu=11, memory="44Gi") for n in range(nodes))]
    return _all_start(cluster, [job(f"j{n}", "ab"[n % 2], SMALL, count=tasks) for n in range(50)], 50 * tasks)


def one_gang(scale: float) -> float:
    return _all_start(cpu_cluster(nodes := round(1000 * scale)), [job("j", "a", SMALL, count=32 * nodes)], 32 * nodes)


def gpu_jobs(scale: float) -> float:
    nodes = round(1250 * scale)
    cluster = [queue(f"d{n}", quota={"gpu": 4 * nodes}) for n in range(2)]
    cluster += [queue(f"q{n}", parent=f"d{n // 2}", quota={"gpu": 2 * nodes}) for n in range(4)]
    cluster += [node(n, gpu=8) for n in range(nodes)]
    return _all_start(cluster, [job(f"j{n}", f"q{n % 4}", {"gpu": 1}) for n in range(8 * nodes)], 8 * nodes)


def large_reclaim(scale: float) -> float:
    nodes = round(500 * scale)
    driver = _full_of_guests(nodes, guest=0, owner=8 * nodes)
    made = driver.feed([job("gang", "owner", {"gpu": 8}, count=nodes // 2)])
    cleared = {task.node for fact in made if isinstance(fact, facts.Preempt) for task in fact.stop}
    expect((driver.decided["preempt"], len(cleared)), (nodes // 2 * 8, nodes // 2), "evictions, and their nodes")
    return driver.seconds


def hopeless_reclaim(scale: float) -> float:
    """The borrower has one GPU too few to give."""
    nodes = max(round(100 * scale), 10)
    driver = _full_of_guests(nodes, guest=8 * (nodes - nodes // 10) + 1, owner=8 * (nodes // 10))
    driver.feed([job("gang", "owner", {"gpu": 8}, count=nodes // 10)])
    expect(dict(driver.decided), {"job.submitted": 1}, "facts")
    return driver.seconds


def many_reclaims(scale: float) -> float:
    """As in Armada's round, the room is given when it is claimed. That all then start is checked, but not timed."""
    nodes = round(1000 * scale)
    half = {"cpu": 16 * nodes}
    driver = Driver([*cpu_cluster(nodes), queue("a", quota=half), queue("b", quota=half)])
    driver.feed(job(f"a{n}", "a", SMALL) for n in range(32 * nodes))
    driver.start_timing()
    made = driver.feed(job(f"b{n}", "b", SMALL) for n in range(32 * nodes))
    seconds = driver.seconds
    driver.feed([ended([fact.stop[0].id], "stopped") for fact in made if isinstance(fact, facts.Preempt)])
    expect((driver.decided["preempt"], driver.decided["admit"]), (16 * nodes, 16 * nodes), "evictions and starts")
    return seconds


def idle_step(scale: float) -> float:
    driver = Driver(cpu_cluster(nodes := round(1000 * scale)))
    driver.feed(job(f"j{n}", "a", SMALL) for n in range(320 * nodes))
    driver.start_timing()
    for _ in range(_IDLE_STEPS):
        driver.feed([])
    expect((len(driver.state.tasks), driver.decided.total()), (32 * nodes, 0), "tasks and facts")
    return driver.seconds / _IDLE_STEPS


def _all_start(cluster: list[Event], jobs: list[Event], tasks: int) -> float:
    driver = Driver(cluster)
    driver.feed(jobs)
    expect((driver.decided["admit"], len(driver.state.tasks)), (len(jobs), tasks), "admissions and tasks")
    return driver.seconds


def _full_of_guests(nodes: int, **quotas: int) -> Driver:
    """Job i is on node i mod `nodes`, which each get one more GPU at a time."""
    driver = Driver(queue(name, quota={"gpu": gpus}) for name, gpus in quotas.items())
    for gpus in range(1, 9):
        driver.feed(node(n, gpu=gpus) for n in range(nodes))
        driver.feed(job(f"g{gpus}-{n}", "guest", {"gpu": 1}) for n in range(nodes))
    driver.start_timing()
    return driver


class Workload(NamedTuple):
    run: Callable[[float], float]
    peer: str
    goal: int  # times the peer's speed


WORKLOADS = {
    "small jobs": Workload(small_jobs, "Armada", 2),
    "wide jobs": Workload(wide_jobs, "YuniKorn", 5),
    "one gang": Workload(one_gang, "Armada", 4),
    "GPU jobs": Workload(gpu_jobs, "KAI", 20),
    "large reclaim": Workload(large_reclaim, "KAI", 30),
    "hopeless reclaim": Workload(hopeless_reclaim, "KAI", 500),
    "many reclaims": Workload(many_reclaims, "Armada", 2),
    "idle step": Workload(idle_step, "Armada", 100),
}
