"""The simulated executor alone, told what a scheduler could decide. Times are milliseconds."""

import json

import pytest

from moorage_engine import facts
from moorage_engine.accounting import NEVER
from moorage_simulator.executor import SimulatedExecutor
from tests.simulator.steps import admit, finish, grow, preempt, shrink, stop, submitted


def ends(*steps):
    """Each step is a time and its facts. Gives the time, tasks and outcome of every end that is reported."""
    executor, waiting, reported = SimulatedExecutor(), list(steps), []
    while (now := min(executor.next_due(), waiting[0][0] if waiting else NEVER)) != NEVER:
        step = executor.reports_due(now)
        reported += [(now, fact.tasks, fact.outcome) for fact in step if isinstance(fact, facts.TasksEnded)]
        if waiting and waiting[0][0] == now:
            step += waiting.pop(0)[1:]
        executor.see(now, step)
    return reported


def job(count, **run):
    return submitted(count=count, run=json.dumps(run))


def test_a_job_admitted_in_part_is_slower_and_its_end_is_rounded_up():
    assert ends((0, job(4, duration=1), admit(1, 2, 3))) == [(1334, [1, 2, 3], "succeeded")]


def test_growth_speeds_up_what_is_left():
    steps = (0, job(4, duration=100), admit(1, 2)), (100_000, grow(3, 4))
    assert ends(*steps) == [(150_000, [1, 2, 3, 4], "succeeded")]


def test_new_tasks_are_reported_started():
    executor = SimulatedExecutor()
    executor.see(0, [job(2), admit(1)])
    executor.see(5, [grow(2)])
    assert executor.reports_due(5) == [facts.TasksStarted(tasks=[1]), facts.TasksStarted(tasks=[2])]


def test_tasks_that_were_told_to_stop_do_no_work():
    steps = (0, job(2, duration=100, stop_time=20), admit(1, 2)), (50_000, shrink(2))
    assert ends(*steps) == [(70_000, [2], "stopped"), (150_000, [1], "succeeded")]


@pytest.mark.parametrize("later", [stop, preempt, shrink])
def test_a_later_decision_neither_withdraws_nor_delays_an_earlier_stop(later):
    steps = (0, job(3, stop_time=20), admit(1, 2, 3)), (1000, shrink(3)), (5000, later(2, grace=18_000))
    assert ends(*steps) == [(21_000, [3], "stopped"), (23_000, [2], "stopped")]


def test_a_job_may_succeed_before_its_shrunk_task_has_stopped():
    steps = (0, job(2, duration=10, stop_time=20), admit(1, 2)), (9000, shrink(2))
    assert ends(*steps) == [(11_000, [1], "succeeded"), (29_000, [2], "stopped")]


@pytest.mark.parametrize(("checkpoint", "end"), [(True, 160_000), (False, 200_000)])
def test_a_checkpoint_keeps_the_work_of_every_size_over_a_preemption(checkpoint, end):
    first = (0, job(2, duration=100, checkpoint=checkpoint), admit(1)), (20_000, grow(2)), (50_000, preempt(1, 2))
    assert ends(*first, (100_000, admit(3, 4))) == [(50_000, [1, 2], "stopped"), (end, [3, 4], "succeeded")]


def test_a_checkpoint_does_not_make_a_retry_fail_sooner():
    steps = (0, job(1, duration=10, checkpoint=True, outcome="failed"), admit(1)), (10_000, stop()), (20_000, admit(2))
    assert ends(*steps) == [(10_000, [1], "failed"), (30_000, [2], "failed")]


@pytest.mark.parametrize("loss", [facts.TasksEnded(tasks=[2], outcome="stopped"), facts.NodeRemoved(node="n2")])
def test_a_task_that_is_gone_does_no_work_and_is_not_reported(loss):
    steps = (0, job(2, duration=100, stop_time=5), admit(1, 2)), (50_000, loss, shrink(2))
    assert ends(*steps) == [(150_000, [1], "succeeded")]


def test_nothing_is_reported_of_a_job_that_has_finished():
    gone = facts.NodeRemoved(node="n1")
    assert ends((0, job(1, stop_time=20), admit(1)), (1000, stop(1)), (2000, gone, finish())) == []
