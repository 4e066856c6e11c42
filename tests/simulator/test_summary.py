"""The summary of steps that a scheduler could make, on four nodes of one GPU."""

from moorage_engine import facts
from moorage_journal.history import Step
from moorage_simulator.summary import Summary
from tests.simulator.steps import admit, finish, grow, preempt, shrink, submitted


def ended(*ids):
    return facts.TasksEnded(tasks=list(ids), outcome="stopped")


def summary_of(*steps):
    """Each step is a time in seconds, and its facts."""
    nodes = [facts.NodeSet(node=f"n{number}", resources={"gpu": 1000}, labels={}, taints=[]) for number in range(1, 5)]
    summary = Summary()
    for number, (time, *step) in enumerate([(0, *nodes, submitted()), *steps], 1):
        summary.see(Step(number, time * 1000, 1, step))
    return summary.close(None, {}, {})


def test_utilization_follows_resizes_and_a_stopping_task_still_holds_its_room():
    summary = summary_of((0, admit(1)), (10, grow(2, 3)), (30, shrink(3)), (35, ended(3)), (50, ended(1, 2), finish()))
    assert summary["utilization"] == {"gpu": (50 + 40 + 25) / (4 * 50)}
    assert (summary["resizes"], summary["queues"]["default"]["resizes"], summary["preemptions"]) == (2, 2, 0)
    assert summary["mean_run"] == 50


def test_a_run_is_the_sum_of_the_attempts_and_a_wait_ends_with_the_first():
    summary = summary_of((20, admit(1)), (30, preempt(1)), (35, ended(1)), (75, admit(2)), (100, ended(2), finish()))
    assert (summary["mean_wait"], summary["mean_run"], summary["mean_turnaround"]) == (20, 40, 100)
    assert (summary["mean_bounded_slowdown"], summary["utilization"]) == ((20 + 40) / 40, {"gpu": 40 / 400})
    assert (summary["admitted"], summary["preemptions"], summary["queues"]["default"]["preemptions"]) == (1, 1, 1)
