"""`demand` and `submit --dry-run`, on real processes."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.forecast.scenes import nodes_like
from tests.gateway.serving import start_gateway
from tests.running import Site
from tests.simulating import job, node

SLEEP = "--", "sleep", "600"


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    """A scheduler, a gateway, and one node without an executor, whose 8 GPUs the job `low` holds."""
    folder = tmp_path_factory.mktemp("full")
    with Site(folder, str(folder / "log.sqlite"), "moorage") as site:
        site.scheduler()
        site.gateway = start_gateway(site)
        site.client.send(node("n1", cpu=8, gpu=8))
        site.client.send(job("low", gpu=8, user="bob", run={"env": {"KEY": "secret"}}))
        yield site


def records_in(site):
    with closing(sqlite3.connect(site.log)) as db:
        return list(db.iterdump())


def test_a_dry_run_stores_nothing_and_says_the_same_through_the_gateway(full):
    before = records_in(full)
    urgent = "--name", "urgent", "--gpu", 8, "--priority", 1, *SLEEP
    lines = full.run("submit", "--dry-run", *urgent).stdout.splitlines()
    assert lines[0].startswith("It would make room for 1 task on n1, and start by ")
    assert lines[-1].split() == ["low", "default", "bob", "0", "evicted", "1", "n1", "higher_priority"]

    remote = {"MOORAGE_LOG": full.gateway.url, "MOORAGE_TOKEN": full.gateway.token("ann")}
    said = full.json("submit", "--dry-run", "--json", *urgent, env=remote)
    assert (said["outcome"], said["nodes"], said["evicted"][0]["job"]) == ("makes_room", {"n1": 1}, "low")
    assert "secret" not in json.dumps(said)

    rejected = full.run("submit", "--dry-run", "--json", "--name", "low", *SLEEP, status=1)
    assert json.loads(rejected.stdout)["reason"] == "name_in_use"
    assert 'a job named "low" is still starting' in rejected.stderr
    assert full.gateway.http().post("/v1/dry-run", json={"event": {"type": "job.cancelled"}}).status_code == 422
    assert records_in(full) == before


def test_the_nodes_that_demand_names_start_the_gang_and_the_past_keeps_its_demand(full):
    full.client.send(job("gang", gpu=4, count=5))
    lines = full.run("demand").stdout.splitlines()
    assert lines[1].split() == ["cpu=8,gpu=8", "1", "3", "1", "gang"]
    assert "1 gang waits for more nodes, with gpu=20 in all." in lines

    http = full.gateway.http()
    given = http.get("/v1/demand", params={"node": "gpu=4,label:zone=a"}).json()
    assert [(kind["kind"], kind["add"]) for kind in given["kinds"]] == [("gpu=4,label:zone=a", 5)]
    assert http.get("/v1/demand", params={"node": "gpu=lots"}).status_code == 422
    assert "not a quantity" in full.run("demand", "--node", "gpu=lots", status=2).stderr

    before = http.get("/v1/demand").json()
    for event in nodes_like(before["kinds"][0], 3):
        assert not full.decisions("gang", "admit")
        full.client.send(event)
    assert full.decisions("gang", "admit")
    assert http.get("/v1/demand").json()["gangs"] == []

    full.run("replay", "export", "journal.jsonl")
    past = full.json("demand", "--json", "--journal", "journal.jsonl", "--at", f"step:{before['step']}")
    assert past | {"time": None} == before | {"time": None}
