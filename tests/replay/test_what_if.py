"""What a change does to jobs of each kind. Unless a test says otherwise, no `run` tells how long a job takes."""

import pytest

from moorage_simulator.cluster import Nodes
from moorage_simulator.text import UnreadableInput
from tests.replay.replaying import Journal, write_events
from tests.simulating import event, job, node, queue

ONE, TWO = node("n", gpu=1), node("n", gpu=2)
FIRST = job("first", 0, gpu=1, duration=100)


@pytest.fixture
def recorded(tmp_path):
    return lambda *events, real=True, **options: Journal(tmp_path, events, real, **options)


def test_a_quota_moves_waits_between_queues_and_names_who_gains_and_loses(recorded):
    journal = recorded(
        *(TWO, queue("a"), queue("b")),
        *(job("long", 0, gpu=2, queue="a", duration=100), job("short", 10, gpu=2, queue="b", duration=20, user="bo")),
    )
    result = journal.what_if(queue("b", quota={"gpu": 2}))
    assert [result[run]["queues"]["b"]["mean_wait"] for run in ("recorded", "changed")] == [90, 0]
    assert [result[run]["queues"]["a"]["preemptions"] for run in ("recorded", "changed")] == [0, 1]
    assert result["changed"]["lost_hours"] == {"gpu": pytest.approx(20 / 3600, abs=1e-9)}
    assert [(row["job"], row["user"], row["delay"]) for row in result["gain_most"]] == [("short", "bo", -90)]
    assert [(row["job"], row["delay"], row["changed"]["finished"]) for row in result["lose_most"]] == [
        ("long", 30, 130)
    ]
    assert result.assumed == {"progress_lost": 1, "stop_time": 1, "events_overridden": 1}
    assert journal.what_if(queue("b", quota={"gpu": 2}), checkpoints=True).times("finish", "long") == [120]


@pytest.mark.parametrize(
    ("evicted_at", "run", "real", "finish"),
    [
        (30, {}, True, 100),  # The last attempt is the whole job.
        (70, {"checkpoint": True}, True, 100),  # It ran for 70 and then for 30, so it cannot have begun afresh.
        (30, {"checkpoint": True}, False, 100),  # It says so.
        (30, {"checkpoint": True}, True, 70),  # Nothing shows it.
    ],
)
def test_the_work_of_a_job_that_was_evicted(recorded, evicted_at, run, real, finish):
    urgent = job("urgent", evicted_at, gpu=1, priority=1, duration=10)
    journal = recorded(ONE, job("j", 0, gpu=1, run={"duration": 100, **run}), urgent, real=real)
    assert journal.what_if(TWO).times("finish", "j") == [finish]


def test_an_elastic_job_does_the_same_work_at_another_size(recorded):
    journal = recorded(ONE, job("j", 0, gpu=1, count=4, min_count=1, elastic=True, duration=100), node("n", 200, gpu=2))
    result = journal.what_if(node("n", gpu=3))
    assert (journal.run.times("finish"), result.times("finish", "j")) == ([300], [133.334])
    assert result.assumed["linear_speed"] == 1


def test_what_was_sent_to_a_running_job_comes_after_the_same_run_time(recorded):
    extension = event("job.updated", 115, job="j", time_limit=500)
    journal = recorded(ONE, FIRST, job("j", gpu=1, time_limit=20), extension, event("job.cancelled", 140, job="j"))
    result = journal.what_if(TWO)
    assert (result.times("finish", "j"), result["changed"]["outcomes"]["cancelled"]) == ([40], 1)


def test_what_was_sent_to_a_waiting_job_comes_at_the_same_time_if_it_still_applies(recorded):
    hold, release = event("job.updated", 10, job="held", held=True), event("job.updated", 150, job="held", held=False)
    jobs = job("held", gpu=1, duration=60), job("gone", gpu=1)
    result = recorded(ONE, FIRST, *jobs, hold, event("job.cancelled", 20, job="gone"), release).what_if(
        node("n", gpu=3)
    )
    assert (result.times("finish", "held"), result.times("finish", "gone")) == ([60], [20])
    assert (result.assumed["events_refused"], result.assumed["never_started"]) == (2, 1)


def test_failures_and_retries_are_repeated(recorded):
    fails = event("tasks.ended", 107, tasks=[2], outcome="failed")
    result = recorded(ONE, FIRST, job("j", gpu=1, retries=1, duration=30), fails).what_if(TWO)
    assert (result.times("admit", "j"), result.times("finish", "j")) == ([0, 7 + 10], [47])


