"""Commands that follow events which are stored, but not taken yet."""

import json


def test_queue_set_keeps_what_an_earlier_one_has_stored(embedded):
    embedded.run("queue", "set", "a", "--limit", "gpu=1", "--timeout", "0.2", status=3)
    embedded.run("queue", "set", "a", "--weight", "2", "--timeout", "0.2", status=3)
    assert "the journal is empty" in embedded.run("queues").stderr
    embedded.up()
    assert [(row["limit"], row["weight"]) for row in embedded.json("queues", "--json")] == [({"gpu": 1}, 2), ({}, 1)]


def test_wait_waits_for_a_stored_submission(embedded):
    embedded.run("submit", "--name", "early", "--timeout", "0.2", "--", "sh", "-c", "exit 5", status=3)
    assert "no scheduler has taken it up" in embedded.run("logs", "early", status=3).stderr
    embedded.run("wait", "early", "--timeout", "0.5", status=3)
    waiting = embedded.start("wait", "early")
    embedded.up()
    assert waiting.wait() == 5


def test_publish_names_an_event_that_repeats_an_id_and_does_not_count_it(embedded):
    events = [json.dumps({"type": "job.submitted", "job": name, "id": "same"}) for name in "ab"]
    done = embedded.run("publish", "-", "--json", "--timeout", "0.2", input="\n".join(events), status=3)
    assert json.loads(done.stdout)["unanswered"] == 1
    assert "<stdin>:2: dropped, since it repeats the id of <stdin>:1" in done.stderr
