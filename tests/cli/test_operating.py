"""`publish`, `node`, `queue`, `policy` and `decisions`."""

import json
import re

import pytest

from moorage.cli.describing import describe

on_one_log = pytest.mark.parametrize("live", ["sqlite"], indirect=True)


def lines(*events):
    return "".join(json.dumps(event) + "\n" for event in events)


def test_published_events_take_effect_in_the_order_of_the_file_whatever_their_topics(live):
    events = [
        {"type": "queue.set", "queue": "brief"},
        {"type": "job.submitted", "job": "in-brief", "queue": "brief", "held": True},
        {"type": "queue.removed", "queue": "brief"},
        {"type": "job.cancelled", "job": "in-brief"},
        {"type": "queue.removed", "queue": "brief"},
    ]
    done = live.run("publish", "-", input=lines(*events), status=1)
    assert done.stdout == "4 accepted, 1 rejected\n"
    assert re.fullmatch(r'.*:3: "brief" has unfinished jobs.*\n', done.stderr)


@on_one_log
def test_each_reject_is_shown_with_its_file_and_line(live):
    (live.folder / "jobs.yaml").write_text(
        "- {type: job.submitted, job: typo, prority: 1}\n"
        "- {type: job.submitted, job: sound, run: {command: [sleep, 0]}}\n"
        "- {type: job.submitted, job: numbered, id: 7}\n"
        "- {job: typeless}\n"
    )
    done = live.run("publish", "jobs.yaml", "--json", status=1)
    assert done.stderr.splitlines() == [
        'jobs.yaml:1: unknown field "prority"; did you mean "priority"?',
        "jobs.yaml:3: id: should be a string, not 7",
        'jobs.yaml:4: the event has no "type"',
    ]
    assert [reject["line"] for reject in json.loads(done.stdout)["rejected"]] == [1, 3, 4]
    assert live.finish_of("sound").outcome == "succeeded"


@on_one_log
def test_a_file_that_cannot_be_parsed_publishes_nothing(live):
    (live.folder / "good.jsonl").write_text(lines({"type": "job.submitted", "job": "unsent", "held": True}))
    (live.folder / "torn.jsonl").write_text(lines({"type": "policy.set"}) + '{"type": \n')
    assert "torn.jsonl:2" in live.run("publish", "good.jsonl", "torn.jsonl", status=2).stderr
    live.client.submit("true", name="unsent")  # The name is still free.


def test_a_large_file_is_published_and_with_ids_only_once(live):
    names = [f"bulk-{n}" for n in range(2500)]
    events = lines(*({"type": "job.submitted", "job": name, "id": name, "held": True} for name in names))
    for _ in range(2):
        assert live.run("publish", "-", "--timeout", 60, input=events).stdout == "2,500 accepted, 0 rejected\n"
    assert [each.job for each in live.decisions(type="accept") if each.id.startswith("bulk-")] == names


def test_without_a_scheduler_the_whole_file_is_stored(embedded):
    job = {"type": "job.submitted", "job": "later", "queue": "late", "run": {"command": "true"}}
    done = embedded.run(
        "publish", "-", "--timeout", 0.2, input=lines({"type": "queue.set", "queue": "late"}, job), status=3
    )
    assert "(2) is stored" in done.stderr
    embedded.up()
    embedded.await_decision("later", "finish")


def test_nothing_starts_on_a_cordoned_node(live):
    live.run("node", "cordon", "n1", "--reason", "a fan")
    job = live.client.submit("true")
    live.client.send({"type": "policy.set"})
    assert live.decisions(job.job, "admit") == []
    live.run("node", "uncordon", "n1")
    assert live.finish_of(job).outcome == "succeeded"


@on_one_log
def test_what_cannot_be_done_to_a_node_is_rejected(live):
    assert 'no node is named "n9"' in live.run("node", "drain", "n9", status=1).stderr
    assert 'no node is named "n9"' in live.run("node", "remove", "n9", status=1).stderr


@on_one_log
def test_queue_set_changes_and_clears_quotas_and_the_rules_of_eviction_one_by_one(live):
    def settings():
        (row,) = (row for row in live.json("queues", "--json") if row["queue"] == "lab")
        return {key: row[key] for key in given}

    given = {"quota": {"gpu": 8, "cpu": 64}, "keep": {"gpu": 2}, "user_limit": {"gpu": 4}, "preempt": "never"}
    given |= {"reclaim": "lower_priority", "min_runtime": 600, "allow_required_node": True}
    options = "--quota gpu=8,cpu=64 --keep gpu=2 --user-limit gpu=4 --preempt never --reclaim lower_priority"
    live.run("queue", "set", "lab", *options.split(), "--min-runtime", "10m", "--allow-required-node")
    live.run("queue", "set", "lab", "--weight", 2)
    assert settings() == given
    heading, *rows = map(str.split, live.run("queues").stdout.splitlines())
    assert [row[heading.index("QUOTA")] for row in rows if row[0] == "lab"] == ["cpu=64,gpu=8"]

    options = (
        "--quota cpu=none --keep none --user-limit none --user-limit cpu=1 --min-runtime 0 --preempt lower_priority"
    )
    live.run("queue", "set", "lab", *options.split(), "--no-allow-required-node")
    given |= {"quota": {"gpu": 8}, "keep": {}, "user_limit": {"cpu": 1}, "preempt": "lower_priority"}
    assert settings() == given | {"min_runtime": 0, "allow_required_node": False}
    assert "reclaim" in live.run("queue", "set", "lab", "--reclaim", "all", status=1).stderr
    assert "--keep: gpu" in live.run("queue", "set", "lab", "--keep", "gpu=some", status=2).stderr
    live.client.send({"type": "queue.removed", "queue": "lab"})


def test_policy_set_changes_the_rules(embedded):
    embedded.scheduler()
    embedded.client.send({"type": "node.set", "node": "deaf", "resources": {"cpu": 1}})
    embedded.run("policy", "set", "--start-timeout", "0.2s")
    assert embedded.await_decision(embedded.client.submit("true").job, "stop").reason == "start_timeout"


def test_decisions_are_printed_from_the_log_or_from_an_exported_journal(live):
    job = live.client.submit("exit 3", name="told")
    live.finish_of(job)
    printed = live.run("decisions", "--json").stdout
    assert [json.loads(line)["seq"] for line in printed.splitlines()] == list(range(1, printed.count("\n") + 1))

    live.run("replay", "export", "journal.jsonl")
    chosen = "decisions", "--from", job.seq + 1, "--job", "told"
    assert live.run(*chosen, "--json").stdout == live.run(*chosen, "--json", "--journal", "journal.jsonl").stdout
    first, *_, last = live.run(*chosen).stdout.splitlines()
    assert re.fullmatch(rf" *{job.seq + 1}  [-\d]+ [:\d]+  admit +told +1 task on n1 \(fits\)", first)
    assert re.search(r"finish +told +failed: task \d+ on n1, exit code 3 \(task_failed\)", last)


def test_decisions_can_be_followed(live):
    follower = live.start("decisions", "--follow", "--job", "awaited")
    live.client.submit("true", name="awaited")
    follower.expect("succeeded").stop()


def test_a_decisions_line_carries_no_escape_and_takes_unknown_types():
    header = {"seq": 1, "time": 0, "reason": "malformed"}
    line = describe(header | {"type": "reject", "source": {"topic": "jobs", "offset": 4}, "message": "\x1b[2J\n"})
    assert line.endswith("jobs@4: \\x1b[2J\\n (malformed)")
    assert "teleport" in describe(header | {"type": "teleport"})
