"""Commands do through a gateway what they do on the log."""

import asyncio
import json
import signal

import pytest

from moorage import AsyncClient
from moorage_log.address import open_log
from moorage_log.interface import Outgoing, OutOfRange
from moorage_schemas import limits
from moorage_schemas.topics import Topic
from moorage_views.answers import Answers
from moorage_views.lookups import find_job
from tests.gateway.serving import gateway_of, start_gateway
from tests.remote.conftest import Cluster
from tests.running import DEADLINE


def test_a_job_is_submitted_waited_for_and_read_with_a_token_alone(remote, ada):
    done = ada.run("submit", "--name", "../a job?", "--wait", "--", "sh", "-c", "env; exit 7", status=7)
    assert done.stdout == "../a job?\n"
    assert "MOORAGE_JOB=../a job?\n" in done.stderr
    assert "MOORAGE_OUTPUT_SECRET" not in done.stderr
    assert remote.user("ada", "read").json("wait", "../a job?", "--json", status=7)["outcome"] == "failed"
    assert f"in the cluster {remote.site.cluster};" in ada.run("logs", "nobody", status=1).stderr
    assert "serves the cluster" in ada.run("jobs", "--cluster", "other", status=2).stderr


def test_logs_come_from_the_executors_and_equal_the_files(remote, ada):
    script = f"seq {limits.OUTPUT_BYTES // 5}; printf 'no end on %s' $MOORAGE_NODE"
    groups = [{"name": node, "resources": {"cpu": 1}, "selector": {"name": node}} for node in remote.executors]
    ada.finish_of(ada.client.submit(script, name="spread", groups=groups))
    lines = {node: [*range(1, limits.OUTPUT_BYTES // 5 + 1), f"no end on {node}"] for node in ("n1", "n2")}
    expected = {node: "".join(f"[{node}/0] {line}\n" for line in lines[node]) for node in lines}
    assert (
        ada.run("logs", "spread").stdout == expected["n1"] + expected["n2"] == remote.site.run("logs", "spread").stdout
    )

    remote.executors["n2"].stop(signal.SIGQUIT)  # Its files stay where they are, but nobody else reads them.
    partial = ada.run("logs", "spread", status=1)
    remote.executors["n2"] = remote.executor("n2")
    assert partial.stdout == expected["n1"]
    assert "Cannot ask the executor of n2" in partial.stderr


def test_following_outlasts_a_restart_of_the_gateway(remote, ada):
    script = "echo before $MOORAGE_RANK; until [ -e go ]; do sleep 0.05; done; echo after $MOORAGE_RANK"
    ada.client.submit(script, name="long", workdir=ada.folder, count=1, min_count=1, elastic=True)
    gateway = start_gateway(remote.site, env=remote.secret)
    logs = ada.start("logs", "long", "--follow", "--log", gateway.url).expect("before 0")
    decisions = ada.start("decisions", "--follow", "--json", "--job", "long", "--log", gateway.url).expect("admit")
    gateway.background.stop(signal.SIGKILL)
    logs.expect("waiting for the log"), decisions.expect("waiting for the log")

    ada.run("resize", "long", 2)
    ada.await_decision("long", "resize")
    (ada.folder / "go").touch()
    ada.finish_of("long")
    gateway = start_gateway(remote.site, "--port", gateway.url.rpartition(":")[2], env=remote.secret)
    assert logs.wait() == 0
    lines = [line.removeprefix("[0] ") for line in logs.stdout.splitlines()]  # It is marked once it has a peer.
    assert lines == ["before 0", "after 0", "[1] before 1", "[1] after 1"]
    decisions.expect('"finish"').stop()
    gateway.background.stop()
    assert [json.loads(line)["seq"] for line in decisions.stdout.splitlines()] == [
        decision.seq for decision in remote.site.decisions("long")
    ]


def test_questions_get_the_same_answers(remote, ada):
    job = ada.client.submit("true", name="asked", resources={"cpu": 9})
    at = f"--at=step:{ada.decisions('asked')[0].step}"
    for question in ("explain", "asked", at), ("demand", at), ("jobs", at):
        assert ada.json(*question, "--json") == remote.site.json(*question, "--json")
    assert ada.run("decisions", at).stdout == remote.site.run("decisions", at).stdout != ""
    assert "would" in ada.run("submit", "--dry-run", "--", "true").stdout
    ada.client.cancel(job)


async def test_a_crowd_of_waiting_readers_does_not_keep_a_submitter_out(remote, ada):
    port, end = int(remote.gateway.url.rpartition(":")[2]), remote.gateway.http().get("/v1/log/decisions/end").json()
    request = f"GET /v1/log/decisions?offset={end['offset']}&wait=20 HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n\r\n"
    crowd = [await asyncio.open_connection("127.0.0.1", port) for _ in range(limits.GATEWAY_STREAMS + 10)]
    for _, writer in crowd:
        writer.write(request.encode())
    await asyncio.to_thread(ada.client.submit, "true")
    assert {await reader.readline() for reader, _ in crowd} == {b"HTTP/1.1 200 OK\r\n"}
    for _, writer in crowd:
        writer.close()


async def test_a_job_that_the_state_has_forgotten_is_still_found(remote, ada):
    job = await asyncio.to_thread(ada.client.submit, "exit 1", name="forgotten")
    await asyncio.to_thread(ada.finish_of, job)
    answers = Answers(open_log(remote.site.log, remote.site.cluster))
    (await answers.view()).state.finished.clear()
    found = await find_job(answers, "forgotten")
    await answers.log.close()
    assert (found["uid"], found["outcome"]) == (job.uid, "failed")


def test_an_admin_verifies_the_same_journal(remote, admin):
    admin.finish_of(admin.client.submit("true"))
    exported = admin.json("replay", "export", "copy", "--json")
    assert remote.site.json("replay", "verify", "--expect-head", exported["head"], "--json")["ok"]


async def test_the_client_sends_more_than_one_request_holds_in_order(remote):
    labels = {"filler": "x" * 200_000}
    async with AsyncClient(remote.gateway.url, token=remote.gateway.token("ada"), timeout=DEADLINE) as client:
        jobs = await asyncio.gather(*(client.submit("true", held=True, labels=labels) for _ in range(12)))
        assert [job.uid for job in jobs] == sorted(job.uid for job in jobs)
        await asyncio.gather(*map(client.cancel, jobs))
        first = await client.submit("true", id="chosen")
        assert await client.submit("true", id="chosen") == first


async def test_a_reader_loses_nothing_to_a_read_that_ends_or_is_cancelled(remote):
    log = open_log(remote.gateway.url, "moorage", token=remote.gateway.token("root", "admin"))
    reader = await log.reader(Topic.QUOTAS, await log.end(Topic.QUOTAS))
    assert [await reader.read(0.01) for _ in range(3)] == [[], [], []]
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(reader.read(DEADLINE), 0.01)
    offsets = await log.append([Outgoing(Topic.QUOTAS, None, b'{"type": "policy.set"}')])
    assert [record.offset for record in await reader.read(DEADLINE)] == offsets
    await reader.close()
    with pytest.raises(OutOfRange):
        await (await log.reader(Topic.DECISIONS, 10**9)).read(0)
    await log.close()


def test_up_needs_no_set_up_and_its_address_is_a_log(embedded):
    gateway = gateway_of(embedded, embedded.up())
    address = f"{gateway.url}/#token={gateway.printed_token}"
    assert embedded.run("submit", "--log", address, "--wait", "--", "echo", "hello").stderr.endswith("hello\n")


def test_a_gateway_on_kafka_serves_the_same(kafka_address, tmp_path):
    with Cluster(tmp_path, kafka_address) as cluster:
        ada = cluster.start(["n1"]).user("ada")
        assert ada.run("submit", "--name", "a", "--wait", "--", "echo", "hello").stderr.endswith("hello\n")
        assert ada.decisions() == cluster.site.decisions()
