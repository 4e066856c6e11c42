import json
from pathlib import Path

import pytest

from tests.simulating import event, job, node, queue, simulate

EXAMPLES = Path(__file__).parents[2] / "examples"


def lines(*events):
    return "".join((item if isinstance(item, str) else json.dumps(item)) + "\n" for item in events)


def test_the_summary_has_waits_slowdown_and_utilization_by_queue(embedded):
    events = [
        node("n", cpu=4),
        queue("b"),
        job("one", 100, cpu=4, duration=30),
        job("two", 102, queue="b", cpu=2, duration=5),
    ]
    summary = embedded.json("simulate", "-", "--json", input=lines(*events, job("never", cpu=9)))
    assert (summary["jobs"], summary["finished"], summary["mean_wait"]) == (3, 2, 14)
    assert summary["mean_bounded_slowdown"] == (1 + 33 / 10) / 2
    assert summary["utilization"] == {"cpu": (4 * 30 + 2 * 5) / (4 * 35)}
    assert (summary["queues"]["b"]["mean_wait"], summary["queues"]["b"]["utilization"]) == (28, {"cpu": 10 / 140})


def test_until_includes_all_that_is_due_then_and_only_decisions_go_to_standard_output(embedded):
    events = lines(node("n", cpu=1), job("a", cpu=1, duration=60), job("b", cpu=1, duration=60))
    done = embedded.run("simulate", "-", "--until", "1m", "--decisions", "-", "--json", input=events)
    decisions = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(d["type"], d["job"]) for d in decisions[-3:]] == [("finish", "a"), ("admit", "b"), ("running", "b")]


def test_files_are_merged_by_time_and_the_journal_of_the_run_verifies(embedded):
    (embedded.folder / "jobs.jsonl").write_text(lines(job("late", 20, duration=1), job("early", 10, duration=1)))
    (embedded.folder / "nodes.yaml").write_text("- {type: node.set, node: n, resources: {cpu: 1}, time: 15}")
    embedded.run("simulate", "jobs.jsonl", "nodes.yaml", "--journal", "journal")
    assert embedded.json("replay", "verify", "--journal", "journal", "--json")["decisions"] == 6
    jobs = embedded.json("jobs", "--all", "--json", "--journal", "journal")
    assert [(row["job"], row["finished"]) for row in jobs] == [("early", 16), ("late", 21)]


def test_a_bad_line_is_rejected_with_its_place_and_the_next_is_served(embedded):
    (embedded.folder / "a.jsonl").write_text(lines("{oops", job("typo", 5, prority=1), node("n", cpu=1), job("fine")))
    done = embedded.run("simulate", "a.jsonl", "--decisions", "-")
    assert 'a.jsonl:2: rejected: unknown field "prority"; did you mean "priority"?' in done.stderr
    first, second, admit, _ = map(json.loads, done.stdout.splitlines())
    assert (first["source"], second["time"], admit["time"]) == ({"file": "a.jsonl", "line": 1}, 5, 5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.yaml"], "missing.yaml: No such file"),
        (["empty.yaml"], "holds no events"),
        (["words.jsonl"], "words.jsonl:1: the record is not JSON"),
        (["words.jsonl", "--decisions", "words.jsonl"], "would be overwritten"),
        (["words.jsonl", "--until", "tea time"], "--until"),
    ],
)
def test_unreadable_input_exits_with_2(embedded, arguments, message):
    (embedded.folder / "empty.yaml").touch()
    (embedded.folder / "words.jsonl").write_text("some words\n")
    assert message in embedded.run("simulate", *arguments, status=2).stderr


def test_a_checkpoint_keeps_the_progress_that_a_restart_otherwise_loses():
    jobs = [job(str(keeps), cpu=1, run={"duration": 100, "checkpoint": keeps}) for keeps in (True, False)]
    run = simulate([node("n", cpu=2), *jobs, event("node.removed", 40, node="n"), node("n", 50, cpu=2)])
    assert {finish["job"]: finish["time"] for finish in run.of("finish")} == {"True": 110, "False": 150}


