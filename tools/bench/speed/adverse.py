"""Workloads that defeat the indexes. Each takes its size, and returns the CPU seconds of one decision."""

from collections.abc import Callable
from itertools import islice

from moorage_engine import facts

from .driving import Driver, Event, ended, expect, job, node, queue

_ENDS_IN_A_STEP = 40


def every_job_a_shape(jobs: int) -> float:
    """A tenth of them run at a time."""
    driver = Driver(node(n, gpu=8, memory="1Ti") for n in range(max(jobs // 80, 1)))
    return _to_the_end(driver, [job(f"j{n}", "default", {"gpu": 1, "memory": f"{1000 + n}Mi"}) for n in range(jobs)])


def every_node_a_size(nodes: int) -> float:
    driver = Driver(node(n, gpu=2, cpu=64, memory=f"{100_000 + n}Mi") for n in range(nodes))
    asked = [{"gpu": 1, "cpu": 1 + n % 8, "memory": f"{8 << n % 3}Gi"} for n in range(4 * nodes)]
    return _to_the_end(driver, [job(f"j{n}", "default", resources) for n, resources in enumerate(asked)])


def a_queue_for_each_user(users: int) -> float:
    """Each has two jobs, and there is room for a tenth of them all."""
    return _to_the_end(_cluster_of(users), _two_jobs_each(users))


def users_who_wait_long(users: int) -> float:
    """Likewise, once each has an open-ended reservation. Only then is it timed, while a tenth of the jobs run."""
    driver = _cluster_of(users)
    driver.feed(_two_jobs_each(users))
    driver.feed({"type": "tasks.started", "tasks": [task]} for task in list(driver.state.tasks))
    driver.feed([], driver.state.policy.reserve_after)
    expect(len(driver.state.holders), users, "reservations")
    driver.start_timing()
    running = list(driver.state.tasks)
    for first in range(0, len(running), _ENDS_IN_A_STEP):
        driver.feed(ended([task]) for task in running[first : first + _ENDS_IN_A_STEP])
    expect(driver.decided["admit"], len(running), "admissions")
    return _for_a_decision(driver)


def a_job_for_each_node(nodes: int) -> float:
    """Each node is taken until another time, and a job that requires it has to reserve it."""
    driver = Driver([queue("system", allow_required_node=True), *(node(n, gpu=8) for n in range(nodes))])
    driver.feed(job(f"a{n}", "default", {"gpu": 8}, priority=1, time_limit=86_400 + n) for n in range(nodes))
    driver.start_timing()
    driver.feed(job(f"b{n}", "system", {"gpu": 8}, required_node=f"n{n}") for n in range(nodes))
    expect(len(driver.state.holders), nodes, "reservations")
    return _to_the_end(driver, [], earlier=2 * nodes)


def many_reservations(nodes: int) -> float:
    """Each node is taken until another time, and a queue's first job reserves each. Then all end early."""
    driver = Driver([*(queue(f"q{n}") for n in range(nodes)), *(node(n, gpu=8) for n in range(nodes))])
    first = driver.feed(job(f"a{n}", "default", {"gpu": 8}, time_limit=86_400 + n) for n in range(nodes))
    driver.start_timing()
    driver.feed(job(f"b{n}", f"q{n}", {"gpu": 8}, time_limit=86_400) for n in range(nodes))
    expect(len(driver.state.holders), nodes, "reservations")
    driver.feed(ended([fact.start[0].id]) for fact in first if isinstance(fact, facts.Admit))
    expect((driver.decided["admit"], len(driver.state.holders)), (nodes, 0), "admissions and reservations")
    return _for_a_decision(driver)


def _cluster_of(users: int) -> Driver:
    return Driver([*(queue(f"u{n}") for n in range(users)), *(node(n, gpu=8) for n in range(max(users // 40, 1)))])


def _two_jobs_each(users: int) -> list[Event]:
    return [job(f"j{n}", f"u{n % users}", {"gpu": 1}) for n in range(2 * users)]


def _for_a_decision(driver: Driver) -> float:
    return driver.seconds / sum(driver.decided[kind] for kind in ("admit", "reserve", "finish"))


def _to_the_end(driver: Driver, jobs: list[Event], earlier: int = 0) -> float:
    """The oldest end first. As many end in a step at any size, so a walk over everything in each step shows."""
    driver.feed(jobs)
    while tasks := list(islice(driver.state.tasks, _ENDS_IN_A_STEP)):
        driver.feed(ended([task]) for task in tasks)
    expect(driver.decided["finish"], earlier + len(jobs), "finished jobs")
    return _for_a_decision(driver)


WORKLOADS: dict[str, tuple[Callable[[int], float], int]] = {  # with the full size
    "every job a different shape": (every_job_a_shape, 10_000),
    "every node a different size": (every_node_a_size, 10_000),
    "a queue for each user": (a_queue_for_each_user, 10_000),
    "a queue for each user, after a long wait": (users_who_wait_long, 10_000),
    "a reservation on each node, by queues": (many_reservations, 10_000),
    "a reservation on each node, by jobs that require it": (a_job_for_each_node, 10_000),
}