def test_a_job_that_timed_out_runs_until_the_limit_of_the_changed_run(recorded):
    journal = recorded(ONE, queue("default", default_time_limit=50), job("j", gpu=1))
    result = journal.what_if(queue("default", default_time_limit=80))
    assert (result.times("finish", "j"), result.assumed["timed_out"]) == ([80], 1)


def test_a_stop_takes_as_long_as_it_did_or_else_as_long_as_others(recorded):
    seen = job("seen", 0, gpu=1, stop_time=7), event("job.cancelled", 5, job="seen")
    jobs = job("other", 20, gpu=1, duration=100), job("urgent", 30, gpu=1, priority=1, duration=5)
    result = recorded(TWO, *seen, *jobs).what_if(ONE)
    assert (result.times("finish", "seen"), result.times("admit", "urgent")) == ([12], [37])


@pytest.mark.parametrize(("real", "finish", "assumed"), [(True, 100, "never_started"), (False, 7, "declared_run_time")])
def test_a_job_that_never_started_runs_as_it_declares_or_for_the_median(recorded, real, finish, assumed):
    others = [job(f"j{duration}", gpu=1, duration=duration) for duration in (1, 5000)]
    result = recorded(ONE, job("wide", gpu=2, duration=7), FIRST, *others, real=real).what_if(node("n", gpu=8))
    assert (result.times("finish", "wide"), result.assumed[assumed]) == ([finish], 1)
    assert result["gain_most"][0]["job"] == "wide"


def test_a_job_that_never_ended_runs_on_and_the_changed_run_goes_on_until_it_has_caught_up(recorded):
    journal = recorded(node("n", gpu=3), job("service", 0, gpu=1), FIRST, job("second", gpu=1, duration=50))
    result = journal.what_if(TWO)
    assert (result["recorded"]["end"], result["changed"]["end"], result.assumed["never_ended"]) == (100, 150, 1)
    cut = journal.what_if(TWO, until=60)
    assert (cut["changed"]["end"], cut["changed"]["never_started"]) == (60, {"no_room": 1})
    assert cut["changed"]["waiting_hours"] == pytest.approx(60 / 3600)


def test_run_times_are_observed_beyond_until_and_later_submissions_are_left_out(recorded):
    journal = recorded(ONE, FIRST, job("second", gpu=1, duration=30), job("late", 60, gpu=1, duration=1))
    result = journal.what_if(TWO, until=50)
    assert (result.times("finish", "second"), result["changed"]["jobs"], result["recorded"]["finished"]) == ([30], 2, 0)


def test_from_begins_with_the_jobs_that_ran_and_waited_then(recorded):
    journal = recorded(node("n", gpu=1, lease=500), FIRST, job("second", 10, gpu=1, duration=30))
    result = journal.what_if(since=40, nodes=[Nodes(1, {"gpu": 1})])
    assert (result.times("finish", "first"), result.times("finish", "second")) == ([100], [70])
    assert [result[run]["mean_wait"] for run in ("recorded", "changed")] == [90, 30]
    assert result.assumed["carried_over"] == 2


def test_a_name_is_used_again_while_its_first_job_still_waits(recorded):
    again = job("j", 0, gpu=1, duration=10), job("j", 20, gpu=1, duration=500), event("job.cancelled", 25, job="j")
    result = recorded(TWO, FIRST, *again).what_if(ONE)
    assert result.times("finish", "j") == [110, 115]
    assert [(row["job"], row["uid"]) for row in result["lose_most"]] == [("j", 2), ("j", 3)]


def test_a_submission_that_the_changed_terms_reject_loses_most(recorded):
    journal = recorded(ONE, job("pushy", gpu=1, priority=9, duration=10), FIRST)
    result = journal.what_if(queue("default", max_priority=5))
    assert (result["lose_most"][0]["changed"]["outcome"], result.assumed["submissions_refused"]) == ("rejected", 1)
    assert result.times("finish", "first") == [100]


def test_a_change_wins_over_recorded_events_from_its_time_on(recorded):
    limits = queue("default", limit={"gpu": 1}), queue("default", 60, limit={"gpu": 0})
    jobs = [job(name, time, gpu=1, duration=500) for name, time in (("a", 0), ("b", 0), ("c", 70))]
    result = recorded(node("n", gpu=3), limits[0], *jobs[:2], limits[1], jobs[2]).what_if(queue("default", 50))
    assert [result.times("admit", name) for name in "abc"] == [[0], [50], [70]]