def test_a_stop_takes_no_longer_than_the_grace():
    run = simulate([node("n", cpu=1), job("j", stop_time=100, grace=7), event("job.cancelled", 1, job="j")])
    assert run.times("finish") == [8]


def test_a_run_that_makes_no_sense_fails_its_job_with_the_cause(embedded):
    done = embedded.run("simulate", "-", "--json", input=lines(node("n", cpu=1), job("j", duration="soon")))
    assert json.loads(done.stdout)["outcomes"] == {"failed": 1}
    assert '"soon" is not a duration' in done.stderr


def test_the_backfill_example_does_what_its_comments_say(embedded):
    done = embedded.run("simulate", EXAMPLES / "backfill.yaml", "--decisions", "-")
    starts = {d["job"]: d["time"] for d in map(json.loads, done.stdout.splitlines()) if d["type"] == "admit"}
    assert starts == {"train": 0, "quick": 180, "large": 6000, "long": 9600}


def test_jobs_that_never_started_are_counted_by_their_reason(embedded):
    jobs = [job("runs", cpu=1), job("waits", cpu=1), job("gpu", gpu=1), job("lost", queue="x"), job("gone", cpu=1)]
    events = lines(node("n", cpu=1), *jobs, event("job.cancelled", 5, job="gone"))
    summary = embedded.json("simulate", "-", "--json", input=events)
    assert summary["never_started"] == {"cancelled": 1, "exceeds_nodes": 1, "no_room": 1, "unknown_queue": 1}
    assert summary["could_never_start"] == 2
    done = embedded.run("simulate", "-", input=events)
    assert "Jobs that could never start: 1 exceeds_nodes, 1 unknown_queue\n" in done.stdout
    assert "no node has gpu" in done.stderr


def test_percentiles_of_the_waits_are_by_nearest_rank(embedded):
    events = lines(*(job(f"j{number}", cpu=1, duration=1) for number in range(40)))
    summary = embedded.json("simulate", "-", "--nodes", "cpu=1", "--json", input=events)
    assert (summary["median_wait"], summary["p95_wait"]) == (19, 37)


def test_nodes_add_up_and_take_no_name_that_a_file_has(embedded):
    events = lines(node("node-2", cpu=2), job("j", cpu=2, count=6))
    embedded.run("simulate", "-", "--nodes", "2xcpu=4,gpu=1", "--nodes", "1 X cpu=2", "--journal", "out", input=events)
    (running,) = embedded.json("jobs", "--journal", "out", "--json")
    assert running["nodes"] == ["node-1", "node-2", "node-3", "node-4"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["trace"], "trace: this trace has no nodes; give some, like --nodes 64xcpu=96,gpu=8"),
        (["trace", "--nodes", "64"], '"64" is neither like'),
        (["trace", "--nodes", "0xgpu=8"], '"0xgpu=8" is neither like'),
        (["trace", "--nodes", "2xgpu=1.5"], "--nodes: "),
        (["trace", "--nodes", "9999999xgpu=1"], "too many nodes"),
        (["trace", "--nodes", "gpu=1", "--no-borrowing"], "list of tenants"),
        (["events", "--elastic"], "--elastic: it is for"),
        (["table.csv"], "table.csv: its columns are not those of a trace"),
        (["words", "--format", "philly"], "no header names the columns"),
    ],
)
def test_a_trace_needs_nodes_and_options_that_bear_on_it(embedded, arguments, message):
    (embedded.folder / "trace").write_text("timestamp,duration,num_gpus,cluster\n2021-03-15 12:00:00,1,1,a")
    (embedded.folder / "events").write_text(lines(job("j")))
    (embedded.folder / "table.csv").write_text("when,gpus\n1,2\n")
    (embedded.folder / "words").write_text("some words\n")
    assert message in embedded.run("simulate", *arguments, status=2).stderr
