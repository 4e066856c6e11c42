"""`moorage explain`, on a live cluster."""

import getpass
import json


def test_it_explains_a_wait_and_an_eviction_now_at_a_past_step_and_from_an_export(embedded):
    site = embedded
    site.up()
    site.run("submit", "--name", "low\u202e", "--cpu", "6", "sleep", "600")
    site.await_decision("low\u202e", "running")
    site.run("submit", "--name", "wide", "--cpu", "4", "sleep", "600")
    printed = site.run("explain", "wide").stdout
    assert "because the nodes have too little free room. [no_room]" in printed
    assert "Node n1 has only 2 CPUs free." in printed
    assert "low\\u202e (queue default) holds 6 CPUs, and cannot be evicted: its priority (0) is not below" in printed

    site.run("submit", "--name", "urgent", "--cpu", "8", "--priority", "5", "sleep", "600")
    eviction = site.await_decision("low\u202e", "preempt")
    site.await_decision("urgent", "running")
    answer = site.json("explain", "low\u202e", "--json")
    (evicted,) = [entry for entry in answer["history"] if entry["type"] == "preempt"]
    assert (answer["state"], evicted["for"], evicted["by"]) == ("waiting", "urgent", getpass.getuser())

    site.run("replay", "export", "journal.jsonl")
    then = "explain", "urgent", "--json", "--at", f"step:{eviction.step}"
    assert site.json(*then)["reason"] == "making_room"
    assert site.json(*then, "--journal", "journal.jsonl") == site.json(*then)
    so_far = [decision.seq for decision in site.decisions() if decision.step <= eviction.step]
    for source in [], ["--journal", "journal.jsonl"]:
        listed = site.run("decisions", "--json", *then[-2:], *source).stdout.splitlines()
        assert [json.loads(line)["seq"] for line in listed] == so_far
    assert 'did you mean "urgent"' in site.run("explain", "urgnet", status=1).stderr