def test_a_queue_set_replaces_all_settings_and_says_so_unless_it_merges(recorded):
    tree = queue("top", 5, limit={"gpu": 1}), queue("q", 5, parent="top", weight=2), queue("q", 300, weight=2)
    jobs = [job(name, 10, gpu=1, queue="q", duration=400) for name in "ab"]
    journal = recorded(TWO, *tree, *jobs)
    replaced, merged = (journal.what_if(queue("q", order="fifo"), merge=merge) for merge in (False, True))
    assert (replaced.times("admit", "b"), merged.times("admit", "b"), merged["warnings"]) == ([10], [300], [])
    assert 'the queue "q" loses its parent, weight; --merge keeps' in replaced["warnings"][0]
    assert journal.what_if(queue("q", parent="top")).times("admit", "b") == [410]  # It waits for its parent.


def test_nodes_are_removed_cordoned_and_kept_whatever_the_recording_says(recorded):
    outage = event("node.cordoned", 10, node="m", drain=True), event("node.removed", 20, node="m"), node("m", 50, gpu=1)
    journal = recorded(ONE, FIRST, node("m", 5, gpu=1), job("j", gpu=1, duration=30), *outage)
    assert journal.run.times("admit", "j") == [5, 50]
    for change, admitted in (
        (event("node.removed", node="m"), [100]),
        (event("node.cordoned", node="m"), [100]),
        (event("node.uncordoned", node="m"), [5, 50]),
        (node("m", gpu=1), [5]),
        (node("m", 15, gpu=1), [5, 15]),
    ):
        assert journal.what_if(change).times("admit", "j") == admitted, change


def test_a_policy_wins_only_in_what_it_names(recorded):
    policy = event("policy.set", 1, resize_cooldown=40, reserve_after=7)
    wide = job("wide", 2, gpu=1, count=2, min_count=1, elastic=True)
    journal = recorded(ONE, policy, wide, node("n", 3, gpu=2), job("waits", 50, gpu=2))
    result = journal.what_if(event("policy.set", resize_cooldown=10))
    assert (result.times("resize", "wide"), result.times("reserve", "waits")) == ([12], [57])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (queue("q", qouta={}), 'unknown field "qouta"; did you mean "quota"'),
        (job("j"), "job.submitted is no change that a what-if takes"),
        (event("node.removed", node="typo"), 'no node is named "typo"'),
        (queue("q", parent="typo"), 'no queue is named "typo"'),
        (queue("q", parent="q"), '"q" would be its own ancestor'),
        (event("queue.removed", 50, queue="default"), '"default" has unfinished jobs'),
    ],
)
def test_a_change_that_cannot_be_made_is_refused_with_its_line(recorded, change, message):
    with pytest.raises(UnreadableInput, match=f"changes.jsonl:2: {message}"):
        recorded(ONE, FIRST).what_if(TWO, change)


def test_a_change_that_does_nothing_is_pointed_out(recorded):
    warnings = recorded(ONE, FIRST).what_if(queue("defualt"), node("n", 90, gpu=2), until=50)["warnings"]
    assert [warning.partition("jsonl:")[2] for warning in warnings] == [
        '1: the queue "defualt" is new, and no recorded job goes to it',
        "2: it has no effect, since its time is after the end",
    ]


def test_the_command_shows_both_runs_the_jobs_and_the_assumptions(embedded):
    Journal(embedded.folder, [ONE, FIRST, job("second", gpu=1)], real=True)
    changes = "- {type: node.set, node: n, resources: {gpu: 2}}"
    lines = embedded.run("replay", "what-if", "-", "--journal", "journal", input=changes).stdout.splitlines()
    rows = [" ".join(line.split()) for line in lines]
    assert "default recorded 2 2 1 0.0278 0 0 0 100.0% 50s 1m40s 1.00 0.0278" in rows
    assert "default changed 2 2 1 0.0556 0 0 0 100.0% 0s 0s 1.00 0" in rows
    assert "second default - 1m40s 1m40s -> 0s 0 unfinished" in rows
    assert "1 jobs were never seen to end: each runs until its time limit, or for ever" in rows


def test_the_journal_of_real_processes_is_reproduced_and_changed(embedded):
    embedded.up()
    embedded.run("queue", "set", "default", "--limit", "cpu=1")
    jobs = [job(name, cpu=1, held=False, run={"command": ["sleep", "0.2"]}) for name in "abc"]
    embedded.run("publish", write_events(embedded.folder / "jobs.jsonl", jobs))
    for name in "abc":
        embedded.finish_of(name)
    (embedded.folder / "empty").touch()
    same = embedded.json("replay", "what-if", "empty", "--json")
    assert (same["changed"], same["compared"]["other_start"]) == (same["recorded"], 0)
    assert same["recorded"]["max_wait"] >= 0.2
    unlimited = embedded.json("replay", "what-if", "-", "--json", input="{type: queue.set, queue: default}")
    assert (unlimited["changed"]["max_wait"], unlimited["changed"]["mean_run"]) == (0, same["recorded"]["mean_run"])
