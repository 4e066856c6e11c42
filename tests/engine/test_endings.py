"""The end of a job, row by row of the table in docs/scheduling.md."""

from itertools import pairwise

from moorage_engine import facts
from moorage_engine.state import State
from moorage_scheduler.steps import Decider
from tests.simulating import event, inputs_of, job, node, simulate


def ended(time, tasks, outcome, **fields):
    return event("tasks.ended", time, tasks=tasks, outcome=outcome, **fields)


def test_a_job_finishes_only_when_every_task_has_succeeded():
    groups = [{"name": "a", "run": {"duration": 10}}, {"name": "b", "run": {"duration": 25}}]
    run = simulate([node("n", cpu=1), job("j", groups=groups)])
    assert [(d["type"], d["time"]) for d in run.decisions] == [("admit", 0), ("running", 0), ("finish", 25)]
    assert run.of("finish")[0]["outcome"] == "succeeded"


def test_a_failed_task_stops_the_rest_and_is_named_as_the_cause():
    run = simulate(
        [node("n", cpu=2), job("j", count=2, stop_time=5), ended(10, [2], "failed", exit_code=7, message="oom")]
    )
    (stop,), (finish,) = run.of("stop"), run.of("finish")
    assert (stop["stop"], stop["requeue"]) == ([{"id": 1, "node": "n"}], False)
    assert stop["cause"] == finish["cause"] == {"task": 2, "node": "n", "exit_code": 7, "message": "oom"}
    assert (finish["time"], finish["outcome"]) == (15, "failed")


def test_the_back_off_doubles_up_to_an_hour():
    run = simulate([node("n", cpu=1), job("j", retries=11, run={"duration": 0, "outcome": "failed"})])
    starts = run.times("admit")
    assert [b - a for a, b in pairwise(starts)] == [10 * 2**n for n in range(9)] + [3600, 3600]
    assert [stop["stop"] for stop in run.of("stop")] == [[]] * 12


def test_a_task_that_was_stopped_unasked_costs_a_back_off_but_no_retry():
    run = simulate([node("n", cpu=1), job("j", duration=100), ended(5, [1], "stopped")])
    assert run.times("admit") == [0, 15]
    assert run.of("finish")[0]["outcome"] == "succeeded"


def test_a_lost_node_costs_neither_and_its_tasks_are_listed_in_the_stop():
    events = [node("a", cpu=1), node("b", cpu=1), job("j", count=2, cpu=1, stop_time=3)]
    run = simulate([*events, event("node.removed", 10, node="a"), node("c", cpu=1)])
    assert sorted(task["node"] for task in run.of("stop")[0]["stop"]) == ["a", "b"]
    assert run.times("admit") == [0, 13]


def test_a_task_that_was_told_to_stop_never_fails_its_job():
    run = simulate(
        [node("n", cpu=1), job("j", stop_time=20), event("job.cancelled", 5, job="j"), ended(6, [1], "failed")]
    )
    assert [(d["time"], d["outcome"]) for d in run.of("finish")] == [(6, "cancelled")]
    assert len(run.of("stop")) == 1


def test_a_job_that_is_cancelled_while_it_stops_to_wait_again_finishes():
    events = [node("n", cpu=2), job("j", count=2, stop_time=20, retries=3), ended(5, [1], "failed")]
    run = simulate([*events, event("job.cancelled", 6, job="j")])
    assert [(d["time"], d["outcome"]) for d in run.of("finish")] == [(25, "cancelled")]
    assert run.times("admit") == [0]


def test_a_repeated_report_changes_nothing():
    run = simulate([node("n", cpu=2), job("j", count=2), ended(1, [1], "succeeded"), ended(2, [1, 1, 99], "failed")])
    assert run.of("stop") == run.of("finish") == []


def test_a_shortened_time_limit_counts_from_the_admission():
    run = simulate([node("n", cpu=1), job("j", 10, time_limit=500), event("job.updated", 20, job="j", time_limit=30)])
    assert [(d["time"], d["outcome"]) for d in run.of("finish")] == [(40, "timed_out")]


def test_a_name_is_free_in_the_step_in_which_its_job_finishes():
    run = simulate([node("n", cpu=1), job("j", duration=10), job("j", 10, duration=10)])
    assert [(d["time"], d["uid"]) for d in run.of("admit")] == [(0, 1), (10, 2)]


def test_an_event_with_the_uid_of_an_earlier_job_leaves_its_successor_alone():
    run = simulate([node("n", cpu=1), job("j", duration=1), job("j", 5), event("job.cancelled", 6, job="j", uid=1)])
    assert [d["reason"] for d in run.of("reject")] == ["unknown_job"]
    assert run.of("stop") == []


class SilentCluster:
    """No executor answers here."""

    def __init__(self, *events):
        self.decider = Decider(State(), 0)
        self.at(0, *events)

    def at(self, seconds, *events, caught_up=True):
        inputs = [(item, source) for _, item, source in inputs_of(events)]
        step = self.decider.step(self.decider.state.step + 1, seconds * 1000, inputs, caught_up)
        return [(fact.type, getattr(fact, "reason", None)) for fact in step if not isinstance(fact, facts.TasksEnded)]


def test_tasks_that_are_not_reported_started_are_stopped_and_tried_again_after_the_back_off():
    cluster = SilentCluster(node("n", cpu=2), job("j", count=2), event("policy.set", start_timeout=60))
    cluster.at(1, event("tasks.started", tasks=[1]))
    assert cluster.decider.next_due() == 60_000
    assert cluster.at(60) == [("job.start_timed_out", None), ("stop", "start_timeout")]
    assert cluster.at(61, ended(None, [1, 2], "stopped")) == []
    assert cluster.at(70) == [("admit", "fits")]


def test_heartbeats_keep_a_lease_and_are_not_journaled():
    cluster = SilentCluster(node("n", cpu=1, lease=30))
    assert cluster.at(20, event("node.heartbeat", node="n")) == []
    assert cluster.at(49) == []
    assert cluster.at(50) == [("node.removed", "lease_expired")]
    assert cluster.at(51, event("node.heartbeat", node="n")) == [("reject", "lease_expired")]


def test_silence_is_not_judged_until_the_nodes_topic_is_caught_up():
    cluster = SilentCluster(node("n", cpu=1, lease=30), job("j"))
    assert cluster.at(1000, caught_up=False) == []
    late = cluster.at(1001, event("node.heartbeat", node="n"), event("tasks.started", tasks=[1]))
    assert late == [("tasks.started", None), ("running", "tasks_started")]


def test_leases_and_start_timeouts_begin_afresh_at_take_over():
    cluster = SilentCluster(node("n", cpu=1, lease=700), job("j"))
    cluster.decider = Decider(cluster.decider.state, 5_000_000)
    assert cluster.at(5599) == []
    assert cluster.at(5600)[-1] == ("stop", "start_timeout")
    assert cluster.at(5700)[0] == ("node.removed", "lease_expired")


def test_a_job_that_ended_in_time_during_an_outage_is_not_timed_out():
    cluster = SilentCluster(node("n", cpu=2), job("quick", time_limit=10), job("slow", time_limit=10))
    assert cluster.at(100, caught_up=False) == []
    assert cluster.at(101, event("policy.set"), caught_up=False)[-1] == ("time_limits.deferred", None)
    assert cluster.at(102, ended(None, [1], "succeeded")) == [("finish", "tasks_succeeded"), ("stop", "time_limit")]
