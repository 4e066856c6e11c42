"""What a token does not allow, on the command line and in the client."""

import asyncio
import json

import pytest

from moorage import AsyncClient, Denied, Rejected


def row_of(site, job):
    return next(row for row in site.json("jobs", "--json") if row["job"] == job)


def test_a_submitter_cannot_steer_anothers_job(remote, ada, bob, admin):
    job = ada.client.submit("true", name="adas", held=True, user="bob")
    assert "adas" in bob.run("cancel", "adas", status=1).stderr
    assert "for its owner" in bob.run("logs", "adas", "--follow", status=1).stderr
    for steer in bob.client.release, bob.client.hold, lambda job: bob.client.resize(job, 2):
        with pytest.raises(Rejected) as rejected:
            steer(job)
        assert rejected.value.reason == "not_owner"
    row = row_of(bob, "adas")
    assert (row["user"], row["reason"], row["counts"]) == ("ada", "held", {"main": 1})
    admin.client.cancel(job)
    assert ada.finish_of(job).outcome == "cancelled"


def test_a_submitter_keeps_to_a_queues_terms_and_cannot_change_them(ada, bob, admin):
    admin.run("queue", "set", "vision", "--users", "ada", "--max-priority", 5, "--quota", "cpu=2")
    assert "bob" in bob.run("submit", "--queue", "vision", "--", "true", status=1).stderr
    claim = json.dumps({"type": "job.submitted", "job": "as-ada", "queue": "vision", "user": "ada"})
    (rejected,) = bob.json("publish", "-", "--json", input=claim, status=1)["rejected"]
    assert rejected["reason"] == "user_not_allowed"

    assert "priority" in ada.run("submit", "--queue", "vision", "--priority", 6, "--", "true", status=1).stderr
    job = ada.client.submit("true", queue="vision", priority=5, held=True)
    with pytest.raises(Rejected, match="priority"):
        ada.client.send({"type": "job.updated", "job": job.job, "priority": 6})

    assert "role admin" in ada.run("queue", "set", "vision", "--quota", "cpu=99", status=1).stderr
    with pytest.raises(Rejected, match="role admin"):
        ada.client.send({"type": "queue.set", "queue": "vision", "quota": {"cpu": 99}})
    admin.run("queue", "set", "vision", "--weight", 2)
    (queue,) = [row for row in ada.json("queues", "--json") if row["queue"] == "vision"]
    assert [queue[key] for key in ("quota", "users", "max_priority", "weight")] == [{"cpu": 2}, ["ada"], 5, 2]


def test_output_and_env_are_for_the_owner_and_for_admins(remote, ada, bob, admin):
    job = ada.client.submit("echo $WORD", name="private", env={"WORD": "hush-hush"})
    ada.finish_of(job)
    assert admin.run("logs", "private").stdout == "hush-hush\n"
    denied = bob.run("logs", "private", status=1)
    assert (denied.stdout, "for its owner and for admins" in denied.stderr) == ("", True)

    def env_seen_by(site):
        return site.decisions("private", "admit")[0].groups["main"].run.get("env")

    assert [env_seen_by(site) for site in (ada, admin, bob)] == [{"WORD": "hush-hush"}, {"WORD": "hush-hush"}, None]
    assert "hush-hush" not in bob.run("decisions", "--json").stdout
    refused = bob.run("replay", "export", "-", status=1)
    assert (refused.stdout, refused.stderr.count("admin's token")) == ("", 1)
    http = remote.gateway.http("bob")
    for topic in "journal", "snapshots", "jobs", "nodes", "quotas":
        assert http.get(f"/v1/log/{topic}", params={"offset": 0}).status_code == 403
    step = http.get("/v1/find-job", params={"job": "private"}).json()["step"]
    (start,) = http.get("/v1/starts", params={"job": "private", "uid": job.uid, "step": step}).json()
    assert (start["type"], start["groups"]) == ("admit", {})


def test_a_task_is_served_only_as_one_of_its_own_job(remote, ada, bob):
    theirs, own = ada.client.submit("echo theirs"), bob.client.submit("echo own")
    ada.finish_of(theirs), bob.finish_of(own)
    task = ada.decisions(theirs.job, "admit")[0].start[0].id

    def ask(user, job, uid):
        return remote.gateway.http(user).post("/v1/output", json={"job": job, "uid": uid, "tasks": [[task, 0]]})

    assert ask("ada", theirs.job, theirs.uid).json()[0]["size"] == len("theirs\n")
    assert ask("bob", own.job, own.uid).json() == [{"task": task, "fault": "the job has had no such task"}]
    others = ("bob", theirs.job, theirs.uid), ("bob", own.job, theirs.uid), (None, theirs.job, theirs.uid)
    assert [ask(*each).status_code for each in others] == [403, 404, 401]


async def test_a_refused_event_holds_up_no_other_of_its_batch(remote):
    submission = {"type": "job.submitted", "job": "in-a-batch", "held": True}
    events = [submission, {"type": "node.removed", "node": "n1"}, {"type": "job.cancelled", "job": "in-a-batch"}]
    async with AsyncClient(remote.gateway.url, token=remote.gateway.token("ada"), timeout=60) as client:
        first, refused, last = await asyncio.gather(*map(client.send, events), return_exceptions=True)
        assert (first.type, refused.reason, last.type) == ("accept", "forbidden", "accept")
        with pytest.raises(Denied, match="refused event 2, and stored the others"):
            await client.post(events)


async def test_a_write_needs_a_submitters_token_and_a_bad_token_is_not_repeated(remote):
    for token, cause in (
        (None, "MOORAGE_TOKEN"),
        ("no-such-one", "not valid"),
        (remote.gateway.token("eve", "read"), "role"),
    ):
        async with AsyncClient(remote.gateway.url, token=token) as client:
            with pytest.raises(Denied, match=cause) as denied:
                await client.submit("true")
            assert not token or token not in str(denied.value)


@pytest.mark.parametrize("command", ["up", "scheduler", "executor process", "gateway", "replay import file"])
def test_services_refuse_a_gateway(admin, command):
    assert "needs the log itself" in admin.run(*command.split(), status=2).stderr
